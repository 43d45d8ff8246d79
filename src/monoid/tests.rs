//! The monoid laws for every aggregate, and each one's value against a naive computation.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::data::{Number, Value, Zone};

/// A value and the key that orders its row.
type Row = (Value, u8);

fn state(monoid: &dyn Monoid, args: &[Column]) -> Vec<u8> {
    let mut states = monoid.states();
    let mut out = Vec::new();
    states.grow(2);
    states.update(&vec![1; args[0].len()], &args.iter().cloned().map(Arc::new).collect::<Vec<_>>()).unwrap();
    states.write(1, &mut out);
    out
}

fn merged(monoid: &dyn Monoid, parts: &[&[u8]]) -> Box<dyn States> {
    let mut states = monoid.states();
    let mut inputs = parts.to_vec();
    states.grow(1);
    states.merge(&vec![0; parts.len()], &mut inputs).unwrap();
    assert!(inputs.iter().all(|rest| rest.is_empty()), "{monoid:?} left part of a state unread");
    states
}

fn result(monoid: &dyn Monoid, parts: &[&[u8]]) -> Result<Value> {
    Ok(merged(monoid, parts).finish(0..1)?.value(0))
}

fn columns(ty: Type, rows: &[Row]) -> [Column; 2] {
    let keys = rows.iter().map(|(_, key)| Some([*key])).collect();
    [Column::from_values(ty, rows.iter().map(|(value, _)| value)), Column::Bytes(keys)]
}

