//! A board as text, 80 columns wide.

use std::io::IsTerminal;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::messages::escape_controls;
use crate::chart::figure::{Datum, Grid, Plot, Style};
use crate::chart::{Figure, NoteKind, spelling};
use crate::data::{Table, Value};
use crate::notebook::Tile;
use crate::render::board::{Headline, List, ShownBoard, TileBody, TileContent};

const WIDTH: usize = 80;
const BAR: usize = 12;
const MOST_LINES: usize = 60;
/// Marks what a chart draws dashed.
const MARK: &str = "~";

pub fn to_text(title: &str, board: &ShownBoard) -> String {
    let mut lines = vec![bold(title), board.about.clone()];
    lines.retain(|line| !line.is_empty());
    lines.extend(board.filters.iter().map(|filter| format!("Filter: {}", escape_controls(filter))));
    lines.extend(board.matches_nothing.then(|| "No record matches these filters.".into()));
    let mut follows_headline = false;
    // Those of headlines come after the last of them.
    let mut notes = Vec::new();
    for tabs in &board.cards {
        let mut title = None;
        for (tile, content) in tabs {
            match content {
                Ok(TileContent { body: TileBody::Headline(headline), notes: own, .. }) => {
                    lines.extend((!follows_headline).then(String::new));
                    lines.push(headline_line(tile.label(), headline));
                    notes.extend(own.iter().map(|note| escape_controls(&format!("{}: {note}", tile.label()))));
                    follows_headline = true;
                    continue;
                }
                // The list that follows a map has its numbers.
                Ok(TileContent { body: TileBody::Chart(chart), .. })
                    if matches!(chart.figure, Figure::Map(_))
                        && tabs.iter().filter(|tab| tab.0.cell == tile.cell).count() > 1 =>
                {
                    title = Some(tile.label());
                    continue;
                }
                _ => lines.extend(footnotes(&mut notes)),
            }
            lines.extend([String::new(), bold(title.take().unwrap_or(tile.label()))]);
            follows_headline = false;
            match content {
                Ok(content) => lines.extend(content_lines(tabs[0].0, content).iter().map(|line| format!("  {line}"))),
                Err(error) => lines.push(format!("  error: {}", escape_controls(&error.to_string()))),
            }
        }
    }
    lines.extend(footnotes(&mut notes));
    lines.iter().map(|line| line.trim_end().to_owned() + "\n").collect()
}

/// Takes them, and sets them off by an empty line.
fn footnotes(notes: &mut Vec<String>) -> Vec<String> {
    let gap = (!notes.is_empty()).then(String::new);
    gap.into_iter().chain(notes.drain(..).flat_map(|note| wrapped(&note))).map(|line| format!("  {line}")).collect()
}

/// Lines that fit after an indent.
fn wrapped(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.width() + 1 + word.width() <= WIDTH - 2) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.into()),
        }
    }
    lines
}

fn bold(text: &str) -> String {
    let text = escape_controls(text);
    let in_colour = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    if in_colour { format!("\x1b[1m{text}\x1b[0m") } else { text }
}

/// Text from the data, made harmless, and cut or padded to `width`.
fn fitted(text: &str, width: usize) -> String {
    let mut text = escape_controls(text);
    if text.width() > width {
        let mut used = 1;
        let fits = |letter: &char| {
            used += letter.width().unwrap_or(0);
            used <= width
        };
        text = text.chars().take_while(fits).chain(['…']).collect();
    }
    let padding = " ".repeat(width.saturating_sub(text.width()));
    text + &padding
}

fn headline_line(title: &str, Headline { value, caption, change, spark, .. }: &Headline) -> String {
    let (text, against) = change.as_ref().map_or(("", ""), |change| (&change.text, &change.against));
    let caption = if caption.is_empty() || text.is_empty() { caption.clone() } else { format!("{caption},") };
    let words = Vec::from_iter([&caption, text, against].into_iter().filter(|words| !words.is_empty())).join(" ");
    format!("{} {:>12}  {}  {words}", fitted(title, 16), escape_controls(value), fitted(&sparkline(spark, BAR), BAR))
}

