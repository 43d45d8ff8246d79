//! A list that opens under a button, to search and choose from by pointer or keyboard.

use egui::{AtomExt, Button, Key, Modifiers, Popup, PopupCloseBehavior, Response, RichText, ScrollArea, Ui};

use super::controls::{one_line, select_button};
use crate::app::theme::{SMALL, TIGHT, icon};
use crate::app::widgets::{self, text_box};

const NARROWEST: f32 = 240.0;
const TALLEST: f32 = 300.0;
/// A longer list gets a search box.
const READ_AT_A_GLANCE: usize = 10;
const MOST_SHOWN: usize = 200;

#[derive(Clone, Debug)]
pub struct Offer {
    /// What choosing it gives.
    pub value: String,
    pub label: String,
    pub icon: &'static str,
    pub detail: String,
}

impl Offer {
    pub fn new(value: impl Into<String>) -> Self {
        let value = value.into();
        Self { label: value.clone(), value, icon: "", detail: String::new() }
    }

    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    pub fn with_icon(self, icon: &'static str) -> Self {
        Self { icon, ..self }
    }

    pub fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    pub fn row(&self, ui: &mut Ui, is_marked: bool) -> Response {
        const LONGEST_DETAIL: usize = 18;
        let mut detail: String = one_line(&self.detail).chars().take(LONGEST_DETAIL).collect();
        if detail.len() < self.detail.len() {
            detail.push('…');
        }
        let label = one_line(&self.label).atom_shrink(true);
        let button = match self.icon {
            "" => Button::selectable(is_marked, label),
            icon => Button::selectable(is_marked, (RichText::new(icon).weak(), label)),
        };
        widgets::named(ui.add(button.right_text(RichText::new(detail).size(SMALL).weak()).truncate()), &self.label)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Picker<'a> {
    /// Whether what is typed in the search box may be chosen as it is.
    takes_typed: bool,
    /// The values that are chosen so far, where several may be.
    ticked: Option<&'a [String]>,
}

#[derive(Clone, Default)]
struct Search {
    text: String,
    marked: usize,
}

impl<'a> Picker<'a> {
    pub const CLOSED: Self = Self { takes_typed: false, ticked: None };
    pub const OPEN: Self = Self { takes_typed: true, ticked: None };

    pub fn several(ticked: &'a [String]) -> Self {
        Self { takes_typed: true, ticked: Some(ticked) }
    }

    /// A button that shows `chosen`, with its list.
    pub fn select(
        self,
        ui: &mut Ui,
        name: &str,
        chosen: &str,
        hint: &str,
        offers: impl FnOnce() -> Vec<Offer>,
    ) -> Option<String> {
        self.under(&select_button(ui, name, chosen, hint), offers)
    }

    /// The list that `button` opens. The offers are made only while it is open.
    pub fn under(self, button: &Response, offers: impl FnOnce() -> Vec<Offer>) -> Option<String> {
        let id = button.id.with("search");
        let kept = button.ctx.data_mut(|data| data.remove_temp::<Search>(id));
        let mut search = kept.filter(|_| !button.clicked()).unwrap_or_default();
        let popup = Popup::menu(button).gap(TIGHT / 2.0).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        let shown = popup.show(|ui| {
            ui.set_width(button.rect.width().max(NARROWEST));
            ui.spacing_mut().item_spacing.y = 1.0;
            ui.spacing_mut().button_padding.x = 6.0;
            // The Enter that opens the list must not also choose from it.
            if button.clicked() {
                ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
            }
            // Nor may the Enter that chooses press the button again.
            button.surrender_focus();
            let chosen = self.list(ui, &mut search, offers());
            if chosen.is_some() && self.ticked.is_none() {
                ui.close();
                button.request_focus();
            }
            chosen
        })?;
        button.ctx.data_mut(|data| data.insert_temp(id, search));
        shown.inner
    }

    fn list(self, ui: &mut Ui, search: &mut Search, offers: Vec<Offer>) -> Option<String> {
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        if self.takes_typed || offers.len() > READ_AT_A_GLANCE {
            let hint = if self.takes_typed { "Search, or type your own" } else { "Search" };
            let response = text_box(ui, "Search the list", hint, &mut search.text);
            if !response.has_focus() {
                response.request_focus();
            }
            if response.changed() {
                search.marked = 0;
            }
            ui.add_space(TIGHT);
        }
        let offers = self.matching(offers, &search.text);
        search.marked = (search.marked + usize::from(down)).saturating_sub(usize::from(up));
        search.marked = search.marked.min(offers.len().saturating_sub(1));
        let mut chosen = offers.get(search.marked).filter(|_| enter);
        ScrollArea::vertical().max_height(TALLEST).min_scrolled_height(TALLEST).show(ui, |ui| {
            for (index, offer) in offers.iter().enumerate() {
                let row = offer.row(ui, index == search.marked);
                if index == search.marked && (up || down) {
                    row.scroll_to_me(None);
                }
                if row.clicked() {
                    chosen = Some(offer);
                }
            }
            if offers.is_empty() {
                ui.weak("Nothing to choose from");
            }
        });
        chosen.map(|offer| offer.value.clone())
    }

    fn matching(self, mut offers: Vec<Offer>, typed: &str) -> Vec<Offer> {
        for value in self.ticked.unwrap_or_default() {
            if offers.iter().all(|offer| offer.value != *value) {
                offers.insert(0, Offer::new(value));
            }
        }
        if let Some(ticked) = self.ticked {
            for offer in &mut offers {
                offer.icon = if ticked.contains(&offer.value) { icon::CHECK_SQUARE } else { icon::SQUARE };
            }
        }
        let wanted = typed.trim().to_lowercase();
        offers.retain(|offer| offer.label.to_lowercase().contains(&wanted));
        offers.sort_by_cached_key(|offer| {
            let label = offer.label.to_lowercase();
            (!wanted.is_empty() && label != wanted, !label.starts_with(&wanted))
        });
        offers.truncate(MOST_SHOWN);
        if self.takes_typed && !wanted.is_empty() && offers.iter().all(|offer| offer.label != typed) {
            // Part of a word is a search, but `4 days` is not on its way to `14 days`, nor `10` to `100`.
            let is_number = wanted.trim_start_matches(['-', '.']).starts_with(|first: char| first.is_ascii_digit());
            let own = Offer::new(typed).labelled(format!("Use “{typed}”")).with_icon(icon::PENCIL_SIMPLE);
            offers.insert(if is_number { 0 } else { offers.len() }, own);
        }
        offers
    }
}
