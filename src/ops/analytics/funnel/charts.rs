//! A funnel: bars for each step, in shares of those who entered.

use std::sync::Arc;

use crate::chart::captions::{MOST_GROUPS, OTHER, pooled_note};
use crate::chart::figure::{Funnel, FunnelBar, FunnelGroup};
use crate::chart::rows::{ChartRows, breakdown};
use crate::chart::{Chart, ChartData, Dashed, Figure, SeriesColor, Target, Tip, spelling};
use crate::data::{Result, Value};
use crate::ops::Settings;
use crate::ops::analytics::FunnelStep;

/// The rows of some groups, step by step. A user is in one group only, so their counts add up.
struct Steps<'a> {
    rows: ChartRows<'a>,
    steps: Vec<Vec<usize>>,
    /// For the small groups, those that are drawn on their own.
    except_groups: Option<Arc<[Value]>>,
}

impl<'a> Steps<'a> {
    fn of(rows: ChartRows<'a>, own: impl Iterator<Item = usize>) -> Self {
        let mut own: Vec<usize> = own.collect();
        own.sort_by_key(|row| rows.count(*row, "step") as usize);
        let steps = own.chunk_by(|one, other| rows.count(*one, "step") == rows.count(*other, "step"));
        Self { rows, steps: steps.map(Vec::from).collect(), except_groups: None }
    }

    fn total(&self, step: usize, column: &str) -> f64 {
        self.steps[step].iter().map(|row| self.rows.count(*row, column)).sum()
    }

    fn share(&self, step: usize, column: &str, of_step: usize) -> f64 {
        self.total(step, column) / self.total(of_step, "users").max(1.0)
    }

    /// Medians and intervals do not add up, so only a single group has them.
    fn only_row(&self, step: usize) -> Option<usize> {
        if let [row] = self.steps[step][..] { Some(row) } else { None }
    }

    fn own_number(&self, step: usize, column: &str) -> Option<f64> {
        self.rows.number(self.only_row(step).filter(|_| step > 0)?, column)
    }

    fn name(&self, step: usize) -> String {
        format!("{}. {}", step + 1, self.rows.label(self.steps[step][0], "event"))
    }

    /// Those who reached the step before but not this one, as far as the result tells them apart.
    fn losses(&self, step: usize) -> Vec<(&'static str, f64)> {
        match step {
            0 => Vec::new(),
            _ if self.rows.has("waiting") => {
                vec![("dropped", self.total(step, "dropped")), ("still in the window", self.total(step, "waiting"))]
            }
            _ => vec![("not yet", self.total(step - 1, "users") - self.total(step, "users"))],
        }
    }

    fn caption(&self, step: usize) -> Vec<String> {
        let mut users = spelling::counted(self.total(step, "users") as usize, "user");
        if step > 0 {
            users += &format!(", {} of step {step}", spelling::percent(self.share(step, "users", step - 1)));
        }
        let losses = self.losses(step).into_iter().filter(|(_, count)| *count > 0.0);
        let losses = losses.map(|(how, count)| format!("{} {how}", spelling::number(count)));
        let median = self
            .own_number(step, "median_seconds")
            .map(|seconds| format!("median time {}", spelling::duration(seconds)));
        [self.name(step), users].into_iter().chain(losses).chain(median).collect()
    }

