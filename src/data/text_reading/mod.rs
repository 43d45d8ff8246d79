//! Numbers and times, read from text as machines, people and spreadsheets write them.

mod digits;
mod evidence;
mod number;
mod same_day;
mod spelled_time;
#[cfg(test)]
mod tests;
mod time;
mod time_search;
mod zone_names;

pub use digits::short_whole;
pub use evidence::{Evidence, is_long_id};
pub use number::read_number;
pub use spelled_time::{is_weekday, month as month_number};
pub use time::TimeReader;
pub use time_search::{find_clock, find_time};

/// Why a text gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    /// It is not of that type: the value is null, and counted.
    Unfit,
    /// It can be read two ways and the `Reading` is unsettled: the run stops and names the cause.
    Ambiguous,
}
