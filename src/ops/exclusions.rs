//! The records that `read` leaves out or warns of: those that the user names, and those that a format's maker does.

use std::sync::Arc;

use super::{Builder, Relation};
use crate::data::{Error, Field, Remedy, Result, Type, Value, Warning};
use crate::expr::Expr;
use crate::logs::{Caveat, Source};

pub const KINDS: [&str; 3] = ["bots", "assets", "duplicates"];
/// The field that holds a record's id while duplicates are left out.
const ID: &str = "#id";

/// Leaves out what a format does, and counts what it warns of whatever the question.
pub fn apply_format_rules(builder: &mut Builder, rows: &mut Relation, source: &Source) -> Result<()> {
    for Caveat { when, say, .. } in &source.leave_out {
        let is_left_out = condition(builder, rows, &format!("coalesce({when}, false)"), source)?;
        builder.filter(rows, [is_left_out.clone().negated().counting(is_left_out, say.clone())]);
    }
    for Caveat { when, say, .. } in source.caveats.iter().filter(|caveat| caveat.role.is_none()) {
        let holds = condition(builder, rows, when, source)?;
        builder.filter(rows, [Expr::constant(Value::Bool(true)).counting(holds, say.clone())]);
    }
    Ok(())
}

pub fn condition(builder: &Builder, rows: &Relation, text: &str, source: &Source) -> Result<Expr> {
    let conditions = builder.scope(rows).bind_conditions(text).map_err(|error| source.format.locate_error(&error))?;
    Ok(without_field_warnings(Expr::all(conditions), text))
}

/// For an expression that the user did not write, in which a member that no record has is no slip.
pub fn without_field_warnings(value: Expr, text: &str) -> Expr {
    if text.contains(['.', '[']) && value.as_column().is_none() { value.with_optional_members() } else { value }
}

/// Leaves bots and assets out of each source's rows, and either readies them for `drop_duplicates` or counts those.
pub fn exclude(builder: &mut Builder, kinds: &[String], sources: &[Arc<Source>], parts: &mut [Relation]) -> Result<()> {
    for kind in kinds {
        if sources.iter().all(|source| source.telltale(kind).is_none()) {
            return Err(cannot_tell(kind));
        }
    }
    for (rows, source) in parts.iter_mut().zip(sources) {
        for (kind, test) in [("bots", "is_bot"), ("assets", "is_asset")] {
            if let Some(telltale) = source.telltale(kind).filter(|_| kinds.iter().any(|own| own == kind)) {
                let conditions =
                    builder.scope(rows).bind_conditions(&format!("NOT coalesce({test}({telltale}), false)"))?;
                builder.filter(rows, conditions);
            }
        }
        let Some(telltale) = source.telltale("duplicates") else { continue };
        let id = without_field_warnings(builder.scope(rows).bind(&telltale)?, &telltale).convert(
            Type::Text,
            &telltale,
            builder.env(),
        )?;
        if has_duplicates(kinds) {
            let id = builder.compute(rows, ID, id).unlisted();
            rows.schema.set(id);
        } else {
            let description = Warning::new(format!("with the `{telltale}` of an earlier one, and so counted twice"))
                .with_advice("to leave such duplicates out, add `duplicates` to `exclude` in the read cell, or pass --exclude duplicates")
                .with_remedy(Remedy::include("Leave out duplicates", "exclude", "duplicates").in_cell(builder.cell));
            builder.filter(rows, [Expr::constant(Value::Bool(true)).counting_repeats(id, description)]);
        }
    }
    Ok(())
}

/// Keeps the first record with each id, and every record that has none.
pub fn drop_duplicates(builder: &mut Builder, kinds: &[String], rows: &mut Relation) -> Result<()> {
    if !has_duplicates(kinds) {
        return Ok(());
    }
    let key = builder
        .scope(rows)
        .bind(&format!("coalesce('id ' || nullif(`{ID}`, ''), 'at ' || `{}`)", crate::logs::POSITION))?;
    let starts = builder.sort_groups(rows, vec![key], vec![Expr::field(&rows.order)]);
    builder.filter(rows, [Expr::field(&Field::new("#starts", starts, Type::Bool))]);
    rows.schema.fields.retain(|field| field.name != ID);
    Ok(())
}

fn has_duplicates(kinds: &[String]) -> bool {
    kinds.iter().any(|kind| kind == "duplicates")
}

fn cannot_tell(kind: &str) -> Error {
    let lacks = |what: &str| Error::usage(format!("{kind} cannot be left out, since these files have no {what}"));
    match kind {
        "bots" => lacks("`agent` field").with_help("say in `fields` what `agent` is"),
        "assets" => lacks("`path` field").with_help("say in `fields` what `path` is"),
        _ => lacks("id for each event").with_help("add a `unique` cell, and name the fields that two copies share"),
    }
}
