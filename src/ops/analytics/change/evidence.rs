//! Whether one slice moved differently from the rest. Variances are summed over units, since a user's records go
//! together.

use super::sums::{DENOMINATOR, NUMERATOR, Records, Sums, mix_and_rate};
use crate::ops::analytics::inference::g_statistic;

/// A mean of fewer units than this is too far from normal to be tested.
pub const FEWEST_UNITS: f64 = 10.0;

/// What about a slice may have moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    /// Its total, or for a ratio its denominator.
    Size,
    Mean,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    /// In standard errors, and never negative.
    pub z: f64,
    /// The logarithms of after over before, for the slice and for the rest. Zero if a mean is not positive.
    pub moves: [f64; 2],
    /// The variance of such a logarithm for a peer of size 1 in one period.
    pub unit_variance: f64,
}

impl Evidence {
    pub fn effect(&self) -> f64 {
        self.moves[0] - self.moves[1]
    }

    pub fn of(aspect: Aspect, records: &Records, rows: &[u32], inside: &[bool]) -> Self {
        let sides = records.sides(rows, inside);
        let evidence = match aspect {
            Aspect::Size => Self::of_size(records, rows, inside, &sides),
            Aspect::Mean => Means::new(records, rows, inside, &sides).evidence(),
        };
        if evidence.z.is_finite() { evidence } else { Self::default() }
    }

    /// The G-test of slice and rest by period, divided by the design effect, as Rao and Scott do.
    fn of_size(records: &Records, rows: &[u32], inside: &[bool], sides: &[Sums; 2]) -> Self {
        let part = records.size_part();
        let table = sides.map(|sums| sums.part(part).map(|total| total.max(0.0)));
        let all: f64 = table.as_flattened().iter().sum();
        let later = (table[0][1] + table[1][1]) / all;
        let own = (table[0][0] + table[0][1]) / all;
        // What an amount in each cell adds to the slice's excess over what is expected of it.
        let influence = [1.0 - own, -own].map(|side| [-later * side, (1.0 - later) * side]);
        let weighted = |cells: [[f64; 2]; 2], power: i32| -> f64 {
            let pairs = cells.as_flattened().iter().zip(influence.as_flattened());
            pairs.map(|(cell, influence)| cell * influence.powi(power)).sum()
        };
        let mut by_unit = 0.0;
        let mut by_record = 0.0;
        records.for_each_unit(rows, inside, |unit| {
            by_unit += weighted(unit.sides.map(|sums| sums.part(part)), 1).powi(2);
            by_record += weighted(unit.squares.map(|sums| sums.part(part)), 2);
        });
        let design_effect = by_unit.max(by_record) / weighted(table, 2);
        Self {
            z: (g_statistic(table) / design_effect).sqrt(),
            moves: table.map(|totals| size_move(totals, design_effect)),
            unit_variance: design_effect,
        }
    }
}

/// Half a unit is added to each total, so that one that is new or gone has a move too.
pub fn size_move([before, after]: [f64; 2], unit_variance: f64) -> f64 {
    ((after + unit_variance / 2.0) / (before + unit_variance / 2.0)).ln()
}

/// `None` unless the means are of one sign, since only then is their ratio a measure of the move.
pub fn mean_move([before, after]: [f64; 2]) -> Option<f64> {
    const LEAST_RATIO: f64 = 1e-3;
    let floor = before.max(after) * LEAST_RATIO;
    (before >= 0.0 && after >= 0.0 && floor > 0.0).then(|| (after.max(floor) / before.max(floor)).ln())
}

/// How far the slice's mean ends from where the rest's move would have put it. The rest may have moved by an amount
/// or by a factor, so this is the smaller of the two distances, and zero if they disagree.
fn excess([own, rest]: [[f64; 2]; 2], errors: [f64; 2]) -> f64 {
    let by_amount = (own[1] - own[0] - (rest[1] - rest[0])) / errors[0];
    let by_factor = (own[1] - own[0] * rest[1] / rest[0]) / errors[1];
    match own[0] >= 0.0 && rest[0] > 0.0 && rest[1] >= 0.0 {
        true if by_amount * by_factor > 0.0 => by_amount.abs().min(by_factor.abs()),
        true => 0.0,
        false => by_amount.abs(),
    }
}

/// For the slice and the rest, in each period.
struct Means {
    values: [[f64; 2]; 2],
    variances: [[f64; 2]; 2],
    sizes: [[f64; 2]; 2],
    units: [[f64; 2]; 2],
}

