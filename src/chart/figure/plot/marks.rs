//! The lines, bars and dots of a plot.

use std::collections::HashMap;

use super::{Datum, Plot, Series, Style};
use crate::chart::{Area, Axes, Color, Extent, HitArea, Item, Mark, Palette, Point, Viewport};

/// The part of a series that is in view, stacked on those before it.
pub struct Placed<'a> {
    pub series: &'a Series,
    pub values: Vec<PlacedValue>,
}

#[derive(Clone, Copy)]
pub struct PlacedValue {
    mark: Mark,
    pub x: f64,
    /// From its base to its tip.
    pub span: Option<Extent>,
    is_incomplete: bool,
    is_projected: bool,
    is_faint: bool,
}

impl<'a> Placed<'a> {
    pub fn all(plot: &'a Plot, view: &Viewport, [start, end]: Extent) -> Vec<Self> {
        let is_stacked = matches!(plot.style, Style::Areas | Style::StackedBars | Style::Bins);
        let mut stacks: HashMap<(u64, bool), f64> = HashMap::new();
        let shown = plot.series.iter().enumerate().filter(|(_, series)| !view.hidden.contains(&series.name));
        let place = |(number, series): (usize, &'a Series)| {
            // One more on each side, so that a line runs to the edge.
            let first = series.data.partition_point(|datum| datum.x < start).saturating_sub(1);
            let past = (series.data.partition_point(|datum| datum.x <= end) + 1).min(series.data.len());
            let value = |index: usize| {
                let datum = &series.data[index];
                let span = datum.y.map(|y| if series.is_downward { -y } else { y }).map(|y| {
                    if !is_stacked {
                        return [0.0, y];
                    }
                    let total = stacks.entry((datum.x.to_bits(), y < 0.0)).or_default();
                    *total += y;
                    [*total - y, *total]
                });
                let Datum { x, is_incomplete, is_projected, is_faint, .. } = *datum;
                PlacedValue { mark: Mark(number, index), x, span, is_incomplete, is_projected, is_faint }
            };
            Self { series, values: (first..past).map(value).collect() }
        };
        shown.map(place).collect()
    }
}

pub struct Marks<'a> {
    pub axes: &'a Axes,
    pub palette: &'a Palette,
    pub items: Vec<Item>,
    pub hit_areas: Vec<HitArea>,
}

