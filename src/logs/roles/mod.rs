//! Roles: which fields are the time, the user and the event, by their names and by their values in a sample.

mod address;
mod names;
mod sample;
mod time;
mod user;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use names::rank;
pub use sample::Sample;
pub use time::looks_like_time;

use super::fields::SampledField;
use super::format::{Caveat, Format, parents};
use crate::data::{Error, Looks, Remedy, Result, Type, Warning};
use crate::expr::quote_field;
use sample::{Evaluator, Values};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Role {
    pub expression: String,
    /// Why it was taken.
    pub evidence: String,
    /// What to tell every question that uses it, if another choice is plausible and answers differently.
    pub doubt: Option<Warning>,
    /// The other expressions that could play it, best first.
    pub others: Vec<String>,
    /// The records that would show the choice to be wrong.
    pub(crate) caveat: Option<Caveat>,
    /// Whether names alone lead to it, and its values need no cleaning.
    pub(super) is_plain: bool,
}

/// What the sample says of the fields that have a part to play.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Roles {
    pub chosen: BTreeMap<String, Role>,
    /// By what `exclude` can leave out, the expression that shows such records.
    pub telltales: BTreeMap<String, String>,
}

impl Roles {
    pub fn of(sample: &Sample, format: &Format) -> Result<Self> {
        let evaluator = &mut Evaluator::new(sample, format);
        let (user, users) = user::choose(evaluator)?.unzip();
        let chosen = [("time", time::choose(evaluator, users.as_ref())?), ("user", user), ("event", event(evaluator)?)];
        let mut telltales = BTreeMap::new();
        for kind in ["bots", "assets"] {
            let named = evaluator.named(kind).into_iter().map(|named| named.expression);
            telltales.extend(first_present(evaluator, named)?.map(|expression| (kind.into(), expression)));
        }
        telltales.extend(event_id(evaluator)?.map(|expression| ("duplicates".into(), expression)));
        let chosen = chosen.into_iter().filter_map(|(name, role)| Some((name.into(), role?))).collect();
        Ok(Self { chosen, telltales })
    }
}

/// An expression that could play a role.
#[derive(Clone)]
struct Candidate {
    expression: String,
    /// The name that suggests it, if any does.
    name: String,
    reason: &'static str,
    values: Values,
}

const BY_FORMAT: &str = "the format says so";
const BY_NAME: &str = "it has a usual name";

impl Candidate {
    fn of(evaluator: &mut Evaluator, expression: &str, name: &str, reason: &'static str) -> Result<Option<Self>> {
        let values = evaluator.values(expression)?;
        // An object is no value of a role, though one of its members may be.
        let values = values.filter(|values| !values.mostly(|value| value.starts_with("{\"")));
        Ok(values.map(|values| Self { expression: expression.into(), name: name.into(), reason, values }))
    }

    fn into_role(self, all: &[Self]) -> Role {
        let mut others: Vec<String> = Vec::new();
        for other in all.iter().filter(|other| other.expression != self.expression) {
            others.extend((!others.contains(&other.expression)).then(|| other.expression.clone()));
        }
        let fill = percent(self.values.fill());
        let distinct = self.values.distinct();
        let plural = if distinct == 1 { "" } else { "s" };
        Role {
            evidence: format!(
                "{}; in a sample of {}, {fill} have it, with {distinct} value{plural}",
                self.reason,
                self.values.texts.len()
            ),
            is_plain: [BY_FORMAT, BY_NAME].contains(&self.reason) && all[0].expression == self.expression,
            expression: self.expression,
            others,
            ..Role::default()
        }
    }
}

/// The candidates of a list that a format gives. One that only reads keys that the sample lacks is none.
fn defined(evaluator: &mut Evaluator, expressions: &[String], reason: &'static str) -> Result<Vec<Candidate>> {
    let mut candidates = Vec::new();
    for expression in expressions {
        let Some(candidate) = Candidate::of(evaluator, expression, expression, reason)? else { continue };
        let is_optional = |name: &String| evaluator.format.optional.contains(name);
        if candidate.values.fill() > 0.0 || !parents(expression)?.iter().all(is_optional) {
            candidates.push(candidate);
        }
    }
    Ok(candidates)
}

/// What the format itself says of a role: `None` if that leaves it to be detected.
fn by_format(evaluator: &mut Evaluator, role: &str) -> Result<Option<Vec<Candidate>>> {
    let Some(expressions) = evaluator.format.roles.get(role) else { return Ok(None) };
    let candidates = defined(evaluator, expressions.all(), BY_FORMAT)?;
    Ok((expressions.all().is_empty() || !candidates.is_empty()).then_some(candidates))
}

fn by_wrapper(evaluator: &mut Evaluator, role: &str) -> Result<Vec<Candidate>> {
    let expressions = evaluator.format.outer_roles.get(role).map_or(&[][..], Vec::as_slice);
    defined(evaluator, expressions, "the wrapper gives it")
}

/// Where getting values is costly, a name is enough if it has no rival, or is the role's own.
fn by_name_alone(evaluator: &Evaluator, role: &str, has_rival: bool) -> Option<Role> {
    let named = evaluator.named(role);
    let first = named.first().filter(|first| first.name == role || named.len() == 1 && !has_rival)?;
    let others = named[1..].iter().map(|other| other.expression.clone()).collect();
    let role = Role {
        expression: first.expression.clone(),
        evidence: BY_NAME.into(),
        others,
        is_plain: true,
        ..Role::default()
    };
    (evaluator.sample.is_costly && evaluator.format.roles.is_empty()).then_some(role)
}

