//! Thirty-two bytes at a time.
//!
//! Most values in a log are shorter than that. Loading a whole window and ignoring its end searches, compares and copies
//! them with no call and no branch on their length, which the processor could not predict.

use std::mem::MaybeUninit;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bytes32(pub [u64; 4]);

impl Bytes32 {
    pub const BYTES: usize = 32;

    /// The start of `bytes`, with zeros past their end.
    #[inline(always)]
    pub fn of(bytes: &[u8]) -> Self {
        #[cold]
        #[inline(never)]
        fn padded<'a>(bytes: &[u8], spare: &'a mut MaybeUninit<[u8; 32]>) -> &'a [u8; 32] {
            spare.write(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
        }
        // Choosing the address, not the bytes, keeps the window in registers.
        let mut spare = MaybeUninit::uninit();
        let bytes = match bytes.first_chunk() {
            Some(whole) => whole,
            None => padded(bytes, &mut spare),
        };
        let words = bytes.as_chunks().0;
        let word = u64::from_le_bytes;
        Self([word(words[0]), word(words[1]), word(words[2]), word(words[3])])
    }

    /// With zeros after the first `len` bytes.
    #[inline(always)]
    pub fn first(self, len: usize) -> Self {
        static ONES_THEN_ZEROS: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];
        let Self(mask) = Self::of(&ONES_THEN_ZEROS.as_flattened()[Self::BYTES - len.min(Self::BYTES)..]);
        Self([self.0[0] & mask[0], self.0[1] & mask[1], self.0[2] & mask[2], self.0[3] & mask[3]])
    }

    /// `first`, and then all of these bytes but the last.
    #[inline(always)]
    pub fn after(self, first: u8) -> Self {
        let [a, b, c, d] = self.0;
        Self([a << 8 | u64::from(first), b << 8 | a >> 56, c << 8 | b >> 56, d << 8 | c >> 56])
    }

    #[inline(always)]
    pub fn bytes(self) -> [u8; 32] {
        let mut bytes = [0; 32];
        let [a, b, c, d] = self.0;
        bytes.copy_from_slice([a.to_le_bytes(), b.to_le_bytes(), c.to_le_bytes(), d.to_le_bytes()].as_flattened());
        bytes
    }

    /// A bit for each byte that is `byte`, the first byte's lowest.
    #[inline(always)]
    pub fn equal(self, byte: u8) -> u32 {
        self.same(Self([u64::from_le_bytes([byte; 8]); 4]))
    }

    /// A bit for each byte that is as in `other`.
    #[inline(always)]
    pub fn same(self, other: Self) -> u32 {
        lanes::same(self, other)
    }

    /// A bit for each byte from `low` to `high`.
    #[inline(always)]
    pub fn between(self, low: u8, high: u8) -> u32 {
        lanes::between(self, low, high)
    }

    /// Where `test` first sets a bit, from `at` on, or else the length of `bytes`.
    #[inline(always)]
    pub fn find(bytes: &[u8], mut at: usize, test: impl Fn(Self) -> u32) -> usize {
        while let Some(whole) = bytes.get(at..at + Self::BYTES) {
            match test(Self::of(whole)) {
                0 => at += Self::BYTES,
                found => return at + found.trailing_zeros() as usize,
            }
        }
        bytes.len().min(at + test(Self::of(bytes.get(at..).unwrap_or_default())).trailing_zeros() as usize)
    }

    /// Appends the first `len` of `bytes`. It is quickest if more bytes follow them.
    #[inline(always)]
    pub fn append(bytes: &[u8], len: usize, out: &mut Vec<u8>) {
        match bytes.first_chunk::<32>() {
            Some(window) if len <= Self::BYTES => {
                let end = out.len() + len;
                out.extend_from_slice(window);
                out.truncate(end);
            }
            _ => out.extend_from_slice(&bytes[..len]),
        }
    }
}

/// A constant to compare many texts with.
#[derive(Clone, Debug)]
pub struct Needle<'a> {
    bytes: &'a [u8],
    start: Bytes32,
    /// A bit for each byte of `start` that is past the constant's end.
    unused: u32,
}

impl<'a> Needle<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, start: Bytes32::of(bytes), unused: u32::MAX.unbounded_shl(bytes.len().min(32) as u32) }
    }

    /// Whether it is the first `len` of `bytes`.
    #[inline(always)]
    pub fn is(&self, (bytes, len): (&[u8], usize)) -> bool {
        let starts_alike = (len == self.bytes.len()) & (Bytes32::of(bytes).same(self.start) | self.unused == u32::MAX);
        if self.bytes.len() <= Bytes32::BYTES { starts_alike } else { starts_alike && bytes[..len] == *self.bytes }
    }
}

#[cfg(target_arch = "x86_64")]
mod lanes {
    use std::arch::x86_64::*;

    use super::Bytes32;

