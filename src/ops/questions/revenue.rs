//! What was earned. Bots stay in, since a payment is often reported by a program.

use super::ranked;
use crate::data::{DAY, Interval};
use crate::ops::{Cell, Template, TemplateInput};

pub const QUESTIONS: &[Template] = &[
    Template { title: "Revenue", help: "The total amount in each period.", build: revenue },
    Template { title: "Revenue by country", help: "The total amount from each country.", build: revenue_by_country },
    Template {
        title: "Revenue per customer",
        help: "What each period's new customers have paid so far, and a projection.",
        build: revenue_per_customer,
    },
];

const COUNTRIES: &[&str] = &[
    "country",
    "country_code",
    "billing_country",
    "properties.country",
    "context.location.country",
    "properties.$geoip_country_code",
];

fn money(input: &TemplateInput, column: &str) -> toml::Table {
    let format = format!("money {}", String::from_iter(input.currency));
    toml::Table::from_iter([(column.into(), format.trim_end().into())])
}

fn revenue(input: &TemplateInput) -> Option<Vec<Cell>> {
    input.require(&["time"])?;
    let amount = input.amount()?;
    let mut cell = Cell::new("revenue", "segment").with("measure", format!("sum({amount}) AS revenue"));
    if let Some(group) = input.kept_apart() {
        cell = cell.with("where", format!("{amount} IS NOT NULL")).with("by", group);
    }
    Some(vec![cell.with("step", input.period()).with("partial", "mark").with("formats", money(input, "value"))])
}

fn revenue_by_country(input: &TemplateInput) -> Option<Vec<Cell>> {
    let amount = input.amount()?;
    let country = input.field(COUNTRIES)?;
    let group = input.kept_apart();
    let mut last = ranked("revenue_by_country", "revenue");
    last.settings.extend(group.is_none().then(|| ("totals".into(), vec!["revenue"].into())));
    let sums = Cell::new("by_country", "aggregate").with("by", Vec::from_iter([country].into_iter().chain(group)));
    Some(vec![
        Cell::new("paid", "filter").with("where", format!("{amount} IS NOT NULL")),
        sums.with("compute", vec![format!("sum({amount}) AS revenue")]).with("formats", money(input, "revenue")),
        last,
    ])
}

/// A customer's group is that of their first payment, which can keep currencies apart but not refunds.
fn revenue_per_customer(input: &TemplateInput) -> Option<Vec<Cell>> {
    input.require(&["time", "user"]).filter(|()| input.payment_state().is_none())?;
    let amount = input.amount()?;
    let mut cell = Cell::new("revenue_per_customer", "retention").with("return", "*").with("step", input.period());
    cell = cell.with("measure", format!("sum({amount}) AS revenue")).with("cumulative", true).with("rates", true);
    cell.settings.extend(input.currency_field().map(|currency| ("by".into(), currency.into())));
    let length = input.period().parse::<Interval>().ok()?.elapsed() / DAY;
    let periods = input.days.map(|days| days / length).filter(|periods| *periods >= 6);
    cell.settings.extend(periods.map(|periods| ("project".into(), (2 * periods).into())));
    Some(input.narrowed(Some(format!("{amount} IS NOT NULL")), vec![cell.with("partial", "mark")]))
}
