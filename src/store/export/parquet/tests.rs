//! Our encoder against Polars' decoder.

use super::{ColumnTypes, Encoder, ParquetEncoder};
use crate::data::{Batch, Column, Field, Number, Type, Value, Zone};
use crate::store::input::{ParquetFile, list};

fn value_of(ty: Type, kind: usize, number: i64) -> Value {
    match (ty, kind) {
        (Type::Bool, _) => Value::Bool(number % 2 == 0),
        (Type::Number, 0) => Value::int(number - 3),
        (Type::Number, _) => Value::Number(Number::Float(number as f64 + 0.5)),
        (Type::Date, _) => Value::Date(number as i32 % 9000 - 5),
        (Type::Time, _) => Value::Time(number * 1000 - 5),
        (_, 0) => Value::Text(if number == 0 { String::new() } else { number.to_string() }),
        _ => Value::Text(format!("a{}{number}", ["é", "\u{10ffff}"][number as usize % 2].repeat(120))),
    }
}

#[test]
fn polars_reads_back_every_value_and_the_statistics_hold() {
    const ROWS: usize = 5000;
    let mut random = fastrand::Rng::with_seed(1);
    let mut fields = Vec::new();
    let mut columns = Vec::new();
    for (distinct, nulls) in [(1, 0), (5, 0), (300, 3), (1 << 30, 0), (1 << 30, 1), (1, 10)] {
        for (index, ty) in [Type::Number, Type::Number, Type::Text, Type::Text, Type::Bool, Type::Date, Type::Time]
            .into_iter()
            .enumerate()
        {
            let value = |_| {
                if random.u8(..10) < nulls { Value::Null } else { value_of(ty, index % 2, random.i64(0..distinct)) }
            };
            columns.push(Vec::from_iter((0..ROWS).map(value)));
            let name = format!("c{}", fields.len());
            fields.push(Field::new(&name, name.as_str().into(), ty));
        }
    }
    let named = fields
        .iter()
        .zip(&columns)
        .map(|(field, values)| (field.column.clone(), Column::from_values(field.ty, values)));
    let whole = Batch::from_columns(ROWS, named);
    let mut types = ColumnTypes::new(fields.clone());
    types.observe(&whole);
    let mut encoder = ParquetEncoder::new(&types, 3).unwrap();
    let mut bytes = Vec::new();
    (0..ROWS).step_by(500).for_each(|start| encoder.write(&whole.slice(start..start + 500), &mut bytes).unwrap());
    encoder.finish(&mut bytes).unwrap();

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.parquet"), bytes).unwrap();
    let file = ParquetFile::open(&list(&["a.parquet".into()], folder.path()).unwrap().0[0]).unwrap();
    for (field, wanted) in fields.iter().zip(&columns) {
        let found = file.read(0, &field.name, ROWS).unwrap().unwrap().0.slice(0, ROWS, &Zone::UTC);
        assert!((0..ROWS).all(|row| found.value(row) == wanted[row]), "{}", field.name);
        if field.ty != Type::Bool {
            let bounds = file.bounds(0, &field.name).unwrap();
            let holds = |value: &Value| match value {
                Value::Null => bounds.may_be_null,
                value => bounds.least <= *value && *value <= bounds.greatest,
            };
            assert!(wanted.iter().all(holds), "{}", field.name);
        }
    }
}
