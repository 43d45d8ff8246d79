//! A chart laid out as plain shapes, in points. The window paints them and `svg` prints them, so the two agree.

mod plotted;

use std::collections::BTreeSet;

pub use plotted::{Axes, Item, OVERHANG, Plotted};
use unicode_width::UnicodeWidthChar;

use super::{Color, Palette};

pub const TEXT_SIZE: f32 = 12.0;

pub type Point = [f32; 2];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Area {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Area {
    pub fn new(left: f32, top: f32, right: f32, bottom: f32) -> Self {
        Self { left, top, right, bottom }
    }

    pub fn sized([left, top]: Point, width: f32, height: f32) -> Self {
        Self::new(left, top, left + width, top + height)
    }

    pub fn width(self) -> f32 {
        self.right - self.left
    }

    pub fn height(self) -> f32 {
        self.bottom - self.top
    }

    pub fn center(self) -> Point {
        [(self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0]
    }

    pub fn grown(self, by: f32) -> Self {
        Self::new(self.left - by, self.top - by, self.right + by, self.bottom + by)
    }

    pub fn within(self, outer: Self) -> Self {
        let left = self.left.max(outer.left);
        let top = self.top.max(outer.top);
        Self::new(left, top, self.right.min(outer.right).max(left), self.bottom.min(outer.bottom).max(top))
    }

    pub fn contains(self, [x, y]: Point) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }
}

/// Which part of a text lies at its point. It is always centred vertically.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Rect {
        area: Area,
        fill: Color,
        radius: f32,
    },
    Line {
        points: Vec<Point>,
        color: Color,
        width: f32,
        is_dashed: bool,
    },
    /// The region between two edges that have their points at the same places from left to right.
    Band {
        upper: Vec<Point>,
        lower: Vec<Point>,
        fill: Color,
    },
    Dot {
        at: Point,
        radius: f32,
        fill: Color,
    },
    Text {
        at: Point,
        text: String,
        anchor: Anchor,
        color: Color,
        is_strong: bool,
    },
    Clipped {
        area: Area,
        shapes: Vec<Shape>,
    },
}

impl Shape {
    pub fn text(at: Point, text: impl Into<String>, anchor: Anchor, color: Color) -> Self {
        Self::Text { at, text: text.into(), anchor, color, is_strong: false }
    }

    pub fn strong_text(at: Point, text: impl Into<String>, anchor: Anchor, color: Color) -> Self {
        Self::Text { at, text: text.into(), anchor, color, is_strong: true }
    }

    pub fn rule(from: Point, to: Point, color: Color) -> Self {
        Self::Line { points: vec![from, to], color, width: 1.0, is_dashed: false }
    }

    /// How every chart shows that a bar or a cell is not final.
    pub fn dashed_outline(area: Area, color: Color) -> Self {
        let Area { left, top, right, bottom } = area.grown(-0.5);
        let points = vec![[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];
        Self::Line { points, color, width: 1.0, is_dashed: true }
    }
}

/// One value of a figure, by two indices whose meaning is the figure's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mark(pub usize, pub usize);

/// Where the pointer finds a mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HitArea {
    pub mark: Mark,
    pub pointer_area: Area,
    /// What to highlight. It has no size for a point on a line.
    pub focus: Area,
}

/// The least and greatest value along an axis.
pub type Extent = [f64; 2];

/// What is asked of a drawing.
#[derive(Clone, Debug, PartialEq)]
pub struct Viewport {
    pub size: Point,
    /// The part that is scrolled into view.
    pub visible: Area,
    pub palette: Palette,
    /// The names that are switched off in the legend.
    pub hidden: BTreeSet<String>,
    /// The extents of x and y, if the user chose them.
    pub zoom: Option<[Extent; 2]>,
}

impl Viewport {
    pub fn whole(size: Point, palette: Palette) -> Self {
        Self { size, visible: Area::sized([0.0; 2], size[0], size[1]), palette, hidden: BTreeSet::new(), zoom: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub shapes: Vec<Shape>,
    pub hit_areas: Vec<HitArea>,
    pub legend: Vec<(String, Area)>,
    /// It goes over the shapes.
    pub plotted: Option<Plotted>,
}

impl Scene {
    /// Those of a figure that can be zoomed.
    pub fn zoomable_axes(&self) -> Option<Axes> {
        self.plotted.as_ref().map(|plotted| plotted.axes).filter(|axes| !axes.is_turned)
    }

    pub fn hit_area_at(&self, pointer: Point) -> Option<&HitArea> {
        let distance = |hit_area: &HitArea| {
            let Area { left, top, right, bottom } = hit_area.focus;
            let beyond = |value: f32, least: f32, most: f32| (least - value).max(value - most).max(0.0);
            beyond(pointer[0], left, right).hypot(beyond(pointer[1], top, bottom))
        };
        let reached = self.hit_areas.iter().filter(|hit_area| hit_area.pointer_area.contains(pointer));
        reached.min_by(|one, other| distance(one).total_cmp(&distance(other)))
    }
}

/// An estimate, a little generous, since no font is at hand here.
fn letter_width(letter: char) -> f32 {
    let share = match letter {
        ' ' | 'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '!' | '|' => 0.29,
        'f' | 'r' | 't' | '(' | ')' | '/' | '-' => 0.41,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '…' => 0.92,
        'A'..='Z' => 0.7,
        _ => 0.62 * letter.width().unwrap_or(1) as f32,
    };
    share * TEXT_SIZE
}

pub fn text_width(text: &str) -> f32 {
    text.chars().map(letter_width).sum()
}

/// `text` on one line, cut to fit `width`.
pub fn fitted(text: &str, width: f32) -> String {
    let letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    if text_width(text) <= width + 0.5 {
        return letters.collect();
    }
    let mut used = letter_width('…');
    let fitting = letters.take_while(|letter| {
        used += letter_width(*letter);
        used <= width
    });
    fitting.chain(['…']).collect()
}
