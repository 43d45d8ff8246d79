//! From the users and successes of each factor to its test.

use super::factors::{ACTIONS, EVERYONE};
use crate::chart::spelling;
use crate::data::{Error, Interval, Result, Type, Value, Warning};
use crate::ops::analytics::dimensions::{Dimension, left_out};
use crate::ops::analytics::inference::{fisher_log_p, q_values};
use crate::ops::analytics::parts::{TableFiller, TableWriter, int, number};

pub const MOST_ACTIONS: usize = 1000;
pub const FEWEST_USERS: u64 = 30;

/// `starters` counts those whose window is still open too.
pub const TOTALS: [(&str, Type); 5] = [
    ("source", Type::Number),
    ("factor", Type::Text),
    ("users", Type::Number),
    ("successes", Type::Number),
    ("starters", Type::Number),
];

pub const COLUMNS: [(&str, Type); 9] = [
    ("factor", Type::Text),
    ("users", Type::Number),
    ("rate", Type::Number),
    ("rate_without", Type::Number),
    ("odds_ratio", Type::Number),
    ("q_value", Type::Number),
    ("p_value", Type::Number),
    ("users_without", Type::Number),
    ("place", Type::Number),
];

#[derive(Debug, Hash)]
pub struct DriversTable {
    pub within: Interval,
    pub dimensions: Vec<Dimension>,
    pub warning: Option<Warning>,
}

struct Factor<'a> {
    source: i64,
    name: &'a Value,
    users: u64,
    successes: u64,
}

impl DriversTable {
    fn check_users(&self, starters: u64, everyone: Option<&Factor>, writer: &mut TableWriter) -> Result<()> {
        let within = self.within;
        let (users, successes) = everyone.map_or((0, 0), |everyone| (everyone.users, everyone.successes));
        if starters == 0 {
            return Err(Error::run("no user starts in the time range").with_help("widen the range, or filter less"));
        }
        if users == 0 {
            let message = format!("the window of {within} is longer than the data that follows any user's start");
            let error = Error::run(message).with_help("shorten `within` and `early`, or read more data");
            return Err(error.in_setting("within"));
        }
        let waiting = spelling::counted((starters - users) as usize, "user");
        let warnings = [
            (users < starters).then(|| format!("{waiting} started less than {within} before the data ends: left out")),
            (users < FEWEST_USERS).then(|| format!("too few users to tell a driver from chance: {users}")),
            (successes == 0).then(|| "no user reached the goal after the early time and within the window".into()),
            (successes == users).then(|| "every user reached the goal, so no factor can go with it".into()),
        ];
        writer.warn(warnings.into_iter().flatten().map(Warning::new));
        Ok(())
    }

    fn drop_many_valued(&self, factors: &mut Vec<Factor>, writer: &mut TableWriter) {
        const ALWAYS_FEW: usize = 20;
        let mut names = Vec::new();
        for (source, dimension) in (ACTIONS + 1..).zip(&self.dimensions) {
            let own = factors.iter().filter(|factor| factor.source == source);
            let values = own.clone().count();
            let users = own.map(|factor| factor.users).sum::<u64>() as usize;
            if values > dimension.most_values || values > ALWAYS_FEW.max(users / 2) {
                factors.retain(|factor| factor.source != source);
                names.push(dimension.text.as_str());
            }
        }
        writer.warn(left_out(&names, "too many values"));
        if factors.iter().filter(|factor| factor.source == ACTIONS).count() >= MOST_ACTIONS {
            writer.warn([Warning::new(format!("only the {MOST_ACTIONS} commonest actions are tried"))]);
        }
    }
}

impl TableFiller for DriversTable {
    const FILLS_PERIODS: bool = false;

    fn series(&self, _: &[Value], totals: &[Vec<Value>], writer: &mut TableWriter) -> Result<()> {
        let mut factors = Vec::from_iter(totals.iter().map(|total| Factor {
            source: int(&total[0]),
            name: &total[1],
            users: int(&total[2]) as u64,
            successes: int(&total[3]) as u64,
        }));
        let everyone = factors.iter().position(|factor| factor.source == EVERYONE);
        let starters = everyone.map_or(0, |index| int(&totals[index][4]) as u64);
        let everyone = everyone.map(|index| factors.swap_remove(index));
        self.check_users(starters, everyone.as_ref(), writer)?;
        let Some(everyone) = everyone else { return Ok(()) };
        writer.warn(self.warning.clone());
        self.drop_many_valued(&mut factors, writer);

        let table = |factor: &Factor| {
            let other_successes = everyone.successes - factor.successes;
            [
                [factor.successes, factor.users - factor.successes],
                [other_successes, everyone.users - factor.users - other_successes],
            ]
        };
        factors.retain(|factor| factor.users < everyone.users);
        let mut tested = Vec::from_iter(factors.iter().map(|factor| (fisher_log_p(table(factor)), factor)));
        // Two values of one field often have the same test, and then the one with the higher rate comes first.
        let rate = |factor: &Factor| factor.successes as f64 / factor.users as f64;
        let coarse = |log_p: f64| (log_p * 1e6).round() as i64;
        tested.sort_by(|(own_p, one), (other_p, other)| {
            coarse(*own_p).cmp(&coarse(*other_p)).then(rate(other).total_cmp(&rate(one))).then(one.name.cmp(other.name))
        });
        let p_values = Vec::from_iter(tested.iter().map(|(log_p, _)| log_p.exp()));
        for (place, ((log_p, factor), q_value)) in tested.iter().zip(q_values(&p_values)).enumerate() {
            let [[a, b], [c, d]] = table(factor).map(|row| row.map(|cell| cell as f64));
            let rates = [100.0 * a / (a + b), 100.0 * c / (c + d)];
            let numbers = [a + b, rates[0], rates[1], a * d / (b * c), q_value, log_p.exp(), c + d, place as f64];
            writer.push([factor.name].into_iter().chain(&numbers.map(number)));
        }
        Ok(())
    }
}
