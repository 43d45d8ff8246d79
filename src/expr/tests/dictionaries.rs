//! Text that comes from a dictionary gives what plain text gives: values, warnings and errors.

use super::Rows;
use crate::data::{Batch, Looks};

#[test]
fn a_dictionary_changes_no_value_warning_or_error() {
    let entries = ["7", "null", "Heron/2", "", "9223372036854775807", "{\"a\": 1}"];
    let expressions = [
        "upper(x)",
        "x IN ('7', '')",
        "x IS NULL",
        "is_bot(x)",
        "x || '!' || lower(x)",
        "length(regex_extract(x, '\\d+'))",
        "CASE WHEN x = '7' THEN upper(x) END",
        "coalesce(x, 'none')",
        "x + 1",
        "x.a",
    ];
    for codes in [&[0, 1, 0, 3, 1][..], &[2, 2, 5, 0, 2], &[4, 0, 4], &[1]] {
        let plain = Rows::of(Looks::Unknown, &Vec::from_iter(codes.iter().map(|code| entries[*code as usize])));
        let dictionary = Rows::of(Looks::Unknown, &entries).batch.column("x").detached().into_dictionary();
        let batch = Batch::new(codes.len()).with("x".into(), dictionary.take(codes));
        let coded = Rows { batch, schema: plain.schema.clone(), env: plain.env.clone() };
        for text in expressions {
            let expr = plain.scope().bind(text).unwrap();
            let outcome = |rows: &Rows| rows.evaluate(&expr).map_err(|error| error.to_string());
            // Later batches find the first one's results.
            (0..4).for_each(|_| assert_eq!(outcome(&coded), outcome(&plain), "{text} of {codes:?}"));
        }
    }
}
