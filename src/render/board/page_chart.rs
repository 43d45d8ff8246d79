//! Charts in a board's page. Each is drawn for a few widths and both themes, and the style sheet shows the one that fits.

use std::fmt::{self, Write};

use crate::chart::{Area, Chart, Escaped, Figure, Palette, Scene, Viewport};
use crate::notebook::{BOARD_COLUMNS, Tile};

/// The class of each width. `assets/board.css` says from where on it is shown.
const WIDTHS: [(&str, f32); 3] = [("narrow", 320.0), ("medium", 560.0), ("wide", 1120.0)];
/// A chart with more marks than this has no tooltips, which would be most of the page.
const MOST_TOOLTIPS: usize = 2500;

pub(super) fn write_chart(chart: &Chart, card: &Tile, out: &mut String) -> fmt::Result {
    let widths = &WIDTHS[..if card.width > BOARD_COLUMNS * 2 / 3 { 3 } else { 2 }];
    writeln!(out, "<div class=\"chart\">")?;
    for (class, width) in widths {
        let height = match &chart.figure {
            Figure::Map(_) => width * 0.5,
            Figure::Grid(grid) => (grid.rows.len() + 1) as f32 * 28.0,
            _ => f32::from(card.height) * 40.0,
        };
        let size = chart.figure.size([*width, height.min(width * 0.7)]);
        // What needs more room than there is scrolls, and does not shrink.
        let least = if size[0] > *width { size[0] } else { 0.0 };
        write!(out, "<div class=\"{class}\"><div class=\"plot\" style=\"min-width:{least:.0}px\">")?;
        let views = [Palette::LIGHT, Palette::DARK].map(|palette| Viewport::whole(size, palette));
        for view in &views {
            let scene = Scene { hit_areas: Vec::new(), ..chart.figure.draw(view) };
            out.push_str(&chart.picture(&scene, view, view.visible));
        }
        write_tooltips(&chart.figure, &views[0], out)?;
        writeln!(out, "</div></div>")?;
    }
    writeln!(out, "</div>")
}

fn write_tooltips(figure: &Figure, view: &Viewport, out: &mut String) -> fmt::Result {
    let [width, height] = view.size;
    // The lines of a plot share their areas, and each one's tooltip has the values of all.
    let mut areas: Vec<Area> = Vec::new();
    let hit_areas = figure.draw(view).hit_areas;
    let mut tooltips = String::new();
    for hit_area in &hit_areas {
        let area = hit_area.pointer_area;
        if areas.len() == MOST_TOOLTIPS {
            return Ok(());
        }
        if areas.contains(&area) {
            continue;
        }
        areas.push(area);
        let [x, y] = area.center();
        let side = if x > width / 2.0 { "left" } else { "right" };
        let end = if y > height / 2.0 && area.height() < height / 2.0 { " up" } else { "" };
        writeln!(
            tooltips,
            "<div class=\"hover {side}{end}\" tabindex=\"-1\" style=\"left:{:.2}%;top:{:.2}%;width:{:.2}%;height:{:.2}%\">\
             <span class=\"tip\">{}</span></div>",
            100.0 * area.left / width,
            100.0 * area.top / height,
            100.0 * area.width() / width,
            100.0 * area.height() / height,
            Escaped(&figure.tip(hit_area.mark, view).to_text()),
        )?;
    }
    out.write_str(&tooltips)
}

/// From zero, so that a small wobble looks small.
pub(super) fn write_sparkline(values: &[Option<f64>], out: &mut String) -> fmt::Result {
    let points = Vec::from_iter(values.iter().enumerate().filter_map(|(index, value)| Some((index, (*value)?))));
    let [(first, _), .., (last, _)] = points[..] else { return Ok(()) };
    let least = points.iter().map(|(_, value)| *value).fold(0.0, f64::min);
    let most = points.iter().map(|(_, value)| *value).fold(least + f64::MIN_POSITIVE, f64::max);
    let x = |index: usize| 100.0 * index as f64 / (values.len() - 1) as f64;
    let line = points
        .iter()
        .map(|(index, value)| format!("{:.1},{:.1} ", x(*index), 29.0 - 27.0 * (value - least) / (most - least)));
    let line: String = line.collect();
    writeln!(
        out,
        "<svg class=\"spark\" viewBox=\"0 0 100 30\" preserveAspectRatio=\"none\" aria-hidden=\"true\">\
         <polygon points=\"{line}{:.1},30 {:.1},30\"/><polyline points=\"{line}\"/></svg>",
        x(last),
        x(first),
    )
}
