//! A cell's chart as a file, with no window.

use std::path::Path;

use super::CellCharts;
use super::results::{ShownResult, run_results};
use crate::chart::Palette;
use crate::data::{Error, Result};
use crate::engine::{Control, Engine, Report};
use crate::graph::{Cell, Graph};
use crate::store::without_query;

const SUMMARISE: &str = "ask for a row for each day or group, as SEGMENT and GROUP BY give";

#[derive(Clone, Copy)]
pub enum PictureFormat {
    Svg,
    Png,
}

impl PictureFormat {
    pub fn of(path: &Path) -> Option<Self> {
        match without_query(path).extension()?.to_ascii_lowercase().to_str()? {
            "svg" => Some(Self::Svg),
            "png" => Some(Self::Png),
            _ => None,
        }
    }
}

/// Runs a wire, and draws the chart that its `show` names, or else its first. Any table is drawn as a `chart` cell would.
pub fn picture(
    engine: &Engine,
    graph: &Graph,
    wire: &str,
    format: PictureFormat,
    control: &Control,
) -> Result<(Vec<u8>, Report)> {
    let subject = CellCharts::of(graph, wire, engine.env(graph)?)?;
    let mut graph = graph.clone();
    let mut drawn = wire.to_owned();
    if !subject.is_meant_as_chart {
        drawn = format!("{wire} (chart)");
        let mut chart = Cell::new(&drawn, "chart").reading(wire);
        chart.settings.extend(subject.presentation.title.clone().map(|title| ("title".into(), title.into())));
        graph.cells.push(chart);
    }
    // The settings that a `chart` cell's errors suggest are not at hand here.
    let in_other_terms = |error: Error| match error.cell.as_ref() == Some(&drawn) && !subject.is_meant_as_chart {
        true => error.unplaced().reworded(|text| format!("the table cannot be drawn: {text}")).with_help(SUMMARISE),
        false => error,
    };
    let (mut results, report) =
        run_results(engine, &graph, std::slice::from_ref(&drawn), Vec::new(), 0, control).map_err(in_other_terms)?;
    let ShownResult { mut charts, table, .. } = results.remove(0);
    if table.rows() == 1 && table.fields.len() == 1 {
        return Err(Error::usage("the result is one value, which makes no chart").with_help(SUMMARISE));
    }
    if charts.is_empty() {
        return Err(Error::run("the result has no rows to draw").with_help("no picture was written"));
    }
    let named = charts.iter().position(|chart| Some(chart.name) == subject.presentation.show.as_deref());
    let chart = charts.swap_remove(named.unwrap_or(0)).noting_warnings(&report.warnings());
    let view = chart.page_view(Palette::LIGHT);
    let bytes = match format {
        PictureFormat::Svg => chart.to_svg(&view).into(),
        #[cfg(feature = "gui")]
        PictureFormat::Png => super::png::encode(&chart, &view)?,
        #[cfg(not(feature = "gui"))]
        PictureFormat::Png => {
            return Err(Error::usage("this build draws no PNG (the feature `gui` is off)").with_help("ask for .svg"));
        }
    };
    Ok((bytes, report))
}
