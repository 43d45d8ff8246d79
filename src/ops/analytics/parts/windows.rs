//! Which periods an event counts in: its own, or with a span, each whose trailing window holds it.

use std::ops::Range;
use std::sync::Arc;

use super::TimeRange;
use crate::data::{Calendar, Column, DAY, Error, Field, Interval, Number, Periods, Result, Tally, Type, Value};
use crate::expr::{Env, Expr, Kernel};
use crate::ops::{Builder, Relation, Settings};

/// The most periods in one series.
pub const MOST_PERIODS: i64 = 1_000_000;

pub fn too_many_periods() -> Error {
    Error::usage(format!("the result would have more than {MOST_PERIODS} periods")).with_help(
        "use a longer step or a shorter time range, and look for stray times with `min(time)` and `max(time)`",
    )
}

#[derive(Clone, Debug, Hash)]
pub struct PeriodWindows {
    pub periods: Periods,
    pub range: TimeRange,
    pub span: Option<Interval>,
}

impl PeriodWindows {
    /// From the settings `step`, `since`, `until` and `span`.
    pub fn read(settings: &Settings, env: &Env) -> Result<Self> {
        let step: Interval = settings.read("step", str::parse)?;
        let span = settings.read_optional("span", |text| read_span(text, step))?;
        Ok(Self { periods: Periods { step, zone: env.zone.clone() }, range: TimeRange::read(settings, env)?, span })
    }

    /// The times that a period's value covers.
    pub fn of(&self, period: i64, calendar: &mut Calendar) -> Range<i64> {
        let end = calendar.start(period + 1).min(self.range.end.unwrap_or(i64::MAX));
        match self.span {
            Some(span) => calendar.before(end, span)..end,
            None => calendar.start(period).max(self.range.start.unwrap_or(i64::MIN))..end,
        }
    }

    /// Keeps the rows that count in some period. Gives each one's period or, with a span, its first and its last.
    pub fn place(&self, builder: &mut Builder, rows: &mut Relation, time: &Field) -> Vec<Field> {
        let range = if self.span.is_some() { self.range.without_start() } else { self.range };
        builder.filter(rows, range.condition(time));
        let not_before = self.range.start.unwrap_or(i64::MIN);
        let first =
            Expr::kernel(PeriodOf { periods: self.periods.clone(), not_before }, vec![Expr::field(time)], Type::Number);
        let mut periods = vec![builder.compute(rows, "period", first)];
        if let Some(span) = self.span {
            let args = vec![Expr::field(time), Expr::field(&periods[0])];
            periods.push(builder.compute(
                rows,
                "#last",
                Expr::kernel(LastWindow(self.clone(), span), args, Type::Number),
            ));
            builder.filter(rows, [Expr::field(&periods[1]).present()]);
        }
        periods
    }
}

pub fn read_span(text: &str, step: Interval) -> Result<Interval> {
    const MOST_STEPS: i64 = 10_000;
    let span: Interval = text.parse()?;
    if span.elapsed() / step.elapsed() > MOST_STEPS {
        return Err(
            Error::usage(format!("the span is more than {MOST_STEPS} steps long")).with_help("use a longer step")
        );
    }
    Ok(span)
}

/// The number of the period that holds `time`.
pub fn period_of(time: &Field, periods: &Periods) -> Expr {
    Expr::kernel(PeriodOf { periods: periods.clone(), not_before: i64::MIN }, vec![Expr::field(time)], Type::Number)
}

/// Turns a field of period numbers into their names.
pub fn label_periods(builder: &mut Builder, rows: &mut Relation, name: &str, periods: &Periods) -> Result<()> {
    let numbers = Expr::field(&rows.schema.resolve(name)?);
    let labels = builder.compute(rows, name, Expr::kernel(Label(periods.clone()), vec![numbers], periods.label_type()));
    rows.schema.set(labels);
    Ok(())
}

#[derive(Debug, Hash)]
struct PeriodOf {
    periods: Periods,
    not_before: i64,
}

impl Kernel for PeriodOf {
    fn call(&self, args: &[Arc<Column>], _: usize, _: &mut Tally) -> Result<Column> {
        let mut calendar = self.periods.calendar();
        let first = if self.not_before == i64::MIN { i64::MIN } else { calendar.period(self.not_before) };
        Ok(Column::Number(calendar.periods(args[0].times(), |period| Number::Int(period.max(first)))))
    }
}

#[derive(Debug, Hash)]
struct Label(Periods);

impl Kernel for Label {
    fn call(&self, args: &[Arc<Column>], _: usize, _: &mut Tally) -> Result<Column> {
        let mut calendar = self.0.calendar();
        let mut labels = Column::empty(self.0.label_type());
        for period in args[0].numbers() {
            labels.push(&period.and_then(Number::as_int).map_or(Value::Null, |period| calendar.label(period)));
        }
        Ok(labels)
    }
}

/// From a time and its first period, the last period whose window holds it, or null if none does.
#[derive(Debug, Hash)]
struct LastWindow(PeriodWindows, Interval);

impl LastWindow {
    /// The answer, and other times that have the same one.
    fn search(&self, time: i64, first: i64, calendar: &mut Calendar) -> (Option<i64>, Range<i64>) {
        let Self(windows, span) = self;
        let furthest = time + span.elapsed() / 30 * 31 + DAY;
        let furthest = windows.range.end.map_or(furthest, |end| furthest.min(end - 1));
        let mut holds = first - 1;
        let mut misses = calendar.period(furthest) + 1;
        let mut alike = i64::MIN..i64::MAX;
        while misses - holds > 1 {
            let middle = holds.midpoint(misses);
            match windows.of(middle, calendar).start {
                start if start <= time => (holds, alike.start) = (middle, start),
                start => (misses, alike.end) = (middle, start),
            }
        }
        // No window was seen to start later only if the search ran to its limit, which later times may raise.
        alike.end = if alike.end == i64::MAX { time + 1 } else { alike.end };
        ((holds >= first).then_some(holds), alike)
    }
}

impl Kernel for LastWindow {
    fn call(&self, args: &[Arc<Column>], _: usize, _: &mut Tally) -> Result<Column> {
        let mut calendar = self.0.periods.calendar();
        let mut known_first = 0;
        let mut known = (None, 0..0);
        let last = args[0].times().iter().zip(args[1].numbers()).map(|(time, first)| {
            let time = (*time)?;
            let first = (*first)?.as_int()?;
            if first != known_first || !known.1.contains(&time) {
                known_first = first;
                known = self.search(time, first, &mut calendar);
            }
            known.0.map(Number::Int)
        });
        Ok(Column::Number(last.collect()))
    }
}
