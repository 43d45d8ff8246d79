//! `note`: words for the reader.

use super::{Body, Category, Inputs, Kind, Operator, Setting};

pub static NOTE: Operator = Operator {
    icon: Some("NOTE"),
    help: "Shows text between the results. It has no rows.",
    inputs: Inputs::None,
    outputs: &[],
    settings: &[Setting::new("text", "Text", Kind::Markdown, "The note, in Markdown.")],
    ..Operator::new("note", "Note", Category::Output, Body::General(|_, _, _| Ok(Vec::new())))
};
