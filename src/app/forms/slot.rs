//! What every control is given.

use super::FormContext;
use crate::ops::Setting;

/// What a control is for: a setting, or one item of it.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    /// What a screen reader calls it.
    pub name: &'a str,
    /// What it means while it is empty.
    pub default: &'a str,
    /// What it shows while it is empty and has no default.
    pub unset: &'a str,
    pub context: &'a FormContext<'a>,
}

impl<'a> Slot<'a> {
    pub fn of(setting: &'a Setting, context: &'a FormContext<'a>) -> Self {
        let default = setting.default.unwrap_or_default();
        Self { name: setting.label, default, unset: setting.unset.unwrap_or_default(), context }
    }

    /// The name of one of several controls that share the slot.
    pub fn part(&self, part: &str) -> String {
        format!("{}: {part}", self.name)
    }

    pub fn or_default<'t>(&'t self, text: &'t str) -> &'t str {
        if text.is_empty() { self.default } else { text }
    }
}
