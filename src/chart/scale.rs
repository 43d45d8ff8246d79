//! What the places along an axis mean, and which of them get a label.

use jiff::civil::DateTime;

use super::scene::Extent;
use super::spelling;
use crate::data::{Clock, DAY, Field, Number, NumberFormat, SECOND, Zone, days_from_civil};

const DAY_SECONDS: i64 = DAY / SECOND;

#[derive(Clone, Debug, PartialEq)]
pub enum Scale {
    Number,
    /// A number with no labels between the whole ones.
    Whole,
    /// A number in a field's own format, such as money.
    Formatted(NumberFormat),
    /// A share of 1.
    Percent,
    /// Seconds since 1970, each at the midnight of UTC that starts a date.
    Date,
    /// Seconds since 1970.
    Time(Zone),
    /// Places 0, 1, 2…, each with a name.
    Categories(Vec<String>),
}

impl Scale {
    /// For the numbers of a field.
    pub fn of_field(field: &Field) -> Self {
        field.reading.format.map_or(Self::Number, Self::Formatted)
    }

    pub fn date_place(days: i32) -> f64 {
        (i64::from(days) * DAY_SECONDS) as f64
    }

    pub fn time_place(micros: i64) -> f64 {
        micros as f64 / SECOND as f64
    }

    pub fn is_calendar(&self) -> bool {
        matches!(self, Self::Date | Self::Time(_))
    }

    pub fn micros(place: f64) -> i64 {
        (place * SECOND as f64).round() as i64
    }

    /// The zone in which the places of a calendar axis are read.
    pub fn zone(&self) -> &Zone {
        static UTC: Zone = Zone::UTC;
        if let Self::Time(zone) = self { zone } else { &UTC }
    }

    fn civil(&self, place: f64) -> DateTime {
        self.zone().rules().to_datetime(Zone::timestamp(Self::micros(place)))
    }

    /// A place in full, for a tooltip.
    pub fn spell(&self, place: f64) -> String {
        match self {
            Self::Number | Self::Whole => spelling::number(place),
            Self::Formatted(format) => spelling::formatted(Number::Float(place), *format),
            Self::Percent => spelling::percent(place),
            Self::Date => self.civil(place).strftime("%a %-d %b %Y").to_string(),
            Self::Time(_) => self.civil(place).strftime("%a %-d %b %Y, %H:%M:%S%.f").to_string(),
            Self::Categories(names) => names.get(place as usize).cloned().unwrap_or_default(),
        }
    }

    /// A value where there is little room, as on a bar.
    pub fn spell_briefly(&self, place: f64) -> String {
        match self {
            Self::Formatted(format) if place.abs() >= 1e6 => {
                spelling::with_symbols(&spelling::short_number(format.scaled(place)), *format)
            }
            Self::Number | Self::Whole if place.abs() >= 1e6 || place.abs() < 100.0 => spelling::short_number(place),
            Self::Number | Self::Whole => spelling::number(place.round()),
            _ => self.spell(place),
        }
    }

    /// Round places within `extent`, no more than about `most`, with their labels.
    pub fn ticks(&self, extent: Extent, most: usize) -> Vec<(f64, String)> {
        let least_step = (extent[1] - extent[0]) / most.max(1) as f64;
        let at_steps = |step: f64, label: &dyn Fn(f64) -> String| {
            let multiples = (extent[0] / step - 1e-9).ceil() as i64..=(extent[1] / step + 1e-9).floor() as i64;
            multiples.take(2 * most + 2).map(|index| index as f64 * step).map(|place| (place, label(place))).collect()
        };
        match self {
            Self::Number => at_steps(round_step(least_step), &|place| number_label(place, extent)),
            Self::Whole => at_steps(round_step(least_step).max(1.0), &|place| number_label(place, extent)),
            Self::Formatted(format) => at_steps(round_step(least_step), &|place| {
                let digits = number_label(format.scaled(place), extent.map(|end| format.scaled(end)));
                spelling::with_symbols(&digits, *format)
            }),
            Self::Percent => at_steps(round_step(least_step), &|place| spelling::number(place * 100.0) + "%"),
            Self::Date => self.calendar_ticks(extent, least_step.max(DAY_SECONDS as f64)),
            Self::Time(_) => self.calendar_ticks(extent, least_step),
            Self::Categories(names) => {
                let shown = names.iter().enumerate().step_by((least_step - 1e-9).ceil().max(1.0) as usize);
                let places = shown.map(|(index, name)| (index as f64, name.clone()));
                places.filter(|(place, _)| (extent[0]..=extent[1]).contains(place)).collect()
            }
        }
    }

