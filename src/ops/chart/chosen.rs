//! The chart that a `chart` cell's settings choose, with what they leave open taken from the table.

use std::collections::{BTreeSet, HashMap};

use super::columns::{Columns, Places, is_calendar, number_scale};
use super::ranking::{Order, largest};
use crate::chart::captions::{MOST_GROUPS, capitalised, heading, left_out, plain_words, smallest_left_out};
use crate::chart::figure::{Datum, Grid, GridCell, GridRow, Plot, Series, Style};
use crate::chart::{Chart, Figure, Note, Scale, SeriesColor, Target, Tip, round_step, spelling};
use crate::data::{Error, Field, Result, Table, Tally};
use crate::expr::{Env, all_of, equals, quote_field};
use crate::ops::Settings;

const MOST_BARS: usize = 50;
const MOST_DOTS: usize = 10_000;
const MOST_HEAT_SIDE: usize = 200;
const MOST_BINS: f64 = 50.0;
/// What is drawn where no field gives the values.
const ROWS: &str = "rows";

struct Choices<'a> {
    columns: Columns<'a>,
    x: &'a Field,
    /// With none, rows are counted.
    y: Vec<&'a Field>,
    by: Option<&'a Field>,
    /// Of named values.
    order: Order,
    notes: Vec<Note>,
    has_targets: bool,
    /// The number behind each mark, by its series and the bits of its place along x.
    targets: HashMap<(String, u64), Target>,
    /// In a histogram.
    bin_width: Option<f64>,
}

/// One series' rows: where along x, and the value if a field gives it.
type Points = Vec<(f64, Option<f64>)>;

/// A chart of a table that nobody asked to draw, if it reads as keys followed by measures.
pub fn suggested(settings: &Settings, table: &Table, order: Order, has_targets: bool, env: &Env) -> Option<Chart> {
    let is_summary = (2..=6).contains(&table.fields.len()) && (2..=MOST_DOTS).contains(&table.rows());
    let has_measures = table.fields.last().is_some_and(Field::holds_numbers);
    (is_summary && has_measures).then(|| as_chosen(settings, table, order, has_targets, env).ok())?
}

/// With `has_targets`, each mark names its row and column.
pub fn as_chosen(settings: &Settings, table: &Table, order: Order, has_targets: bool, env: &Env) -> Result<Chart> {
    let mut choices = Choices::read(settings, Columns { table, env, tally: Tally::default() }, order)?;
    let kind = match settings.text("kind") {
        "auto" if is_calendar(choices.x) => "line",
        "auto" if choices.x.holds_numbers() && choices.y.is_empty() => "histogram",
        "auto" if choices.x.holds_numbers() && table.rows() > MOST_BARS => "scatter",
        "auto" => "bar",
        kind => kind,
    };
    // Dots may share a place.
    choices.has_targets = has_targets && kind != "scatter";
    let figure = match kind {
        "heatmap" => Figure::Grid(choices.heat_map()?),
        "histogram" => Figure::Plot(choices.histogram()?),
        "scatter" => Figure::Plot(choices.scatter()?),
        "line" => Figure::Plot(choices.plot(Style::Lines)?),
        "area" => Figure::Plot(choices.plot(Style::Areas)?),
        _ => Figure::Plot(choices.plot(if settings.flag("stacked") { Style::StackedBars } else { Style::Bars })?),
    };
    let by = choices.by.map(|by| format!(" and {}", plain_words(&by.name))).unwrap_or_default();
    let title = format!("{} by {}{by}", capitalised(&choices.measures()), plain_words(&choices.x.name));
    Ok(Chart::new("Chart", title, figure).noting(choices.notes).noting(choices.columns.tally.warnings()))
}

