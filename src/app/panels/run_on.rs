//! The choice between this computer and a Spark cluster. It is no part of a notebook, so opening one contacts nobody.

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{Id, PopupCloseBehavior, RichText, TextEdit, Ui};

use crate::app::action::Action;
use crate::app::session::OpenNotebook;
use crate::app::theme::{GAP, icon};
use crate::app::widgets;
use crate::cluster::Spark;

const HERE: &str = "This computer";

/// What was last typed.
#[derive(Clone, Default)]
struct Draft {
    master: String,
    settings: String,
}

pub fn show(ui: &mut Ui, session: &OpenNotebook) {
    let (sign, place) = match &session.runner.spark {
        Some(spark) => (icon::HARD_DRIVES, spark.master.as_str()),
        None => (icon::DESKTOP, HERE),
    };
    let stays_open = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let menu = MenuButton::new(format!("{sign}  Run on: {place}")).config(stays_open);
    widgets::named(menu.ui(ui, |ui| choices(ui, session)).0, "Run on");
}

fn choices(ui: &mut Ui, session: &OpenNotebook) {
    ui.set_width(320.0);
    ui.spacing_mut().item_spacing.y = GAP;
    let choose = |ui: &mut Ui, spark| {
        session.ask(Action::RunOn(spark));
        ui.close();
    };
    if widgets::list_row(ui, icon::DESKTOP, HERE, "", session.runner.spark.is_none()).clicked() {
        choose(ui, None);
    }
    widgets::section(ui, "A Spark cluster");
    let id = Id::new("spark draft");
    let mut draft: Draft = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    widgets::text_box(ui, "Spark master", "spark://HOST:7077, yarn or local[2]", &mut draft.master);
    let settings = TextEdit::multiline(&mut draft.settings).hint_text("Settings, such as spark.executor.memory=4g");
    let settings = ui.add(settings.margin(widgets::TEXT_MARGIN).desired_rows(2).desired_width(f32::INFINITY));
    widgets::name_text_box(&settings, "Spark settings");
    ui.label(RichText::new("Its workers must see your paths. Cells then run only when you ask.").small().weak());
    let master = draft.master.trim().to_owned();
    if ui.add_enabled_ui(!master.is_empty(), |ui| widgets::primary_button(ui, "Use Spark")).inner.clicked() {
        let settings = draft.settings.lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from);
        choose(ui, Some(Spark { master, settings: settings.collect() }));
    }
    ui.data_mut(|data| _ = data.insert_temp(id, draft));
}

/// Opens in the user's browser.
pub fn page_link(ui: &mut Ui, page: &str) {
    if ui.link("Spark's page").on_hover_text(page).clicked() {
        crate::platform::open_in_browser(page);
    }
}
