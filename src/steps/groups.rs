//! Numbers distinct keys densely, so that what belongs to each can be kept in plain vectors.

use std::hash::{BuildHasher, Hasher};
use std::hint::select_unpredictable;

use crate::data::{Column, Span, Texts, Window, row};

/// A short key with its length in the last byte, or a long key's hash, start and length, and `LONG`.
type Head = Window;

const LONG: u64 = u64::MAX;
const EMPTY: u32 = u32::MAX;
/// The table has at least this many slots for each key, so that few lookups need a second probe.
const SPARSENESS: usize = 3;

const AHEAD: usize = 32;

pub(super) struct Groups {
    seed: u64,
    /// Open addressing, by the low bits of a hash.
    slots: Vec<u32>,
    /// One for each group, and then room for those that the next keys may add.
    heads: Vec<Head>,
    len: usize,
    long_keys: Vec<u8>,
    /// Scratch space for a batch: its encoded keys, and where each is.
    encoded: Vec<u8>,
    places: Vec<(usize, usize)>,
}

#[inline(always)]
fn prefetch<T>(_place: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it only hints at a load, which never faults, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_place.cast());
    }
}

#[inline(always)]
fn head_of(key: Window, len: usize) -> Head {
    let Window([a, b, c, d]) = key.first(len);
    Window([a, b, c, d | (len as u64) << 56])
}

#[inline(always)]
fn fold(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}

/// The same in every process of one build, so that tasks agree on partitions wherever they run.
#[inline(always)]
fn hash_of(head: Head, seed: u64) -> u64 {
    // Odd constants with the byte 0xff, which no text has, so that no key makes a factor zero.
    const MIXERS: [u64; 4] =
        [0x9e37_79ff_7f4a_7c15, 0xc2b2_aeff_27d4_eb4f, 0x1656_67ff_9e37_79f9, 0xd6e8_feff_6659_fd93];
    let [a, b, c, d] = head.0;
    let (a, b, c, d) = (a ^ MIXERS[0], b ^ MIXERS[1], c ^ MIXERS[2], d ^ MIXERS[3]);
    fold(fold(a, b) ^ fold(c, d) ^ seed, MIXERS[0])
}

impl Groups {
    pub fn new(seed: u64) -> Self {
        let (slots, heads, long_keys, encoded, places) = Default::default();
        Self { seed, slots, heads, len: 0, long_keys, encoded, places }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn hash(&self, group: usize) -> u64 {
        match self.heads[group] {
            Window([hash, _, _, LONG]) => hash,
            short => hash_of(short, self.seed),
        }
    }

    /// Calls `read` with bytes that start with a group's key, and the key's length.
    #[inline(always)]
    pub fn with_key<T>(&self, group: usize, read: impl FnOnce(&[u8], usize) -> T) -> T {
        match self.heads[group] {
            Window([_, start, len, LONG]) => read(&self.long_keys[start as usize..], len as usize),
            short => read(&short.bytes(), (short.0[3] >> 56) as usize),
        }
    }

    /// Sets `groups` to the group of each row of `columns`.
    pub fn assign_rows(&mut self, columns: &[&Column], rows: usize, groups: &mut Vec<u32>) {
        if columns.is_empty() {
            self.assign(&[], &[(0, 0)], groups);
            return groups.resize(rows, 0);
        }
        if let [Column::Text(texts)] = columns
            && texts.longest() + 1 < Window::BYTES
        {
            return self.assign_short_texts(texts, groups);
        }
        // All keys are written before any is hashed: reading bytes straight after writing them stalls.
        let (mut encoded, mut places) = (std::mem::take(&mut self.encoded), std::mem::take(&mut self.places));
        encoded.clear();
        places.clear();
        places.extend((0..rows).map(|index| {
            let start = encoded.len();
            columns.iter().for_each(|column| row::encode(column, index, &mut encoded));
            (start, encoded.len() - start)
        }));
        self.assign(&encoded, &places, groups);
        (self.encoded, self.places) = (encoded, places);
    }

    /// Sets `groups` to the group of each key, which is given as a start and a length in `bytes`.
    pub fn assign(&mut self, bytes: &[u8], keys: &[(usize, usize)], groups: &mut Vec<u32>) {
        let short =
            |&(start, len): &(usize, usize)| (len < Window::BYTES).then(|| head_of(Window::of(&bytes[start..]), len));
        self.assign_each(keys, short, |&(start, len)| &bytes[start..start + len], groups);
    }

    /// One text, the commonest key, becomes its encoding on the way into its head, with no copy before.
    fn assign_short_texts(&mut self, texts: &Texts, groups: &mut Vec<u32>) {
        let short = |span: &Span| {
            let (bytes, len) =
                texts.onward(*span).map_or((Window::default(), 0), |(bytes, len)| (Window::of(bytes), len + 1));
            Some(head_of(bytes.after(len as u8), len.max(1)))
        };
        self.assign_each(texts.spans(), short, |_| &[], groups);
    }

    /// `long` is asked for the keys that are not `short`.
    #[inline(always)]
    fn assign_each<'b, K>(
        &mut self,
        keys: &[K],
        short: impl Fn(&K) -> Option<Head>,
        long: impl Fn(&K) -> &'b [u8],
        groups: &mut Vec<u32>,
    ) {
        self.reserve(keys.len());
        groups.resize(keys.len(), 0);
        // A few keys at a time are hashed first, so that their slots and heads are fetched from memory side by side.
        let (mask, mut ahead) = (self.slots.len() - 1, [(None, 0); AHEAD]);
        for (keys, groups) in keys.chunks(AHEAD).zip(groups.chunks_mut(AHEAD)) {
            for (key, (head, hash)) in keys.iter().zip(&mut ahead) {
                *head = short(key);
                *hash = match *head {
                    Some(head) => hash_of(head, self.seed),
                    None => {
                        let mut hasher = foldhash::quality::FixedState::with_seed(self.seed).build_hasher();
                        hasher.write(long(key));
                        hasher.finish()
                    }
                };
                prefetch(self.slots.as_ptr().wrapping_add(*hash as usize & mask));
            }
            for (_, hash) in &ahead[..keys.len()] {
                let held = self.slots[*hash as usize & mask];
                prefetch(self.heads.as_ptr().wrapping_add(select_unpredictable(held == EMPTY, 0, held) as usize));
            }
            for ((key, &(head, hash)), group) in keys.iter().zip(&ahead).zip(groups) {
                *group = match head {
                    Some(head) => self.find_or_add_short(head, hash),
                    None => self.find_or_add_long(long(key), hash),
                };
            }
        }
    }