    fn calendar_ticks(&self, [start, end]: Extent, least_step: f64) -> Vec<(f64, String)> {
        const HOUR: i64 = 3600;
        const WITHIN_DAY: [i64; 12] = [1, 5, 15, 30, 60, 300, 900, 1800, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR];
        /// 1970-01-05 was a Monday.
        const MONDAY: i64 = 4 * DAY_SECONDS;
        let mut clock = Clock::new(self.zone());
        let [first, last] = [start, end].map(|place| self.civil(place));
        let steps = WITHIN_DAY.into_iter().chain([1, 2, 7, 14].map(|days| days * DAY_SECONDS));
        let step = steps.into_iter().find(|step| *step as f64 >= least_step);
        let wall_seconds: Vec<i64> = if let Some(step) = step {
            let wall = |time: DateTime| time.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_secs();
            let indices = (wall(first) - MONDAY).div_euclid(step)..=(wall(last) - MONDAY).div_euclid(step);
            indices.map(|index| MONDAY + index * step).collect()
        } else {
            let least_months = least_step / (30.5 * DAY_SECONDS as f64);
            let within_year = [1, 2, 3, 6].into_iter().find(|months| f64::from(*months) >= least_months);
            let months = within_year.unwrap_or(12 * round_step(least_months / 12.0).max(1.0) as i32);
            let month = |time: DateTime| i32::from(time.year()) * 12 + i32::from(time.month()) - 1;
            let firsts = (month(first)..=month(last)).filter(|month| month % months == 0);
            let dates = firsts.filter_map(|month| days_from_civil(month / 12, (month % 12 + 1) as u8, 1));
            dates.map(|days| i64::from(days) * DAY_SECONDS).collect()
        };
        let mut places: Vec<f64> =
            wall_seconds.iter().map(|wall| Self::time_place(clock.absolute(wall * SECOND))).collect();
        places.retain(|place| (start..=end).contains(place));
        places.dedup();
        let mut year_shown = None;
        let label = |place: f64| {
            let time = self.civil(place);
            let is_new_year = year_shown.replace(time.year()) != Some(time.year());
            let is_midnight = time.time() == jiff::civil::Time::midnight();
            let format = match step {
                None if least_step > 183.0 * DAY_SECONDS as f64 => "%Y",
                None if is_new_year => "%b %Y",
                None => "%b",
                Some(DAY_SECONDS..) if is_new_year => "%-d %b %Y",
                Some(step) if step >= DAY_SECONDS || is_midnight => "%-d %b",
                Some(60..) if is_new_year => "%-d %b %H:%M",
                Some(60..) => "%H:%M",
                Some(_) => "%H:%M:%S",
            };
            (place, time.strftime(format).to_string())
        };
        places.into_iter().map(label).collect()
    }
}

/// The least of 1, 2 or 5 times a power of ten that is at least `least`.
pub fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|step| *step >= least).unwrap_or(10.0 * power)
}

/// All labels of an axis share a suffix, and have none if that would blur them.
fn number_label(place: f64, [least, most]: Extent) -> String {
    let largest = least.abs().max(most.abs());
    let (unit, suffix) = spelling::magnitude(largest);
    if place == 0.0 || largest < 1e4 || most - least < unit / 10.0 {
        return spelling::number(place);
    }
    spelling::number(place / unit) + suffix
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: &Scale, extent: Extent, most: usize) -> Vec<String> {
        scale.ticks(extent, most).into_iter().map(|(_, label)| label).collect()
    }

    fn place(time: &str) -> f64 {
        time.parse::<jiff::Timestamp>().unwrap().as_second() as f64
    }

    #[test]
    fn numbers_get_round_labels() {
        assert_eq!(labels(&Scale::Number, [0.0, 42_000.0], 5), ["0", "10k", "20k", "30k", "40k"]);
        assert_eq!(labels(&Scale::Number, [-0.1, 0.3], 5), ["-0.1", "0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels(&Scale::Whole, [0.0, 2.0], 8), ["0", "1", "2"]);
    }

    #[test]
    fn dates_are_labelled_at_mondays_months_and_years() {
        let between = |start: &str, end: &str| [start, end].map(|date| place(&format!("{date}T00:00Z")));
        assert_eq!(
            labels(&Scale::Date, between("2025-12-20", "2026-01-10"), 4),
            ["22 Dec 2025", "29 Dec", "5 Jan 2026"]
        );
        assert_eq!(
            labels(&Scale::Date, between("2025-10-15", "2026-02-10"), 5),
            ["Nov 2025", "Dec", "Jan 2026", "Feb"]
        );
        assert_eq!(labels(&Scale::Date, between("1999-06-01", "2026-01-01"), 3), ["2000", "2010", "2020"]);
    }

    #[test]
    fn hours_follow_the_wall_clock_through_a_change_of_offset() {
        let scale = Scale::Time(Zone::named("America/New_York").unwrap());
        let ticks = scale.ticks([place("2026-03-08T05:00Z"), place("2026-03-08T17:00Z")], 2);
        assert_eq!(ticks[0], (place("2026-03-08T05:00Z"), "8 Mar".into()));
        assert_eq!(ticks[1], (place("2026-03-08T10:00Z"), "06:00".into()));
    }
}
