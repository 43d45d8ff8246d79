//! A notebook as one HTML page that needs nothing else: no script, and nothing to fetch.

use std::fmt::Write;
use std::sync::Arc;

use super::{CellCharts, markdown};
use crate::chart::{Chart, Escaped, Palette, Viewport, spelling};
use crate::data::{Result, SECOND, Table, Type, Value};
use crate::engine::{Control, Engine, Report};
use crate::graph::{Cell, Goal, Graph, View};
use crate::ops::{NOTE, Purpose};

const TABLE_ROWS: usize = 200;
const CHART_ROWS: usize = 1_000_000;
const CHART_SIZE: [f32; 2] = [880.0, 340.0];
/// A second guard, should markup ever get past the escaping.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// Runs the cells that have something to show, in one plan with `sinks`. Returns the page and the run's report.
pub fn report(
    engine: &Engine,
    graph: &Graph,
    title: &str,
    sinks: Vec<String>,
    control: &Control,
) -> Result<(String, Report)> {
    let env = engine.env(graph)?;
    let mut extended = graph.clone();
    let mut shown = Vec::new();
    let mut views = Vec::new();
    let showable = graph.cells.iter().filter(|cell| !cell.is_sink());
    for (cell, wire) in showable.flat_map(|cell| cell.output_wires().into_iter().map(move |wire| (cell, wire))) {
        let subject = CellCharts::of(graph, &wire, env.clone()).map_err(|error| error.in_cell(&cell.id))?;
        let mut readers = graph.cells.iter().filter(|other| other.from.contains(&wire) && !other.is_sink()).peekable();
        let is_last = readers.peek().is_none();
        let is_drawn_later = readers
            .any(|reader| CellCharts::of(graph, &reader.id, env.clone()).is_ok_and(|later| later.cell.id == cell.id));
        if is_last || (subject.is_meant_as_chart && !is_drawn_later) {
            let detailed = subject.detailed().map(|detailed| Cell { id: format!("{} (chart)", cell.id), ..detailed });
            let limit = Some(if subject.is_meant_as_chart { CHART_ROWS } else { TABLE_ROWS } + 1);
            views.push(View { wire: detailed.as_ref().map_or(&wire, |detailed| &detailed.id).clone(), limit });
            extended.cells.extend(detailed);
            shown.push((cell, wire, subject));
        }
    }
    let (tables, run) = engine.run_goal(&extended, &Goal { sinks, views }, Purpose::Run, control)?;

    let mut body = String::new();
    let mut results = shown.into_iter().zip(tables).peekable();
    for cell in &graph.cells {
        if cell.is(&NOTE) {
            body += &markdown::to_html(cell.settings.get("text").and_then(toml::Value::as_str).unwrap_or_default());
        }
        while let Some(((_, wire, subject), table)) = results.next_if(|((own, ..), _)| own.id == cell.id) {
            let numbers = subject.with_other(engine, graph, Arc::new(table), control)?;
            let is_whole = numbers.table.rows() <= if subject.is_meant_as_chart { CHART_ROWS } else { TABLE_ROWS };
            let charts = if is_whole || subject.is_meant_as_chart { subject.charts(&numbers) } else { Ok(Vec::new()) };
            let cut =
                (!is_whole).then(|| format!("Drawn from the first {} only.", spelling::counted(CHART_ROWS, "row")));
            let charts =
                charts.map_err(|error| error.in_cell(&cell.id))?.into_iter().map(|chart| chart.noting(cut.clone()));
            let reading = subject.reading(&numbers.table).filter(|_| is_whole);
            write_result(&wire, reading, &Vec::from_iter(charts), &numbers.table, &mut body);
        }
    }
    for warning in run.warnings() {
        _ = writeln!(body, "<p class=\"warning\">{}</p>", Escaped(&warning));
    }
    let parameters = env.params.iter().map(|(name, value)| format!(" · {name} = {value}")).collect::<String>();
    let made = Value::Time(env.now - env.now.rem_euclid(SECOND));
    let about = format!("{} · {}{parameters}", spelling::value(&made, &env.zone), env.zone.name());
    Ok((page(title, &about, &body), run))
}

fn page(title: &str, about: &str, body: &str) -> String {
    let title = Escaped(title);
    let about = Escaped(about);
    let style = include_str!("../../assets/report.css");
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <title>{title}</title>\n<style>\n{style}</style>\n</head>\n<body>\n\
         <header><h1>{title}</h1><p>{about}</p></header>\n<main>\n{body}</main>\n</body>\n</html>\n"
    )
}

fn write_result(wire: &str, reading: Option<String>, charts: &[Chart], table: &Table, out: &mut String) {
    _ = writeln!(out, "<section>\n<p class=\"cell\">{}</p>", Escaped(wire));
    if let Some(reading) = reading {
        _ = writeln!(out, "<p class=\"reading\">{}</p>", Escaped(&reading));
    }
    for chart in charts {
        let picture = chart.figure_svg(&Viewport::whole(chart.figure.size(CHART_SIZE), Palette::LIGHT));
        let title = Escaped(&chart.title);
        let notes = chart.notes.join(" ");
        _ = writeln!(
            out,
            "<figure><h3>{title}</h3><div class=\"scroll\">{picture}</div><figcaption>{}</figcaption></figure>",
            Escaped(&notes)
        );
    }
    let rows = if table.rows() > TABLE_ROWS {
        format!("The first {TABLE_ROWS} rows")
    } else {
        spelling::counted(table.rows(), "row")
    };
    _ = writeln!(
        out,
        "<details{}><summary>{rows}</summary><div class=\"scroll\"><table>",
        if charts.is_empty() { " open" } else { "" }
    );
    let mut write_row = |tag: &str, texts: Vec<String>| {
        out.push_str("<tr>");
        for (text, field) in texts.iter().zip(&table.fields) {
            let class = if field.ty == Type::Number { " class=\"number\"" } else { "" };
            _ = write!(out, "<{tag}{class}>{}</{tag}>", Escaped(text));
        }
        out.push_str("</tr>\n");
    };
    write_row("th", table.fields.iter().map(|field| field.name.clone()).collect());
    for row in 0..table.rows().min(TABLE_ROWS) {
        let spell =
            |value: &Value| if *value == Value::Null { String::new() } else { spelling::value(value, &table.zone) };
        write_row("td", table.row(row).iter().map(spell).collect());
    }
    out.push_str("</table></div></details>\n</section>\n");
}