impl<'a> Choices<'a> {
    fn read(settings: &Settings, columns: Columns<'a>, order: Order) -> Result<Self> {
        let fields = &columns.table.fields;
        let named = |name: &str| {
            let missing = || {
                Error::usage(format!("there is no field `{name}`"))
                    .suggesting(name, fields.iter().map(|field| &*field.name))
            };
            fields.iter().find(|field| field.name == name).ok_or_else(missing)
        };
        let x = settings.read_optional("x", named)?;
        let mut y = settings.each("y", named)?;
        let mut by = settings.read_optional("by", named)?;
        let kind = settings.text("kind");
        let fitting = fields
            .iter()
            .find(|field| if matches!(kind, "histogram" | "scatter") { field.holds_numbers() } else { true });
        let guesses = x.is_none() && y.is_empty();
        let x = x.or(fitting).ok_or_else(|| Error::usage("there is no field of numbers to draw").in_setting("x"))?;
        if guesses && kind != "histogram" {
            let rest = || fields.iter().filter(|field| *field != x);
            let second =
                rest().next().filter(|second| fields.len() == 3 && (!second.holds_numbers() || kind == "heatmap"));
            by = by.or(second);
            y = rest().filter(|field| field.holds_numbers() && Some(*field) != by).collect();
        }
        if by.is_some() && y.len() > 1 && !guesses {
            let error = Error::usage("a chart has a series for each of several values or for each group, not both");
            return Err(error.with_help("keep one field in `y`, or clear `by`").in_setting("by"));
        }
        y.truncate(if by.is_some() { 1 } else { y.len() });
        Ok(Self {
            columns,
            x,
            y,
            by,
            order,
            notes: Vec::new(),
            has_targets: false,
            targets: HashMap::new(),
            bin_width: None,
        })
    }

    fn measures(&self) -> String {
        let names = Vec::from_iter(self.y.iter().map(|field| plain_words(&field.name)));
        match &names[..] {
            [] => ROWS.into(),
            [only] => only.clone(),
            [first @ .., last] if names.len() <= 4 => format!("{} and {last}", first.join(", ")),
            _ => "values".into(),
        }
    }

    /// Each field of `y` with its numbers, or a 1 for each row.
    fn measured(&mut self) -> Result<Vec<(String, Vec<Option<f64>>)>> {
        let mut measures = Vec::new();
        for field in self.y.clone() {
            measures.push((heading(&field.name), self.columns.numbers(field).map_err(|error| error.in_setting("y"))?));
        }
        measures.extend(self.y.is_empty().then(|| (ROWS.into(), vec![Some(1.0); self.columns.table.rows()])));
        Ok(measures)
    }

    /// Numbers and times have an order of their own.
    fn order_of(&self, field: &Field) -> Order {
        if field.holds_numbers() || is_calendar(field) { Order::Given } else { self.order }
    }

    /// The rows at `x`, as a series for each of the largest `most` fields of `y` or values of `by`.
    fn series(&mut self, x: &[Option<f64>], most: usize) -> Result<Vec<(String, Points)>> {
        let measures = self.measured()?;
        let mut series: Vec<(String, Points)> = Vec::new();
        if let Some(by) = self.by {
            let (names, groups) = self.columns.categories(by)?;
            series.extend(names.into_iter().map(|name| (name, Vec::new())));
            for (row, ((x, y), group)) in x.iter().zip(&measures[0].1).zip(groups).enumerate() {
                series[group].1.extend(x.map(|x| (x, *y)));
                self.note_target(&series[group].0, *x, row, 0);
            }
        } else {
            for (index, (name, _)) in measures.iter().enumerate() {
                x.iter().enumerate().for_each(|(row, x)| self.note_target(name, *x, row, index));
            }
            let points =
                |values: Vec<Option<f64>>| x.iter().zip(values).filter_map(|(x, y)| Some(((*x)?, y))).collect();
            series.extend(measures.into_iter().map(|(name, values)| (name, points(values))));
        }
        self.notes.extend(smallest_left_out(most, series.len(), if self.by.is_some() { "group" } else { "column" }));
        let size = |(_, points): &(String, Points)| points.iter().filter_map(|(_, y)| *y).map(f64::abs).sum();
        let order = self.by.map_or(Order::Given, |by| self.order_of(by));
        let kept = largest(&Vec::from_iter(series.iter().map(size)), most, order);
        Ok(kept.into_iter().map(|index| std::mem::take(&mut series[index])).collect())
    }

