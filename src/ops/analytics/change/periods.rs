//! The two periods that are compared, as they are named or else as the data suggests.

use std::ops::Range;

use crate::data::{Clock, DAY, Error, Field, Interval, Periods, Result, SECOND, Unit, Value, Zone};
use crate::expr::Expr;
use crate::ops::analytics::parts::{TimeRange, day, role, summarise};
use crate::ops::{Builder, Relation, Settings};

pub const PERIOD_NAMES: [&str; 2] = ["before", "after"];
const HOUR: i64 = 3600 * SECOND;

/// Before, then after.
#[derive(Clone, Debug, Hash)]
pub struct ComparedPeriods(pub [Range<i64>; 2]);

impl ComparedPeriods {
    /// `None` if they depend on data that may not be read yet.
    pub fn read(builder: &mut Builder, settings: &Settings, rows: &Relation) -> Result<Option<Self>> {
        let zone = &builder.env().zone;
        let [before, after] = PERIOD_NAMES.map(|key| named(builder, settings, key));
        let periods = match (before?, after?) {
            (Some(before), Some(after)) => [before, after],
            (before, after) => {
                let Some((data, earliest)) = times_of(builder, settings, rows.clone())? else { return Ok(None) };
                let after = after.unwrap_or_else(|| latest(&data, zone));
                [before.unwrap_or_else(|| period_before(&after, earliest, zone)), after]
            }
        };
        if periods[0].start < periods[1].end && periods[1].start < periods[0].end {
            let [before, after] = periods.each_ref().map(|period| period_label(period, zone));
            let error = Error::usage(format!("the periods overlap: {before} and {after}"));
            return Err(error.with_help("end the first before the second starts").in_setting("before"));
        }
        Ok(Some(Self(periods)))
    }

    /// For each period, whether `time` is in it.
    pub fn conditions(&self, time: &Field) -> Vec<Expr> {
        let range = |period: &Range<i64>| TimeRange { start: Some(period.start), end: Some(period.end) };
        self.0.iter().filter_map(|period| range(period).condition(time)).collect()
    }

    /// How many times as long the second is as the first. A change of the clocks makes no difference to days.
    pub fn length_ratio(&self) -> f64 {
        let [before, after] = self.0.each_ref().map(|period| period.end - period.start);
        let slack = if before >= DAY - HOUR { HOUR } else { SECOND };
        if (before - after).abs() <= slack { 1.0 } else { after as f64 / before as f64 }
    }
}

fn named(builder: &Builder, settings: &Settings, key: &str) -> Result<Option<Range<i64>>> {
    let wrong =
        |message: &str, help: &str| Err(Error::usage(format!("`{key}` {message}")).with_help(help).in_setting(key));
    match settings.each(key, |text| day(text, builder.env()))?[..] {
        [] => Ok(None),
        [(start, end)] if end - start == 1 => wrong("is a single moment", "name a day, or the first and the last time"),
        [(start, end)] => Ok(Some(start..end)),
        [(start, _), (_, end)] if start < end => Ok(Some(start..end)),
        [_, _] => wrong("ends before it starts", "swap its ends"),
        _ => wrong("has more than two days", "name one day, or the first and the last"),
    }
}

/// From the first to the last time of the rows within `since` and `until`, and the time that `before` may reach back
/// to. The notebook's range does not limit that, just as it does not limit the period that a board compares with.
fn times_of(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Option<(Range<i64>, i64)>> {
    let time = role(builder, settings, &mut rows, "time")?;
    let range = TimeRange::read(settings, builder.env())?;
    let is_notebooks = range.start == builder.filters.filters.range(builder.env())?.start;
    builder.filter(&mut rows, if is_notebooks { range.without_start() } else { range }.condition(&time));
    let within = range.condition(&time).map_or(Expr::field(&time), |is_in| Expr::field(&time).only_where(is_in));
    let within = builder.compute(&mut rows, "#within", within);
    rows.schema.set(time);
    rows.schema.set(within);
    let ends = ["min(`#within`) AS opening", "max(`#within`) AS closing", "min(time) AS earliest"];
    let ends = summarise(builder, rows, &[], &ends)?;
    match builder.evaluate(ends, 1)?.map(|rows| &rows[0][..]) {
        None => Ok(None),
        Some([Value::Time(first), Value::Time(last), Value::Time(earliest)]) => {
            let second = |time: &i64| time.div_euclid(SECOND) * SECOND;
            Ok(Some((second(first)..second(last) + SECOND, second(earliest))))
        }
        Some(_) => Err(Error::run("there are no events to compare").with_help("widen the time range, or filter less")),
    }
}

/// The last whole week if the data has two, or else its last whole day if it has two, or else its second half.
fn latest(data: &Range<i64>, zone: &Zone) -> Range<i64> {
    let mut clock = Clock::new(zone);
    let first = clock.date(data.start - HOUR - 1) + 1;
    let past = clock.date(data.end + HOUR);
    match [7, 1].into_iter().find(|days| past - first >= 2 * days) {
        Some(days) => clock.start_of(past - days)..clock.start_of(past),
        None => data.end - ((data.end - data.start) / SECOND / 2).max(1) * SECOND..data.end,
    }
}

/// An earlier period as long as `period`. If the data reaches back that far, a short one has the same days of the
/// week, or else the same times of day.
pub fn period_before(period: &Range<i64>, data_start: i64, zone: &Zone) -> Range<i64> {
    const LONGEST_BY_WEEKS: i64 = 14;
    let length = period.end - period.start;
    let days = ((length - HOUR + DAY - 1) / DAY).max(1);
    let mut calendar = Periods { step: Interval { count: 1, unit: Unit::Day }, zone: zone.clone() }.calendar();
    let mut earlier_by = |count| {
        let interval = Interval { count, unit: Unit::Day };
        calendar.before(period.start, interval)..calendar.before(period.end, interval)
    };
    let weeks = (days <= LONGEST_BY_WEEKS).then_some((days + 6) / 7 * 7);
    let mut aligned = weeks.into_iter().chain([days]).map(&mut earlier_by);
    let fits = |earlier: &Range<i64>| earlier.start + HOUR >= data_start && earlier.end <= period.start;
    aligned.find(fits).unwrap_or(period.start - length..period.start)
}

/// The first and the last day or time of a period, as settings have them.
pub fn period_ends(period: &Range<i64>, zone: &Zone) -> Vec<String> {
    let mut clock = Clock::new(zone);
    let [first, past] = [period.start, period.end].map(|time| clock.date(time));
    let is_whole_days = (clock.start_of(first)..clock.start_of(past)) == *period;
    let ends = match is_whole_days {
        true => [first, past - 1].map(Value::Date),
        false => [period.start, period.end - 1].map(Value::Time),
    };
    let mut ends = Vec::from(ends.map(|end| end.to_text(zone)));
    ends.dedup();
    ends
}

pub fn period_label(period: &Range<i64>, zone: &Zone) -> String {
    period_ends(period, zone).join(" to ").replace(".999999", "")
}
