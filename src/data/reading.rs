//! How a text field is to be read where something needs a number, a time or an order from it.

use serde::{Deserialize, Serialize};

use super::NumberFormat;

/// What most of a field's sampled values are. It informs forms and sort order, and never changes a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Looks {
    /// Nothing was sampled: numbers sort as numbers, before all other text.
    #[default]
    Unknown,
    Number,
    Time,
    /// Sorts byte by byte.
    Words,
}

/// Settles values such as `1,234`, which are a number either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DecimalMark {
    #[default]
    Point,
    Comma,
    /// The data does not say, so such a value is an error.
    Unsettled,
}

/// Settles dates such as `03/04/2025`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DayOrder {
    DayFirst,
    MonthFirst,
    /// The data does not say, so such a date is an error.
    #[default]
    Unsettled,
    /// As in `26/03/04`.
    YearFirst,
}

/// The type that other dialects of SQL would give a computed number or text, where that changes what it can do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Subtype {
    #[default]
    None,
    /// The difference of two times or two dates, which counts units of so many seconds.
    Duration(u32),
    /// A constant text such as `7 days`.
    Interval,
    /// A list whose positions count from 1, as those of SQL do.
    List,
    /// A list whose positions count from 0, as those of JSON in a file do.
    JsonList,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reading {
    pub looks: Looks,
    pub decimal_mark: DecimalMark,
    pub day_order: DayOrder,
    /// Whether its sampled times are all dates with no time of day, so that subtracting them gives days.
    /// Numbers such as 20260105 may be.
    #[serde(default)]
    pub whole_days: bool,
    /// Whether it was seen to hold whole numbers too long for 64 bits, which only text keeps exactly.
    #[serde(default)]
    pub long_ids: bool,
    #[serde(skip)]
    pub subtype: Subtype,
    /// How its numbers are shown. It is here so that it follows the values through renames, joins and sums.
    #[serde(skip)]
    pub format: Option<NumberFormat>,
}

impl Reading {
    /// The reading of a column that holds the values of both.
    pub fn shared_with(self, other: Self) -> Self {
        fn agreed<T: PartialEq>(left: T, right: T, otherwise: T) -> T {
            if left == right { left } else { otherwise }
        }
        Self {
            looks: agreed(self.looks, other.looks, Looks::Unknown),
            decimal_mark: agreed(self.decimal_mark, other.decimal_mark, DecimalMark::Unsettled),
            day_order: agreed(self.day_order, other.day_order, DayOrder::Unsettled),
            whole_days: self.whole_days && other.whole_days,
            long_ids: self.long_ids || other.long_ids,
            subtype: agreed(self.subtype, other.subtype, Subtype::None),
            format: agreed(self.format, other.format, None),
        }
    }
}
