//! Finding the slices, one at a time. Each that is found is set aside, so the next must add something to it.

use std::collections::BTreeMap;

use super::dispersion::Dispersion;
use super::evidence::{Aspect, Evidence, Screen, has_own_level};
use super::sample::Coded;
use super::sums::{Records, Sums};
use crate::data::Result;
use crate::ops::analytics::inference::quantile;
use crate::steps::Cancel;

pub const MOST_SLICES: usize = 8;
const MOST_TERMS: usize = 3;
/// The chance that a whole search names a slice where there is nothing to find.
const FALSE_ALARMS: f64 = 0.01;
/// How many of the best slices get one more term, and how many are tested.
const EXTENDED: usize = 10;
const TESTED: usize = 2;
/// A term stays if, within the other terms, it makes a difference of so many standard errors.
const NEEDED_TERM: f64 = 3.0;

/// A place in the list of dimensions, and a code.
pub type Term = (usize, u16);

pub struct Found {
    /// In the order of the dimensions.
    pub terms: Vec<Term>,
    /// Corrected for the size of the search.
    pub p_value: f64,
    /// Whether it only lost records to a part of itself that was found before, and as a whole did not move.
    is_remainder: bool,
}

struct Search<'a> {
    dimensions: &'a [Coded],
    /// The records with the very largest units capped, and then, if that differs, with the largest tenth capped.
    weightings: Vec<Records>,
    aspects: &'static [Aspect],
    length_ratio: f64,
    /// How many searches share the risk of a false alarm.
    searches: usize,
    /// Those that are in no slice yet.
    rows: Vec<u32>,
}

/// For every record, whether it has all the terms.
pub fn inside(dimensions: &[Coded], terms: &[Term]) -> Vec<bool> {
    let mut inside = vec![true; dimensions[0].codes.len()];
    for (dimension, code) in terms {
        inside.iter_mut().zip(&dimensions[*dimension].codes).for_each(|(inside, own)| *inside &= own == code);
    }
    inside
}

/// The slices that moved differently from the rest, the clearest first.
pub fn search(records: &Records, dimensions: &[Coded], length_ratio: f64, cancel: &Cancel) -> Result<Vec<Found>> {
    // A total below 0, as of refunds, has no size to test. Its absolute amounts do, but they hide a change of sign.
    let absolute = records.absolute();
    let versions = Vec::from_iter(absolute.iter().chain([records]));
    let mut found = Vec::new();
    for records in versions.iter().filter(|_| !dimensions.is_empty()) {
        Search::new(records, dimensions, length_ratio, versions.len()).add_to(&mut found, cancel)?;
    }
    found.retain(|found| !found.is_remainder);
    Ok(found)
}

impl<'a> Search<'a> {
    /// A few huge users hide a change among the others, and a tight cap hides a change that is made of huge users. So
    /// both are tried.
    fn new(records: &Records, dimensions: &'a [Coded], length_ratio: f64, searches: usize) -> Self {
        let sizes =
            Vec::from_iter(records.unit_sizes().map(|(_, [before, after])| before + after).filter(|size| *size > 0.0));
        let loose = (sizes.iter().sum::<f64>() / 500.0).max(quantile(sizes.clone(), 0.99).unwrap_or(0.0));
        let tight = quantile(sizes.clone(), 0.9).unwrap_or(0.0);
        let moment = |most: f64, power| sizes.iter().map(|size| size.min(most).powi(power)).sum::<f64>();
        let effective_units = |most| moment(most, 1).powi(2) / moment(most, 2);
        let caps = [loose].into_iter().chain((effective_units(tight) > 1.25 * effective_units(loose)).then_some(tight));
        Self {
            dimensions,
            weightings: caps.map(|most| records.capped(most)).collect(),
            aspects: if records.shape.is_ratio { &[Aspect::Mean, Aspect::Size] } else { &[Aspect::Size] },
            length_ratio,
            searches,
            rows: records.positions(),
        }
    }

    fn add_to(mut self, all: &mut Vec<Found>, cancel: &Cancel) -> Result<()> {
        all.iter().for_each(|found| self.set_aside(found));
        while all.len() < MOST_SLICES {
            let Some(found) = self.next(all, cancel)? else { break };
            self.set_aside(&found);
            all.push(found);
        }
        Ok(())
    }

    fn set_aside(&mut self, found: &Found) {
        let mut inside = inside(self.dimensions, &found.terms);
        self.weightings[0].widen_to_users(&mut inside);
        self.rows.retain(|row| !inside[*row as usize]);
    }

