//! A common question that the window builds in one click, and what all such questions mean by a user, a bot and a page
//! view.

use super::Cell;
use crate::data::{Field, Schema, Type};
use crate::expr::{quote_field, quote_text};

pub struct Template {
    pub title: &'static str,
    pub help: &'static str,
    /// Cells that each read the one before, or `None` if the rows lack a field that the question needs.
    pub build: fn(&TemplateInput) -> Option<Vec<Cell>>,
}

/// The rows that a template is built on.
pub struct TemplateInput<'a> {
    pub schema: &'a Schema,
    /// The members of the objects among its fields. Each has its expression for a name.
    pub members: Vec<Field>,
    /// The events that most users have, the most first.
    pub events: &'a [String],
    /// The events that most users have one after another.
    pub funnel_steps: &'a [String],
    /// The fields that no sampled row has a value for, such as the referrer in a log that records none.
    pub empty_fields: Vec<&'a str>,
    /// The site whose log it is, if its referrers show that.
    pub own_host: Option<&'a str>,
    /// The sampled events that have an amount.
    pub events_with_amounts: &'a [String],
    /// The sign that its amounts are written with.
    pub currency: Option<char>,
    /// How many days it covers, if that is known.
    pub days: Option<i64>,
    /// Whether its times are more than dates.
    pub has_hours: bool,
}

const URLS: &[&str] = &[
    "url",
    "uri",
    "request_uri",
    "request.uri",
    "page_url",
    "page_location",
    "context.page.url",
    "properties.url",
    "properties.$current_url",
];
const PATHS: &[&str] = &["path", "page", "page_path", "context.page.path", "properties.path", "properties.$pathname"];
const AGENTS: &[&str] = &["agent", "user_agent", "http_user_agent", "ua", "raw_user_agent", "context.user_agent"];
const REFERRERS: &[&str] = &[
    "referer",
    "referrer",
    "http_referer",
    "page_referrer",
    "context.page.referrer",
    "properties.$referrer",
    "referring_domain",
];
const STATUSES: &[&str] = &["status", "status_code", "http_status", "response_code", "response_status", "response"];
const METHODS: &[&str] = &["method", "request_method", "http_method", "verb"];
const PRICES: &[&str] = &["price", "unit_price", "properties.price"];
const AMOUNTS: &[&str] = &[
    "revenue",
    "properties.revenue",
    "event_properties.revenue",
    "ecommerce.purchase_revenue",
    "amount",
    "properties.amount",
    "total_amount",
    "amount_paid",
    "order_total",
    "total_price",
    "total_charges",
    "sales",
    "total",
];
/// Parts of the names of events and fields that stand for money earned.
#[rustfmt::skip]
const SALES: &[&str] = &[
    "revenue", "pay", "paid", "purchase", "order", "checkout", "charge", "subscri", "renew", "sale", "sold", "buy",
    "bought", "transaction", "invoice", "bill", "book", "donat", "upgrade",
];
const SIGN_UPS: &[&str] =
    &["signup", "signed_up", "user_signed_up", "register", "registered", "registration", "account_created"];
const PAGE_EVENTS: &[&str] = &["page", "page_view", "page_viewed", "page_visit", "view_page", "viewed_page"];

/// Whether a field's name says that it is money.
pub fn is_amount(name: &str) -> bool {
    AMOUNTS.iter().chain(PRICES).any(|own| is_alike(own, name))
}

/// Whether two names differ only in letter case and punctuation.
fn is_alike(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    letters(one) == letters(other)
}

/// An expression for the values of both.
fn side_by_side(one: Option<String>, other: Option<String>) -> Option<String> {
    match (one, other) {
        (Some(one), Some(other)) => Some(format!("concat({one}, ' ', {other})")),
        (one, other) => one.or(other),
    }
}

