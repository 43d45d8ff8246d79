//! Fingerprints: 128 bits that stand for a value, in cache keys and wherever two plans are compared.
//!
//! A value is encoded by its `Hash`, which is nearly always derived, so a new field cannot be forgotten. One that is
//! written by hand may leave out only what follows from the rest, or what cannot change a result. `Hash` may change
//! with the compiler, so whatever stores a fingerprint must take a mismatch as "unknown" and not as "different".

use std::hash::{Hash, Hasher};

use twox_hash::XxHash3_128;

/// The same in every process that runs this build.
pub fn fingerprint(value: impl Hash) -> u128 {
    let mut encoding = Encoding::default();
    value.hash(&mut encoding);
    XxHash3_128::oneshot(&encoding.0)
}

/// Each part follows its length, so no two sequences of parts have the same bytes.
#[derive(Default)]
struct Encoding(Vec<u8>);

impl Hasher for Encoding {
    fn write(&mut self, part: &[u8]) {
        self.0.extend((part.len() as u64).to_le_bytes());
        self.0.extend(part);
    }

    fn finish(&self) -> u64 {
        XxHash3_128::oneshot(&self.0) as u64
    }
}

/// `Hash` for trait objects. Every type that has `Hash` has this, and values of two types never encode alike.
pub trait DynHash {
    fn dyn_hash(&self, state: &mut dyn Hasher);
}

impl<T: Hash> DynHash for T {
    fn dyn_hash(&self, mut state: &mut dyn Hasher) {
        (std::any::type_name::<T>(), self).hash(&mut state);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use super::*;
    use crate::data::{Number, Value, Zone};

    #[test]
    fn values_that_differ_only_in_their_shape_have_different_fingerprints() {
        let all = [
            fingerprint(("ab", "c")),
            fingerprint(("a", "bc")),
            fingerprint((vec!["a"], vec!["b", "c"])),
            fingerprint((vec!["a", "b"], vec!["c"])),
            fingerprint((Some(""), None::<&str>)),
            fingerprint((None::<&str>, Some(""))),
            fingerprint(Path::new("a/b")),
            fingerprint(Path::new("ab")),
            fingerprint(Value::int(1)),
            fingerprint(Value::Time(1)),
            fingerprint(Value::Text("1".into())),
            fingerprint(Value::Bytes(b"1".into())),
            fingerprint(Number::Int(1 << 60)),
            fingerprint(Number::Int((1 << 60) + 1)),
            fingerprint(Zone::UTC),
            fingerprint(Zone::named("Asia/Tokyo").unwrap()),
        ];
        assert_eq!(BTreeSet::from(all).len(), all.len());
    }

    #[test]
    fn types_with_the_same_fields_are_told_apart() {
        #[derive(Hash)]
        struct Least;
        #[derive(Hash)]
        struct Greatest;
        let encoded = |value: &dyn DynHash| {
            let mut encoding = Encoding::default();
            value.dyn_hash(&mut encoding);
            encoding.finish()
        };
        assert_ne!(encoded(&Least), encoded(&Greatest));
        assert_eq!(encoded(&Least), encoded(&Least));
    }
}
