//! What can be exported, and writing it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::app::results::ResultInput;
use crate::chart::{Chart, Figure, Palette, Viewport};
use crate::data::{Error, Field, Result};
use crate::engine::{Control, Engine};
use crate::graph::{Cell, Goal, Graph};
use crate::notebook;
use crate::ops::{Presentation, Purpose, READ};
use crate::render::{self, png};
use crate::store::WholeFile;

/// A chart as it is on the screen.
pub type Picture = (Arc<Chart>, Viewport);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Csv,
    ExcelCsv,
    Xlsx,
    Parquet,
    Png,
    Svg,
    HeatMapCsv,
    Workbook,
    Report,
}

impl ExportFormat {
    pub const MENU: [(&str, &[Self]); 3] = [
        ("The whole result", &[Self::Csv, Self::ExcelCsv, Self::Xlsx, Self::Parquet]),
        ("This chart", &[Self::Png, Self::Svg, Self::HeatMapCsv]),
        ("The notebook", &[Self::Workbook, Self::Report]),
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Csv => "CSV",
            Self::ExcelCsv => "CSV for Excel",
            Self::Xlsx => "Excel workbook",
            Self::Parquet => "Parquet",
            Self::Png => "PNG",
            Self::Svg => "SVG",
            Self::HeatMapCsv => "Heat map as CSV",
            Self::Workbook => "Workbook of all results",
            Self::Report => "HTML report",
        }
    }

    pub fn extension(self) -> &'static str {
        ["csv", "csv", "xlsx", "parquet", "png", "svg", "csv", "xlsx", "html"][self as usize]
    }

    /// Whether it is made from the chart on show.
    pub fn is_picture(self) -> bool {
        matches!(self, Self::Png | Self::Svg | Self::HeatMapCsv)
    }

    /// Whether it can be made while `picture` is on show.
    pub fn suits(self, picture: Option<&Picture>) -> bool {
        match self {
            Self::HeatMapCsv => picture.is_some_and(|(chart, _)| matches!(chart.figure, Figure::Grid(_))),
            _ => picture.is_some() || !self.is_picture(),
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Csv | Self::Parquet => "Every row of the result, with its exact values.",
            Self::ExcelCsv => "Every row of the result, marked as UTF-8 so that Excel shows every letter rightly.",
            Self::Xlsx => "The result as a sheet, with its title, formats and totals.",
            Self::Png | Self::Svg => {
                "The chart with its title, days, filters and warnings, and the series that are switched on."
            }
            Self::HeatMapCsv => "The rows and columns as they are on screen. Incomplete periods are left empty.",
            Self::Workbook => "A formatted sheet for each result that is ticked.",
            Self::Report => "The notes, charts and final tables, as one page that needs nothing else.",
        }
    }

    pub fn file_name(self, input: &ResultInput) -> String {
        let own = input.graph.cell(input.wire).map_or(input.wire, Cell::name);
        let name =
            if matches!(self, Self::Workbook | Self::Report) && !input.title.is_empty() { input.title } else { own };
        let stem: String =
            name.chars().map(|letter| if letter.is_alphanumeric() || letter == '_' { letter } else { '-' }).collect();
        // A source is named after its file, which is not to be offered for replacing.
        let is_source = name == input.wire && input.graph.cell(name).is_some_and(|cell| cell.is(&READ));
        format!("{stem}{}.{}", if is_source { "-rows" } else { "" }, self.extension())
    }

    /// The file that a typed name means. It always has this format's extension, so it is never taken for another's.
    pub fn path(self, folder: &Path, typed: &str) -> Option<PathBuf> {
        let typed =
            Some(typed.trim()).filter(|typed| !typed.is_empty() && !typed.ends_with(std::path::is_separator))?;
        let path = std::path::absolute(crate::store::resolve(folder, typed)).ok()?;
        let has_extension = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(self.extension()));
        Some(if has_extension { path } else { path.with_added_extension(self.extension()) })
    }
}

/// All that an export needs, for the thread that writes it.
pub struct Request {
    format: ExportFormat,
    picture: Option<Picture>,
    engine: Engine,
    graph: Graph,
    wire: String,
    /// The wires that a workbook has.
    pub sheets: Vec<String>,
    title: String,
    fields: Vec<Field>,
    may_rerun: bool,
}

