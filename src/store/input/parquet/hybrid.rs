//! Parquet's encoding of small numbers as runs, each of one repeated value or of values packed in a few bits.

use std::ops::Range;

/// Packed values come in groups of this many, which fill whole bytes.
const GROUP: usize = 8;

pub struct Hybrid {
    /// What is left of it in its page.
    bytes: Range<usize>,
    width: usize,
    run: HybridRun,
    /// The rest of a group of which only a part was asked for.
    spare: Vec<u32>,
}

enum HybridRun {
    Repeated { value: u32, count: usize },
    Packed { groups: usize },
}

impl Hybrid {
    /// `None` if values cannot have so many bits.
    pub fn new(bytes: Range<usize>, width: u8) -> Option<Self> {
        let run = HybridRun::Packed { groups: 0 };
        (width <= 32).then_some(Self { bytes, width: width.into(), run, spare: Vec::new() })
    }

    /// Single bits with no header, as plain booleans are stored.
    pub fn bits(bytes: Range<usize>) -> Self {
        Self { run: HybridRun::Packed { groups: bytes.len() }, bytes, width: 1, spare: Vec::new() }
    }

    /// The next `count` values, or `None` if the page ends before them.
    pub fn read(&mut self, page: &[u8], count: usize) -> Option<Vec<u32>> {
        let mut values = Vec::with_capacity(count + GROUP);
        values.append(&mut self.spare);
        while values.len() < count {
            let wanted = count - values.len();
            let bytes = page.get(self.bytes.clone())?;
            match &mut self.run {
                HybridRun::Repeated { count: 0, .. } | HybridRun::Packed { groups: 0 } => self.start_run(bytes)?,
                HybridRun::Repeated { value, count } => {
                    let taken = wanted.min(*count);
                    values.resize(values.len() + taken, *value);
                    *count -= taken;
                }
                HybridRun::Packed { groups } => {
                    let taken = wanted.div_ceil(GROUP).min(*groups);
                    // Some writers leave out the padding of the last group.
                    if (wanted.min(taken * GROUP) * self.width).div_ceil(8) > bytes.len() {
                        return None;
                    }
                    UNPACKERS[self.width](bytes, taken, &mut values);
                    *groups -= taken;
                    self.bytes.start += (taken * self.width).min(bytes.len());
                }
            }
        }
        self.spare.extend(values.drain(count..));
        Some(values)
    }

    fn start_run(&mut self, bytes: &[u8]) -> Option<()> {
        let header_len = 1 + bytes.iter().take(5).position(|byte| *byte < 0x80)?;
        let header = bytes[..header_len].iter().rev().fold(0, |header, byte| header << 7 | usize::from(byte & 0x7f));
        self.bytes.start += header_len;
        self.run = if header & 1 == 1 {
            HybridRun::Packed { groups: header >> 1 }
        } else {
            let value = bytes[header_len..].get(..self.width.div_ceil(8))?;
            self.bytes.start += value.len();
            HybridRun::Repeated {
                value: value.iter().rev().fold(0, |value, byte| value << 8 | u32::from(*byte)),
                count: header >> 1,
            }
        };
        Some(())
    }
}

type Unpacker = fn(&[u8], usize, &mut Vec<u32>);

macro_rules! unpackers {
    ($($width:literal)*) => { [$(unpack::<$width>),*] };
}

/// By width. With that known to the compiler, every shift is a constant.
const UNPACKERS: [Unpacker; 33] =
    unpackers!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);

fn unpack<const WIDTH: usize>(bytes: &[u8], groups: usize, out: &mut Vec<u32>) {
    /// The widest group, and room to load a whole word at its last value.
    const LOADED: usize = 40;
    for rest in (0..groups).map(|group| &bytes[group * WIDTH..]) {
        let padded: [u8; LOADED];
        let group = match rest.first_chunk::<LOADED>() {
            Some(group) => group,
            None => {
                padded = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
                &padded
            }
        };
        out.extend_from_slice(&std::array::from_fn::<u32, GROUP, _>(|index| {
            let bit = index * WIDTH;
            let word = u64::from_le_bytes(*group[bit / 8..].first_chunk().expect("a word is loaded past each value"));
            (word >> (bit % 8) & ((1 << WIDTH) - 1)) as u32
        }));
    }
}

#[cfg(test)]
mod tests {
    use polars_parquet::parquet::encoding::hybrid_rle::encode;

    use super::*;

    #[test]
    fn it_reads_what_polars_writes_in_pieces_of_any_size() {
        let mut random = fastrand::Rng::with_seed(1);
        for width in 1..=32 {
            let mut values = Vec::new();
            for _ in 0..200 {
                let repeats = if random.u8(..20) == 0 { random.usize(..300) } else { 1 };
                values.extend(std::iter::repeat_n(random.u32(..) >> (32 - width), repeats));
            }
            let mut page = Vec::new();
            encode::<u32, _, _>(&mut page, values.iter().copied(), width.into()).unwrap();
            let mut hybrid = Hybrid::new(0..page.len(), width).unwrap();
            for wanted in values.chunks(random.usize(1..40)) {
                assert_eq!(hybrid.read(&page, wanted.len()).unwrap(), wanted, "{width} bits");
            }
            assert_eq!(Hybrid::new(0..page.len() / 2, width).unwrap().read(&page, values.len()), None);
        }
    }
}
