//! Lists and objects, which are text that holds JSON.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::value::RawValue;

use super::call::{integers, whole, written};
use super::{Call, Function};
use crate::data::{Column, DecimalMark, Error, Looks, Reading, Result, Subtype, Type, Value, read_number};
use crate::expr::Expr;
use crate::monoid::write_json;

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "to_json(value)",
        help: "The value as JSON: text in quotes, and null as `null`.",
        examples: &[("to_json('a')", r#""a""#), ("to_json(1.5)", "1.5")],
        build: |call| json_of(call, ["", ""]),
    },
    Function {
        signature: "list_value([value, …])",
        help: "A list of the values, also written `[1, 2]`.",
        examples: &[("list_value(1, 'a', NULL)", r#"[1,"a",null]"#), ("[5, 6][1]", "5"), ("[]", "[]")],
        build: |call| if call.args.is_empty() { call.formula("'[]'") } else { json_of(call, ["[", "]"]) }.map(as_list),
    },
    Function {
        signature: "str_split(text, separator)",
        help: "The same pieces as `split`, in a list whose positions count from 1.",
        examples: &[("str_split('a/b', '/')[1]", "a"), ("length(str_split('a/b', '/'))", "2")],
        build: |call| call.formula("split(a, b)").map(as_list),
    },
    Function {
        signature: "len(value)",
        help: "The number of elements in a JSON list, or of characters in any other text.",
        examples: &[("len('[1, 20]')", "2"), ("len('çay')", "3")],
        build: |call| call.formula("coalesce(list_length(a), char_length(a))"),
    },
    Function {
        signature: "list_sort(list)",
        help: "The elements in rising order: numbers, then other text, then nulls.",
        examples: &[("list_sort([10, NULL, 9])", "[9,10,null]")],
        build: |call| {
            rearranged(call, |list| {
                let number = |raw: &RawValue| read_number(element(raw)?.as_bytes(), DecimalMark::Point).ok();
                list.sort_by_cached_key(|raw| (raw.get() == "null", number(raw).is_none(), number(raw), element(raw)));
            })
        },
    },
    Function {
        signature: "list_distinct(list)",
        help: "The first of each element that is not null.",
        examples: &[("list_distinct([2, NULL, 1, 2])", "[2,1]")],
        build: |call| {
            rearranged(call, |list| {
                let mut seen = HashSet::from([None]);
                list.retain(|raw| seen.insert(element(raw)));
            })
        },
    },
    Function {
        signature: "list_extract(list, position)",
        help: "One element, counted from 1, or from the end if `position` is negative.",
        examples: &[("list_extract(['a', 'b'], 1)", "a"), ("list_extract('[1, 2]', -1)", "2")],
        build: |call| {
            let args = vec![call.arg(0, Type::Text)?, call.arg(1, Type::Number)?];
            call.kernel(args, Type::Text, |args, _| {
                Ok(written(args[0].len(), |row, out| {
                    let list = elements(&args[0], row)?;
                    let position = whole(&args[1], row)?;
                    let index = if position < 0 { position + list.len() as i64 } else { position - 1 };
                    list.get(usize::try_from(index).ok()?)?.as_ref().map(|element| out.push_str(element))
                }))
            })
        },
    },
    Function {
        signature: "list_contains(list, value)",
        help: "Whether an element equals the value.",
        examples: &[("list_contains(['a', 'b'], 'b')", "true"), ("list_contains('[1.0]', 1)", "true")],
        build: |call| {
            call.formula("if(list_length(a) IS NULL, NULL, if(b IS NULL, NULL, coalesce(list_position(a, b), 0) > 0))")
        },
    },
    Function {
        signature: "list_position(list, value)",
        help: "The position from 1 of the first element that equals the value, or null if none does.",
        examples: &[("list_position(['a', 'b'], 'b')", "2")],
        build: position,
    },
    Function {
        signature: "array_to_string(list, separator)",
        help: "The elements that are not null, with the separator between them.",
        examples: &[("array_to_string(['a', NULL, 2], '+')", "a+2")],
        build: |call| {
            call.kernel(call.all(Type::Text)?, Type::Text, |args, _| {
                Ok(written(args[0].len(), |row, out| {
                    *out =
                        Vec::from_iter(elements(&args[0], row)?.into_iter().flatten()).join(args[1].texts().str(row)?);
                    Some(())
                }))
            })
        },
    },
    Function {
        signature: "json_extract_string(json, path)",
        help: "The member at a key, a position from 0, or a path such as `$.items[0].id`. Also written `json->>'key'`.",
        examples: &[
            (r#"json_extract_string('{"a": [5]}', '$.a[0]')"#, "5"),
            (r#"'{"a": {"b": "c"}}'->'a'->>'b'"#, "c"),
        ],
        build: extract,
    },
];

fn json_of(call: &Call, [opening, closing]: [&'static str; 2]) -> Result<Expr> {
    let zone = call.env.zone.clone();
    let json = call.kernel(call.args.iter().map(|arg| arg.expr.clone()).collect(), Type::Text, move |args, _| {
        Ok(written(args[0].len(), |row, out| {
            for (index, arg) in args.iter().enumerate() {
                out.push_str(if index == 0 { opening } else { "," });
                write_json(&arg.value(row), &zone, out);
            }
            out.push_str(closing);
            Some(())
        }))
    })?;
    Ok(json.read_as(Reading { looks: Looks::Words, ..Reading::default() }))
}

pub(super) fn as_list(json: Expr) -> Expr {
    json.with_subtype(Subtype::List)
}

/// A list's elements as text, with no quotes around its strings. `None` for text that is no list.
pub fn list_elements(text: &str) -> Option<Vec<Option<Cow<'_, str>>>> {
    let list: Vec<&RawValue> = serde_json::from_str(text).ok()?;
    Some(list.into_iter().map(element).collect())
}

fn element(raw: &RawValue) -> Option<Cow<'_, str>> {
    match raw.get() {
        "null" => None,
        json => Some(serde_json::from_str::<String>(json).map_or(json.into(), Into::into)),
    }
}

fn elements(lists: &Column, row: usize) -> Option<Vec<Option<Cow<'_, str>>>> {
    list_elements(lists.texts().str(row)?)
}

fn rearranged(call: &Call, change: fn(&mut Vec<&RawValue>)) -> Result<Expr> {
    let lists = call.kernel(call.all(Type::Text)?, Type::Text, move |args, _| {
        Ok(written(args[0].len(), |row, out| {
            let mut list = serde_json::from_str(args[0].texts().str(row)?).ok()?;
            change(&mut list);
            *out = serde_json::to_string(&list).ok()?;
            Some(())
        }))
    });
    lists.map(as_list)
}

fn position(call: &Call) -> Result<Expr> {
    let zone = call.env.zone.clone();
    call.kernel(vec![call.arg(0, Type::Text)?, call.args[1].expr.clone()], Type::Number, move |args, _| {
        Ok(integers(args[0].len(), |row| {
            let value = args[1].value(row);
            let is_equal = |own: &str| match &value {
                Value::Null => false,
                Value::Number(number) => read_number(own.as_bytes(), DecimalMark::Point) == Ok(*number),
                value => own == value.to_text(&zone),
            };
            let index = elements(&args[0], row)?.iter().position(|own| own.as_deref().is_some_and(is_equal))?;
            Some(index as i64 + 1)
        }))
    })
}

fn extract(call: &Call) -> Result<Expr> {
    let path = call.constant(1)?;
    let steps = match path.strip_prefix('$').filter(|rest| rest.is_empty() || rest.starts_with(['.', '['])) {
        Some(rest) if rest.contains(['*', '#', '"']) || rest.contains("..") || rest.contains("[-") => {
            let error = Error::usage(format!("`{path}` is not a plain path"));
            return Err(
                error.with_help("write keys and positions only, as in '$.items[0].id', or take one key at a time")
            );
        }
        Some(rest) => rest.split(['.', '[', ']']).filter(|step| !step.is_empty()).collect(),
        None => vec![path.as_str()],
    };
    let label = format!("{} {path}", call.args[0].label);
    Ok(steps.into_iter().fold(call.arg(0, Type::Text)?, |json, key| json.member(key, &label)))
}