    fn note_target(&mut self, series: &str, x: Option<f64>, row: usize, measure: usize) {
        let Some(x) = x.filter(|_| self.has_targets) else { return };
        let key = (series.to_owned(), x.to_bits());
        if !self.targets.contains_key(&key) {
            let target = match self.y.get(measure) {
                Some(field) => Target::new(row, &field.name),
                None => Target { rows_where: self.rows_counted_with(row, x), ..Target::new(row, &self.x.name) },
            };
            self.targets.insert(key, target);
        }
    }

    /// The condition of the rows that are in the same mark as `row`, which is at `x`.
    fn rows_counted_with(&self, row: usize, x: f64) -> Option<String> {
        let table = self.columns.table;
        let is_same = |field: &Field| {
            Some(equals(&quote_field(&field.name), &table.value(row, table.position(&field.name)?), &table.zone))
        };
        let is_in_bin = self.bin_width.map(|width| {
            // Rounded, so that an edge is 0.3 and not 3 × 0.1.
            let digits = (2.0 - width.log10().floor()).max(0.0) as usize;
            let [start, end] = [-0.5, 0.5].map(|side| format!("{:.digits$}", x + side * width));
            format!("{0} >= {start} AND {0} < {end}", quote_field(&self.x.name))
        });
        all_of(is_in_bin.or_else(|| is_same(self.x)).into_iter().chain(self.by.and_then(is_same)))
    }

    fn target(&self, series: &str, x: f64) -> Option<Target> {
        self.targets.get(&(series.into(), x.to_bits())).cloned()
    }

    /// One value at each place. Counts of rows add up; other values might not, so they are never added.
    fn merged(&self, mut points: Points) -> Result<Points> {
        points.sort_by(|one, other| one.0.total_cmp(&other.0));
        let merge = |shared: &[(f64, Option<f64>)]| match shared {
            _ if self.y.is_empty() => Ok((shared[0].0, Some(shared.len() as f64))),
            [only] => Ok(*only),
            _ => Err(Error::usage(format!("several rows have the same `{}`", self.x.name))
                .with_help("aggregate them first, choose a field for `by`, or draw a scatter chart")),
        };
        points.chunk_by(|one, other| one.0 == other.0).map(merge).collect()
    }

    /// The largest `most` values of x, and each row's place among them. With `adds_series`, as in a stack or a pivoted
    /// table, a value's size is that of all its series, and otherwise that of the first.
    fn named_places(&mut self, most: usize, adds_series: bool) -> Result<(Vec<String>, Vec<Option<f64>>)> {
        let (mut names, rows) = self.columns.categories(self.x)?;
        // What cannot be read is counted when the series are.
        let tally = self.columns.tally.clone();
        let measures = self.measured()?;
        self.columns.tally = tally;
        let mut sizes = vec![0.0; names.len()];
        for (_, values) in measures.iter().take(if adds_series { usize::MAX } else { 1 }) {
            rows.iter().zip(values).for_each(|(name, value)| sizes[*name] += value.unwrap_or(0.0));
        }
        let kept = largest(&sizes, most, self.order_of(self.x));
        let mut places = vec![None; names.len()];
        kept.iter().enumerate().for_each(|(place, name)| places[*name] = Some(place as f64));
        let next = sizes.iter().zip(&places).filter(|(_, place)| place.is_none()).map(|(size, _)| size.abs());
        if let Some((note, next)) = smallest_left_out(most, names.len(), "value").zip(next.reduce(f64::max)) {
            self.notes.push(Note::left_out(format!(
                "{note} None of the others has more than {}.",
                self.y_scale(&[Some(next)]).spell(next)
            )));
        }
        let kept_names = kept.iter().map(|name| std::mem::take(&mut names[*name])).collect();
        Ok((kept_names, rows.into_iter().map(|name| places[name]).collect()))
    }

