//! Series of values over two axes: lines, areas, bars and dots.

mod annotations;
mod marks;
mod second_axis;
mod unusual_points;
mod values;

use self::marks::{Marks, Placed};
use self::second_axis::SecondAxis;
use super::axes::Axis;
use super::{Target, Tip, TipLine, legend};
use crate::chart::{Area, Axes, Extent, Mark, Plotted, Point, Scale, Scene, SeriesColor, Viewport};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Lines,
    /// Stacked.
    Areas,
    /// Side by side.
    Bars,
    StackedBars,
    /// Stacked bars with no gap, each centred on its range.
    Bins,
    Dots,
}

#[derive(Clone, Debug)]
pub struct Plot {
    pub style: Style,
    pub x: Scale,
    pub y: Scale,
    pub x_title: String,
    pub y_title: String,
    /// Goes before a value of x in a tooltip, as in "Week of".
    pub x_prefix: String,
    pub series: Vec<Series>,
    /// That of the series that are on the second axis.
    pub second_y: Scale,
    /// Places along x, in order, each with what happened there.
    pub annotations: Vec<(f64, String)>,
    /// The unusual points, each with the value that was expected.
    unusual: Vec<(Mark, f64)>,
    /// The least distance between two values of x, which is the room for a bar.
    slot: f64,
}

#[derive(Clone, Debug)]
pub struct Series {
    pub name: String,
    pub series_color: SeriesColor,
    /// Whether it is only there to be compared with, and so drawn thinly.
    pub is_reference: bool,
    /// Whether it is a moving average, whose points depend on each other and so cannot be unusual alone.
    pub is_smoothed: bool,
    /// Whether its values are drawn below the axis, as losses.
    pub is_downward: bool,
    /// Whether it is measured on an axis of its own, at the right.
    pub is_on_second_axis: bool,
    /// For each x, the range that is shaded behind its line.
    pub band: Vec<(f64, Extent)>,
    pub data: Vec<Datum>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Datum {
    pub x: f64,
    /// `None` leaves a gap.
    pub y: Option<f64>,
    pub is_incomplete: bool,
    /// Whether it comes from a model and not from the data.
    pub is_projected: bool,
    /// Whether it rests on little data.
    pub is_faint: bool,
    /// Follows the value in a tooltip.
    pub remark: Option<String>,
    pub target: Option<Target>,
}

impl Series {
    pub fn new(name: impl Into<String>, series_color: SeriesColor, mut data: Vec<Datum>) -> Self {
        data.sort_by(|one, other| one.x.total_cmp(&other.x));
        Self {
            name: name.into(),
            series_color,
            is_reference: false,
            is_smoothed: false,
            is_downward: false,
            is_on_second_axis: false,
            band: Vec::new(),
            data,
        }
    }

    fn at(&self, x: f64) -> Option<&Datum> {
        self.data.binary_search_by(|datum| datum.x.total_cmp(&x)).ok().map(|index| &self.data[index])
    }
}

impl Plot {
    pub fn new(style: Style, x: Scale, y: Scale, series: Vec<Series>) -> Self {
        let mut places: Vec<f64> = series.iter().flat_map(|series| &series.data).map(|datum| datum.x).collect();
        places.sort_by(f64::total_cmp);
        // A line needs two points.
        let style = match style {
            Style::Lines if places.first() == places.last() => Style::Bars,
            Style::Areas if places.first() == places.last() => Style::StackedBars,
            style => style,
        };
        let gaps = places.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > 0.0);
        let alone = if x.is_calendar() { Scale::date_place(1) } else { 1.0 };
        let slot = gaps.min_by(f64::total_cmp).unwrap_or(alone);
        Self {
            style,
            x,
            y,
            x_title: String::new(),
            y_title: String::new(),
            x_prefix: String::new(),
            series,
            second_y: Scale::Number,
            annotations: Vec::new(),
            unusual: Vec::new(),
            slot,
        }
    }

    pub fn titled(self, x_title: impl Into<String>, y_title: impl Into<String>) -> Self {
        Self { x_title: x_title.into(), y_title: y_title.into(), ..self }
    }

    pub fn with_prefix(self, x_prefix: String) -> Self {
        Self { x_prefix, ..self }
    }

    pub fn with_slot(self, slot: f64) -> Self {
        Self { slot, ..self }
    }

    pub fn with_second_axis(self, second_y: Scale) -> Self {
        Self { second_y, ..self }
    }

