//! From each variant's totals to its row, as of the data's end or as of every period.

use std::collections::BTreeMap;

use super::lift::{FEWEST_USERS, Lift, Moments};
use super::split::{UNEVEN, Weights, split_p_value};
use crate::chart::spelling;
use crate::data::{Error, Interval, Periods, Result, Type, Value, Warning};
use crate::ops::analytics::parts::{TableFiller, TableWriter, float, int, number};
use crate::ops::analytics::wording::{percentage, probability, rounded};

pub const MOST_VARIANTS: usize = 50;
/// With fewer users in an arm, or fewer who reached the goal, the test is only rough.
pub const ENOUGH_USERS: f64 = 30.0;
pub const ENOUGH_WITH_GOAL: f64 = 5.0;
const USUAL_CONTROLS: [&str; 7] = ["control", "baseline", "original", "default", "off", "false", "old"];

/// A total has the users first exposed in a period and how many of their windows are open, or else the moments of the
/// values as of a period. Those that are final hold in all later periods too.
pub const TOTALS: [&str; 9] =
    ["variant", "period", "exposed", "open", "is_final", "users", "mean", "variance", "largest"];

pub const COLUMNS: [(&str, Type); 11] = [
    ("variant", Type::Text),
    ("users", Type::Number),
    ("value", Type::Number),
    ("lift", Type::Number),
    ("lift_low", Type::Number),
    ("lift_high", Type::Number),
    ("p_value", Type::Number),
    ("detectable_lift", Type::Number),
    ("split_p_value", Type::Number),
    ("open_users", Type::Number),
    ("place", Type::Number),
];

#[derive(Debug, Hash)]
pub struct ExperimentTable {
    pub control: Option<String>,
    pub weights: Weights,
    pub within: Interval,
    /// Set if there is a row for each period.
    pub periods: Option<Periods>,
}

/// One variant's totals, by period.
#[derive(Default)]
struct Arm {
    exposed: BTreeMap<i64, f64>,
    open_users: f64,
    /// The value that is furthest from 0, without its sign.
    largest: f64,
    /// Of the users with a goal event: those whose values may still change, and those whose values became final.
    values: BTreeMap<i64, [Moments; 2]>,
}

impl Arm {
    fn add(&mut self, total: &[Value]) {
        let [_, period, exposed, open, is_final, users, mean, variance, largest] = total else { return };
        let [exposed, open, users, mean, variance] =
            [exposed, open, users, mean, variance].map(|value| float(value).unwrap_or(0.0));
        self.open_users += open;
        self.largest = self.largest.max(float(largest).unwrap_or(0.0));
        match is_final {
            Value::Bool(is_final) => {
                let moments = Moments { users, mean, squares: variance * users };
                self.values.entry(int(period)).or_default()[usize::from(*is_final)] = moments;
            }
            _ => _ = self.exposed.insert(int(period), exposed),
        }
    }

    fn with_goal(&self, period: i64) -> Moments {
        let open = self.values.get(&period).map(|[open, _]| *open).unwrap_or_default();
        self.values.range(..=period).fold(open, |all, (_, [_, last])| all.merged(*last))
    }

    fn has_outlier(&self, period: i64) -> bool {
        let Moments { mean, squares, .. } = self.as_of(period);
        squares > 0.0 && (self.largest - mean.abs()).powi(2) > squares / 2.0
    }

    fn as_of(&self, period: i64) -> Moments {
        self.with_goal(period).among(self.exposed.range(..=period).map(|(_, users)| users).sum())
    }
}

