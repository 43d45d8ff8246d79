//! What lies between a plot's axes, in the units of its data. The window hands these items to egui_plot, and SVG has
//! them as shapes.

use super::{Area, Extent, Point, Shape};
use crate::chart::Color;

/// How far items may reach beyond the frame, in points, so that a dot on an axis is whole.
pub const OVERHANG: f32 = 4.0;

#[derive(Clone, Debug)]
pub struct Plotted {
    pub axes: Axes,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub enum Item {
    Line {
        points: Vec<[f64; 2]>,
        color: Color,
        width: f32,
        is_dashed: bool,
    },
    /// For each x, the region from a lower y to an upper one.
    Band {
        spans: Vec<(f64, Extent)>,
        fill: Color,
    },
    /// Each is its extents in x and y.
    Bars {
        bars: Vec<[Extent; 2]>,
        fill: Color,
    },
    Dots {
        points: Vec<[f64; 2]>,
        radius: f32,
        fill: Color,
    },
}

impl Plotted {
    pub fn to_shape(&self) -> Shape {
        let axes = &self.axes;
        let point = |[x, y]: &[f64; 2]| axes.point(*x, *y);
        let mut shapes = Vec::new();
        for item in &self.items {
            match *item {
                Item::Line { ref points, color, width, is_dashed } => {
                    shapes.push(Shape::Line { points: points.iter().map(point).collect(), color, width, is_dashed });
                }
                Item::Band { ref spans, fill } => {
                    let [lower, upper] = [0, 1].map(|end| spans.iter().map(|(x, y)| axes.point(*x, y[end])).collect());
                    shapes.push(Shape::Band { upper, lower, fill });
                }
                Item::Bars { ref bars, fill } => {
                    shapes.extend(bars.iter().map(|[x, y]| Shape::Rect { area: axes.area(*x, *y), fill, radius: 0.0 }));
                }
                Item::Dots { ref points, radius, fill } => {
                    shapes.extend(points.iter().map(|at| Shape::Dot { at: point(at), radius, fill }));
                }
            }
        }
        Shape::Clipped { area: axes.frame.grown(OVERHANG), shapes }
    }
}

/// From values to points.
#[derive(Clone, Copy, Debug)]
pub struct Axes {
    pub frame: Area,
    pub extents: [Extent; 2],
    /// Whether x runs down the side and y along the bottom.
    pub is_turned: bool,
}

impl Axes {
    /// Where a value of x lies along its own direction.
    pub fn x(&self, value: f64) -> f32 {
        let Area { left, top, right, bottom } = self.frame;
        interpolate(value, self.extents[0], if self.is_turned { [top, bottom] } else { [left, right] })
    }

    pub fn y(&self, value: f64) -> f32 {
        let Area { left, top, right, bottom } = self.frame;
        interpolate(value, self.extents[1], if self.is_turned { [left, right] } else { [bottom, top] })
    }

    pub fn point(&self, x: f64, y: f64) -> Point {
        if self.is_turned { [self.y(y), self.x(x)] } else { [self.x(x), self.y(y)] }
    }

    pub fn area(&self, x: Extent, y: Extent) -> Area {
        let [x0, y0] = self.point(x[0], y[0]);
        let [x1, y1] = self.point(x[1], y[1]);
        Area::new(x0.min(x1), y0.min(y1), x0.max(x1), y0.max(y1))
    }

    /// How much of x, and of y, one point stands for.
    pub fn per_point(&self) -> [f64; 2] {
        let mut lengths = [self.frame.width(), self.frame.height()];
        lengths.rotate_left(usize::from(self.is_turned));
        [0, 1].map(|axis| (self.extents[axis][1] - self.extents[axis][0]) / f64::from(lengths[axis]))
    }

    /// What lies far outside the frame is kept near enough for a painter to cope with.
    pub fn near(&self, value: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| {
            let [least, most] = self.extents[axis];
            value[axis].max(least - 100.0 * (most - least)).min(most + 100.0 * (most - least))
        })
    }
}

fn interpolate(value: f64, [least, most]: Extent, [start, end]: [f32; 2]) -> f32 {
    start + (end - start) * ((value - least) / (most - least)).clamp(-100.0, 100.0) as f32
}
