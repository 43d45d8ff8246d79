//! Giving steps records of their own, where a record may fit several. A record's steps are the bits of a `u32`.

/// The most steps in a funnel.
pub const MOST_STEPS: usize = 32;

/// Records with equal times, which may fill steps in any order.
#[derive(Clone, Debug, Default, Hash)]
pub struct TiedRecords(Vec<u32>);

impl TiedRecords {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The steps that any of them fits.
    #[inline]
    pub fn offered(&self) -> u32 {
        self.0.iter().fold(0, |all, steps| all | steps)
    }

    /// A step that has as many records to choose from as there are steps can always be given one, so no more are kept.
    #[inline]
    pub fn add(&mut self, record: u32, steps: usize) {
        let is_short = |step| self.0.iter().filter(|tied| *tied >> step & 1 == 1).count() < steps;
        if self.0.is_empty() || (0..steps).any(|step| record >> step & 1 == 1 && is_short(step)) {
            self.0.push(record);
        }
    }

    /// How many steps in a row, from `first`, can each be given a record of its own.
    #[inline]
    pub fn steps_filled_from(&self, first: usize, steps: usize) -> usize {
        if let [only] = self.0[..] {
            return (only >> first & 1) as usize;
        }
        let mut owners = vec![None; self.0.len()];
        (first..steps).take_while(|step| self.assign(*step, &mut owners, &mut vec![false; self.0.len()])).count()
    }

    /// Finds the step a record, moving other steps to other records if need be: an augmenting path of a matching.
    fn assign(&self, step: usize, owners: &mut [Option<usize>], tried: &mut [bool]) -> bool {
        for (record, steps) in self.0.iter().enumerate() {
            if steps >> step & 1 == 1
                && !std::mem::replace(&mut tried[record], true)
                && owners[record].is_none_or(|other| self.assign(other, owners, tried))
            {
                owners[record] = Some(step);
                return true;
            }
        }
        false
    }
}

/// For a funnel in any order, the record that fills each step, or 0.
#[derive(Clone, Debug, Default, Hash)]
pub struct FilledSteps(Vec<u32>);

impl FilledSteps {
    /// Whether the record fills one step more, perhaps by moving other records to other steps.
    pub fn add(&mut self, record: u32, steps: usize) -> bool {
        self.0.resize(steps, 0);
        self.assign(record, &mut 0)
    }

    fn assign(&mut self, record: u32, tried: &mut u32) -> bool {
        while record & !*tried != 0 {
            let step = (record & !*tried).trailing_zeros() as usize;
            *tried |= 1 << step;
            if self.0[step] == 0 || self.assign(self.0[step], tried) {
                self.0[step] = record;
                return true;
            }
        }
        false
    }
}
