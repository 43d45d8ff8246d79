//! The few values that many rows of a text column share, and what functions give for each of them.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::{Column, Texts};

/// How a function is known.
#[derive(Debug)]
pub enum FunctionKey {
    /// Holding it keeps the address from being used again.
    Address(Arc<dyn Any + Send + Sync>),
    Fingerprint(u128),
}

impl PartialEq for FunctionKey {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Address(own), Self::Address(other)) => Arc::ptr_eq(own, other),
            (Self::Fingerprint(own), Self::Fingerprint(other)) => own == other,
            _ => false,
        }
    }
}

/// Its entries may repeat, and some may be in no row. One is null.
#[derive(Debug)]
pub struct Dictionary {
    entries: Texts,
    null_code: u32,
    is_distinct: bool,
    has_empty_text: OnceLock<bool>,
    functions: Mutex<Vec<(FunctionKey, Results)>>,
}

#[derive(Debug)]
enum Results {
    /// So many rows have asked for them, which is too few to be worth a call for every entry.
    Wanted(usize),
    Known(Arc<Column>),
    Unavailable,
}

impl Dictionary {
    pub(super) fn new(mut entries: Texts) -> Self {
        let null_code = entries.len() as u32;
        entries.push(None);
        Self { entries, null_code, is_distinct: false, has_empty_text: OnceLock::new(), functions: Mutex::default() }
    }

    /// Of entries that all differ.
    pub(super) fn distinct(entries: Texts) -> Self {
        match entries.spans().iter().position(|span| span.is_null()) {
            Some(null) => Self { entries, null_code: null as u32, is_distinct: true, ..Self::new(Texts::default()) },
            None => Self { is_distinct: true, ..Self::new(entries) },
        }
    }

    /// The same entries, without the results of any function.
    pub(super) fn without_results(&self) -> Self {
        let has_empty_text = self.has_empty_text().into();
        Self { entries: self.entries.clone(), has_empty_text, functions: Mutex::default(), ..*self }
    }

    pub(super) fn has_empty_text(&self) -> bool {
        *self.has_empty_text.get_or_init(|| self.entries.spans().iter().any(|span| span.is_empty() && !span.is_null()))
    }

    /// Whether rows with different codes have different values.
    pub(super) fn is_distinct(&self) -> bool {
        self.is_distinct
    }

    pub fn entries(&self) -> &Texts {
        &self.entries
    }

    pub(super) fn null_code(&self) -> u32 {
        self.null_code
    }

    /// A function's result for each entry, on behalf of `rows` rows. `compute` is called once at most, and may decline.
    pub fn results(
        &self,
        function: FunctionKey,
        rows: usize,
        compute: impl FnOnce(&Texts) -> Option<Column>,
    ) -> Option<Arc<Column>> {
        let mut functions = self.functions.lock();
        let index = functions.iter().position(|(known, _)| *known == function).unwrap_or_else(|| {
            functions.push((function, Results::Wanted(0)));
            functions.len() - 1
        });
        let results = &mut functions[index].1;
        if let Results::Wanted(wanted) = results {
            *wanted += rows;
            if *wanted >= self.entries.len() / 2 {
                let known = compute(&self.entries).map(|column| Results::Known(Arc::new(column.into_dictionary())));
                *results = known.unwrap_or(Results::Unavailable);
            }
        }
        if let Results::Known(column) = results { Some(column.clone()) } else { None }
    }
}
