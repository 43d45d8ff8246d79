//! How a source's fields are made from each other, and which of them the notebook makes it extract.

use egui::{Label, RichText, Ui};

use crate::app::forms::controls::one_line;
use crate::app::theme::{self, PAD, SMALL, TIGHT, icon};
use crate::logs::Source;
use crate::notebook::profile::Profile;

pub fn show(ui: &mut Ui, profile: &Profile) {
    ui.label(RichText::new("Only the marked fields are parsed for this notebook.").size(SMALL).weak());
    ui.spacing_mut().interact_size.y = 18.0;
    for source in &profile.sources {
        if profile.sources.len() > 1 {
            ui.add(Label::new(&source.format.title).truncate());
        }
        for field in &source.fields {
            branch(ui, profile, source, (&field.name, ""), 0, 0);
        }
    }
}

/// Draws a field, then the branches from `first` on that are made from it. They come after their parents, so it ends.
fn branch(ui: &mut Ui, profile: &Profile, source: &Source, (name, expression): (&str, &str), first: usize, depth: u8) {
    let colors = theme::colors(ui);
    let is_used = profile.in_use.contains(name);
    ui.horizontal(|ui| {
        ui.add_space(TIGHT + f32::from(depth) * PAD);
        let (mark, color) = if is_used { (icon::CHECK_CIRCLE, colors.accent) } else { (icon::CIRCLE, colors.outline) };
        ui.label(RichText::new(mark).color(color));
        let text = RichText::new(one_line(name));
        let label = ui.add(Label::new(if is_used { text } else { text.weak() }).truncate());
        if !expression.is_empty() {
            label.on_hover_text(expression);
        }
    });
    // One with several parents is drawn under the first alone. A role that only renames a field is no work.
    let children = source.tree.iter().enumerate().skip(first).filter(|(_, child)| {
        let only_renames = child.is_role() && child.expression.trim_matches('`') == name;
        child.parents.first().is_some_and(|parent| parent == name) && child.name != name && !only_renames
    });
    for (index, child) in children {
        branch(ui, profile, source, (&child.name, &child.expression), index + 1, depth.saturating_add(1));
    }
}
