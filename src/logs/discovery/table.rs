//! Finds the separator and the header of a table as people save them: under a title, between empty rows, or with none.

use std::collections::HashSet;
use std::ops::Range;

use super::head::{Head, TextLayout};
use crate::data::{DecimalMark, Evidence, Looks};
use crate::logs::framing::{Dialect, after_padding};
use crate::logs::record::{Delimited, Kind, Spaced, Syntax, is_remark, padded_table};

const SAMPLED_ROWS: usize = 120;
/// How far down a header is looked for.
const LAST_HEADER: usize = 30;

pub struct Hints<'a> {
    pub delimiter: Option<u8>,
    /// The names of a table with no header.
    pub columns: &'a [String],
    /// Whether its name or the user says that it is a table, however ragged.
    pub is_table: bool,
}

pub struct DetectedTable {
    pub layout: TextLayout,
    /// What was assumed that the user should check.
    pub doubt: Option<String>,
}

#[derive(Clone, Copy)]
enum Separator {
    Delimiter(Dialect),
    /// At least this many spaces.
    Gap(usize),
}

/// `None` if the text is no table.
pub fn sniff(head: &Head, hints: &Hints) -> Option<DetectedTable> {
    let first = after_padding(&head.bytes, 0);
    // Excel's way of naming the separator.
    let (start, announced) = match head.bytes[first..] {
        [b's', b'e', b'p', b'=', delimiter @ (b'\t' | b'#'..=b'~'), b'\r' | b'\n', ..] => (first + 5, Some(delimiter)),
        _ => (first, None),
    };
    let delimited = |delimiter| {
        let quotes = delimiter != b'\t' || has_quoted_tabs(&head.bytes[start..]);
        let dialect = Dialect { delimiter, quotes, backslashes: false };
        Separator::Delimiter(Dialect {
            backslashes: quotes && has_backslashes(&head.bytes[start..], dialect),
            ..dialect
        })
    };
    let separators = match hints.delimiter.or(announced) {
        Some(b' ') => vec![Separator::Gap(2), Separator::Gap(1)],
        Some(delimiter) => vec![delimited(delimiter)],
        None => b"\t;|,".map(delimited).into_iter().chain([Separator::Gap(2), Separator::Gap(1)]).collect(),
    };
    let is_free = separators.len() > 2;
    let present = separators.into_iter().filter(|separator| match separator {
        Separator::Delimiter(dialect) => {
            !is_free || dialect.delimiter == b',' || head.bytes.contains(&dialect.delimiter)
        }
        Separator::Gap(_) => true,
    });
    let guesses = present.map(|separator| Guess::new(head, start, separator, hints.columns));
    // Of equally good guesses `max_by_key` keeps the last, and a comma is likelier to be text than a tab is.
    let best = guesses.filter(|guess| !is_free || guess.is_plausible(hints)).rev().max_by_key(Guess::rank)?;
    Some(best.table(head, hints.columns))
}

/// In TSV a quote is text, unless the whole first row is quoted, or only quotes make all the rows one width.
fn has_quoted_tabs(bytes: &[u8]) -> bool {
    let table = |quotes| {
        let mut rows = Dialect { delimiter: b'\t', quotes, backslashes: false }.table(bytes, SAMPLED_ROWS);
        rows.retain(|(text, _)| !text.is_empty());
        rows.into_iter().map(|(_, cells)| cells).collect::<Vec<_>>()
    };
    let is_even = |rows: &[Vec<String>]| rows.iter().all(|cells| cells.len() == rows[0].len());
    let is_quoted = |cell: &String| cell.len() > 1 && cell.starts_with('"') && cell.ends_with('"');
    if !bytes.contains(&b'\t') || !bytes.contains(&b'"') {
        return false;
    }
    let as_text = table(false);
    as_text.iter().find(|cells| cells.len() > 1).is_some_and(|cells| cells.iter().all(is_quoted))
        || !is_even(&as_text) && is_even(&table(true))
}

