//! Spares most of the hashing where several steps group the same rows by the same text, as a board's do by the user.
//!
//! The first notes its groups on the column. They show the others which rows repeat an earlier one of their batch.

use std::hint::select_unpredictable;

use crate::data::{Column, rows_where};

/// Groups that share a place only hide some repeats.
const PLACES: usize = 1 << 12;

/// Sets `groups` to each row's group, and asks `look_up` for those of the rows that repeat none. False if nothing is
/// known of the keys, or too few repeat.
pub(super) fn assign(
    columns: &[&Column],
    groups: &mut Vec<u32>,
    look_up: impl FnOnce(&[&Column], usize, &mut Vec<u32>),
) -> bool {
    let Some(earlier) = earlier_rows(columns) else { return false };
    let is_new = Vec::from_iter((0..).zip(&earlier).map(|(row, earlier)| row == *earlier));
    let new_rows = rows_where(&is_new, |is_new| *is_new);
    if new_rows.len() > earlier.len() / 3 * 2 {
        return false;
    }
    let keys = Vec::from_iter(columns.iter().map(|column| column.take(&new_rows)));
    let mut found = Vec::new();
    look_up(&Vec::from_iter(&keys), new_rows.len(), &mut found);
    groups.resize(earlier.len(), 0);
    new_rows.iter().zip(found).for_each(|(row, group)| groups[*row as usize] = group);
    earlier.iter().enumerate().for_each(|(row, earlier)| groups[row] = groups[*earlier as usize]);
    true
}

/// For each row, an earlier one with the same keys, or else itself.
fn earlier_rows(columns: &[&Column]) -> Option<Vec<u32>> {
    if !columns.iter().all(|column| matches!(column, Column::Text(_))) {
        return None;
    }
    let (known, noted) = columns.iter().enumerate().find_map(|(at, column)| Some((at, column.texts().groups()?)))?;
    let mut latest = [0; PLACES];
    let mut earlier = Vec::from_iter((0..).zip(noted).map(|(row, group)| {
        let other = std::mem::replace(&mut latest[*group as usize % PLACES], row);
        select_unpredictable(noted[other as usize] == *group, other, row)
    }));
    // The values of a dictionary or a constant lie in one place, and any others are taken to differ.
    for (_, column) in columns.iter().enumerate().filter(|(at, _)| *at != known) {
        let spans = column.texts().spans();
        for ((row, earlier), span) in (0..).zip(&mut earlier).zip(spans) {
            *earlier = select_unpredictable(spans[*earlier as usize] == *span, *earlier, row);
        }
    }
    Some(earlier)
}
