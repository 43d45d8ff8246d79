//! Showing results: the charts of a cell, and a notebook as an HTML report or a workbook.

pub mod board;
#[cfg(feature = "gui")]
mod board_workbook;
mod coverage;
#[cfg(feature = "gui")]
pub mod explain;
mod headings;
mod html;
mod lineage;
mod markdown;
mod picture;
#[cfg(feature = "gui")]
pub mod png;
#[cfg(test)]
mod ranking_tests;
mod report;
mod results;
mod subject;
#[cfg(test)]
mod tests;
mod workbook;

pub use picture::{PictureFormat, picture};
pub use report::{preview_html, report, table_html};
pub use results::{shown_wires, sort_cell};
pub use subject::CellCharts;
pub use workbook::workbook;
#[cfg(feature = "gui")]
pub use {board_workbook::board_workbook, results::context_of, workbook::grid_csv};
