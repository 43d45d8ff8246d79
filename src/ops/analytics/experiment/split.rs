//! Whether the users were divided among the variants as was meant.

use crate::data::{Error, Result};
use crate::ops::analytics::inference::goodness_of_fit_p;

/// Below this p-value, the split is called uneven.
pub const UNEVEN: f64 = 0.001;

/// Each has the name of its variant, or none has. A weight is held as its bits.
#[derive(Debug, Hash)]
pub struct Weights(Vec<(Option<String>, u64)>);

impl Weights {
    /// Items are `90` or `a = 90`, and one item may hold several between commas.
    pub fn parse(items: &[String]) -> Result<Self> {
        let weight = |item: &str| {
            let (name, weight) = item.rsplit_once('=').map_or((None, item), |(name, weight)| (Some(name), weight));
            match weight.trim().trim_end_matches('%').parse::<f64>() {
                Ok(weight) if weight > 0.0 && weight.is_finite() => {
                    Ok((name.map(|name| name.trim().trim_matches(['"', '\'']).into()), weight.to_bits()))
                }
                _ => Err(wrong(format!("`{}` is not a weight above 0", item.trim()))),
            }
        };
        let items = items.iter().flat_map(|item| item.trim().trim_matches(['{', '}']).split(','));
        let weights: Vec<(Option<String>, u64)> = items.map(weight).collect::<Result<_>>()?;
        if weights.iter().any(|(name, _)| name.is_some() != weights[0].0.is_some()) {
            return Err(wrong("some weights name their variant and others do not".into()));
        }
        Ok(Self(weights))
    }

    /// The meant weight of each of these variants, and then of any that was meant to have users and has none.
    pub fn of(&self, variants: &[&str]) -> Result<Vec<f64>> {
        let value = |(_, bits): &(Option<String>, u64)| f64::from_bits(*bits);
        match self.0.first() {
            None => Ok(vec![1.0; variants.len()]),
            Some((None, _)) if self.0.len() >= variants.len() => Ok(self.0.iter().map(value).collect()),
            Some((None, _)) => Err(wrong(format!("there are more variants than weights: {}", variants.join(", ")))),
            Some(_) => {
                let own = |variant: &&str| {
                    let found = self.0.iter().find(|(name, _)| name.as_deref() == Some(variant));
                    found.map(value).ok_or_else(|| wrong(format!("the variant {variant:?} has no weight")))
                };
                let unused = self.0.iter().filter(|(name, _)| !variants.contains(&name.as_deref().unwrap_or_default()));
                variants.iter().map(own).chain(unused.map(|weight| Ok(value(weight)))).collect()
            }
        }
    }
}

fn wrong(message: String) -> Error {
    let help = "write weights = { a = 90, b = 10 }, or [90, 10] with the control first and the others by name";
    Error::usage(message).with_help(help).in_setting("weights")
}

/// Not finite if there is only one arm.
pub fn split_p_value(mut users: Vec<f64>, weights: &[f64]) -> f64 {
    users.resize(weights.len(), 0.0);
    if weights.len() < 2 { f64::NAN } else { goodness_of_fit_p(&users, weights) }
}