impl Request {
    /// A picture is light, as a page or a slide is, unless `is_dark`.
    pub fn new(format: ExportFormat, picture: Option<Picture>, is_dark: bool, input: &ResultInput) -> Self {
        let caveats = [
            (input.is_partial, "Partial: the logs were still being read."),
            (input.is_stale, "Out of date: the notebook had changed."),
            (input.is_truncated, "Drawn from the first rows of the result only."),
        ];
        let with_caveats = |(chart, view): Picture| {
            let held = caveats.into_iter().filter(|(holds, _)| *holds).map(|(_, caveat)| caveat);
            let palette = if is_dark { Palette::DARK } else { Palette::LIGHT };
            // All of the figure, whatever part of it is scrolled into view.
            let whole = chart.page_view(palette);
            let view = Viewport { hidden: view.hidden, zoom: view.zoom, ..whole };
            (Arc::new(Arc::unwrap_or_clone(chart).noting(held).noting_warnings(input.warnings)), view)
        };
        let engine = input.engine.clone();
        let graph = input.graph.clone();
        let picture = picture.map(with_caveats);
        let fields = input.table.fields.clone();
        let may_rerun = input.may_rerun && input.is_final();
        let wire = input.wire.to_owned();
        Self {
            format,
            picture,
            engine,
            graph,
            sheets: vec![wire.clone()],
            wire,
            title: input.title.into(),
            fields,
            may_rerun,
        }
    }

    pub fn write(self, path: &Path, control: &Control) -> Result<()> {
        let bytes = match self.format {
            ExportFormat::Csv | ExportFormat::ExcelCsv | ExportFormat::Parquet => {
                return self.write_rows(path, control);
            }
            ExportFormat::Xlsx | ExportFormat::Workbook => {
                render::workbook(&self.engine, &self.graph, &self.sheets, Vec::new(), control)?.0
            }
            ExportFormat::Report => {
                render::report(&self.engine, &self.graph, &self.title, Vec::new(), control)?.0.into()
            }
            ExportFormat::Svg => self.chart(control).map(|(chart, view)| chart.to_svg(view))?.into(),
            ExportFormat::Png => self.chart(control).and_then(|(chart, view)| png::encode(&chart, view))?,
            ExportFormat::HeatMapCsv => match self.picture.as_ref().map(|(chart, _)| &chart.figure) {
                Some(Figure::Grid(grid)) => render::grid_csv(grid),
                _ => return Err(Error::usage("no heat map is on show").with_help("choose one above the result")),
            },
        };
        control.cancel.check()?;
        WholeFile::save(path, &bytes)
    }

    fn chart(&self, control: &Control) -> Result<(Chart, &Viewport)> {
        let (chart, view) = self.picture.as_ref().ok_or_else(|| Error::usage("no chart is on show"))?;
        let context = render::context_of(&self.engine, &self.graph, &self.wire, self.may_rerun, control)?;
        Ok((Chart { context, ..Chart::clone(chart) }, view))
    }

    pub fn pixels(&self, control: &Control) -> Result<resvg::tiny_skia::Pixmap> {
        self.chart(control).and_then(|(chart, view)| png::pixels(&chart, view))
    }

    /// Runs a `write` cell that the notebook never gets, since the table on show may be only the first rows.
    fn write_rows(mut self, path: &Path, control: &Control) -> Result<()> {
        let sink = Cell::new("export", "write").with("path", crate::expr::escape_parameters(&path.to_string_lossy()));
        let presentation = self.graph.source_of(&self.wire).map(Presentation::of).unwrap_or_default();
        let sort = presentation.sort_cell(&self.wire, &self.fields);
        let sink = sink.with("bom", self.format == ExportFormat::ExcelCsv);
        let cells = notebook::chain(&self.graph, &self.wire, sort.into_iter().chain([sink]).collect());
        let goal = Goal { sinks: vec![cells[cells.len() - 1].id.clone()], views: Vec::new() };
        self.graph.cells.extend(cells);
        let plan = self.engine.plan(&self.graph, &goal, Purpose::Run, control)?;
        self.engine.run(&plan, Vec::new(), control).map(drop)
    }
}
