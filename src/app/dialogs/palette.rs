//! A search of commands, questions, exports, settings, operators and cells. From a wire or a spot on the canvas it
//! lists operators alone.

use egui::{Align2, Context, Id, Key, Modal, Modifiers, RichText, ScrollArea, Vec2, vec2};

use super::Answer;
use crate::app::action::{Action, InsertionPoint};
use crate::app::command::{self, Command};
use crate::app::outline::most_inputs;
use crate::app::results::ExportFormat;
use crate::app::session::OpenNotebook;
use crate::app::theme::icon;
use crate::app::{cell_summary, questions, theme, time_zones, widgets, wording};
use crate::graph::Cell;
use crate::notebook::Edit;
use crate::ops::OPERATORS;

struct Item {
    icon: &'static str,
    name: String,
    remark: String,
    help: &'static str,
    action: Action,
}

pub struct CommandPalette {
    items: Vec<Item>,
    /// Where among them the questions are, if it lists any.
    questions: Option<std::ops::Range<usize>>,
    search: String,
    highlighted: usize,
}

impl CommandPalette {
    pub fn of_operators(insertion: &InsertionPoint) -> Self {
        Self { items: operators(insertion, ""), questions: None, search: String::new(), highlighted: 0 }
    }

    pub fn of_everything(ctx: &Context, session: Option<&OpenNotebook>, is_enabled: impl Fn(Command) -> bool) -> Self {
        let entries = command::entries().filter(|it| it.command != Command::Palette && is_enabled(it.command));
        let mut items = Vec::from_iter(entries.map(|entry| Item {
            icon: entry.icon,
            name: entry.name.into(),
            remark: entry.keys(ctx),
            help: "",
            action: Action::Command(entry.command),
        }));
        let questions = Some(items.len()..items.len());
        if let Some(session) = session {
            items.extend(exports(session));
            items.extend(operators(&session.after_selected(), "New cell: "));
            items.extend(session.selected().into_iter().flat_map(settings));
            items.extend(session.document.graph().cells.iter().map(|cell| Item {
                icon: cell_summary::cell_icon(cell),
                name: format!("Go to {}", cell.name()),
                remark: cell_summary::summary(cell),
                help: "",
                action: Action::Reveal(cell.id.clone()),
            }));
            items.extend(time_zones::offers().into_iter().map(|zone| Item {
                icon: icon::GLOBE_SIMPLE,
                name: format!("Time zone: {}", zone.label),
                remark: String::new(),
                help: "",
                action: Action::Edit(vec![Edit::Timezone(Some(zone.value))]),
            }));
        }
        Self { items, questions, search: String::new(), highlighted: 0 }
    }

    pub fn show(&mut self, ctx: &Context, session: Option<&OpenNotebook>) -> Answer<Action> {
        // They come once the log has been looked at, which may be after the palette opened.
        if let Some((place, session)) = self.questions.as_mut().zip(session) {
            let offered = questions(ctx, session);
            let old = std::mem::replace(place, place.start..place.start + offered.len());
            self.items.splice(old, offered);
        }
        let id = Id::new("palette");
        let area = Modal::default_area(id).anchor(Align2::CENTER_TOP, vec2(0.0, 72.0));
        let frame = egui::Frame::window(&ctx.global_style());
        let shown = Modal::new(id).area(area).frame(frame).show(ctx, |ui| {
            ui.set_width(560.0_f32.min(ctx.content_rect().width() - 2.0 * theme::WIDE));
            let pressed = |key| ctx.input_mut(|input| input.consume_key(Modifiers::NONE, key));
            let [is_up, is_down, is_chosen] = [Key::ArrowUp, Key::ArrowDown, Key::Enter].map(pressed);
            let search = widgets::text_box(ui, "Search for", "Type to search…", &mut self.search);
            search.request_focus();
            let found = matching(&self.items, &self.search);
            let moved = (self.highlighted + usize::from(is_down)).saturating_sub(usize::from(is_up));
            self.highlighted = if search.changed() { 0 } else { moved.min(found.len().saturating_sub(1)) };
            let mut chosen = found.get(self.highlighted).filter(|_| is_chosen);
            let height = 390.0_f32.min(ctx.content_rect().height() - 240.0);
            ScrollArea::vertical().min_scrolled_height(height).max_height(height).show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 2.0;
                for (index, item) in found.iter().enumerate() {
                    let row = widgets::list_row(ui, item.icon, &item.name, &item.remark, index == self.highlighted);
                    if index == self.highlighted && (is_up || is_down || search.changed()) {
                        row.scroll_to_me(None);
                    }
                    if row.hovered() && ui.input(|input| input.pointer.delta() != Vec2::ZERO) {
                        self.highlighted = index;
                    }
                    chosen = chosen.or(row.clicked().then_some(item));
                }
                if found.is_empty() {
                    ui.weak("Nothing matches. Try fewer words.");
                }
            });
            if let Some(item) = found.get(self.highlighted).filter(|item| !item.help.is_empty()) {
                ui.separator();
                ui.label(RichText::new(wording::sentence(item.help)).small().weak());
            }
            chosen.map_or(Answer::Waiting, |item| Answer::Given(item.action.clone()))
        });
        if shown.should_close() { Answer::Cancelled } else { shown.inner }
    }
}

