//! The keys that any cell may have, which say how its result is shown. None changes a value or a later cell's rows.

use super::Cell;
use super::settings::PRESENTATION_KEYS;
use crate::data::{Batch, Column, Error, Field, NumberFormat, Result, Schema, Table, Tally};
use crate::expr::syntax::{Form, Term};
use crate::expr::{Env, Expr, quote_field};

/// A column that the result lacks is passed over, so that changing a cell's settings never makes these an error.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Presentation {
    pub title: Option<String>,
    /// `Table`, or the name of one of its charts.
    pub show: Option<String>,
    /// A column, and whether it descends.
    pub sort: Option<(String, bool)>,
    /// The columns that a last row adds up.
    pub totals: Vec<String>,
    /// `None` takes away a format that the column came with.
    pub formats: Vec<(String, Option<NumberFormat>)>,
}

impl Presentation {
    /// In `formats`, for a column that is to have none.
    pub const NO_FORMAT: &str = "plain";

    /// What cannot be read is left out here, and reported when the cell is checked.
    pub fn of(cell: &Cell) -> Self {
        Self::read(&cell.settings).unwrap_or_default()
    }

    pub fn read(settings: &toml::Table) -> Result<Self> {
        let wrong = |key: &str, example: &str| {
            Error::usage(format!("`{key}` cannot be read"))
                .with_help(format!("write {key} = {example}"))
                .in_setting(key)
        };
        let text = |value: &toml::Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let given = |key: &str| settings.get(key).map(text).filter(|text| !text.trim().is_empty());
        let sort = given("sort").map(|key| sort_column(&key).ok_or_else(|| wrong("sort", "\"revenue DESC\"")));
        let totals = match settings.get("totals") {
            Some(toml::Value::Array(columns)) => columns.iter().map(text).collect(),
            Some(toml::Value::String(_)) | None => Vec::from_iter(given("totals")),
            Some(_) => return Err(wrong("totals", "[\"revenue\"], with the columns to add up")),
        };
        let format = |(column, value): (&String, &toml::Value)| {
            let written = Some(text(value)).filter(|written| !written.eq_ignore_ascii_case(Self::NO_FORMAT));
            let format = written.map(|written| written.parse::<NumberFormat>()).transpose();
            Ok((column.clone(), format.map_err(|error| error.in_setting("formats"))?))
        };
        let formats = match settings.get("formats") {
            Some(toml::Value::Table(formats)) => formats.iter().map(format).collect::<Result<_>>()?,
            Some(_) => return Err(wrong("formats", "{ revenue = \"money $\" }")),
            None => Vec::new(),
        };
        Ok(Self { title: given("title"), show: given("show"), sort: sort.transpose()?, totals, formats })
    }

    /// A cell's settings without these keys.
    pub fn other_settings(settings: &toml::Table) -> toml::Table {
        let mut others = settings.clone();
        others.retain(|key, _| !PRESENTATION_KEYS.contains(&key));
        others
    }

    pub fn set_formats(&self, schema: &mut Schema) {
        for (column, format) in &self.formats {
            if let Some(mut field) = schema.find(column).cloned() {
                field.reading.format = *format;
                schema.fields.replace(field);
            }
        }
    }

    /// `sort` as a `sort` cell or the key itself takes it.
    pub fn sort_key(&self) -> Option<String> {
        self.sort.as_ref().map(|(column, descends)| quote_field(column) + if *descends { " DESC" } else { "" })
    }

    /// The cell that puts the rows on `wire`, which have `fields`, in the order to show them in.
    pub fn sort_cell(&self, wire: &str, fields: &[Field]) -> Option<Cell> {
        self.sort.as_ref().filter(|(column, _)| fields.iter().any(|field| field.name == *column))?;
        Some(Cell::new(format!("{wire} (sorted)"), "sort").reading(wire).with("by", self.sort_key()?))
    }

    /// A finished table in the order that `sort_cell` gives, unless it has no column to sort by.
    pub fn sorted(&self, table: &Table, env: &Env) -> Result<Option<Table>> {
        let Some((column, descends)) = &self.sort else { return Ok(None) };
        let Some(column) = table.position(column) else { return Ok(None) };
        let key = Expr::field(&table.fields[column]).sort_key(*descends, env);
        let keys = table.batches().iter().map(|batch| key.evaluate(batch, &mut Tally::default()));
        let keys: Vec<_> = keys.collect::<Result<_>>()?;
        let keys = Vec::from_iter(keys.iter().flat_map(|keys| keys.texts().iter()));
        let mut rows = Vec::from_iter(0..table.rows());
        rows.sort_by_key(|row| keys[*row]);
        let columns = table.fields.iter().enumerate().map(|(index, field)| {
            let mut column = Column::empty(field.ty);
            rows.iter().for_each(|row| column.push(&table.value(*row, index)));
            (field.column.clone(), column)
        });
        let mut sorted = Table::new(table.fields.clone(), table.zone.clone());
        sorted.push(&Batch::from_columns(rows.len(), columns));
        Ok(Some(sorted))
    }

    /// The cell whose one row has the totals, each under its column's name.
    pub fn totals_cell(&self, wire: &str, fields: &[Field]) -> Option<Cell> {
        let summed = fields.iter().filter(|field| field.holds_numbers() && self.totals.contains(&field.name));
        let sums = Vec::from_iter(summed.map(|field| format!("sum({0}) AS {0}", quote_field(&field.name))));
        (!sums.is_empty())
            .then(|| Cell::new(format!("{wire} (totals)"), "aggregate").reading(wire).with("compute", sums))
    }
}

fn sort_column(text: &str) -> Option<(String, bool)> {
    let key = Term::parse_sort_key(text).ok()?;
    let Form::Path(steps) = &key.ast.form else { return None };
    Some((steps.join("."), key.direction.descending))
}

impl Cell {
    /// What people call it: its title, or else its id.
    pub fn name(&self) -> &str {
        let title = self.settings.get("title").and_then(toml::Value::as_str);
        title.filter(|title| !title.trim().is_empty()).unwrap_or(&self.id)
    }
}
