//! A field of a text file stays text in the engine. In a data frame, one that holds only numbers or times has that type.

use crate::data::{Batch, Field, Looks, Name, Table, Tally, Type};
use crate::expr::{Env, Expr};

/// So many digits fit 64 bits.
const MOST_DIGITS: usize = 18;

pub fn with_machine_types(table: &Table, env: &Env) -> (Vec<Field>, Vec<Batch>) {
    let mut batches = table.batches().to_vec();
    let fields = table.fields.iter().enumerate().map(|(position, field)| {
        converted(field, format!("#typed {position}").into(), &mut batches, env).unwrap_or_else(|| field.clone())
    });
    (fields.collect(), batches)
}

/// Adds the field's values as `column`, unless any of them would be lost or changed.
fn converted(field: &Field, column: Name, batches: &mut Vec<Batch>, env: &Env) -> Option<Field> {
    let texts = || batches.iter().flat_map(|batch| batch.column(&field.column).texts().iter().flatten());
    let ty = match (field.ty, field.reading.looks) {
        (Type::Text, Looks::Number) if texts().all(is_only_a_number) && !are_versions(texts()) => Type::Number,
        (Type::Text, Looks::Time) if field.reading.whole_days && texts().all(|text| !text.contains(&b':')) => {
            Type::Date
        }
        (Type::Text, Looks::Time) => Type::Time,
        _ => return None,
    };
    let expression = Expr::field(field).convert(ty, &field.name, env).ok()?;
    let mut typed = Vec::new();
    for batch in batches.iter() {
        let values = expression.evaluate(batch, &mut Tally::default()).ok()?;
        let texts = batch.column(&field.column).texts();
        let is_blank = |row: &u32| texts.get(*row as usize).is_none_or(|text| text.trim_ascii().is_empty());
        values.null_rows().iter().all(is_blank).then_some(())?;
        typed.push(batch.clone().with(column.clone(), values));
    }
    *batches = typed;
    Some(Field::new(&field.name, column, ty))
}

/// Whether a last zero means something, as in 1.10 beside 1.9. Prices have as many decimals as each other, or none.
fn are_versions<'a>(texts: impl Iterator<Item = &'a [u8]>) -> bool {
    let mut fewest = usize::MAX;
    let mut most_with_zero = 0;
    for decimals in texts.filter_map(|text| text.split(|byte| *byte == b'.').nth(1)) {
        let decimals = &decimals[..decimals.iter().take_while(|byte| byte.is_ascii_digit()).count()];
        fewest = fewest.min(decimals.len());
        if decimals.ends_with(b"0") {
            most_with_zero = most_with_zero.max(decimals.len());
        }
    }
    most_with_zero > fewest
}

/// Whether a number says all that the text does. A unit, a leading zero or plus, and the end of a long id would be lost.
fn is_only_a_number(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let whole = digits.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b',').count();
    digits.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',' | b'e' | b'E' | b'+' | b'-'))
        && !matches!(digits, [b'+', ..] | [b'0', b'0'..=b'9', ..])
        && whole <= MOST_DIGITS
}
