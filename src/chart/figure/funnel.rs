//! A funnel: for each step a bar for each group, with what was lost since the step before drawn above it.

use super::axes::Axis;
use super::{Tip, legend};
use crate::chart::scene::{fitted, text_width};
use crate::chart::{
    Anchor, Area, Axes, Color, Extent, HitArea, Mark, Point, Scale, Scene, SeriesColor, Shape, Viewport, spelling,
};

const CAPTION_LINE: f32 = 17.0;
/// A bar has this many parts, each a mark.
const PARTS: usize = 3;

#[derive(Clone, Debug)]
pub struct Funnel {
    /// For each step, its name and then the lines that go under it.
    pub captions: Vec<Vec<String>>,
    pub groups: Vec<FunnelGroup>,
}

#[derive(Clone, Debug)]
pub struct FunnelGroup {
    pub name: String,
    pub series_color: SeriesColor,
    pub bars: Vec<FunnelBar>,
}

/// Shares of those who entered the funnel.
#[derive(Clone, Debug)]
pub struct FunnelBar {
    pub reached: f64,
    /// They reached the step before, and still have time for this one.
    pub waiting: f64,
    pub interval: Option<Extent>,
    /// Of those who reached it, are waiting, and were lost.
    pub tips: [Tip; PARTS],
}

impl Funnel {
    fn caption_height(&self) -> f32 {
        self.captions.iter().map(Vec::len).max().unwrap_or(0) as f32 * CAPTION_LINE
    }

    pub(super) fn least_size(&self) -> Point {
        let step = (self.groups.len() as f32 * 12.0).max(150.0);
        [60.0 + self.captions.len() as f32 * step, 130.0 + self.caption_height()]
    }

    pub(super) fn draw(&self, view: &Viewport) -> Scene {
        let mut scene = Scene::default();
        let palette = &view.palette;
        let top =
            legend::draw(self.groups.iter().map(|group| (group.name.as_str(), group.series_color)), view, &mut scene);
        let unlabelled = Scale::Categories(Vec::new());
        let x = Axis { scale: &unlabelled, title: "", extent: [0.0, self.captions.len() as f64] };
        let y = Axis { scale: &Scale::Percent, title: "", extent: [0.0, 1.0] };
        let right = view.size[0].min(self.least_size()[0] * 2.2);
        let room = Area::new(0.0, top + 10.0, right, view.size[1] - self.caption_height() + 12.0);
        let axes = Axes::draw(&x, &y, false, room, palette, &mut scene.shapes);

        let shown: Vec<_> =
            self.groups.iter().enumerate().filter(|(_, group)| !view.hidden.contains(&group.name)).collect();
        let lane = 0.8 / shown.len().max(1) as f64;
        for (position, (number, group)) in shown.into_iter().enumerate() {
            for (step, bar) in group.bars.iter().enumerate() {
                let start = step as f64 + 0.08 + lane * position as f64;
                let part = |y: Extent| axes.area([start, start + lane * 0.92], y);
                let before = group.bars[step.saturating_sub(1)].reached;
                let color = palette.color(group.series_color);
                let lost = part([0.0, before]);
                let reached = part([0.0, bar.reached]);
                scene.shapes.push(Shape::Rect {
                    area: lost,
                    fill: palette.background.towards(color, 0.13),
                    radius: 3.0,
                });
                if bar.waiting > 0.0 {
                    let area = part([bar.reached, bar.reached + bar.waiting]);
                    scene.shapes.extend([
                        Shape::Rect { area, fill: color.faded(0.3), radius: 0.0 },
                        Shape::dashed_outline(area, color),
                    ]);
                }
                scene.shapes.push(Shape::Rect { area: reached, fill: color, radius: 3.0 });
                let mut highest = reached.top;
                if let Some(interval) = bar.interval {
                    highest = highest.min(part(interval).top);
                    scene.shapes.extend(whisker(part(interval), palette.text));
                }
                let label = spelling::percent(bar.reached);
                if text_width(&label) <= reached.width() - 2.0 {
                    scene.shapes.push(Shape::strong_text(
                        [reached.center()[0], highest - 9.0],
                        label,
                        Anchor::Middle,
                        palette.text,
                    ));
                }
                let edges = [0.0, bar.reached, bar.reached + bar.waiting, before];
                for index in (0..PARTS).filter(|index| *index == 0 || edges[index + 1] - edges[*index] > 1e-9) {
                    let focus = part([edges[index], edges[index + 1]]);
                    scene.hit_areas.push(HitArea {
                        mark: Mark(number, step * PARTS + index),
                        pointer_area: part([0.0, 1.0]).grown(2.0),
                        focus,
                    });
                }
            }
        }
        for (step, lines) in self.captions.iter().enumerate() {
            let left = axes.x(step as f64 + 0.08);
            let width = axes.x(0.98) - axes.x(0.0);
            for (index, line) in lines.iter().enumerate() {
                let at = [left, axes.frame.bottom + 14.0 + index as f32 * CAPTION_LINE];
                let line = fitted(line, width);
                scene.shapes.push(match index {
                    0 => Shape::strong_text(at, line, Anchor::Start, palette.text),
                    _ => Shape::text(at, line, Anchor::Start, palette.muted),
                });
            }
        }
        scene
    }

    pub(super) fn tip(&self, Mark(group, part): Mark) -> Tip {
        self.groups[group].bars[part / PARTS].tips[part % PARTS].clone()
    }
}

fn whisker(area: Area, color: Color) -> [Shape; 3] {
    let middle = area.center()[0];
    let half = (area.width() / 4.0).min(5.0);
    let cap = |height: f32| Shape::rule([middle - half, height], [middle + half, height], color);
    [Shape::rule([middle, area.top], [middle, area.bottom], color), cap(area.top), cap(area.bottom)]
}
