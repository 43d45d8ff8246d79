//! Lists, which are text that holds JSON.

use super::Function;
use super::call::written;
use crate::data::Type;
use crate::monoid::write_json;

pub const FUNCTIONS: &[Function] = &[Function {
    signature: "to_json(value)",
    help: "The value as JSON: text in quotes, and null as `null`.",
    examples: &[("to_json('a\"b')", r#""a\"b""#), ("to_json(1.5)", "1.5")],
    build: |call| {
        let zone = call.env.zone.clone();
        call.kernel(vec![call.args[0].expr.clone()], Type::Text, move |args, _| {
            Ok(written(args[0].len(), |row, out| {
                write_json(&args[0].value(row), &zone, out);
                Some(())
            }))
        })
    },
}];
