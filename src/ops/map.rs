//! `map`: pipes rows through a command.

use super::script::{self, ATTEMPTS, COLUMNS, COMMAND, TIMEOUT};
use super::{Body, Builder, Category, Operator, Relation, Settings};
use crate::data::Result;

pub static MAP: Operator = Operator {
    icon: Some("TERMINAL_WINDOW"),
    help: "Pipes the rows through a command as TSV, as Hadoop Streaming does. It runs once for each part of the input.",
    settings: &[COMMAND, COLUMNS, ATTEMPTS, TIMEOUT],
    ..Operator::new("map", "Map with a command", Category::Code, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    // Each run of the command then gets a stretch of the rows, so that their outputs have an order too.
    builder.put_in_order(&mut rows, None);
    let inputs = rows.schema.every_listed();
    script::run(builder, settings, rows, inputs, None)
}
