//! Pig's built-in functions, in terms of ours.

use super::relation::{Bag, Field, Kind, Relation, Scalar, Value, all, fill, find, text};
use super::script::Script;
use crate::data::{Error, Result};
use crate::expr::syntax::{Ast, Form};

/// A name, how many arguments it takes, what it means, and its type if that is not its first argument's.
const PLAIN: &[(&str, usize, &str, Option<Kind>)] = &[
    ("ABS", 1, "abs($0)", None),
    ("CEIL", 1, "ceil($0)", DOUBLE),
    ("CurrentTime", 0, "now()", TIME),
    ("DaysBetween", 2, "(epoch($0) - epoch($1)) // 86400", INT),
    ("ENDSWITH", 2, "ends_with($0, $1)", BOOL),
    ("EqualsIgnoreCase", 2, "lower($0) = lower($1)", BOOL),
    ("EXP", 1, "exp($0)", DOUBLE),
    ("FLOOR", 1, "floor($0)", DOUBLE),
    ("GetDay", 1, "date_part('day', $0)", INT),
    ("GetHour", 1, "hour($0)", INT),
    ("GetMinute", 1, "date_part('minute', $0)", INT),
    ("GetMonth", 1, "date_part('month', $0)", INT),
    ("GetSecond", 1, "date_part('second', $0)", INT),
    ("GetWeek", 1, "date_part('week', $0)", INT),
    ("GetYear", 1, "year($0)", INT),
    ("HoursBetween", 2, "(epoch($0) - epoch($1)) // 3600", INT),
    ("INDEXOF", 2, "strpos($0, $1) - 1", INT),
    (
        "INDEXOF",
        3,
        "if(contains(substr($0, $2 + 1), $1), strpos(substr($0, $2 + 1), $1) + $2, char_length($0) * 0) - 1",
        INT,
    ),
    ("LCFIRST", 1, "lower(substr($0, 1, 1)) || substr($0, 2)", TEXT),
    ("LOG", 1, "ln($0)", DOUBLE),
    ("LOG10", 1, "log10($0)", DOUBLE),
    ("LOWER", 1, "lower($0)", TEXT),
    ("LTRIM", 1, "ltrim($0)", TEXT),
    ("MinutesBetween", 2, "(epoch($0) - epoch($1)) // 60", INT),
    ("REGEX_EXTRACT", 3, "regex_extract($0, $1, $2)", TEXT),
    ("REPLACE", 3, "regex_replace($0, $1, $2)", TEXT),
    ("ROUND", 1, "floor($0 + 0.5)", INT),
    ("RTRIM", 1, "rtrim($0)", TEXT),
    ("SecondsBetween", 2, "trunc(epoch($0) - epoch($1))", INT),
    ("SQRT", 1, "sqrt($0)", DOUBLE),
    ("STARTSWITH", 2, "starts_with($0, $1)", BOOL),
    ("SUBSTRING", 3, "if($1 BETWEEN 0 AND least($2, char_length($0)), substr($0, $1 + 1, $2 - $1), NULL)", TEXT),
    ("ToDate", 1, "CAST($0 AS timestamp)", TIME),
    ("TOKENIZE", 1, r#"split(nullif(trim(regex_replace($0, '[ ",()*]+', ' '), ' '), ''), ' ')"#, Some(Kind::Words)),
    ("ToMilliSeconds", 1, "round(epoch($0) * 1000)", INT),
    ("ToUnixTime", 1, "trunc(epoch($0))", INT),
    ("TRIM", 1, "trim($0)", TEXT),
    ("UCFIRST", 1, "upper(substr($0, 1, 1)) || substr($0, 2)", TEXT),
    ("UPPER", 1, "upper($0)", TEXT),
];
const BOOL: Option<Kind> = Some(Kind::Bool);
const DOUBLE: Option<Kind> = Some(Kind::Double);
const INT: Option<Kind> = Some(Kind::Int);
const TEXT: Option<Kind> = Some(Kind::Text);
const TIME: Option<Kind> = Some(Kind::Time);

const OF_BAGS: [&str; 8] = ["AVG", "COUNT", "COUNT_STAR", "IsEmpty", "MAX", "MIN", "SIZE", "SUM"];
const OTHERS: [&str; 5] = ["CONCAT", "REGEX_EXTRACT_ALL", "STRSPLIT", "ToString", "TOTUPLE"];

/// Java's date patterns, longest first, and strftime's.
const DATE_CODES: [(&str, &str); 24] = [
    ("yyyy", "%Y"),
    ("YYYY", "%Y"),
    ("yy", "%y"),
    ("MMMM", "%B"),
    ("MMM", "%b"),
    ("MM", "%m"),
    ("M", "%-m"),
    ("dd", "%d"),
    ("d", "%-d"),
    ("EEEE", "%A"),
    ("EEE", "%a"),
    ("HH", "%H"),
    ("H", "%-H"),
    ("hh", "%I"),
    ("h", "%-I"),
    ("mm", "%M"),
    ("ss", "%S"),
    ("SSS", "%3f"),
    ("a", "%p"),
    ("ZZ", "%:z"),
    ("Z", "%z"),
    ("DDD", "%j"),
    ("%", "%%"),
    ("''", "'"),
];

/// For completion.
pub fn builtin_names() -> Vec<&'static str> {
    let mut names: Vec<_> = PLAIN.iter().map(|(name, ..)| *name).chain(OF_BAGS).chain(OTHERS).collect();
    names.dedup();
    names
}