/// Those of every log, beginning with the one that the selected cell reads.
fn questions(ctx: &Context, session: &OpenNotebook) -> Vec<Item> {
    let outline = session.outline();
    let is_upstream = outline.upstream(session.selection.last().and_then(|id| outline.index(id)));
    let mut cells = Vec::from_iter(outline.graph.cells.iter().zip(is_upstream));
    cells.sort_by_key(|(_, is_upstream)| !is_upstream);
    let mut items = Vec::new();
    for (log, _) in cells {
        items.extend(questions::about(ctx, session, log).into_iter().map(|(template, cells)| Item {
            icon: icon::SPARKLE,
            name: format!("Ask: {}", template.title),
            remark: log.name().into(),
            help: template.help,
            action: Action::Insert(cells, InsertionPoint::default()),
        }));
    }
    items
}

fn exports(session: &OpenNotebook) -> Vec<Item> {
    let Some(wire) = session.selected_wire() else { return Vec::new() };
    let Some(view) = session.result_views.get(&wire) else { return Vec::new() };
    let picture = view.picture();
    let mut items = Vec::from_iter(picture.as_ref().map(|_| Item {
        icon: icon::COPY,
        name: "Copy as picture".into(),
        remark: String::new(),
        help: "",
        action: Action::CopyPicture(wire.clone()),
    }));
    for (group, formats) in ExportFormat::MENU {
        items.extend(formats.iter().filter(|format| format.suits(picture.as_ref())).map(|format| Item {
            icon: icon::DOWNLOAD_SIMPLE,
            name: format!("Export: {}", format.name()),
            remark: group.into(),
            help: format.description(),
            action: Action::Export(wire.clone(), *format),
        }));
    }
    items
}

fn settings(cell: &Cell) -> Vec<Item> {
    let settings = cell.operator().map_or(&[][..], |operator| operator.settings);
    Vec::from_iter(settings.iter().map(|setting| Item {
        icon: icon::SLIDERS_HORIZONTAL,
        name: format!("Setting: {}", setting.label),
        remark: cell.name().into(),
        help: setting.help,
        action: Action::GoToSetting(cell.id.clone(), setting.key),
    }))
}

fn operators(insertion: &InsertionPoint, prefix: &str) -> Vec<Item> {
    let mut items = Vec::new();
    for (category, category_name, _) in cell_summary::CATEGORIES {
        items.extend(OPERATORS.iter().filter(|operator| operator.category == category).map(|operator| Item {
            icon: cell_summary::operator_icon(operator),
            name: format!("{prefix}{}", operator.title),
            remark: category_name.into(),
            help: operator.help,
            action: Action::Insert(vec![cell_summary::blank_cell(operator)], insertion.clone()),
        }));
    }
    // At the end of a wire, those that can read it come first.
    let reads_nothing = |item: &Item| matches!(&item.action, Action::Insert(cells, _) if most_inputs(&cells[0]) == 0);
    items.sort_by_key(|item| insertion.from.is_some() && reads_nothing(item));
    items
}

/// The items that have every word: first an exact name, then names that start so, then names that have the words.
fn matching<'a>(items: &'a [Item], search: &str) -> Vec<&'a Item> {
    let search = search.trim().to_lowercase();
    let has_words = |text: &str| search.split_whitespace().all(|word| text.contains(word));
    let ranked = items.iter().filter_map(|item| {
        let name = item.name.to_lowercase();
        let own_name = name.split_once(": ").map_or(&*name, |(_, rest)| rest);
        let tests = [
            name == search
                || name.strip_prefix("go to ") == Some(&search)
                || matches!(&item.action, Action::Reveal(cell) if cell.to_lowercase() == search),
            name.starts_with(&search) || own_name.starts_with(&search),
            has_words(&name),
            has_words(&format!("{name} {} {}", item.remark, item.help).to_lowercase()),
        ];
        Some((tests.iter().position(|passed| *passed)?, item))
    });
    let mut ranked = Vec::from_iter(ranked);
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, item)| item).collect()
}