/// Whether more cells come out whole if a backslash escapes a quote.
fn has_backslashes(bytes: &[u8], dialect: Dialect) -> bool {
    let broken = |backslashes| Dialect { backslashes, ..dialect }.broken_cells(bytes);
    memchr::memmem::find(bytes, b"\\\"").is_some() && broken(true) < broken(false)
}

struct Row {
    text: Range<usize>,
    cells: Vec<String>,
    /// For each cell, whether it is a number or a time.
    typed: Vec<bool>,
    after_blank: bool,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn distinct(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len()
    }

    /// Without the empty cells at its end.
    fn used(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether it has a word above a column of numbers or times.
    fn heads(&self, below: &[Self]) -> bool {
        let is_typed = |column: usize| {
            let filled = || below.iter().filter(|row| row.cells.get(column).is_some_and(|cell| !cell.is_empty()));
            2 * filled().filter(|row| row.typed[column]).count() > filled().count()
        };
        (0..self.cells.len()).any(|column| !self.cells[column].is_empty() && !self.typed[column] && is_typed(column))
    }

    /// Whether it is a label and then a run of numbers or dates, as in `country,2024,2025`.
    fn is_series(&self) -> bool {
        let follows = |pair: &[String]| match (pair[0].parse::<u32>(), pair[1].parse::<u32>()) {
            (Ok(before), Ok(after)) => after.checked_sub(before) == Some(1),
            _ => pair[0].len() == pair[1].len() && pair[0].contains('-') && pair[0] < pair[1],
        };
        self.cells.len() > 2 && !self.typed[0] && self.cells[1..].windows(2).all(follows)
    }
}

/// The text read with one separator.
struct Guess {
    separator: Separator,
    /// Those that are not empty.
    rows: Vec<Row>,
    header: Option<usize>,
    width: usize,
    /// The column that every row has but the header.
    unnamed: Option<usize>,
}

impl Guess {
    fn new(head: &Head, start: usize, separator: Separator, columns: &[String]) -> Self {
        let mut found = match separator {
            Separator::Delimiter(dialect) => dialect.table(&head.bytes[start..], SAMPLED_ROWS),
            Separator::Gap(gap) => padded_table(&head.bytes[start..], gap, SAMPLED_ROWS),
        };
        found.pop_if(|(text, _)| !head.ended && text.start > 0 && start + text.end == head.bytes.len());
        let is_comment = |text: &Range<usize>| is_remark(&head.bytes[start..][text.clone()]);
        let usual = found.iter().find(|(text, _)| !is_comment(text)).map(|(_, cells)| cells.len());
        let mut rows = Vec::new();
        let mut after_blank = false;
        for (text, cells) in found {
            let cells: Vec<String> = cells.iter().map(|cell| cell.trim().into()).collect();
            let is_blank = cells.iter().all(String::is_empty)
                || is_comment(&text) && (cells.len() == 1 || usual.is_some_and(|usual| usual != cells.len()));
            if !is_blank {
                let typed = cells.iter().map(|cell| is_typed(cell)).collect();
                rows.push(Row { text: start + text.start..start + text.end, cells, typed, after_blank });
            }
            after_blank = is_blank;
        }
        let header = match columns {
            [] => find_header(&rows),
            _ => rows.first().filter(|row| row.cells.join("\n").eq_ignore_ascii_case(&columns.join("\n"))).map(|_| 0),
        };
        let is_delimited = matches!(separator, Separator::Delimiter(_));
        let unnamed =
            (header == Some(0) && columns.is_empty() && is_delimited).then(|| unnamed_column(&rows)).flatten();
        if let Some(column) = unnamed {
            rows[0].cells.insert(column, String::new());
            rows[0].typed.insert(column, false);
        }
        let width = if columns.is_empty() {
            rows.get(header.unwrap_or(0)).map_or(0, |row| row.cells.len())
        } else {
            columns.len()
        };
        Self { separator, rows, header, width, unnamed }
    }

    fn body(&self) -> &[Row] {
        &self.rows[self.header.map_or(0, |header| header + 1)..]
    }

