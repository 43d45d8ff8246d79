//! Pig's typed and nested fields, laid over the flat columns of a wire.

use crate::data::{Error, Looks, Result, Schema, Type};
use crate::expr::syntax::{Ast, Direction, Form, parse};
use crate::lang::cells::{Names, column, named};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Pig's `bytearray`, which takes the type of what it meets.
    Untyped,
    Int,
    /// From a cell's input: it may be whole or not.
    Number,
    Double,
    Text,
    Bool,
    Time,
    /// What `TOKENIZE` gives: a JSON list.
    Words,
    /// A line that was loaded without a schema, and its delimiter.
    Line(String),
    /// What `STRSPLIT` gives: the text, not yet cut at this pattern.
    Pieces {
        pattern: String,
        limit: Option<usize>,
    },
}

#[derive(Clone)]
pub struct Scalar {
    pub ast: Ast,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Value {
    Scalar(Scalar),
    Tuple(Vec<Field>),
    Bag(Bag),
}

#[derive(Clone)]
pub struct Field {
    /// Empty if it has none.
    pub name: String,
    pub value: Value,
}

/// Some of a group's rows. A bag is never built: it is aggregated or flattened where it lies.
#[derive(Clone, Default)]
pub struct Bag {
    pub fields: Vec<Field>,
    /// Which of the group's rows are in it.
    pub conditions: Vec<Ast>,
    pub distinct: bool,
    pub order: Vec<(Ast, Direction)>,
}

/// What `GROUP` leaves for `FOREACH` to do. Until then the wire has the rows, not the groups.
#[derive(Clone, Default)]
pub struct Groups {
    pub keys: Vec<Ast>,
    pub having: Vec<Ast>,
}

#[derive(Clone, Default)]
pub struct Relation {
    pub wire: String,
    pub fields: Vec<Field>,
    /// The columns on the wire.
    pub names: Names,
    pub groups: Option<Groups>,
    /// Whether it surely has at most one row or group.
    pub single: bool,
}

/// An expression of ours, with `args` in place of `$0`, `$1`…
pub fn fill(template: &str, args: &[&Ast]) -> Ast {
    fn replace(ast: &Ast, args: &[&Ast]) -> Ast {
        match &ast.form {
            Form::Path(steps) => {
                args[steps[0][1..].parse::<usize>().expect("a template names only its arguments")].clone()
            }
            form => Ast::new(form.clone(), ast.children.iter().map(|child| replace(child, args)).collect(), 0..0),
        }
    }
    replace(&parse(template).expect("a template is an expression"), args)
}

pub fn text(text: &str) -> Ast {
    Ast::new(Form::Text(text.into()), Vec::new(), 0..0)
}

/// The conditions joined by `AND`, if there are any.
pub fn all(conditions: &[Ast]) -> Option<Ast> {
    if conditions.len() > 1 {
        Some(Ast::new(Form::And, conditions.to_vec(), 0..0))
    } else {
        conditions.first().cloned()
    }
}

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_lowercase().as_str() {
            "bytearray" => Self::Untyped,
            "int" | "long" | "biginteger" => Self::Int,
            "float" | "double" | "bigdecimal" => Self::Double,
            "chararray" => Self::Text,
            "boolean" => Self::Bool,
            "datetime" => Self::Time,
            _ => return None,
        })
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int | Self::Number | Self::Double)
    }

    /// The type of a result that either may give.
    pub fn widest(&self, other: &Self) -> Self {
        let wider = [Self::Double, Self::Number].into_iter().find(|wide| self == wide || other == wide);
        wider.unwrap_or_else(|| if *self == Self::Untyped { other.clone() } else { self.clone() })
    }
}

impl Scalar {
    pub fn cast(self, kind: Kind) -> Self {
        let template = match kind {
            _ if kind == self.kind => "$0",
            Kind::Int => "trunc($0)",
            Kind::Double => "CAST($0 AS double)",
            Kind::Bool => "CAST($0 AS boolean)",
            Kind::Time => "CAST($0 AS timestamp)",
            Kind::Text => return Self { ast: self.spelled(), kind },
            _ => "$0",
        };
        Self { ast: fill(template, &[&self.ast]), kind }
    }

    /// As Pig writes it: a double always has a point.
    pub fn spelled(&self) -> Ast {
        match self.kind {
            Kind::Double => fill(r"regex_replace($0, '^(-?\d+)$', '\1.0')", &[&self.ast]),
            Kind::Untyped | Kind::Text | Kind::Line(_) => self.ast.clone(),
            _ => fill("CAST($0 AS text)", &[&self.ast]),
        }
    }

    /// Pig orders text byte by byte, even where it holds numbers.
    pub fn ordered(&self) -> Ast {
        fill(if matches!(self.kind, Kind::Untyped | Kind::Text) { "CAST($0 AS text)" } else { "$0" }, &[&self.ast])
    }

