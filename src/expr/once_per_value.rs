//! Runs a slow function of text once for each distinct value, since a log repeats its agents and paths endlessly.

use parking_lot::Mutex;

use crate::data::{Column, Groups, Texts};

/// What one thread remembers. More would not stay in the processor's cache.
const MOST_BYTES: usize = 2 << 20;
/// Once values have proved too varied to remember, this many times as many rows pass before the next try.
const PAUSE_FACTOR: usize = 32;

/// `compute` gives a result for each row that depends on that row's text alone.
pub(super) struct OncePerValue<F> {
    compute: F,
    /// A thread takes one for a batch and puts it back. They change no result, so tasks stay pure.
    caches: Mutex<Vec<Cache>>,
}

#[derive(Default)]
struct Cache {
    values: Groups,
    /// One for each of the values.
    results: Option<Column>,
    /// The same as a dictionary, while they are few and no new ones come.
    shared: Option<Column>,
    result_bytes: usize,
    /// How many rows the values came from.
    rows: usize,
    rows_to_pass: usize,
}

impl<F: Fn(&Column) -> Column> OncePerValue<F> {
    pub fn new(compute: F) -> Self {
        Self { compute, caches: Mutex::default() }
    }

    pub fn call(&self, texts: &Column) -> Column {
        let mut cache = self.caches.lock().pop().unwrap_or_default();
        let results = if cache.rows_to_pass > 0 {
            cache.rows_to_pass = cache.rows_to_pass.saturating_sub(texts.len());
            (self.compute)(texts)
        } else {
            self.recall(&mut cache, texts)
        };
        let copies = 1 + usize::from(cache.shared.is_some());
        if cache.values.memory() + copies * cache.result_bytes > MOST_BYTES {
            let is_too_varied = cache.values.len() > cache.rows / 4 * 3;
            cache =
                Cache { rows_to_pass: if is_too_varied { cache.rows * PAUSE_FACTOR } else { 0 }, ..Cache::default() };
        }
        self.caches.lock().push(cache);
        results
    }

    fn recall(&self, cache: &mut Cache, texts: &Column) -> Column {
        let known = cache.values.len();
        let mut codes = Vec::new();
        cache.values.assign_keys(&keys(texts.texts()), &mut codes);
        cache.rows += texts.len();
        let mut new_rows = Vec::new();
        for (row, code) in (0..).zip(&codes) {
            if *code as usize == known + new_rows.len() {
                new_rows.push(row);
            }
        }
        if let Some(results) =
            cache.results.as_ref().filter(|results| new_rows.is_empty() && results.len() <= texts.len())
        {
            return cache.shared.get_or_insert_with(|| results.clone().into_dictionary()).take(&codes);
        }
        cache.shared.take_if(|_| !new_rows.is_empty());
        let new = (self.compute)(&texts.take(&new_rows));
        cache.result_bytes += new.memory();
        let results = cache.results.get_or_insert_with(|| Column::empty(new.ty()));
        results.append(&new);
        results.take(&codes)
    }
}

/// The texts themselves, so that none is copied to be looked up. Null becomes a byte that no text has.
fn keys(texts: &Texts) -> Texts {
    let mut keys = texts.emptied();
    let null = keys.keep(|bytes| bytes.push(0xff));
    texts.spans().iter().for_each(|span| keys.push_span(if span.is_null() { null } else { *span }));
    keys
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn each_value_is_computed_once_until_there_are_too_many() {
        let computed = Cell::new(0);
        let reversed = |text: &[u8]| Vec::from_iter(text.iter().rev().copied());
        let function = OncePerValue::new(|texts: &Column| {
            computed.set(computed.get() + texts.len());
            Column::Text(texts.texts().iter().map(|text| text.map(reversed)).collect())
        });
        let mut random = fastrand::Rng::with_seed(1);
        let mut check = |values: u32| {
            let text = |_| Some(random.u32(..values)).filter(|value| *value > 0).map(|value| format!("{value:0>500}"));
            let texts = Column::Text((0..1000).map(text).collect());
            let results = function.call(&texts);
            (0..1000)
                .for_each(|row| assert_eq!(results.texts().get(row), texts.texts().get(row).map(reversed).as_deref()));
        };
        (0..5).for_each(|_| check(10));
        assert_eq!(computed.get(), 10);
        [1 << 30, 1 << 30, 10, 1 << 30, 3000, 3000, 10].into_iter().for_each(check);
    }
}