impl Script<'_> {
    pub fn call(&mut self, rows: &mut Relation) -> Result<Field> {
        let start = self.cursor.span().start;
        let written = self.cursor.peek();
        let Some(name) = builtin_names().into_iter().find(|name| name.eq_ignore_ascii_case(written)) else {
            return Err(self
                .cursor
                .error(format!("the function `{written}` is not supported"))
                .suggesting(written, builtin_names()));
        };
        self.cursor.advance();
        let arguments = |script: &mut Self| script.list(|script| script.expression(rows));
        let mut args = if self.cursor.eat("( )") { Vec::new() } else { self.bracketed(arguments)? };
        let result = match &mut args[..] {
            _ if name == "TOTUPLE" => return self.tuple(args),
            [Field { value: Value::Bag(bag), .. }] if OF_BAGS.contains(&name) => {
                self.aggregate(rows, name, std::mem::take(bag))
            }
            _ => {
                let args = args.into_iter().map(|arg| self.as_scalar(arg, start)).collect::<Result<Vec<_>>>()?;
                if name == "REGEX_EXTRACT_ALL" {
                    return self.tuple(groups(&args).map_err(|error| self.placed(error, start))?);
                }
                of_scalars(name, &args)
            }
        };
        let Scalar { ast, kind } = result.map_err(|error| self.placed(error, start))?;
        self.checked(ast, kind, start)
    }

    fn aggregate(&mut self, rows: &mut Relation, name: &str, bag: Bag) -> Result<Scalar> {
        let counts_rows = matches!(name, "COUNT_STAR" | "SIZE" | "IsEmpty");
        if bag.fields.len() > 1 && !counts_rows && name != "COUNT" {
            return Err(Error::usage(format!("{name} needs one field of the bag"))
                .with_help(format!("write {name}(bag.field)")));
        }
        let is_one_column = matches!(&bag.fields[..], [Field { value: Value::Scalar(only), .. }] if !matches!(only.kind, Kind::Line(_)));
        let bag = if is_one_column && !counts_rows { bag } else { self.without_repeats(rows, bag) };
        let first = match find(&bag.fields, "$0")?.value {
            Value::Scalar(first) if !counts_rows => first,
            _ => Scalar { ast: fill("true", &[]), kind: Kind::Int },
        };
        let numeric = if first.kind.is_number() { first.kind.clone() } else { Kind::Double };
        let (function, Scalar { ast, kind }) = match name {
            "SUM" => ("sum", Scalar { kind: numeric, ..first }),
            "AVG" => ("avg", Scalar { kind: Kind::Double, ..first }),
            "MIN" | "MAX" if first.kind == Kind::Untyped => (name, first.cast(Kind::Double)),
            "MIN" | "MAX" => (name, Scalar { ast: first.ordered(), ..first }),
            // `COUNT` passes over the rows whose first field is null, as `count` does.
            _ => ("count", Scalar { kind: Kind::Int, ..first }),
        };
        let mut ast = Ast::new(Form::Call { name: function.to_lowercase(), distinct: bag.distinct }, vec![ast], 0..0);
        if let Some(condition) = all(&bag.conditions) {
            ast = Ast::new(Form::Filter, vec![ast, condition], 0..0);
        }
        Ok(if name == "IsEmpty" {
            Scalar { ast: fill("$0 = 0", &[&ast]), kind: Kind::Bool }
        } else {
            Scalar { ast, kind }
        })
    }
}

