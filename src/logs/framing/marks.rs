//! Finds every delimiter of a block in one vector pass, so that scanners step from mark to mark, not byte to byte.

use std::ops::Range;

/// Room that is kept from block to block.
#[derive(Default)]
pub struct Marks {
    positions: Vec<u32>,
    stops: Vec<u8>,
    /// Whether the last `lines_and_stops` found its bytes to be ASCII, which spares them a pass of their own.
    pub saw_only_ascii: bool,
}

/// A bit for each byte of a block that was looked for. Some past its end are set too.
#[derive(Clone, Copy)]
pub struct Stops<'a>(&'a [u8]);

impl Stops<'_> {
    /// The first from `at` on. If there is none, it is past the block's end.
    #[inline(always)]
    pub fn next(self, mut at: usize) -> usize {
        while let Some(word) = self.0.get(at / 8..).and_then(<[u8]>::first_chunk) {
            match u64::from_le_bytes(*word) >> (at % 8) {
                0 => at += 56,
                bits => return at + bits.trailing_zeros() as usize,
            }
        }
        at
    }
}

impl Marks {
    /// Where each of `needles` is, and last the length of `bytes`.
    pub fn of<const N: usize>(&mut self, bytes: &[u8], needles: [u8; N]) -> &[u32] {
        self.find::<N, false>(bytes, needles)
    }

    /// The same, with every control character as well.
    pub fn with_controls<const N: usize>(&mut self, bytes: &[u8], needles: [u8; N]) -> &[u32] {
        self.find::<N, true>(bytes, needles)
    }

    /// The line feeds, as `of` gives them, and the stops at `needles`, which are too many to list.
    pub fn lines_and_stops<const N: usize, const CONTROLS: bool>(
        &mut self,
        bytes: &[u8],
        needles: [u8; N],
    ) -> (&[u32], Stops<'_>) {
        let mut stops = std::mem::take(&mut self.stops);
        stops.resize(bytes.len() / 64 * 8 + 16, 0);
        stops.last_chunk_mut().into_iter().for_each(|end| *end = [0xff; 8]);
        let count = self.find_both::<N, CONTROLS>(bytes, needles, stops.as_chunks_mut().0);
        self.stops = stops;
        (&self.positions[..count], Stops(&self.stops))
    }

