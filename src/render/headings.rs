//! A result's columns under headings in plain words.

use super::CellCharts;
use crate::chart::captions::{capitalised, heading, period_name};
use crate::data::{Field, NumberFormat, Table, Type};
use crate::ops::{PIVOT, TOP};

/// The columns of analyses that are percentages, each with its heading.
const PERCENTAGES: [(&str, &str); 7] = [
    ("rate", "Rate"),
    ("step_rate", "Of the step before"),
    ("rate_low", "Rate, at least"),
    ("rate_high", "Rate, at most"),
    ("bounce_rate", "Bounce rate"),
    ("change", "Change"),
    ("ratio", "Ratio"),
];

impl CellCharts {
    pub fn headings(&self, table: &Table) -> Vec<String> {
        // A pivot's columns are named by values, which are not to be reworded.
        let is_pivoted = self.lineage.cells().iter().any(|cell| cell.is(&PIVOT));
        let worded = |(column, field): (usize, &Field)| match self.analysis_heading(field) {
            Some(heading) => heading,
            None if column == 0 && self.cell.is(&TOP) => {
                heading(self.cell.settings.get("by").and_then(toml::Value::as_str).unwrap_or("event"))
            }
            None if is_pivoted && column > 0 => field.name.clone(),
            None => heading(&field.name),
        };
        table.fields.iter().enumerate().map(worded).collect()
    }

    /// An analysis always has the same columns, and its settings say what is in them.
    fn analysis_heading(&self, field: &Field) -> Option<String> {
        let settings = self.analysis_settings()?;
        match field.name.as_str() {
            "period" if field.ty != Type::Number => {
                Some(settings.text("step").parse().map_or("From".into(), |step| capitalised(&period_name(step))))
            }
            "group" => settings.optional("by").map(heading),
            "value" => match (settings.optional("measure"), settings.optional("event")) {
                (Some(measure), _) => Some(heading(measure)),
                (None, event) => event.map(|_| if settings.flag("unique") { "Users" } else { "Events" }.into()),
            },
            "partial" => Some("Incomplete".into()),
            name => PERCENTAGES.iter().find(|(column, _)| *column == name).map(|(_, heading)| heading.to_string()),
        }
    }

    /// A column's own format, or that of an analysis's percentages.
    pub(super) fn format_of(&self, field: &Field) -> Option<NumberFormat> {
        let is_percentage = self.is_analysis() && PERCENTAGES.iter().any(|(column, _)| *column == field.name);
        field.reading.format.or_else(|| "percentage".parse().ok().filter(|_| is_percentage))
    }
}
