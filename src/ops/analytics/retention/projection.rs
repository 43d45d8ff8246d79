//! What cohorts may be expected to bring in later periods.
//!
//! A user's value in period *n* is taken to be `level × n^exponent`. All cohorts share the exponent, and each has its
//! own level, so a strong early cohort is not mistaken for value that grows with age.

use crate::data::Tally;

const LEAST_PERIODS: usize = 3;
const LEAST_RETURNS: i64 = 30;
/// How many times the length of the history a projection may reach.
const FURTHEST: i64 = 5;
/// A projection that would have missed the latest periods by more than this share gets a warning.
const WORST_MISS: f64 = 0.25;

/// A cohort's complete periods after its own, which holds the start event and so follows no curve.
pub struct History {
    pub size: f64,
    /// From period 1.
    pub values: Vec<f64>,
    pub returns: i64,
}

pub struct Projection {
    exponent: f64,
    /// That of all the cohorts together.
    level: f64,
}

/// The sum of `n^exponent` over periods 1 to `periods`.
fn weight(periods: usize, exponent: f64) -> f64 {
    (1..=periods).map(|age| (age as f64).powf(exponent)).sum()
}

impl Projection {
    /// The projection and the last period that it can speak for, or else a warning that says why there is none.
    pub fn checked(cohorts: &[History], horizon: i64, group: Option<&str>, tally: &mut Tally) -> Option<(Self, i64)> {
        let mut warn = |text: &str| match group {
            Some(name) => tally.count(1, "group", &format!("where {text}"), Some(name.as_bytes())),
            None => tally.warn(text),
        };
        let longest = cohorts.iter().map(|cohort| cohort.values.len()).max().unwrap_or(0);
        let returns: i64 = cohorts.iter().map(|cohort| cohort.returns).sum();
        let Some(projection) = Self::fit(cohorts).filter(|_| longest >= LEAST_PERIODS && returns >= LEAST_RETURNS)
        else {
            warn(&format!(
                "there is too little history to project: it takes {LEAST_PERIODS} complete periods after a cohort's own, \
                 and {LEAST_RETURNS} returns with some value"
            ));
            return None;
        };
        let reach = FURTHEST * longest as i64;
        if horizon > reach {
            warn(&format!("the projection stops early, at {FURTHEST} times the length of the history"));
        }
        if longest >= 2 * LEAST_PERIODS && Self::miss(cohorts, longest / 3).is_none_or(|miss| miss.abs() > WORST_MISS) {
            warn(
                "the projection is unreliable: made without the latest third of the data, it misses that by over a quarter",
            );
        }
        Some((projection, horizon.min(reach)))
    }

    /// By Poisson quasi-likelihood, under which the curve has the same mean of `ln n` as the values. It never rises.
    fn fit(cohorts: &[History]) -> Option<Self> {
        let longest = cohorts.iter().map(|cohort| cohort.values.len()).max()?;
        let logs: Vec<f64> = (1..=longest).map(|age| (age as f64).ln()).collect();
        let gains = |cohort: &History| cohort.values.iter().map(|value| value.max(0.0)).collect::<Vec<f64>>();
        let observed: f64 =
            cohorts.iter().flat_map(|cohort| gains(cohort).into_iter().zip(&logs)).map(|(gain, log)| gain * log).sum();
        let totals: Vec<(usize, f64)> =
            cohorts.iter().map(|cohort| (cohort.values.len(), gains(cohort).iter().sum())).collect();
        let mut low = -8.0;
        let mut high = 0.0;
        for _ in 0..50 {
            let exponent = f64::midpoint(low, high);
            // By the number of periods.
            let mut mean_logs = vec![0.0];
            let mut weights = 0.0;
            let mut weighted = 0.0;
            for log in &logs {
                weights += (exponent * log).exp();
                weighted += (exponent * log).exp() * log;
                mean_logs.push(weighted / weights);
            }
            let expected: f64 = totals.iter().map(|(periods, total)| total * mean_logs[*periods]).sum();
            *(if expected > observed { &mut high } else { &mut low }) = exponent;
        }
        let total: f64 = cohorts.iter().flat_map(|cohort| &cohort.values).sum();
        let exposure: f64 = cohorts.iter().map(|cohort| cohort.size * weight(cohort.values.len(), high)).sum();
        (total > 0.0).then(|| Self { exponent: high, level: total / exposure })
    }

