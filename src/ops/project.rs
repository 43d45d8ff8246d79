//! `project`: chooses, renames and computes fields.

use std::collections::HashSet;

use super::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Error, Field, Result, Schema};
use crate::expr::syntax::{Form, Term};

pub static PROJECT: Operator = Operator {
    icon: Some("COLUMNS"),
    help: "Chooses, renames and computes fields. Beside `*`, a new field replaces the one with its name.",
    settings: &[
        Setting::new("columns", "Columns", Kind::List(&Kind::Column), "Each is `EXPR [AS NAME]`, or `*` for all.")
            .or("*"),
        Setting::new(
            "rename",
            "Rename",
            Kind::List(&Kind::Column),
            "Each is `OLD AS NEW`. The column keeps its place.",
        ),
        Setting::new(
            "hide",
            "Hide",
            Kind::List(&Kind::Field),
            "Columns that are not shown or written. Later cells can still name them.",
        ),
    ],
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
    settings.each_term("rename", Term::parse_column, |text, column| rename(&mut schema, text, column))?;
    settings.each("hide", |name| hide(&mut schema, name))?;
    // Rows still lead back to their lines.
    let position = rows.schema.get(crate::logs::POSITION).filter(|kept| schema.get(&kept.name).is_none());
    schema.fields.extend(position.cloned());
    Ok(Relation { schema, ..rows })
}

/// The old name stays, unlisted, so that roles and later cells still find it.
fn rename(schema: &mut Schema, text: &str, column: &Term) -> Result<()> {
    let Form::Path(steps) = &column.ast.form else {
        let error = Error::usage("only a column can be renamed").at(text, column.ast.span.clone());
        return Err(error.with_help("write OLD AS NEW, and compute new columns in `columns`"));
    };
    let old = schema.find(&steps.join(".")).cloned().map_or_else(|| schema.resolve(&steps.join(".")), Ok)?;
    if old.name == column.name {
        return Ok(());
    }
    if schema.get(&column.name).is_some_and(|taken| taken.listed) {
        return Err(Error::usage(format!("two columns are named `{}`", column.name)).with_help("choose another name"));
    }
    schema.fields.retain(|field| field.name != column.name);
    schema.missing.retain(|(role, _)| *role != column.name);
    let place = schema.fields.position(&old.name).unwrap_or(schema.fields.len());
    schema.fields.insert(place, Field { listed: true, ..old.renamed(&column.name) });
    schema.fields.replace(old.unlisted());
    Ok(())
}

fn hide(schema: &mut Schema, name: &str) -> Result<()> {
    let field = schema.find(name).cloned().map_or_else(|| schema.resolve(name), Ok)?;
    schema.fields.replace(field.unlisted());
    if schema.listed().next().is_none() {
        return Err(Error::usage("every column is hidden").with_help("leave at least one"));
    }
    Ok(())
}

/// Refuses a second column of one name.
pub(super) fn claim_name(names: &mut HashSet<String>, name: &str) -> Result<()> {
    if !names.insert(name.into()) {
        return Err(Error::usage(format!("two columns are named `{name}`")).with_help("rename one with AS"));
    }
    Ok(())
}