impl<'a> TemplateInput<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        Self {
            schema,
            members: Vec::new(),
            events: &[],
            funnel_steps: &[],
            empty_fields: Vec::new(),
            own_host: None,
            events_with_amounts: &[],
            currency: None,
            days: None,
            has_hours: false,
        }
    }

    fn field_where(&self, names: &[&str], suits: fn(&Field) -> bool) -> Option<String> {
        names.iter().find_map(|name| {
            let fits = |field: &&Field| is_alike(&field.name, name) && suits(field);
            let own = self.schema.fields.iter().find(fits).map(|field| quote_field(&field.name));
            own.or_else(|| Some(self.members.iter().find(fits)?.name.clone()))
        })
    }

    /// The first of these fields that the rows have, in any letter case or punctuation, as an expression.
    pub fn field(&self, names: &[&str]) -> Option<String> {
        self.field_where(names, |_| true)
    }

    /// The same, among the fields that hold numbers.
    pub fn number_field(&self, names: &[&str]) -> Option<String> {
        self.field_where(names, Field::holds_numbers)
    }

    /// The first sampled event that has one of these names, in any letter case or punctuation.
    pub fn event(&self, names: &[&str]) -> Option<&'a String> {
        self.events.iter().find(|event| !event.starts_with('/') && names.iter().any(|name| is_alike(event, name)))
    }

    pub fn sign_up(&self) -> Option<&'a String> {
        self.event(SIGN_UPS)
    }

    pub fn require(&self, roles: &[&str]) -> Option<()> {
        roles.iter().all(|role| self.schema.has_role(role)).then_some(())
    }

    pub fn url(&self) -> Option<String> {
        self.field(URLS)
    }

    pub fn path(&self) -> Option<String> {
        let named = self.field_where(PATHS, |field| !field.holds_numbers());
        named.or_else(|| Some(format!("url_path({})", self.url()?)))
    }

    pub fn agent(&self) -> Option<String> {
        self.field_where(AGENTS, |field| field.ty == Type::Text && !field.holds_numbers())
            .filter(|it| self.is_filled(it))
    }

    pub fn referrer(&self) -> Option<String> {
        self.field_where(REFERRERS, |field| !field.holds_numbers()).filter(|it| self.is_filled(it))
    }

    fn is_filled(&self, field: &str) -> bool {
        !self.empty_fields.contains(&field)
    }

    /// An HTTP status. A `status` that holds words, or that no URL goes with, is something else.
    pub fn status(&self) -> Option<String> {
        let is_request = self.path().or_else(|| self.field(METHODS)).is_some();
        self.number_field(if is_request { STATUSES } else { &STATUSES[..5] })
    }

    /// What a row earned.
    pub fn amount(&self) -> Option<String> {
        self.number_field(AMOUNTS).or_else(|| {
            let price = self.number_field(PRICES)?;
            let quantity = self.number_field(&["quantity", "qty", "properties.quantity"]);
            Some(quantity.map_or_else(|| price.clone(), |quantity| format!("{price} * coalesce({quantity}, 1)")))
        })
    }

    /// Whether the amount is known to be earned, as the price of what was put in a cart is not.
    pub fn is_revenue(&self) -> bool {
        let is_sale = |name: &String| SALES.iter().any(|stem| name.to_lowercase().contains(stem));
        self.events_with_amounts.is_empty() || self.events_with_amounts.iter().chain(&self.amount()).any(is_sale)
    }

    /// Whether the event is only the page that a row is about, and so no kind of event.
    pub fn has_pages_for_events(&self) -> bool {
        let is_page = |field: &&Field| PATHS.iter().chain(URLS).any(|name| is_alike(&field.name, name));
        let mut pages = self.schema.fields.iter().filter(is_page);
        self.schema.get("event").is_some_and(|event| pages.any(|page| page.column == event.column))
    }

    pub fn currency_field(&self) -> Option<String> {
        self.field(&["currency", "currency_code", "properties.currency", "event_properties.currency"])
    }

    /// What tells payments from refunds, failed payments and other events with an amount, which a total must keep apart.
    pub fn payment_state(&self) -> Option<String> {
        let has_refunds = self.events.iter().any(|event| event.to_lowercase().contains("refund"));
        let event = (has_refunds || self.events_with_amounts.len() > 1).then(|| "event".into());
        let state = self.field(&["payment_status", "order_status", "financial_status", "status"]);
        side_by_side(event, state.filter(|_| self.status().is_none()))
    }

    /// What amounts must be broken down by for a total to mean something.
    pub fn kept_apart(&self) -> Option<String> {
        side_by_side(self.payment_state(), self.currency_field().map(|currency| format!("upper({currency})")))
    }

    /// Where a visitor came from.
    pub fn source(&self) -> Option<String> {
        let own_host = self.own_host.map(quote_text).or_else(|| self.field(&["vhost"])).or_else(|| self.url());
        let own_host = own_host.map(|host| format!(", {host}")).unwrap_or_default();
        Some(format!("referrer_source({}{own_host})", self.referrer()?))
    }

    /// What names a visitor who has not logged in, where that is not already the user.
    pub fn device(&self) -> Option<String> {
        self.device_and_login().map(|(device, _)| device)
    }

    fn device_and_login(&self) -> Option<(String, String)> {
        self.field(&["anonymous_id"]).zip(self.field(&["user_id"])).or_else(|| {
            // Mixpanel's and PostHog's id is the device's until a login. A person's id has joined the two already.
            let id = self.field(&["distinct_id", "properties.distinct_id"]);
            let id = id.filter(|_| self.field(&["person_id"]).is_none_or(|person| !self.is_filled(&person)))?;
            let device = self.field(&["device_id", "properties.device_id"])?;
            let login = format!("nullif(replace(clean_id({id}), '$device:', ''), coalesce(clean_id({device}), ''))");
            Some((format!("clean_id({device})"), login))
        })
    }

    /// Whether the rows are a web server's requests.
    pub fn is_web(&self) -> bool {
        self.path().is_some() && self.status().is_some()
    }

    /// The condition that no bot made a row, if the rows can tell.
    pub fn is_person(&self) -> Option<String> {
        Some(format!("NOT is_bot({})", self.agent()?))
    }

    /// The condition that a row is a page view: a GET answered 2xx or 304, by no bot, for no asset. Among a product's
    /// events, it is the event that is named so.
    pub fn page_view(&self) -> Option<String> {
        let conditions = [
            self.field(METHODS).filter(|_| self.is_web()).map(|method| format!("{method} = 'GET'")),
            self.status().map(|status| format!("({status} BETWEEN 200 AND 299 OR {status} = 304)")),
            self.event(PAGE_EVENTS).map(|event| format!("event = {}", quote_text(event))),
            Some(format!("NOT is_asset({})", self.path()?)),
            self.is_person(),
        ];
        Some(Vec::from_iter(conditions.into_iter().flatten()).join(" AND "))
    }

    /// The condition that a row shows a person to be active: in a web server's log, that it is a page view.
    pub fn activity(&self) -> Option<String> {
        if self.is_web() { self.page_view() } else { self.is_person() }
    }

    /// The cell that makes one user of a visitor before and after they log in. A notebook's questions share it.
    pub fn identity(&self) -> Option<Cell> {
        self.require(&["time"])?;
        let (device, login) = self.device_and_login()?;
        Some(Cell::new("people", "attribute").with("device", device).with("login", login))
    }

    /// Cells that count people: the identity comes first, and the first of `cells` keeps only their activity.
    pub fn about_people(&self, cells: Vec<Cell>) -> Vec<Cell> {
        self.narrowed(self.activity(), cells)
    }

    /// The identity, then `cells`, of which the first gets `condition` beside its own `where`.
    pub fn narrowed(&self, condition: Option<String>, mut cells: Vec<Cell>) -> Vec<Cell> {
        if let Some((first, condition)) = cells.first_mut().zip(condition) {
            let own = first.settings.get("where").and_then(toml::Value::as_str).map(|own| format!("({own}) AND "));
            first.settings.insert("where".into(), (own.unwrap_or_default() + &condition).into());
        }
        self.identity().into_iter().chain(cells).collect()
    }

    /// To start a question about every request, even where the source leaves out bots or assets.
    pub fn every_request() -> Cell {
        Cell::new("all_requests", "read")
    }

    /// A segment by day, or by hour where days would make a chart of one or two points.
    pub fn over_time(&self, id: &str) -> Cell {
        let mut cell = Cell::new(id, "segment").with("partial", "mark");
        cell.settings.extend((self.days == Some(0) && self.has_hours).then(|| ("step".into(), "1 hour".into())));
        cell
    }

    /// A period of which the data has enough to compare, and not too many.
    pub fn period(&self) -> &'static str {
        match self.days {
            Some(..14) => "1 day",
            Some(280..) => "1 month",
            _ => "1 week",
        }
    }
}
