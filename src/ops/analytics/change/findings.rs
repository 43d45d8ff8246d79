//! The end of the first pass: one task gathers the sample, searches it, and gives one row with all that it found.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::quantity::Shape;
use super::sample::{Coded, Record, Sample, Sampler};
use super::search::{Found, MOST_SLICES, inside, search};
use super::sums::{DENOMINATOR, NUMERATOR, Records, mix_and_rate};
use crate::chart::spelling;
use crate::data::{Batch, Column, Error, Name, Result, Type, Value, Warning, Zone};
use crate::expr::equals;
use crate::ops::analytics::dimensions::{Dimension, left_out};
use crate::steps::{Cancel, Downstream, Transform, Worker};

pub const FEWEST_UNITS: usize = 20;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    /// Whether there were enough users, and a field to divide them by.
    pub was_searched: bool,
    pub slices: Vec<Slice>,
    /// The whole's value in the sample, with a total of `before` brought to the length of `after`.
    pub whole: [f64; 2],
    /// The hash of a user whose own share of the whole changed much.
    pub heavy_user: Option<i64>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Slice {
    pub condition: String,
    pub p_value: f64,
    /// What it adds to the change of `whole` through its size, and through its own rate.
    pub parts: [f64; 2],
    /// For a ratio, its percentage of the denominator in each period.
    pub weights: Option<[f64; 2]>,
}

impl Findings {
    fn encoded(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("texts and numbers always serialise")
    }

    /// From the rows that `Finding` gave.
    pub fn decode(rows: &[Vec<Value>]) -> Result<Self> {
        let Some([Value::Bytes(bytes)]) = rows.first().map(Vec::as_slice) else { return Ok(Self::default()) };
        postcard::from_bytes(bytes).map_err(|cause| Error::run(format!("the result of a search is damaged: {cause}")))
    }
}

impl Hash for Findings {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.encoded().hash(state);
    }
}

#[derive(Debug, Hash)]
pub struct Finding {
    pub block: Name,
    pub amounts: usize,
    pub shape: Shape,
    pub dimensions: Vec<Dimension>,
    /// The bits of `ComparedPeriods::length_ratio`.
    pub length_ratio: u64,
    pub has_users: bool,
    pub zone: Zone,
    pub makes: Name,
}

impl Transform for Finding {
    fn reads(&self) -> Vec<Name> {
        vec![self.block.clone()]
    }

    fn makes(&self) -> Vec<Name> {
        vec![self.makes.clone()]
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        let most_values = self.dimensions.iter().map(|dimension| dimension.most_values).collect();
        Box::new(Finder { plan: self, sampler: Some(Sampler::new(self.amounts, most_values)) })
    }
}

struct Finder<'a> {
    plan: &'a Finding,
    sampler: Option<Sampler>,
}

impl Worker for Finder<'_> {
    fn push(&mut self, batch: Batch, _: &mut dyn Downstream) -> Result<()> {
        let Some(sampler) = &mut self.sampler else { return Ok(()) };
        batch.column(&self.plan.block).texts().iter().flatten().try_for_each(|block| sampler.add(block))
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let Some(sampler) = self.sampler.take() else { return Ok(()) };
        let findings = self.plan.find(sampler.finish(), out.task().cancel)?;
        let column = Column::from_values(Type::Bytes, [&Value::Bytes(findings.encoded())]);
        out.emit(Batch::new(1).with(self.plan.makes.clone(), column))
    }
}

impl Finding {
    fn length_ratio(&self) -> f64 {
        f64::from_bits(self.length_ratio)
    }

    fn find(&self, Sample { records, mut dimensions, share }: Sample, cancel: &Cancel) -> Result<Findings> {
        let records = Records { all: records, shape: self.shape };
        let units = records.unit_sizes().count();
        let noun = if self.has_users { "user" } else { "event" };
        if units < FEWEST_UNITS {
            let text = match share < 1.0 {
                true => format!("too few {noun}s, for so many events, to tell a cause from chance"),
                false => format!("too few {noun}s to tell a cause from chance: {units}, and it takes {FEWEST_UNITS}"),
            };
            let advice =
                self.has_users.then(|| "choose longer periods, or take each event alone with `user = \"NULL\"`".into());
            return Ok(Findings { warnings: vec![Warning { advice, ..Warning::new(text) }], ..Findings::default() });
        }
        let mut warnings = self.keep_usable(&mut dimensions, &records.all);
        let tested = records.clone().above_quantile(true);
        let found = search(&tested, &dimensions, self.length_ratio(), cancel)?;
        if found.len() == MOST_SLICES {
            warnings.push(Warning::new(format!("the search stops at {MOST_SLICES} slices, and there may be more")));
        }
        if share < 1.0 {
            let share = spelling::percent(share);
            warnings.push(Warning::new(format!(
                "the search looked at a random {share} of the {noun}s, so it may miss a small slice; \
                 the values before and after are those of all"
            )));
        }
        let records = records.above_quantile(false);
        let total = records.total(&records.positions());
        let [before, after] = total.part(NUMERATOR);
        Ok(Findings {
            was_searched: !dimensions.is_empty(),
            slices: found.iter().map(|found| self.describe(found, &records, &dimensions)).collect(),
            whole: if self.shape.is_ratio { total.means() } else { [before * self.length_ratio(), after] },
            heavy_user: heavy_user(&records, share).filter(|_| self.has_users),
            warnings,
        })
    }

