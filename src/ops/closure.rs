//! A Rust closure that stands in for the command of a `map` or `reduce` cell.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::data::{Result, Type, Value};

/// Gets the fields' names and one key's rows, or a single row in a mapper, and emits any number of rows.
type Function = dyn Fn(&Arc<[String]>, &mut dyn Iterator<Item = Vec<Value>>, &mut dyn FnMut(Vec<Value>) -> Result<()>) -> Result<()>
    + Send
    + Sync;

#[derive(Clone)]
pub struct Closure {
    /// Of the columns that it emits.
    pub types: Vec<Type>,
    pub function: Arc<Function>,
}

/// By the ids of the `map` and `reduce` cells whose commands they stand in for.
pub type Closures = BTreeMap<String, Closure>;

/// Two functions cannot be compared, so what one gives is never cached.
impl Hash for Closure {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.types.hash(state);
    }
}

impl fmt::Debug for Closure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a closure")
    }
}
