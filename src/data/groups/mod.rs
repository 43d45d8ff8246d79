//! Numbers distinct keys densely, so that what belongs to each can be kept in plain vectors.

mod hash;
mod key_codes;
mod repeated_rows;
mod slots;
#[cfg(test)]
mod tests;

use super::{Bytes32, Column, EncodedRows, Span, Texts, prefetch};
pub use hash::hash_of_key;
use hash::{Head, hash_of, hash_of_long, head_if_short, head_of};
use key_codes::KeyCodes;
use slots::Slots;

const LONG: u64 = u64::MAX;
const AHEAD: usize = 32;
/// The heads of so few groups stay in the processor's cache.
const FEW: usize = 1 << 13;

#[derive(Debug, Default)]
pub struct Groups {
    seed: u64,
    slots: Slots,
    /// One for each group, and then room for those that the next keys may add.
    heads: Vec<Head>,
    len: usize,
    long_keys: Vec<u8>,
    /// Scratch space for a batch's keys.
    encoded: EncodedRows,
    by_code: KeyCodes,
}

impl Groups {
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// Forgets every key, and keeps the room that they took.
    pub fn clear(&mut self) {
        self.slots.clear();
        self.len = 0;
        self.long_keys.clear();
        self.by_code = KeyCodes::default();
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn hash(&self, group: usize) -> u64 {
        match self.heads[group] {
            Bytes32([hash, _, _, LONG]) => hash,
            short => hash_of(short, self.seed),
        }
    }

    /// Calls `read` with bytes that start with a group's key, and the key's length.
    #[inline(always)]
    pub fn with_key<T>(&self, group: usize, read: impl FnOnce(&[u8], usize) -> T) -> T {
        match self.heads[group] {
            Bytes32([_, start, len, LONG]) => read(&self.long_keys[start as usize..], len as usize),
            short => read(&short.bytes(), (short.0[3] >> 56) as usize),
        }
    }

    /// Sets `groups` to the group of each row of `columns`.
    pub fn assign_rows(&mut self, columns: &[&Column], rows: usize, groups: &mut Vec<u32>) {
        if columns.is_empty() {
            self.assign(&[], &[(0, 0)], groups);
            return groups.resize(rows, 0);
        }
        let mut by_code = std::mem::take(&mut self.by_code);
        let mut by_hash = |columns: &[&Column], rows, groups: &mut Vec<u32>| self.assign_by_hash(columns, rows, groups);
        if !by_code.assign(columns, rows, groups, &mut by_hash) && !repeated_rows::assign(columns, groups, &mut by_hash)
        {
            by_hash(columns, rows, groups);
        }
        self.by_code = by_code;
        if let [Column::Text(texts)] = columns {
            texts.note_groups(groups);
        }
    }

    fn assign_by_hash(&mut self, columns: &[&Column], rows: usize, groups: &mut Vec<u32>) {
        if let [Column::Text(texts) | Column::Bytes(texts)] = columns
            && texts.longest() + 1 < Bytes32::BYTES
        {
            return self.assign_short_texts(texts, groups);
        }
        // All keys are written before any is hashed: reading bytes straight after writing them stalls.
        let mut encoded = std::mem::take(&mut self.encoded);
        encoded.encode(columns, rows);
        self.assign(encoded.bytes(), encoded.places(), groups);
        self.encoded = encoded;
    }

    /// Like `assign`, for keys that are encoded already. Null is as the empty key.
    pub fn assign_keys(&mut self, keys: &Texts, groups: &mut Vec<u32>) {
        let long = |span: &Span| keys.resolve(*span).unwrap_or_default();
        self.assign_each(
            keys.spans(),
            #[inline(always)]
            |span| head_if_short(keys, *span),
            long,
            groups,
        );
    }

    /// The group of each of such keys, if it has one. Null has none.
    pub fn find_keys(&self, keys: &Texts) -> Vec<Option<u32>> {
        if self.len == 0 {
            return vec![None; keys.len()];
        }
        let long = |span: &Span| keys.resolve(*span).unwrap_or_default();
        let mut found = Vec::with_capacity(keys.len());
        let mut ahead = [(None, 0); AHEAD];
        for spans in keys.spans().chunks(AHEAD) {
            self.look_ahead(
                spans,
                #[inline(always)]
                |span| head_if_short(keys, *span),
                long,
                &mut ahead,
            );
            for (span, &(head, hash)) in spans.iter().zip(&ahead) {
                let group = match head {
                    Some(head) => self.slots.find(hash, |group| self.heads[group as usize].same(head) == u32::MAX),
                    None => self.find_long(long(span), hash),
                };
                found.push(group.filter(|_| !span.is_null()));
            }
        }
        found
    }

    fn find_long(&self, key: &[u8], hash: u64) -> Option<u32> {
        self.slots.find(hash, |group| has_long_key(self.heads[group as usize], &self.long_keys, key, hash))
    }

    /// Sets `groups` to the group of each key, which is given as a start and a length in `bytes`.
    pub fn assign(&mut self, bytes: &[u8], keys: &[(usize, usize)], groups: &mut Vec<u32>) {
        self.assign_each(
            keys,
            #[inline(always)]
            |&(start, len)| if len < Bytes32::BYTES { Some(head_of(Bytes32::of(&bytes[start..]), len)) } else { None },
            |&(start, len)| &bytes[start..start + len],
            groups,
        );
    }

    /// One text, the commonest key, becomes its encoding on the way into its head, with no copy before.
    fn assign_short_texts(&mut self, texts: &Texts, groups: &mut Vec<u32>) {
        self.assign_each(
            texts.spans(),
            #[inline(always)]
            |span| match texts.onward(*span) {
                Some((bytes, len)) => Some(head_of(Bytes32::of(bytes).after(len as u8 + 1), len + 1)),
                None => Some(head_of(Bytes32::default(), 1)),
            },
            |_| &[],
            groups,
        );
    }

    /// `long` is asked for the keys that are not `short`.
    #[inline(always)]
    fn assign_each<'b, K>(
        &mut self,
        keys: &[K],
        short: impl Fn(&K) -> Option<Head> + Copy,
        long: impl Fn(&K) -> &'b [u8] + Copy,
        groups: &mut Vec<u32>,
    ) {
        self.reserve(keys.len());
        groups.resize(keys.len(), 0);
        let mut ahead = [(None, 0); AHEAD];
        for (keys, groups) in keys.chunks(AHEAD).zip(groups.chunks_mut(AHEAD)) {
            self.look_ahead(keys, short, long, &mut ahead);
            for ((key, &(head, hash)), group) in keys.iter().zip(&ahead).zip(groups) {
                *group = match head {
                    Some(head) => self.find_or_add_short(head, hash),
                    None => self.find_or_add_long(long(key), hash),
                };
            }
        }
    }

