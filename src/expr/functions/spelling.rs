//! Text by its characters: ends, padding, codes and digests.

use std::fmt::Write;

use md5::Md5;
use sha2::{Digest, Sha256};

use super::call::{integers, whole, written};
use super::{Call, Function};
use crate::data::{Column, Error, Looks, Reading, Result, Type};
use crate::expr::Expr;

/// The most characters that padding or repeating may make.
const LONGEST: i64 = 100_000;

pub const FUNCTIONS: &[Function] = &[
    Function {
        signature: "left(text, count)",
        help: "The first characters, or all but the last if `count` is negative.",
        examples: &[("left('çay', 2)", "ça"), ("left('report.pdf', -4)", "report")],
        build: |call| call.formula("substr(a, 1, if(b < 0, greatest(char_length(a) + b, 0), b))"),
    },
    Function {
        signature: "right(text, count)",
        help: "The last characters, or all but the first if `count` is negative.",
        examples: &[("right('report.pdf', 3)", "pdf"), ("right('/docs', -1)", "docs"), ("right('a', 3)", "a")],
        build: |call| {
            call.formula(
                "substr(a, CASE WHEN b < 0 THEN -b WHEN b > char_length(a) THEN 0 ELSE char_length(a) - b END + 1)",
            )
        },
    },
    Function {
        signature: "lpad(text, length[, fill])",
        help: "Filled at the start, by default with spaces, or else cut to that length.",
        examples: &[("lpad(7, 3, '0')", "007"), ("lpad('hello', 2)", "he")],
        build: |call| pad(call, true),
    },
    Function {
        signature: "rpad(text, length[, fill])",
        help: "Filled at the end.",
        examples: &[("rpad('a', 4, '.:')", "a.:.")],
        build: |call| pad(call, false),
    },
    Function {
        signature: "repeat(text, count)",
        help: "The text so many times.",
        examples: &[("repeat('ab', 2)", "abab")],
        build: |call| {
            let args = vec![call.arg(0, Type::Text)?, call.arg(1, Type::Number)?];
            call.kernel(args, Type::Text, |args, _| {
                let length = |row| Some(whole(&args[1], row)?.saturating_mul(args[0].texts().get(row)?.len() as i64));
                check_lengths((0..args[0].len()).filter_map(length))?;
                Ok(written(args[0].len(), |row, out| {
                    *out = args[0].texts().str(row)?.repeat(whole(&args[1], row)?.clamp(0, LONGEST) as usize);
                    Some(())
                }))
            })
        },
    },
    Function {
        signature: "reverse(text)",
        help: "Backwards.",
        examples: &[("reverse('çay')", "yaç")],
        build: |call| call.rewrite(|text, out| out.extend(text.chars().rev())).map(as_words),
    },
    Function {
        signature: "initcap(text)",
        help: "With a capital at the start of each word, and nowhere else.",
        examples: &[("initcap('new YORK')", "New York")],
        build: |call| {
            call.rewrite(|text, out| {
                for letter in text.chars() {
                    let is_inside = out.ends_with(char::is_alphanumeric);
                    if is_inside { out.extend(letter.to_lowercase()) } else { out.extend(letter.to_uppercase()) }
                }
            })
        },
    },
    Function {
        signature: "translate(text, from, to)",
        help: "With each character of `from` replaced by its twin in `to`, or dropped if it has none.",
        examples: &[("translate('a-b_c', '_-', ' ')", "ab c")],
        build: |call| {
            let [from, to] = [call.constant(1)?, call.constant(2)?].map(|text| Vec::from_iter(text.chars()));
            let twin =
                move |letter| from.iter().position(|own| *own == letter).map_or(Some(letter), |at| to.get(at).copied());
            call.rewrite(move |text, out| out.extend(text.chars().filter_map(&twin)))
        },
    },
    Function {
        signature: "concat_ws(separator, text, …)",
        help: "The texts that are not null, with the separator between them.",
        examples: &[("concat_ws('/', 'a', NULL, 2)", "a/2")],
        build: |call| {
            call.kernel(call.all(Type::Text)?, Type::Text, |args, _| {
                Ok(written(args[0].len(), |row, out| {
                    let texts = Vec::from_iter(args[1..].iter().filter_map(|arg| arg.texts().str(row)));
                    *out = texts.join(args[0].texts().str(row)?);
                    Some(())
                }))
            })
        },
    },
    Function {
        signature: "char_length(text)",
        help: "The number of characters, also in a list's JSON.",
        examples: &[("char_length([10])", "4")],
        build: |call| number_of(call, |text| text.chars().count() as i64),
    },
    Function {
        signature: "strlen(text)",
        help: "The number of bytes.",
        examples: &[("strlen('çay')", "4")],
        build: |call| number_of(call, |text| text.len() as i64),
    },
    Function {
        signature: "ascii(text)",
        help: "The first character's Unicode number, or 0 for empty text.",
        examples: &[("ascii('A')", "65")],
        build: |call| number_of(call, |text| text.chars().next().map_or(0, |first| u32::from(first).into())),
    },
    Function {
        signature: "chr(number)",
        help: "The character with that Unicode number.",
        examples: &[("chr(231)", "ç")],
        build: |call| {
            call.kernel(call.all(Type::Number)?, Type::Text, |args, _| {
                let character = |row| char::from_u32(whole(&args[0], row)?.try_into().ok()?);
                Ok(written(args[0].len(), |row, out| character(row).map(|character| out.push(character))))
            })
        },
    },
    Function {
        signature: "levenshtein(text, other)",
        help: "How many characters must be added, dropped or changed to make one the other.",
        examples: &[("levenshtein('kitten', 'sitting')", "3")],
        build: |call| {
            call.kernel(call.all(Type::Text)?, Type::Number, |args, _| {
                let distance =
                    |row| Some(strsim::levenshtein(args[0].texts().str(row)?, args[1].texts().str(row)?) as i64);
                Ok(integers(args[0].len(), distance))
            })
        },
    },
    Function {
        signature: "md5(text)",
        help: "The MD5 digest, in hexadecimal.",
        examples: &[("md5('')", "d41d8cd98f00b204e9800998ecf8427e")],
        build: digest::<Md5>,
    },
    Function {
        signature: "sha256(text)",
        help: "The SHA-256 digest, in hexadecimal.",
        examples: &[("left(sha256('abc'), 16)", "ba7816bf8f01cfea")],
        build: digest::<Sha256>,
    },
];

