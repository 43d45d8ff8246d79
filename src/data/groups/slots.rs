//! Finds a group's number by the hash of its key.
//!
//! A bucket keeps a byte of each of its groups' hashes, so the first group that is tried is nearly always the right
//! one, and a lookup takes no branch that the processor could not predict.

use std::hint::select_unpredictable;

use crate::data::prefetch;

const WIDTH: usize = 6;
/// How many groups a bucket has at most on average, so that few are full.
const LOAD: usize = 3;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
struct Bucket {
    /// One byte for each group, and then zeros.
    tags: u64,
    groups: [u32; WIDTH],
}

#[inline(always)]
fn tag(hash: u64) -> u64 {
    (hash >> 32 & 0xff).max(1)
}

impl Bucket {
    /// The first place that is empty or has the tag. If there is none, it is `WIDTH`.
    #[inline(always)]
    fn first_place(&self, tag: u64) -> usize {
        let zeros = |bytes: u64| bytes.wrapping_sub(EACH_BYTE) & !bytes & (0x80 * EACH_BYTE);
        (zeros(self.tags) | zeros(self.tags ^ (tag * EACH_BYTE))).trailing_zeros() as usize / 8
    }

    #[inline(always)]
    fn tag_at(&self, place: usize) -> u64 {
        self.tags >> (8 * place) & 0xff
    }

    #[inline(always)]
    fn set(&mut self, place: usize, tag: u64, group: u32) {
        self.tags |= tag << (8 * place);
        self.groups[place] = group;
    }
}

/// There must be room for a group before one is looked up.
#[derive(Debug, Default)]
pub struct Slots(Vec<Bucket>);

impl Slots {
    /// What each group takes at most.
    pub const GROUP_BYTES: usize = 2 * size_of::<Bucket>() / LOAD;

    pub fn with_room(groups: usize) -> Self {
        Self(vec![Bucket::default(); groups.div_ceil(LOAD).next_power_of_two()])
    }

    pub fn room(&self) -> usize {
        self.0.len() * LOAD
    }

    pub fn clear(&mut self) {
        self.0.fill(Bucket::default());
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        hash as usize & (self.0.len() - 1)
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(self.0.as_ptr().wrapping_add(self.home(hash)));
    }

    /// The group that a lookup would try first, or any.
    #[inline(always)]
    pub fn likeliest(&self, hash: u64) -> u32 {
        let bucket = &self.0[self.home(hash)];
        bucket.groups[bucket.first_place(tag(hash)).min(WIDTH - 1)]
    }

    /// The group that `is_wanted`. That may be asked of group 0 in vain.
    #[inline(always)]
    pub fn find(&self, hash: u64, is_wanted: impl Fn(u32) -> bool) -> Option<u32> {
        let bucket = &self.0[self.home(hash)];
        let place = bucket.first_place(tag(hash));
        if let Some(&group) = bucket.groups.get(place) {
            let is_empty = bucket.tag_at(place) == 0;
            if select_unpredictable(is_empty, true, is_wanted(group)) {
                return select_unpredictable(is_empty, None, Some(group));
            }
        }
        let (index, place) = self.search(hash, &is_wanted);
        (self.0[index].tag_at(place) != 0).then_some(self.0[index].groups[place])
    }

    /// The group that `is_wanted`, or else `new`, which is added. `is_wanted` must hold of `new`.
    #[inline(always)]
    pub fn find_or_add(&mut self, hash: u64, new: u32, is_wanted: impl Fn(u32) -> bool) -> u32 {
        let chosen =
            |bucket: &Bucket, place: usize| select_unpredictable(bucket.tag_at(place) == 0, new, bucket.groups[place]);
        let mut index = self.home(hash);
        let mut place = self.0[index].first_place(tag(hash));
        if place >= WIDTH || !is_wanted(chosen(&self.0[index], place)) {
            (index, place) = self.search(hash, &is_wanted);
        }
        let group = chosen(&self.0[index], place);
        self.0[index].set(place, tag(hash), group);
        group
    }

    /// The bucket and the place of the group that `is_wanted`, or else of the first empty one.
    #[cold]
    #[inline(never)]
    fn search(&self, hash: u64, is_wanted: &dyn Fn(u32) -> bool) -> (usize, usize) {
        let mut index = self.home(hash);
        loop {
            let bucket = &self.0[index];
            let ends = |place: &usize| match bucket.tag_at(*place) {
                0 => true,
                own => own == tag(hash) && is_wanted(bucket.groups[*place]),
            };
            if let Some(place) = (0..WIDTH).find(ends) {
                return (index, place);
            }
            index = self.home(index as u64 + 1);
        }
    }
}
