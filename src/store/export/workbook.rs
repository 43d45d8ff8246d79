//! A workbook for people to read: each sheet has a title, notes, headings and formats. No text is ever a formula.

use std::collections::{HashMap, HashSet};

use rust_xlsxwriter::utility::cell_range;
use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Formula, Workbook, Worksheet};
use unicode_width::UnicodeWidthStr;

use super::Failure;
use super::xlsx::{MOST_COLUMNS, ValueWriter, pattern};
use crate::data::{Error, Field, Result, Table, Type, Value};

const LONGEST_NAME: usize = 31;
const LONGEST_NOTE: usize = 1000;
const MOST_NOTES: usize = 20;
/// How many first rows decide a column's width and its usual format.
const MEASURED_ROWS: usize = 1000;

pub struct Sheet {
    pub name: String,
    pub title: String,
    pub notes: Vec<String>,
    /// Its fields are named by their headings.
    pub table: Table,
    /// A last row, whose numbers are the sums of their columns.
    pub totals: Option<Vec<Value>>,
    /// By row and column of the table.
    pub styles: HashMap<[usize; 2], CellStyle>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CellStyle {
    /// As `0xRRGGBB`.
    pub fill: Option<u32>,
    pub is_bold: bool,
    pub is_italic: bool,
    /// For a count in a column that also has fractions.
    pub has_no_decimals: bool,
}

impl Sheet {
    /// What a spreadsheet holds, less room for the title, notes and totals.
    pub const MOST_ROWS: usize = 1_048_500;

    pub fn new(name: &str, title: &str, table: Table) -> Self {
        Self { name: name.into(), title: title.into(), notes: Vec::new(), table, totals: None, styles: HashMap::new() }
    }

    fn write(&self, sheet: &mut Worksheet, check: &impl Fn() -> Result<()>) -> Result<(), Failure> {
        let table = &self.table;
        if table.fields.len() > MOST_COLUMNS {
            return Err(format!("a sheet holds at most {MOST_COLUMNS} columns").into());
        }
        let cut = |text: &str| String::from_iter(text.chars().take(LONGEST_NOTE));
        sheet.write_string_with_format(0, 0, cut(&self.title), &Format::new().set_bold().set_font_size(14))?;
        let notes = &self.notes[..self.notes.len().min(MOST_NOTES)];
        for (row, note) in (1..).zip(notes) {
            sheet.write_string_with_format(row, 0, cut(note), &Format::new().set_font_color(0x667080))?;
        }
        let top = notes.len() as u32 + 3;
        let heading = Format::new().set_bold().set_background_color(0xe6e9ee).set_border_bottom(FormatBorder::Thin);
        for (column, field) in (0..).zip(&table.fields) {
            let align = if field.holds_numbers() { FormatAlign::Right } else { FormatAlign::Left };
            sheet.write_string_with_format(top - 1, column, cut(&field.name), &heading.clone().set_align(align))?;
            sheet.set_column_width(column, self.width(column.into()))?;
        }
        sheet.set_freeze_panes(top, 0)?.set_repeat_rows(top - 1, top - 1)?.set_print_fit_to_pages(1, 0);

        let usual = Vec::from_iter((0..table.fields.len()).map(|column| self.usual_format(column)));
        let mut writer = ValueWriter::new(&table.zone);
        for row in 0..table.rows() {
            check().map_err(|error| error.to_string())?;
            for (column, field) in table.fields.iter().enumerate() {
                let style = self.styles.get(&[row, column]).copied().unwrap_or_default().on(usual[column].clone());
                writer.write(sheet, (top + row as u32, column as u16), &table.value(row, column), field, style)?;
            }
        }
        let end = top + table.rows() as u32;
        for ((column, total), field) in (0..).zip(self.totals.iter().flatten()).zip(&table.fields) {
            let style = usual[usize::from(column)].clone().set_bold().set_border_top(FormatBorder::Thin);
            let style = field.reading.format.map_or(style.clone(), |format| style.set_num_format(pattern(format)));
            match total {
                Value::Number(sum) => {
                    let formula = Formula::new(format!("SUM({})", cell_range(top, column, end - 1, column)));
                    sheet.write_formula_with_format(end, column, formula.set_result(sum.to_string()), &style)?
                }
                label => sheet.write_string_with_format(end, column, label.to_text(&table.zone), &style)?,
            };
        }
        Ok(())
    }

