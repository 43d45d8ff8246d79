//! Showing results: the charts of a cell, and the HTML report of a notebook.

mod markdown;
mod report;
mod subject;
#[cfg(test)]
mod tests;

pub use report::report;
pub use subject::CellCharts;
