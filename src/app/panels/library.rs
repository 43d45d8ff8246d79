//! The left panel: the operators that can be added, and the fields of the selected cell.

use egui::{Popup, ScrollArea, Sense, Ui};

use crate::app::action::{Action, InsertionPoint};
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, icon};
use crate::app::{cell_summary, widgets, wording};
use crate::data::{Field, ROLES};
use crate::expr::quote_field;
use crate::graph::Cell;
use crate::notebook::profile::apparent_type;
use crate::ops::{OPERATORS, Operator};

#[derive(Default)]
pub struct Library {
    search: String,
    shows_fields: bool,
}

impl Library {
    pub fn show(&mut self, ui: &mut Ui, session: &OpenNotebook) {
        ui.columns_const(|[operators, fields]| {
            for (ui, name, shows_fields) in [(operators, "Operators", false), (fields, "Fields", true)] {
                ui.vertical_centered_justified(|ui| ui.selectable_value(&mut self.shows_fields, shows_fields, name));
            }
        });
        widgets::text_box(ui, "Find an operator or field", "Find…", &mut self.search);
        let search = self.search.trim().to_lowercase();
        ScrollArea::vertical().id_salt(self.shows_fields).auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            if self.shows_fields { fields(ui, session, &search) } else { operators(ui, session, &search) }
        });
    }
}

fn operators(ui: &mut Ui, session: &OpenNotebook, search: &str) {
    let matches =
        |operator: &&&Operator| format!("{} {}", operator.title, operator.help).to_lowercase().contains(search);
    for (category, name, _) in cell_summary::CATEGORIES {
        for (index, operator) in OPERATORS.iter().filter(|it| it.category == category).filter(matches).enumerate() {
            if index == 0 {
                widgets::section(ui, name);
                ui.add_space(theme::TIGHT);
            }
            let row = widgets::list_row(ui, cell_summary::operator_icon(operator), operator.title, "", false);
            let row = widgets::named(row.interact(Sense::drag()), &format!("Add {}", operator.title));
            row.dnd_set_drag_payload(cell_summary::blank_cell(operator));
            if row.dragged() {
                let tip =
                    egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), row.id, egui::PopupAnchor::Pointer);
                tip.gap(theme::PAD).show(|ui| ui.label(operator.title));
            } else if row.on_hover_text(wording::sentence(operator.help)).clicked() {
                session.ask(Action::Insert(vec![cell_summary::blank_cell(operator)], session.after_selected()));
            }
        }
    }
}

fn fields(ui: &mut Ui, session: &OpenNotebook, search: &str) {
    let runner = &session.runner;
    let Some(schema) = session.selected_wire().and_then(|wire| runner.graph_check.schema(&runner.outline, &wire))
    else {
        return widgets::empty_state(ui, icon::COLUMNS, "Select a cell with rows to see its fields.");
    };
    let is_shown = |field: &&Field| !field.name.starts_with('#') && field.name.to_lowercase().contains(search);
    let (roles, others): (Vec<_>, Vec<_>) =
        schema.fields.iter().filter(is_shown).partition(|field| ROLES.contains(&field.name.as_str()));
    for (name, fields) in [("Roles", roles), ("Fields", others)].into_iter().filter(|group| !group.1.is_empty()) {
        widgets::section(ui, name);
        ui.add_space(theme::TIGHT);
        for field in fields {
            let ty = apparent_type(field);
            let row = widgets::list_row(ui, theme::type_icon(ty), &field.name, &ty.to_string(), false);
            let row = widgets::named(row, &format!("Field {}", field.name));
            Popup::menu(&row).show(|ui| field_menu(ui, session, field, session.after_selected()));
        }
    }
}

fn field_menu(ui: &mut Ui, session: &OpenNotebook, field: &Field, insertion: InsertionPoint) {
    let name = quote_field(&field.name);
    let cell = |id: &str, op: &str, key: &str, value: String| Cell::new(id, op).with(key, value);
    let counts = cell("counts", "aggregate", "by", name.clone()).with("compute", vec!["count(*) AS records"]);
    let commonest = cell("commonest", "sort", "by", "records DESC".into()).reading("counts");
    let choices = [
        (icon::SIGMA, "Count its values", vec![counts, commonest]),
        (icon::CHART_LINE_UP, "Chart its values over time", vec![cell("over_time", "segment", "by", name.clone())]),
        (icon::FUNNEL, "Filter by it", vec![cell("filter", "filter", "where", format!("{name} IS NOT NULL"))]),
        (icon::SORT_ASCENDING, "Sort by it", vec![cell("sort", "sort", "by", name)]),
    ];
    for (icon, name, cells) in choices {
        if widgets::button(ui, icon, name).clicked() {
            session.ask(Action::Insert(cells, insertion.clone()));
        }
    }
}