    /// The percentage of rows that have the table's width.
    fn regularity(&self) -> usize {
        let rank = |row: &Row| match self.separator {
            _ if (row.used()..=row.cells.len()).contains(&self.width) => 100,
            // Some programs leave out the empty cells at the end of a row.
            Separator::Delimiter(_)
                if self.header == Some(0)
                    && (2..self.width).contains(&row.cells.len())
                    && row.typed.contains(&true) =>
            {
                80
            }
            _ => 0,
        };
        self.body().iter().map(rank).sum::<usize>().checked_div(self.body().len()).unwrap_or(100)
    }

    /// Whether the title just above the header may be the real one with names left blank, as nothing but words follow.
    fn may_skip_header(&self, header: usize) -> bool {
        let row = &self.rows[header];
        let above = self.rows[..header].last();
        above.is_some_and(|above| above.cells.len() == row.cells.len()) && !row.after_blank && !row.heads(self.body())
    }

    fn is_plausible(&self, hints: &Hints) -> bool {
        let is_named =
            |header: usize| self.rows[header].cells.iter().all(|name| name.len() <= 80 && !name.starts_with('<'));
        let is_regular = self.regularity() >= 80 && self.header.is_none_or(is_named);
        match self.separator {
            // A sign that ends every line, as `;` does in SQL, parts no columns.
            Separator::Delimiter(dialect) if self.rows.iter().all(|row| row.used() < 2) || self.width < 2 => {
                let is_list =
                    self.header == Some(0) && self.rows.iter().all(|row| row.typed[0] || !row.cells[0].contains(' '));
                dialect.delimiter == b',' && (hints.is_table || is_regular && is_list)
            }
            Separator::Delimiter(_) => hints.is_table || is_regular,
            // Any sentence splits at spaces, so these must look like data too.
            Separator::Gap(_) => {
                let has_data = self.header.is_none_or(|header| {
                    header == 0 && self.rows[0].heads(self.body())
                        || !hints.is_table && self.rows[header].heads(self.body())
                });
                self.width > 1
                    && is_regular
                    && (!hints.columns.is_empty()
                        || has_data && self.rows.len() > 1 && (self.header.is_some() || !hints.is_table))
            }
        }
    }

    fn rank(&self) -> (bool, bool, bool, usize, usize) {
        let is_delimited = matches!(self.separator, Separator::Delimiter(_));
        // The wrong separator cuts through quoted cells, or leaves several in one.
        let has_quotes = matches!(self.separator, Separator::Delimiter(dialect) if dialect.quotes);
        let is_broken = |row: &&Row| row.cells.iter().any(|cell| cell.starts_with('"') && cell.contains("\",\""));
        let breaks_quotes = has_quotes && 2 * self.rows.iter().filter(is_broken).count() > self.rows.len();
        let is_sound = self.width > 1 && self.regularity() >= 50 && !breaks_quotes;
        // A header that was found by passing over other rows is the weaker evidence.
        let header = self.header.map_or(0, |header| 200 - header);
        (is_sound && is_delimited, self.width > 1, is_sound, self.regularity() + header.min(1) * 20, header)
    }

