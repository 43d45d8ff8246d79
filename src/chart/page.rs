//! A chart as a picture that stands alone: under its title, days and zone, and over its notes.

use super::scene::{fitted, text_width};
use super::svg::write_shape;
use super::{Anchor, Area, Chart, Figure, Palette, Point, Scene, Shape, Viewport};

const FIGURE_SIZE: Point = [1000.0, 440.0];
const MARGIN: f32 = 20.0;
const LINE: f32 = 18.0;
const TITLE_SCALE: f32 = 1.45;
/// A note that needs more lines than this is cut.
const MOST_LINES: usize = 4;

pub struct Page {
    pub scene: Scene,
    /// These are enlarged when they are printed.
    pub title: Vec<Shape>,
    bounds: Area,
}

impl Chart {
    /// All of the figure, at the size of an exported picture.
    pub fn page_view(&self, palette: Palette) -> Viewport {
        Viewport::whole(self.figure.size(FIGURE_SIZE), palette)
    }

    /// A warning's later lines are left out: they are examples, with the paths of files.
    pub fn noting_warnings(self, warnings: &[String]) -> Self {
        self.noting(warnings.iter().filter_map(|warning| Some(format!("Warning: {}", warning.lines().next()?))))
    }

    pub fn page(&self, view: &Viewport) -> Page {
        let width = view.size[0];
        let palette = &view.palette;
        let mut scene = self.figure.draw(view);
        let mut top = -0.5 * LINE;
        for line in wrapped(&self.context, width).into_iter().rev() {
            top -= LINE;
            scene.shapes.push(Shape::text([4.0, top + LINE / 2.0], line, Anchor::Start, palette.muted));
        }
        let mut title = Vec::new();
        for line in wrapped(&self.title, width / TITLE_SCALE / 1.05).into_iter().rev() {
            top -= LINE * TITLE_SCALE;
            let at = [4.0 / TITLE_SCALE, top / TITLE_SCALE + LINE / 2.0];
            title.push(Shape::strong_text(at, line, Anchor::Start, palette.text));
        }
        let mut bottom = self.used_height(&scene, view) + 0.3 * LINE;
        for line in self.notes.iter().flat_map(|note| wrapped(note, width)) {
            scene.shapes.push(Shape::text([4.0, bottom + LINE / 2.0], line, Anchor::Start, palette.muted));
            bottom += LINE;
        }
        Page { scene, title, bounds: Area::new(0.0, top, width, bottom).grown(MARGIN) }
    }

    /// A few bars or a short heat map do not fill the room.
    fn used_height(&self, scene: &Scene, view: &Viewport) -> f32 {
        let lowest = scene.hit_areas.iter().map(|hit_area| hit_area.pointer_area.bottom).reduce(f32::max);
        let used = match (&self.figure, &scene.plotted) {
            (_, Some(plotted)) if plotted.axes.is_turned => Some(plotted.axes.frame.bottom + 2.0 * LINE),
            (Figure::Grid(grid), _) if grid.rows.last().is_some_and(|row| row.cells.iter().any(Option::is_some)) => {
                lowest.map(|lowest| lowest + LINE / 2.0)
            }
            _ => None,
        };
        used.map_or(view.size[1], |used| used.min(view.size[1]))
    }

    pub fn page_svg(&self, page: &Page, view: &Viewport) -> String {
        let picture = self.picture(&page.scene, view, page.bounds);
        let mut svg = picture.trim_end().strip_suffix("</svg>").unwrap_or(&picture).to_owned();
        svg += &format!("<g transform=\"scale({TITLE_SCALE})\">\n");
        page.title.iter().for_each(|shape| _ = write_shape(shape, &mut svg));
        svg + "</g>\n</svg>\n"
    }

    pub fn to_svg(&self, view: &Viewport) -> String {
        self.page_svg(&self.page(view), view)
    }
}

/// `text` in lines that fit `width`, broken between words.
fn wrapped(text: &str, width: f32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        let is_last = lines.len() == MOST_LINES;
        match lines.last_mut() {
            Some(line) if is_last || text_width(line) + text_width(word) + 4.0 < width => line.extend([" ", word]),
            _ => lines.push(word.into()),
        }
    }
    lines.iter().map(|line| fitted(line, width)).collect()
}
