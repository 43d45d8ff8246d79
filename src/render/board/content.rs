//! What a tile shows. The window, the terminal and the page each draw this in their own way.

use std::sync::Arc;

use crate::chart::{Chart, Note, Target, spelling};
use crate::data::{Field, Number, Table, Value, Zone};
use crate::notebook::{Tile, TileUnit};

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "only the window's tiles are clicked"))]
pub struct TileContent {
    pub body: TileBody,
    /// What a reader must know not to misread it.
    pub notes: Vec<Note>,
    /// The wire in `BoardQuery::graph` that `table` is of.
    pub wire: String,
    /// What the body's rows and targets point into. A note has none.
    pub table: Option<Arc<Table>>,
    /// The same for the period before. A target numbers its rows on from those of `table`.
    pub table_before: Option<Arc<Table>>,
}

#[derive(Clone, Debug)]
pub enum TileBody {
    Headline(Headline),
    Chart(Chart),
    List(List),
    Table(Arc<Table>),
    /// In Markdown.
    Note(String),
    /// Says that there is nothing to show.
    Empty(String),
}

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "some of it is for the window alone"))]
pub struct Headline {
    /// In a few letters.
    pub value: String,
    pub exact: String,
    /// Which period it is of, if not of the whole range.
    pub caption: String,
    pub change: Option<Change>,
    pub spark: Vec<Option<f64>>,
    pub target: Target,
}

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "some of it is for the window alone"))]
pub struct Change {
    /// 0.1 is a tenth more than before.
    pub ratio: f64,
    /// Such as `+12%`.
    pub text: String,
    /// What is compared with what, in a few words.
    pub against: String,
    /// The same in a sentence.
    pub detail: String,
    pub is_good: Option<bool>,
}

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "some of it is for the window alone"))]
pub struct List {
    /// That of the labels, then those of the figures.
    pub headings: Vec<String>,
    pub rows: Vec<ListRow>,
    /// The column of its bars.
    pub column: String,
    /// Whether there are more values than it has rows.
    pub is_truncated: bool,
}

impl List {
    /// How many rows a card shows where it cannot scroll.
    pub fn rows_in(card: &Tile) -> usize {
        (usize::from(card.height) * 5 / 4).max(10)
    }

    /// Says what such a card has no room for, if anything.
    pub fn left_out(&self, card: &Tile) -> Option<String> {
        let more = self.rows.len().saturating_sub(Self::rows_in(card));
        let over = if self.is_truncated { "over " } else { "" };
        (more > 0).then(|| format!("And {over}{} more.", spelling::count(more)))
    }
}

#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "gui"), expect(dead_code, reason = "some of it is for the window alone"))]
pub struct ListRow {
    pub label: String,
    /// The length of its bar, from 0 to 1.
    pub share: f64,
    pub figures: Vec<String>,
    pub exact: Vec<String>,
    /// The filter that a click on it adds.
    pub condition: Option<String>,
    pub row: usize,
}

/// A number in a few letters, and in full.
pub(super) fn spelt(value: &Value, field: &Field, unit: TileUnit) -> [String; 2] {
    const LEAST_SHORTENED: f64 = 100_000.0;
    let exact = spelling::field_value(value, field, &Zone::UTC);
    let Value::Number(number) = value else {
        return if *value == Value::Null { ["–".into(), "none".into()] } else { [exact.clone(), exact] };
    };
    let number = Number::as_float(*number);
    match unit {
        TileUnit::Percent => [spelling::percent(number / 100.0), exact + "%"],
        TileUnit::Seconds => [seconds(number), exact + " seconds"],
        TileUnit::Milliseconds => [seconds(number / 1000.0), exact + " milliseconds"],
        TileUnit::Bytes => [bytes(number), exact + " bytes"],
        TileUnit::Number if field.reading.format.is_some() => [exact.clone(), exact],
        TileUnit::Number if number.abs() >= LEAST_SHORTENED || number.abs() < 1.0 => {
            [spelling::short_number(number), exact]
        }
        TileUnit::Number => [spelling::number((number * 100.0).round() / 100.0), exact],
    }
}

fn seconds(seconds: f64) -> String {
    if seconds > 0.0 && seconds < 1.0 {
        spelling::short_number(seconds * 1000.0) + " ms"
    } else {
        spelling::duration(seconds)
    }
}

fn bytes(bytes: f64) -> String {
    let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    let (unit, name) = units.into_iter().find(|(unit, _)| bytes.abs() >= unit * 0.9995).unwrap_or((1.0, "B"));
    format!("{} {name}", spelling::short_number(bytes / unit))
}
