//! Users' own code in a flow, for `map` and `reduce`: a command, or a closure from the Rust API.

mod closure;
mod output;
mod parameters;
mod process;
mod streaming;

use std::collections::HashSet;
use std::time::Duration;

pub use parameters::with_parameters;
pub use process::command_output;

use super::project::claim_name;
use super::{Builder, Kind, Relation, Setting, Settings};
use crate::data::{Error, Field, Interval, Name, ROLES, Result, Schema, Type};
use crate::store::export::CsvEncoder;
use output::Output;

pub(super) const COMMAND: Setting =
    Setting::new("command", "Command", Kind::Command, "A shell command, run in the notebook's folder.").required();
pub(super) const COLUMNS: Setting =
    Setting::new("columns", "Output columns", Kind::List(&Kind::Text), "The names of the columns that it prints.")
        .required();
pub(super) const ATTEMPTS: Setting =
    Setting::new("attempts", "Attempts", Kind::Count, "How often to run it before a failure is final.")
        .or("3")
        .advanced();
pub(super) const TIMEOUT: Setting =
    Setting::new("timeout", "Timeout", Kind::Interval, "How long one attempt may take, such as `10 minutes`.")
        .advanced();

/// Gives `inputs` of the rows to the cell's code. For a reducer, `starts` is true on each key's first row.
pub(super) fn run(
    builder: &mut Builder,
    settings: &Settings,
    mut rows: Relation,
    mut inputs: Vec<Field>,
    starts: Option<Name>,
) -> Result<Relation> {
    let closure = builder.context.closures.get(builder.cell);
    let mut names = HashSet::new();
    let fields = settings.each("columns", |name| {
        let ty = closure.map_or(Type::Text, |closure| closure.types[names.len()]);
        claim_name(&mut names, name).map(|()| builder.column(name, ty))
    })?;
    let order = builder.column("#order", Type::Bytes);
    let output = Output { fields: fields.clone(), order: order.column.clone(), input_order: rows.order.column.clone() };
    if let Some(closure) = closure {
        inputs.extend(ROLES.iter().filter_map(|role| rows.schema.get(role)).filter(|role| !role.listed).cloned());
        builder.transform(&mut rows, closure::Calling { closure: closure.clone(), inputs, starts, output });
    } else {
        let encoder = CsvEncoder::new(inputs, builder.env().zone.clone(), true).unquoted(b'\t');
        let script = script(builder, settings)?;
        let attempts = settings.number("attempts").unwrap_or_default();
        if attempts == 0 {
            return Err(Error::usage("`attempts` must be 1 or more").in_setting("attempts"));
        }
        let cell = builder.cell.into();
        let command = settings.text("command").into();
        builder.transform(&mut rows, streaming::Streaming { cell, command, script, attempts, encoder, output });
    }
    Ok(Relation { schema: Schema::closed(fields), order, ordered_by: builder.cell.into(), ..rows })
}

fn script(builder: &Builder, settings: &Settings) -> Result<process::Script> {
    let timeout = settings.read_optional("timeout", str::parse::<Interval>)?;
    Ok(process::Script {
        text: parameters::for_shell(settings.text("command"), &builder.env().params)
            .map_err(|error| error.in_setting("command"))?,
        variables: parameters::variables(builder.env()),
        folder: std::path::Path::new(".").join(builder.context.folder),
        timeout: timeout.map(|timeout| Duration::from_micros(timeout.elapsed() as u64)),
    })
}