impl Means {
    fn new(records: &Records, rows: &[u32], inside: &[bool], sides: &[Sums; 2]) -> Self {
        let values = sides.map(|sums| sums.means());
        let sizes = sides.map(|sums| sums.part(DENOMINATOR));
        let mut squares = [[0.0; 2]; 2];
        let mut units = [[0.0; 2]; 2];
        records.for_each_unit(rows, inside, |unit| {
            for (side, period) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                let sums = unit.sides[side].0[period];
                if sums != [0.0; 2] {
                    squares[side][period] += (sums[NUMERATOR] - values[side][period] * sums[DENOMINATOR]).powi(2);
                    units[side][period] += 1.0;
                }
            }
        });
        // A small slice may happen to have no rare value, so it is taken to vary at least as much as the whole.
        let variance = |side: usize, period: usize| {
            let pooled = (squares[0][period] + squares[1][period]) / (sizes[0][period] + sizes[1][period]);
            let size = sizes[side][period];
            let rounding = (values[side][period] * 1e-9).powi(2);
            (squares[side][period] / size).max(pooled) / size + rounding
        };
        Self { values, variances: [0, 1].map(|side| [0, 1].map(|period| variance(side, period))), sizes, units }
    }

    fn evidence(&self) -> Evidence {
        if self.units.as_flattened().iter().any(|units| *units < FEWEST_UNITS) {
            return Evidence::default();
        }
        let [own, rest] = self.values;
        let by_amount: f64 = self.variances.as_flattened().iter().sum();
        let [own_variance, rest_variance] =
            self.variances.map(|[before, after]| after + before * (rest[1] / rest[0]).powi(2));
        let by_factor = own_variance + rest_variance * (own[0] / rest[0]).powi(2);
        let spread = self.variances[1][0] * self.sizes[1][0] + self.variances[1][1] * self.sizes[1][1];
        Evidence {
            z: excess(self.values, [by_amount.sqrt(), by_factor.sqrt()]),
            moves: mean_move(own).zip(mean_move(rest)).map_or([0.0; 2], Into::into),
            unit_variance: spread / (rest[0].powi(2) + rest[1].powi(2)),
        }
    }
}

/// Whether a slice's mean is so unlike the rest's, in either period, that its size matters to the whole.
pub fn has_own_level(records: &Records, rows: &[u32], inside: &[bool]) -> bool {
    const CLEAR: f64 = 4.0;
    let Means { values, variances, units, .. } = Means::new(records, rows, inside, &records.sides(rows, inside));
    [0, 1].into_iter().any(|period| {
        let error = (variances[0][period] + variances[1][period]).sqrt();
        units[0][period].min(units[1][period]) >= FEWEST_UNITS
            && (values[0][period] - values[1][period]).abs() > CLEAR * error
    })
}

/// Roughly the square of z, from sums alone, to choose which slices are worth a test.
pub struct Screen {
    whole: Sums,
    is_ratio: bool,
    /// What makes G and a squared difference of means comparable.
    size_variance: f64,
    mean_variance: f64,
}

impl Screen {
    pub fn new(records: &Records, rows: &[u32]) -> Self {
        let whole = records.total(rows);
        let means = whole.means();
        let mut sizes = 0.0;
        let mut size_squares = 0.0;
        let mut residuals = 0.0;
        for record in rows.iter().map(|row| &records.all[*row as usize]) {
            let size = record.amounts[records.size_part()];
            sizes += size.abs();
            size_squares += size * size;
            residuals += (record.amounts[NUMERATOR] - means[record.period()] * size).powi(2);
        }
        let mean_variance = (residuals / sizes).max(f64::MIN_POSITIVE.sqrt());
        Self { whole, is_ratio: records.shape.is_ratio, size_variance: size_squares / sizes, mean_variance }
    }

    pub fn score(&self, aspect: Aspect, slice: &Sums) -> f64 {
        // Of the change of a mean, the least share that a change of size must make.
        const LEAST_MIX: f64 = 0.05;
        let rest = self.whole.plus(slice, -1.0);
        let sizes = [slice, &rest].map(|sums| sums.part(usize::from(self.is_ratio)));
        let score = match aspect {
            Aspect::Size if self.is_ratio => {
                let [before, after] = self.whole.means();
                let matters = mix_and_rate(slice, &rest)[0].abs() > LEAST_MIX * (after - before).abs();
                if matters { g_statistic(sizes) / self.size_variance } else { 0.0 }
            }
            Aspect::Size => g_statistic(sizes) / self.size_variance,
            Aspect::Mean if sizes.as_flattened().iter().all(|size| *size >= FEWEST_UNITS * self.size_variance) => {
                let variance: f64 = sizes.as_flattened().iter().map(|size| self.mean_variance / size).sum();
                excess([slice.means(), rest.means()], [variance.sqrt(); 2]).powi(2)
            }
            Aspect::Mean => 0.0,
        };
        if score.is_finite() { score } else { 0.0 }
    }
}
