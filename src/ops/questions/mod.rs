//! The questions that the window offers on a source, beside those of single operators.

mod activity;
mod conversion;
mod revenue;
mod traffic;

use super::{Cell, Template};

/// In the order that they are offered in.
pub static QUESTIONS: &[&[Template]] =
    &[activity::QUESTIONS, traffic::QUESTIONS, conversion::QUESTIONS, revenue::QUESTIONS];

/// The cell that ends a list of values: it ranks them by `column`, and draws them.
fn ranked(id: &str, column: &str) -> Cell {
    Cell::new(id, "sort").with("by", vec![format!("{column} DESC")]).with("show", "Chart")
}
