//! An axis at the right, for series of another size. Its labels lie on the first axis's grid, so the two share a zero.

use super::marks::Placed;
use crate::chart::{Anchor, Axes, Extent, Palette, Scale, Shape, round_step, spelling};

pub struct SecondAxis<'a> {
    series: Vec<Placed<'a>>,
    extent: Extent,
}

impl<'a> SecondAxis<'a> {
    pub const WIDTH: f32 = 40.0;

    /// Takes out the series that are on the second axis. Where they are all that is shown, the first axis serves them.
    pub fn take_from(placed: &mut Vec<Placed<'a>>) -> Option<Vec<Placed<'a>>> {
        let count = placed.iter().filter(|placed| placed.series.is_on_second_axis).count();
        (0 < count && count < placed.len())
            .then(|| placed.extract_if(.., |placed| placed.series.is_on_second_axis).collect())
    }

    /// Widens the first axis, `first`, to each side of zero that these series need.
    pub fn new(extent: Extent, series: Vec<Placed<'a>>, first: &mut Extent) -> Self {
        let length = |[least, most]: Extent| most - least;
        let needed = extent.map(|end| end / length(extent) * length(*first));
        *first = [first[0].min(needed[0]), first[1].max(needed[1])];
        Self { series, extent }
    }

    /// Draws its labels, and gives its series in the units of the first axis.
    pub fn draw(
        mut self,
        scales: [&Scale; 2],
        axes: &Axes,
        palette: &Palette,
        out: &mut Vec<Shape>,
    ) -> Vec<Placed<'a>> {
        let first = axes.extents[1];
        let ticks = scales[0].ticks(first, (axes.frame.height() / 30.0) as usize);
        let step = if let [(one, _), (next, _), ..] = ticks[..] { next - one } else { first[1] - first[0] };
        let ends = self.extent.into_iter().zip(first).filter(|(own, _)| *own != 0.0);
        let own_step = round_step(step * ends.map(|(own, first)| own / first).fold(f64::MIN_POSITIVE, f64::max));
        let factor = if *scales[1] == Scale::Whole { own_step.max(1.0) } else { own_step } / step;
        let color = match &self.series[..] {
            [only] => palette.color(only.series.series_color),
            _ => palette.muted,
        };
        for (place, _) in ticks {
            let label = match scales[1] {
                Scale::Percent => spelling::number(place * factor * 100.0) + "%",
                _ => spelling::short_number(place * factor),
            };
            out.push(Shape::text([axes.frame.right + 8.0, axes.y(place)], label, Anchor::Start, color));
        }
        for value in self.series.iter_mut().flat_map(|series| &mut series.values) {
            value.span = value.span.map(|span| span.map(|y| y / factor));
        }
        self.series
    }
}
