//! Text. Lengths and positions count characters, not bytes.

use std::fmt::Write;
use std::sync::Arc;

use twox_hash::XxHash3_64;

use super::call::{integers, parts, range_in, whole, written};
use super::lists::list_elements;
use super::{Call, Function};
use crate::data::{Bytes32, Column, Error, Looks, Reading, Result, Subtype, Texts, Type};
use crate::expr::kernels::json;
use crate::expr::operand::Operand;
use crate::expr::{Env, Expr};
use crate::monoid::Membership;

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "lower(text)",
        help: "In lower case.",
        examples: &[("lower('Çay TIME')", "çay time")],
        build: |call| call.spelled_alike(call.rewrite(push_lower)),
    },
    Function {
        signature: "upper(text)",
        help: "In upper case.",
        examples: &[("upper('straße')", "STRASSE")],
        build: |call| call.spelled_alike(call.rewrite(push_upper)),
    },
    Function {
        signature: "normalize(text)",
        help: "In lower case, trimmed, and with single spaces.",
        examples: &[("normalize('  Cheap   FLIGHTS ')", "cheap flights")],
        build: |call| {
            call.spelled_alike(call.rewrite(|text, out| {
                for word in text.split_whitespace() {
                    out.push_str(if out.is_empty() { "" } else { " " });
                    push_lower(word, out);
                }
            }))
        },
    },
    Function {
        signature: "trim(text[, characters])",
        help: "Without white space, or the given characters, at either end.",
        examples: &[("trim('  a b ')", "a b"), ("trim('/docs/', '/')", "docs")],
        build: |call| trim(call, true, true),
    },
    Function {
        signature: "ltrim(text[, characters])",
        help: "Trimmed at the start only.",
        examples: &[("ltrim('0070', '0')", "70")],
        build: |call| trim(call, true, false),
    },
    Function {
        signature: "rtrim(text[, characters])",
        help: "Trimmed at the end only.",
        examples: &[("rtrim('/docs/', '/')", "/docs")],
        build: |call| trim(call, false, true),
    },
    Function {
        signature: "length(text)",
        help: "The number of characters, or of elements in a list that a function made.",
        examples: &[("length('çay')", "3"), ("length(split('a b', ' '))", "2")],
        build: |call| {
            if call.args[0].is_list() {
                return call.formula("list_length(a)");
            }
            let warning = format!(
                "`length` counts the characters of `{}`, which holds lists: `len` counts their elements",
                call.args[0].label
            );
            call.kernel(call.all(Type::Text)?, Type::Number, move |args, tally| {
                let bracketed = args[0].texts().iter().flatten().filter(|text| matches!(text, [b'[', .., b']']));
                if bracketed.flat_map(str::from_utf8).any(|text| list_elements(text).is_some()) {
                    tally.warn(&warning);
                }
                Ok(integers(args[0].len(), |row| Some(characters(args[0].texts().onward(args[0].texts().span(row))?))))
            })
        },
    },
    Function {
        signature: "substr(text, start[, length])",
        help: "The characters from `start`, counted from 1, or from the end if it is negative.",
        examples: &[
            ("substr('çaydanlık', 2, 3)", "ayd"),
            ("substr('report.pdf', -3)", "pdf"),
            ("substr('abc', 0, 2)", "a"),
        ],
        build: substr,
    },
    Function {
        signature: "strpos(text, part)",
        help: "Where `part` first starts, counted from 1, or 0 if it is absent.",
        examples: &[("strpos('çay', 'y')", "3"), ("strpos('tea', 'y')", "0")],
        build: |call| {
            call.kernel(call.all(Type::Text)?, Type::Number, |args, _| {
                Ok(integers(args[0].len(), |row| {
                    let text = args[0].texts().str(row)?;
                    let part = args[1].texts().str(row)?;
                    Some(text.find(part).map_or(0, |at| text[..at].chars().count() as i64 + 1))
                }))
            })
        },
    },
    Function {
        signature: "replace(text, old, new)",
        help: "With `new` in place of every `old`.",
        examples: &[("replace('a-b-c', '-', ' ')", "a b c"), ("replace('abc', '', '-')", "abc")],
        build: |call| {
            call.spelled_alike(call.kernel(call.all(Type::Text)?, Type::Text, |args, _| {
                Ok(written(args[0].len(), |row, out| {
                    let [text, old, new] = [0, 1, 2].map(|arg| args[arg].texts().str(row));
                    let text = text?;
                    let old = old?;
                    let new = new?;
                    let mut pieces = text.splitn(if old.is_empty() { 1 } else { usize::MAX }, old);
                    out.extend(pieces.next());
                    out.extend(pieces.flat_map(|piece| [new, piece]));
                    Some(())
                }))
            }))
        },
    },
    Function {
        signature: "contains(text, part)",
        help: "Whether `part` is in the text. Letter case matters.",
        examples: &[("contains('/api/users', 'api')", "true")],
        build: |call| match call.args[0].is(Subtype::List) {
            true => call.formula("list_contains(a, b)"),
            false => test_pair(call, |text, part| memchr::memmem::find(text, part).is_some()),
        },
    },
    Function {
        signature: "starts_with(text, start)",
        help: "Whether the text starts so.",
        examples: &[("starts_with('/api/users', 'api')", "false")],
        build: |call| test_pair(call, <[u8]>::starts_with),
    },
    Function {
        signature: "ends_with(text, end)",
        help: "Whether the text ends so.",
        examples: &[("ends_with('report.pdf', '.pdf')", "true")],
        build: |call| test_pair(call, <[u8]>::ends_with),
    },
    Function {
        signature: "concat(text, …)",
        help: "The texts end to end. Unlike `||`, it passes over nulls.",
        examples: &[("concat('v', 2, NULL)", "v2")],
        build: |call| {
            call.spelled_alike(call.kernel(call.all(Type::Text)?, Type::Text, |args, _| Ok(concatenated(args, false))))
        },
    },
    Function {
        signature: "split(text, separator)",
        help: "The pieces, as a JSON list for `explode`. An empty separator gives the characters.",
        examples: &[("split('a,\"b\",', ',')", r#"["a","\"b\"",""]"#), ("split('to be', ' ')[0]", "to")],
        build: |call| {
            let list = call.kernel(call.all(Type::Text)?, Type::Text, |args, _| {
                let mut pieces = Vec::new();
                Ok(written(args[0].len(), |row, out| {
                    let text = args[0].texts().str(row)?;
                    let separator = args[1].texts().str(row)?;
                    pieces.clear();
                    pieces.extend(text.split(separator).filter(|piece| !(piece.is_empty() && separator.is_empty())));
                    *out = serde_json::to_string(&pieces).ok()?;
                    Some(())
                }))
            })?;
            Ok(list.with_subtype(Subtype::JsonList))
        },
    },
    Function {
        signature: "split_part(text, separator, position)",
        help: "One piece, counted from 1, or from the end if `position` is negative. Empty if there is none.",
        examples: &[("split_part('/docs/sql', '/', 2)", "docs"), ("split_part('a.b.c', '.', -1)", "c")],
        build: |call| {
            let args = vec![call.arg(0, Type::Text)?, call.arg(1, Type::Text)?, call.arg(2, Type::Number)?];
            call.spelled_alike(call.kernel(args, Type::Text, |args, _| {
                Ok(parts(&args[0], |row, bytes| {
                    let text = args[0].texts().str(row)?;
                    let separator = args[1].texts().str(row)?;
                    let piece = match whole(&args[2], row)? {
                        position @ 1.. if let [letter] = separator.as_bytes() => {
                            text.split(char::from(*letter)).nth(position as usize - 1)
                        }
                        position @ 1.. => text.split(separator).nth(position as usize - 1),
                        0 => None,
                        position => text.rsplit(separator).nth(position.unsigned_abs() as usize - 1),
                    };
                    Some(piece.map_or(0..0, |piece| range_in(bytes, piece.as_bytes())))
                }))
            }))
        },
    },
    Function {
        signature: "list_length(list)",
        help: "The number of elements in a JSON list. Null for any other text.",
        examples: &[("list_length('[1, [2, 3], \"]\"]')", "3"), ("list_length('[]')", "0")],
        build: |call| {
            call.kernel(call.all(Type::Text)?, Type::Number, |args, _| {
                Ok(integers(args[0].len(), |row| Some(json::length(args[0].texts().get(row)?)? as i64)))
            })
        },
    },
    Function {
        signature: "hash(text)",
        help: "A stable pseudonym: the 64-bit XXH3 hash, in hexadecimal. Values that can be guessed, such as \
               addresses, can be found again from it, so add a secret: `hash(ip || '${salt}')`.",
        examples: &[("hash('')", "2d06800538d394c2"), ("hash(42) = hash('42')", "true")],
        build: |call| {
            let hashed = call.rewrite(|text, out| _ = write!(out, "{:016x}", XxHash3_64::oneshot(text.as_bytes())))?;
            Ok(hashed.read_as(Reading { looks: Looks::Words, ..Reading::default() }))
        },
    },
    Function {
        signature: "might_contain(filter, value)",
        help: "Whether the value may be among those that the aggregate `bloom` put in the filter.",
        examples: &[("might_contain(NULL, 'ana')", "null")],
        build: might_contain,
    },
];

/// How many characters the first `len` of `bytes` are: all but the bytes that continue one.
#[inline]
fn characters((bytes, len): (&[u8], usize)) -> i64 {
    let continuing = |at: usize| Bytes32::of(&bytes[at..]).first(len - at).between(0x80, 0xbf).count_ones();
    len as i64 - (0..len).step_by(Bytes32::BYTES).map(|at| i64::from(continuing(at))).sum::<i64>()
}

fn push_lower(text: &str, out: &mut String) {
    if text.is_ascii() {
        let start = out.len();
        out.push_str(text);
        out[start..].make_ascii_lowercase();
    } else {
        // The first character alone, or Turkish `İ` would leave a stray dot and differ from `i`.
        out.extend(text.chars().filter_map(|letter| letter.to_lowercase().next()));
    }
}

fn push_upper(text: &str, out: &mut String) {
    if text.is_ascii() {
        let start = out.len();
        out.push_str(text);
        out[start..].make_ascii_uppercase();
    } else {
        out.extend(text.chars().flat_map(char::to_uppercase));
    }
}

/// The texts of each row end to end. A null is passed over, unless `is_strict`.
fn concatenated(args: &[Arc<Column>], is_strict: bool) -> Column {
    let parts = Vec::from_iter(args.iter().map(|arg| arg.texts()));
    let mut joined = Texts::over(Default::default(), args[0].len());
    for row in 0..args[0].len() {
        if is_strict && parts.iter().any(|part| part.span(row).is_null()) {
            joined.push(None);
            continue;
        }
        let present = parts.iter().filter_map(|part| part.onward(part.span(row)));
        joined.push_with(|out| present.for_each(|(bytes, len)| Bytes32::append(bytes, len, out)));
    }
    Column::Text(joined)
}

/// `||`, which is null where any part is.
pub(in crate::expr) fn join_strictly(operands: &[Operand], env: &Env) -> Result<Expr> {
    if operands.iter().all(|operand| operand.is(Subtype::List)) {
        return Err(Error::usage("`||` joins text, not lists").with_help("unnest each list, and use UNION ALL"));
    }
    let call = Call { name: "||", args: operands.to_vec(), env };
    call.spelled_alike(call.kernel(call.all(Type::Text)?, Type::Text, |args, _| Ok(concatenated(args, true))))
}

fn test_pair(call: &Call, holds: impl Fn(&[u8], &[u8]) -> bool + Send + Sync + 'static) -> Result<Expr> {
    call.kernel(call.all(Type::Text)?, Type::Bool, move |args, _| {
        let pairs = args[0].texts().iter().zip(args[1].texts().iter());
        Ok(Column::Bool(pairs.map(|(text, part)| Some(holds(text?, part?))).collect()))
    })
}

fn trim(call: &Call, start: bool, end: bool) -> Result<Expr> {
    let characters = (call.args.len() > 1).then(|| call.constant(1)).transpose()?;
    let trimmed = call.part(move |bytes| {
        let unwanted = |next: char| characters.as_ref().map_or(next.is_whitespace(), |listed| listed.contains(next));
        let text = str::from_utf8(bytes).ok()?;
        let text = if start { text.trim_start_matches(unwanted) } else { text };
        Some(range_in(bytes, if end { text.trim_end_matches(unwanted) } else { text }.as_bytes()))
    })?;
    Ok(trimmed.read_as(call.args[0].expr.reading).with_subtype(Subtype::None))
}

fn substr(call: &Call) -> Result<Expr> {
    let args = vec![call.arg(0, Type::Text)?, call.arg(1, Type::Number)?, call.number_or(2, i64::MAX)?];
    let part = call.kernel(args, Type::Text, |args, _| {
        Ok(parts(&args[0], |row, _| {
            let text = args[0].texts().str(row)?;
            let start = whole(&args[1], row)?;
            let length = whole(&args[2], row)?;
            let first = if start < 0 { start + text.chars().count() as i64 } else { start - 1 };
            let offset = |index: i64| text.char_indices().nth(index.max(0) as usize).map_or(text.len(), |(at, _)| at);
            let last = first.saturating_add(length);
            Some(offset(first.min(last))..offset(first.max(last)))
        }))
    })?;
    Ok(part.read_as(Reading { looks: Looks::Unknown, subtype: Subtype::None, ..call.args[0].expr.reading }))
}

fn might_contain(call: &Call) -> Result<Expr> {
    call.kernel(call.all(Type::Text)?, Type::Bool, |args, _| {
        let mut last: Option<(&[u8], Membership)> = None;
        let mut results = Vec::new();
        for (filter, value) in args[0].texts().iter().zip(args[1].texts().iter()) {
            if let Some(filter) = filter
                && !last.as_ref().is_some_and(|(known, _)| std::ptr::eq(*known, filter) || *known == filter)
            {
                let not_filter = || Error::run("the first argument of `might_contain` must come from `bloom`");
                last = Some((filter, Membership::parse(filter).ok_or_else(not_filter)?));
            }
            results
                .push(filter.and(last.as_ref()).zip(value).map(|((_, members), value)| members.might_contain(value)));
        }
        Ok(Column::Bool(results))
    })
}
