//! A notebook as one HTML page that needs nothing else: no script, and nothing to fetch.

use std::fmt::Write;
use std::sync::Arc;

use super::results::{ShownResult, run_results, shown_wires};
use super::{html, markdown};
use crate::chart::{Escaped, Palette, Viewport, spelling};
use crate::data::{Result, SECOND, Table, Value};
use crate::engine::{Control, Engine, Report};
use crate::graph::Graph;
use crate::ops::NOTE;
use crate::store::url_secrets;

const TABLE_ROWS: usize = 200;
const PREVIEW_ROWS: usize = 50;
const CHART_SIZE: [f32; 2] = [880.0, 340.0];

/// Runs the cells that have something to show, in one plan with `sinks`. Returns the page and the run's report.
pub fn report(
    engine: &Engine,
    graph: &Graph,
    title: &str,
    sinks: Vec<String>,
    control: &Control,
) -> Result<(String, Report)> {
    let env = engine.env(graph)?;
    let (results, run) = run_results(engine, graph, &shown_wires(graph, &env)?, sinks, TABLE_ROWS, control)?;
    let mut body = String::new();
    let mut results = results.into_iter().peekable();
    for cell in &graph.cells {
        if cell.is(&NOTE) {
            body += &markdown::to_html(cell.settings.get("text").and_then(toml::Value::as_str).unwrap_or_default());
        }
        while let Some(result) = results.next_if(|result| cell.output_wires().contains(&result.wire)) {
            write_result(&result, result.subject.headings(&result.table), TABLE_ROWS, &mut body);
        }
    }
    for warning in run.warnings() {
        _ = writeln!(body, "<p class=\"warning\">{}</p>", Escaped(&warning));
    }
    let parameters = env.params.iter().filter(|(_, value)| !url_secrets::is_secret(value));
    let parameters = String::from_iter(parameters.map(|(name, value)| format!(" · {name} = {value}")));
    let made = Value::Time(env.now - env.now.rem_euclid(SECOND));
    let about = format!("{} · {}{parameters}", spelling::value(&made, &env.zone), env.zone.name());
    Ok((html::page(title, &about, include_str!("../../assets/report.css"), &body), run))
}

/// Runs as much of a wire as is shown, and gives its charts and first rows as a part of another program's page.
pub fn preview_html(engine: &Engine, graph: &Graph, wire: &str, control: &Control) -> Result<(String, Report)> {
    let (results, run) = run_results(engine, graph, &[wire.into()], Vec::new(), PREVIEW_ROWS, control)?;
    Ok((embedded(&results[0]), run))
}

/// As `preview_html`, for a table that was run already. See `ShownResult::of_table`.
pub fn table_html(
    engine: &Engine,
    graph: &Graph,
    wire: &str,
    table: Arc<Table>,
    gathers: bool,
    control: &Control,
) -> Result<String> {
    Ok(embedded(&ShownResult::of_table(engine, graph, wire, table, gathers, control)?))
}

fn embedded(result: &ShownResult) -> String {
    // The last two classes keep Jupyter from setting text between dollar signs as mathematics.
    let style = include_str!("../../assets/embedded.css");
    let mut html = format!("<div class=\"felucca tex2jax_ignore mathjax_ignore\">\n<style>\n{style}</style>\n");
    // Code names the columns next, so they are not put into words.
    let names = result.table.fields.iter().map(|field| field.name.clone()).collect();
    write_result(result, names, PREVIEW_ROWS, &mut html);
    html + "</div>\n"
}

fn write_result(result: &ShownResult, headings: Vec<String>, most_rows: usize, out: &mut String) {
    let ShownResult { name, charts, table, context, .. } = result;
    _ = writeln!(out, "<section>\n<p class=\"cell\">{} · {}</p>", Escaped(name), Escaped(context));
    if let Some(reading) = &result.reading {
        _ = writeln!(out, "<p class=\"reading\">{}</p>", Escaped(reading));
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
    if charts.is_empty() && !result.notes.is_empty() {
        _ = writeln!(out, "<p class=\"cell\">{}</p>", Escaped(&result.notes.join(" ")));
    }
    let rows = if table.rows() > most_rows {
        format!("The first {most_rows} rows")
    } else {
        spelling::counted(table.rows(), "row")
    };
    _ = writeln!(
        out,
        "<details{}><summary>{rows}</summary><div class=\"scroll\"><table>",
        if charts.is_empty() || result.subject.presentation.show.as_deref() == Some("Table") { " open" } else { "" }
    );
    let mut write_row = |tag: &str, texts: Vec<String>| {
        out.push_str("<tr>");
        for (text, field) in texts.iter().zip(&table.fields) {
            let class = if field.holds_numbers() { " class=\"number\"" } else { "" };
            _ = write!(out, "<{tag}{class}>{}</{tag}>", Escaped(text));
        }
        out.push_str("</tr>\n");
    };
    write_row("th", headings);
    let spell = |(value, field)| match value {
        Value::Null => String::new(),
        value => spelling::field_value(&value, field, &table.zone),
    };
    for row in 0..table.rows().min(most_rows) {
        write_row("td", table.row(row).into_iter().zip(&table.fields).map(spell).collect());
    }
    if let Some(totals) = result.totals_row() {
        write_row("th", totals.into_iter().zip(&table.fields).map(spell).collect());
    }
    out.push_str("</table></div></details>\n</section>\n");
}