/// Where there are more values than letters, a letter shows the mean of several.
fn sparkline(values: &[Option<f64>], width: usize) -> String {
    const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let mean = |values: &[Option<f64>]| {
        let count = values.iter().flatten().count();
        (count > 0).then(|| values.iter().flatten().sum::<f64>() / count as f64)
    };
    let means = Vec::from_iter(values.chunks(values.len().div_ceil(width).max(1)).map(mean));
    let least = means.iter().flatten().copied().fold(0.0, f64::min);
    let most = means.iter().flatten().copied().fold(least + f64::MIN_POSITIVE, f64::max);
    means
        .iter()
        .map(|mean| mean.map_or(' ', |mean| LEVELS[((mean - least) / (most - least) * 7.0).round() as usize]))
        .collect()
}

fn content_lines(card: &Tile, content: &TileContent) -> Vec<String> {
    let mut lines = match (&content.body, &content.table) {
        (TileBody::List(list), _) => list_lines(list, card),
        (TileBody::Chart(chart), _) if let Figure::Plot(plot) = &chart.figure => plot_lines(plot),
        (TileBody::Chart(chart), _) if let Figure::Grid(grid) = &chart.figure => grid_lines(grid),
        (TileBody::Note(text) | TileBody::Empty(text), _) => text.lines().map(escape_controls).collect(),
        (_, table) => table.as_deref().map(table_lines).unwrap_or_default(),
    };
    // Any other figure is printed as its table, which has no marks.
    let has_marks =
        matches!(&content.body, TileBody::Chart(chart) if matches!(chart.figure, Figure::Plot(_) | Figure::Grid(_)));
    let notes = content.notes.iter().filter(|note| match note.kind {
        NoteKind::Dashed(_) => has_marks,
        kind => kind != NoteKind::Ringed,
    });
    lines.extend(notes.flat_map(|note| wrapped(&escape_controls(&note.marked_by(MARK)))));
    lines
}

fn list_lines(list: &List, card: &Tile) -> Vec<String> {
    let rows = &list.rows[..list.rows.len().min(List::rows_in(card))];
    let widest = |column: usize| {
        rows.iter().map(|row| &row.figures[column]).chain([&list.headings[column + 1]]).map(|text| text.width()).max()
    };
    let widths = Vec::from_iter((0..list.headings.len() - 1).filter_map(widest));
    let room = (WIDTH - BAR - 3).saturating_sub(widths.iter().map(|width| width + 2).sum()).max(10);
    let line = |label: &str, share: f64, figures: &[String]| {
        let bar = "■".repeat((share * BAR as f64).round() as usize);
        let figures =
            figures.iter().zip(&widths).map(|(figure, width)| format!("  {:>width$}", escape_controls(figure)));
        format!("{} {bar:BAR$}{}", fitted(label, room), figures.collect::<String>())
    };
    let rows = rows.iter().map(|row| line(&row.label, row.share, &row.figures));
    [line(&list.headings[0], 0.0, &list.headings[1..])].into_iter().chain(rows).chain(list.left_out(card)).collect()
}

fn mark(datum: &Datum) -> &'static str {
    if datum.is_incomplete || datum.is_projected { MARK } else { "" }
}

