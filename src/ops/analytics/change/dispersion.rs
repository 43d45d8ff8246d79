//! How much slices differ from each other for no reason worth naming. In real data that is more than sampling
//! explains, and with enough records every slice would otherwise stand out.

use super::evidence::{Aspect, Evidence, FEWEST_UNITS, mean_move, size_move};
use super::sums::{DENOMINATOR, Sums};
use crate::ops::analytics::inference::{median, two_sided_p};

const FEWEST_PEERS: usize = 4;
const MOST_PEERS: usize = 30;
/// Slices are taken to differ by 1% even where their peers do not.
const LEAST_VARIANCE: f64 = 0.01 * 0.01;
/// However restless its peers are, a slice that moves severalfold is worth naming.
const MOST_VARIANCE: f64 = 0.2 * 0.2;
const LEAST_FREEDOM: f64 = 8.0;
/// The median of the square of a standard normal value.
const MEDIAN_SQUARE: f64 = 0.455;
/// A peer that is more standard deviations than this from the others has a cause of its own.
const OUTLIER: f64 = 4.0;

/// The spread of some slices' moves, beyond sampling.
#[derive(Clone, Copy, Default)]
pub struct Dispersion {
    /// The usual move, if these are the slice's own peers.
    centre: Option<f64>,
    variance: f64,
    freedom: f64,
}

impl Dispersion {
    /// DerSimonian and Laird's estimate, from the largest peers that are no outliers. `None` if there are too few.
    pub fn among(mut peers: Vec<Sums>, aspect: Aspect, size_part: usize, unit_variance: f64) -> Option<Self> {
        let size = |sums: &Sums| sums.part(size_part).iter().sum::<f64>();
        peers.sort_by(|one, other| size(other).total_cmp(&size(one)).then(one.0[0][0].total_cmp(&other.0[0][0])));
        let move_and_variance = |sums: &Sums| match aspect {
            Aspect::Size => {
                let sizes = sums.part(size_part).map(|size| size.max(0.0));
                let variance = sizes.iter().map(|size| 1.0 / (size / unit_variance + 0.5)).sum();
                (size(sums) >= 2.0 * FEWEST_UNITS * unit_variance).then(|| (size_move(sizes, unit_variance), variance))
            }
            Aspect::Mean => {
                let sizes = sums.part(DENOMINATOR);
                let variance = sizes.iter().map(|size| unit_variance / size).sum::<f64>();
                let is_large = sizes.iter().all(|size| *size >= FEWEST_UNITS);
                mean_move(sums.means()).filter(|_| is_large).map(|own| (own, variance))
            }
        };
        let mut moves = Vec::from_iter(peers.iter().take(MOST_PEERS).filter_map(move_and_variance));
        if moves.len() < FEWEST_PEERS {
            return None;
        }
        let middle = median(moves.iter().map(|(own, _)| *own).collect())?;
        let beyond = |(own, variance): &(f64, f64)| (own - middle).powi(2) / MEDIAN_SQUARE - variance;
        let rough = median(moves.iter().map(beyond).collect())?.max(0.0);
        moves.retain(|(own, variance)| (own - middle).powi(2) <= OUTLIER * OUTLIER * (variance + rough));

        let sum =
            |term: &dyn Fn(f64, f64) -> f64| moves.iter().map(|(own, variance)| term(*own, *variance)).sum::<f64>();
        let centre_with =
            |extra: f64| sum(&|own, variance| own / (variance + extra)) / sum(&|_, variance| 1.0 / (variance + extra));
        let centre = centre_with(0.0);
        let weights = sum(&|_, variance| 1.0 / variance);
        let freedom = moves.len() as f64 - 1.0;
        let misfit = sum(&|own, variance| (own - centre).powi(2) / variance) - freedom;
        let variance = (misfit / (weights - sum(&|_, variance| variance.powi(-2)) / weights)).max(0.0);
        Some(Self { centre: Some(centre_with(variance)), variance, freedom })
    }

    /// That of a slice's own peers, or if it is larger, what is usual for a field, once for each of the slice's terms.
    pub fn for_slice(own: Option<Self>, of_fields: &[Self], terms: usize) -> Self {
        let usual = median(of_fields.iter().map(|field| field.variance).collect()).unwrap_or(0.0) * terms as f64;
        let freedom = of_fields.iter().map(|field| field.freedom).sum::<f64>() / 2.0;
        let pooled = Self { centre: own.and_then(|own| own.centre), variance: usual, freedom };
        let larger = own.filter(|own| own.variance >= usual).unwrap_or(pooled);
        Self { variance: larger.variance.min(MOST_VARIANCE), ..larger }
    }

    /// The chance that a slice with no cause of its own is as far from both the rest and its peers.
    pub fn p_value(&self, evidence: &Evidence) -> f64 {
        let effect = evidence.effect();
        if effect == 0.0 {
            return two_sided_p(evidence.z, f64::INFINITY);
        }
        let from_peers = self.centre.map_or(effect, |centre| evidence.moves[0] - centre);
        let distance = if effect * from_peers > 0.0 { effect.abs().min(from_peers.abs()) } else { 0.0 };
        let variance = (effect / evidence.z).powi(2) + self.variance;
        // Satterthwaite's: only the dispersion is in doubt, so it counts by its share of the variance.
        let freedom = (self.freedom.max(1.0) * (variance / self.variance).powi(2)).max(LEAST_FREEDOM);
        two_sided_p(distance / (variance + LEAST_VARIANCE).sqrt(), freedom)
    }
}
