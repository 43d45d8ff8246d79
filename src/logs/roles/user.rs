//! Which field is the user.

use std::collections::{BTreeSet, HashSet};

use super::sample::{Evaluator, Values};
use super::{
    BY_NAME, Candidate, Role, address, advised, by_format, by_name_alone, by_wrapper, merge_spellings, names, percent,
    rank, role_doubt,
};
use crate::data::{Result, Warning, parse_address};
use crate::expr::{quote_field, quote_text};
use crate::logs::fields::{SampledField, path_expression};
use crate::logs::format::Caveat;

/// A field that no more of the records have gives way to one that nearly all have.
const SPARSE: f64 = 1.0 / 3.0;
const NEARLY_ALL: f64 = 0.9;

/// The role, and its values.
pub(super) fn choose(evaluator: &mut Evaluator) -> Result<Option<(Role, Values)>> {
    let is_address = evaluator.named("user").first().is_some_and(|named| rank("addresses", &named.name).is_some());
    if let Some(role) = by_name_alone(evaluator, "user", is_address) {
        return Ok(Some((role, Values::default())));
    }
    let mut all = match by_format(evaluator, "user")? {
        Some(defined) => defined,
        None => detected(evaluator)?,
    };
    let mut was_clean = true;
    for candidate in &mut all {
        was_clean &= spell_one_way(evaluator, candidate)?;
    }
    let Some(first) = all.iter().find(|candidate| candidate.values.fill() > 0.0).or(all.first()) else {
        return Ok(None);
    };
    let (mut chosen, mut doubt) = weigh(merge_spellings(first, &all), &all);
    // The first records may all be anonymous.
    let mut caveat = (all[0].values.fill() == 0.0 && chosen.values.fill() > 0.0).then(|| Caveat {
        when: format!("clean_id({}) IS NOT NULL", all[0].expression),
        say: format!(
            "with `{}`, which the first records lack, so that the user is `{}`",
            all[0].expression, chosen.expression
        ),
        instead: Some(all[0].expression.clone()),
        role: None,
    });
    if holds_addresses(&chosen) {
        let direct = chosen.expression.clone();
        let proxy_doubt;
        (chosen, proxy_doubt) = address::behind_proxy(evaluator, chosen, &mut all)?;
        if proxy_doubt.is_none() && chosen.expression == direct {
            caveat = caveat.or_else(|| address::later_proxy(evaluator, &direct));
        }
        doubt = proxy_doubt.or(doubt);
    }
    let values = chosen.values.clone();
    let role = chosen.into_role(&all);
    Ok(Some((Role { doubt, caveat, is_plain: role.is_plain && was_clean, ..role }, values)))
}

fn holds_addresses(candidate: &Candidate) -> bool {
    candidate.values.mostly(|value| parse_address(value).is_some())
}

/// Whether it is more likely whose log it is, such as a host or a cloud account, than who did each thing.
fn is_owner(candidate: &Candidate) -> bool {
    const FEWEST_RECORDS: usize = 8;
    let is_person = names::ranks_by("user", &candidate.name, "user_name") && !candidate.name.starts_with('_');
    let values = &candidate.values;
    !is_person && values.distinct() == 1 && values.filled().count() >= FEWEST_RECORDS && !holds_addresses(candidate)
}

fn is_email(text: &str) -> bool {
    text.split_once('@')
        .is_some_and(|(name, host)| !name.is_empty() && host.contains('.') && !text.contains([' ', '/']))
}

fn detected(evaluator: &mut Evaluator) -> Result<Vec<Candidate>> {
    let mut named = evaluator.named("user");
    // Mixpanel counts by this one, whatever other ids an event carries. Any id is better than an address.
    named.sort_by_key(|named| (named.expression != "properties.distinct_id", rank("addresses", &named.name).is_some()));
    let mut all = Vec::new();
    for named in named {
        all.extend(Candidate::of(evaluator, &named.expression, &named.name, BY_NAME)?);
    }
    let ids = all.iter().take_while(|candidate| rank("addresses", &candidate.name).is_none()).count();
    all.splice(ids..ids, in_messages(evaluator)?);
    if ids == 0 {
        all.splice(..0, by_last_words(evaluator)?);
    }
    if all.iter().all(|candidate| candidate.values.fill() == 0.0 || is_owner(candidate)) {
        all.extend(by_values(evaluator)?);
    }
    if all.is_empty() && evaluator.sample.field("context").is_some() {
        let beside_time =
            Candidate::of(evaluator, "find_address(context)", "ip", "it is an IP address beside the time")?;
        all.extend(beside_time.filter(|found| found.values.fill() >= NEARLY_ALL && found.values.distinct() > 1));
    }
    all.extend(by_wrapper(evaluator, "user")?);
    Ok(all)
}