fn event(evaluator: &mut Evaluator) -> Result<Option<Role>> {
    if let Some(role) = by_name_alone(evaluator, "event", false) {
        return Ok(Some(role));
    }
    let mut candidates = Vec::new();
    if let Some(defined) = by_format(evaluator, "event")? {
        candidates = defined;
    } else {
        // `properties.url` or `user.type` may be anything.
        let is_telling = |name: &str| names::ranks_by("event", name, "event_action");
        let has_message = !evaluator.named("messages").is_empty();
        let levels = evaluator.named("levels").into_iter().filter(|_| has_message);
        for named in evaluator
            .named("event")
            .into_iter()
            .filter(|named| !named.is_inner || is_telling(&named.name))
            .chain(levels)
        {
            candidates.extend(Candidate::of(evaluator, &named.expression, &named.name, BY_NAME)?);
        }
        candidates.retain(|candidate| candidate.values.fill() > 0.0 || rank("levels", &candidate.name).is_none());
        let telling = candidates.iter().take_while(|candidate| is_telling(&candidate.name)).count();
        candidates.splice(telling..telling, by_wrapper(evaluator, "event")?);
    }
    let chosen = candidates.iter().find(|candidate| candidate.values.fill() > 0.0).or(candidates.first());
    Ok(chosen.map(|chosen| merge_spellings(chosen, &candidates).into_role(&candidates)))
}

/// `userId` and `user_id` are one field, if no record has both.
fn merge_spellings(chosen: &Candidate, all: &[Candidate]) -> Candidate {
    let mut merged = chosen.clone();
    for other in all.iter().filter(|other| names::folded(&other.name) == names::folded(&chosen.name)) {
        let mut pairs = merged.values.texts.iter().zip(&other.values.texts);
        if other.values.fill() > 0.0 && !pairs.any(|(own, others)| own.is_some() && others.is_some()) {
            merged = merged.or(other, "its name is spelled in several ways");
        }
    }
    merged
}

impl Candidate {
    /// This one's value, or else the other's.
    fn or(&self, other: &Self, reason: &'static str) -> Self {
        let pairs = self.values.texts.iter().zip(&other.values.texts);
        let texts = pairs.map(|(own, others)| own.clone().or_else(|| others.clone())).collect();
        let expression = format!("coalesce({}, {})", self.expression, other.expression);
        Self { expression, name: self.name.clone(), reason, values: Values { texts, ..self.values } }
    }
}

/// The id that two copies of one event share.
fn event_id(evaluator: &mut Evaluator) -> Result<Option<String>> {
    if let Some(id) = first_present(evaluator, evaluator.format.id.all().iter().cloned())? {
        return Ok(Some(id));
    }
    for named in evaluator.named("duplicates") {
        // In some logs an `event_id` is the kind of event.
        let is_unique = |ids: &Values| ids.fill() > 0.9 && 2 * ids.distinct() > ids.texts.len();
        if evaluator.values(&named.expression)?.is_some_and(|ids| is_unique(&ids) && ids.mostly(|id| id.len() > 8)) {
            return Ok(Some(named.expression));
        }
    }
    Ok(None)
}

fn first_present(evaluator: &mut Evaluator, expressions: impl Iterator<Item = String>) -> Result<Option<String>> {
    for expression in expressions {
        let is_field = evaluator.sample.fields.iter().any(|field| quote_field(&field.name) == expression);
        if is_field || evaluator.values(&expression)?.is_some() {
            return Ok(Some(expression));
        }
    }
    Ok(None)
}

fn percent(share: f64) -> String {
    match share {
        0.0 => "none".into(),
        1.0 => "all".into(),
        _ => format!("{:.0}%", (100.0 * share).clamp(1.0, 99.0)),
    }
}

/// A warning about a role, which offers `other` for it.
pub fn role_doubt(text: String, role: &str, other: &str) -> Warning {
    let advice = format!("to take `{other}` instead, set `{role}` to it in the read cell, or pass --{role}");
    let remedy = Remedy::set(format!("Use {} as the {role}", other.replace('`', "")), &[(role, other)]);
    advised(text, &advice).with_remedy(remedy)
}

/// A name with a space brings backticks of its own into a message that puts some around it.
fn advised(text: String, advice: &str) -> Warning {
    Warning::new(text.replace("``", "`")).with_advice(advice.replace("``", "`"))
}

/// What to tell a question that needs a role that none of `fields` plays.
pub fn undetected(role: &str, file: &str, fields: &[SampledField]) -> Error {
    let is_time =
        |field: &&SampledField| matches!(field.ty, Type::Time | Type::Date) || field.reading.looks == Looks::Time;
    let is_clock = |field: &&SampledField| field.commonest.first().is_some_and(|value| time::is_clock(value));
    if let Some(clock) =
        fields.iter().find(is_clock).filter(|_| role == "time" && !fields.iter().any(|field| is_time(&field)))
    {
        let example = format!("'2026-01-05 ' || {}", quote_field(&clock.name));
        return Error::usage(format!("{file} has times of day, but no dates"))
            .with_help(format!("if it is of one day, set `time` in the read cell, or pass --time, as in {example}"));
    }
    let times: Vec<&SampledField> = fields.iter().filter(|field| role == "time" && is_time(field)).collect();
    let likely = if times.is_empty() { fields.iter().collect() } else { times };
    let names: Vec<String> = likely.iter().take(30).map(|field| quote_field(&field.name)).collect();
    let error = Error::usage(format!("no field of {file} was recognised as the {role}"))
        .with_help(format!("set `{role}` in the read cell, or pass --{role}, to one of: {}", names.join(", ")));
    let remedy = |name: &String| Remedy::set(format!("Use {} as the {role}", name.replace('`', "")), &[(role, name)]);
    names.iter().map(remedy).fold(error, Error::with_remedy)
}
