//! A file's first records, on which expressions can be tried.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use crate::data::{Batch, Column, Field, Reading, Result, Schema, Tally, Type, Value, Zone};
use crate::expr::{Env, Scope, quote_field};
use crate::logs::fields::{self, Member, NumberStyle, SampledField, path_expression};
use crate::logs::format::{Format, Formats, MODIFIED, parents};

/// Gets the sampled values of a field.
pub type Load<'a> = Box<dyn Fn(&SampledField) -> Option<Arc<Column>> + 'a>;

pub struct Sample<'a> {
    pub rows: usize,
    pub fields: Vec<SampledField>,
    pub members: Vec<Member>,
    /// Whether getting a field's values takes reading the file again.
    pub is_costly: bool,
    /// Whether it is a table whose names are all in capitals, as some warehouses export them.
    is_in_capitals: bool,
    load: Load<'a>,
    constants: HashMap<String, Value>,
}

impl<'a> Sample<'a> {
    pub fn new(rows: usize, fields: Vec<SampledField>, members: Vec<Member>, load: Load<'a>) -> Self {
        Self { rows, fields, members, is_costly: false, is_in_capitals: false, load, constants: HashMap::new() }
    }

    /// For columns that are the same in every record, whose names an expression may spell in any letter case.
    pub fn of_table(self) -> Self {
        Self { is_in_capitals: fields::are_in_capitals(&self.fields), ..self }
    }

    pub fn field(&self, name: &str) -> Option<&SampledField> {
        self.fields
            .iter()
            .find(|field| field.name == name || self.is_in_capitals && field.name.eq_ignore_ascii_case(name))
    }

    /// Adds a field that has one value throughout.
    pub fn add_constant(&mut self, name: &str, value: Option<&str>) {
        self.fields.extend(fields::describe(&[(name.into(), [value].into_iter().collect())], NumberStyle::Program));
        self.constants.insert(name.into(), value.map_or(Value::Null, |text| Value::Text(text.into())));
    }

    /// The first format that refines `base` and fits.
    pub fn refinement(&self, formats: &Formats, base: &Format, may_wrap: bool) -> Result<Option<Arc<Format>>> {
        for format in formats.all.iter().filter(|format| format.is_detected() && format.refines.contains(&base.name)) {
            if (may_wrap || format.wrapper.is_none()) && self.fits(format)? {
                return Ok(Some(format.clone()));
            }
        }
        Ok(None)
    }

    fn column(&self, field: &SampledField) -> Option<Arc<Column>> {
        let repeated = |value| Arc::new(Column::repeat(Type::Text, value, self.rows));
        self.constants.get(&field.name).map(repeated).or_else(|| (self.load)(field))
    }

    /// Whether it meets a format's `keys` and `when`.
    pub fn fits(&self, format: &Format) -> Result<bool> {
        let has =
            |key: &String| self.field(key).is_some() || self.members.iter().any(|(_, member)| member.name == *key);
        if !format.keys.is_empty() && !format.keys.iter().any(|keys| keys.iter().all(has)) {
            return Ok(false);
        }
        let mut evaluator = Evaluator::new(self, format);
        for condition in format.when.all() {
            if let Some(values) = evaluator.values(condition)? {
                return Ok(2 * values.filled().filter(|value| *value == "true").count() >= self.rows.max(1));
            }
        }
        Ok(format.when.all().is_empty())
    }
}

/// What an expression gives for each sampled record, as text.
#[derive(Clone, Default)]
pub struct Values {
    pub texts: Vec<Option<String>>,
    pub reading: Reading,
}

impl Values {
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().flatten().map(String::as_str)
    }

    /// The share of the records that have a value.
    pub fn fill(&self) -> f64 {
        self.filled().count() as f64 / self.texts.len().max(1) as f64
    }

    pub fn distinct(&self) -> usize {
        self.filled().collect::<HashSet<_>>().len()
    }

    /// Whether there are values, and nine in ten pass a test.
    pub fn mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        10 * self.filled().filter(|value| test(value)).count() >= 9 * self.filled().count().max(1)
    }
}

/// Evaluates expressions on a sample, with the fields that a format derives.
pub struct Evaluator<'a> {
    pub sample: &'a Sample<'a>,
    pub format: &'a Format,
    known: HashMap<String, (Field, Arc<Column>)>,
    tried: HashSet<String>,
}

impl<'a> Evaluator<'a> {
    pub fn new(sample: &'a Sample<'a>, format: &'a Format) -> Self {
        Self { sample, format, known: HashMap::new(), tried: HashSet::new() }
    }

