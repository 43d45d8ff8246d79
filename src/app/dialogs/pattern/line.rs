//! A line of a log with its marked values in colour, and marking it with the pointer.

use std::ops::Range;

use egui::text::{LayoutJob, TextWrapping};
use egui::{Color32, CursorIcon, FontId, Response, Sense, TextFormat, Ui, WidgetInfo, WidgetType, vec2};

use crate::app::theme::{self, PAD, RADIUS};
use crate::chart::{Color, Palette, SeriesColor};
use crate::notebook::pattern::{self, Mark};

/// The colour behind the values of a field, which is one of a chart's.
pub fn tint(ui: &Ui, fields: &[String], name: &str) -> Color32 {
    let palette = if ui.visuals().dark_mode { Palette::DARK } else { Palette::LIGHT };
    let index = fields.iter().position(|field| field == name).unwrap_or(fields.len());
    let Color([red, green, blue, _]) = palette.color(SeriesColor::Series(index));
    Color32::from_rgb(red, green, blue).gamma_multiply(0.3)
}

/// It has as many characters as the line, so that a place in one is the same place in the other.
fn colored(ui: &Ui, line: &str, marks: &[Mark], fields: &[String], selection: &Range<usize>, size: f32) -> LayoutJob {
    let colors = theme::colors(ui);
    let edges = marks.iter().map(|mark| &mark.range).chain([selection]).flat_map(|range| [range.start, range.end]);
    let mut edges: Vec<usize> = edges.chain([0, line.len()]).collect();
    edges.sort();
    edges.dedup();
    let mut job = LayoutJob::default();
    for piece in edges.windows(2) {
        let (color, background) = match marks.iter().find(|mark| mark.range.contains(&piece[0])) {
            _ if selection.contains(&piece[0]) => (colors.on_accent, colors.accent),
            Some(mark) => (colors.text, tint(ui, fields, &mark.name)),
            None => (colors.text, Color32::TRANSPARENT),
        };
        let shown = |letter: char| if letter.is_control() && letter != '\t' { ' ' } else { letter };
        let text: String = line[piece[0]..piece[1]].chars().map(shown).collect();
        job.append(&text, 0.0, TextFormat { background, ..TextFormat::simple(FontId::monospace(size), color) });
    }
    job
}

/// One row of a list, cut short at `width`.
pub fn row(ui: &Ui, line: &str, marks: &[Mark], fields: &[String], width: f32) -> LayoutJob {
    LayoutJob { wrap: TextWrapping::truncate_at_width(width), ..colored(ui, line, marks, fields, &(0..0), 12.0) }
}

/// A drag selects what it covers, and a click the value that it is on.
pub fn markable(ui: &mut Ui, line: &str, marks: &[Mark], fields: &[String], selection: &mut Range<usize>) -> Response {
    let mut job = colored(ui, line, marks, fields, selection, 14.0);
    job.wrap.max_width = ui.available_width() - 2.0 * PAD;
    let galley = ui.painter().layout_job(job);
    let size = vec2(ui.available_width(), galley.size().y + 2.0 * PAD);
    let (rect, response) = ui.allocate_exact_size(size, Sense::click_and_drag());
    let origin = rect.min + vec2(PAD, PAD);
    let offset = |pointer: egui::Pos2| {
        // Above or below the text, the pointer still means its first or last row.
        let within = (pointer - origin).clamp(vec2(0.0, 1.0), (galley.size() - vec2(0.0, 1.0)).max(vec2(0.0, 1.0)));
        line.char_indices().nth(galley.cursor_from_pos(within).index.into()).map_or(line.len(), |(at, _)| at)
    };
    let pointer = response.interact_pointer_pos().map(offset);
    match (ui.input(|input| input.pointer.press_origin()).map(offset), pointer) {
        (Some(from), Some(to)) if response.dragged() => *selection = pattern::snapped(line, from.min(to)..from.max(to)),
        (_, Some(at)) if response.clicked() => {
            let marked = marks.iter().find(|mark| mark.range.contains(&at));
            *selection = marked.map_or_else(|| pattern::word_at(line, at), |mark| mark.range.clone());
        }
        _ => {}
    }
    if pointer.is_some() {
        ui.ctx().request_repaint();
    }
    ui.painter().rect_filled(rect, RADIUS, theme::colors(ui).subtle);
    ui.painter().galley(origin, galley, theme::colors(ui).text);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "The line to mark"));
    response.on_hover_cursor(CursorIcon::Text)
}
