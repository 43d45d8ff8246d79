//! `read`: the records of some files, with their virtual fields and roles.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::exclusions::{self, apply_format_rules, drop_duplicates, exclude};
use super::{Body, Builder, Category, Inputs, Kind, Operator, Purpose, Relation, Setting, Settings};
use crate::data::{DayOrder, Error, Field, ROLES, Result, Schema, Type, Warning};
use crate::expr::{self, Expr};
use crate::logs::{Branch, DefinedBy, Demand, FileSet, LayoutSettings, POSITION, ReadSettings, Source, role_doubt};
use crate::steps::Step;

pub static READ: Operator = Operator {
    help: "Reads log files and tables, plain or compressed. The format, the fields and their roles are detected.",
    inputs: Inputs::None,
    settings: &[
        Setting::new("path", "Files", Kind::List(&Kind::InputPath), "Files, folders or globs; `-` is standard input.")
            .required(),
        Setting::new("time", "Time", Kind::Expression, "When a record happened, if the detected field is not it.")
            .advanced(),
        Setting::new("user", "User", Kind::Expression, "Whose record it is, if the detected field is not it.")
            .advanced(),
        Setting::new("event", "Event", Kind::Expression, "What happened, if the detected field is not it.").advanced(),
        Setting::new(
            "exclude",
            "Leave out",
            Kind::List(&Kind::Choice(&exclusions::KINDS)),
            "Requests from `bots` or for static `assets`, or `duplicates` of an event with an id.",
        ),
        Setting::new("fields", "More fields", Kind::NamedExpressions, "Fields to add, which may use each other."),
        Setting::new("format", "Format", Kind::Text, "The format, such as `access`, `csv` or `syslog+json`.")
            .advanced(),
        Setting::new(
            "pattern",
            "Pattern",
            Kind::Text,
            "An nginx log_format, an Apache LogFormat, or a regex with named groups.",
        )
        .advanced(),
        Setting::new("delimiter", "Delimiter", Kind::Text, "What separates a table's cells: a sign, `tab` or `space`.")
            .advanced(),
        Setting::new(
            "columns",
            "Columns",
            Kind::List(&Kind::Text),
            "The names of the columns of a file with no header.",
        )
        .advanced(),
        Setting::new(
            "encoding",
            "Encoding",
            Kind::Text,
            "The encoding of text that is not UTF-8, such as `windows-1252`.",
        )
        .advanced(),
        Setting::new(
            "day_order",
            "Order of dates",
            Kind::Choice(&["day-first", "month-first", "year-first"]),
            "How to read dates such as 03/04/2026, if the files do not show it.",
        )
        .advanced(),
    ],
    ..Operator::new("read", "Read files", Category::Source, Body::General(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, _: Vec<Relation>) -> Result<Vec<Relation>> {
    let mut sources = sources(builder, settings)?;
    if let Some(order) = settings.optional("day_order") {
        let order = match &*order.to_lowercase() {
            "day-first" => DayOrder::DayFirst,
            "month-first" => DayOrder::MonthFirst,
            _ => DayOrder::YearFirst,
        };
        sources.iter_mut().flat_map(|source| &mut source.fields).for_each(|field| field.reading.day_order = order);
    }
    let sources: Vec<_> = sources.into_iter().map(Arc::new).collect();
    let mut parts = Vec::new();
    for source in &sources {
        let mut rows = scan(builder, source);
        let stand_ins = add_stand_ins(builder, &mut rows, source, &sources);
        let (of_format, later) =
            source.tree.split_at(source.tree.partition_point(|branch| branch.origin == DefinedBy::Format));
        of_format.iter().try_for_each(|branch| add_branch(builder, &mut rows, branch, source))?;
        apply_format_rules(builder, &mut rows, source)?;
        later.iter().try_for_each(|branch| add_branch(builder, &mut rows, branch, source))?;
        rows.schema.fields.retain(|field| !stand_ins.contains(field));
        put_in_listed_order(&mut rows.schema, &source.format.listed);
        let missing = source.missing.iter().cloned();
        rows.schema.missing = missing.map(|(role, error)| (role, error.remedied_in(builder.cell))).collect();
        match_spellings(&mut rows.schema, &parts);
        parts.push(rows);
    }
    exclude(builder, settings.list("exclude"), &sources, &mut parts).map_err(|error| error.in_setting("exclude"))?;
    let mut rows = builder.union(parts)?;
    if sources.len() > 1 {
        // The sources' files may alternate.
        let position = Expr::field(&rows.schema.resolve(POSITION)?);
        builder.reorder(&mut rows, vec![position]);
    }
    drop_duplicates(builder, settings.list("exclude"), &mut rows)?;
    Ok(vec![rows])
}

fn sources(builder: &Builder, settings: &Settings) -> Result<Vec<Source>> {
    let context = builder.context;
    let open = &builder.open_fields;
    let demand =
        Demand { named: open.named(), every_field: open.all_wanted(), thorough: context.purpose == Purpose::Run };
    let text = |key| settings.read_optional(key, |text| expr::substitute(text, builder.env()));
    let layout = LayoutSettings {
        format: text("format")?,
        // nginx has `${name}` of its own.
        pattern: settings.optional("pattern").map(String::from),
        delimiter: text("delimiter")?,
        columns: settings.list("columns").iter().map(|name| name.trim().into()).collect(),
        encoding: text("encoding")?,
        keeps_envelopes: false,
    };
    let mut set = FileSet { paths: settings.list("path").to_vec(), folder: context.folder.into(), layout };
    set.layout.keeps_envelopes = context.facts.files(&set, &Demand::default())?.has_envelope_in(&demand);
    context.facts.files(&set, &demand)?.sources(&read_settings(settings)?, &demand, &context.env)
}

fn read_settings(settings: &Settings) -> Result<ReadSettings> {
    let roles = ROLES.into_iter().filter_map(|role| Some((role.to_string(), settings.optional(role)?.to_string())));
    let mut fields = settings.table("fields").to_vec();
    fields.sort();
    for (role, expression) in roles {
        if fields.iter().any(|(name, _)| *name == role) {
            return Err(Error::usage(format!("`{role}` is set, and is also among `fields`")).in_setting(&role));
        }
        fields.push((role, expression));
    }
    Ok(ReadSettings { paths: settings.list("path").to_vec(), fields })
}

fn scan(builder: &mut Builder, source: &Arc<Source>) -> Relation {
    let mut fields = Vec::new();
    for field in &source.fields {
        let listed = !source.format.unlisted.contains(&field.name);
        fields.push(Field { reading: field.reading, listed, ..builder.column(&field.name, field.ty) });
    }
    fields.extend(source.unsampled.iter().map(|name| builder.column(name, Type::Text).unlisted()));
    let position = builder.column(POSITION, Type::Number).unlisted();
    let order = Expr::joined_keys(vec![Expr::field(&position)]);
    fields.push(position);
    let open = Vec::from_iter(source.is_open.then(|| builder.open_fields.clone()));
    let schema = Schema { fields: fields.clone().into(), missing: Vec::new(), open };
    Relation {
        in_order: true,
        ..builder.start(Step::Scan { source: source.clone(), fields }, Vec::new(), schema, order)
    }
}

/// Nulls for the columns that the user's expressions name and only other files have.
fn add_stand_ins(builder: &mut Builder, rows: &mut Relation, source: &Source, all: &[Arc<Source>]) -> Vec<Field> {
    let mut stand_ins = Vec::new();
    for name in source.tree.iter().flat_map(|branch| &branch.parents) {
        let is_here = source.has(name) || rows.schema.fields.iter().any(|field| field.name.eq_ignore_ascii_case(name));
        if !is_here && all.iter().any(|other| other.has(name)) {
            let field = builder.compute(rows, name, Expr::null(Type::Text)).unlisted();
            rows.schema.set(field.clone());
            stand_ins.push(field);
        }
    }
    stand_ins
}

/// Computes a virtual field. The planner drops the step if nothing needs it, and delays it past filters that do not.
fn add_branch(builder: &mut Builder, rows: &mut Relation, branch: &Branch, source: &Source) -> Result<()> {
    let name = branch.name.as_str();
    let value = bind(builder, rows, branch).map_err(|error| match branch.origin {
        DefinedBy::Format => source.format.locate_error(&error),
        DefinedBy::Detected | DefinedBy::User => error.in_setting(branch.setting()),
    })?;
    let value = if branch.origin == DefinedBy::Detected {
        with_role_warnings(builder, rows, value, name, source)?
    } else {
        value
    };
    let hidden = rows.schema.get(name).cloned();
    let is_new_field = match branch.origin {
        DefinedBy::Format => source.format.listed.contains(&branch.name),
        DefinedBy::Detected | DefinedBy::User => !branch.is_role(),
    };
    if is_new_field && branch.origin == DefinedBy::Format {
        // Such as `c-ip`, which `ip` now lists.
        let is_repeated = |field: &&mut Field| value.as_column() == Some(&field.column);
        rows.schema.fields.iter_mut().filter(is_repeated).for_each(|field| field.listed = false);
    }
    let listed = is_new_field || hidden.as_ref().is_some_and(|field| field.listed);
    let field = Field { listed, ..builder.compute(rows, name, value) };
    rows.schema.set(field);
    let kept_as = format!("source_{name}");
    if let Some(hidden) = hidden.filter(|_| {
        branch.is_role() && (branch.expression != name || name == "user") && rows.schema.get(&kept_as).is_none()
    }) {
        rows.schema.set(hidden.renamed(kept_as).unlisted());
    }
    Ok(())
}

/// A detected role that tells each question that uses it what speaks against it.
fn with_role_warnings(
    builder: &Builder,
    rows: &Relation,
    mut value: Expr,
    role: &str,
    source: &Source,
) -> Result<Expr> {
    for caveat in source.caveats.iter().filter(|caveat| caveat.role.as_deref() == Some(role)) {
        let description = match &caveat.instead {
            Some(other) => role_doubt(caveat.say.clone(), role, other).in_cell(builder.cell),
            None => Warning::new(&caveat.say),
        };
        value = value.counting(exclusions::condition(builder, rows, &caveat.when, source)?, description);
    }
    let doubt = source.roles.get(role).and_then(|role| role.doubt.clone());
    Ok(doubt.into_iter().fold(value, |value, doubt| value.with_warning(doubt.in_cell(builder.cell))))
}

fn bind(builder: &Builder, rows: &Relation, branch: &Branch) -> Result<Expr> {
    let schema = &rows.schema;
    let env = builder.env();
    let mut value = builder.scope(rows).bind(&branch.expression)?;
    if branch.origin != DefinedBy::User {
        value = exclusions::without_field_warnings(value, &branch.expression);
    }
    if !branch.is_role() {
        return Ok(value);
    }
    match branch.name.as_str() {
        "time" => {
            // `date || ' ' || time` has its dates the way round that `date` has them.
            for parent in branch.parents.iter().filter_map(|name| schema.get(name)) {
                if value.reading.day_order == DayOrder::Unsettled {
                    value.reading.day_order = parent.reading.day_order;
                }
            }
            let label = if value.as_column().is_some() { branch.expression.trim_matches('`') } else { "time" };
            value.convert(Type::Time, label, env)
        }
        "user" if value.ty == Type::Text => Expr::call("clean_id", vec![value], env),
        _ => Ok(value),
    }
}

fn put_in_listed_order(schema: &mut Schema, listed: &[String]) {
    schema.fields.sort_by_key(|field| listed.iter().position(|name| *name == field.name).unwrap_or(listed.len()));
}

/// `AMOUNT` in one file is the `amount` of an earlier one.
fn match_spellings(schema: &mut Schema, earlier: &[Relation]) {
    let mut taken: HashSet<String> = schema.fields.iter().map(|field| field.name.clone()).collect();
    let earlier = earlier.iter().rev().flat_map(|rows| rows.schema.listed()).map(|field| &field.name);
    let spellings: HashMap<String, &String> = earlier.map(|name| (name.to_ascii_lowercase(), name)).collect();
    for field in schema.fields.iter_mut().filter(|field| field.listed) {
        let known = spellings.get(&field.name.to_ascii_lowercase()).filter(|known| taken.insert(known.to_string()));
        known.into_iter().for_each(|known| field.name.clone_from(known));
    }
}
