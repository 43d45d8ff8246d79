//! What a notebook does beyond reading local files, and which of that the user has agreed to.

use std::collections::HashSet;

use crate::app::outline::Outline;
use crate::expr::{self, Env};
use crate::graph::Cell;
use crate::ops::Kind;
use crate::store::url_secrets;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Runs(String),
    Writes(String),
    Contacts(String),
}

#[derive(Default)]
pub struct Consent {
    agreed: HashSet<Effect>,
    /// Each cell's own effects, in the order of the graph.
    effects: Vec<Vec<Effect>>,
}

impl Consent {
    pub fn collect_effects(&mut self, outline: &Outline, env: &Env) {
        self.effects = outline.graph.cells.iter().map(|cell| effects(cell, env)).collect();
    }

    pub fn agree(&mut self, effects: Vec<Effect>) {
        self.agreed.extend(effects);
    }

    /// What showing these cells, or delivering their sinks too, would do that the user has not agreed to.
    pub fn missing(&self, outline: &Outline, cells: &[usize], delivers: bool) -> Vec<Effect> {
        let upstream = outline.upstream(cells.iter().copied());
        let mut missing = Vec::new();
        for (index, effects) in self.effects.iter().enumerate().filter(|(index, _)| upstream[*index]) {
            let applies = |effect: &&Effect| !matches!(effect, Effect::Writes(_)) || delivers && cells.contains(&index);
            for effect in effects.iter().filter(applies).filter(|effect| !self.agreed.contains(effect)) {
                if !missing.contains(effect) {
                    missing.push(effect.clone());
                }
            }
        }
        missing
    }

    /// For each cell, whether its rows come through a command.
    pub fn behind_commands(&self, outline: &Outline) -> Vec<bool> {
        self.behind(outline, |effect| matches!(effect, Effect::Runs(_)))
    }

    /// For each cell, whether even checking it would contact a host that the user has not allowed.
    pub fn behind_hosts(&self, outline: &Outline) -> Vec<bool> {
        self.behind(outline, |effect| matches!(effect, Effect::Contacts(_)) && !self.agreed.contains(effect))
    }

    pub fn covers_every_command(&self) -> bool {
        self.effects.iter().flatten().all(|effect| !matches!(effect, Effect::Runs(_)) || self.agreed.contains(effect))
    }

    fn behind(&self, outline: &Outline, holds: impl Fn(&Effect) -> bool) -> Vec<bool> {
        outline.downstream((0..self.effects.len()).filter(|index| self.effects[*index].iter().any(&holds)))
    }
}

pub fn effects(cell: &Cell, env: &Env) -> Vec<Effect> {
    let mut effects = Vec::new();
    for setting in cell.operator().map_or(&[][..], |operator| operator.settings) {
        let Some(value) = cell.settings.get(setting.key) else { continue };
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let kind = if let Kind::List(kind) = setting.kind { *kind } else { setting.kind };
        for text in items.iter().map(|item| item.as_str().map_or_else(|| item.to_string(), String::from)) {
            let text = expr::substitute(&text, env).unwrap_or(text);
            match kind {
                Kind::Command => effects.push(Effect::Runs(text)),
                Kind::InputPath => effects.extend(bucket(&text)),
                Kind::OutputPath => {
                    effects.extend(bucket(&text).into_iter().chain([Effect::Writes(url_secrets::hide(&text))]))
                }
                Kind::Pig => effects.extend(script_effects(&text, env)),
                _ => {}
            }
        }
    }
    effects
}

fn bucket(path: &str) -> Option<Effect> {
    let path = url_secrets::hide(path.trim());
    let (scheme, rest) = path.split_once("://")?;
    Some(Effect::Contacts(format!("{scheme}://{}", rest.split(['/', '?']).next()?)))
}

/// A script can put its paths and commands together from pieces, so the user agrees to its whole text.
fn script_effects(script: &str, env: &Env) -> Vec<Effect> {
    let used = env.params.iter().filter(|(name, _)| script.contains(*name));
    let text = used.fold(script.to_owned(), |text, (name, value)| format!("{text}\n-- {name} = {value}"));
    let quoted = text.split(['\'', ' ']).filter_map(bucket);
    let commands = text.contains('`').then(|| Effect::Runs(text.clone()));
    let stores = text.to_lowercase().contains("store").then(|| Effect::Writes(text.clone()));
    quoted.chain(commands).chain(stores).collect()
}