impl Marks<'_> {
    fn at(&self, value: &PlacedValue) -> Point {
        self.axes.point(value.x, value.span.unwrap_or_default()[1])
    }

    fn tip(&self, value: &PlacedValue) -> [f64; 2] {
        self.axes.near([value.x, value.span.unwrap_or_default()[1]])
    }

    /// Of the values that share a column of pixels only the lowest and highest, so that no spike is lost.
    fn thinned(&self, values: &[PlacedValue]) -> Vec<PlacedValue> {
        let column = |value: &PlacedValue| self.axes.x(value.x) as i32;
        let by_height = |one: &&PlacedValue, other: &&PlacedValue| self.at(one)[1].total_cmp(&self.at(other)[1]);
        let extremes = |shared: &[PlacedValue]| {
            let ends = [shared.iter().min_by(by_height), shared.iter().max_by(by_height)];
            let mut kept: Vec<PlacedValue> = ends.into_iter().flatten().copied().collect();
            kept.sort_by_key(|value| value.mark.1);
            kept.dedup_by_key(|value| value.mark);
            kept
        };
        values.chunk_by(|one, other| column(one) == column(other)).flat_map(extremes).collect()
    }

    pub fn lines(&mut self, placed: &[Placed], is_filled: bool) {
        let background = self.palette.background;
        let is_alone = placed.len() == 1;
        // The first series is the largest, and goes on top.
        for Placed { series, values } in placed.iter().rev() {
            let color = self.palette.color(series.series_color);
            let has_dots =
                placed.len() <= 4 && !series.is_reference && self.axes.frame.width() > 22.0 * values.len() as f32;
            let width = if series.is_reference { 1.25 } else { 2.0 };
            if !series.band.is_empty() {
                let near = |(x, range): &(f64, Extent)| {
                    (self.axes.near([*x, 0.0])[0], range.map(|y| self.axes.near([*x, y])[1]))
                };
                let spans = series.band.iter().map(near).collect();
                self.items.push(Item::Band { spans, fill: color.faded(0.16) });
            }
            for run in values.split(|value| value.span.is_none()) {
                let run = self.thinned(run);
                if is_filled || is_alone && series.band.is_empty() {
                    let spans = run.iter().map(|value| (self.tip(value)[0], value.span.unwrap_or_default())).collect();
                    self.items.push(Item::Band { spans, fill: color.faded(if is_filled { 0.45 } else { 0.09 }) });
                }
                let pairs: Vec<&[PlacedValue]> = run.windows(2).collect();
                let shade = |is_faint| if is_faint { color.towards(background, 0.7) } else { color };
                let stroke = |pair: &[PlacedValue]| {
                    let is_dashed = pair.iter().any(|value| value.is_incomplete || value.is_projected);
                    (shade(pair[1].is_faint), is_dashed)
                };
                for stretch in pairs.chunk_by(|one, other| stroke(one) == stroke(other)) {
                    let values = [&stretch[0][0]].into_iter().chain(stretch.iter().map(|pair| &pair[1]));
                    let points = values.map(|value| self.tip(value)).collect();
                    let (color, is_dashed) = stroke(stretch[0]);
                    self.items.push(Item::Line { points, color, width, is_dashed });
                }
                let observed = run.iter().filter(|value| !value.is_projected);
                let dotted = observed.filter(|value| has_dots || run.len() == 1 || value.is_incomplete);
                for is_faint in [false, true] {
                    let dots = dotted.clone().filter(|value| value.is_faint == is_faint);
                    let points = dots.map(|value| self.tip(value)).collect();
                    self.items.push(Item::Dots { points, radius: 3.0, fill: shade(is_faint) });
                }
                let holes = dotted.filter(|value| value.is_incomplete).map(|value| self.tip(value)).collect();
                self.items.push(Item::Dots { points: holes, radius: 1.7, fill: self.palette.background });
                self.strips(&run);
            }
        }
    }

    pub fn rings(&mut self, placed: &[Placed], is_ringed: impl Fn(Mark) -> bool) {
        for Placed { series, values } in placed {
            let ringed = values.iter().filter(|value| value.span.is_some() && is_ringed(value.mark));
            let points = Vec::from_iter(ringed.map(|value| self.tip(value)));
            let color = self.palette.color(series.series_color);
            let discs = [(6.5, self.palette.text), (5.2, self.palette.background), (3.0, color)];
            let discs = discs.into_iter().filter(|_| !points.is_empty());
            self.items.extend(discs.map(|(radius, fill)| Item::Dots { points: points.clone(), radius, fill }));
        }
    }

    /// Each point of a line is found from anywhere above or below it, up to halfway to its neighbours.
    fn strips(&mut self, run: &[PlacedValue]) {
        let frame = self.axes.frame;
        for (index, value) in run.iter().enumerate() {
            let at = self.at(value);
            let halfway = |other: Option<&PlacedValue>| other.map(|other| (self.axes.x(other.x) + at[0]) / 2.0);
            let left = halfway(index.checked_sub(1).map(|before| &run[before])).unwrap_or(at[0] - 16.0);
            let right = halfway(run.get(index + 1)).unwrap_or(at[0] + 16.0);
            if frame.contains(at) {
                let pointer_area = Area { left, right, ..frame }.within(frame);
                self.hit_areas.push(HitArea { mark: value.mark, pointer_area, focus: Area::sized(at, 0.0, 0.0) });
            }
        }
    }

    pub fn bars(&mut self, placed: &[Placed], style: Style, slot: f64) {
        let widest =
            slot * 72.0 / f64::from(self.axes.x(self.axes.extents[0][0] + slot) - self.axes.x(self.axes.extents[0][0]));
        let lanes = if style == Style::Bars { placed.len() } else { 1 } as f64;
        let used = if style == Style::Bins { slot } else { (slot * 0.78).min(widest * lanes) };
        for (lane, Placed { series, values }) in placed.iter().enumerate() {
            let color = self.palette.color(series.series_color);
            let offset = used * (if style == Style::Bars { lane as f64 } else { 0.0 } / lanes - 0.5);
            let drawn: Vec<PlacedValue> = values.iter().filter(|value| value.span.is_some()).copied().collect();
            let mut bars = Vec::new();
            for value in self.thinned(&drawn) {
                let span = value.span.unwrap_or_default();
                let bar = self.visible_bar([value.x + offset, value.x + offset + used / lanes], span);
                let area = self.axes.area(bar[0], bar[1]);
                if span[0] != span[1] && value.is_incomplete {
                    self.incomplete_bar(bar, color);
                } else if span[0] != span[1] {
                    bars.push(bar);
                }
                let pointer_area = self.axes.area([value.x - slot / 2.0, value.x + slot / 2.0], self.axes.extents[1]);
                let [pointer_area, focus] = [pointer_area, area].map(|area| area.within(self.axes.frame));
                self.hit_areas.push(HitArea { mark: value.mark, pointer_area, focus });
            }
            self.items.push(Item::Bars { bars, fill: color });
        }
    }

    /// A bar that is not zero is at least one point wide and high.
    fn visible_bar(&self, [start, end]: Extent, [base, tip]: Extent) -> [Extent; 2] {
        let [least_width, least_height] = self.axes.per_point();
        let height = if base == tip { 0.0 } else { (tip - base).abs().max(least_height).copysign(tip - base) };
        let [start, base] = self.axes.near([start, base]);
        let [end, tip] = self.axes.near([end.max(start + least_width), base + height]);
        [[start, end], [base, tip]]
    }

    fn incomplete_bar(&mut self, bar: [Extent; 2], color: Color) {
        let [[start, end], [base, tip]] = bar;
        let points = vec![[start, base], [start, tip], [end, tip], [end, base], [start, base]];
        self.items.push(Item::Bars { bars: vec![bar], fill: color.faded(0.35) });
        self.items.push(Item::Line { points, color, width: 1.0, is_dashed: true });
    }

    pub fn dots(&mut self, placed: &[Placed]) {
        let is_crowded = placed.iter().map(|placed| placed.values.len()).sum::<usize>() > 500;
        for Placed { series, values } in placed {
            let fill = self.palette.color(series.series_color).faded(if is_crowded { 0.45 } else { 0.8 });
            let mut points = Vec::new();
            for value in values.iter().filter(|value| value.span.is_some()) {
                let at = self.at(value);
                if self.axes.frame.contains(at) {
                    points.push(self.tip(value));
                    let focus = Area::sized(at, 0.0, 0.0);
                    self.hit_areas.push(HitArea { mark: value.mark, pointer_area: focus.grown(12.0), focus });
                }
            }
            self.items.push(Item::Dots { points, radius: if is_crowded { 2.0 } else { 3.5 }, fill });
        }
    }
}