    /// `None` if the records lack a field that it needs.
    pub fn values(&mut self, expression: &str) -> Result<Option<Values>> {
        let Some((column, reading)) = self.column(expression)? else { return Ok(None) };
        let text = |row| (!column.is_null(row)).then(|| column.value(row).to_text(&Zone::UTC));
        let texts = (0..column.len()).map(|row| text(row).filter(|text| !text.is_empty())).collect();
        Ok(Some(Values { texts, reading }))
    }

    /// The names of the sample's fields and the format's.
    pub fn names(&self) -> impl Iterator<Item = &'a String> + use<'a> {
        let sample = self.sample;
        let derived = self.format.fields.keys().filter(move |name| sample.field(name).is_none());
        sample.fields.iter().map(|field| &field.name).chain(derived)
    }

    /// The fields and members whose names are in one of the lists of usual names, best first.
    pub fn named(&self, list: &str) -> Vec<Named> {
        let fields = self.names().filter_map(|name| {
            Some(Named {
                place: super::rank(list, name)?,
                is_inner: false,
                name: name.clone(),
                expression: quote_field(name),
            })
        });
        let members = self.sample.members.iter().filter_map(|(path, _)| {
            // How MongoDB, DynamoDB and Firestore say what type a value has.
            let is_tag = |key: &&String| TYPE_TAGS.contains(&key.as_str());
            let keys = &path[..path.len() - path[1..].iter().rev().take_while(is_tag).count()];
            let placed = |skipped| Some((skipped, super::rank(list, &keys[skipped..].join("."))?));
            let (skipped, place) = (0..keys.len()).find_map(placed)?;
            Some(Named {
                place,
                is_inner: skipped > 0,
                name: keys[skipped..].join("."),
                expression: path_expression(path),
            })
        });
        let mut named: Vec<Named> = fields.chain(members).collect();
        named.sort_by_key(|named| (named.is_inner, named.place, named.expression != list));
        named
    }

    fn column(&mut self, expression: &str) -> Result<Option<(Arc<Column>, Reading)>> {
        // Any leap year does, since the times are only compared with each other.
        let expression = expression.replace(MODIFIED, "2024-12");
        let mut schema = Schema::default();
        let mut batch = Batch::new(self.sample.rows);
        for parent in parents(&expression).map_err(|error| self.format.locate_error(&error))? {
            self.provide(&parent)?;
            let Some((field, column)) = self.known.get(&parent) else { return Ok(None) };
            schema.set(field.clone());
            batch = batch.with(field.column.clone(), column.clone());
        }
        let env = Env { zone: Zone::UTC, now: 0, params: BTreeMap::new() };
        let Ok(value) = (Scope { schema: &schema, env: &env }).bind(&expression) else { return Ok(None) };
        let column = value.evaluate(&batch, &mut Tally::default()).unwrap_or_else(|_| self.nulls(value.ty));
        Ok(Some((column, value.reading)))
    }

    fn nulls(&self, ty: Type) -> Arc<Column> {
        Arc::new(Column::repeat(ty, &Value::Null, self.sample.rows))
    }

    fn provide(&mut self, name: &str) -> Result<()> {
        if !self.tried.insert(name.into()) {
            return Ok(());
        }
        if let Some(field) = self.sample.field(name) {
            self.keep(name, self.sample.column(field).unwrap_or_else(|| self.nulls(field.ty)), field.reading);
        } else if self.format.optional.iter().any(|optional| optional == name) {
            self.keep(name, self.nulls(Type::Text), Reading::default());
        }
        for expression in self.format.fields.get(name).into_iter().flat_map(|alternatives| alternatives.all()) {
            if let Some((column, reading)) = self.column(expression)? {
                self.keep(name, column, reading);
                break;
            }
        }
        Ok(())
    }

    fn keep(&mut self, name: &str, column: Arc<Column>, reading: Reading) {
        self.known.insert(name.into(), (Field { reading, ..Field::new(name, name.into(), column.ty()) }, column));
    }
}

const TYPE_TAGS: [&str; 11] = [
    "$date",
    "$oid",
    "$numberLong",
    "$uuid",
    "S",
    "N",
    "stringValue",
    "timestampValue",
    "seconds",
    "_seconds",
    "$numberInt",
];

/// A field or a member with one of the usual names.
pub struct Named {
    pub expression: String,
    pub name: String,
    /// In its list.
    pub place: usize,
    /// Whether only the last keys of its path make that name.
    pub is_inner: bool,
}
