//! Any table's fields as places along an axis. Text is read as numbers or times just as expressions read it.

use std::collections::BTreeMap;

use crate::chart::Scale;
use crate::chart::rows::{label, place};
use crate::data::{Field, Looks, Result, Table, Tally, Type, Value};
use crate::expr::{Env, Expr};

pub struct Columns<'a> {
    pub table: &'a Table,
    pub env: &'a Env,
    /// Counts the values that could not be read.
    pub tally: Tally,
}

/// A field's rows along an axis. A row with no place is not drawn.
pub struct Places {
    pub scale: Scale,
    pub rows: Vec<Option<f64>>,
}

pub fn is_calendar(field: &Field) -> bool {
    matches!(field.ty, Type::Date | Type::Time) || (field.ty == Type::Text && field.reading.looks == Looks::Time)
}

impl Columns<'_> {
    fn read(&mut self, field: &Field, ty: Type) -> Result<Vec<Option<f64>>> {
        let converted = Expr::field(field).convert(ty, &field.name, self.env)?;
        let mut places = Vec::new();
        for batch in self.table.batches() {
            let column = converted.evaluate(batch, &mut self.tally)?;
            places.extend((0..batch.rows()).map(|row| place(&column.value(row))));
        }
        // Sums and differences of these would overflow.
        let mut huge = 0;
        places.iter_mut().filter_map(|place| place.take_if(|place| place.abs() > 1e300)).for_each(|_| huge += 1);
        self.tally.count(huge, "value", &format!("of `{}` too large to draw: left out", field.name), None);
        Ok(places)
    }

    pub fn numbers(&mut self, field: &Field) -> Result<Vec<Option<f64>>> {
        self.read(field, Type::Number)
    }

    /// On a calendar if it holds times, else as numbers.
    pub fn continuous(&mut self, field: &Field) -> Result<Places> {
        let (scale, ty) = match field.ty {
            Type::Date => (Scale::Date, Type::Date),
            _ if is_calendar(field) => (Scale::Time(self.table.zone.clone()), Type::Time),
            _ => (Scale::Number, Type::Number),
        };
        let rows = self.read(field, ty)?;
        Ok(Places { scale: if scale == Scale::Number { number_scale(&rows) } else { scale }, rows })
    }

    /// The names of a field's values, and each row's among them. Words are in the order that they first appear in,
    /// which a `sort` cell may have chosen; numbers and times are in their own.
    pub fn categories(&mut self, field: &Field) -> Result<(Vec<String>, Vec<usize>)> {
        let mut numbered: BTreeMap<Value, usize> = BTreeMap::new();
        let mut firsts = Vec::new();
        let mut rows = Vec::new();
        for batch in self.table.batches() {
            let column = batch.column(&field.column);
            for row in 0..batch.rows() {
                let number = *numbered.entry(column.value(row)).or_insert_with_key(|value| {
                    firsts.push((rows.len(), label(value, self.table)));
                    firsts.len() - 1
                });
                rows.push(number);
            }
        }
        let mut order: Vec<usize> = (0..firsts.len()).collect();
        if field.holds_numbers() || is_calendar(field) {
            let places = Columns { tally: Tally::default(), ..*self }.continuous(field)?.rows;
            let place = |number: &usize| places[firsts[*number].0].unwrap_or(f64::MAX);
            order.sort_by(|one, other| place(one).total_cmp(&place(other)));
        }
        let mut names = firsts.into_iter().map(|(_, name)| name).collect();
        reorder(&mut names, &mut rows, &order);
        Ok((names, rows))
    }
}

/// Puts the names in `order`, which lists their present places, and has the rows follow them.
fn reorder(names: &mut Vec<String>, rows: &mut [usize], order: &[usize]) {
    let mut ranks = vec![0; order.len()];
    order.iter().enumerate().for_each(|(rank, place)| ranks[*place] = rank);
    rows.iter_mut().for_each(|place| *place = ranks[*place]);
    *names = order.iter().map(|place| std::mem::take(&mut names[*place])).collect();
}

pub fn number_scale(numbers: &[Option<f64>]) -> Scale {
    if numbers.iter().flatten().all(|number| number.fract() == 0.0) { Scale::Whole } else { Scale::Number }
}
