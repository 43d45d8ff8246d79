//! The fields that `change` and `drivers` try: those of the setting `dimensions`, or else all that may describe a row.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::{Field, Looks, Result, Type, Warning, fingerprint};
use crate::expr::syntax::{Form, parse};
use crate::expr::{Expr, quote_field};
use crate::logs::path_expression;
use crate::ops::{Builder, Kind, Relation, Setting, Settings, TemplateInput};
use crate::steps::Step;

pub const DIMENSIONS: Setting = Setting::new(
    "dimensions",
    "Fields to try",
    Kind::List(&Kind::Expression),
    "The fields or expressions to try. Without any, all fields with few enough values are tried.",
)
.when_unset("All with few enough values");

const MOST_DIMENSIONS: usize = 60;
/// A field of numbers with more values than this is an amount, unless the user says otherwise.
const MOST_NUMBERS: usize = 50;

#[derive(Clone, Debug, Hash)]
pub struct Dimension {
    /// An expression that can stand before `=`.
    pub text: String,
    pub field: Field,
    pub most_values: usize,
}

/// Adds a column for each to `rows`. The fields that `used` are made of are tried only if they are named.
pub fn choose(
    builder: &mut Builder,
    settings: &Settings,
    rows: &mut Relation,
    used: &[Expr],
    most_values: usize,
) -> Result<(Vec<Dimension>, Option<Warning>)> {
    let mut bound = settings.each("dimensions", |text| {
        let value = builder.scope(rows).bind(text)?;
        let ast = parse(text)?;
        let is_operand = matches!(ast.form, Form::Path(_) | Form::Call { .. } | Form::Member { .. } | Form::Cast(_));
        Ok((if is_operand { ast.to_string() } else { format!("({ast})") }, value))
    })?;
    let mut amounts = BTreeSet::new();
    if bound.is_empty() {
        let derived = of_web_logs(rows).into_iter();
        bound.extend(derived.filter_map(|text| builder.scope(rows).bind(&text).ok().map(|value| (text, value))));
        let used = parts_of(builder, rows, used);
        let unused = fields_and_members(builder, rows).into_iter();
        let unused = unused.filter(|(_, value, _)| !used.contains(&identity(value)));
        for (text, value, holds_numbers) in unused.take(MOST_DIMENSIONS + 1) {
            amounts.extend(holds_numbers.then(|| text.clone()));
            bound.push((text, value));
        }
    }
    let untried = bound.split_off(bound.len().min(MOST_DIMENSIONS));
    let warning = untried.first().map(|(first, _)| {
        Warning::new(format!("only {MOST_DIMENSIONS} fields are tried: those from `{first}` on are left out"))
            .with_advice("name those that matter in `dimensions`")
    });
    let dimension = |(text, value): (String, Expr)| {
        let field = builder.compute(rows, "#dimension", value);
        let most_values = if amounts.contains(&text) { MOST_NUMBERS } else { most_values };
        Dimension { text, field, most_values }
    };
    Ok((bound.into_iter().map(dimension).collect(), warning))
}

/// The fields that are no times, with the members of a JSON object in place of the object. Each has its expression as
/// a user would write it, its value, and whether it holds numbers.
fn fields_and_members(builder: &Builder, rows: &Relation) -> Vec<(String, Expr, bool)> {
    let describes = |ty, looks| !matches!(ty, Type::Time | Type::Date | Type::Bytes) && looks != Looks::Time;
    let mut members = BTreeMap::new();
    for node in builder.flow.upstream(rows.node) {
        if let Step::Scan { source, .. } = &node.step {
            members.extend(source.members.iter().map(|(path, member)| (path, member)));
        }
    }
    members.retain(|path, _| rows.schema.get(&path[0]).is_some());
    let is_object = |field: &Field| members.keys().any(|path| path[0] == field.name);
    let fields = rows.schema.listed().filter(|field| describes(field.ty, field.reading.looks) && !is_object(field));
    let mut all =
        Vec::from_iter(fields.map(|field| (quote_field(&field.name), Expr::field(field), field.holds_numbers())));
    for (path, member) in members.iter().filter(|(_, member)| describes(member.ty, member.reading.looks)) {
        let text = path_expression(path);
        let holds_numbers = member.ty == Type::Number || member.reading.looks == Looks::Number;
        all.extend(builder.scope(rows).bind(&text).ok().map(|value| (text, value, holds_numbers)));
    }
    all
}

/// The same for a column, however it is read.
fn identity(value: &Expr) -> u128 {
    value.as_column().map_or_else(|| fingerprint(value), fingerprint)
}

/// The identities of all the expressions that go into `values`, however far upstream.
fn parts_of(builder: &Builder, rows: &Relation, values: &[Expr]) -> BTreeSet<u128> {
    fn add(value: &Expr, parts: &mut BTreeSet<u128>) {
        parts.insert(identity(value));
        value.arguments().for_each(|(argument, _)| add(argument, parts));
    }
    let mut parts = BTreeSet::new();
    values.iter().for_each(|value| add(value, &mut parts));
    for node in builder.flow.upstream(rows.node) {
        for (field, value) in node.step.computed().iter().rev() {
            if parts.contains(&identity(&Expr::field(field))) {
                add(value, &mut parts);
            }
        }
    }
    parts
}

fn of_web_logs(rows: &Relation) -> Vec<String> {
    let input = TemplateInput::new(&rows.schema);
    let agent = input.field(&["agent", "user_agent", "http_user_agent", "context.userAgent"]);
    let address = input.field(&["ip", "client_ip", "remote_addr", "context.ip"]);
    let referrer = input.field(&["referer", "referrer", "http_referer", "context.page.referrer"]);
    let calls = [
        ("browser", agent.clone()),
        ("os", agent.clone()),
        ("is_bot", agent.clone()),
        ("country", address.clone().filter(|_| input.field(&["country"]).is_none())),
        ("referrer_source", referrer),
        ("route", input.path().filter(|_| agent.is_some() || address.is_some())),
    ];
    calls.into_iter().filter_map(|(function, argument)| Some(format!("{function}({})", argument?))).collect()
}

/// Names the dimensions that were not tried. `why` follows "left out, since they have".
pub fn left_out(names: &[&str], why: &str) -> Option<Warning> {
    let listed = Vec::from_iter(names.iter().map(|name| format!("`{}`", name.trim_matches('`')))).join(", ");
    let subject = if names.len() == 1 { "is left out, since it has" } else { "are left out, since they have" };
    (!names.is_empty()).then(|| Warning::new(format!("{listed} {subject} {why}")))
}