    #[inline(always)]
    fn halves(window: Bytes32) -> [__m128i; 2] {
        // SAFETY: both types are 32 plain bytes.
        unsafe { std::mem::transmute(window.0) }
    }

    #[inline(always)]
    pub fn same(left: Bytes32, right: Bytes32) -> u32 {
        let left = halves(left);
        let right = halves(right);
        // SAFETY: every x86-64 processor has SSE2.
        let half = |half: usize| unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(left[half], right[half])) as u32 };
        half(0) | half(1) << 16
    }

    #[inline(always)]
    pub fn between(window: Bytes32, low: u8, high: u8) -> u32 {
        // SAFETY: every x86-64 processor has SSE2.
        let half = |bytes: __m128i| unsafe {
            let above = _mm_sub_epi8(bytes, _mm_set1_epi8(low as i8));
            _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(above, _mm_set1_epi8((high - low) as i8)), above)) as u32
        };
        half(halves(window)[0]) | half(halves(window)[1]) << 16
    }
}

#[cfg(target_arch = "aarch64")]
pub mod lanes {
    use std::arch::aarch64::*;

    use super::Bytes32;

    /// A bit for each of 64 lanes that are all ones or all zeros. NEON has no instruction for that, so each lane keeps
    /// its own bit of a byte, and neighbours are added up.
    #[inline(always)]
    pub fn lane_bits([a, b, c, d]: [uint8x16_t; 4]) -> u64 {
        // SAFETY: every 64-bit ARM processor has NEON.
        unsafe {
            let own = |lanes| vandq_u8(lanes, vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201)));
            let fours = vpaddq_u8(vpaddq_u8(own(a), own(b)), vpaddq_u8(own(c), own(d)));
            vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0)
        }
    }

    #[inline(always)]
    fn halves(window: Bytes32) -> [uint8x16_t; 2] {
        // SAFETY: both types are 32 plain bytes.
        unsafe { std::mem::transmute(window.0) }
    }

    #[inline(always)]
    pub fn same(left: Bytes32, right: Bytes32) -> u32 {
        // SAFETY: every 64-bit ARM processor has NEON.
        let half = |half: usize| unsafe { vceqq_u8(halves(left)[half], halves(right)[half]) };
        lane_bits([half(0), half(1), half(0), half(1)]) as u32
    }

    #[inline(always)]
    pub fn between(window: Bytes32, low: u8, high: u8) -> u32 {
        // SAFETY: every 64-bit ARM processor has NEON.
        let half =
            |half: usize| unsafe { vcleq_u8(vsubq_u8(halves(window)[half], vdupq_n_u8(low)), vdupq_n_u8(high - low)) };
        lane_bits([half(0), half(1), half(0), half(1)]) as u32
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
use portable as lanes;

#[cfg(any(test, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod portable {
    use super::Bytes32;

    /// Tests in a loop that compilers vectorise, then gathers each eight flags into a byte by multiplying.
    #[inline(always)]
    fn bits(test: impl Fn(usize) -> bool) -> u32 {
        let flags: [u8; 32] = std::array::from_fn(|at| u8::from(test(at)));
        u32::from_le_bytes(Bytes32::of(&flags).0.map(|flags| (flags.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8))
    }

    #[inline(always)]
    pub fn same(left: Bytes32, right: Bytes32) -> u32 {
        let left = left.bytes();
        let right = right.bytes();
        bits(|at| left[at] == right[at])
    }

    #[inline(always)]
    pub fn between(window: Bytes32, low: u8, high: u8) -> u32 {
        let bytes = window.bytes();
        bits(|at| bytes[at].wrapping_sub(low) <= high - low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_agree_with_loops_over_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut text = || Vec::from_iter((0..random.usize(..80)).map(|_| b"aaaa09:/\0\xff"[random.usize(..10)]));
            let bytes = text();
            let other = text();
            let window = Bytes32::of(&bytes);
            let len = random.usize(..=bytes.len());
            let digits = bytes.iter().take(32).rev().fold(0, |bits, byte| bits << 1 | u32::from(byte.is_ascii_digit()));
            assert_eq!([window.between(b'0', b'9'), portable::between(window, b'0', b'9')], [digits; 2]);
            assert_eq!(window.same(Bytes32::of(&other)), portable::same(window, Bytes32::of(&other)));
            assert_eq!(window.first(len), Bytes32::of(&bytes[..len]));
            let colon = bytes[len..].iter().position(|byte| *byte == b':').map_or(bytes.len(), |at| len + at);
            assert_eq!(Bytes32::find(&bytes, len, |window| window.equal(b':')), colon);
            assert!(Needle::new(&bytes[..len]).is((&bytes, len)));
            assert_eq!(Needle::new(&other).is((&bytes, len)), other == bytes[..len]);
            let mut appended = other.clone();
            Bytes32::append(&bytes, len, &mut appended);
            assert_eq!(appended, [&other, &bytes[..len]].concat());
        }
    }
}
