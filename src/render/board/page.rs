//! A board as one HTML page, with no script and nothing to fetch. Its tabs and tooltips are plain CSS.

use std::fmt::{self, Write};

use super::page_chart::{write_chart, write_sparkline};
use super::warnings::is_about_filter;
use super::{Headline, List, ShownBoard, TileBody, TileContent};
use crate::chart::captions::{capitalised, plain_words};
use crate::chart::{Escaped, spelling};
use crate::data::{Result, Table, Value, Warning};
use crate::notebook::Tile;
use crate::render::{html, markdown};

const TABLE_ROWS: usize = 200;

impl ShownBoard<'_> {
    pub fn to_page(&self, title: &str) -> String {
        let mut body = String::new();
        _ = write_board(self, &mut body);
        html::page(title, &self.about, include_str!("../../../assets/board.css"), &body)
    }
}

fn write_board(board: &ShownBoard, out: &mut String) -> fmt::Result {
    if !board.filters.is_empty() {
        write!(out, "<ul class=\"filters\" aria-label=\"Filters\">")?;
        board.filters.iter().try_for_each(|filter| write!(out, "<li>{}</li>", Escaped(filter)))?;
        writeln!(out, "</ul>")?;
    }
    if board.matches_nothing {
        writeln!(out, "<p class=\"warning\">No record matches these filters.</p>")?;
    }
    let (about_filters, others): (Vec<_>, Vec<_>) = board.warnings.iter().cloned().partition(is_about_filter);
    write_warnings(&about_filters, out)?;
    writeln!(out, "<div class=\"board\">")?;
    for (number, tabs) in board.cards.iter().enumerate() {
        write_card(number, tabs, out)?;
    }
    writeln!(out, "</div>")?;
    write_warnings(&others, out)
}

fn write_warnings(warnings: &[Warning], out: &mut String) -> fmt::Result {
    warnings.iter().try_for_each(|warning| writeln!(out, "<p class=\"warning\">{}</p>", Escaped(&warning.to_string())))
}

fn write_card(number: usize, tabs: &[(&Tile, Result<TileContent>)], out: &mut String) -> fmt::Result {
    let Some((card, first)) = tabs.first() else { return Ok(()) };
    let is_headline = first.as_ref().is_ok_and(|content| matches!(content.body, TileBody::Headline(_)));
    let class = if is_headline { "card headline" } else { "card" };
    writeln!(out, "<section class=\"{class}\" style=\"--width:{}\">", card.width)?;
    for (index, (tile, content)) in tabs.iter().enumerate() {
        let title = Escaped(tile.label());
        if tabs.len() > 1 {
            let checked = if index == 0 { " checked" } else { "" };
            let id = format!("tab-{number}-{index}");
            writeln!(
                out,
                "<input type=\"radio\" name=\"card-{number}\" id=\"{id}\"{checked}><label for=\"{id}\">{title}</label>"
            )?;
        }
        writeln!(out, "<div class=\"tile\" data-cell=\"{}\"><h2>{title}</h2>", Escaped(&tile.cell))?;
        match content {
            Ok(content) => write_content(card, content, out)?,
            Err(error) => writeln!(out, "<p class=\"error\">{}</p>", Escaped(&error.to_string()))?,
        }
        writeln!(out, "</div>")?;
    }
    writeln!(out, "</section>")
}

fn write_content(card: &Tile, content: &TileContent, out: &mut String) -> fmt::Result {
    let notes = content.notes.join(" ");
    match &content.body {
        TileBody::Headline(headline) => return write_headline(headline, &notes, out),
        TileBody::Chart(chart) => write_chart(chart, card, out)?,
        TileBody::List(list) => write_list(list, card, out)?,
        TileBody::Table(table) => write_table(table, out)?,
        TileBody::Note(text) => writeln!(out, "<div class=\"text\">{}</div>", markdown::to_html(text))?,
        TileBody::Empty(why) => writeln!(out, "<p class=\"empty\">{}</p>", Escaped(why))?,
    }
    if notes.is_empty() { Ok(()) } else { writeln!(out, "<p class=\"note\">{}</p>", Escaped(&notes)) }
}

fn write_headline(headline: &Headline, notes: &str, out: &mut String) -> fmt::Result {
    let Headline { value, exact, caption, change, spark, .. } = headline;
    let detail = change.as_ref().map_or("", |change| &change.detail);
    let tip = Vec::from_iter([exact, notes, detail].into_iter().filter(|line| !line.is_empty())).join("\n");
    let caption = if caption.is_empty() { String::new() } else { format!(" <small>{}</small>", Escaped(caption)) };
    writeln!(
        out,
        "<p class=\"value hover\" tabindex=\"0\">{}{caption}<span class=\"tip\">{}</span></p>",
        Escaped(value),
        Escaped(tip.trim())
    )?;
    write!(out, "<p class=\"change\">")?;
    if let Some(change) = change {
        let class = change.is_good.map_or("", |is_good| if is_good { "good" } else { "bad" });
        write!(out, "<b class=\"{class}\">{}</b> {}", Escaped(&change.text), Escaped(&change.against))?;
    }
    writeln!(out, "</p>")?;
    write_sparkline(spark, out)
}

fn write_list(list: &List, card: &Tile, out: &mut String) -> fmt::Result {
    write!(out, "<table class=\"list\"><tr>")?;
    list.headings.iter().try_for_each(|heading| write!(out, "<th>{}</th>", Escaped(heading)))?;
    writeln!(out, "</tr>")?;
    for row in list.rows.iter().take(List::rows_in(card)) {
        let label = Escaped(&row.label);
        write!(
            out,
            "<tr><td title=\"{label}\"><i style=\"width:{:.1}%\"></i><bdi>{label}</bdi></td>",
            row.share * 100.0
        )?;
        for (figure, exact) in row.figures.iter().zip(&row.exact) {
            write!(out, "<td title=\"{}\">{}</td>", Escaped(exact), Escaped(figure))?;
        }
        writeln!(out, "</tr>")?;
    }
    writeln!(out, "</table>")?;
    list.left_out(card).map_or(Ok(()), |note| writeln!(out, "<p class=\"note\">{note}</p>"))
}

fn write_table(table: &Table, out: &mut String) -> fmt::Result {
    let class = |column: usize| if table.fields[column].holds_numbers() { " class=\"number\"" } else { "" };
    write!(out, "<div class=\"scroll\"><table class=\"rows\"><tr>")?;
    for (column, field) in table.fields.iter().enumerate() {
        write!(out, "<th{}>{}</th>", class(column), Escaped(&capitalised(&plain_words(&field.name))))?;
    }
    for row in 0..table.rows().min(TABLE_ROWS) {
        write!(out, "</tr>\n<tr>")?;
        for (column, value) in table.row(row).iter().enumerate() {
            let text = if *value == Value::Null {
                String::new()
            } else {
                spelling::field_value(value, &table.fields[column], &table.zone)
            };
            write!(out, "<td{}><bdi>{}</bdi></td>", class(column), Escaped(&text))?;
        }
    }
    writeln!(out, "</tr></table></div>")?;
    if table.rows() > TABLE_ROWS { writeln!(out, "<p class=\"note\">The first {TABLE_ROWS} rows.</p>") } else { Ok(()) }
}
