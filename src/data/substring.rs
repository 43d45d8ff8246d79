//! Searches many short texts for one constant, where starting a general search would cost more than the search.

use memchr::memmem::Finder;

use super::{Bytes32, Column, Texts};

/// In a longer text, the general search is quicker, and never takes quadratic time.
const SHORT: usize = 8 * Bytes32::BYTES;

#[derive(Debug)]
pub struct Substring(Finder<'static>);

impl Substring {
    pub fn new(part: &str) -> Self {
        Self(Finder::new(part).into_owned())
    }

    /// Whether each text has it.
    pub fn is_in_each(&self, texts: &Texts) -> Column {
        Column::Bool(texts.iter_onward().map(|text| text.map(|(bytes, len)| self.is_in(bytes, len))).collect())
    }

    /// Whether the first `len` of `bytes` have it.
    #[inline(always)]
    fn is_in(&self, bytes: &[u8], len: usize) -> bool {
        let part = self.0.needle();
        if len > SHORT || part.is_empty() {
            return self.0.find(&bytes[..len]).is_some();
        }
        let starts = (len + 1).saturating_sub(part.len());
        let mut from = 0;
        loop {
            let agrees = |at: usize| Bytes32::of(bytes.get(from + at..).unwrap_or_default()).equal(part[at]);
            let within = !u32::MAX.unbounded_shl((starts - from) as u32);
            let mut candidates = agrees(0) & agrees(part.len() / 2) & agrees(part.len() - 1) & within;
            while candidates != 0 {
                if bytes[from + candidates.trailing_zeros() as usize..].starts_with(part) {
                    return true;
                }
                candidates &= candidates - 1;
            }
            from += Bytes32::BYTES;
            if from >= starts {
                return false;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_search() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text =
            |longest| String::from_iter((0..random.usize(..longest)).map(|_| ['a', 'b', '\0'][random.usize(..3)]));
        for _ in 0..200 {
            let part = text(7);
            let texts = Vec::from_iter([4, 40, 80, 400].repeat(5).into_iter().map(&mut text));
            let found = Substring::new(&part).is_in_each(&texts.iter().map(Some).collect());
            assert_eq!(found.bools(), Vec::from_iter(texts.iter().map(|text| Some(text.contains(&part)))));
        }
    }
}