    /// Keeps those that lie in one of the plot's periods.
    pub fn with_annotations(self, mut annotations: Vec<(f64, String)>) -> Self {
        let [first, last] = self.places_within([f64::MIN, f64::MAX]).unwrap_or_default();
        annotations.retain(|(x, _)| (first..last + self.slot).contains(x));
        annotations.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        Self { annotations, ..self }
    }

    fn scale_of(&self, series: &Series) -> &Scale {
        if series.is_on_second_axis { &self.second_y } else { &self.y }
    }

    fn has_bars(&self) -> bool {
        matches!(self.style, Style::Bars | Style::StackedBars | Style::Bins)
    }

    /// Bars with names lie on their side, where the names have room.
    fn turned_rows(&self) -> Option<usize> {
        if let Scale::Categories(names) = &self.x { self.has_bars().then_some(names.len()) } else { None }
    }

    pub(super) fn least_size(&self) -> Point {
        let bars = if self.style == Style::Bars { self.series.len() } else { 1 };
        // Up to four bars in a row have room for their values.
        let row_height = (4.0 + 16.0 * bars as f32).min(68.0_f32.max(12.0 + 8.0 * bars as f32));
        [0.0, self.turned_rows().map_or(0.0, |rows| 90.0 + rows as f32 * row_height)]
    }

    /// The values of x from the first to the last, with room for their marks.
    pub fn x_extent(&self) -> Extent {
        let ends = self.series.iter().flat_map(|series| [series.data.first(), series.data.last()]).flatten();
        let [least, most] =
            extent_of(ends.map(|datum| datum.x).chain(self.annotations.iter().map(|(x, _)| *x))).unwrap_or_default();
        let margin = if self.has_bars() || least == most { self.slot * 0.6 } else { (most - least) * 0.015 };
        widen_if_degenerate([least - margin, most + margin])
    }

    /// The first and last value of x that lie within `extent`.
    pub fn places_within(&self, [start, end]: Extent) -> Option<Extent> {
        let places = self.series.iter().flat_map(|series| &series.data).map(|datum| datum.x);
        extent_of(places.filter(|x| (start..=end).contains(x)))
    }

    /// Where the period that starts at `x` ends. The last is taken to be as long as the one before.
    #[cfg(feature = "gui")]
    pub fn end_of_period(&self, x: f64) -> Option<f64> {
        let next = self.places_within([x.next_up(), f64::MAX]).map(|[next, _]| next);
        next.or_else(|| Some(2.0 * x - self.places_within([f64::MIN, x.next_down()])?[1]))
    }

    /// Lines and bars start from zero, so that their heights can be compared.
    fn y_extent(&self, placed: &[Placed], x: Extent) -> Extent {
        let is_line = matches!(self.style, Style::Lines | Style::Areas);
        let seen =
            placed.iter().flat_map(|series| &series.values).filter(|value| is_line || (x[0]..=x[1]).contains(&value.x));
        let zero = (self.style != Style::Dots).then_some(0.0);
        let heights = seen.filter_map(|value| value.span).map(|span| span[1]);
        let bands = placed.iter().flat_map(|placed| &placed.series.band).flat_map(|(_, range)| *range);
        let [least, most] = extent_of(heights.chain(bands).chain(zero)).unwrap_or_default();
        if least == most && zero.is_some() {
            return [0.0, 1.0];
        }
        let margin = (most - least) * if self.turned_rows().is_some() { 0.12 } else { 0.08 };
        widen_if_degenerate([if least == 0.0 && zero.is_some() { 0.0 } else { least - margin }, most + margin])
    }

