//! A chart as an SVG picture.

use std::collections::HashMap;
use std::fmt::{self, Display, Write};

use super::scene::TEXT_SIZE;
use super::{Anchor, Area, Chart, Color, Mark, Plotted, Point, Scene, Shape, Viewport};

/// A picture with more marks than this has no tooltips, which would be most of its size.
const MOST_TOOLTIPS: usize = 2500;

/// Text as the content of an element or attribute, in XML or HTML.
pub struct Escaped<'a>(pub &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '&' => out.write_str("&amp;"),
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '"' => out.write_str("&quot;"),
            '\'' => out.write_str("&#39;"),
            '\n' | '\t' => out.write_char(letter),
            // XML cannot hold the first kinds at all, and the last would reorder the text around them.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                out.write_char(char::REPLACEMENT_CHARACTER)
            }
            _ => out.write_char(letter),
        })
    }
}

impl Chart {
    /// The figure alone, for a page that has the title and notes as text.
    pub fn figure_svg(&self, view: &Viewport) -> String {
        self.picture(&self.figure.draw(view), view, view.visible)
    }

    pub fn picture(&self, scene: &Scene, view: &Viewport, bounds: Area) -> String {
        let width = bounds.width().ceil();
        let height = bounds.height().ceil();
        let mut out = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"{} {} {width} {height}\" \
             role=\"img\" aria-label=\"{}\" font-family=\"Inter, 'Segoe UI', Helvetica, Arial, sans-serif\" font-size=\"{TEXT_SIZE}\">\n",
            bounds.left,
            bounds.top,
            Escaped(&self.title),
        );
        let background = Shape::Rect { area: bounds.grown(1.0), fill: view.palette.background, radius: 0.0 };
        let plotted = scene.plotted.as_ref().map(Plotted::to_shape);
        for shape in [&background].into_iter().chain(&scene.shapes).chain(&plotted) {
            _ = write_shape(shape, &mut out);
        }
        let mut hit_areas_of: HashMap<Mark, usize> = HashMap::new();
        scene.hit_areas.iter().for_each(|hit_area| *hit_areas_of.entry(hit_area.mark).or_default() += 1);
        for hit_area in scene
            .hit_areas
            .iter()
            .filter(|hit_area| scene.hit_areas.len() <= MOST_TOOLTIPS && hit_areas_of[&hit_area.mark] == 1)
        {
            let area = if hit_area.focus.width() > 0.0 { hit_area.focus } else { hit_area.pointer_area };
            let tip = self.figure.tip(hit_area.mark, view);
            _ = writeln!(
                out,
                "<rect {} fill-opacity=\"0\"><title>{}</title></rect>",
                placed(area),
                Escaped(&tip.to_text())
            );
        }
        out + "</svg>\n"
    }
}

pub(super) fn write_shape(shape: &Shape, out: &mut String) -> fmt::Result {
    match shape {
        Shape::Rect { area, fill, radius } => {
            writeln!(out, "<rect {} rx=\"{radius}\" {}/>", placed(*area), paint("fill", *fill))
        }
        Shape::Line { points, color, width, is_dashed } => {
            let dashes = if *is_dashed { " stroke-dasharray=\"4 3\"" } else { "" };
            let points = listed(points.iter());
            let stroke = paint("stroke", *color);
            writeln!(
                out,
                "<polyline points=\"{points}\" fill=\"none\" {stroke} stroke-width=\"{width}\" stroke-linejoin=\"round\"{dashes}/>"
            )
        }
        Shape::Band { upper, lower, fill } => {
            writeln!(
                out,
                "<polygon points=\"{}\" {}/>",
                listed(upper.iter().chain(lower.iter().rev())),
                paint("fill", *fill)
            )
        }
        Shape::Dot { at: [x, y], radius, fill } => {
            writeln!(out, "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius}\" {}/>", paint("fill", *fill))
        }
        Shape::Text { at: [x, y], text, anchor, color, is_strong } => {
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            let baseline = y + 0.35 * TEXT_SIZE;
            let fill = paint("fill", *color);
            let weight = if *is_strong { " font-weight=\"600\"" } else { "" };
            writeln!(
                out,
                "<text x=\"{x:.1}\" y=\"{baseline:.1}\" text-anchor=\"{anchor}\" {fill}{weight}>{}</text>",
                Escaped(text)
            )
        }
        // A nested picture clips without an id, which would have to be unique in a page of many charts.
        Shape::Clipped { area, shapes } => {
            let width = area.width();
            let height = area.height();
            writeln!(
                out,
                "<svg {} viewBox=\"{:.1} {:.1} {width:.1} {height:.1}\">",
                placed(*area),
                area.left,
                area.top
            )?;
            shapes.iter().try_for_each(|shape| write_shape(shape, out))?;
            writeln!(out, "</svg>")
        }
    }
}

fn placed(area: Area) -> String {
    format!(
        "x=\"{:.1}\" y=\"{:.1}\" width=\"{:.1}\" height=\"{:.1}\"",
        area.left,
        area.top,
        area.width(),
        area.height()
    )
}

fn listed<'a>(points: impl Iterator<Item = &'a Point>) -> String {
    points.map(|[x, y]| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}

fn paint(property: &str, Color([red, green, blue, alpha]): Color) -> String {
    let color = format!("{property}=\"#{red:02x}{green:02x}{blue:02x}\"");
    if alpha == u8::MAX { color } else { format!("{color} {property}-opacity=\"{:.2}\"", f32::from(alpha) / 255.0) }
}
