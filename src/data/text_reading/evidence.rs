//! Settles a field's decimal mark and day order from the values that can be read only one way.

use super::number::Written;
use super::spelled_time::{Numeric, Spelled};
use super::{Unread, digits};
use crate::data::{DAY, DayOrder, DecimalMark, Looks, Reading, days_from_civil};

/// How many values allow only the first of two readings, only the second, or both with different results.
#[derive(Clone, Copy, Debug, Default)]
struct Votes {
    only: [u64; 2],
    ambiguous: u64,
}

impl Votes {
    fn add<T: PartialEq>(&mut self, first: Option<T>, second: Option<T>) {
        match (first, second) {
            (Some(_), None) => self.only[0] += 1,
            (None, Some(_)) => self.only[1] += 1,
            (first, second) => self.ambiguous += u64::from(first != second),
        }
    }

    /// A rare slip does not unsettle a field, but a mixture does.
    fn winner<T>(self, [first, second]: [T; 2]) -> Option<T> {
        const OUTVOTED: u64 = 50;
        let [for_first, for_second] = self.only;
        (for_first > for_second * OUTVOTED).then_some(first).or((for_second > for_first * OUTVOTED).then_some(second))
    }

    fn is_silent(self) -> bool {
        self.only == [0, 0]
    }
}

const ORDERS: [DayOrder; 3] = [DayOrder::DayFirst, DayOrder::MonthFirst, DayOrder::YearFirst];

/// A log that runs through midnight has no pause in the true order of its dates' parts, and a month's in any other.
#[derive(Clone, Copy, Debug, Default)]
struct Pauses {
    times: u64,
    /// For each of `ORDERS`.
    last: [Option<i64>; 3],
    longest: [u64; 3],
}

impl Pauses {
    fn add(&mut self, spelled: &Spelled) {
        let Some(clock) = spelled.time else { return };
        for ((order, last), longest) in ORDERS.iter().zip(&mut self.last).zip(&mut self.longest) {
            let time = spelled.date(*order).ok().map(|date| i64::from(date) * DAY + clock);
            let pause = time.map_or(u64::MAX, |time| time.abs_diff(last.replace(time).unwrap_or(time)));
            *longest = pause.max(*longest);
        }
        self.times += 1;
    }

    fn order(self) -> Option<DayOrder> {
        const FEWEST_TIMES: u64 = 8;
        // Records from one day of each month are common, and from one day of each year are not.
        let longest = |order| if order == DayOrder::YearFirst { 3 * DAY } else { DAY / 2 } as u64;
        let mut unbroken = ORDERS.into_iter().zip(self.longest).filter(|(order, pause)| *pause <= longest(*order));
        let (order, _) = unbroken.next()?;
        (self.times >= FEWEST_TIMES && unbroken.next().is_none()).then_some(order)
    }
}

/// Gathers what a field's values say about how it is to be read.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    values: u64,
    numbers: u64,
    /// Those of the numbers that are dates, such as 20260105.
    compact_dates: u64,
    has_long_ids: bool,
    times: u64,
    has_time_of_day: bool,
    point_or_comma: Votes,
    day_or_month: Votes,
    pauses: Pauses,
    dotted_dates: bool,
    /// As sets of bits, the numbers seen first and last in dates such as `25-03-04`.
    outer_numbers: [u128; 2],
}

impl Evidence {
    pub fn observe(&mut self, text: &[u8]) {
        if matches!(text.trim_ascii(), b"" | b"-") {
            return;
        }
        self.values += 1;
        if let Some(number) = Written::parse(text)
            && let (point, comma) = (number.value('.'), number.value(','))
            && point.or(comma).is_some()
        {
            self.numbers += 1;
            self.compact_dates += u64::from(is_compact_date(text.trim_ascii()));
            self.has_long_ids |= is_long_id(text);
            self.point_or_comma.add(point, comma);
        } else if let Some(time) = Spelled::parse(text)
            && time.date(DayOrder::Unsettled) != Err(Unread::Unfit)
        {
            self.times += 1;
            self.has_time_of_day |= time.time.is_some();
            self.day_or_month.add(time.date(DayOrder::DayFirst).ok(), time.date(DayOrder::MonthFirst).ok());
            if time.has_open_order() {
                self.pauses.add(&time);
            }
            if let Some(Numeric { first, short_year, dotted }) = time.numeric() {
                self.dotted_dates |= dotted;
                if let Some(last) = short_year {
                    self.outer_numbers[0] |= 1 << first;
                    self.outer_numbers[1] |= 1 << last;
                }
            }
        }
    }

    /// `usual_mark` is what the file's kind suggests: a comma in a semicolon-separated file.
    pub fn reading(&self, usual_mark: DecimalMark) -> Reading {
        let looks = match self.values {
            0 => Looks::Unknown,
            values if self.numbers * 2 > values => Looks::Number,
            values if self.times * 2 > values => Looks::Time,
            _ => Looks::Words,
        };
        let undecided = if self.point_or_comma.is_silent() { usual_mark } else { DecimalMark::Unsettled };
        let decimal_mark = self.point_or_comma.winner([DecimalMark::Point, DecimalMark::Comma]).unwrap_or(undecided);
        let whole_days = match looks {
            Looks::Time => !self.has_time_of_day,
            Looks::Number => self.compact_dates == self.numbers,
            Looks::Unknown | Looks::Words => false,
        };
        Reading {
            looks,
            decimal_mark,
            day_order: self.day_order(),
            whole_days,
            long_ids: self.has_long_ids,
            ..Reading::default()
        }
    }

    fn day_order(&self) -> DayOrder {
        let [firsts, lasts] = self.outer_numbers.map(u128::count_ones);
        if let Some(order) = self.pauses.order() {
            return order;
        }
        match self.day_or_month.winner([DayOrder::DayFirst, DayOrder::MonthFirst]) {
            // A last number that changes more than the first is no year: these dates start with theirs.
            Some(DayOrder::DayFirst) if lasts > firsts => DayOrder::Unsettled,
            Some(order) => order,
            // Nobody who writes dates with points puts the month first.
            None if self.dotted_dates && self.day_or_month.is_silent() && lasts <= firsts => DayOrder::DayFirst,
            None => DayOrder::Unsettled,
        }
    }

    /// Whether it saw values that can be read two ways and nothing that settles them, so that reading on may help.
    pub fn is_unsettled(&self) -> bool {
        let open = |votes: Votes| votes.ambiguous > 0 && votes.is_silent();
        open(self.point_or_comma) || open(self.day_or_month) && self.pauses.order().is_none()
    }
}

/// Whether it is a whole number too long for 64 bits.
pub fn is_long_id(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let fits = || str::from_utf8(text).is_ok_and(|text| text.parse::<i64>().is_ok());
    digits.len() > 18 && digits.iter().all(u8::is_ascii_digit) && !fits()
}

fn is_compact_date(text: &[u8]) -> bool {
    let (date @ 19_000_101..=21_991_231, []) = digits::leading(text) else { return false };
    text.len() == 8 && days_from_civil((date / 10_000) as i32, (date / 100 % 100) as u8, (date % 100) as u8).is_some()
}