    /// Hashes a few keys before any is looked up, so that their slots and heads are fetched from memory side by side.
    #[inline(always)]
    fn look_ahead<'b, K>(
        &self,
        keys: &[K],
        short: impl Fn(&K) -> Option<Head> + Copy,
        long: impl Fn(&K) -> &'b [u8] + Copy,
        ahead: &mut [(Option<Head>, u64); AHEAD],
    ) {
        for (key, (head, hash)) in keys.iter().zip(&mut *ahead) {
            let own = short(key);
            *hash = match own {
                Some(head) => hash_of(head, self.seed),
                None => hash_of_long(long(key), self.seed),
            };
            *head = own;
            self.slots.prefetch(*hash);
        }
        let ahead = &ahead[..keys.len()];
        let are_long = ahead.iter().all(|(head, _)| head.is_none());
        if self.len > FEW || are_long {
            for (_, hash) in ahead {
                prefetch(self.heads.as_ptr().wrapping_add(self.slots.likeliest(*hash) as usize));
            }
        }
        for (_, hash) in ahead.iter().filter(|_| are_long) {
            if let Some(&Bytes32([_, start, len, LONG])) = self.heads.get(self.slots.likeliest(*hash) as usize) {
                let key = self.long_keys.as_ptr().wrapping_add(start as usize);
                [0, len / 2, len].into_iter().for_each(|at| prefetch(key.wrapping_add(at as usize)));
            }
        }
    }

    /// Whether a key is new cannot be predicted, so a new one is put in place first and then found like any other.
    #[inline(always)]
    fn find_or_add_short(&mut self, head: Head, hash: u64) -> u32 {
        let heads = &mut self.heads[..];
        heads[self.len] = head;
        let group = self.slots.find_or_add(hash, self.len as u32, |group| heads[group as usize].same(head) == u32::MAX);
        self.len += usize::from(group as usize == self.len);
        group
    }

    fn find_or_add_long(&mut self, key: &[u8], hash: u64) -> u32 {
        let new = self.len as u32;
        let is_wanted = |group| group == new || has_long_key(self.heads[group as usize], &self.long_keys, key, hash);
        let group = self.slots.find_or_add(hash, new, is_wanted);
        if group == new {
            self.heads[self.len] = Bytes32([hash, self.long_keys.len() as u64, key.len() as u64, LONG]);
            self.long_keys.extend_from_slice(key);
            self.len += 1;
        }
        group
    }

    pub fn reserve(&mut self, more: usize) {
        let most = self.len + more + 1;
        self.heads.resize(most.max(self.heads.len()), Head::default());
        if self.slots.room() >= most {
            return;
        }
        self.slots = Slots::with_room(most.max(4 * self.slots.room().min(FEW)));
        for group in 0..self.len as u32 {
            self.slots.find_or_add(self.hash(group as usize), group, |other| other == group);
        }
    }

    pub fn memory(&self) -> usize {
        self.len * (size_of::<Head>() + Slots::GROUP_BYTES) + self.long_keys.len()
    }
}

#[inline(always)]
fn has_long_key(head: Head, long_keys: &[u8], key: &[u8], hash: u64) -> bool {
    matches!(head, Bytes32([own, start, len, LONG]) if own == hash && long_keys[start as usize..][..len as usize] == *key)
}
