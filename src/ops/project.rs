//! `project`: chooses, renames and computes fields.

use std::collections::HashSet;

use super::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Error, Result, Schema};
use crate::expr::syntax::{Form, Term};

pub static PROJECT: Operator = Operator {
    icon: Some("COLUMNS"),
    help: "Chooses, renames and computes fields. Beside `*`, a new field replaces the one with its name.",
    settings: &[Setting::new(
        "columns",
        "Columns",
        Kind::List(&Kind::Column),
        "Each is `EXPR [AS NAME]`, or `*` for all.",
    )
    .required()],
    ..Operator::new("project", "Columns", Category::Rows, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let mut schema = Schema::default();
    let mut names = HashSet::new();
    settings.each_term("columns", Term::parse_column, |text, column| {
        if column.ast.form == Form::Star {
            let unnamed = rows.schema.fields.iter().filter(|field| !names.contains(&field.name));
            unnamed.for_each(|field| schema.set(field.clone()));
            schema.missing = rows.schema.missing.clone();
            schema.open = rows.schema.open.clone();
            return Ok(());
        }
        let (name, value) = builder.scope(&rows).bind_column(text, column)?;
        claim_name(&mut names, &name)?;
        // A role that `*` brought along unlisted takes its place among the columns here.
        if let Some(role) = schema.fields.position(&name).filter(|position| !schema.fields[*position].listed) {
            schema.fields.remove(role);
        }
        schema.set(builder.compute(&mut rows, &name, value));
        Ok(())
    })?;
    // Rows still lead back to their lines.
    let position = rows.schema.get(crate::logs::POSITION).filter(|kept| schema.get(&kept.name).is_none());
    schema.fields.extend(position.cloned());
    Ok(Relation { schema, ..rows })
}

/// Refuses a second column of one name.
pub(super) fn claim_name(names: &mut HashSet<String>, name: &str) -> Result<()> {
    if !names.insert(name.into()) {
        return Err(Error::usage(format!("two columns are named `{name}`")).with_help("rename one with AS"));
    }
    Ok(())
}
