//! Learns which keys of JSON records hold objects or lists with no steady shape, as an event's properties are.

use foldhash::{HashMap, HashSet};

/// A value with more shapes than this is checked as it comes, which is quicker than trying each in turn.
const MOST_SHAPES: usize = 6;

#[derive(Default)]
pub struct FreeForm {
    /// By key, the texts that its values had around their strings and scalars.
    shapes: HashMap<Vec<u8>, HashSet<Vec<u8>>>,
    count: usize,
}

impl FreeForm {
    /// How many keys have proved to be free-form.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Notes the shape of one of a key's values, and says whether the key is free-form.
    pub fn note(&mut self, key: &[u8], shape: Vec<u8>) -> bool {
        let known = self.shapes.entry(key.into()).or_default();
        if known.len() <= MOST_SHAPES && known.insert(shape) {
            self.count += usize::from(known.len() > MOST_SHAPES);
        }
        known.len() > MOST_SHAPES
    }
}
