//! What a task noticed besides its rows. Tallies merge, so they are exact however the work was divided or cached.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Hits, Repeats, Warning};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub records: u64,
    pub rejected: u64,
    /// Blank, comment, title and header lines.
    pub skipped: u64,
    pub bytes_read: u64,
    pub spilled_bytes: u64,
    pub retries: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejected {
    /// Empty until the engine places the task's tally in its file.
    pub file: String,
    /// From 1: within the split at first, then within the file.
    pub line: u64,
    pub text: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub counts: Counts,
    /// The physical lines in the task's split, which number the lines of the splits after it.
    pub lines: u64,
    /// The first rejected lines; `counts` has them all.
    pub rejected: Vec<Rejected>,
    /// Named counts for the report, such as a script's own.
    pub counters: BTreeMap<String, i64>,
    /// The rows that left each cell.
    pub cell_rows: BTreeMap<String, u64>,
    /// Whether a stage stopped once it had enough rows, so that the counts cover only part of its input.
    pub stopped_early: bool,
    /// Which of its stage's cells the task is working for at the moment.
    #[serde(skip)]
    pub cell: usize,
    /// By noun and description.
    counted: BTreeMap<(String, String), Counted>,
    /// By noun and description: how many in each field.
    in_fields: BTreeMap<(String, String), BTreeMap<String, u64>>,
    /// By table, and by the descriptions of its rows that were never used and of those used repeatedly.
    hits: BTreeMap<(String, String, Option<String>), Hits>,
    /// Each warning, and whether some task disproved it.
    suspected: BTreeMap<String, bool>,
    /// Each warning, and how many more brackets were opened than closed.
    unclosed: BTreeMap<String, i64>,
    /// By the description of the records that repeat an id.
    repeats: BTreeMap<String, Repeats>,
    /// By its message or description, each warning that has advice or remedies.
    advised: BTreeMap<String, Warning>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Counted {
    by_cell: BTreeMap<usize, u64>,
    /// Whether there may be more than `by_cell` adds up to.
    is_lower_bound: bool,
    example: Option<String>,
}

impl Tally {
    pub const REJECTED_KEPT: usize = 10_000;

    /// Counts a line that is no record. `line` counts from 1 within the split.
    pub fn reject(&mut self, line: u64, text: &[u8], reason: impl Into<String>) {
        self.counts.rejected += 1;
        if self.rejected.len() < Self::REJECTED_KEPT {
            self.rejected.push(Rejected { file: String::new(), line, text: excerpt(text, 500), reason: reason.into() });
        }
    }

    /// Adds to a warning such as "3 rows with no user: left out", whose noun is `row`. Call it once a batch.
    pub fn count(&mut self, count: u64, noun: &str, description: &str, example: Option<&[u8]>) {
        if count > 0 {
            let example = example.map(|text| excerpt(text, 60));
            let counted = Counted { by_cell: [(self.cell, count)].into(), is_lower_bound: false, example };
            self.add_counted((noun.into(), description.into()), counted);
        }
    }

    /// Like `count`, for a description that comes with advice or remedies.
    pub fn count_with(&mut self, count: u64, noun: &str, description: &Warning, example: Option<&[u8]>) {
        if count > 0 {
            self.count(count, noun, &description.text, example);
            self.advise(description);
        }
    }

    /// Gives its advice and remedies to the warning that has the same message or description, if one is shown.
    pub fn advise(&mut self, warning: &Warning) {
        match self.advised.get_mut(&warning.text) {
            Some(known) => known.merge(warning),
            None if warning.advice.is_none() && warning.remedies.is_empty() => {}
            None => _ = self.advised.insert(warning.text.clone(), warning.clone()),
        }
    }

    /// Adds to one warning about several fields, such as "`description`: 3 keys in `plan`, 1 key in `country`".
    pub fn count_in_field(&mut self, count: u64, noun: &str, description: &str, field: &str) {
        if count > 0 {
            *self.in_fields.entry((noun.into(), description.into())).or_default().entry(field.into()).or_default() +=
                count;
        }
    }

    fn add_counted(&mut self, key: (String, String), more: Counted) {
        let counted = self.counted.entry(key).or_default();
        more.by_cell.into_iter().for_each(|(cell, count)| *counted.by_cell.entry(cell).or_default() += count);
        counted.is_lower_bound |= more.is_lower_bound;
        counted.example = counted.example.take().into_iter().chain(more.example).min();
    }

    /// For a whole stage. Its cells may have met the very same rows, so what several of them counted is not added up.
    pub fn count_each_row_once(&mut self) {
        for counted in self.counted.values_mut() {
            let most = counted.by_cell.values().copied().max().unwrap_or(0);
            counted.is_lower_bound |= counted.by_cell.len() > 1;
            counted.by_cell = [(0, most)].into();
        }
    }

    /// Counts the rows of a shared table that no task used, and perhaps those that were used more than once in all.
    pub fn count_hits(&mut self, table: &str, hits: Hits, never: String, repeatedly: Option<String>) {
        self.hits.entry((table.into(), never, repeatedly)).and_modify(|known| known.merge(&hits)).or_insert(hits);
    }

    /// For a stage that stopped early, and so cannot say which rows would never have been used.
    pub fn forget_hits(&mut self) {
        self.hits.clear();
    }

    pub fn warn(&mut self, message: &str) {
        self.warn_unless(false, message);
    }

    pub fn warn_with(&mut self, warning: &Warning) {
        self.warn(&warning.text);
        self.advise(warning);
    }

    /// A warning that is shown only if no task calls this with `disproved`, such as "no record has `amuont`".
    pub fn warn_unless(&mut self, disproved: bool, message: &str) {
        match self.suspected.get_mut(message) {
            Some(known) => *known |= disproved,
            None => _ = self.suspected.insert(message.into(), disproved),
        }
    }

    /// Whether it would say the same of any of its rows as of all.
    pub fn counts_nothing(&self) -> bool {
        self.clone().without_conditional_warnings() == Self::default()
    }

    /// Drops the warnings that `warn_unless` was given.
    pub fn without_conditional_warnings(mut self) -> Self {
        self.advised.retain(|text, _| !self.suspected.contains_key(text));
        Self { suspected: BTreeMap::new(), ..self }
    }

    /// Adds to a count of open brackets. The warning is shown if all the input was read and some are left.
    pub fn warn_if_unclosed(&mut self, opened: i64, message: &str) {
        *self.unclosed.entry(message.into()).or_default() += opened;
    }

    pub fn count_repeats(&mut self, repeats: Repeats, description: &str) {
        self.repeats.entry(description.into()).or_default().merge(repeats);
    }

    pub fn merge(&mut self, other: Self) {
        let Counts { records, rejected, skipped, bytes_read, spilled_bytes, retries } = other.counts;
        self.counts.records += records;
        self.counts.rejected += rejected;
        self.counts.skipped += skipped;
        self.counts.bytes_read += bytes_read;
        self.counts.spilled_bytes += spilled_bytes;
        self.counts.retries += retries;
        self.lines += other.lines;
        self.stopped_early |= other.stopped_early;
        let room = Self::REJECTED_KEPT.saturating_sub(self.rejected.len());
        self.rejected.extend(other.rejected.into_iter().take(room));
        for (name, count) in other.counters {
            let total = self.counters.entry(name).or_default();
            *total = total.saturating_add(count);
        }
        other.cell_rows.into_iter().for_each(|(cell, rows)| *self.cell_rows.entry(cell).or_default() += rows);
        other.counted.into_iter().for_each(|(key, counted)| self.add_counted(key, counted));
        for ((noun, description), fields) in other.in_fields {
            fields.into_iter().for_each(|(field, count)| self.count_in_field(count, &noun, &description, &field));
        }
        for ((table, never, repeatedly), hits) in other.hits {
            self.count_hits(&table, hits, never, repeatedly);
        }
        other.unclosed.into_iter().for_each(|(message, opened)| self.warn_if_unclosed(opened, &message));
        other.repeats.into_iter().for_each(|(description, repeats)| self.count_repeats(repeats, &description));
        other.suspected.into_iter().for_each(|(message, disproved)| self.warn_unless(disproved, &message));
        other.advised.values().for_each(|warning| self.advise(warning));
    }

    /// Every warning but the one about rejected lines.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings_with_remedies().iter().map(Warning::to_string).collect()
    }

    pub fn warnings_with_remedies(&self) -> Vec<Warning> {
        let advised =
            |key: &String, text: String| Warning { text, ..self.advised.get(key).cloned().unwrap_or_default() };
        let mut all = Self { counted: self.counted.clone(), ..Self::default() };
        for ((_, never, repeatedly), hits) in &self.hits {
            all.count(hits.never(), "row", never, None);
            repeatedly.iter().for_each(|description| all.count(hits.repeatedly(), "row", description, None));
        }
        let counted = all.counted.iter().map(|((noun, description), Counted { by_cell, is_lower_bound, example })| {
            let count: u64 = by_cell.values().sum();
            let at_least = if *is_lower_bound { "at least " } else { "" };
            let plural = if count == 1 { "" } else { "s" };
            let example = example.as_ref().map(|text| format!(" (such as {text:?})")).unwrap_or_default();
            advised(description, format!("{at_least}{count} {noun}{plural} {description}{example}"))
        });
        let standing = self.suspected.iter().filter(|(_, disproved)| !**disproved).map(|(message, _)| message);
        let unclosed = self.unclosed.iter().filter(|(_, open)| **open > 0 && !self.stopped_early);
        let repeated = self.repeats.iter().filter_map(|(description, repeats)| match repeats.count() {
            (0, _) => None,
            (count, is_exact) => {
                let about = if is_exact { "" } else { "about " };
                let plural = if count == 1 { "" } else { "s" };
                Some(advised(description, format!("{about}{count} record{plural} {description}")))
            }
        });
        let in_fields = self.in_fields.iter().map(|((noun, description), fields)| {
            let each = fields
                .iter()
                .map(|(field, count)| format!("{count} {noun}{} in `{field}`", if *count == 1 { "" } else { "s" }));
            advised(description, format!("{description}: {}", Vec::from_iter(each).join(", ")))
        });
        let plain = standing.chain(unclosed.map(|(message, _)| message)).map(|text| advised(text, text.clone()));
        counted.chain(in_fields).chain(plain).chain(repeated).collect()
    }
}

fn excerpt(text: &[u8], most: usize) -> String {
    let shown = String::from_utf8_lossy(&text[..text.len().min(most)]);
    if text.len() > most { format!("{shown}…") } else { shown.into() }
}