    /// What a whole cohort is expected to bring in a period. The level of all cohorts counts as one more period of its
    /// own history, so that a new cohort has one too.
    pub fn of(&self, cohort: &History) -> impl Fn(i64) -> f64 + use<> {
        let total = cohort.values.iter().sum::<f64>().max(0.0);
        let level = (total + self.level * cohort.size) / (weight(cohort.values.len(), self.exponent) + 1.0);
        let exponent = self.exponent;
        move |age| level * (age as f64).powf(exponent)
    }

    /// The error, as a share, of projecting the last periods of the data from those before them.
    fn miss(cohorts: &[History], held_out: usize) -> Option<f64> {
        let old_enough = || cohorts.iter().filter(|cohort| cohort.values.len() >= held_out);
        let cut =
            |cohort: &History| History { values: cohort.values[..cohort.values.len() - held_out].to_vec(), ..*cohort };
        let earlier: Vec<History> = old_enough().map(cut).collect();
        let projection = Self::fit(&earlier)?;
        let mut expected = 0.0;
        let mut actual = 0.0;
        for (whole, known) in old_enough().zip(&earlier) {
            expected +=
                (known.values.len() as i64 + 1..=whole.values.len() as i64).map(projection.of(known)).sum::<f64>();
            actual += whole.values[known.values.len()..].iter().sum::<f64>();
        }
        (actual > 0.0).then(|| expected / actual - 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each cohort is a period younger than the one before.
    fn cohorts(levels: &[f64], value: impl Fn(f64) -> f64) -> Vec<History> {
        let cohort = |(index, level): (usize, &f64)| History {
            size: 100.0,
            values: (1..levels.len() - index).map(|age| 100.0 * level * value(age as f64)).collect(),
            returns: 50,
        };
        levels.iter().enumerate().map(cohort).collect()
    }

    fn warnings(cohorts: &[History], horizon: i64) -> (Option<i64>, String) {
        let mut tally = Tally::default();
        let reach = Projection::checked(cohorts, horizon, None, &mut tally).map(|(_, reach)| reach);
        (reach, format!("{:?}", tally.warnings()))
    }

    #[test]
    fn a_power_law_is_recovered_whatever_the_cohorts_levels() {
        let even = cohorts(&[8.0; 7], |age| age.powf(-0.6));
        for cohort in &even {
            assert!((Projection::fit(&even).unwrap().of(cohort)(20) / (800.0 * 20f64.powf(-0.6)) - 1.0).abs() < 1e-9);
        }
        assert_eq!(warnings(&even, 24), (Some(24), "[]".into()));
        let uneven = cohorts(&[90.0, 3.0, 8.0, 1.0, 5.0], |age| age.powf(-0.6));
        assert!((Projection::fit(&uneven).unwrap().exponent + 0.6).abs() < 1e-9);
        assert_eq!(Projection::fit(&cohorts(&[1.0; 5], |age| age)).unwrap().exponent, 0.0);
    }

    #[test]
    fn weak_history_gets_a_warning() {
        for (cohorts, reach, text) in [
            (cohorts(&[8.0; 3], f64::recip), None, "too little history"),
            (cohorts(&[0.0; 9], f64::recip), None, "too little history"),
            (cohorts(&[8.0; 4], f64::recip), Some(15), "stops early"),
            (cohorts(&[8.0; 10], |age| age * age), Some(24), "unreliable"),
        ] {
            let (found, warnings) = warnings(&cohorts, 24);
            assert!(found == reach && warnings.contains(text), "{found:?} {warnings}");
        }
    }
}
