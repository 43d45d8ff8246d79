//! A map of the world, with a circle on each country whose area stands for its value.

use std::sync::LazyLock;

use super::Tip;
use crate::chart::{Anchor, Area, Country, HitArea, Mark, Point, Scene, SeriesColor, Shape, Viewport, text_width};

/// In degrees. Antarctica is left out.
const BOUNDS: Area = Area { left: -178.0, top: 80.0, right: 192.0, bottom: -56.0 };
/// Degrees of latitude are drawn taller, as they are where most people live.
const STRETCH: f32 = 1.25;
/// The land is drawn as strips of this many degrees, which suits a sketch and needs no concave shape.
const STRIP: f32 = 2.0;

/// The latitude of each strip of land, and its western and eastern ends.
static LAND: LazyLock<Vec<[f32; 3]>> = LazyLock::new(|| {
    let lines = include_str!("../../../assets/world/coasts.txt").lines().filter(|line| !line.starts_with('#'));
    let corner = |word: &str| {
        let (longitude, latitude) = word.split_once(',')?;
        Some([longitude.parse().ok()?, latitude.parse().ok()?])
    };
    lines.flat_map(|line| strips(&Vec::from_iter(line.split(' ').filter_map(corner)))).collect()
});

fn strips(outline: &[Point]) -> Vec<[f32; 3]> {
    let mut strips = Vec::new();
    for number in 0..((BOUNDS.top - BOUNDS.bottom) / STRIP) as usize {
        let latitude = BOUNDS.top - STRIP * (number as f32 + 0.5);
        let edges = outline.iter().zip(outline.iter().cycle().skip(1));
        let crossing = edges.filter(|(from, to)| (from[1] > latitude) != (to[1] > latitude));
        let mut ends = Vec::from_iter(
            crossing.map(|(from, to)| from[0] + (to[0] - from[0]) * (latitude - from[1]) / (to[1] - from[1])),
        );
        ends.sort_by(f32::total_cmp);
        strips.extend(ends.windows(2).step_by(2).map(|pair| [latitude, pair[0], pair[1]]));
    }
    strips
}

#[derive(Clone, Debug)]
pub struct WorldMap {
    /// The largest first, so that small ones are drawn over them.
    circles: Vec<MapCircle>,
}

#[derive(Clone, Debug)]
pub struct MapCircle {
    pub country: &'static Country,
    pub value: f64,
    /// The value in a few letters, which a large circle shows.
    pub text: String,
    pub tip: Tip,
}

impl WorldMap {
    pub fn new(mut circles: Vec<MapCircle>) -> Self {
        circles.sort_by(|one, other| other.value.total_cmp(&one.value));
        Self { circles }
    }

    pub(super) fn draw(&self, view: &Viewport) -> Scene {
        let palette = &view.palette;
        let degrees = [BOUNDS.right - BOUNDS.left, (BOUNDS.top - BOUNDS.bottom) * STRETCH];
        let scale = (view.size[0] / degrees[0]).min(view.size[1] / degrees[1]);
        let [left, top] = [0, 1].map(|axis| (view.size[axis] - degrees[axis] * scale) / 2.0);
        let place = |[longitude, latitude]: Point| {
            [
                left + (longitude - BOUNDS.left) * scale,
                top + (BOUNDS.top - latitude.max(BOUNDS.bottom)) * STRETCH * scale,
            ]
        };

        let mut scene = Scene::default();
        let fill = palette.grid.towards(palette.muted, 0.12);
        let half = STRIP * STRETCH * scale * 0.4;
        for [latitude, west, east] in LAND.iter().copied() {
            let [from, middle] = place([west, latitude]);
            let area = Area::new(from, middle - half, place([east, latitude])[0].max(from + 2.0 * half), middle + half);
            scene.shapes.push(Shape::Rect { area, fill, radius: half.round() });
        }
        let hue = palette.color(SeriesColor::Series(0));
        let largest = self.circles.first().map_or(1.0, |circle| circle.value.max(f64::MIN_POSITIVE));
        let mut labels = Vec::new();
        let mut labelled: Vec<Area> = Vec::new();
        for (index, circle) in self.circles.iter().enumerate() {
            let at = place(circle.country.middle);
            let radius = ((circle.value.max(0.0) / largest).sqrt() as f32 * 15.0 * scale).max(2.0);
            scene.shapes.push(Shape::Dot { at, radius: radius + 0.7, fill: palette.background.faded(0.8) });
            scene.shapes.push(Shape::Dot { at, radius, fill: hue.faded(0.8) });
            let focus = Area::sized(at, 0.0, 0.0);
            let near =
                self.circles.iter().filter(|other| focus.grown(radius * 0.7).contains(place(other.country.middle)));
            let width = text_width(&circle.text);
            let is_free = labelled.iter().all(|other| !other.grown(width / 2.0).contains(at));
            if radius > 9.0 && width < 1.8 * radius && near.count() == 1 && is_free {
                labelled.push(focus.grown(width / 2.0 + 2.0));
                labels.push(Shape::strong_text(at, &circle.text, Anchor::Middle, hue.legible()));
            }
            // The nearest middle wins, so that a small circle can be reached inside a large one.
            scene.hit_areas.push(HitArea { mark: Mark(index, 0), pointer_area: focus.grown(radius.max(4.0)), focus });
        }
        scene.shapes.extend(labels);
        scene
    }

    pub(super) fn tip(&self, Mark(index, _): Mark) -> Tip {
        self.circles[index].tip.clone()
    }
}
