//! The charts of tiles: a cell's own, perhaps beside the period before, or a map.

use std::sync::Arc;

use super::content::spelt;
use super::list::{figure_columns, heading, label_column};
use crate::chart::figure::{Datum, MapCircle, Series, WorldMap};
use crate::chart::{Chart, ChartRows, Country, Figure, Note, SeriesColor, Target, Tip, spelling};
use crate::data::{Result, Table};
use crate::notebook::{ERROR_LEVELS, Tile, WARNING_LEVELS};
use crate::render::CellCharts;

/// `None` if the table suggests no chart. Its notes move to `notes`.
pub(super) fn chart(
    tile: &Tile,
    subject: &CellCharts,
    table: &Arc<Table>,
    before: Option<&Arc<Table>>,
    notes: &mut Vec<Note>,
) -> Result<Option<Chart>> {
    let numbers = table.clone().into();
    let Some(mut chart) = subject.charts(&numbers)?.into_iter().next() else { return Ok(None) };
    // The first notes say which rows were drawn, as the tile's title and the board's filters do.
    chart.notes.drain(..subject.notes(&numbers).len());
    if let Figure::Plot(plot) = &mut chart.figure
        && let [only] = &mut plot.series[..]
        && let Some(heading) = tile.headings.get(1)
    {
        only.name.clone_from(heading);
    }
    if let (Figure::Plot(plot), Some(before)) = (&mut chart.figure, before)
        && let [present] = &plot.series[..]
    {
        let rows = ChartRows(before);
        let earlier = |(datum, row): (&Datum, usize)| {
            let remark = Some(rows.label(row, "period"));
            let target = Some(Target::new(table.rows() + row, "value"));
            Datum { x: datum.x, y: rows.number(row, "value"), remark, target, ..Datum::default() }
        };
        let data = present.data.iter().zip(rows.all()).map(earlier).collect();
        plot.series
            .push(Series { is_reference: true, ..Series::new("The period before", SeriesColor::Faint(0), data) });
    }
    if let Figure::Plot(plot) = &mut chart.figure {
        color_levels(&mut plot.series);
    }
    notes.append(&mut chart.notes);
    Ok(Some(chart))
}

/// Where the series are a log's levels, errors are red and warnings yellow, whichever is the commonest.
fn color_levels(series: &mut [Series]) {
    const YELLOW: usize = 1;
    const RED: usize = 3;
    let is_among = |series: &Series, levels: &[&str]| levels.contains(&series.name.to_lowercase().as_str());
    if !series.iter().any(|series| is_among(series, ERROR_LEVELS) || is_among(series, WARNING_LEVELS)) {
        return;
    }
    let mut grave = [(ERROR_LEVELS, Some(RED)), (WARNING_LEVELS, Some(YELLOW))];
    let mut others = (0..).filter(|index| ![YELLOW, RED].contains(index));
    for series in series.iter_mut().filter(|series| matches!(series.series_color, SeriesColor::Series(_))) {
        let own = grave.iter_mut().find(|(levels, _)| is_among(series, levels)).and_then(|(_, color)| color.take());
        series.series_color = SeriesColor::Series(own.or_else(|| others.next()).unwrap_or_default());
    }
}

pub(super) fn map(tile: &Tile, table: &Table, notes: &mut Vec<Note>) -> Result<Chart> {
    let columns = figure_columns(tile, table)?;
    let measure = &table.fields[columns[0]].name;
    let size = |row| ChartRows(table).count(row, measure);
    let mut circles = Vec::new();
    let mut unplaced = 0.0;
    for row in 0..table.rows() {
        let Some(country) = Country::named(&table.value(row, label_column(table)).to_text(&table.zone)) else {
            unplaced += size(row);
            continue;
        };
        let exact = |column: usize| spelt(&table.value(row, column), &table.fields[column], tile.unit)[1].clone();
        let tip = Tip::new(country.name, Some(Target::new(row, measure)));
        let tip = columns.iter().fold(tip, |tip, column| tip.with(heading(tile, table, *column), exact(*column)));
        circles.push(MapCircle { country, value: size(row), text: spelling::short_number(size(row)), tip });
    }
    let name = heading(tile, table, columns[0]);
    notes.extend(
        (unplaced > 0.0).then(|| format!("{name} with no known country: {}.", spelling::number(unplaced)).into()),
    );
    Ok(Chart::new("Map", format!("{name} by country"), Figure::Map(WorldMap::new(circles))))
}