    fn bar(&self, step: usize, group: Option<&str>) -> FunnelBar {
        let percent = |column| self.own_number(step, column).map(|rate| rate / 100.0);
        let interval = percent("rate_low").zip(percent("rate_high")).map(<[f64; 2]>::from);
        let title = self.name(step) + &group.map(|name| format!(" · {name}")).unwrap_or_default();
        let target =
            Some(Target { except_groups: self.except_groups.clone(), ..Target::new(self.steps[step][0], "users") });
        let mut tip = Tip::new(title, target.clone()).with("users", spelling::number(self.total(step, "users")));
        if step > 0 {
            tip = tip.with("of step 1", spelling::percent(self.share(step, "users", 0)));
        }
        if let Some(interval) = interval {
            tip = tip.with("95% interval", interval.map(spelling::percent).join(" to "));
        }
        if step > 1 {
            tip = tip.with(format!("of step {step}"), spelling::percent(self.share(step, "users", step - 1)));
        }
        tip = self.losses(step).into_iter().fold(tip, |tip, (how, count)| tip.with(how, spelling::number(count)));
        if let Some(seconds) = self.own_number(step, "median_seconds") {
            tip = tip.with("median time", spelling::duration(seconds));
        }
        let lost = |column: &'static str, how: &str| {
            let target = target.clone().map(|target| Target { column: column.into(), ..target });
            Tip::new(format!("{}: {how}", tip.title), target).with("users", spelling::number(self.total(step, column)))
        };
        let tips = match self.rows.has("waiting") {
            true => [tip.clone(), lost("waiting", "still in the window"), lost("dropped", "dropped")],
            false => std::array::from_fn(|_| tip.clone()),
        };
        FunnelBar { reached: self.share(step, "users", 0), waiting: self.share(step, "waiting", 0), interval, tips }
    }

    fn group(&self, name: &str, series_color: SeriesColor) -> FunnelGroup {
        let bars = (0..self.steps.len()).map(|step| self.bar(step, self.rows.has("group").then_some(name)));
        FunnelGroup { name: name.into(), series_color, bars: bars.collect() }
    }
}

pub fn draw(settings: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = numbers.rows(&["step", "event", "users"])?;
    let found = rows.groups(|row| if rows.count(row, "step") == 1.0 { rows.count(row, "users") } else { 0.0 });
    let (largest, rest) = found.split_at(found.len().min(MOST_GROUPS));
    let own = largest.iter().enumerate();
    let mut groups: Vec<FunnelGroup> = own
        .map(|(index, group)| {
            Steps::of(rows, group.rows.iter().copied()).group(&group.name, SeriesColor::Series(index))
        })
        .collect();
    if !rest.is_empty() {
        let except_groups = Some(largest.iter().map(|group| group.value.clone()).collect());
        let others = Steps { except_groups, ..Steps::of(rows, rest.iter().flat_map(|group| group.rows.clone())) };
        groups.push(others.group(OTHER, SeriesColor::Neutral));
    }
    let everyone = Steps::of(rows, rows.all());
    let last = everyone.steps.len() - 1;
    let by = breakdown(settings.optional("by"), &found);
    let title = format!(
        "{} convert within {}{by}",
        spelling::percent(everyone.share(last, "users", 0)),
        settings.text("within")
    );
    let bars = || groups.iter().flat_map(|group| &group.bars);
    let waiting = bars().any(|bar| bar.waiting > 0.0).then_some(Dashed("still in the window, and may yet convert."));
    let whiskers = bars().any(|bar| bar.interval.is_some()).then_some("Whiskers: 95% confidence intervals.");
    let funnel = Funnel { captions: (0..=last).map(|step| everyone.caption(step)).collect(), groups };
    let chart = Chart::new("Chart", title, Figure::Funnel(funnel)).noting(pooled_note(found.len()));
    Ok(vec![chart.noting(rules_note(settings)).noting(waiting).noting(whiskers)])
}

/// What makes this more than a plain funnel, for a reader who sees only the chart.
pub fn rules_note(settings: &Settings) -> Option<String> {
    let listed =
        |key: &str| Vec::from_iter(settings.list(key).iter().map(|step| FunnelStep::from_setting(step).to_string()));
    let order = match settings.text("order") {
        "strict" => Some("No other event may come between two steps.".into()),
        "any" => Some(format!("The steps are {}, in any order.", listed("steps").join(", "))),
        _ => None,
    };
    let excluded =
        settings.optional("exclude").map(|_| format!("An attempt ends at {}.", listed("exclude").join(" or ")));
    let same = settings.optional("same").map(|value| format!("Every step has the same {value}."));
    Some(Vec::from_iter([order, excluded, same].into_iter().flatten()).join(" ")).filter(|note| !note.is_empty())
}
