//! The few kinds of drawing that every chart is one of. They know nothing of tables or analyses.

mod axes;
mod funnel;
mod grid;
mod legend;
mod map;
mod plot;
mod sankey;

use std::sync::Arc;

pub use funnel::{Funnel, FunnelBar, FunnelGroup};
pub use grid::{Grid, GridCell, GridRow};
pub use map::{MapCircle, WorldMap};
pub use plot::{Datum, Plot, Series, Style};
pub use sankey::{Sankey, SankeyLink, SankeyNode};

use super::{Mark, Point, Scene, SeriesColor, Viewport};
use crate::data::Value;

#[derive(Clone, Debug)]
pub enum Figure {
    Plot(Plot),
    Grid(Grid),
    Funnel(Funnel),
    Sankey(Sankey),
    Map(WorldMap),
}

/// The exact values behind a mark.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tip {
    pub title: String,
    pub lines: Vec<TipLine>,
    /// Whose users a click lists.
    pub target: Option<Target>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TipLine {
    pub series_color: Option<SeriesColor>,
    pub label: String,
    pub value: String,
}

/// A number in the charted table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub row: usize,
    pub column: String,
    /// For small groups that are drawn as one: it is about every group but these, and not the row's own.
    pub except_groups: Option<Arc<[Value]>>,
    /// For a mark that counts the table's rows, as a histogram's do: what they meet. `row` is the first of them.
    pub rows_where: Option<String>,
}

impl Target {
    pub fn new(row: usize, column: &str) -> Self {
        Self { row, column: column.into(), except_groups: None, rows_where: None }
    }
}

impl Tip {
    pub fn new(title: impl Into<String>, target: Option<Target>) -> Self {
        Self { title: title.into(), lines: Vec::new(), target }
    }

    pub fn with(mut self, label: impl Into<String>, value: impl Into<String>) -> Self {
        self.lines.push(TipLine { series_color: None, label: label.into(), value: value.into() });
        self
    }

    /// For a screen reader, or a tooltip in SVG.
    pub fn to_text(&self) -> String {
        let lines = self.lines.iter().map(|line| format!("\n{}: {}", line.label, line.value));
        self.title.clone() + &lines.collect::<String>()
    }
}

impl Figure {
    /// The size that it takes where there is `room`: larger only if it would otherwise be unreadable.
    pub fn size(&self, room: Point) -> Point {
        let least = match self {
            Self::Plot(plot) => plot.least_size(),
            Self::Grid(grid) => grid.least_size(),
            Self::Funnel(funnel) => funnel.least_size(),
            Self::Sankey(sankey) => sankey.least_size(),
            Self::Map(_) => [0.0; 2],
        };
        [room[0].max(least[0]), room[1].max(least[1])]
    }

    pub fn draw(&self, view: &Viewport) -> Scene {
        match self {
            Self::Plot(plot) => plot.draw(view),
            Self::Grid(grid) => grid.draw(view),
            Self::Funnel(funnel) => funnel.draw(view),
            Self::Sankey(sankey) => sankey.draw(view),
            Self::Map(map) => map.draw(view),
        }
    }

    pub fn tip(&self, mark: Mark, view: &Viewport) -> Tip {
        match self {
            Self::Plot(plot) => plot.tip(mark, view),
            Self::Grid(grid) => grid.tip(mark),
            Self::Funnel(funnel) => funnel.tip(mark),
            Self::Sankey(sankey) => sankey.tip(mark),
            Self::Map(map) => map.tip(mark),
        }
    }
}
