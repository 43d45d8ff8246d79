//! The grammar of `GROUP BY`. `ROLLUP`, `CUBE` and `GROUPING SETS` are spelt out as the lists of keys they stand for.

use crate::data::Result;
use crate::expr::syntax::{Ast, Cursor};
use crate::lang::sql::statement::Group;

type Sets = Vec<Vec<Ast>>;

/// Each set is an `aggregate` cell of its own.
const MOST_SETS: usize = 256;

pub fn group(cursor: &mut Cursor) -> Result<Group> {
    if !cursor.eat("GROUP BY") {
        return Ok(Group::None);
    }
    if cursor.eat("ALL") {
        return Ok(Group::All);
    }
    let elements = cursor.list(element)?;
    product(cursor, elements).map(Group::Sets)
}

/// Every way to take one set from each element.
fn product(cursor: &Cursor, elements: Vec<Sets>) -> Result<Sets> {
    elements.into_iter().try_fold(vec![Vec::new()], |mut sets: Sets, choices| {
        if let [only] = &choices[..] {
            sets.iter_mut().for_each(|set| set.extend_from_slice(only));
            return Ok(sets);
        }
        if sets.len() * choices.len() > MOST_SETS {
            let error = cursor.error(format!("this comes to more than {MOST_SETS} grouping sets"));
            return Err(error.with_help("list those that you need, with GROUPING SETS"));
        }
        Ok(sets.iter().flat_map(|set| choices.iter().map(move |choice| [&set[..], choice].concat())).collect())
    })
}

fn element(cursor: &mut Cursor) -> Result<Sets> {
    if cursor.eat("GROUPING SETS") {
        return Ok(cursor.bracketed(|cursor| cursor.list(|cursor| cursor.nested(element)))?.concat());
    }
    if !cursor.is_any(&["ROLLUP (", "CUBE ("]) {
        return Ok(vec![keys(cursor)?]);
    }
    let is_cube = cursor.advance().eq_ignore_ascii_case("CUBE");
    let units = cursor.bracketed(|cursor| cursor.list(keys))?;
    if is_cube {
        return product(cursor, units.into_iter().map(|unit| vec![unit, Vec::new()]).collect());
    }
    Ok((0..=units.len()).rev().take(MOST_SETS + 1).map(|kept| units[..kept].concat()).collect())
}

/// One key, or any number in brackets.
fn keys(cursor: &mut Cursor) -> Result<Vec<Ast>> {
    if cursor.eat("( )") {
        return Ok(Vec::new());
    }
    let key = cursor.expression()?;
    Ok(if key.is_call("row") { key.children } else { vec![key] })
}