fn as_words(text: Expr) -> Expr {
    text.read_as(Reading { looks: Looks::Words, ..Reading::default() })
}

fn digest<D: Digest>(call: &Call) -> Result<Expr> {
    let write = |text: &str, out: &mut String| D::digest(text).iter().for_each(|byte| _ = write!(out, "{byte:02x}"));
    call.rewrite(write).map(as_words)
}

fn number_of(call: &Call, number: fn(&str) -> i64) -> Result<Expr> {
    call.kernel(call.all(Type::Text)?, Type::Number, move |args, _| {
        Ok(integers(args[0].len(), |row| args[0].texts().str(row).map(number)))
    })
}

fn check_lengths(mut lengths: impl Iterator<Item = i64>) -> Result<()> {
    match lengths.find(|length| *length > LONGEST) {
        Some(length) => Err(Error::run(format!("a text would have {length} characters, and the most is {LONGEST}"))),
        None => Ok(()),
    }
}

fn pad(call: &Call, at_start: bool) -> Result<Expr> {
    let fill = if call.args.len() > 2 { call.constant(2)? } else { " ".into() };
    let args = vec![call.arg(0, Type::Text)?, call.arg(1, Type::Number)?];
    call.kernel(args, Type::Text, move |args, _| -> Result<Column> {
        check_lengths((0..args[0].len()).filter_map(|row| whole(&args[1], row)))?;
        Ok(written(args[0].len(), |row, out| {
            let length = whole(&args[1], row)?.max(0) as usize;
            let kept = args[0].texts().str(row)?.chars().take(length);
            let filling = fill.chars().cycle().take(length - kept.clone().count());
            if at_start {
                out.extend(filling.chain(kept))
            } else {
                out.extend(kept.chain(filling))
            }
            Some(())
        }))
    })
}
