//! From events to each series' totals, or to its users. All the series share one pass.

use super::SegmentSeries;
use super::metrics::Metrics;
use crate::data::{Error, Field, Interval, Result, Value};
use crate::expr::{self, Expr, quote_field};
use crate::ops::analytics::parts::{EachPeriod, Events, InputCoverage, PeriodMeasure, PeriodWindows, TimelineColumn};
use crate::ops::analytics::parts::{period_set, read_span, summarise, unfold};
use crate::ops::{Builder, Relation, Settings};

/// The events of every series.
pub struct Chosen {
    pub series: Vec<SeriesEvents>,
    pub input_coverage: InputCoverage,
}

pub struct SeriesEvents {
    rows: Relation,
    time: Field,
    group: Option<Field>,
    /// Set if users are counted.
    user: Option<Field>,
    measure: String,
    /// The setting that the measure is in.
    setting: &'static str,
    pub own_span: Option<Interval>,
    /// Whether the whole range is one period, which its rows then need no number for.
    is_whole: bool,
}

impl Chosen {
    /// `step` is `None` for the whole range.
    pub fn new(
        builder: &mut Builder,
        settings: &Settings,
        rows: Relation,
        metrics: &Metrics,
        step: Option<Interval>,
    ) -> Result<Self> {
        let env = builder.env();
        let in_series = |error: Error| error.in_setting("series");
        let name = |series: &SegmentSeries| match metrics.is_plain {
            true => Ok(series.event.clone()),
            false => expr::substitute(&series.event, env).map_err(in_series),
        };
        let names = metrics.series.iter().map(name).collect::<Result<Vec<_>>>()?;
        let mut events = Events::choose(builder, settings, rows, &Vec::from_iter(names.iter().map(String::as_str)))?;
        let group = events.group(builder, settings)?;
        // With one event, every row that is left has it.
        let matches = if names.len() > 1 { events.matches.clone() } else { vec![None] };

        // The rows that lack a user are counted once, however many series leave them out.
        let all_rows = events.rows.clone();
        let counts_users = |series: &SegmentSeries| series.unique || settings.flag("per_user");
        let of_users = metrics.series.iter().zip(&matches).filter(|(series, _)| counts_users(series));
        let of_users: Vec<Option<Expr>> = of_users.map(|(_, test)| test.clone()).collect();
        let mut user = None;
        if !of_users.is_empty() {
            builder.filter(&mut events.rows, of_users.into_iter().collect::<Option<_>>().map(Expr::any));
            user = Some(events.user(builder, settings)?);
        }

        let mut chosen = Vec::new();
        for (series, test) in metrics.series.iter().zip(matches) {
            let user = user.clone().filter(|_| counts_users(series));
            let mut rows = if user.is_some() { events.rows.clone() } else { all_rows.clone() };
            let own = series.condition.as_ref().map(|text| builder.scope(&rows).bind_conditions(text));
            let own = own.transpose().map_err(in_series)?.unwrap_or_default();
            builder.filter(&mut rows, test.into_iter().chain(own));
            let span = |text: &String| read_span(&expr::substitute(text, env)?, step.ok_or_else(needs_periods)?);
            chosen.push(SeriesEvents {
                rows,
                time: events.time.clone(),
                group: group.clone(),
                user,
                measure: series.measure.clone().unwrap_or_else(|| "count(*)".into()),
                setting: if metrics.is_plain { "measure" } else { "series" },
                own_span: series.span.as_ref().map(span).transpose().map_err(in_series)?,
                is_whole: step.is_none(),
            });
        }
        Ok(Self { series: chosen, input_coverage: events.input_coverage })
    }
}

pub fn needs_periods() -> Error {
    Error::usage("a trailing window or a moving average needs periods, and the whole range is only one")
        .with_help("choose a period such as `1 day`")
}

impl SeriesEvents {
    fn windows(&self, shared: &PeriodWindows) -> PeriodWindows {
        PeriodWindows { span: self.own_span.or(shared.span), ..shared.clone() }
    }

    /// A row for each user and group, and each period that they count in.
    pub fn active_users(&self, builder: &mut Builder, windows: &PeriodWindows) -> Relation {
        let mut rows = self.rows.clone();
        let keys = Vec::from_iter(self.user.iter().chain(&self.group).cloned());
        if self.is_whole {
            builder.filter(&mut rows, windows.range.condition(&self.time));
            return builder.combine(rows, &keys, Vec::new());
        }
        let periods = self.windows(windows).place(builder, &mut rows, &self.time);
        let (call, set) = period_set(builder, periods.iter().map(Expr::field).collect());
        let mut users = builder.combine(rows, &keys, vec![call]);
        let [period] = unfold(builder, &mut users, EachPeriod::OfSet, &[set], ["period"]);
        users.schema.set(period);
        users
    }

    /// The value, as `name`, for each group and period that has events.
    pub fn totals(
        &self,
        builder: &mut Builder,
        windows: &PeriodWindows,
        name: &str,
    ) -> Result<(Relation, TimelineColumn)> {
        if self.user.is_some() {
            let users = self.active_users(builder, windows);
            let count = format!("count(*) AS {}", quote_field(name));
            let totals = summarise(builder, users, &["group", "period"], &[&count])?;
            return Ok((totals, TimelineColumn::new(name, Value::int(0))));
        }
        let mut rows = self.rows.clone();
        let PeriodMeasure { measure, empty } =
            PeriodMeasure::bind(builder, &rows, &self.measure, name).map_err(|error| error.in_setting(self.setting))?;
        let windows = self.windows(windows);
        let mut keys = Vec::new();
        if self.is_whole {
            builder.filter(&mut rows, windows.range.condition(&self.time));
        } else {
            keys = windows.place(builder, &mut rows, &self.time);
        }
        if windows.span.is_some() {
            keys = unfold(builder, &mut rows, EachPeriod::FromFirstToLast, &keys, ["period"]).into();
        }
        keys.extend(self.group.clone());
        Ok((builder.aggregate(rows, &keys, vec![measure]), TimelineColumn::new(name, empty)))
    }
}