    fn find_both<const N: usize, const CONTROLS: bool>(
        &mut self,
        bytes: &[u8],
        needles: [u8; N],
        stops: &mut [[u8; 8]],
    ) -> usize {
        #[cfg(target_arch = "x86_64")]
        if has_avx2() {
            // SAFETY: the processor has the three features that the function is compiled for.
            return unsafe { self.find_both_avx2::<N, CONTROLS>(bytes, needles, stops) };
        }
        let mut all_bits = [0; 16];
        let both = |index: usize, chunk: &[u8; 64]| {
            for lanes in chunk.as_chunks::<16>().0 {
                all_bits = std::array::from_fn(|lane| all_bits[lane] | lanes[lane]);
            }
            stops[index] = baseline_mask::<N, CONTROLS>(chunk, needles).to_le_bytes();
            baseline_mask::<1, false>(chunk, *b"\n")
        };
        let count = self.collect::<1>(bytes, both).len();
        self.saw_only_ascii = all_bits.is_ascii();
        count
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,popcnt")]
    fn find_both_avx2<const N: usize, const CONTROLS: bool>(
        &mut self,
        bytes: &[u8],
        needles: [u8; N],
        stops: &mut [[u8; 8]],
    ) -> usize {
        use std::arch::x86_64::*;
        let mut all_bits = _mm256_setzero_si256();
        let both = |index: usize, chunk: &[u8; 64]| {
            // SAFETY: both types are 64 plain bytes.
            let [low, high] = unsafe { std::mem::transmute::<[u8; 64], [__m256i; 2]>(*chunk) };
            all_bits = _mm256_or_si256(all_bits, _mm256_or_si256(low, high));
            let found = avx2_mask::<N, CONTROLS>(chunk, needles);
            let line_feeds = avx2_mask::<1, false>(chunk, *b"\n");
            stops[index] = found.to_le_bytes();
            line_feeds
        };
        let count = self.collect::<1>(bytes, both).len();
        self.saw_only_ascii = _mm256_movemask_epi8(all_bits) == 0;
        count
    }

    /// The marks that `choose` picks, 64 bytes at a time, given a mask for each of `needles`. Last is the length.
    pub fn chosen(&mut self, bytes: &[u8], needles: [u8; 4], mut choose: impl FnMut([u64; 4]) -> u64) -> &[u32] {
        #[cfg(target_arch = "x86_64")]
        if has_avx2() {
            // SAFETY: the processor has the three features that the function is compiled for.
            return unsafe { self.chosen_avx2(bytes, needles, choose) };
        }
        self.collect::<4>(bytes, |_, chunk| choose(needles.map(|needle| baseline_mask::<1, false>(chunk, [needle]))))
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,popcnt")]
    fn chosen_avx2(&mut self, bytes: &[u8], [a, b, c, d]: [u8; 4], mut choose: impl FnMut([u64; 4]) -> u64) -> &[u32] {
        self.collect::<4>(bytes, |_, chunk| {
            let mask = |needle| avx2_mask::<1, false>(chunk, [needle]);
            choose([mask(a), mask(b), mask(c), mask(d)])
        })
    }

    /// Like `of` or `with_controls`, for one line of `bytes`.
    pub fn in_line<const N: usize, const CONTROLS: bool>(
        &mut self,
        bytes: &[u8],
        line: Range<usize>,
        needles: [u8; N],
    ) -> &[u32] {
        let count = self.find::<N, CONTROLS>(&bytes[line.clone()], needles).len();
        self.positions[..count].iter_mut().for_each(|mark| *mark += line.start as u32);
        &self.positions[..count]
    }

    fn find<const N: usize, const CONTROLS: bool>(&mut self, bytes: &[u8], needles: [u8; N]) -> &[u32] {
        #[cfg(target_arch = "x86_64")]
        if has_avx2() {
            // SAFETY: the processor has the three features that the function is compiled for.
            return unsafe { self.find_avx2::<N, CONTROLS>(bytes, needles) };
        }
        self.collect::<N>(bytes, |_, chunk| baseline_mask::<N, CONTROLS>(chunk, needles))
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,bmi1,popcnt")]
    fn find_avx2<const N: usize, const CONTROLS: bool>(&mut self, bytes: &[u8], needles: [u8; N]) -> &[u32] {
        self.collect::<N>(bytes, |_, chunk| avx2_mask::<N, CONTROLS>(chunk, needles))
    }

    #[inline(always)]
    fn collect<const N: usize>(&mut self, bytes: &[u8], mut mask_of: impl FnMut(usize, &[u8; 64]) -> u64) -> &[u32] {
        let (chunks, rest) = bytes.as_chunks::<64>();
        let mut count = 0;
        for (index, chunk) in chunks.iter().enumerate() {
            count += self.write::<N>(count, index as u32 * 64, mask_of(index, chunk));
        }
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        let end = 1 << rest.len();
        count += self.write::<N>(count, chunks.len() as u32 * 64, mask_of(chunks.len(), &last) & (end - 1) | end);
        &self.positions[..count]
    }

    /// Writes in fixed runs, past the last mark if need be: a loop of exact length would be mispredicted.
    #[inline(always)]
    fn write<const N: usize>(&mut self, at: usize, base: u32, mut mask: u64) -> usize {
        if self.positions.len() < at + 64 {
            self.positions.resize(2 * at + 1024, 0);
        }
        let room = &mut self.positions[at..at + 64];
        let count = mask.count_ones() as usize;
        let mut run = |positions: &mut [u32]| {
            for position in positions {
                *position = base + mask.trailing_zeros();
                mask &= mask.wrapping_sub(1);
            }
        };
        let usual = if N == 1 { 1 } else { 2 * N.max(3) };
        run(&mut room[..usual]);
        if count > usual {
            run(&mut room[usual..16]);
            if count > 16 {
                run(&mut room[16..count]);
            }
        }
        count
    }
}

#[cfg(target_arch = "x86_64")]
fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("popcnt")
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn avx2_mask<const N: usize, const CONTROLS: bool>(chunk: &[u8; 64], needles: [u8; N]) -> u64 {
    use std::arch::x86_64::*;
    let half = |bytes: &[u8]| {
        // SAFETY: the slice has the 32 bytes that are loaded, and the load needs no alignment.
        let bytes = unsafe { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) };
        let mut found = match CONTROLS {
            true => _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(0x1f)), bytes),
            false => _mm256_setzero_si256(),
        };
        for needle in needles {
            found = _mm256_or_si256(found, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(needle as i8)));
        }
        u64::from(_mm256_movemask_epi8(found) as u32)
    };
    half(&chunk[..32]) | half(&chunk[32..]) << 32
}

