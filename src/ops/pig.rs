//! `pig`: a Pig Latin script.

use super::{Body, Category, Inputs, Kind, Operator, Setting};
use crate::expr::syntax::{Cursor, Dialect, TokenKind};

pub static PIG: Operator = Operator {
    help: "Runs a Pig Latin script. Each input is a relation under its id, and the first is also `logs`. \
           The result is what the last `DUMP` names, or else the last relation. With no `STORE`, it delivers nothing.",
    inputs: Inputs::Any,
    settings: &[Setting::new("text", "Script", Kind::Pig, "The statements, each ending with `;`.").required()],
    is_sink: true,
    ..Operator::new("pig", "Pig script", Category::Code, Body::Cells)
};

/// Whether a script has a `STORE relation INTO`. Elsewhere the word may be a name, or in a text or a comment.
pub fn has_store_statement(script: &str) -> bool {
    let Ok(mut cursor) = Cursor::new(script, Dialect::Pig) else { return false };
    // For each bracket that is open, whether `STORE` came before it.
    let mut brackets = Vec::new();
    while cursor.kind() != TokenKind::End {
        let ends_relation = match cursor.advance() {
            "(" => {
                brackets.push(false);
                false
            }
            ")" => brackets.pop().unwrap_or_default(),
            word if !word.eq_ignore_ascii_case("STORE") => false,
            _ if cursor.eat("(") => {
                brackets.push(true);
                false
            }
            _ => cursor.written(1).eq_ignore_ascii_case("INTO") && cursor.name().is_ok(),
        };
        if ends_relation && cursor.is("INTO") {
            return true;
        }
    }
    false
}
