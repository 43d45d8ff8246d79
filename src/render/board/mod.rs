//! A board: the views that its tiles need, which run as one plan, and what each tile then shows.

mod charts;
mod content;
mod headline;
mod list;
mod page;
mod page_chart;
mod query;
mod ranking;
mod shown;
mod strays;
#[cfg(all(test, feature = "gui"))]
mod tests;
mod tile;
mod trend;
mod usual_days;
mod warnings;

pub use content::{Change, Headline, List, ListRow, TileBody, TileContent};
pub(super) use query::is_total;
pub use query::{BoardQuery, Results};
pub use shown::ShownBoard;
pub use usual_days::UsualDays;
