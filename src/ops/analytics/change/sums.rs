//! Adding up records: by the value of a field, or for a slice and the rest, unit by unit.

use super::quantity::Shape;
use super::sample::Record;
use crate::ops::analytics::inference::quantile;

pub const NUMERATOR: usize = 0;
pub const DENOMINATOR: usize = 1;

/// For each period, the numerator and the denominator.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sums(pub [[f64; 2]; 2]);

impl Sums {
    /// One of the two, before and after.
    pub fn part(&self, part: usize) -> [f64; 2] {
        self.0.map(|sums| sums[part])
    }

    /// Not finite for a period with no records.
    pub fn means(&self) -> [f64; 2] {
        self.0.map(|[numerator, denominator]| numerator / denominator)
    }

    pub fn plus(&self, other: &Self, sign: f64) -> Self {
        Self([0, 1].map(|period| [0, 1].map(|part| self.0[period][part] + sign * other.0[period][part])))
    }
}

/// What a slice adds to the change of a mean through its size, and through its own mean. The rest's own mean is all
/// that remains.
pub fn mix_and_rate(slice: &Sums, rest: &Sums) -> [f64; 2] {
    // Where one has no records, its mean is taken to be as in the other period.
    let [own, others] = [slice, rest].map(|sums| match sums.means() {
        [before, after] if !before.is_finite() => [after; 2],
        [before, after] if !after.is_finite() => [before; 2],
        both => both,
    });
    let size = [0, 1].map(|period| slice.0[period][1] / (slice.0[period][1] + rest.0[period][1]));
    let mean = |[before, after]: [f64; 2]| (before + after) / 2.0;
    [(size[1] - size[0]) * (mean(own) - mean(others)), mean(size) * (own[1] - own[0])]
}

/// Records in the order of their visits, and how their amounts add up. A set of them is a list of positions, in order.
#[derive(Clone)]
pub struct Records {
    pub all: Vec<Record>,
    pub shape: Shape,
}

/// What one unit adds to a slice, and to the rest.
#[derive(Default)]
pub struct UnitSums {
    pub sides: [Sums; 2],
    /// Of the squares of its records' amounts.
    pub squares: [Sums; 2],
    /// For each period, how many of its visits reach the slice.
    pub visits: [f64; 2],
}

impl Records {
    pub fn positions(&self) -> Vec<u32> {
        (0..self.all.len() as u32).collect()
    }

    /// The part that says how large a slice is.
    pub fn size_part(&self) -> usize {
        usize::from(self.shape.is_ratio)
    }

    /// Stands for a quantile by the share of records above it: that of both periods, or each period's own.
    pub fn above_quantile(mut self, is_by_period: bool) -> Self {
        let Some(millionths) = self.shape.quantile else { return self };
        let limits = [0, 1].map(|period| {
            let own = self.all.iter().filter(|record| !is_by_period || record.period() == period);
            quantile(own.map(|record| record.amounts[NUMERATOR]).collect(), f64::from(millionths) / 1e6)
        });
        for record in &mut self.all {
            record.amounts[NUMERATOR] = f64::from(Some(record.amounts[NUMERATOR]) > limits[record.period()]);
        }
        self
    }

    /// The same records without their signs, if they make a total and some are negative.
    pub fn absolute(&self) -> Option<Self> {
        let has_signs = !self.shape.is_ratio && self.all.iter().any(|record| record.amounts[NUMERATOR] < 0.0);
        let absolute = |record: &Record| Record { amounts: record.amounts.map(f64::abs), ..*record };
        has_signs.then(|| Self { all: self.all.iter().map(absolute).collect(), shape: self.shape })
    }

    /// How much each unit has of the size, in each period. A count of users makes them all alike.
    pub fn unit_sizes(&self) -> impl Iterator<Item = (u64, [f64; 2])> {
        let part = self.size_part();
        self.all.chunk_by(|one, other| one.unit == other.unit).map(move |own| {
            let mut sizes = [0.0; 2];
            own.iter().for_each(|record| sizes[record.period()] += record.amounts[part].abs());
            (own[0].unit, if self.shape.is_distinct[part] { [0.5; 2] } else { sizes })
        })
    }