    /// In the format of the fields of `y`, if they share one.
    fn y_scale(&self, values: &[Option<f64>]) -> Scale {
        let shared = self.y.first().filter(|first| self.y.iter().all(|y| y.reading.format == first.reading.format));
        let formatted = shared.filter(|field| field.reading.format.is_some());
        formatted.map_or_else(|| number_scale(values), |field| Scale::of_field(field))
    }

    /// Whether x counts along, as hours and years do, so that its bars stand side by side on an axis.
    fn counts_along(&self) -> bool {
        let mut columns = Columns { tally: Tally::default(), ..self.columns };
        let numbers = self.x.holds_numbers().then(|| columns.numbers(self.x).ok()).flatten().unwrap_or_default();
        let wholes: Option<BTreeSet<i64>> =
            numbers.iter().map(|x| x.filter(|x| x.fract() == 0.0 && x.abs() < 1e4).map(|x| x as i64)).collect();
        let wholes = wholes.unwrap_or_default();
        let span = wholes.first().zip(wholes.last()).map_or(0, |(first, last)| (last - first) as usize);
        wholes.len() >= 6 && span < 2 * wholes.len().min(MOST_BARS)
    }

    fn continuous_places(&mut self) -> Result<Places> {
        let places = self.columns.continuous(self.x).map_err(|error| error.in_setting("x"))?;
        let unplaced = places.rows.iter().filter(|place| place.is_none()).count();
        self.notes.extend((unplaced > 0).then(|| {
            format!("Not drawn: {} with no {}.", spelling::counted(unplaced, "row"), plain_words(&self.x.name)).into()
        }));
        Ok(places)
    }

    fn to_plot(&self, style: Style, x: Scale, series: Vec<(String, Points)>) -> Plot {
        let y = self.y_scale(&Vec::from_iter(series.iter().flat_map(|(_, points)| points).map(|(_, y)| *y)));
        let data = |name: &str, points: Points| {
            points.into_iter().map(|(x, y)| Datum { x, y, target: self.target(name, x), ..Datum::default() }).collect()
        };
        let series = series
            .into_iter()
            .enumerate()
            .map(|(index, (name, points))| Series::new(&name, SeriesColor::Series(index), data(&name, points)));
        let x_title = if matches!(x, Scale::Number | Scale::Whole) { heading(&self.x.name) } else { String::new() };
        let y_title =
            if style == Style::Dots && self.y.len() == 1 { capitalised(&self.measures()) } else { String::new() };
        Plot::new(style, x, y, series.collect()).titled(x_title, y_title)
    }

    fn plot(&mut self, style: Style) -> Result<Plot> {
        let is_continuous = is_calendar(self.x)
            || (self.x.holds_numbers() && matches!(style, Style::Lines | Style::Areas))
            || self.counts_along();
        let x = if is_continuous {
            self.continuous_places()?
        } else {
            let (names, rows) = self.named_places(MOST_BARS, style == Style::StackedBars || self.y.len() > 4)?;
            Places { scale: Scale::Categories(names), rows }
        };
        let series =
            self.series(&x.rows, MOST_GROUPS)?.into_iter().map(|(name, points)| Ok((name, self.merged(points)?)));
        let mut series: Vec<(String, Points)> = series.collect::<Result<_>>()?;
        if style == Style::Areas {
            fill_gaps(&mut series);
        }
        Ok(self.to_plot(style, x.scale, series))
    }

