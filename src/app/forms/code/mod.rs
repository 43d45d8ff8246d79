//! The editor for expressions, queries and scripts: highlighting, completion, and the error underlined.

mod completion;
mod highlight;

use egui::text::{CCursor, CCursorRange};
use egui::text_edit::TextEditOutput;
use egui::{
    Align, EventFilter, Id, Key, KeyboardShortcut, Layout, Modifiers, Popup, RichText, TextBuffer, TextEdit, Ui,
};

use self::completion::Completions;
use super::slot::Slot;
use crate::app::theme::{SMALL, TIGHT};
use crate::app::widgets::{TEXT_MARGIN, name_text_box};
use crate::expr::syntax::{Dialect, KEYWORDS};
use crate::lang;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Expression,
    Query,
    Pig,
    Command,
    Prose,
}

impl Language {
    /// `None` for text that has no tokens.
    fn dialect(self, text: &str) -> Option<Dialect> {
        match self {
            Self::Query if lang::is_select(text) => Some(Dialect::Sql),
            Self::Expression | Self::Query => Some(Dialect::Expression),
            Self::Pig => Some(Dialect::Pig),
            Self::Command | Self::Prose => None,
        }
    }

    fn keywords(self) -> Vec<&'static str> {
        match self {
            Self::Query => lang::keywords(crate::ops::Kind::Query),
            Self::Pig => lang::keywords(crate::ops::Kind::Pig),
            _ => KEYWORDS.into(),
        }
    }

    fn rows(self) -> usize {
        match self {
            Self::Expression => 1,
            Self::Command => 2,
            Self::Query => 6,
            Self::Pig | Self::Prose => 12,
        }
    }
}

/// The list of completions while it is open.
#[derive(Clone, Copy, Default)]
struct Completing {
    /// In bytes.
    caret: usize,
    marked: usize,
}

pub fn editor(ui: &mut Ui, slot: Slot, language: Language, text: &mut String) {
    let id = ui.make_persistent_id((slot.name, "editor"));
    let mut completing: Option<Completing> = ui.data_mut(|data| data.remove_temp(id));
    let complete = |text: &str, state: Completing| completion::at(text, state.caret, language, slot.context);
    let pressed = |ui: &Ui, modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));

    // The list takes its keys before the text box can.
    if let Some((state, found)) = completing.and_then(|state| Some((state, complete(text, state)?))) {
        let [up, down, enter, tab, escape] = [Key::ArrowUp, Key::ArrowDown, Key::Enter, Key::Tab, Key::Escape]
            .map(|key| pressed(ui, Modifiers::NONE, key));
        let count = found.offers.len();
        let marked = (state.marked + count + usize::from(down) - usize::from(up)) % count;
        if enter || tab {
            accept(ui, id, text, &found, marked);
        }
        completing = (!(enter || tab || escape)).then_some(Completing { marked, ..state });
    }
    let is_asked = ui.memory(|memory| memory.has_focus(id)) && pressed(ui, Modifiers::CTRL, Key::Space);
    let output = text_area(ui, id, slot, language, text, completing.is_some());

    let caret = output.cursor_range.and_then(|range| range.single());
    let byte = caret.map(|caret| text.char_indices().nth(caret.index.0).map_or(text.len(), |(byte, _)| byte));
    let is_typing = output.response.changed() && byte.is_some_and(|byte| completion::is_under_way(&text[..byte]));
    if is_asked || is_typing {
        completing = byte.map(|caret| Completing { caret, marked: 0 });
    } else if output.response.changed() || byte.is_some_and(|byte| completing.is_some_and(|state| state.caret != byte))
    {
        completing = None;
    }
    let Some((state, found)) = completing.and_then(|state| Some((state, complete(text, state)?))) else { return };
    let (clicked, is_hovered) = list(ui, &output, &found, state.marked);
    if let Some(index) = clicked {
        accept(ui, id, text, &found, index);
    } else if output.response.has_focus() || is_hovered {
        ui.data_mut(|data| data.insert_temp(id, state));
    }
}

fn text_area(
    ui: &mut Ui,
    id: Id,
    slot: Slot,
    language: Language,
    text: &mut String,
    is_completing: bool,
) -> TextEditOutput {
    let fault = slot.context.error.and_then(|error| error.snippet.as_ref());
    let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
        let mut job = highlight::layout(ui, text.as_str(), language, fault);
        job.wrap.max_width = width;
        ui.fonts_mut(|fonts| fonts.layout_job(job))
    };
    let keys =
        EventFilter { tab: is_completing, escape: is_completing, horizontal_arrows: true, vertical_arrows: true };
    let line_break = if language == Language::Expression { Modifiers::SHIFT } else { Modifiers::NONE };
    let output = TextEdit::multiline(text)
        .id(id)
        .hint_text(slot.default.to_owned())
        .margin(TEXT_MARGIN)
        .desired_rows(language.rows())
        .desired_width(f32::INFINITY)
        .event_filter(keys)
        .return_key(KeyboardShortcut::new(line_break, Key::Enter))
        .layouter(&mut layouter)
        .show(ui);
    name_text_box(&output.response, slot.name);
    output
}

/// Gives the completion that was clicked, and whether the pointer is over the list.
fn list(ui: &Ui, output: &TextEditOutput, found: &Completions, marked: usize) -> (Option<usize>, bool) {
    const WIDTH: f32 = 270.0;
    let caret = output.cursor_range.map(|range| output.galley.pos_from_cursor(range.primary));
    let line = caret.map_or(output.response.rect, |caret| caret.translate(output.galley_pos.to_vec2()));
    let anchor = egui::Rect::from_x_y_ranges(output.response.rect.x_range(), line.y_range());
    let popup = Popup::new(output.response.id.with("completions"), ui.ctx().clone(), anchor, ui.layer_id());
    let shown = popup.gap(TIGHT * 2.0).layout(Layout::top_down_justified(Align::Min)).show(|ui| {
        ui.set_width(WIDTH);
        ui.spacing_mut().item_spacing.y = 0.0;
        let rows = found.offers.iter().enumerate();
        let clicks: Vec<bool> = rows.map(|(index, (offer, _))| offer.row(ui, index == marked).clicked()).collect();
        if let Some((_, help)) = found.offers.get(marked).filter(|(_, help)| !help.is_empty()) {
            ui.separator();
            ui.with_layout(Layout::top_down(Align::Min), |ui| ui.label(RichText::new(*help).size(SMALL).weak()));
        }
        clicks.iter().position(|clicked| *clicked)
    });
    shown.map_or((None, false), |shown| (shown.inner, shown.response.contains_pointer()))
}

fn accept(ui: &Ui, id: Id, text: &mut String, found: &Completions, index: usize) {
    let inserted = &found.offers[index].0.value;
    text.replace_range(found.replaced.clone(), inserted);
    let caret = text[..found.replaced.start + inserted.len()].chars().count();
    let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(caret))));
    state.store(ui.ctx(), id);
    ui.memory_mut(|memory| memory.request_focus(id));
}
