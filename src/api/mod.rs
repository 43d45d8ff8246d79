//! Felucca from Rust: the same cells as in a notebook, chained as methods, with closures as custom steps.
//!
//! ```
//! use felucca::api::{Session, read};
//!
//! let errors = read("sample_data/access.log")
//!     .filter("status >= 400")
//!     .aggregate(&["path"], &["count(*) AS hits"])
//!     .sort(&["hits DESC"])
//!     .take(3);
//! for row in Session::new().collect(&errors)?.rows() {
//!     println!("{} {}", row.get("hits")?, row.get("path")?);
//! }
//! # Ok::<(), felucca::api::Error>(())
//! ```

mod cell;
mod closures;
mod error;
mod row;
mod session;
#[cfg(test)]
mod tests;

pub use cell::{Cell, read};
pub use closures::{Output, Type};
pub use error::{Error, Result};
pub use row::{Row, Value};
pub use session::{Report, Session, Table};
