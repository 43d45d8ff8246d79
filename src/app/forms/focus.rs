//! Sending the keyboard to a cell's form, or to one setting in it, once that is drawn.

use egui::{Align, Context, FocusDirection, Id, Rect, Sense, Ui, Vec2};

#[derive(Clone)]
struct Wanted {
    cell: String,
    setting: Option<&'static str>,
}

fn id() -> Id {
    Id::new("wanted focus")
}

/// Without a setting, the focus goes to the first thing that the cell needs.
pub fn ask(ctx: &Context, cell: &str, setting: Option<&'static str>) {
    ctx.data_mut(|data| data.insert_temp(id(), Wanted { cell: cell.into(), setting }));
}

/// So that the part of a form that holds it can unfold.
pub fn wanted_setting(ui: &Ui) -> Option<&'static str> {
    ui.data(|data| data.get_temp::<Wanted>(id()))?.setting
}

/// Gives the focus to the control that is drawn next, if it was asked for this place.
pub fn give(ui: &Ui, cell: &str, setting: Option<&str>) {
    let wanted = ui.data(|data| data.get_temp::<Wanted>(id()));
    if !wanted.is_some_and(|wanted| wanted.cell == cell && wanted.setting == setting) {
        return;
    }
    ui.ctx().request_repaint();
    // A dialog holds the keyboard for a frame after it has closed.
    if ui.is_sizing_pass() || ui.memory(|memory| memory.top_modal_layer().is_some()) {
        return;
    }
    ui.data_mut(|data| data.remove::<Wanted>(id()));
    // As if Tab were pressed on a control just before the next.
    ui.memory_mut(|memory| {
        memory.request_focus(id());
        memory.move_focus(FocusDirection::Next);
    });
    let place = Rect::from_min_size(ui.cursor().min, Vec2::ZERO);
    ui.interact(place, id(), Sense::focusable_noninteractive());
    if setting.is_some() {
        ui.scroll_to_rect(place, Some(Align::Center));
    }
}