/// Each field and member, with its expression.
fn with_members<'a>(evaluator: &Evaluator<'a>) -> impl Iterator<Item = (String, &'a SampledField)> + use<'a> {
    let fields = evaluator.sample.fields.iter().map(|field| (quote_field(&field.name), field));
    fields.chain(evaluator.sample.members.iter().map(|(path, member)| (path_expression(path), member)))
}

/// Such as `Buyer User ID`.
fn by_last_words(evaluator: &mut Evaluator) -> Result<Vec<Candidate>> {
    let is_user = |name: &str| names::ends_in("user_endings", name) && !names::has_word("not_users", name);
    let named = Vec::from_iter(with_members(evaluator).filter(|(_, field)| is_user(&field.name)));
    let mut all = Vec::new();
    for (expression, field) in named {
        all.extend(Candidate::of(evaluator, &expression, &field.name, "its name ends as a user's does")?);
    }
    Ok(all)
}

/// Such as `user=ana` in the text of messages.
fn in_messages(evaluator: &mut Evaluator) -> Result<Vec<Candidate>> {
    const SOME: f64 = 0.1;
    let Some(field) = evaluator.named("messages").into_iter().next() else { return Ok(Vec::new()) };
    let messages = evaluator.values(&field.expression)?.unwrap_or_default();
    let is_in_key = |letter: char| letter.is_alphanumeric() || "_.-".contains(letter);
    let before_signs =
        messages.filled().flat_map(|text| text.split_inclusive('=').filter_map(|part| part.strip_suffix('=')));
    let keys: BTreeSet<&str> =
        before_signs.filter_map(|before| before.rsplit(|letter| !is_in_key(letter)).next()).collect();
    let keys: BTreeSet<_> = keys.into_iter().filter_map(|key| Some((rank("user", key)?, key))).collect();
    let mut all = Vec::new();
    for (_, key) in keys.into_iter().filter(|(_, key)| evaluator.sample.field(key).is_none()) {
        let expression = format!("key_value({}, {})", field.expression, quote_text(key));
        let candidate = Candidate::of(evaluator, &expression, key, "the messages name it")?;
        all.extend(candidate.filter(|candidate| candidate.values.fill() >= SOME));
    }
    Ok(all)
}

type Test = fn(&str) -> bool;

/// Fields of any name that hold e-mail addresses or, failing that, IP addresses.
fn by_values(evaluator: &mut Evaluator) -> Result<Vec<Candidate>> {
    let mut all = Vec::new();
    let tests: [(Test, _); 2] = [(is_email, "it holds e-mail addresses"), (is_address_list, "it holds IP addresses")];
    let fields =
        Vec::from_iter(with_members(evaluator).filter(|(_, field)| !names::has_word("not_users", &field.name)));
    for (test, reason) in tests {
        let passes = |value: &String| test(value) || value == "-";
        let suits = |field: &&(String, &SampledField)| {
            field.1.commonest.iter().any(|value| test(value)) && field.1.commonest.iter().all(passes)
        };
        for (expression, field) in fields.iter().filter(suits).take(10) {
            all.extend(Candidate::of(evaluator, expression, &field.name, reason)?);
        }
    }
    let repeats = |found: &Candidate| (2..=found.values.filled().count() / 2).contains(&found.values.distinct());
    for (expression, field) in &fields {
        if all.is_empty()
            && let Some(reason) = visitor_reason(field)
        {
            all.extend(Candidate::of(evaluator, expression, &field.name, reason)?.filter(repeats));
        }
    }
    // A server's own address is the same in every record.
    all.sort_by_key(|candidate| candidate.values.distinct() == 1);
    Ok(all)
}

/// Why a field may stand for visitors, if its values also repeat.
fn visitor_reason(field: &SampledField) -> Option<&'static str> {
    const FEWEST_VALUES: usize = 20;
    let values = Some(&field.commonest).filter(|values| values.len() >= FEWEST_VALUES)?;
    let is_token = |value: &String| value.len() >= 16 && value.bytes().all(|byte| byte.is_ascii_hexdigit());
    if field.name.starts_with("column") && values.iter().all(is_token) {
        return Some("it holds ids that repeat");
    }
    // A server that looks up its clients' names logs the address of those that have none.
    let has_addresses = values.iter().any(|value| parse_address(value).is_some());
    (names::folded(&field.name) == "host" && has_addresses).then_some("it holds the names and addresses of many hosts")
}