/// The aggregate of the values in their order, computed in three parts.
fn aggregate(name: &str, parameter: Option<f64>, values: &[Value]) -> Result<Value> {
    let ty = values.iter().find_map(Value::ty).unwrap_or(Type::Number);
    let monoid = Aggregate::named(name).unwrap().monoid(ty, parameter, &Zone::UTC)?;
    let rows: Vec<Row> = values.iter().enumerate().map(|(index, value)| (value.clone(), index as u8)).collect();
    let parts: Vec<_> = rows.chunks(rows.len() / 3 + 1).map(|rows| state(&*monoid, &columns(ty, rows))).collect();
    result(&*monoid, &parts.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

fn float(value: f64) -> Value {
    Value::Number(Number::Float(value))
}

fn text(value: &str) -> Value {
    Value::Text(value.into())
}

fn as_float(value: Value) -> f64 {
    let Value::Number(number) = value else { panic!("{value:?} is no number") };
    number.as_float()
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn merging_is_associative_and_commutative_with_an_identity(
        parts in prop::array::uniform3(prop::collection::vec((prop::option::of(-9..9), 0..6u8), 0..12)),
    ) {
        for aggregate in AGGREGATES {
            let types = match aggregate.input {
                Input::Converted(ty) => vec![ty],
                Input::Condition => vec![Type::Number],
                Input::Listed | Input::Joined => vec![Type::Text],
                Input::Pair => Vec::new(),
                _ => vec![Type::Number, Type::Text, Type::Date],
            };
            for ty in types {
                let value = |seed: i32| match ty {
                    Type::Number => float(f64::from(seed) / 4.0),
                    Type::Date => Value::Date(seed),
                    Type::Bool => Value::Bool(seed > 0),
                    _ => text(&format!("{:?}", vec![seed; seed.rem_euclid(3) as usize])),
                };
                let rows = parts.clone().map(|part| -> Vec<Row> {
                    part.into_iter().map(|(seed, key)| (seed.map_or(Value::Null, value), key)).collect()
                });
                let monoid = &*aggregate.monoid(ty, Some(1.0), &Zone::UTC).unwrap();
                let [a, b, c] = rows.each_ref().map(|rows| state(monoid, &columns(ty, rows)));
                let whole = state(monoid, &columns(ty, &rows.concat()));
let empty = state(monoid, &columns(ty, &[]));
                let mut bc = Vec::new();
                merged(monoid, &[&b, &c]).write(0, &mut bc);
                let ways: [&[&[u8]]; 4] = [&[&a, &b, &c], &[&c, &a, &b], &[&a, &bc], &[&empty, &whole, &empty]];
                for way in ways {
                    prop_assert_eq!(result(monoid, way), result(monoid, &[&whole]), "{:?}", monoid);
                }
            }
        }
    }

    #[test]
    fn exact_aggregates_match_their_definitions(numbers in prop::collection::vec(-50..50i64, 1..1500)) {
        let values: Vec<Value> = numbers.iter().map(|number| Value::int(*number)).chain([Value::Null]).collect();
        let of = |name| aggregate(name, Some(0.25), &values).unwrap();
        let mut sorted = numbers.clone();
let count = numbers.len();
let sum = numbers.iter().sum::<i64>();
        sorted.sort_unstable();
        prop_assert_eq!(of("count"), Value::int(count as i64));
        prop_assert_eq!(of("sum"), Value::int(sum));
        prop_assert_eq!(of("avg"), float(sum as f64 / count as f64));
        prop_assert_eq!((of("min"), of("max")), (Value::int(sorted[0]), Value::int(sorted[count - 1])));
        prop_assert_eq!(of("median"), float((sorted[(count - 1) / 2] + sorted[count / 2]) as f64 / 2.0));
        sorted.dedup();
        prop_assert_eq!(of("set"), text(&serde_json::to_string(&sorted).unwrap()));
        let distinct = state(&DistinctCount, &[Column::from_values(Type::Number, &values)]);
        prop_assert_eq!(result(&DistinctCount, &[&distinct, &distinct]), Ok(Value::int(sorted.len() as i64)));
    }
}

#[test]
fn sums_are_exact_or_an_error() {
    let sum = |values: &[Value]| aggregate("sum", None, values);
    assert_eq!(sum(&[i64::MAX, i64::MAX, -i64::MAX, -1].map(Value::int)), Ok(Value::int(i64::MAX - 1)));
    assert!(sum(&[i64::MAX, 1].map(Value::int)).unwrap_err().message.contains("overflow"));
    assert!(sum(&[1e308, 1e308].map(float)).unwrap_err().message.contains("overflow"));
    assert_eq!(sum(&[1e100, 0.5, -1e100].map(float)), Ok(float(0.5)));
    assert_eq!(sum(&vec![float(0.1); 1000]), Ok(Value::int(100)));
    assert_eq!(sum(&[Value::Null]), Ok(Value::Null));
}

#[test]
fn lists_and_picks() {
    let values = [Value::Null, text("b"), text("a\""), text("c"), text("c"), text("d"), Value::Null];
    assert_eq!(aggregate("first", None, &values), Ok(text("b")));
    assert_eq!(aggregate("last", None, &values), Ok(text("d")));
    assert_eq!(aggregate("top_k", Some(2.0), &values), Ok(text(r#"["c","a\""]"#)));
    assert_eq!(aggregate("top_k", Some(1.0), &[float(2.0), Value::int(1), Value::int(2)]), Ok(text("[2]")));
    assert_eq!(aggregate("vector_sum", None, &["[1,2]", "[0.5,null,3]"].map(text)), Ok(text("[1.5,2,3]")));
    assert_eq!(aggregate("quantile", Some(0.25), &[1, 2, 3, 4].map(Value::int)), Ok(float(1.75)));
    assert!(aggregate("quantile", Some(95.0), &[]).unwrap_err().message.contains("from 0 to 1"));

    let [values, keys] = columns(Type::Text, &[(text("later"), 2), (Value::Null, 1)]);
    let pick = Pick::any(End::Least, Type::Text);
    assert_eq!(result(&pick, &[&state(&pick, &[keys, values])]), Ok(Value::Null));
}

#[test]
fn sketches_keep_to_their_stated_errors() {
    for count in [10, 3_000, 150_000] {
        let values: Vec<Value> = (0..count).map(|number| Value::int(number * 7919 % count)).collect();
        let estimate = |name, parameter| as_float(aggregate(name, parameter, &values).unwrap()) / count as f64;
        assert!((estimate("approx_distinct", None) - 1.0).abs() < 0.02);
        assert!((estimate("approx_quantile", Some(0.6)) - 0.6).abs() < 0.01 + 1.0 / count as f64);
    }
}

#[test]
fn a_bloom_filter_misses_nothing_and_admits_little() {
    let members: Vec<Value> = (0..5000).map(|number| text(&number.to_string())).collect();
    let filter = aggregate("bloom", None, &members).unwrap().to_text(&Zone::UTC);
    let filter = Membership::parse(filter.as_bytes()).unwrap();
    let admitted = |range: Range<i32>| range.filter(|n| filter.might_contain(n.to_string().as_bytes())).count();
    assert_eq!(admitted(0..5000), 5000);
    assert!(admitted(5000..25_000) < 200);
    assert!(Membership::parse(b"bloom1:AAAA").is_none());
}
