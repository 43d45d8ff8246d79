//! Charts, with no window. A cell's result becomes a figure (`model`), a figure becomes shapes (`figure`), and the
//! shapes are painted by the window or printed as SVG. The HTML report of a notebook is made of those.

mod figure;
mod model;
mod palette;
mod report;
mod scale;
mod scene;
pub mod spelling;
mod subject;
mod svg;
#[cfg(test)]
mod tests;

pub use figure::{Figure, Target, Tip};
pub use palette::{Color, Ink, Palette};
pub use report::report;
pub use scale::Scale;
pub use scene::{Anchor, Area, Extent, Mark, Point, Scene, Shape, Spot, TEXT_SIZE, Viewport, text_width};
pub use subject::{Numbers, Subject};

#[derive(Clone, Debug)]
pub struct Chart {
    /// Tells it from the other charts of the same result.
    pub name: &'static str,
    pub title: String,
    pub figure: Figure,
    /// What a reader must know not to misread it.
    pub notes: Vec<String>,
}

impl Chart {
    fn new(name: &'static str, title: impl Into<String>, figure: Figure) -> Self {
        Self { name, title: title.into(), figure, notes: Vec::new() }
    }

    pub fn noting(mut self, notes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.notes.extend(notes.into_iter().map(Into::into));
        self
    }
}
