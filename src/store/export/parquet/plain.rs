//! The values that Parquet stores, in its plain encoding.

use polars_parquet::parquet::encoding::hybrid_rle::bitpacked_encode;

/// Longer texts are cut short in statistics, which every reader of the footer must load.
const BOUND_BYTES: usize = 64;

pub trait Plain: Copy + PartialOrd {
    /// Whether a dictionary can make it smaller.
    const HAS_DICTIONARY: bool = true;

    fn write_all(values: &[Self], out: &mut Vec<u8>);

    fn size(self) -> usize {
        size_of::<Self>()
    }

    /// As statistics hold it, if it is the least value.
    fn lower_bound(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        Self::write_all(&[self], &mut bytes);
        bytes
    }

    fn upper_bound(self) -> Vec<u8> {
        self.lower_bound()
    }
}

macro_rules! little_endian {
    ($($ty:ty),*) => {$(
        impl Plain for $ty {
            fn write_all(values: &[Self], out: &mut Vec<u8>) {
                out.extend(values.iter().flat_map(|value| value.to_le_bytes()));
            }
        }
    )*};
}

little_endian!(i32, i64, f64);

impl Plain for bool {
    const HAS_DICTIONARY: bool = false;

    fn write_all(values: &[Self], out: &mut Vec<u8>) {
        bitpacked_encode(out, values.iter().copied()).expect("a vector takes any bytes");
    }
}

impl Plain for &str {
    fn write_all(values: &[Self], out: &mut Vec<u8>) {
        for value in values {
            out.extend_from_slice(&(value.len() as u32).to_le_bytes());
            out.extend_from_slice(value.as_bytes());
        }
    }

    fn size(self) -> usize {
        size_of::<u32>() + self.len()
    }

    fn lower_bound(self) -> Vec<u8> {
        self[..self.floor_char_boundary(BOUND_BYTES)].into()
    }

    /// A long text's start, with its last letter raised, sorts after the whole of it.
    fn upper_bound(self) -> Vec<u8> {
        let start = &self[..self.floor_char_boundary(BOUND_BYTES)];
        let raised =
            |(at, letter): (usize, char)| Some(format!("{}{}", &start[..at], char::from_u32(letter as u32 + 1)?));
        let shorter = start.char_indices().rev().find_map(raised).filter(|_| start.len() < self.len());
        shorter.unwrap_or_else(|| self.into()).into()
    }
}
