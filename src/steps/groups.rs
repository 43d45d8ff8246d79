//! Numbers distinct keys densely, so that aggregates can keep their states in plain vectors.

use hashbrown::HashTable;

use super::shuffle::hash;

pub(super) struct Groups {
    seed: u64,
    table: HashTable<u32>,
    hashes: Vec<u64>,
    /// Key `n` is `keys[bounds[n]..bounds[n + 1]]`.
    keys: Vec<u8>,
    bounds: Vec<usize>,
}

impl Groups {
    pub fn new(seed: u64) -> Self {
        Self { seed, table: HashTable::new(), hashes: Vec::new(), keys: Vec::new(), bounds: vec![0] }
    }

    pub fn len(&self) -> usize {
        self.hashes.len()
    }

    #[inline(always)]
    pub fn key(&self, group: usize) -> &[u8] {
        &self.keys[self.bounds[group]..self.bounds[group + 1]]
    }

    /// Uses bits of the hash that the table itself does not.
    #[inline(always)]
    pub fn partition(&self, group: usize, partitions: usize) -> usize {
        ((self.hashes[group] >> 32 & 0xff_ffff) as usize * partitions) >> 24
    }

    #[inline(always)]
    pub fn find_or_add(&mut self, key: &[u8]) -> u32 {
        let hash = hash(key, self.seed);
        if let Some(group) = self.table.find(hash, |group| self.key(*group as usize) == key) {
            return *group;
        }
        let group = self.hashes.len() as u32;
        self.hashes.push(hash);
        self.keys.extend_from_slice(key);
        self.bounds.push(self.keys.len());
        self.table.insert_unique(hash, group, |group| self.hashes[*group as usize]);
        group
    }

    pub fn memory(&self) -> usize {
        self.table.allocation_size() + self.keys.len() + self.len() * (size_of::<u64>() + size_of::<usize>())
    }
}
