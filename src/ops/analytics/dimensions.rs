//! The fields that `change` and `drivers` try: those of the setting `dimensions`, or else all that may describe a row.

use crate::data::{Field, Looks, Name, Result, Type, Warning};
use crate::expr::syntax::{Form, parse};
use crate::expr::{Expr, quote_field};
use crate::ops::{Builder, Kind, Relation, Setting, Settings, TemplateInput};
use crate::steps::Names;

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

/// Adds a column for each to `rows`. The fields that the columns `used` are made of are tried only if they are named.
pub fn choose(
    builder: &mut Builder,
    settings: &Settings,
    rows: &mut Relation,
    used: &[Name],
    most_values: usize,
) -> Result<(Vec<Dimension>, Option<Warning>)> {
    let mut bound = settings.each("dimensions", |text| {
        let value = builder.scope(rows).bind(text)?;
        let ast = parse(text)?;
        let is_operand = matches!(ast.form, Form::Path(_) | Form::Call { .. } | Form::Member { .. } | Form::Cast(_));
        Ok((if is_operand { ast.to_string() } else { format!("({ast})") }, value))
    })?;
    let is_automatic = bound.is_empty();
    if is_automatic {
        let used = with_sources(builder, rows, used);
        let derived = of_web_logs(rows).into_iter();
        bound.extend(derived.filter_map(|text| builder.scope(rows).bind(&text).ok().map(|value| (text, value))));
        let fields =
            rows.schema.fields.iter().filter(|field| describes_a_row(field, rows) && !used.contains(&field.column));
        bound.extend(fields.take(MOST_DIMENSIONS + 1).map(|field| (path_of(field), Expr::field(field))));
    }
    let untried = bound.split_off(bound.len().min(MOST_DIMENSIONS));
    let warning = untried.first().map(|(first, _)| {
        Warning::new(format!("only {MOST_DIMENSIONS} fields are tried: those from `{first}` on are left out"))
            .with_advice("name those that matter in `dimensions`")
    });
    let dimension = |(text, value): (String, Expr)| {
        let field = builder.compute(rows, "#dimension", value);
        let most_values = if is_automatic && field.holds_numbers() { MOST_NUMBERS } else { most_values };
        Dimension { text, field, most_values }
    };
    Ok((bound.into_iter().map(dimension).collect(), warning))
}

/// As a user would write it: `context.app`, and not one name in backticks.
fn path_of(field: &Field) -> String {
    let steps = field.name.split('.').filter(|_| !field.listed).map(quote_field);
    steps.reduce(|path, step| format!("{path}.{step}")).unwrap_or_else(|| quote_field(&field.name))
}

fn with_sources(builder: &Builder, rows: &Relation, columns: &[Name]) -> Names {
    let mut all = Names::from_iter(columns.iter().cloned());
    for node in builder.flow.upstream(rows.node) {
        for (field, value) in node.step.computed().iter().rev() {
            if all.contains(&field.column) {
                all.extend(value.columns());
            }
        }
    }
    all
}

fn describes_a_row(field: &Field, rows: &Relation) -> bool {
    let is_time = matches!(field.ty, Type::Time | Type::Date) || field.reading.looks == Looks::Time;
    let is_member_of = |member: &Field, object: &Field| {
        member.name.strip_prefix(&object.name).is_some_and(|rest| rest.starts_with('.'))
    };
    // One that no sample showed is there only because some other cell names it.
    let is_nested =
        field.reading.looks != Looks::Unknown && rows.schema.listed().any(|other| is_member_of(field, other));
    let has_members = || rows.schema.fields.iter().any(|other| is_member_of(other, field));
    (field.listed || is_nested) && !is_time && field.ty != Type::Bytes && !has_members()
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
