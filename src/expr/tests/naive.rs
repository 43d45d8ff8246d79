//! Random expressions against the same arithmetic and logic done one row at a time.

use fastrand::Rng;

use super::Rows;
use crate::data::{Looks, Value};
use crate::expr::syntax::parse;

const VALUES: [Option<i64>; 6] = [Some(-3), Some(0), None, Some(1), Some(2), Some(10)];

/// An expression's text, and its value in each row.
type Known<T> = (String, Vec<Option<T>>);

fn rowwise<T>(value: impl Fn(usize) -> Option<T>) -> Vec<Option<T>> {
    (0..VALUES.len()).map(value).collect()
}

fn number(random: &mut Rng, depth: u32) -> Known<i64> {
    if depth == 0 {
        let constant = VALUES[random.usize(..VALUES.len())];
        let text = constant.map_or("NULL + 0".into(), |value| value.to_string());
        return if random.bool() {
            ("(x + 0)".into(), VALUES.into())
        } else {
            (format!("({text})"), rowwise(|_| constant))
        };
    }
    let (left, a) = number(random, depth - 1);
    let (right, b) = number(random, depth - 1);
    match random.u8(..7) {
        0 => (format!("({left} - {right})"), rowwise(|row| Some(a[row]? - b[row]?))),
        1 => (format!("({left} * {right})"), rowwise(|row| Some(a[row]? * b[row]?))),
        2 => (format!("({left} % {right})"), rowwise(|row| a[row]?.checked_rem(b[row]?))),
        3 => (format!("coalesce({left}, {right}, 7)"), rowwise(|row| a[row].or(b[row]).or(Some(7)))),
        4 => (format!("greatest({left}, {right})"), rowwise(|row| a[row].max(b[row]))),
        5 => (format!("nullif({left}, {right})"), rowwise(|row| a[row].filter(|_| a[row] != b[row]))),
        _ => {
            let (test, holds) = condition(random, depth - 1);
            let text = format!("CASE WHEN {test} THEN {left} ELSE {right} END");
            (text, rowwise(|row| if holds[row] == Some(true) { a[row] } else { b[row] }))
        }
    }
}

fn either(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    if left == Some(true) || right == Some(true) { Some(true) } else { left.and(right) }
}

fn not(value: Option<bool>) -> Option<bool> {
    value.map(|value| !value)
}

fn condition(random: &mut Rng, depth: u32) -> Known<bool> {
    if depth > 0 && random.bool() {
        let (left, a) = condition(random, depth - 1);
        let (right, b) = condition(random, depth - 1);
        return match random.bool() {
            true => (format!("({left} OR {right})"), rowwise(|row| either(a[row], b[row]))),
            false => (format!("(NOT {left} AND {right})"), rowwise(|row| not(either(a[row], not(b[row]))))),
        };
    }
    let [(x, a), (y, b), (z, c)] = [(); 3].map(|()| number(random, depth));
    let test = |left: Option<i64>, holds: fn(&i64, &i64) -> bool, right: Option<i64>| Some(holds(&left?, &right?));
    match random.u8(..5) {
        0 => (format!("{x} <= {y}"), rowwise(|row| test(a[row], i64::le, b[row]))),
        1 => (format!("{x} <> {y}"), rowwise(|row| test(a[row], i64::ne, b[row]))),
        2 => (format!("{x} IS DISTINCT FROM {y}"), rowwise(|row| Some(a[row] != b[row]))),
        3 => {
            let found = |row: usize| either(test(a[row], i64::eq, b[row]), test(a[row], i64::eq, c[row]));
            (format!("{x} IN ({y}, {z})"), rowwise(found))
        }
        _ => {
            let outside = |row: usize| either(test(a[row], i64::lt, b[row]), test(a[row], i64::gt, c[row]));
            (format!("{x} NOT BETWEEN {y} AND {z}"), rowwise(outside))
        }
    }
}

#[test]
fn values_agree_with_a_naive_evaluator_and_survive_printing() {
    let rows = Rows::of(Looks::Number, &["-3", "0", "null", "1", "2", "10"]);
    let mut random = Rng::with_seed(7);
    for depth in (0..900).map(|round| round % 3) {
        let (text, expected) = condition(&mut random, depth);
        let expected: Vec<Value> = expected.into_iter().map(|value| value.map_or(Value::Null, Value::Bool)).collect();
        assert_eq!(rows.run(&text).unwrap().0, expected, "{text}");
        let ast = parse(&text).unwrap();
        assert_eq!(parse(&ast.to_string()).unwrap(), ast, "{text}");
    }
}

#[test]
fn like_agrees_with_a_naive_matcher() {
    fn matches(text: &[char], pattern: &[char]) -> bool {
        match (text, pattern) {
            (_, []) => text.is_empty(),
            (_, ['%', rest @ ..]) => (0..=text.len()).any(|skipped| matches(&text[skipped..], rest)),
            ([first, text @ ..], [wanted, rest @ ..]) => (*wanted == '_' || wanted == first) && matches(text, rest),
            _ => false,
        }
    }
    let mut random = Rng::with_seed(3);
    let mut word = |letters: &[char]| -> Vec<char> {
        (0..random.u8(..4)).filter_map(|_| random.choice(letters)).copied().collect()
    };
    for _ in 0..300 {
        let text = word(&['é', '.', '\n']);
        let pattern = word(&['é', '.', '*', '%', '%', '_']);
        let [written, wanted] = [&text, &pattern].map(String::from_iter);
        let found = Rows::of(Looks::Words, &[&written]).values(&format!("x LIKE '{wanted}'"));
        assert_eq!(found, matches(&text, &pattern).to_string(), "{written:?} LIKE {wanted:?}");
    }
}