    /// Drops the dimensions that cannot explain anything, and says which.
    fn keep_usable(&self, dimensions: &mut Vec<Coded>, records: &[Record]) -> Vec<Warning> {
        dimensions.retain(has_common_values);
        let is_dropped = |index: &usize| dimensions.iter().all(|coded| coded.dimension != *index);
        let name = |index: usize| self.dimensions[index].text.as_str();
        let many = Vec::from_iter((0..self.dimensions.len()).filter(is_dropped).map(name));
        let replaced = dimensions.extract_if(.., |coded| is_replaced(coded, records, self.length_ratio()));
        let replaced = Vec::from_iter(replaced.map(|coded| name(coded.dimension)));
        dimensions.retain(|coded| coded.values.len() > 1);
        let warnings = [
            left_out(&many, "too many values"),
            left_out(&replaced, "other values in one period than in the other, which may itself be the cause"),
            dimensions.is_empty().then(|| Warning::new("there is no field to divide the events by")),
        ];
        warnings.into_iter().flatten().collect()
    }

    fn describe(&self, found: &Found, records: &Records, dimensions: &[Coded]) -> Slice {
        let term = |(dimension, code): &(usize, u16)| {
            let Coded { dimension, values, .. } = &dimensions[*dimension];
            equals(&self.dimensions[*dimension].text, &values[usize::from(*code)], &self.zone)
        };
        let rows = records.positions();
        let inside = inside(dimensions, &found.terms);
        let [own, rest] = records.sides(&rows, &inside);
        let parts = if self.shape.is_ratio {
            mix_and_rate(&own, &rest)
        } else {
            let mut visits = [0.0; 2];
            records.for_each_unit(&rows, &inside, |unit| {
                visits = [0, 1].map(|period| visits[period] + unit.visits[period])
            });
            let [before, after] = own.part(NUMERATOR);
            let ratio = self.length_ratio();
            let per_visit = after / visits[1] - before / visits[0];
            let rate = if per_visit.is_finite() { per_visit * (visits[0] * ratio + visits[1]) / 2.0 } else { 0.0 };
            [after - before * ratio - rate, rate]
        };
        let condition = Vec::from_iter(found.terms.iter().map(term)).join(" AND ");
        let weight = |period: usize| 100.0 * own.0[period][DENOMINATOR] / own.plus(&rest, 1.0).0[period][DENOMINATOR];
        Slice { condition, p_value: found.p_value, parts, weights: self.shape.is_ratio.then(|| [0, 1].map(weight)) }
    }
}

/// Whether its commonest values have half of the records. Pages do, however many rare ones there are, and ids do not.
fn has_common_values(coded: &Coded) -> bool {
    let mut counts = vec![0; coded.values.len()];
    coded.codes.iter().for_each(|code| counts[usize::from(*code)] += 1);
    counts.sort_unstable();
    let commonest = (coded.codes.len() / 20).clamp(25, 200);
    2 * counts.iter().rev().take(commonest).sum::<usize>() >= coded.codes.len()
}

/// Whether hardly any records have a value that the other period has too, as with a date or a version that everyone got.
/// A slice of such a field is only the period under another name.
fn is_replaced(coded: &Coded, records: &[Record], length_ratio: f64) -> bool {
    let mut counts = vec![[0.0; 2]; coded.values.len()];
    for (record, code) in records.iter().zip(&coded.codes) {
        counts[usize::from(*code)][record.period()] += [length_ratio, 1.0][record.period()];
    }
    let shared: f64 = counts.iter().map(|[before, after]: &[f64; 2]| before.min(*after)).sum();
    let [before, after] = [0, 1].map(|period| counts.iter().map(|count| count[period]).sum::<f64>());
    shared < 0.1 * before.min(after) && (before / length_ratio).min(after) >= FEWEST_UNITS as f64
}

/// The user whose share of the size changed most, if that is by a tenth of the whole or more.
fn heavy_user(records: &Records, sampled_share: f64) -> Option<i64> {
    let totals = records.unit_sizes().fold([0.0; 2], |totals, (_, own)| [totals[0] + own[0], totals[1] + own[1]]);
    let share = |own: f64, total: f64| own / (own + (total - own) / sampled_share);
    let shift = |(unit, own): (u64, [f64; 2])| (unit, (share(own[1], totals[1]) - share(own[0], totals[0])).abs());
    // In a period with few records, everyone has a large share.
    let is_large = |(_, own): &(u64, [f64; 2])| own[0].max(own[1]) >= 0.05 * totals[0].max(totals[1]);
    let heavy = records.unit_sizes().filter(is_large).map(shift).filter(|(_, shift)| *shift >= 0.1);
    heavy.max_by(|one, other| one.1.total_cmp(&other.1)).map(|(unit, _)| unit as i64)
}
