//! The hash of a key, which picks its slot and its partition.

use std::hash::{BuildHasher, Hasher};

use crate::data::{Bytes32, Span, Texts};

/// A short key with its length in the last byte, or a long key's hash, start and length, and `LONG`.
pub type Head = Bytes32;

#[inline(always)]
pub fn head_of(key: Bytes32, len: usize) -> Head {
    let Bytes32([a, b, c, d]) = key.first(len);
    Bytes32([a, b, c, d | (len as u64) << 56])
}

#[inline(always)]
pub fn head_if_short(keys: &Texts, span: Span) -> Option<Head> {
    let (bytes, len) = keys.onward(span).unwrap_or_default();
    if len < Bytes32::BYTES { Some(head_of(Bytes32::of(bytes), len)) } else { None }
}

#[inline(always)]
fn fold(left: u64, right: u64) -> u64 {
    let product = u128::from(left) * u128::from(right);
    product as u64 ^ (product >> 64) as u64
}

/// The same in every process of one build, so that tasks agree on partitions wherever they run.
#[inline(always)]
pub fn hash_of(head: Head, seed: u64) -> u64 {
    // Odd constants with the byte 0xff, which no text has, so that no key makes a factor zero.
    const MIXERS: [u64; 4] =
        [0x9e37_79ff_7f4a_7c15, 0xc2b2_aeff_27d4_eb4f, 0x1656_67ff_9e37_79f9, 0xd6e8_feff_6659_fd93];
    let [a, b, c, d] = head.0;
    let a = a ^ MIXERS[0];
    let b = b ^ MIXERS[1];
    let c = c ^ MIXERS[2];
    let d = d ^ MIXERS[3];
    fold(fold(a, b) ^ fold(c, d) ^ seed, MIXERS[0])
}

#[inline(always)]
pub fn hash_of_long(key: &[u8], seed: u64) -> u64 {
    let mut hasher = foldhash::quality::FixedState::with_seed(seed).build_hasher();
    hasher.write(key);
    hasher.finish()
}

/// What `Groups::hash` gives, with the seed 0, for the key that is the first `len` of `bytes`.
#[inline(always)]
pub fn hash_of_key(bytes: &[u8], len: usize) -> u64 {
    if len < Bytes32::BYTES { hash_of(head_of(Bytes32::of(bytes), len), 0) } else { hash_of_long(&bytes[..len], 0) }
}
