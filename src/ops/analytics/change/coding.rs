//! A small number for each value of one dimension, within one task.

use crate::data::{Column, Groups, Texts, Value};

const SLOT_BITS: u32 = 10;

pub struct Coder {
    groups: Groups,
    /// Short texts with their codes, each in the one slot that it may have. A dimension has few values, so this
    /// answers nearly every row, in half the time that `groups` takes.
    recent: Vec<(u128, u32)>,
    /// The value of each code.
    pub values: Vec<Value>,
}

impl Coder {
    pub fn new() -> Self {
        Self { groups: Groups::new(0), recent: vec![(0, 0); 1 << SLOT_BITS], values: Vec::new() }
    }

    /// Sets `codes` to the code of each row.
    pub fn assign(&mut self, column: &Column, codes: &mut Vec<u32>) {
        match column {
            Column::Text(texts) if texts.codes().is_none() && texts.longest() < size_of::<u128>() => {
                self.assign_short(texts, codes);
            }
            _ => self.look_up(column, codes),
        }
    }

    fn assign_short(&mut self, texts: &Texts, codes: &mut Vec<u32>) {
        let mut missed = Vec::new();
        codes.clear();
        codes.extend(texts.iter_onward().enumerate().map(|(row, text)| {
            let key = key_of(text);
            let (known, code) = self.recent[slot_of(key)];
            if known != key {
                missed.push((row, key));
            }
            code
        }));
        let mut found = Vec::new();
        self.look_up(&Column::Text(texts.gather(missed.iter().map(|(row, _)| Some(*row)))), &mut found);
        for ((row, key), code) in missed.into_iter().zip(found) {
            codes[row] = code;
            self.recent[slot_of(key)] = (key, code);
        }
    }

    fn look_up(&mut self, column: &Column, codes: &mut Vec<u32>) {
        self.groups.assign_rows(&[column], column.len(), codes);
        let known = self.values.len();
        if self.groups.len() > known {
            self.values.resize(self.groups.len(), Value::Null);
            for (row, code) in codes.iter().enumerate().filter(|(_, code)| **code as usize >= known) {
                self.values[*code as usize] = column.value(row);
            }
        }
    }
}

/// A text of under 16 bytes, with a set bit after its end. No key is 0.
#[inline(always)]
fn key_of(text: Option<(&[u8], usize)>) -> u128 {
    let Some((onward, length)) = text else { return u128::MAX };
    let bytes = onward.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..length].copy_from_slice(&onward[..length]);
        padded
    });
    let end = 1 << (8 * length);
    u128::from_le_bytes(bytes) & (end - 1) | end
}

#[inline(always)]
fn slot_of(key: u128) -> usize {
    ((key as u64 ^ (key >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Type;

    #[test]
    fn every_value_keeps_one_code_of_its_own() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut coder = Coder::new();
        let mut codes = Vec::new();
        for longest in [3, 15, 20, 15, 3] {
            let mut value = || match random.u8(..20) {
                0 => Value::Null,
                _ => Value::Text(
                    (0..random.usize(..=longest)).map(|_| ['a', '\0', '\u{1}'][random.usize(..3)]).collect(),
                ),
            };
            let values = Vec::from_iter((0..3000).map(|_| value()));
            coder.assign(&Column::from_values(Type::Text, &values), &mut codes);
            assert!(codes.iter().map(|code| &coder.values[*code as usize]).eq(&values));
        }
        assert_eq!(std::collections::BTreeSet::from_iter(&coder.values).len(), coder.values.len());
    }
}