/// A few points are listed, and more become a sparkline for each series.
fn plot_lines(plot: &Plot) -> Vec<String> {
    const MOST_LISTED: usize = 10;
    let series = Vec::from_iter(plot.series.iter().filter(|series| !series.is_reference && !series.data.is_empty()));
    let Some(longest) = series.iter().max_by_key(|series| series.data.len()) else { return Vec::new() };
    let place = |x| plot.x.spell(x);
    let is_continuous = plot.x.is_calendar() || plot.style == Style::Bins;
    if (longest.data.len() <= MOST_LISTED || !is_continuous) && series.len() <= 5 {
        let heading = [plot.x_title.clone()].into_iter().chain(series.iter().map(|series| series.name.clone()));
        let rows = longest.data.iter().take(MOST_LISTED).map(|datum| {
            let values = series.iter().map(|series| {
                let own = series.data.iter().find(|other| other.x == datum.x)?;
                Some(mark(own).to_owned() + &plot.y.spell(own.y?))
            });
            [place(datum.x)].into_iter().chain(values.map(Option::unwrap_or_default)).collect()
        });
        let mut lines = aligned([heading.collect()].into_iter().chain(rows).collect(), |column| column > 0);
        lines.extend(
            (longest.data.len() > MOST_LISTED).then(|| format!("The first {MOST_LISTED} of {}.", longest.data.len())),
        );
        return lines;
    }
    let lines = series.iter().map(|series| {
        let values = if plot.style == Style::Bins {
            with_empty_bins(&series.data)
        } else {
            series.data.iter().map(|datum| datum.y).collect()
        };
        let numbers = series.data.iter().filter_map(|datum| Some((datum.y?, mark(datum))));
        let most = numbers.max_by(|one, other| one.0.total_cmp(&other.0));
        let most = most.map(|(most, mark)| format!("at most {}{mark}", plot.y.spell(most)));
        format!("{} {}  {}", fitted(&series.name, 14), sparkline(&values, 42), most.unwrap_or_default())
    });
    let ends =
        [0, longest.data.len() - 1].map(|end| place(longest.data[end].x) + mark(&longest.data[end])).join(" to ");
    lines.chain([escape_controls(&ends)]).collect()
}

/// A histogram has a datum only for each bin that has rows.
fn with_empty_bins(data: &[Datum]) -> Vec<Option<f64>> {
    let width = data.windows(2).map(|pair| pair[1].x - pair[0].x).fold(f64::MAX, f64::min);
    let mut counts = Vec::new();
    for datum in data {
        counts.resize(((datum.x - data[0].x) / width).round() as usize, Some(0.0));
        counts.push(datum.y);
    }
    counts
}

fn grid_lines(grid: &Grid) -> Vec<String> {
    const SHADES: [&str; 5] = ["··", "░░", "▒▒", "▓▓", "██"];
    let has_room = grid.columns.len() <= 13;
    let heading = [String::new()].into_iter().chain(grid.columns.iter().cloned());
    let rows = grid.rows.iter().take(MOST_LINES).map(|row| {
        let cells = row.cells.iter().map(|cell| match cell {
            Some(cell) if has_room => cell.text.clone() + if cell.is_incomplete { MARK } else { "" },
            Some(cell) if cell.is_incomplete => MARK.into(),
            Some(cell) => SHADES[(cell.heat.clamp(0.0, 1.0) * 4.0).round() as usize].into(),
            None => String::new(),
        });
        [row.label.clone()].into_iter().chain(cells).collect()
    });
    let mut lines = aligned_with([heading.collect()].into_iter().chain(rows).collect(), |column| column > 0, " ");
    lines.extend((grid.rows.len() > MOST_LINES).then(|| format!("The first {MOST_LINES} rows.")));
    lines
}

fn table_lines(table: &Table) -> Vec<String> {
    let spell = |(value, field)| {
        if value == Value::Null { String::new() } else { spelling::field_value(&value, field, &table.zone) }
    };
    let rows =
        (0..table.rows().min(MOST_LINES)).map(|row| table.row(row).into_iter().zip(&table.fields).map(spell).collect());
    let heading = table.fields.iter().map(|field| field.name.clone()).collect();
    let mut lines = aligned([heading].into_iter().chain(rows).collect(), |column| table.fields[column].holds_numbers());
    lines.extend((table.rows() > MOST_LINES).then(|| format!("The first {MOST_LINES} rows.")));
    lines
}

fn aligned(rows: Vec<Vec<String>>, is_number: impl Fn(usize) -> bool) -> Vec<String> {
    aligned_with(rows, is_number, "  ")
}

fn aligned_with(rows: Vec<Vec<String>>, is_number: impl Fn(usize) -> bool, gap: &str) -> Vec<String> {
    const WIDEST: usize = 40;
    let widest =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|text| escape_controls(text).width()).max();
    let widths = Vec::from_iter((0..).map_while(widest).map(|width| width.min(WIDEST)));
    let cell = |(column, text): (usize, &String)| {
        let width = widths[column];
        let text = fitted(text, width);
        if is_number(column) { format!("{:>width$}", text.trim_end()) } else { text }
    };
    rows.iter().map(|row| Vec::from_iter(row.iter().enumerate().map(cell)).join(gap)).collect()
}