    /// One piece, from 0, of a line or of what `STRSPLIT` gives.
    pub fn piece(&self, index: usize) -> Option<Field> {
        let (ast, kind) = match &self.kind {
            Kind::Line(delimiter) => (
                fill(&format!("nullif(split_part($0, $1, {}), '')", index + 1), &[&self.ast, &text(delimiter)]),
                Kind::Untyped,
            ),
            Kind::Pieces { pattern, limit } if limit.is_none_or(|limit| index < limit) => {
                let end = if *limit == Some(index + 1) { "$".into() } else { format!("(?:{pattern}|$)") };
                let whole = format!("(?s)^(?:.*?(?:{pattern})){{{index}}}(?<piece>.*?){end}");
                let group = regex::Regex::new(&whole).ok()?.capture_names().position(|name| name == Some("piece"))?;
                (fill(&format!("regex_extract($0, $1, {group})"), &[&self.ast, &text(&whole)]), Kind::Text)
            }
            _ => return None,
        };
        Some(Field::scalar("", ast, kind))
    }
}

impl Field {
    pub fn scalar(name: &str, ast: Ast, kind: Kind) -> Self {
        Self { name: name.into(), value: Value::Scalar(Scalar { ast, kind }) }
    }

    /// As `DESCRIBE` prints it.
    pub fn described(&self) -> String {
        let ty = match &self.value {
            Value::Tuple(fields) => format!("({})", described(fields)),
            Value::Bag(bag) => format!("{{({})}}", described(&bag.fields)),
            Value::Scalar(Scalar { kind, .. }) => String::from(match kind {
                Kind::Untyped => "bytearray",
                Kind::Int => "long",
                Kind::Number | Kind::Double => "double",
                Kind::Text => "chararray",
                Kind::Bool => "boolean",
                Kind::Time => "datetime",
                Kind::Words => "{(token: chararray)}",
                Kind::Line(_) | Kind::Pieces { .. } => "()",
            }),
        };
        if self.name.is_empty() { ty } else { format!("{}: {ty}", self.name) }
    }
}

pub fn described(fields: &[Field]) -> String {
    fields.iter().map(Field::described).collect::<Vec<_>>().join(",")
}

/// A field by its position, its name, or the end of a name that a join lengthened.
pub fn find(fields: &[Field], name: &str) -> Result<Field> {
    if let Some(index) = name.strip_prefix('$').and_then(|digits| digits.parse::<u16>().ok()).map(usize::from) {
        let found = match fields {
            [Field { value: Value::Scalar(line @ Scalar { kind: Kind::Line(_), .. }), .. }] => line.piece(index),
            _ => fields.get(index).cloned(),
        };
        return found
            .ok_or_else(|| Error::usage(format!("there is no field {name}: the fields are ({})", described(fields))));
    }
    position(fields, name).map(|index| fields[index].clone())
}

pub fn position(fields: &[Field], name: &str) -> Result<usize> {
    let numbered = name.strip_prefix('$').and_then(|digits| digits.parse().ok()).filter(|index| *index < fields.len());
    if let Some(exact) = numbered.or_else(|| fields.iter().position(|field| field.name == name)) {
        return Ok(exact);
    }
    let suffix = format!("::{name}");
    match (0..fields.len()).filter(|index| fields[*index].name.ends_with(&suffix)).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [first, second, ..] => Err(Error::usage(format!("more than one field is called `{name}`"))
            .with_help(format!("write {} or {}", fields[first].name, fields[second].name))),
        [] => Err(Error::usage(format!("there is no field `{name}`"))
            .suggesting(name, fields.iter().map(|field| field.name.as_str()).filter(|name| !name.is_empty()))),
    }
}

/// The scalars of some fields, through any tuples, with their names. Bags are passed over.
pub fn leaves(fields: &mut [Field]) -> Vec<(&str, &mut Scalar)> {
    let mut found = Vec::new();
    for Field { name, value } in fields {
        match value {
            Value::Scalar(scalar) => found.push((name.as_str(), scalar)),
            Value::Tuple(inner) => found.extend(leaves(inner)),
            Value::Bag(_) => {}
        }
    }
    found
}

/// Points each scalar at a new column, and gives the `EXPR AS NAME` that computes each.
pub fn place(fields: &mut [Field], names: &mut Names) -> Vec<String> {
    let place = |(index, (name, scalar)): (usize, (&str, &mut Scalar))| {
        let name = names.fresh(&if name.is_empty() { format!("column{}", index + 1) } else { name.into() });
        named(&std::mem::replace(&mut scalar.ast, column(&name)), &name)
    };
    leaves(fields).into_iter().enumerate().map(place).collect()
}

impl Relation {
    /// The rows of a cell that is wired into a `pig` cell.
    pub fn of_input(wire: &str, schema: &Schema) -> Self {
        let field = |field: &crate::data::Field| {
            let kind = match (field.ty, field.reading.looks) {
                (Type::Number, _) | (Type::Text, Looks::Number) => Kind::Number,
                (Type::Time | Type::Date, _) | (Type::Text, Looks::Time) => Kind::Time,
                (Type::Bool, _) => Kind::Bool,
                (_, Looks::Words) => Kind::Text,
                _ => Kind::Untyped,
            };
            Field::scalar(&field.name, column(&field.name), kind)
        };
        let roles = crate::data::ROLES.iter().filter_map(|role| schema.get(role)).filter(|role| !role.listed);
        let fields = schema.every_listed().iter().chain(roles).map(field).collect();
        let names = schema.fields.iter().map(|field| field.name.as_str()).collect();
        Self { wire: wire.into(), fields, names, ..Self::default() }
    }
}
