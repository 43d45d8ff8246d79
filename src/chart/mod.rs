//! Charts, with no window. An operator makes a `Figure` of its result, a figure becomes a `Scene` of shapes, and the
//! shapes are painted by the window or printed as SVG.

pub mod captions;
mod countries;
pub mod figure;
mod note;
mod page;
mod palette;
pub mod rows;
mod scale;
mod scene;
pub mod spelling;
mod svg;
mod unusual;
mod wording;

pub use countries::Country;
pub use figure::{Figure, Target, Tip};
pub use note::{Dashed, Note, NoteKind};
#[cfg(feature = "gui")]
pub use page::Page;
pub use palette::{Color, Palette, SeriesColor};
pub use rows::{ChartData, ChartRows};
pub use scale::{Scale, round_step};
pub use scene::{Anchor, Area, Extent, HitArea, Mark, Point, Scene, Shape, TEXT_SIZE, Viewport, text_width};
pub use scene::{Axes, Item, OVERHANG, Plotted};
pub use svg::Escaped;

#[derive(Clone, Debug)]
pub struct Chart {
    /// Tells it from the other charts of the same result.
    pub name: &'static str,
    pub title: String,
    /// The days and the time zone, for a reader who has only the picture.
    pub context: String,
    pub figure: Figure,
    /// What a reader must know not to misread it.
    pub notes: Vec<Note>,
}

impl Chart {
    pub fn new(name: &'static str, title: impl Into<String>, figure: Figure) -> Self {
        Self { name, title: title.into(), context: String::new(), figure, notes: Vec::new() }
    }

    pub fn noting(mut self, notes: impl IntoIterator<Item = impl Into<Note>>) -> Self {
        self.notes.extend(notes.into_iter().map(Into::into));
        self
    }
}
