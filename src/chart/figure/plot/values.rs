//! The values written on a plot's bars, or along its only line. Either all have room, or none is written.

use std::collections::BTreeMap;

use super::{Plot, Style};
use crate::chart::{Anchor, Area, Axes, HitArea, Mark, Palette, Shape, TEXT_SIZE, text_width};

const GAP: f32 = 5.0;
/// More than this on upright bars or a line would be clutter.
const MOST_UPRIGHT: usize = 60;

/// A bar, a stack of them or a point.
struct Valued {
    area: Area,
    value: f64,
    is_downward: bool,
}

pub fn labels(plot: &Plot, marks: &[HitArea], axes: &Axes, palette: &Palette) -> Vec<Shape> {
    let is_one_line = plot.style == Style::Lines && marks.iter().all(|other| other.mark.0 == marks[0].mark.0);
    // An annotation's rule and text would run through a line's values.
    if !(plot.has_bars() || is_one_line && plot.annotations.is_empty()) {
        return Vec::new();
    }
    let mut valued = valued(plot, marks);
    let along = |mark: &Valued| mark.area.center()[usize::from(axes.is_turned)];
    valued.sort_by(|one, other| along(one).total_cmp(&along(other)));
    let texts = Vec::from_iter(valued.iter().map(|mark| plot.y.spell_briefly(mark.value)));
    let size = |index: usize| if axes.is_turned { TEXT_SIZE - 1.0 } else { text_width(&texts[index]) + 2.0 };
    let collides = |index: usize| {
        let [before, own] = [&valued[index - 1], &valued[index]];
        let are_opposite = before.is_downward != own.is_downward && along(before) == along(own);
        !are_opposite && along(own) - along(before) < (size(index - 1) + size(index)) / 2.0
    };
    if (1..valued.len()).any(collides) || !axes.is_turned && valued.len() > MOST_UPRIGHT {
        return Vec::new();
    }
    let label = |(mark, text): (&Valued, &String)| {
        let [x, y] = mark.area.center();
        let half = text_width(text) / 2.0;
        let x = x.max(axes.frame.left + half - GAP).min(axes.frame.right - half + 3.0 * GAP);
        let (at, anchor) = match (axes.is_turned, mark.is_downward && plot.has_bars()) {
            (true, _) => ([mark.area.right + GAP, y], Anchor::Start),
            (false, true) => ([x, mark.area.bottom + GAP + TEXT_SIZE / 2.0], Anchor::Middle),
            (false, false) => ([x, mark.area.top - GAP - TEXT_SIZE / 2.0], Anchor::Middle),
        };
        Shape::text(at, text, anchor, palette.text.faded(0.8))
    };
    valued.iter().zip(&texts).map(label).collect()
}

/// Each mark in view. A stack is one, with its total.
fn valued(plot: &Plot, marks: &[HitArea]) -> Vec<Valued> {
    let is_stacked = matches!(plot.style, Style::StackedBars | Style::Bins);
    let mut found: BTreeMap<(u64, bool, usize), Valued> = BTreeMap::new();
    for HitArea { mark: Mark(series, index), focus, pointer_area } in marks {
        let own = &plot.series[*series];
        let datum = &own.data[*index];
        let Some(value) = datum.y.filter(|_| pointer_area.width() > 0.0) else { continue };
        let is_downward = (value < 0.0) != own.is_downward;
        let key = (datum.x.to_bits(), is_downward, if is_stacked { 0 } else { *series });
        let Valued { area, value: total, .. } =
            found.entry(key).or_insert(Valued { area: *focus, value: 0.0, is_downward });
        *total += value;
        *area = Area::new(
            area.left.min(focus.left),
            area.top.min(focus.top),
            area.right.max(focus.right),
            area.bottom.max(focus.bottom),
        );
    }
    found.into_values().collect()
}
