//! What the cells before a result did to its rows, which a reader must be told.

use crate::chart::captions::condition_words;
use crate::chart::spelling;
use crate::expr::syntax::{Form, parse};
use crate::expr::{Env, all_of, substitute};
use crate::graph::{Cell, Graph};
use crate::lang;
use crate::ops::{Category, FILTER, Inputs, PIG, QUERY, RANDOM, SORT, TAKE, VALUES};

/// A cell, then the cell that its rows come from, and so on. A query that is one analysis is there as that analysis.
#[derive(Clone, Debug)]
pub struct Lineage {
    cells: Vec<Cell>,
    /// The notebook's, in words.
    filters: Vec<String>,
}

fn text<'a>(cell: &'a Cell, key: &str) -> Option<&'a str> {
    cell.settings.get(key)?.as_str().filter(|text| !text.trim().is_empty())
}

impl Lineage {
    pub fn of(graph: &Graph, cell: &Cell) -> Self {
        // Of several inputs, only a join's left has the rows of the result.
        let has_one_line =
            |cell: &Cell| cell.from.len() == 1 || cell.operator().is_some_and(|own| own.inputs == Inputs::Two);
        let length = graph.upstream(cell).take_while(|cell| has_one_line(cell)).count() + 1;
        let plain = |cell: &Cell| {
            lang::plain_cell(cell)
                .map_or_else(|| cell.clone(), |plain| Cell { id: cell.id.clone(), from: cell.from.clone(), ..plain })
        };
        let cells = graph.upstream(cell).take(length).map(plain).collect();
        Self { cells, filters: graph.filters.labels() }
    }

    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// Whether the user put the rows in their order.
    pub fn is_sorted(&self) -> bool {
        let says_order = |cell: &Cell| {
            let words = text(cell, "text").unwrap_or_default().split_whitespace();
            (cell.is(&QUERY) || cell.is(&PIG)) && words.into_iter().any(|word| word.eq_ignore_ascii_case("order"))
        };
        let keeps_order = |cell: &Cell| {
            let category = cell.operator().map(|operator| operator.category);
            !cell.is(&SORT) && matches!(category, Some(Category::Rows | Category::Combine | Category::Output))
        };
        let ordering = self.cells.iter().find(|cell| !keeps_order(cell));
        ordering.is_some_and(|cell| cell.is(&SORT) || cell.is(&VALUES) || says_order(cell))
    }

    /// Whether anything here tells bots from people.
    pub fn minds_bots(&self) -> bool {
        let mentions = |cell: &Cell, key: &str, word: &str| {
            cell.settings.get(key).is_some_and(|value| value.to_string().to_lowercase().contains(word))
        };
        let about_bots = self.added_fields().filter(|(_, formula)| formula.to_lowercase().contains("is_bot"));
        let names = Vec::from_iter(about_bots.map(|(name, _)| name.to_lowercase()).chain(["is_bot".into()]));
        let in_setting = |cell: &Cell| {
            let given = ["where", "text", "by"].iter().filter_map(|key| cell.settings.get(*key));
            given.map(|value| value.to_string().to_lowercase()).any(|text| {
                text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                    .any(|word| names.iter().any(|name| name == word))
            })
        };
        self.cells.iter().any(|cell| in_setting(cell) || mentions(cell, "exclude", "bots"))
    }

    /// The fields that the source computes, each with its formula.
    fn added_fields(&self) -> impl Iterator<Item = (&str, &str)> {
        let fields = self.cells.last().and_then(|source| source.settings.get("fields")?.as_table());
        fields.into_iter().flatten().filter_map(|(name, formula)| Some((name.as_str(), formula.as_str()?)))
    }

    /// A condition with its formula in place of a field that it only names, such as `page_view`.
    fn spelt_out(&self, condition: &str) -> String {
        let Ok(whole) = parse(condition) else { return condition.into() };
        let parts = whole.conjuncts().into_iter().map(|part| {
            let is_named = |(name, _): &(&str, &str)| matches!(&part.form, Form::Path(steps) if steps[..] == [*name]);
            self.added_fields().find(is_named).map_or_else(|| part.to_string(), |(_, formula)| formula.into())
        });
        all_of(parts).unwrap_or_default()
    }

    /// Sentences that say what was left out.
    pub fn notes(&self, env: &Env) -> Vec<String> {
        let mut kinds: Vec<String> = Vec::new();
        let mut clauses = Vec::new();
        let mut others = Vec::new();
        for cell in self.cells.iter().rev() {
            let Some(operator) = cell.operator() else { continue };
            if operator.category == Category::Source {
                let excluded = cell.settings.get("exclude").map(|kinds| kinds.to_string().to_lowercase());
                let is_excluded = |kind: &&str| excluded.as_ref().is_some_and(|excluded| excluded.contains(kind));
                kinds.extend(["bots", "assets", "duplicates"].into_iter().filter(is_excluded).map(String::from));
            }
            let narrows = cell.is(&FILTER) || operator.charts.is_some() || operator.category == Category::Summarise;
            if let Some(condition) = text(cell, "where").filter(|_| narrows) {
                let (left_out, asked) = condition_words(&self.spelt_out(condition));
                kinds.extend(left_out.into_iter().map(String::from));
                clauses.extend(asked.into_iter().map(|clause| substitute(&clause, env).unwrap_or(clause)));
            }
            if cell.is(&TAKE) {
                let rows =
                    operator.read_settings(&cell.settings, env).ok().and_then(|settings| settings.number("rows"));
                others.extend(rows.map(|rows| format!("Only the first {}.", spelling::counted(rows, "row"))));
            }
            others.extend(cell.is(&RANDOM).then(|| "Only a random sample.".into()));
            if let Some(query) = text(cell, "text").filter(|_| cell.is(&QUERY)) {
                let words = Vec::from_iter(query.split_whitespace());
                let has_filter = words.iter().any(|word| ["where", "having", "limit"].contains(&&*word.to_lowercase()));
                others.extend(has_filter.then(|| format!("Query: {}", words.join(" "))));
            }
        }
        others.extend((!self.filters.is_empty()).then(|| format!("Filters: {}.", self.filters.join("; "))));
        kinds.sort_by_key(|kind| ["bots", "assets", "duplicates"].iter().position(|known| known == kind));
        kinds.dedup();
        let without =
            (!kinds.is_empty()).then(|| format!("Without {}.", kinds.join(" and ").replace("assets", "static assets")));
        let only = (!clauses.is_empty()).then(|| format!("Only where {}.", clauses.join("; ")));
        let filters = Vec::from_iter(without.into_iter().chain(only)).join(" ");
        Some(filters).filter(|filters| !filters.is_empty()).into_iter().chain(others).collect()
    }
}
