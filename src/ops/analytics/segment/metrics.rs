//! What a segment computes, and the columns that it has for each of those.

use std::collections::{BTreeSet, HashSet};

use super::SegmentSeries;
use crate::data::{Error, Result};
use crate::expr::syntax::{Ast, Form, parse};
use crate::ops::Settings;
use crate::ops::analytics::ANY_EVENT;

const MOST_METRICS: usize = 50;
/// The name of the one series of a segment that has no `series`.
const VALUE: &str = "value";

/// A series or a formula.
pub struct Metric {
    pub name: String,
    /// None for a series.
    pub formula: Option<String>,
    /// The series that it is made of.
    pub sources: BTreeSet<usize>,
    is_plain: bool,
}

impl Metric {
    /// The name of a column that is about it, such as `previous` or `revenue_previous`.
    pub fn column(&self, about: &str) -> String {
        if self.is_plain { about.into() } else { format!("{}_{about}", self.name) }
    }
}

pub struct Metrics {
    pub series: Vec<SegmentSeries>,
    /// The series, then the formulas.
    pub all: Vec<Metric>,
    /// Whether the cell's own `event`, `unique` and `measure` say what is counted.
    pub is_plain: bool,
}

/// A column of the result.
pub struct Output<'a> {
    pub name: String,
    pub metric: &'a Metric,
    /// What it says about the metric. Empty for the metric itself.
    pub about: &'static str,
}

impl Metrics {
    pub fn read(settings: &Settings) -> Result<Self> {
        let given = settings.table("series");
        if given.len() + settings.table("formulas").len() > MOST_METRICS {
            let error = Error::usage(format!("a segment has at most {MOST_METRICS} series and formulas"));
            return Err(error.with_help("break one series down instead").in_setting("series"));
        }
        let is_plain = given.is_empty();
        let series = if is_plain { vec![(VALUE.into(), plain_series(settings)?)] } else { named_series(settings)? };
        let (names, series): (Vec<String>, _) = series.into_iter().unzip();
        let metric = |(index, name)| Metric { name, formula: None, sources: [index].into(), is_plain };
        let mut all: Vec<Metric> = names.into_iter().enumerate().map(metric).collect();
        for (name, text) in settings.table("formulas") {
            let formula = parse(text).map_err(|error| error.in_setting("formulas"))?;
            let names =
                |ast: &Ast, name: &str| matches!(&ast.form, Form::Path(steps) if steps[0].eq_ignore_ascii_case(name));
            let named = all.iter().filter(|metric| formula.contains(&|ast| names(ast, &metric.name)));
            let sources = named.flat_map(|metric| metric.sources.clone()).collect();
            all.push(Metric { name: name.clone(), formula: Some(text.clone()), sources, is_plain: false });
        }
        let metrics = Self { series, all, is_plain };
        metrics.check_names(settings).map(|()| metrics)
    }

    /// Whether a series of it has a span of its own, and so its own incomplete periods.
    pub fn has_own_span(&self, metric: &Metric) -> bool {
        metric.sources.iter().any(|index| self.series[*index].span.is_some())
    }

    /// The column that says where it is incomplete.
    pub fn partial_column(&self, metric: &Metric) -> String {
        if self.has_own_span(metric) { metric.column("partial") } else { "partial".into() }
    }

    /// The columns between `group` and `partial`, in order.
    pub fn outputs(&self, settings: &Settings) -> Vec<Output<'_>> {
        let compares = settings.optional("compare").is_some();
        let applies = |metric: &Metric, about: &str| match about {
            "previous" | "change" => compares,
            "active" | "ratio" => metric.is_plain && settings.flag("ratio"),
            "rate" => metric.is_plain && settings.flag("rates"),
            "average" => settings.optional("average").is_some(),
            _ => self.has_own_span(metric) && settings.text("partial") == "mark",
        };
        let own = self.all.iter().map(|metric| Output { name: metric.name.clone(), metric, about: "" });
        let mut outputs: Vec<Output> = own.collect();
        for about in ["previous", "active", "change", "ratio", "rate", "average", "partial"] {
            let metrics = self.all.iter().filter(|metric| applies(metric, about));
            outputs.extend(metrics.map(|metric| Output { name: metric.column(about), metric, about }));
        }
        outputs
    }

    fn check_names(&self, settings: &Settings) -> Result<()> {
        let mut taken: HashSet<String> = ["period", "group", "partial"].map(String::from).into();
        // Charts add these.
        taken.extend(self.all.iter().map(|metric| metric.column("partial").to_lowercase()));
        for Output { name, metric, .. } in self.outputs(settings).iter().filter(|output| output.about != "partial") {
            let problem = if name.trim().is_empty() || name.starts_with('#') || name.contains("${") {
                format!("`{name}` cannot be the name of a column")
            } else if !taken.insert(name.to_lowercase()) {
                format!("the result would have two columns called `{name}`")
            } else {
                continue;
            };
            let key = if metric.formula.is_some() || self.is_plain { "formulas" } else { "series" };
            return Err(Error::usage(problem).with_help("choose another name").in_setting(key));
        }
        let names = || self.all.iter().map(|metric| metric.name.as_str());
        let known = |name: &str| match names().any(|known| known.eq_ignore_ascii_case(name)) {
            true => Ok(()),
            false => Err(Error::usage(format!("there is no series or formula `{name}`")).suggesting(name, names())),
        };
        settings.each("second_axis", known).map(drop)
    }
}

fn plain_series(settings: &Settings) -> Result<SegmentSeries> {
    let unique = settings.flag("unique");
    let measure = settings.optional("measure").map(String::from);
    if unique && measure.is_some() {
        let error = Error::usage("a segment counts users or gives a measure, not both");
        return Err(error.with_help("turn off counting users (`unique`), or clear `measure`").in_setting("measure"));
    }
    Ok(SegmentSeries { event: settings.text("event").into(), unique, measure, ..SegmentSeries::default() })
}

fn named_series(settings: &Settings) -> Result<Vec<(String, SegmentSeries)>> {
    const IN_EACH: &str = "each series says what it counts, so clear this";
    let clashes = [
        ("event", settings.text("event") != ANY_EVENT, IN_EACH),
        ("unique", settings.flag("unique"), IN_EACH),
        ("measure", settings.optional("measure").is_some(), IN_EACH),
        ("ratio", settings.flag("ratio"), "divide one series by another in a formula"),
        ("rates", settings.flag("rates"), "divide one series by another in a formula"),
    ];
    if let Some((key, _, help)) = clashes.into_iter().find(|(_, is_set, _)| *is_set) {
        return Err(Error::usage(format!("`{key}` does not go with `series`")).with_help(help).in_setting(key));
    }
    let series: Result<_> =
        settings.table("series").iter().map(|(name, text)| Ok((name.clone(), text.parse()?))).collect();
    series.map_err(|error| error.in_setting("series"))
}