    /// Whether a key is new cannot be predicted, so a new one is put in place first and then found like any other.
    #[inline(always)]
    fn find_or_add_short(&mut self, head: Head, hash: u64) -> u32 {
        let (mask, mut slot) = (self.slots.len() - 1, hash as usize);
        self.heads[self.len] = head;
        loop {
            let held = self.slots[slot & mask];
            let group = select_unpredictable(held == EMPTY, self.len as u32, held);
            if self.heads[group as usize].same(head) == u32::MAX {
                self.slots[slot & mask] = group;
                self.len += usize::from(held == EMPTY);
                return group;
            }
            slot = slot.wrapping_add(1);
        }
    }

    fn find_or_add_long(&mut self, key: &[u8], hash: u64) -> u32 {
        let head = Window([hash, self.long_keys.len() as u64, key.len() as u64, LONG]);
        let (mask, mut slot) = (self.slots.len() - 1, hash as usize);
        while self.slots[slot & mask] != EMPTY {
            let group = self.slots[slot & mask];
            if self.heads[group as usize].0[0] == head.0[0]
                && self.with_key(group as usize, |known, len| known[..len] == *key)
            {
                return group;
            }
            slot = slot.wrapping_add(1);
        }
        self.long_keys.extend_from_slice(key);
        (self.heads[self.len], self.slots[slot & mask]) = (head, self.len as u32);
        self.len += 1;
        self.slots[slot & mask]
    }

    fn reserve(&mut self, more: usize) {
        let most = self.len + more + 1;
        self.heads.resize(most.max(self.heads.len()), Head::default());
        if self.slots.len() >= most * SPARSENESS {
            return;
        }
        self.slots = vec![EMPTY; (most * SPARSENESS).next_power_of_two().max(4 * self.slots.len().min(1 << 15))];
        let mask = self.slots.len() - 1;
        for group in 0..self.len {
            let mut slot = self.hash(group) as usize;
            while self.slots[slot & mask] != EMPTY {
                slot = slot.wrapping_add(1);
            }
            self.slots[slot & mask] = group as u32;
        }
    }

    pub fn memory(&self) -> usize {
        self.len * (size_of::<Head>() + 2 * SPARSENESS * size_of::<u32>()) + self.long_keys.len()
    }
}

/// By the high bits of the hash, so that groups in the order of their hashes are in the order of their partitions.
#[inline(always)]
pub(super) fn partition_of(hash: u64, partitions: usize) -> usize {
    (((hash >> 32) * partitions as u64) >> 32) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_one_group_whatever_else_its_batch_holds() {
        let short = Vec::from_iter([None].into_iter().chain((0..31).map(|len| Some("k".repeat(len)))));
        let mixed = [&short[..], &[Some("k".repeat(31)), Some("k".repeat(200))]].concat();
        let (mut table, mut groups) = (Groups::new(0), Vec::new());
        for texts in [&short, &mixed, &short] {
            table.assign_rows(&[&Column::Text(texts.iter().cloned().collect())], texts.len(), &mut groups);
            assert_eq!(groups, Vec::from_iter(0..texts.len() as u32));
        }
    }
}