    fn table(&self, head: &Head, given: &[String]) -> DetectedTable {
        let header = self.header.map(|header| &self.rows[header]);
        // A separator at the end of every line makes a column with neither a name nor values.
        let used = self.body().iter().filter(|row| row.cells.len() == self.width).chain(header).map(Row::used).max();
        let columns = match (given, header) {
            ([], Some(header)) => names(&header.cells[..used.unwrap_or(0)]),
            ([], None) => names(&vec![String::new(); self.width]),
            _ => names(given),
        };
        let trailing =
            self.body().iter().filter(|row| row.cells.len() == self.width + 1 && row.used() <= self.width).count();
        let spare = self.width - columns.len() + usize::from(2 * trailing > self.body().len());
        let text = header.map_or(Vec::new(), |header| head.bytes[header.text.clone()].to_vec());
        let syntax = match self.separator {
            Separator::Delimiter(dialect) => Syntax::Delimited(Delimited { dialect, columns, spare, header: text }),
            Separator::Gap(gap) => Syntax::Spaced(Spaced { columns, kind: Kind::Padded { gap, header: text } }),
        };
        let line_end =
            |from: usize| memchr::memchr(b'\n', &head.bytes[from..]).map_or(head.bytes.len(), |at| from + at + 1);
        let start =
            header.map_or(self.rows.first().map_or(0, |row| row.text.start), |header| line_end(header.text.end));
        let mut layout = head.layout(syntax, start);
        layout.skipped += u64::from(header.is_some() && head.bytes[start - 1] != b'\n');
        let doubt = match self.header {
            None if given.is_empty() && self.width > 0 => Some(
                "its first row looks like data, not a header, so its columns are numbered; name them with `columns`"
                    .into(),
            ),
            Some(header) if self.rows[..header].iter().any(|row| row.filled() > 1) || self.may_skip_header(header) => {
                Some(format!("line {} is taken as the header, and the lines above it are skipped", layout.skipped))
            }
            _ => self.unnamed.map(|column| {
                format!(
                    "its rows have one more cell than its header, so column {} is taken to have no name",
                    column + 1
                )
            }),
        };
        DetectedTable { layout, doubt }
    }
}

fn is_typed(cell: &str) -> bool {
    let mut evidence = Evidence::default();
    evidence.observe(cell.as_bytes());
    matches!(evidence.reading(DecimalMark::Point).looks, Looks::Number | Looks::Time)
}

/// R leaves the name of its row numbers out of a header, and Windows' Event Viewer that of its last column.
fn unnamed_column(rows: &[Row]) -> Option<usize> {
    let (header, body) = rows.split_first()?;
    let last = header.cells.len();
    if last < 2 || body.len() < 2 || body.iter().any(|row| row.cells.len() != last + 1) {
        return None;
    }
    let is_numbered = body.iter().zip(1..).all(|(row, number)| row.cells[0].parse() == Ok::<usize, _>(number));
    // A number there is more likely the rest of a cell that had a comma in it.
    let ends_in_words = body.iter().all(|row| !row.typed[last] && row.cells[last].contains(' '));
    ends_in_words.then_some(last).xor(is_numbered.then_some(0))
}

/// The first row, unless all rows above a later one are slighter than it, as titles and notes are.
fn find_header(rows: &[Row]) -> Option<usize> {
    let is_below_titles = |index: &usize| {
        let above = &rows[..*index];
        let row = &rows[*index];
        let below = &rows[index + 1..];
        let fitting = below.iter().filter(|other| other.cells.len() == row.cells.len()).count();
        if row.typed.contains(&true) && !row.is_series() || 2 * fitting <= below.len() {
            return false;
        }
        let heads = row.heads(below);
        let is_title = |other: &Row| match other.cells.len() == row.cells.len() {
            // pandas leaves only the first name empty.
            true if other.cells[0].is_empty() && other.distinct() + 1 == row.cells.len() => false,
            true if !heads => 2 * other.filled() <= row.filled(),
            _ => other.distinct() < row.distinct(),
        };
        let follows_notes =
            row.after_blank && heads && above.iter().all(|other| other.filled() <= 2) && !above[0].heads(&above[1..]);
        above.iter().all(is_title) || follows_notes
    };
    let index = (1..rows.len().min(LAST_HEADER)).rfind(is_below_titles).unwrap_or(0);
    let row = rows.get(index)?;
    let is_series = row.is_series() && !rows.get(index + 1).is_some_and(Row::is_series);
    (!row.typed.contains(&true) || is_series || row.heads(&rows[index + 1..])).then_some(index)
}

/// A distinct name for each cell of a header.
fn names(cells: &[String]) -> Vec<String> {
    let written: HashSet<&String> = cells.iter().collect();
    let mut taken = HashSet::new();
    let name = |(index, cell): (usize, &String)| {
        let mut name = if cell.is_empty() { format!("column{}", index + 1) } else { cell.clone() };
        while taken.contains(&name) || name != *cell && written.contains(&name) {
            name = format!("{name}_{}", index + 1);
        }
        taken.insert(name.clone());
        name
    };
    cells.iter().enumerate().map(name).collect()
}