    fn next(&self, earlier: &[Found], cancel: &Cancel) -> Result<Option<Found>> {
        for records in self.weightings.iter().rev() {
            let mut tried = Vec::new();
            for (aspect, terms) in self.candidates(records, cancel)? {
                cancel.check()?;
                let evidence = Evidence::of(aspect, records, &self.rows, &inside(self.dimensions, &terms));
                if !self.may_be_clear(&evidence, 1) {
                    continue;
                }
                let terms = self.mover(records, aspect, self.simplest(records, aspect, terms));
                if tried.contains(&(aspect, terms.clone())) {
                    continue;
                }
                match self.p_value(records, aspect, &terms) {
                    Some(p_value) if p_value < FALSE_ALARMS => {
                        let has_part = earlier.iter().any(|part| terms.iter().all(|term| part.terms.contains(term)));
                        let as_whole =
                            || Evidence::of(aspect, records, &records.positions(), &inside(self.dimensions, &terms));
                        let is_remainder = has_part && as_whole().z < NEEDED_TERM;
                        return Ok(Some(Found { terms, p_value, is_remainder }));
                    }
                    _ => tried.push((aspect, terms)),
                }
            }
        }
        Ok(None)
    }

    /// Those of `rows` that have all the terms.
    fn narrowed(&self, rows: &[u32], terms: &[Term]) -> Vec<u32> {
        let mut rows = rows.to_vec();
        for (dimension, code) in terms {
            let codes = &self.dimensions[*dimension].codes;
            // Whether a row stays cannot be predicted, so each is written and only then counted.
            let mut kept = 0;
            for index in 0..rows.len() {
                rows[kept] = rows[index];
                kept += usize::from(codes[rows[index] as usize] == *code);
            }
            rows.truncate(kept);
        }
        rows
    }

    fn by_value(&self, records: &Records, rows: &[u32], dimension: usize) -> Vec<Sums> {
        let Coded { values, codes, .. } = &self.dimensions[dimension];
        records.by_key(rows, values.len(), |row| usize::from(codes[row]))
    }

    /// The most promising slices of each number of terms, the best first.
    fn candidates(&self, records: &Records, cancel: &Cancel) -> Result<Vec<(Aspect, Vec<Term>)>> {
        let screen = Screen::new(records, &self.rows);
        let mut candidates = Vec::new();
        let mut parents = BTreeMap::from([(Vec::new(), self.rows.clone())]);
        for length in 1..=MOST_TERMS {
            let mut children = BTreeMap::new();
            for (parent, rows) in &parents {
                cancel.check()?;
                let is_free = |index: &usize| parent.iter().all(|term: &Term| term.0 != *index);
                for dimension in (0..self.dimensions.len()).filter(is_free) {
                    let sums = (0..).zip(self.by_value(records, rows, dimension));
                    let sums = Vec::from_iter(sums.filter(|(_, sums)| sums.0 != [[0.0; 2]; 2]));
                    // A term that the parent implies makes no new slice.
                    let is_promising = |own: &Sums| self.aspects.iter().any(|aspect| screen.score(*aspect, own) > 1.0);
                    for (code, sums) in sums.iter().filter(|(_, own)| sums.len() > 1 && is_promising(own)) {
                        let mut terms = [&parent[..], &[(dimension, *code)]].concat();
                        terms.sort_unstable();
                        children.insert(terms, (*sums, rows));
                    }
                }
            }
            let mut extended = BTreeMap::new();
            for aspect in self.aspects {
                let scored = children.iter().map(|(terms, (sums, rows))| (screen.score(*aspect, sums), terms, *rows));
                let mut scored = Vec::from_iter(scored.filter(|(score, ..)| *score > 0.0));
                scored.sort_by(|one, other| other.0.total_cmp(&one.0));
                for (_, terms, rows) in scored.iter().take(EXTENDED).filter(|_| length < MOST_TERMS) {
                    extended.entry(terms.to_vec()).or_insert_with(|| self.narrowed(rows, terms));
                }
                let best = scored.into_iter().take(TESTED);
                candidates.extend(best.map(|(score, terms, _)| (score, *aspect, terms.clone())));
            }
            parents = extended;
        }
        candidates.sort_by(|one, other| other.0.total_cmp(&one.0));
        Ok(candidates.into_iter().map(|(_, aspect, terms)| (aspect, terms)).collect())
    }

