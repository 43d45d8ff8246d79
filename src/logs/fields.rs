//! What a file's first records say about each of its fields.

use std::collections::HashMap;

use memchr::{memmem, memrchr};
use serde::{Deserialize, Serialize};

use crate::data::{DecimalMark, Evidence, Looks, Reading, Texts, Type};
use crate::expr::quote_field;

/// The field that says where a record is: its file's index in the cell, times 2^44, plus its offset. A number.
pub const POSITION: &str = "#position";

/// What some of a field's JSON objects hold, under its path from the record.
pub type Member = (Vec<String>, SampledField);

pub fn path_expression(path: &[String]) -> String {
    path.iter().map(|key| quote_field(key)).collect::<Vec<_>>().join(".")
}

pub fn are_in_capitals(fields: &[SampledField]) -> bool {
    fields.iter().all(|field| !field.name.contains(char::is_lowercase))
}

const COMMONEST: usize = 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SampledField {
    pub name: String,
    pub ty: Type,
    pub reading: Reading,
    /// Whether values were seen that can be read two ways, and none yet that shows which.
    pub unsettled: bool,
    /// Its commonest values in the sample, for a form to offer.
    pub commonest: Vec<String>,
}

impl SampledField {
    pub fn unseen(name: &str, ty: Type) -> Self {
        Self { name: name.into(), ty, reading: Reading::default(), unsettled: false, commonest: Vec::new() }
    }

    /// Takes the decimal mark and day order of evidence that has settled them.
    pub fn settle(&mut self, evidence: &Evidence) {
        if !evidence.is_unsettled() {
            self.reading = Reading { looks: self.reading.looks, ..evidence.reading(DecimalMark::Point) };
            self.unsettled = false;
        }
    }

    /// Whether only the data can say how to read it. For most numbers, the kind of file says.
    pub fn needs_evidence(&self) -> bool {
        let Reading { looks, decimal_mark, .. } = self.reading;
        self.unsettled && (looks == Looks::Time || decimal_mark == DecimalMark::Unsettled)
    }
}

/// What a kind of file suggests of numbers such as `1.234`.
#[derive(Clone, Copy, PartialEq)]
pub enum NumberStyle {
    /// It has a decimal point.
    Program,
    /// It follows the locale of whoever saved the table.
    Person,
    /// The same, and where tables have semicolons, most locales have a decimal comma.
    PersonWithSemicolons,
}

pub fn describe(columns: &[(String, Texts)], writer: NumberStyle) -> Vec<SampledField> {
    let observed = |(_, values): &(String, Texts)| {
        let mut evidence = Evidence::default();
        values.iter().flatten().for_each(|value| evidence.observe(value));
        evidence
    };
    let evidence: Vec<Evidence> = columns.iter().map(observed).collect();
    let shows = |mark, other| {
        let mut readings = evidence.iter().map(|evidence| evidence.reading(other));
        readings.any(|reading| reading.looks == Looks::Number && reading.decimal_mark == mark)
    };
    let points = shows(DecimalMark::Point, DecimalMark::Comma);
    let commas = shows(DecimalMark::Comma, DecimalMark::Point);
    let field = |((name, values), evidence): (&(String, Texts), &Evidence)| {
        let looks = evidence.reading(DecimalMark::Point).looks;
        let has_comma = looks == Looks::Number && values.iter().flatten().any(|value| value.contains(&b','));
        let may_vary = looks == Looks::Time || looks == Looks::Number && (has_comma || writer != NumberStyle::Program);
        let unsettled = may_vary && evidence.is_unsettled();
        let usual = match (writer, points, commas) {
            (NumberStyle::PersonWithSemicolons, false, true) => DecimalMark::Comma,
            (NumberStyle::PersonWithSemicolons, false, false) if has_comma => DecimalMark::Comma,
            (NumberStyle::PersonWithSemicolons, false, false) => DecimalMark::Unsettled,
            (_, false, true) if unsettled && has_comma => DecimalMark::Comma,
            (_, _, true) if unsettled && looks == Looks::Number => DecimalMark::Unsettled,
            _ => DecimalMark::Point,
        };
        let reading = evidence.reading(usual);
        SampledField { name: name.clone(), ty: Type::Text, reading, unsettled, commonest: commonest(values) }
    };
    columns.iter().zip(&evidence).map(field).collect()
}

fn commonest(values: &Texts) -> Vec<String> {
    const LONGEST: usize = 2000;
    let mut counts: HashMap<&[u8], i32, foldhash::fast::RandomState> = HashMap::default();
    values.iter().flatten().for_each(|value| *counts.entry(&value[..value.len().min(LONGEST)]).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_unstable_by_key(|(value, count)| (-count, *value));
    counts.iter().take(COMMONEST).map(|(value, _)| String::from_utf8_lossy(value).into()).collect()
}

/// The first objects, and then those with keys of their own: what a rare event has, such as a price, matters most.
fn sampled_objects(values: &Texts) -> impl Iterator<Item = &[u8]> {
    const FIRST_VALUES: usize = 40;
    const MOST_OBJECTS: usize = 400;
    let mut seen = foldhash::HashSet::default();
    let key_ends = memmem::Finder::new(b"\":");
    let objects = values.iter().flatten().enumerate().filter(|(_, value)| value.starts_with(b"{"));
    let telling = objects.filter(move |(index, json)| {
        let key = |end: usize| &json[memrchr(b'"', &json[..end]).unwrap_or(0)..end];
        key_ends.find_iter(json).fold(*index < FIRST_VALUES, |is_telling, end| is_telling | seen.insert(key(end)))
    });
    telling.map(|(_, json)| json).take(MOST_OBJECTS)
}

/// The members of the JSON objects in some columns, three levels deep, each under its path.
pub fn members(columns: &[(String, Texts)]) -> Vec<Member> {
    const MOST_MEMBERS: usize = 500;
    let mut found: Vec<(Vec<String>, Texts)> = Vec::new();
    for (name, values) in columns {
        let parsed = sampled_objects(values).filter_map(|json| serde_json::from_slice(json).ok());
        let mut pending: std::collections::VecDeque<(_, serde_json::Value)> =
            parsed.map(|value| (vec![name.clone()], value)).collect();
        while let Some((path, value)) = pending.pop_front() {
            let text = match value {
                serde_json::Value::Object(object) if path.len() < 4 => {
                    pending.extend(object.into_iter().map(|(key, value)| ([&path[..], &[key]].concat(), value)));
                    continue;
                }
                serde_json::Value::Null => continue,
                serde_json::Value::String(text) => text,
                other => other.to_string(),
            };
            match found.iter().position(|(known, _)| *known == path) {
                Some(index) => found[index].1.push(Some(text.as_bytes())),
                None if found.len() < MOST_MEMBERS => found.push((path, [Some(text)].into_iter().collect())),
                None => {}
            }
        }
    }
    let (paths, columns): (Vec<_>, Vec<_>) =
        found.into_iter().map(|(path, values)| (path.clone(), (path.join("."), values))).unzip();
    paths.into_iter().zip(describe(&columns, NumberStyle::Program)).collect()
}
