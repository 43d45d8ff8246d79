//! Comparing the users of one variant with those of the control.

use crate::ops::analytics::inference::{t_quantile, two_sided_p};

/// With fewer in either arm, there is no test.
pub const FEWEST_USERS: f64 = 5.0;
const CONFIDENCE: f64 = 0.95;
const POWER: f64 = 0.8;

/// Of some users' values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub users: f64,
    pub mean: f64,
    /// The sum of the squared distances from the mean.
    pub squares: f64,
}

impl Moments {
    pub fn merged(self, other: Self) -> Self {
        if self.users == 0.0 || other.users == 0.0 {
            return if self.users == 0.0 { other } else { self };
        }
        let users = self.users + other.users;
        let between = (other.mean - self.mean).powi(2) * self.users * other.users / users;
        let mean = (self.mean * self.users + other.mean * other.users) / users;
        Self { users, mean, squares: self.squares + other.squares + between }
    }

    /// With users whose value is 0, up to so many in all.
    pub fn among(self, users: f64) -> Self {
        self.merged(Self { users: users - self.users, ..Self::default() })
    }

    fn variance_of_mean(self) -> f64 {
        self.squares / (self.users - 1.0) / self.users
    }
}

/// In percent of the control's mean. What cannot be told is not finite.
#[derive(Clone, Copy)]
pub struct Lift {
    pub estimate: f64,
    pub interval: [f64; 2],
    pub p_value: f64,
    /// The least true lift that a test of this size finds four times in five.
    pub detectable: f64,
}

impl Lift {
    pub const UNKNOWN: Self =
        Self { estimate: f64::NAN, interval: [f64::NAN; 2], p_value: f64::NAN, detectable: f64::NAN };

    /// Welch's test, and Fieller's interval for a ratio, which leaves out 0 exactly when the test is significant.
    pub fn of(variant: Moments, control: Moments) -> Self {
        if variant.users.min(control.users) < FEWEST_USERS {
            return Self::UNKNOWN;
        }
        let percent = |difference: f64| 100.0 * difference / control.mean.abs();
        let estimate = percent(variant.mean - control.mean);
        let [own, base] = [variant, control].map(Moments::variance_of_mean);
        let error = (own + base).sqrt();
        let freedom = (own + base).powi(2) / (own * own / (variant.users - 1.0) + base * base / (control.users - 1.0));
        if !freedom.is_finite() {
            return Self { estimate, ..Self::UNKNOWN };
        }
        let critical = t_quantile(0.5 + CONFIDENCE / 2.0, freedom);
        // Unless the control's mean is clearly not 0, the ratio has no bounds.
        let clearance = control.mean.powi(2) - critical.powi(2) * base;
        let reach = critical * (own * clearance + base * variant.mean.powi(2)).sqrt();
        let end = |side: f64| {
            let ratio = (variant.mean * control.mean + side * control.mean.signum() * reach) / clearance;
            if clearance > 0.0 { percent((ratio - 1.0) * control.mean) } else { f64::NAN }
        };
        Self {
            estimate,
            interval: [end(-1.0), end(1.0)],
            p_value: two_sided_p((variant.mean - control.mean) / error, freedom),
            detectable: percent((critical + t_quantile(POWER, freedom)) * error),
        }
    }
}
