//! What one column of a result holds.

use std::collections::HashMap;

use egui::{Label, Rect, RichText, Sides, Ui};

use super::arrange::{env_of, sort_keys};
use super::cell_text;
use crate::app::theme;
use crate::app::widgets;
use crate::chart::spelling;
use crate::data::{Result, Table, Tally, Type, row};
use crate::expr::Expr;
use crate::steps::Cancel;

const COMMONEST: usize = 6;

pub struct ColumnProfile {
    pub facts: Vec<(&'static str, String)>,
    /// Each with its count.
    pub commonest: Vec<(String, usize)>,
}

impl ColumnProfile {
    pub fn of(table: &Table, column: usize, cancel: &Cancel) -> Result<Self> {
        let field = &table.fields[column];
        // By encoded value: its first row, and how many rows have it.
        let mut counts = HashMap::<Vec<u8>, (usize, usize)>::new();
        let mut first = 0;
        let mut encoded = Vec::new();
        for batch in table.batches() {
            cancel.check()?;
            let values = batch.column(&field.column);
            for index in (0..batch.rows()).filter(|index| !values.is_null(*index)) {
                encoded.clear();
                row::encode(values, index, &mut encoded);
                match counts.get_mut(&encoded) {
                    Some((_, count)) => *count += 1,
                    None => _ = counts.insert(encoded.clone(), (first + index, 1)),
                }
            }
            first += batch.rows();
        }
        let mut counts: Vec<(usize, usize)> = counts.into_values().collect();
        counts.sort_unstable_by_key(|(row, count)| (std::cmp::Reverse(*count), *row));
        let present: usize = counts.iter().map(|(_, count)| count).sum();
        let totals = [("Rows", table.rows()), ("Null", table.rows() - present), ("Distinct", counts.len())];
        let mut facts = Vec::from(totals.map(|(name, count)| (name, spelling::count(count))));

        let spell = |row: usize| cell_text(&table.value(row, column), field, table);
        let keys = sort_keys(table, column, false, cancel)?;
        let keys: Vec<_> = keys.iter().flat_map(|keys| keys.texts().iter()).collect();
        let distinct = || counts.iter().map(|(row, _)| *row);
        facts.extend(distinct().min_by_key(|row| keys[*row]).map(|row| ("Least", spell(row))));
        facts.extend(distinct().max_by_key(|row| keys[*row]).map(|row| ("Greatest", spell(row))));
        if field.holds_numbers() {
            facts.extend(averages(table, column)?.into_iter().flatten());
        }
        let repeated = counts.iter().take(COMMONEST).filter(|_| counts.len() < present);
        Ok(Self { facts, commonest: repeated.map(|(row, count)| (spell(*row), *count)).collect() })
    }

    pub fn show(&self, ui: &mut Ui) {
        ui.spacing_mut().interact_size.y = 18.0;
        ui.spacing_mut().item_spacing.y = 2.0;
        for (name, value) in &self.facts {
            Sides::new().shrink_right().truncate().show(ui, |ui| ui.weak(*name), |ui| ui.label(value));
        }
        let Some((_, most)) = self.commonest.first() else { return };
        widgets::section(ui, "Commonest");
        for (value, count) in &self.commonest {
            let size = egui::vec2(ui.available_width() * *count as f32 / *most as f32, ui.spacing().interact_size.y);
            ui.painter().rect_filled(Rect::from_min_size(ui.cursor().min, size), 3.0, theme::colors(ui).accent_soft);
            let count = |ui: &mut Ui| ui.label(RichText::new(spelling::count(*count)).weak());
            Sides::new().shrink_left().truncate().show(ui, |ui| ui.add(Label::new(value).truncate()), count);
        }
    }
}

fn averages(table: &Table, column: usize) -> Result<Option<[(&'static str, String); 2]>> {
    let field = &table.fields[column];
    let as_number = Expr::field(field).convert(Type::Number, &field.name, &env_of(table))?;
    let mut numbers = Vec::new();
    for batch in table.batches() {
        numbers.extend(
            as_number
                .evaluate(batch, &mut Tally::default())?
                .numbers()
                .iter()
                .flatten()
                .map(|number| number.as_float()),
        );
    }
    numbers.sort_unstable_by(f64::total_cmp);
    let Some(last) = numbers.len().checked_sub(1) else { return Ok(None) };
    let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
    let median = numbers[last / 2].midpoint(numbers[last.div_ceil(2)]);
    Ok(Some([("Mean", spelling::number(mean)), ("Median", spelling::number(median))]))
}
