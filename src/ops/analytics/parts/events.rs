//! Choosing the events that an analysis looks at, and their roles.

use std::sync::Arc;

use super::input_coverage::InputCoverage;
use super::time_range::TimeRange;
use crate::data::{Column, Field, Remedy, Result, Tally, Type, Value, Warning};
use crate::expr::{Expr, Kernel, quote_field};
use crate::ops::analytics::ANY_EVENT;
use crate::ops::{Builder, Relation, Settings};

/// The rows that have one of the wanted events, meet `where`, and have a time.
pub struct Events {
    pub rows: Relation,
    pub time: Field,
    /// For each wanted event, whether a row has it. `None` for any event.
    pub matches: Vec<Option<Expr>>,
    pub input_coverage: InputCoverage,
}

impl Events {
    pub fn choose(builder: &mut Builder, settings: &Settings, mut rows: Relation, names: &[&str]) -> Result<Self> {
        let time = role(builder, settings, &mut rows, "time")?;
        let is_named = |name: &&str| *name != ANY_EVENT;
        let event = names.iter().any(is_named).then(|| role(builder, settings, &mut rows, "event")).transpose()?;
        let named = names.iter().copied().filter(is_named);
        let range = TimeRange::read(settings, builder.env())?;
        let input_coverage =
            InputCoverage::new(rows.clone(), time.clone(), event.clone(), named.map(String::from).collect(), range);

        let mut matches = Vec::new();
        for name in names {
            matches.push(event.as_ref().filter(|_| is_named(name)).map(|event| {
                let test = Expr::field(event).among(vec![Value::Text(name.to_string())]);
                Expr::field(&builder.compute(&mut rows, "#matches", test))
            }));
        }
        if let (Some(event), Some(tests)) = (&event, matches.iter().cloned().collect()) {
            builder.filter(&mut rows, [present(event), Expr::any(tests)]);
        }
        let conditions = settings.read_optional("where", |text| builder.scope(&rows).bind_conditions(text))?;
        builder.filter(&mut rows, conditions.into_iter().flatten().chain([present(&time)]));
        Ok(Self { rows, time, matches, input_coverage })
    }

    /// The user, leaving out the rows that have none.
    pub fn user(&mut self, builder: &mut Builder, settings: &Settings) -> Result<Field> {
        Self::user_in(builder, settings, &mut self.rows)
    }

    /// The same, for rows of which no event was chosen.
    pub fn user_in(builder: &mut Builder, settings: &Settings, rows: &mut Relation) -> Result<Field> {
        let user = role(builder, settings, rows, "user")?;
        let is_device = |field: &&Field| field.name.replace('_', "").eq_ignore_ascii_case("anonymousid");
        let device = rows.schema.fields.iter().find(is_device).filter(|field| field.column != user.column);
        let mut warning = left_out(&user);
        if let Some(device) = device.filter(|_| settings.optional("user").is_none()) {
            let login = rows.schema.listed().find(|field| field.name.replace('_', "").eq_ignore_ascii_case("userid"));
            let login = login.map_or("user".into(), |field| quote_field(&field.name));
            let settings = [("device", &*quote_field(&device.name)), ("login", &login)];
            warning = warning
                .with_advice(format!("an `attribute` cell can give them one by `{}`", device.name))
                .with_remedy(Remedy::after_source("Count anonymous visitors too", "attribute", &settings))
                .in_cell(builder.cell);
        }
        builder.filter(rows, [present_or(&user, warning)]);
        Ok(user)
    }

    /// The value of `by`, if it is set.
    pub fn group(&mut self, builder: &mut Builder, settings: &Settings) -> Result<Option<Field>> {
        let value = settings.read_optional("by", |text| builder.scope(&self.rows).bind(text))?;
        Ok(value.map(|value| builder.compute(&mut self.rows, "group", value)))
    }

    /// Orders events by time, and equal times as in the files.
    pub fn sequence(&self) -> Vec<Expr> {
        vec![Expr::field(&self.time), Expr::field(&self.rows.order)]
    }
}

/// A role's column, from the cell's setting of that name or else from its input.
pub fn role(builder: &mut Builder, settings: &Settings, rows: &mut Relation, name: &str) -> Result<Field> {
    let own =
        if name == "event" { None } else { settings.read_optional(name, |text| builder.scope(rows).bind(text))? };
    let value = own.map_or_else(|| rows.schema.check_role(name).and_then(|()| builder.scope(rows).bind(name)), Ok)?;
    let value = match name {
        "time" => value.convert(Type::Time, name, builder.env())?,
        "event" => value.convert(Type::Text, name, builder.env())?,
        _ => value,
    };
    Ok(builder.compute(rows, name, value))
}

/// A condition that the role has a value. The rows that fail it are counted in a warning.
pub fn present(role: &Field) -> Expr {
    present_or(role, left_out(role))
}

fn left_out(role: &Field) -> Warning {
    Warning::new(format!("with no {}: left out", role.name))
}

fn present_or(role: &Field, warning: Warning) -> Expr {
    Expr::kernel(Present(warning), vec![Expr::field(role)], Type::Bool)
}

#[derive(Debug, Hash)]
struct Present(Warning);

impl Kernel for Present {
    fn call(&self, args: &[Arc<Column>], rows: usize, tally: &mut Tally) -> Result<Column> {
        let present: Vec<Option<bool>> = match &*args[0] {
            Column::Text(texts) if texts.are_all_filled() => return Ok(Column::Bool(vec![Some(true); rows])),
            times @ Column::Time(_) if !times.has_nulls() => return Ok(Column::Bool(vec![Some(true); rows])),
            Column::Text(texts) => texts.spans().iter().map(|span| Some(!span.is_empty())).collect(),
            Column::Time(times) => times.iter().map(|time| Some(time.is_some())).collect(),
            other => (0..rows).map(|row| Some(!other.is_null(row))).collect(),
        };
        tally.count_with(
            present.iter().filter(|present| **present == Some(false)).count() as u64,
            "row",
            &self.0,
            None,
        );
        Ok(Column::Bool(present))
    }
}