    fn simplest(&self, records: &Records, aspect: Aspect, mut terms: Vec<Term>) -> Vec<Term> {
        while terms.len() > 1 {
            let inside = inside(self.dimensions, &terms);
            let without = |index: usize| {
                let others = [&terms[..index], &terms[index + 1..]].concat();
                (Evidence::of(aspect, records, &self.narrowed(&self.rows, &others), &inside).z, others)
            };
            match (0..terms.len()).rev().map(without).min_by(|one, other| one.0.total_cmp(&other.0)) {
                Some((z, others)) if z < NEEDED_TERM => terms = others,
                _ => break,
            }
        }
        terms
    }

    /// If the rest is nearly all one other value, each of the two is as unlike the other. It is the one that moved more.
    fn mover(&self, records: &Records, aspect: Aspect, terms: Vec<Term>) -> Vec<Term> {
        let [(dimension, code)] = terms[..] else { return terms };
        let sums = self.by_value(records, &self.rows, dimension);
        let size = |code: u16| sums[usize::from(code)].part(records.size_part()).iter().sum::<f64>();
        let mut others = (0..sums.len() as u16).filter(|other| *other != code);
        let rest: f64 = others.clone().map(size).sum();
        let Some(other) = others.find(|other| size(*other) > 0.95 * rest) else { return terms };
        let distance = |code: u16| {
            let sums = &sums[usize::from(code)];
            let [before, after] = if aspect == Aspect::Mean { sums.means() } else { sums.part(records.size_part()) };
            let before = if aspect == Aspect::Mean { before } else { before * self.length_ratio };
            (after - before).abs() / (after.abs() + before.abs())
        };
        if distance(other) > distance(code) { vec![(dimension, other)] } else { terms }
    }

    /// Whether it would be enough for a slice of so many terms, if slices did not drift.
    fn may_be_clear(&self, evidence: &Evidence, terms: usize) -> bool {
        evidence.z >= NEEDED_TERM && Dispersion::default().p_value(evidence) * self.tests(terms) < FALSE_ALARMS
    }

    fn p_value(&self, records: &Records, aspect: Aspect, terms: &[Term]) -> Option<f64> {
        let inside = inside(self.dimensions, terms);
        let evidence = Evidence::of(aspect, records, &self.rows, &inside);
        let correction = self.tests(terms.len());
        if !self.may_be_clear(&evidence, terms.len()) {
            return None;
        }
        if aspect == Aspect::Size && records.shape.is_ratio && !has_own_level(records, &self.rows, &inside) {
            return None;
        }
        // When everyone does more, the tight cap holds back the slices of larger users. That is no move of theirs.
        let loose = &self.weightings[0];
        let loosely =
            if std::ptr::eq(loose, records) { evidence } else { Evidence::of(aspect, loose, &self.rows, &inside) };
        if loosely.effect() * evidence.effect() < evidence.effect().powi(2) / 3.0 {
            return None;
        }
        let rest = Vec::from_iter(self.rows.iter().copied().filter(|row| !inside[*row as usize]));
        let among = |peers| Dispersion::among(peers, aspect, records.size_part(), evidence.unit_variance);
        let of_fields = (0..self.dimensions.len()).filter_map(|index| among(self.by_value(records, &rest, index)));
        let own = among(self.peers(records, &rest, terms));
        Some(Dispersion::for_slice(own, &Vec::from_iter(of_fields), terms.len()).p_value(&evidence) * correction)
    }

    /// The other slices with values of the same dimensions.
    fn peers(&self, records: &Records, rows: &[u32], terms: &[Term]) -> Vec<Sums> {
        let mut numbers = foldhash::HashMap::<u64, usize>::default();
        let mut keys = vec![0; records.all.len()];
        for row in rows.iter().map(|row| *row as usize) {
            let codes = terms.iter().map(|(dimension, _)| u64::from(self.dimensions[*dimension].codes[row]));
            let next = numbers.len();
            keys[row] = *numbers.entry(codes.fold(0, |key, code| key << 16 | code)).or_insert(next);
        }
        records.by_key(rows, numbers.len(), |row| keys[row])
    }

    /// Bonferroni's factor. Each number of terms has an equal share of the risk, divided among all the slices that
    /// could be written with so many.
    fn tests(&self, terms: usize) -> f64 {
        let mut slices = [0.0; MOST_TERMS + 1];
        slices[0] = 1.0;
        for dimension in self.dimensions {
            (1..=MOST_TERMS).rev().for_each(|count| slices[count] += slices[count - 1] * dimension.values.len() as f64);
        }
        slices[terms]
            * (MOST_TERMS.min(self.dimensions.len()) * self.aspects.len() * self.weightings.len() * self.searches)
                as f64
    }
}
