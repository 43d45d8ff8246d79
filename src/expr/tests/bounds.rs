//! A condition that bounds rule out is true of no row within them.

use super::Rows;
use crate::data::{Bounds, Column, DAY, Field, SECOND, Tally, Type, Value};

#[test]
fn bounds_rule_out_only_what_no_row_meets() {
    const NEW_YEAR: i64 = 1_767_225_600 * SECOND;
    let mut random = fastrand::Rng::with_seed(3);
    let mut ruled_out = 0;
    for _ in 0..1500 {
        let mut rows = Rows::new(3);
        let mut known = Vec::new();
        for (name, ty) in [("n", Type::Number), ("t", Type::Time)] {
            let start = random.i64(0..9);
            let value = |_| match (random.u8(0..6), start + random.i64(0..3)) {
                (0, _) => Value::Null,
                (_, number) if ty == Type::Number => Value::int(number),
                (hours, days) => Value::Time(NEW_YEAR + days * DAY + i64::from(hours) * 3600 * SECOND),
            };
            let values: Vec<Value> = (0..3).map(value).collect();
            let present = || values.iter().filter(|value| **value != Value::Null).cloned();
            let [least, greatest] = [present().min(), present().max()].map(|end| end.unwrap_or(Value::Null));
            known.push((name, Bounds { least, greatest, may_be_null: values.contains(&Value::Null) }));
            rows.batch = rows.batch.with(name.into(), Column::from_values(ty, &values));
            rows.schema.set(Field::new(name, name.into(), ty));
        }
        let text = condition(&mut random, 2);
        let bound = rows.scope().bind(&text).unwrap();
        let bounds =
            bound.bounds(&|column| known.iter().find(|(name, _)| **name == **column).map(|(_, own)| own.clone()));
        if bounds.is_some_and(|bounds| bounds.is_never_true()) {
            let results = bound.evaluate(&rows.batch, &mut Tally::default()).unwrap();
            assert!(!results.bools().contains(&Some(true)), "{text} within {known:?}");
            ruled_out += 1;
        }
    }
    assert!(ruled_out > 150, "only {ruled_out} were ruled out");
}

fn condition(random: &mut fastrand::Rng, depth: u8) -> String {
    let operator = random.choice(["=", "<>", "<", "<=", ">", ">="]).unwrap();
    let number = random.u8(1..10);
    match random.u8(0..if depth == 0 { 6 } else { 10 }) {
        0 => format!("n {operator} {number}"),
        1 => format!("n IN ({number}, 4, NULL)"),
        2 => format!("n BETWEEN {number} AND 7"),
        3 => format!("t {operator} '2026-01-0{number} 03:00'"),
        4 => format!("date(t) {operator} '2026-01-0{number}'"),
        5 => format!("week(t) {operator} '2026-01-05'"),
        6 => format!("({} AND {})", condition(random, depth - 1), condition(random, depth - 1)),
        7 => format!("({} OR {})", condition(random, depth - 1), condition(random, depth - 1)),
        8 => format!("(NOT {})", condition(random, depth - 1)),
        _ => format!("(({}) IS NULL)", condition(random, depth - 1)),
    }
}
