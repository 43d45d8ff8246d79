//! The plan's stages, drawn behind the cells that were fused into them. A cell with a shuffle lies across two.

use egui::{Align2, Color32, Painter, Rect, Ui, vec2};

use super::scene::CanvasScene;
use crate::app::theme;
use crate::plan::{StageKind, StageSummary};

const MARGIN: f32 = 7.0;

pub fn stage_color(ui: &Ui, kind: StageKind) -> Color32 {
    if kind == StageKind::Map { theme::colors(ui).accent } else { theme::colors(ui).warning }
}

pub fn stage_name(index: usize, stage: &StageSummary) -> String {
    format!("{} {}", if stage.kind == StageKind::Map { "Map" } else { "Reduce" }, index + 1)
}

pub fn paint(ui: &Ui, painter: &Painter, scene: &CanvasScene, stages: &[StageSummary]) {
    // For each cell, the stages that it works in.
    let mut memberships = vec![Vec::new(); scene.nodes.len()];
    for (index, stage) in stages.iter().enumerate() {
        stage.cells.iter().filter_map(|id| scene.outline.index(id)).for_each(|cell| memberships[cell].push(index));
    }
    // Putting a view in order brings the last cells into one more stage, which would only confuse the picture.
    for link in &scene.outline.links {
        let shared = memberships[link.source].iter().filter(|stage| memberships[link.target].contains(stage));
        let again: Vec<usize> = shared.skip(1).copied().collect();
        [link.source, link.target]
            .into_iter()
            .for_each(|cell| memberships[cell].retain(|stage| !again.contains(stage)));
    }
    // Opaque, so that the shapes of one stage merge.
    let tint = |stage: usize| theme::colors(ui).ground.lerp_to_gamma(stage_color(ui, stages[stage].kind), 0.14);
    let zoom = scene.zoom();
    for link in &scene.outline.links {
        let shared = memberships[link.source].iter().rfind(|stage| memberships[link.target].contains(stage));
        if let Some(stage) = shared {
            let mut band = scene.wire(link);
            band.stroke = (30.0 * zoom, tint(*stage)).into();
            painter.add(band);
        }
    }
    let mut is_named = vec![false; stages.len()];
    for cell in scene.outline.order.iter().copied() {
        let (Some(first), Some(last)) = (memberships[cell].first(), memberships[cell].last()) else { continue };
        let whole = scene.nodes[cell].expand(MARGIN * zoom);
        let (left, right) = whole.split_left_right_at_fraction(0.5);
        let parts: &[(usize, Rect)] =
            if first == last { &[(*first, whole)] } else { &[(*first, left), (*last, right)] };
        for (stage, part) in parts.iter().copied() {
            let is_first_of_stage = !std::mem::replace(&mut is_named[stage], true);
            if !ui.is_rect_visible(whole.expand(20.0 * zoom)) {
                continue;
            }
            painter.rect_filled(part, 13.0 * zoom, tint(stage));
            if is_first_of_stage {
                let name = stage_name(stage, &stages[stage]);
                let color = stage_color(ui, stages[stage].kind);
                let at = part.left_top() + vec2(8.0, -1.0) * zoom;
                painter.text(at, Align2::LEFT_BOTTOM, name, scene.scaled(theme::strong(theme::SMALL)), color);
            }
        }
    }
}
