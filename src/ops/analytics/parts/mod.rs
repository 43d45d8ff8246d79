//! What the analytics cells are built from. All of it expands to the engine's general steps.

mod annotations;
mod attach;
mod events;
mod extent;
mod fields;
mod input_coverage;
mod journey;
mod measure;
mod period_set;
mod statistics;
mod tabulate;
mod time_range;
mod timeline;
mod unfold;
mod windows;

pub use annotations::{annotated, check_annotations};
pub use attach::attach;
pub use events::{Events, present, role};
pub use extent::CoveredTimes;
pub use fields::{add_field, add_window_fields, keep_fields, order_by, summarise, type_of};
pub use input_coverage::InputCoverage;
pub use journey::{Journey, JourneyRows, follow};
pub use measure::PeriodMeasure;
pub use period_set::{PeriodSet, period_set};
pub use tabulate::{AsCounted, TableColumns, TableFiller, TableWriter, float, int, number, tabulate};
pub use time_range::{TimeRange, day};
pub use timeline::{Timeline, TimelineColumn, act_on_partial};
pub use unfold::{EachPeriod, Unfold, unfold};
pub use windows::{PeriodWindows, label_periods, period_of, read_span};
