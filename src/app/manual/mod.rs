//! The manual in a window of its own, which stays open beside the work. It needs no network.

mod pages;

use egui::{Align, Context, Layout, OutputCommand, RichText, ScrollArea, Ui, UiBuilder, Window, vec2};
use egui_commonmark::{CommonMarkCache, CommonMarkViewer};

use self::pages::{Block, PAGES, Place};
use super::theme::{self, GAP, PAD, WIDE, icon};
use super::widgets;

const LIST_WIDTH: f32 = 220.0;

#[derive(Default)]
pub struct Manual {
    is_open: bool,
    /// The last is on show.
    visited: Vec<Place>,
    /// For how many more frames its section is scrolled to, while the text above finds its height.
    scrolls: u8,
    search: String,
    markdown: CommonMarkCache,
}

impl Manual {
    /// `link` is a page's file, perhaps with an anchor, as in `window.md#use-the-keyboard`.
    pub fn open(&mut self, link: &str) {
        self.is_open = true;
        self.follow(link);
    }

    fn place(&self) -> Place {
        self.visited.last().copied().unwrap_or_default()
    }

    fn follow(&mut self, link: &str) {
        self.place().follow(link).into_iter().for_each(|place| self.go_to(place));
    }

    fn go_to(&mut self, place: Place) {
        self.visited.push(place);
        self.scrolls = 3;
    }

    pub fn show(&mut self, ctx: &Context) {
        let mut is_open = self.is_open;
        let size = (ctx.content_rect().size() - vec2(WIDE, WIDE) * 5.0).min(vec2(1000.0, 720.0));
        let window = Window::new(RichText::new("Manual").font(theme::strong(14.0))).collapsible(false);
        let window = window.default_size(size).min_size([560.0, 240.0]);
        window.default_pos(ctx.content_rect().center() - size / 2.0).open(&mut is_open).show(ctx, |ui| {
            let (_, whole) = ui.allocate_space(ui.available_size());
            let (list, text) = whole.split_left_right_at_x(whole.left() + LIST_WIDTH);
            self.list(&mut ui.new_child(UiBuilder::new().id_salt("list").max_rect(list)));
            ui.painter().vline(list.right() + GAP, list.y_range(), (1.0, theme::colors(ui).border));
            self.page(
                &mut ui.new_child(UiBuilder::new().id_salt("page").max_rect(text.with_min_x(text.left() + WIDE))),
            );
        });
        self.is_open = is_open;
    }

    fn list(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            let back = |ui: &mut Ui| widgets::icon_button(ui, icon::ARROW_LEFT, "Back");
            if ui.add_enabled_ui(self.visited.len() > 1, back).inner.clicked() {
                self.visited.pop();
                self.scrolls = 3;
            }
            widgets::text_box(ui, "Search the manual", "Search…", &mut self.search);
        });
        let places = listed(&self.search.to_lowercase());
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for place in &places {
                let page = &PAGES[place.page];
                let is_shown = *place == self.place() || self.search.is_empty() && place.page == self.place().page;
                let (sign, remark) =
                    if place.section == 0 { (icon::BOOK_OPEN, "") } else { (icon::HASH, page.title()) };
                if widgets::list_row(ui, sign, &page.sections[place.section].heading, remark, is_shown).clicked() {
                    self.go_to(*place);
                }
            }
            if places.is_empty() {
                ui.weak("Nothing matches. Try fewer words.");
            }
        });
    }

    fn page(&mut self, ui: &mut Ui) {
        let place = self.place();
        let colors = theme::colors(ui);
        ui.visuals_mut().widgets.noninteractive.fg_stroke.color = colors.text.lerp_to_gamma(colors.muted, 0.35);
        let mut area = ScrollArea::vertical().id_salt(place.page).auto_shrink(false).animated(false);
        if self.scrolls > 0 && place.section == 0 {
            area = area.vertical_scroll_offset(0.0);
        }
        area.show(ui, |ui| {
            ui.set_max_width(ui.available_width() - PAD);
            for (index, section) in PAGES[place.page].sections.iter().enumerate() {
                if self.scrolls > 0 && index == place.section {
                    ui.scroll_to_cursor(Some(Align::Min));
                }
                for block in &section.blocks {
                    match block {
                        Block::Markdown(text) => _ = CommonMarkViewer::new().show(ui, &mut self.markdown, text),
                        Block::Table(rows) => table(ui, &mut self.markdown, rows),
                    }
                }
                ui.add_space(PAD);
            }
        });
        self.scrolls = self.scrolls.saturating_sub(1);
        let is_link = |command: &mut OutputCommand| matches!(command, OutputCommand::OpenUrl(_));
        let clicked = ui.ctx().output_mut(|output| output.commands.pop_if(is_link));
        if let Some(OutputCommand::OpenUrl(link)) = clicked {
            self.follow(&link.url);
        }
        if self.scrolls > 0 {
            ui.ctx().request_repaint();
        }
    }
}

/// Every page, or else the sections that have all the words, those with them in their heading first.
fn listed(search: &str) -> Vec<Place> {
    let has_words = |text: &str| search.split_whitespace().all(|word| text.contains(word));
    let mut found = Vec::new();
    for (page, sections) in PAGES.iter().map(|page| &page.sections).enumerate() {
        let searched = if search.trim().is_empty() { &sections[..1] } else { &sections[..] };
        for (index, section) in searched.iter().enumerate().filter(|(_, section)| has_words(&section.searched)) {
            found.push((!has_words(&section.heading.to_lowercase()), Place { page, section: index }));
        }
    }
    found.sort_by_key(|(is_only_in_text, _)| *is_only_in_text);
    found.into_iter().map(|(_, place)| place).collect()
}

/// A column's width follows the length of its longest cell, within bounds.
fn table(ui: &mut Ui, markdown: &mut CommonMarkCache, rows: &[Vec<String>]) {
    let longest = |column| rows.iter().filter_map(|row| row.get(column)).map(String::len).max().unwrap_or(0);
    let weights = Vec::from_iter((0..rows[0].len()).map(|column: usize| longest(column).clamp(14, 60) as f32));
    let unit = (ui.available_width() - GAP * weights.len() as f32) / weights.iter().sum::<f32>();
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = 0.0;
        ui.spacing_mut().item_spacing.y = 2.0;
        for (index, row) in rows.iter().enumerate() {
            ui.horizontal_top(|ui| {
                for (text, weight) in row.iter().zip(&weights) {
                    ui.allocate_ui_with_layout(vec2(unit * weight, 0.0), Layout::top_down(Align::Min), |ui| {
                        ui.set_width(unit * weight);
                        match index {
                            0 => _ = ui.label(RichText::new(text.replace('`', "")).font(theme::strong(theme::BODY))),
                            _ => _ = CommonMarkViewer::new().show(ui, markdown, text),
                        }
                    });
                }
            });
            ui.separator();
        }
    });
}
