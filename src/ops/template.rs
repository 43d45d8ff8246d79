//! A common question that the window builds in one click, from whichever fields the rows have.

use super::Cell;
use crate::data::Schema;
use crate::expr::quote_field;

pub struct Template {
    pub title: &'static str,
    pub help: &'static str,
    /// Cells that each read the one before, or `None` if the rows lack a field that the question needs.
    pub build: fn(&TemplateInput) -> Option<Vec<Cell>>,
}

/// The rows that a template is built on.
pub struct TemplateInput<'a> {
    pub schema: &'a Schema,
    /// The events that most users have, the most first. With none, a funnel starts with steps to be filled in.
    pub events: &'a [String],
}

const URLS: &[&str] = &[
    "url",
    "uri",
    "request_uri",
    "request.uri",
    "page_url",
    "context.page.url",
    "properties.url",
    "properties.$current_url",
];

const PATHS: &[&str] = &["path", "page", "context.page.path", "properties.path", "properties.$pathname"];

impl TemplateInput<'_> {
    /// The first of these fields that the rows have, in any letter case or punctuation, as an expression.
    pub fn field(&self, names: &[&str]) -> Option<String> {
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let find = |name: &&str| self.schema.fields.iter().find(|field| letters(&field.name) == letters(name));
        names.iter().find_map(find).map(|field| quote_field(&field.name))
    }

    pub fn require(&self, roles: &[&str]) -> Option<()> {
        roles.iter().all(|role| self.schema.get(role).is_some()).then_some(())
    }

    pub fn url(&self) -> Option<String> {
        self.field(URLS)
    }

    pub fn path(&self) -> Option<String> {
        self.field(PATHS).or_else(|| Some(format!("url_path({})", self.url()?)))
    }

    /// What names a visitor who has not logged in, where that is not already the user.
    pub fn device(&self) -> Option<String> {
        self.field(&["anonymous_id"]).filter(|_| self.field(&["user_id"]).is_some())
    }
}
