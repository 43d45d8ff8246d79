//! Batches, values, schemas, time and diagnostics: the vocabulary that every other module shares.

mod address;
mod batch;
mod bounds;
mod clock;
mod column;
mod dictionary;
mod encoded_rows;
mod error;
mod fields;
mod fingerprint;
mod groups;
mod hits;
mod interval;
mod number;
mod packed;
mod period;
mod prefetch;
mod reading;
mod repeats;
pub mod row;
mod schema;
pub mod sort_key;
mod tally;
mod text_reading;
mod texts;
mod value;
mod window;
mod zone;

pub use address::first_address;
pub use batch::{BATCH_ROWS, Batch, Name, Table};
pub use bounds::Bounds;
pub use clock::{Clock, days_from_civil};
pub use column::{Column, rows_where};
pub use dictionary::Dictionary;
pub use encoded_rows::{EncodedRows, decode_column};
pub use error::{Error, Fault, Result, Snippet, nearest};
pub use fields::Fields;
pub use fingerprint::{DynHash, fingerprint};
pub use groups::{Groups, hash_of_key};
pub use hits::Hits;
pub use interval::{Interval, Unit};
pub use number::Number;
pub use packed::{Packed, Packer};
pub use period::{Calendar, Periods};
pub use prefetch::prefetch;
pub use reading::{DayOrder, DecimalMark, FirstIndex, Looks, Reading, Subtype};
pub use repeats::Repeats;
pub use schema::{Field, OpenFields, ROLES, Schema};
pub use tally::{Counts, Tally};
pub use text_reading::{
    Evidence, TimeReader, Unread, find_clock, find_time, is_long_id, is_weekday, month_number, read_number, short_whole,
};
pub use texts::{Buffer, Span, Texts};
pub use value::{Type, Value};
pub use window::{Needle, Window};
pub use zone::{DAY, SECOND, Zone};
