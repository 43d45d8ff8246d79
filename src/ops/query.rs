//! `query`: a question typed as text.

use super::{Body, Category, Inputs, Kind, Operator, Setting};

pub static QUERY: Operator = Operator {
    help: "Asks a `SEGMENT`, `RETENTION`, `FUNNEL` or SQL `SELECT` query. The first input is `logs`; each is also known by its id.",
    inputs: Inputs::Many,
    settings: &[Setting::new("text", "Query", Kind::Query, "The query, such as `SEGMENT * UNIQUE`.").required()],
    ..Operator::new("query", "Query", Category::Code, Body::Cells)
};
