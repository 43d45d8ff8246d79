//! What was earned. Bots stay in, since a payment is often reported by a program.

use super::ranked;
use crate::ops::{Cell, Template, TemplateInput};

pub const QUESTIONS: &[Template] = &[
    Template { title: "Revenue", help: "The total amount in each period.", build: revenue },
    Template { title: "Revenue by country", help: "The total amount from each country.", build: revenue_by_country },
];

fn money(input: &TemplateInput, column: &str) -> toml::Table {
    let format = format!("money {}", String::from_iter(input.currency));
    toml::Table::from_iter([(column.into(), format.trim_end().into())])
}

/// What must be kept apart for a total to mean something: currencies, and refunds or failed payments.
fn kept_apart(input: &TemplateInput) -> Option<String> {
    let has_refunds = input.events.iter().any(|event| event.to_lowercase().contains("refund"));
    let state = || input.field(&["payment_status", "order_status", "financial_status", "status"]);
    let currency = input.field(&["currency", "currency_code", "properties.currency"]);
    currency.or_else(|| has_refunds.then(|| "event".into())).or_else(|| state().filter(|_| input.status().is_none()))
}

fn revenue(input: &TemplateInput) -> Option<Vec<Cell>> {
    input.require(&["time"])?;
    let amount = input.amount()?;
    let mut cell = Cell::new("revenue", "segment").with("measure", format!("sum({amount}) AS revenue"));
    if let Some(group) = kept_apart(input) {
        cell = cell.with("where", format!("{amount} IS NOT NULL")).with("by", group);
    }
    Some(vec![cell.with("step", input.period()).with("partial", "mark").with("formats", money(input, "value"))])
}

fn revenue_by_country(input: &TemplateInput) -> Option<Vec<Cell>> {
    let amount = input.amount()?;
    let country = input.field(&["country", "country_code", "billing_country", "properties.country"])?;
    let group = kept_apart(input);
    let mut last = ranked("revenue_by_country", "revenue");
    last.settings.extend(group.is_none().then(|| ("totals".into(), vec!["revenue"].into())));
    let sums = Cell::new("by_country", "aggregate").with("by", Vec::from_iter([country].into_iter().chain(group)));
    Some(vec![
        Cell::new("paid", "filter").with("where", format!("{amount} IS NOT NULL")),
        sums.with("compute", vec![format!("sum({amount}) AS revenue")]).with("formats", money(input, "revenue")),
        last,
    ])
}
