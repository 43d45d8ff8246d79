//! What can be exported, and writing it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use resvg::{tiny_skia, usvg};

use crate::app::results::ResultInput;
use crate::app::theme;
use crate::chart::{Chart, Viewport};
use crate::data::{Error, Result};
use crate::engine::{Control, Engine};
use crate::graph::{Cell, Goal, Graph};
use crate::notebook;
use crate::ops::Purpose;
use crate::ops::READ;
use crate::render;
use crate::store::WholeFile;

/// A chart as it is on the screen.
pub type Picture = (Arc<Chart>, Viewport);

const PICTURE_SIZE: [f32; 2] = [1000.0, 440.0];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Csv,
    Xlsx,
    Parquet,
    Png,
    Svg,
    Report,
}

impl ExportFormat {
    pub const MENU: [(&str, &[Self]); 3] = [
        ("The whole result", &[Self::Csv, Self::Xlsx, Self::Parquet]),
        ("This chart", &[Self::Png, Self::Svg]),
        ("The notebook", &[Self::Report]),
    ];

    pub fn name(self) -> &'static str {
        ["CSV", "Excel workbook", "Parquet", "PNG", "SVG", "HTML report"][self as usize]
    }

    pub fn extension(self) -> &'static str {
        ["csv", "xlsx", "parquet", "png", "svg", "html"][self as usize]
    }

    pub fn is_picture(self) -> bool {
        matches!(self, Self::Png | Self::Svg)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Csv | Self::Xlsx | Self::Parquet => "Every row of the result, in the cell's own order.",
            Self::Png | Self::Svg => {
                "The chart with its title, notes and warnings, and the series that are switched on."
            }
            Self::Report => "The notes, charts and final tables, as one page that needs nothing else.",
        }
    }

    pub fn file_name(self, input: &ResultInput) -> String {
        let name = if self == Self::Report && !input.title.is_empty() { input.title } else { input.wire };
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
        let in_home = typed.strip_prefix("~/").and_then(|rest| Some(dirs::home_dir()?.join(rest)));
        let path = std::path::absolute(in_home.unwrap_or_else(|| folder.join(typed))).ok()?;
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
    title: String,
}

impl Request {
    pub fn new(format: ExportFormat, picture: Option<Picture>, input: &ResultInput) -> Self {
        let caveats = [
            (input.is_partial, "Partial: the logs were still being read."),
            (input.is_stale, "Out of date: the notebook had changed."),
            (input.is_truncated, "Drawn from the first rows of the result only."),
        ];
        let with_caveats = |(chart, view): Picture| {
            let held = caveats.into_iter().filter(|(holds, _)| *holds).map(|(_, caveat)| caveat);
            // A warning's later lines are examples, with the paths of files.
            let warnings = input.warnings.iter().filter_map(|warning| warning.lines().next());
            let warnings = warnings.map(|warning| format!("Warning: {warning}"));
            (Arc::new(Arc::unwrap_or_clone(chart).noting(held).noting(warnings)), view)
        };
        let engine = input.engine.clone();
        let graph = input.graph.clone();
        let picture = picture.map(with_caveats);
        Self { format, picture, engine, graph, wire: input.wire.into(), title: input.title.into() }
    }

    pub fn write(self, path: &Path, control: &Control) -> Result<()> {
        let bytes = match (self.format, &self.picture) {
            (ExportFormat::Svg, Some(picture)) => svg(picture).into(),
            (ExportFormat::Png, Some(picture)) => png(&svg(picture))?,
            (ExportFormat::Report, _) => {
                render::report(&self.engine, &self.graph, &self.title, Vec::new(), control)?.0.into()
            }
            _ => return self.write_rows(path, control),
        };
        control.cancel.check()?;
        WholeFile::save(path, &bytes)
    }

    /// Runs a `write` cell that the notebook never gets, since the table on show may be only the first rows.
    fn write_rows(mut self, path: &Path, control: &Control) -> Result<()> {
        let sink = Cell::new("export", "write").with("path", crate::expr::escape_parameters(&path.to_string_lossy()));
        let cells = notebook::chain(&self.graph, &self.wire, vec![sink]);
        let goal = Goal { sinks: vec![cells[0].id.clone()], views: Vec::new() };
        self.graph.cells.extend(cells);
        let plan = self.engine.plan(&self.graph, &goal, Purpose::Run, control)?;
        self.engine.run(&plan, Vec::new(), control).map(drop)
    }
}

/// All of the figure, whatever part of it is scrolled into view.
fn svg((chart, view): &Picture) -> String {
    let whole = Viewport::whole(chart.figure.size(PICTURE_SIZE), view.palette);
    chart.to_svg(&Viewport { hidden: view.hidden.clone(), zoom: view.zoom, ..whole })
}

fn png(svg: &str) -> Result<Vec<u8>> {
    const MOST_PIXELS: f32 = 50e6;
    let failed = |cause: &dyn std::fmt::Display| Error::run(format!("cannot draw the picture: {cause}"));
    let fonts = usvg::FontdbResolver::new(|| {
        let mut fonts = usvg::fontdb::Database::new();
        theme::TEXT_FACES.iter().for_each(|face| fonts.load_font_data(face.to_vec()));
        fonts.load_system_fonts();
        fonts
    });
    let resolvers = usvg::Resolvers { font: &fonts, ..usvg::Resolvers::default() };
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers).map_err(|cause| failed(&cause))?;
    let width = tree.size().width();
    let height = tree.size().height();
    let scale = (MOST_PIXELS / (width * height)).sqrt().min(2.0);
    let mut pixels = tiny_skia::Pixmap::new((width * scale) as u32, (height * scale) as u32)
        .ok_or_else(|| failed(&"it is empty"))?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
    pixels.encode_png().map_err(|cause| failed(&cause))
}