    fn first_values(&self, column: usize) -> impl Iterator<Item = Value> {
        (0..self.table.rows().min(MEASURED_ROWS)).map(move |row| self.table.value(row, column))
    }

    /// Wide enough that no number or date turns into `####`.
    fn width(&self, column: usize) -> f64 {
        let total = self.totals.iter().map(|totals| totals[column].clone());
        let widths = self.first_values(column).chain(total).map(|value| match value {
            Value::Number(number) => format!("{:.2}", number.as_float()).len() * 4 / 3 + 3,
            Value::Time(_) => 19,
            other => other.to_text(&self.table.zone).width(),
        });
        widths.chain([self.table.fields[column].name.width()]).max().unwrap_or(0).clamp(8, 90) as f64 + 2.0
    }

    /// Separators for counts, and two decimals where those lose little. What names something, as a year does, gets none.
    fn usual_format(&self, column: usize) -> Format {
        let Field { name, ty, .. } = &self.table.fields[column];
        let names_something =
            name.rsplit(' ').next().is_some_and(|word| ["id", "year"].contains(&&*word.to_lowercase()));
        let numbers = self.first_values(column).filter_map(|value| match value {
            Value::Number(number) => Some(number.as_float().abs()),
            _ => None,
        });
        let numbers = Vec::from_iter(numbers);
        let is_measured = self.table.rows() <= MEASURED_ROWS;
        match ty {
            Type::Date | Type::Time => Format::new().set_align(FormatAlign::Left),
            _ if *ty != Type::Number || names_something || column == 0 || !is_measured => Format::new(),
            _ if numbers.iter().all(|number| number.fract() == 0.0) => Format::new().set_num_format("#,##0"),
            _ if numbers.iter().all(|number| *number == 0.0 || *number >= 0.1) => {
                Format::new().set_num_format("#,##0.00")
            }
            _ => Format::new(),
        }
    }
}

impl CellStyle {
    fn on(self, format: Format) -> Format {
        let format = if self.is_bold { format.set_bold() } else { format };
        let format = if self.is_italic { format.set_italic().set_font_color(0x667080) } else { format };
        let format = if self.has_no_decimals { format.set_num_format("#,##0") } else { format };
        self.fill.into_iter().fold(format, Format::set_background_color)
    }
}

/// The bytes of the file. `check` fails once the work is to stop.
pub fn write_workbook(sheets: &[Sheet], check: impl Fn() -> Result<()>) -> Result<Vec<u8>> {
    let mut book = Workbook::new();
    // Excel keeps this name for itself.
    let mut taken = HashSet::from(["history".to_owned()]);
    for sheet in sheets {
        let name = free_name(&sheet.name, &mut taken);
        let written = (|| sheet.write(book.add_worksheet_with_constant_memory()?.set_name(&name)?, &check))();
        check()?;
        written.map_err(|cause: Failure| Error::run(format!("cannot write the sheet {name}: {cause}")))?;
    }
    book.save_to_buffer().map_err(|cause| Error::run(format!("cannot write the workbook: {cause}")))
}

/// The nearest name that a spreadsheet allows, and that no other sheet has in any letter case.
fn free_name(wanted: &str, taken: &mut HashSet<String>) -> String {
    let allowed =
        wanted.replace(|letter: char| letter.is_control() || "*?:[]\\/\u{fffe}\u{ffff}".contains(letter), " ");
    let allowed = Vec::from_iter(allowed.split_whitespace()).join(" ");
    let named = |number: usize| {
        let suffix = if number == 1 { String::new() } else { format!(" ({number})") };
        let mut used = suffix.len();
        let fitting = allowed.chars().take_while(|letter| {
            used += letter.len_utf16();
            used <= LONGEST_NAME
        });
        let stem = String::from_iter(fitting);
        Some(stem.trim_matches(['\'', ' '])).filter(|stem| !stem.is_empty()).unwrap_or("Result").to_owned() + &suffix
    };
    (1..).map(named).find(|name| taken.insert(name.to_lowercase())).expect("the numbers outlast the sheets")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_title_gives_a_name_that_a_spreadsheet_allows() {
        let mut taken = HashSet::new();
        let long = "🙂".repeat(20);
        let names = ["'a/b: [c]?'", "A B C", "*", "=1+1", &long, &long].map(|name| free_name(name, &mut taken));
        assert_eq!(names[..4], ["a b c", "A B C (2)", "Result", "=1+1"]);
        assert_eq!(names[4..], ["🙂".repeat(15), "🙂".repeat(13) + " (2)"]);
    }
}