    /// The same records, with those of any larger unit scaled down to the size `most`, in both periods alike.
    pub fn capped(&self, most: f64) -> Self {
        let mut capped = self.clone();
        let units = capped.all.chunk_by_mut(|one, other| one.unit == other.unit).zip(self.unit_sizes());
        for (own, (_, [before, after])) in units.filter(|(_, (_, [before, after]))| before + after > most) {
            let weight = most / (before + after);
            own.iter_mut().for_each(|record| record.amounts = record.amounts.map(|amount| amount * weight));
        }
        capped
    }

    /// The sums for each of `keys` keys.
    pub fn by_key(&self, rows: &[u32], keys: usize, key_of: impl Fn(usize) -> usize) -> Vec<Sums> {
        let mut sums = vec![Sums::default(); keys];
        let mut last_counted = vec![[None; 2]; if self.shape.is_distinct.contains(&true) { keys } else { 0 }];
        for row in rows {
            let record = &self.all[*row as usize];
            let key = key_of(*row as usize);
            let own = &mut sums[key].0[record.period()];
            for (part, amount) in record.amounts.into_iter().enumerate() {
                let is_repeat = self.shape.is_distinct[part]
                    && amount != 0.0
                    && last_counted[key][part].replace(record.visit()) == Some(record.visit());
                own[part] += if is_repeat { 0.0 } else { amount };
            }
        }
        sums
    }

    pub fn total(&self, rows: &[u32]) -> Sums {
        self.by_key(rows, 1, |_| 0)[0]
    }

    /// `inside` has a flag for every record. A user who is counted in the slice is not counted in the rest.
    pub fn for_each_unit(&self, rows: &[u32], inside: &[bool], mut visit_unit: impl FnMut(&UnitSums)) {
        let record = |row: &u32| &self.all[*row as usize];
        for own in rows.chunk_by(|one, other| record(one).unit == record(other).unit) {
            let mut unit = UnitSums::default();
            for visit in own.chunk_by(|one, other| record(one).slot == record(other).slot) {
                let period = record(&visit[0]).period();
                unit.visits[period] += f64::from(visit.iter().any(|row| inside[*row as usize]));
                for part in [NUMERATOR, DENOMINATOR] {
                    let mut add = |row: &u32| {
                        let side = usize::from(!inside[*row as usize]);
                        let amount = record(row).amounts[part];
                        unit.sides[side].0[period][part] += amount;
                        unit.squares[side].0[period][part] += amount * amount;
                    };
                    if self.shape.is_distinct[part] {
                        let counted = visit.iter().filter(|row| record(row).amounts[part] != 0.0);
                        counted.max_by_key(|row| inside[**row as usize]).into_iter().for_each(&mut add);
                    } else {
                        visit.iter().for_each(&mut add);
                    }
                }
            }
            visit_unit(&unit);
        }
    }

    /// Where users are counted, one who is in a slice is accounted for, and so are their other records of that visit.
    pub fn widen_to_users(&self, inside: &mut [bool]) {
        if self.shape.is_ratio || !self.shape.is_distinct[NUMERATOR] {
            return;
        }
        let mut start = 0;
        for visit in self.all.chunk_by(|one, other| one.visit() == other.visit()) {
            let own = &mut inside[start..start + visit.len()];
            own.fill(own.contains(&true));
            start += visit.len();
        }
    }

    /// The slice's sums, and the rest's.
    pub fn sides(&self, rows: &[u32], inside: &[bool]) -> [Sums; 2] {
        let sums = self.by_key(rows, 2, |row| usize::from(inside[row]));
        // A user may have records on both sides.
        let rest = if self.shape.is_distinct.contains(&true) { self.total(rows).plus(&sums[1], -1.0) } else { sums[0] };
        [sums[1], rest]
    }
}