    fn scatter(&mut self) -> Result<Plot> {
        if self.y.is_empty() {
            return Err(Error::usage("a scatter chart needs a second field of numbers")
                .with_help("choose one for `y`")
                .in_setting("y"));
        }
        let Places { scale, mut rows } = self.continuous_places()?;
        // At random, since every n-th row could fall in step with a pattern in the table.
        let mut spared: Vec<usize> = (0..rows.len()).collect();
        fastrand::Rng::with_seed(0).shuffle(&mut spared);
        spared.into_iter().skip(MOST_DOTS).for_each(|row| rows[row] = None);
        let note = left_out(MOST_DOTS, rows.len(), "row");
        self.notes.extend(note.map(|note| Note::left_out(format!("{note} They were chosen at random."))));
        let series = self.series(&rows, MOST_GROUPS)?;
        Ok(self.to_plot(Style::Dots, scale, series))
    }

    fn histogram(&mut self) -> Result<Plot> {
        if is_calendar(self.x) {
            return Err(Error::usage("a histogram is of numbers")
                .with_help("to count rows over time, use a `segment` cell")
                .in_setting("x"));
        }
        self.y.clear();
        let Places { scale, rows } = self.continuous_places()?;
        let (least, most) =
            rows.iter().flatten().fold((f64::MAX, f64::MIN), |(least, most), x| (least.min(*x), most.max(*x)));
        let width = if most > least { round_step(most / MOST_BINS - least / MOST_BINS) } else { 1.0 };
        let width = if scale == Scale::Whole { width.max(1.0) } else { width };
        self.bin_width = Some(width);
        // The nudge keeps 0.3 out of the bin that ends at 3 × 0.1.
        let middles = Vec::from_iter(rows.iter().map(|x| x.map(|x| ((x / width + 1e-9).floor() + 0.5) * width)));
        let series =
            self.series(&middles, MOST_GROUPS)?.into_iter().map(|(name, points)| Ok((name, self.merged(points)?)));
        let series = series.collect::<Result<_>>()?;
        Ok(self.to_plot(Style::Bins, scale, series).with_slot(width))
    }

    fn heat_map(&mut self) -> Result<Grid> {
        let by = self.by.ok_or_else(|| {
            Error::usage("a heat map needs a field for its rows").with_help("choose one for `by`").in_setting("by")
        })?;
        let (columns, places) = self.named_places(MOST_HEAT_SIDE, true)?;
        let series =
            self.series(&places, MOST_HEAT_SIDE)?.into_iter().map(|(name, points)| Ok((name, self.merged(points)?)));
        let series: Vec<(String, Points)> = series.collect::<Result<_>>()?;
        let values = series.iter().flat_map(|(_, points)| points).filter_map(|(_, y)| *y);
        let (least, most) = values.fold((0.0, f64::MIN_POSITIVE), |(least, most), y| (y.min(least), y.max(most)));
        let scale = self.y_scale(&[]);
        let row = |(label, points): (String, Points)| {
            let values: HashMap<usize, f64> = points.into_iter().filter_map(|(x, y)| Some((x as usize, y?))).collect();
            let cell = |(column, name): (usize, &String)| {
                let value = *values.get(&column)?;
                let tip = Tip::new(format!("{label} · {name}"), self.target(&label, column as f64))
                    .with(self.measures(), scale.spell(value));
                Some(GridCell {
                    heat: (value - least) / (most - least),
                    value,
                    text: scale.spell_briefly(value),
                    is_incomplete: false,
                    tip,
                })
            };
            GridRow { cells: columns.iter().enumerate().map(cell).collect(), label, ..GridRow::default() }
        };
        let rows = series.into_iter().map(row).collect();
        Ok(Grid::new([heading(&by.name), String::new()], columns, rows))
    }
}

/// Areas are stacked, so each needs a height wherever any has one.
fn fill_gaps(series: &mut [(String, Points)]) {
    let places: Points = series.iter().flat_map(|(_, points)| points).map(|(x, _)| (*x, Some(0.0))).collect();
    for (_, points) in series {
        points.retain(|(_, y)| y.is_some());
        points.extend(&places);
        points.sort_by(|one, other| one.0.total_cmp(&other.0));
        points.dedup_by_key(|(x, _)| *x);
    }
}