/// With the instructions that every ARM processor has.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
fn baseline_mask<const N: usize, const CONTROLS: bool>(chunk: &[u8; 64], needles: [u8; N]) -> u64 {
    use std::arch::aarch64::*;
    // SAFETY: every 64-bit ARM processor has NEON, and both types are 64 plain bytes.
    unsafe {
        let quarters = std::mem::transmute::<[u8; 64], [uint8x16_t; 4]>(*chunk);
        let search = |bytes| {
            let mut found = if CONTROLS { vcltq_u8(bytes, vdupq_n_u8(b' ')) } else { vdupq_n_u8(0) };
            for needle in needles {
                found = vorrq_u8(found, vceqq_u8(bytes, vdupq_n_u8(needle)));
            }
            found
        };
        crate::data::lane_bits([search(quarters[0]), search(quarters[1]), search(quarters[2]), search(quarters[3])])
    }
}

#[cfg(not(target_arch = "aarch64"))]
use portable_mask as baseline_mask;

/// Compares in a loop that compilers vectorise, then gathers each eight flags into a byte by multiplying.
#[cfg(any(test, not(target_arch = "aarch64")))]
#[inline(always)]
fn portable_mask<const N: usize, const CONTROLS: bool>(chunk: &[u8; 64], needles: [u8; N]) -> u64 {
    let is_mark = |byte: u8| needles.iter().fold(CONTROLS && byte < b' ', |found, needle| found | (byte == *needle));
    let flags = chunk.map(|byte| u8::from(is_mark(byte)));
    let gather = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks::<8>().0.iter().rev().fold(0, |mask, flags| mask << 8 | gather(flags))
}

/// A line without its line end, and the marks inside it.
pub struct Line<'a> {
    pub start: usize,
    pub end: usize,
    pub marks: &'a [u32],
}

/// The lines of a block whose `marks` include its line feeds.
#[inline(always)]
pub fn lines<'a>(bytes: &'a [u8], mut marks: &'a [u32]) -> impl Iterator<Item = Line<'a>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        if next >= bytes.len() {
            return None;
        }
        let inside = marks.iter().position(|mark| byte_at(bytes, *mark as usize) == b'\n')?;
        let start = after_padding(bytes, next);
        let end = marks[inside] as usize;
        let line = Line { start, end: before_return(bytes, start, end), marks: &marks[..inside] };
        next = end + 1;
        marks = &marks[inside + 1..];
        Some(line)
    })
}

/// The end of a block reads as the end of a line.
#[inline(always)]
pub fn byte_at(bytes: &[u8], at: usize) -> u8 {
    if at < bytes.len() { bytes[at] } else { b'\n' }
}

/// Skips what truncation (NULs) and joining files (a byte-order mark) leave at the start of a line.
#[inline(always)]
pub fn after_padding(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match byte_at(bytes, at) {
            0 => at += 1,
            0xef if bytes[at..].starts_with("\u{feff}".as_bytes()) => at += 3,
            _ => return at,
        }
    }
}

#[inline(always)]
pub fn before_return(bytes: &[u8], start: usize, mut end: usize) -> usize {
    while end > start && bytes[end - 1] == b'\r' {
        end -= 1;
    }
    end
}

/// Whether an odd number of backslashes comes just before `at`.
#[inline]
pub fn is_escaped(bytes: &[u8], at: usize) -> bool {
    bytes[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1
}

pub fn line_feeds(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_and_portable_searches_agree_with_a_loop() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..300 {
            let alphabet = &b"\"\\\n\0\x1f a\xff\x80bcdefghijklmnop"[..random.usize(1..24)];
            let bytes: Vec<u8> = (0..length).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let is_mark = |at: &u32| bytes.get(*at as usize).is_none_or(|byte| *byte < 32 || b"\"\\".contains(byte));
            let expected: Vec<u32> = (0..=length).filter(is_mark).collect();
            assert_eq!(Marks::default().with_controls(&bytes, *b"\"\\"), expected);
            assert_eq!(
                Marks::default().collect::<2>(&bytes, |_, chunk| portable_mask::<2, true>(chunk, *b"\"\\")),
                expected
            );
            let mut marks = Marks::default();
            let (line_feeds, stops) = marks.lines_and_stops::<2, true>(&bytes, *b"\"\\");
            assert_eq!(line_feeds, Marks::default().of(&bytes, *b"\n"));
            for at in 0..=bytes.len() {
                let next = expected.iter().find(|mark| **mark as usize >= at);
                assert_eq!(Some(&(stops.next(at) as u32).min(length)), next);
            }
            assert!(bytes.is_ascii() || !marks.saw_only_ascii);
        }
    }
}