    pub(super) fn draw(&self, view: &Viewport) -> Scene {
        let mut scene = Scene::default();
        let top = legend::draw(
            self.series.iter().map(|series| (series.name.as_str(), series.series_color)),
            view,
            &mut scene,
        );
        let x_extent = view.zoom.map_or_else(|| self.x_extent(), |zoom| zoom[0]);
        let mut placed = Placed::all(self, view, x_extent);
        let second_axis = SecondAxis::take_from(&mut placed);
        let zoomed_y = view.zoom.filter(|_| self.style == Style::Dots).map(|zoom| zoom[1]);
        let mut y_extent = zoomed_y.unwrap_or_else(|| self.y_extent(&placed, x_extent));
        let second_axis =
            second_axis.map(|series| SecondAxis::new(self.y_extent(&series, x_extent), series, &mut y_extent));
        let y_scale = placed.first().map_or(&self.y, |first| self.scale_of(first.series));
        let x = Axis { scale: &self.x, title: &self.x_title, extent: x_extent };
        let y = Axis { scale: y_scale, title: &self.y_title, extent: y_extent };
        let is_turned = self.turned_rows().is_some();
        let tallest = self.turned_rows().map_or(f32::MAX, |_| top + self.least_size()[1] * 1.6);
        let top = top + if self.annotations.is_empty() { 0.0 } else { annotations::HEIGHT };
        let right = view.size[0] - if second_axis.is_some() { SecondAxis::WIDTH } else { 0.0 };
        let room = Area::new(0.0, top, right, view.size[1].min(tallest));
        let axes = Axes::draw(&x, &y, is_turned, room, &view.palette, &mut scene.shapes);
        if let Some(axis) = second_axis {
            placed.extend(axis.draw([y_scale, &self.second_y], &axes, &view.palette, &mut scene.shapes));
        }
        annotations::draw(&self.annotations, &axes, &view.palette, &mut scene.shapes);
        let mut marks = Marks { axes: &axes, palette: &view.palette, items: Vec::new(), hit_areas: Vec::new() };
        match self.style {
            Style::Lines | Style::Areas => marks.lines(&placed, self.style == Style::Areas),
            Style::Bars | Style::StackedBars | Style::Bins => marks.bars(&placed, self.style, self.slot),
            Style::Dots => marks.dots(&placed),
        }
        marks.rings(&placed, |mark| self.expected(mark).is_some());
        scene.shapes.extend(values::labels(self, &marks.hit_areas, &axes, &view.palette));
        scene.hit_areas = marks.hit_areas;
        scene.plotted = Some(Plotted { axes, items: marks.items });
        scene
    }

    /// The mark's own value first, then those of the other series at its place.
    pub(super) fn tip(&self, Mark(series, index): Mark, view: &Viewport) -> Tip {
        const MOST_LINES: usize = 10;
        let own = &self.series[series];
        let datum = &self.series[series].data[index];
        let place = match self.style {
            Style::Bins => [-0.5, 0.5].map(|side| self.x.spell(datum.x + side * self.slot)).join(" to under "),
            Style::Dots => format!("{} {}", self.x_title, self.x.spell(datum.x)),
            _ => format!("{} {}", self.x_prefix, self.x.spell(datum.x)),
        };
        let state = match datum {
            Datum { is_projected: true, .. } => " (projected)",
            Datum { is_incomplete: true, .. } => " (incomplete)",
            _ => "",
        };
        let mut tip = Tip::new(place.trim().to_owned() + state, datum.target.clone());
        let is_beside = |other: &&Series| {
            self.style != Style::Dots && !std::ptr::eq(*other, own) && !view.hidden.contains(&other.name)
        };
        let others = self.series.iter().filter(is_beside).filter_map(|other| Some((other, other.at(datum.x)?)));
        for (series, datum) in [(own, datum)].into_iter().chain(others).take(MOST_LINES) {
            let value = datum.y.map_or_else(|| "none".into(), |y| self.scale_of(series).spell(y));
            let value = datum.remark.as_ref().map_or_else(|| value.clone(), |remark| format!("{value} ({remark})"));
            tip.lines.push(TipLine { series_color: Some(series.series_color), label: series.name.clone(), value });
        }
        if let Some(expected) = self.expected(Mark(series, index)) {
            let rounded = format!("{expected:.2e}").parse().unwrap_or(expected);
            tip = tip.with("Unusual, expected about", self.scale_of(own).spell(rounded));
        }
        let next = own.data.get(index + 1).map_or(f64::MAX, |next| next.x);
        let notes = self.annotations.iter().filter(|(x, _)| (datum.x..next).contains(x));
        notes.fold(tip, |tip, (x, text)| tip.with(text, self.x.spell(*x)))
    }
}

/// Widens an extent whose ends are too close for a float to tell the places between them apart.
fn widen_if_degenerate([least, most]: Extent) -> Extent {
    let size = least.abs().max(most.abs());
    let margin = if most - least > (size * 1e-13).max(1e-200) { 0.0 } else { (size * 1e-6).max(1.0) };
    [least - margin, most + margin]
}

fn extent_of(values: impl Iterator<Item = f64>) -> Option<Extent> {
    values.map(|value| [value; 2]).reduce(|[least, most], [value, _]| [least.min(value), most.max(value)])
}
