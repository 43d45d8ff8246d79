//! `pig`: a Pig Latin script.

use super::{Body, Category, Inputs, Kind, Operator, Setting};

pub static PIG: Operator = Operator {
    help: "Runs a Pig Latin script. Each input is a relation under its id, and the first is also `logs`. \
           The result is what the last `DUMP` names, or else the last relation. With no `STORE`, it delivers nothing.",
    inputs: Inputs::Any,
    settings: &[Setting::new("text", "Script", Kind::Pig, "The statements, each ending with `;`.").required()],
    is_sink: true,
    ..Operator::new("pig", "Pig script", Category::Code, Body::Cells)
};