fn is_address_list(text: &str) -> bool {
    text.len() < 100 && text.split(',').all(|part| !part.trim().contains(' ') && parse_address(part).is_some())
}

/// Makes each visitor one value, whatever port, prefix or letter case it has. False if any had to be changed.
fn spell_one_way(evaluator: &mut Evaluator, candidate: &mut Candidate) -> Result<bool> {
    let clean = |evaluator: &mut Evaluator, expression: &str| {
        Ok(evaluator.values(&format!("clean_id({expression})"))?.unwrap_or_default())
    };
    let cleaned: Values = clean(evaluator, &candidate.expression)?;
    let lower: HashSet<String> = cleaned.filled().map(str::to_lowercase).collect();
    let is_uuid = |value: &str| value.len() == 36 && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let is_address = cleaned.mostly(|value| parse_address(value).is_some());
    // A format's own address has been through this already, and is read far more often than any other field.
    let is_clean = || {
        candidate.reason == super::BY_FORMAT && cleaned.filled().all(|value| value.parse::<std::net::IpAddr>().is_ok())
    };
    if is_address && !is_clean() {
        candidate.expression = format!("first_address({})", candidate.expression);
    } else if cleaned.mostly(is_email) || cleaned.mostly(is_uuid) && lower.len() < cleaned.distinct() {
        candidate.expression = format!("lower({})", candidate.expression);
    }
    let before = std::mem::replace(&mut candidate.values, clean(evaluator, &candidate.expression)?);
    Ok(before.texts == candidate.values.texts)
}

/// The first candidate, or a fuller one, and what to say if another gives other numbers.
fn weigh(first: Candidate, all: &[Candidate]) -> (Candidate, Option<Warning>) {
    let fill = first.values.fill();
    let name = &first.expression;
    let others = || all.iter().filter(|other| !name.contains(&other.expression) || other.values.fill() > fill);
    let fuller = others().find(|other| other.values.fill() >= NEARLY_ALL.max(fill + 0.05));
    let doubt = match fuller {
        Some(fuller) if fill <= SPARSE => {
            let text = format!(
                "the user is `{}`, since only {} of the first records have `{name}`",
                fuller.expression,
                percent(fill)
            );
            return (merge_spellings(fuller, all), Some(role_doubt(text, "user", name)));
        }
        Some(fuller) if fill < NEARLY_ALL => {
            let text = format!("the user is `{name}`, which only {} of the first records have", percent(fill));
            Some(role_doubt(text, "user", &fuller.expression))
        }
        _ if is_owner(&first) => {
            let same = "is the same in all of the first records";
            let Some(other) = others().find(|other| other.values.distinct() > 1 && other.values.fill() >= NEARLY_ALL)
            else {
                let advice = "to take another, set `user` in the read cell, or pass --user";
                return (first.clone(), Some(advised(format!("the user is `{name}`, which {same}"), advice)));
            };
            let text = format!("the user is `{}`, since `{name}` {same}", other.expression);
            return (merge_spellings(other, all), Some(role_doubt(text, "user", name)));
        }
        _ => others().find(|other| is_rival(&first, other)).map(|other| {
            let counts =
                format!("{} values in the first records, not {}", other.values.distinct(), first.values.distinct());
            let text = format!("the user is `{name}`, though `{}` has {counts}", other.expression);
            role_doubt(text, "user", &other.expression)
        }),
    };
    (first, doubt)
}

/// Whether another field has as good a claim to stand for people, and tells them apart differently.
fn is_rival(first: &Candidate, other: &Candidate) -> bool {
    let is_person = |candidate: &Candidate| {
        candidate.reason == BY_NAME
            && names::ranks_by("user", &candidate.name, "visitor")
            && rank("devices", &candidate.name).is_none()
    };
    let is_guess = |candidate: &Candidate| candidate.reason.starts_with("it holds");
    let are_alike =
        is_person(first) && is_person(other) && first.name != "user" || is_guess(first) && other.reason == first.reason;
    are_alike
        && other.values.fill() >= NEARLY_ALL
        && other.values.distinct() > 1
        && other.values.distinct() != first.values.distinct()
}