impl ExperimentTable {
    /// The control first, and the others by name.
    fn arms<'a>(&self, totals: &'a [Vec<Value>], writer: &mut TableWriter) -> Result<Vec<(&'a str, Arm)>> {
        let mut arms: BTreeMap<&str, Arm> = BTreeMap::new();
        let mut in_several = 0;
        for total in totals {
            match &total[0] {
                Value::Text(variant) => arms.entry(variant).or_default().add(total),
                _ => in_several += int(&total[2]) as usize,
            }
        }
        let in_several = (in_several > 0)
            .then(|| format!("{} seen in several variants: left out", spelling::counted(in_several, "user")));
        let mut arms = Vec::from_iter(arms);
        if arms.is_empty() {
            let error = Error::run("no user was exposed to one variant");
            return Err(error
                .with_help(in_several.unwrap_or("widen the time range, or check that `variant` has values".into())));
        }
        if arms.len() > MOST_VARIANTS {
            let error = Error::run(format!("there are too many variants: more than {MOST_VARIANTS}"));
            return Err(error.with_help("choose the field that names a user's group").in_setting("variant"));
        }
        writer.warn(in_several.map(Warning::new));
        let names = Vec::from_iter(arms.iter().map(|(name, _)| *name));
        let control = match &self.control {
            Some(control) => names.iter().position(|name| name == control).ok_or_else(|| {
                let error = Error::run(format!("no user has the control, {control:?}"));
                let found = if names.len() == 1 { "there is only one arm" } else { "the variants are" };
                error.with_help(format!("{found}: {}", names.join(", "))).in_setting("control")
            })?,
            None => names.iter().position(|name| USUAL_CONTROLS.contains(&&*name.to_lowercase())).unwrap_or(0),
        };
        arms[..=control].rotate_right(1);
        Ok(arms)
    }

    fn warnings(&self, arms: &[(&str, Arm)], weights: &[f64], last: i64) -> Vec<Warning> {
        let all = Vec::from_iter(arms.iter().map(|(_, arm)| arm.as_of(last)));
        let users = Vec::from_iter(all.iter().map(|arm| arm.users));
        let mut warnings = Vec::new();
        if let [(only, _)] = arms {
            warnings.push(Warning::new(format!("there is only one arm, {only:?}, so nothing can be compared")));
        }
        let split = split_p_value(users.clone(), weights);
        if split < UNEVEN {
            let shares = |sizes: &[f64]| {
                Vec::from_iter(sizes.iter().map(|size| percentage(100.0 * size / sizes.iter().sum::<f64>())))
                    .join(" / ")
            };
            let text = format!(
                "sample ratio mismatch: the users are split {}, not {} ({}), so the arms may not be alike",
                shares(&users),
                shares(weights),
                probability("p", split),
            );
            warnings.push(Warning::new(text).with_advice("if the split is meant, set `weights`"));
        }
        for ((name, arm), users) in arms.iter().zip(&users).filter(|_| arms.len() > 1) {
            let effect = if *users < FEWEST_USERS { "so there is no test" } else { "so the test is only rough" };
            let with_goal = arm.with_goal(last).users;
            if *users < ENOUGH_USERS {
                warnings.push(Warning::new(format!("too few users in {name:?}: {users}, {effect}")));
            } else if with_goal < ENOUGH_WITH_GOAL {
                warnings
                    .push(Warning::new(format!("too few users in {name:?} reached the goal: {with_goal}, {effect}")));
            } else if arm.has_outlier(last) {
                let text =
                    format!("one user in {name:?}, at {}, makes most of its variance, {effect}", rounded(arm.largest));
                warnings.push(Warning::new(text).with_advice("cap the `measure`, as in least(sum(amount), 1000)"));
            }
        }
        let open: f64 = arms.iter().map(|(_, arm)| arm.open_users).sum();
        if open > 0.0 {
            let whose = if open == users.iter().sum::<f64>() {
                "every user".into()
            } else {
                spelling::counted(open as usize, "user")
            };
            let within = self.within;
            warnings.push(Warning::new(format!(
                "for {whose}, the window of {within} is longer than the data that follows: their values may still change"
            )));
        }
        warnings
    }
}

impl TableFiller for ExperimentTable {
    const FILLS_PERIODS: bool = false;

    fn series(&self, _: &[Value], totals: &[Vec<Value>], writer: &mut TableWriter) -> Result<()> {
        let arms = self.arms(totals, writer)?;
        let weights = self.weights.of(&Vec::from_iter(arms.iter().map(|(name, _)| *name)))?;
        let periods = || arms.iter().flat_map(|(_, arm)| arm.exposed.keys().chain(arm.values.keys())).copied();
        let first = periods().min().unwrap_or(0);
        let mut calendar = self.periods.as_ref().map(Periods::calendar);
        let data_end = calendar.as_mut().zip(writer.extent.last()).map(|(calendar, time)| calendar.period(time));
        let last = periods().max().unwrap_or(0).min(data_end.unwrap_or(0));
        writer.warn(self.warnings(&arms, &weights, last));
        let shown = match &mut calendar {
            Some(calendar) => writer.extent.periods(first, last, calendar)?,
            None => vec![last],
        };
        for period in shown {
            let label = calendar.as_mut().map_or(Value::Null, |calendar| calendar.label(period));
            let all = Vec::from_iter(arms.iter().map(|(_, arm)| arm.as_of(period)));
            let split = split_p_value(all.iter().map(|arm| arm.users).collect(), &weights);
            for (place, ((name, arm), own)) in arms.iter().zip(&all).enumerate() {
                let lift = if place == 0 { Lift::UNKNOWN } else { Lift::of(*own, all[0]) };
                let mean = if own.users > 0.0 { own.mean } else { f64::NAN };
                let open = if period == last { arm.open_users } else { f64::NAN };
                let [low, high] = lift.interval;
                let numbers = [
                    own.users,
                    mean,
                    lift.estimate,
                    low,
                    high,
                    lift.p_value,
                    lift.detectable,
                    split,
                    open,
                    place as f64,
                ];
                writer.push([&label, &Value::Text(name.to_string())].into_iter().chain(&numbers.map(number)));
            }
        }
        Ok(())
    }
}
