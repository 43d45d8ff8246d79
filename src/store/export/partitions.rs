//! Hive's `name=value` folders. Escaping keeps every value to one name, inside its parent.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::data::{Column, Error, Result, Texts};
use crate::platform;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
/// What file systems allow.
const LONGEST_NAME: usize = 255;

/// Each row's folder, such as `event=pay/day=2026-01-05/`, from the names and the text of its keys.
pub fn partition_folders(keys: &[(&str, &Texts)], rows: usize) -> Result<Column> {
    let mut folders = Texts::default();
    let mut folder = String::new();
    for row in 0..rows {
        folder.clear();
        for (name, values) in keys {
            let start = folder.len();
            let value = values.str(row).unwrap_or(NULL);
            folder.extend(utf8_percent_encode(name, ESCAPED).chain(["="]).chain(utf8_percent_encode(value, ESCAPED)));
            // Only a dot can spoil such a name: at its end, or after a word that Windows reserves.
            if !platform::is_valid_name(&folder[start..]) {
                let escaped = folder.split_off(start).replace('.', "%2E");
                folder += &escaped;
            }
            if folder.len() - start > LONGEST_NAME {
                return Err(Error::run(format!("a value of `{name}` is too long to name a folder: {value:.60}…"))
                    .with_help(format!("partition by a part of it, such as substr({name}, 1, 20)")));
            }
            folder.push('/');
        }
        folders.push(Some(folder.as_bytes()));
    }
    Ok(Column::Text(folders))
}