fn of_scalars(name: &str, args: &[Scalar]) -> Result<Scalar> {
    let asts: Vec<&Ast> = args.iter().map(|arg| &arg.ast).collect();
    let (ast, kind) = match (name, args) {
        ("CONCAT", [_, _, ..]) => {
            (Ast::new(Form::Concat, args.iter().map(Scalar::spelled).collect(), 0..0), Kind::Text)
        }
        ("SIZE" | "COUNT", [words]) if words.kind == Kind::Words => {
            (fill("coalesce(list_length($0), 0)", &asts), Kind::Int)
        }
        ("SIZE", [number]) if number.kind.is_number() => (fill("if($0 IS NULL, NULL, 1)", &asts), Kind::Int),
        ("SIZE", [_]) => (fill("char_length($0)", &asts), Kind::Int),
        ("ToDate", [number]) if number.kind.is_number() => (fill("epoch_ms($0)", &asts), Kind::Time),
        ("ToDate", [time, pattern]) => (fill("parse_time($0, $1)", &[&time.ast, &strftime(pattern)?]), Kind::Time),
        ("ToString", [time, pattern]) => (fill("format_time($0, $1)", &[&time.ast, &strftime(pattern)?]), Kind::Text),
        ("TOKENIZE", [words, delimiters]) => {
            let class = text(&format!("[{}]+", regex::escape(constant(delimiters)?)));
            let template = "split(nullif(trim(regex_replace($0, $1, $2), $2), ''), $2)";
            (fill(template, &[&words.ast, &class, &text("\u{1f}")]), Kind::Words)
        }
        ("STRSPLIT", [whole, rest @ ..]) if rest.len() <= 2 => {
            let pattern = rest.first().map_or(Ok(r"\s"), constant)?.to_string();
            compiled(&pattern)?;
            let limit = rest.get(1).and_then(|limit| limit.ast.to_string().parse().ok()).filter(|limit| *limit > 0);
            (whole.ast.clone(), Kind::Pieces { pattern, limit })
        }
        _ => match PLAIN.iter().find(|(own, count, ..)| (*own, *count) == (name, args.len())) {
            Some((_, _, template, Some(kind))) => (fill(template, &asts), kind.clone()),
            Some((_, _, template, None)) => {
                (fill(template, &asts), Some(args[0].kind.clone()).filter(Kind::is_number).unwrap_or(Kind::Double))
            }
            None if OF_BAGS.contains(&name) => {
                return Err(Error::usage(format!("{name} needs a bag"))
                    .with_help("GROUP the rows first; GROUP … ALL makes one group"));
            }
            None => return Err(Error::usage(format!("{name} is not supported with {} arguments", args.len()))),
        },
    };
    Ok(Scalar { ast, kind })
}

fn constant(value: &Scalar) -> Result<&str> {
    if let Form::Text(text) = &value.ast.form {
        Ok(text)
    } else {
        Err(Error::usage("the pattern must be text in quotes"))
    }
}

fn compiled(pattern: &str) -> Result<regex::Regex> {
    regex::Regex::new(pattern).map_err(|cause| Error::usage(format!("the pattern is not understood: {cause}")))
}

/// `REGEX_EXTRACT_ALL`, whose pattern must match the whole text.
fn groups(args: &[Scalar]) -> Result<Vec<Field>> {
    let [whole, pattern] = args else { return Err(Error::usage("REGEX_EXTRACT_ALL takes a text and a pattern")) };
    let pattern = format!("^(?:{})$", constant(pattern)?);
    let group = |group| {
        Field::scalar("", fill(&format!("regex_extract($0, $1, {group})"), &[&whole.ast, &text(&pattern)]), Kind::Text)
    };
    Ok((1..compiled(&pattern)?.captures_len()).map(group).collect())
}

fn strftime(pattern: &Scalar) -> Result<Ast> {
    let mut rest = constant(pattern)?;
    let mut format = String::new();
    while let Some(next) = rest.chars().next() {
        let (taken, code) = match DATE_CODES.iter().find(|(java, _)| rest.starts_with(java)) {
            Some((java, code)) => (java.len(), *code),
            None if next == '\'' => {
                rest[1..].find('\'').map_or((rest.len(), &rest[1..]), |end| (end + 2, &rest[1..=end]))
            }
            None if next.is_ascii_alphabetic() => {
                return Err(Error::usage(format!("`{next}` in a date pattern is not supported")));
            }
            None => (next.len_utf8(), &rest[..next.len_utf8()]),
        };
        format.push_str(code);
        rest = &rest[taken..];
    }
    Ok(text(&format))
}
