//! Which field is the time, and what it takes to read all of it: a second column, a year or a zone.

use std::collections::{BTreeSet, HashMap};

use jiff::civil::DateTime;

use super::names::{self, HeaderZone};
use super::sample::{Evaluator, Values};
use super::{
    BY_NAME, Candidate, Role, advised, by_format, by_name_alone, by_wrapper, merge_spellings, rank, role_doubt,
};
use crate::data::{
    DAY, DayOrder, Looks, Result, SECOND, TimeReader, Type, Warning, Zone, find_clock, find_time, read_number,
};
use crate::expr::{quote_field, quote_text};
use crate::logs::fields::{SampledField, path_expression};
use crate::logs::format::MODIFIED;

const SHORT_STAMP: &str = "%y%m%d%H%M%S";
/// One number in fifty has the digits of such a stamp by chance.
const FEWEST_STAMPS: usize = 5;
const BY_VALUES: &str = "it holds times";
/// Of a table with hundreds of dates, the first few are enough to choose from.
const MOST_CANDIDATES: usize = 12;

/// `users` are the values of the user role.
pub(super) fn choose(evaluator: &mut Evaluator, users: Option<&Values>) -> Result<Option<Role>> {
    let is_typed = |role: &Role| {
        evaluator
            .sample
            .fields
            .iter()
            .any(|field| field.ty == Type::Time && quote_field(&field.name) == role.expression)
    };
    if let Some(role) = by_name_alone(evaluator, "time", true).filter(is_typed) {
        return Ok(Some(role));
    }
    let defined = by_format(evaluator, "time")?;
    let is_defined = defined.is_some();
    let mut all = defined.map_or_else(|| detected(evaluator), Ok)?;
    for candidate in &mut all {
        complete(evaluator, candidate, evaluator.format.zone.as_deref())?;
    }
    all.retain(|candidate| {
        let is_trusted = is_defined && !candidate.values.mostly(is_clock);
        is_trusted || candidate.values.fill() == 0.0 || times(&candidate.values).iter().any(Option::is_some)
    });
    let mut outer = by_wrapper(evaluator, "time")?;
    outer.iter_mut().try_for_each(|candidate| complete(evaluator, candidate, None))?;
    let own = if is_defined {
        all.iter().find(|candidate| candidate.values.fill() > 0.0).or(all.first())
    } else {
        // The wrapper's stamp may have a better name than the record's own time.
        all.retain(|candidate| outer.iter().all(|outer| outer.expression != candidate.expression));
        best(&all, users)
    };
    let own = own.map(|own| merge_spellings(own, &all));
    // What a wrapper stamps on a line is a moment late, but a time with no zone or no date may be hours out.
    let is_better = |outer: &&Candidate| {
        own.as_ref()
            .is_none_or(|own| !is_certain(own) && !is_defined || !has_zone(&own.values) && has_zone(&outer.values))
    };
    let mut chosen = match (outer.iter().find(is_better), own.clone()) {
        (Some(outer), _) => outer.clone(),
        (None, Some(own)) => match outer.first().filter(|outer| outer.expression != own.expression && !is_defined) {
            Some(outer) if !own.expression.contains('(') => own.or(outer, own.reason),
            _ => own,
        },
        (None, None) => return Ok(None),
    };
    let zone_doubt = if is_defined { None } else { with_zone_column(evaluator, &mut chosen)? };
    let doubt = rival(&chosen, &all).filter(|_| !is_defined && outer.is_empty()).map(|other| {
        let text = format!("the time is `{}`, though `{}` gives other days", chosen.expression, other.expression);
        role_doubt(text, "time", &other.expression)
    });
    all.extend(outer);
    let is_completed = chosen.expression.starts_with("zoned_time(");
    let role = chosen.into_role(&all);
    Ok(Some(Role { doubt: doubt.or(zone_doubt), is_plain: role.is_plain && !is_completed, ..role }))
}

/// Whether a value is a time, or an epoch under a name that suggests one.
pub fn looks_like_time(name: &str, value: &str) -> bool {
    let is_named = rank("time", name).is_some() || names::has_word("time_words", name);
    let read = TimeReader::new(&Zone::UTC, DayOrder::DayFirst).read(value.as_bytes());
    is_named && read.is_ok_and(is_recent) || find_time(value.as_bytes()) == Some(0..value.len())
}

fn is_recent(time: i64) -> bool {
    (30 * 365 * DAY..70 * 365 * DAY).contains(&time)
}

pub(super) fn is_clock(value: &str) -> bool {
    [value, &format!("{value}:00")].iter().any(|text| find_clock(text.as_bytes()) == Some(0..text.len()))
        || value
            .strip_suffix(['M', 'm'])
            .is_some_and(|rest| rest.len() < 10 && rest.contains(':') && rest.ends_with(['A', 'P', 'a', 'p']))
}

fn detected(evaluator: &mut Evaluator) -> Result<Vec<Candidate>> {
    let mut named = evaluator.named("time");
    // `properties.time` is when the event happened, but `user.created_at` may be anything.
    named.retain(|named| !named.is_inner || names::ranks_by("time", &named.name, "datetime"));
    let mut found: Vec<_> = named.into_iter().map(|named| (named.expression, named.name, BY_NAME)).collect();
    let fields = evaluator.sample.fields.iter().map(|field| (quote_field(&field.name), field, false));
    let members = evaluator.sample.members.iter().map(|(path, member)| (path_expression(path), member, true));
    let mut unnamed: Vec<_> = fields.chain(members).filter(|(_, field, _)| holds_times(field)).collect();
    unnamed.sort_by_key(|(_, field, is_member)| {
        let name = &field.name;
        (
            names::has_word("not_times", name),
            *is_member,
            !names::has_word("event_times", name),
            !names::folded(name).starts_with("event"),
            field.reading.whole_days,
        )
    });
    for (expression, field, _) in unnamed.into_iter().take(MOST_CANDIDATES) {
        if found.iter().all(|(known, ..)| *known != expression) {
            found.push((expression, field.name.clone(), BY_VALUES));
        }
    }
    let mut all = Vec::new();
    for (expression, name, reason) in found {
        let Some(candidate) = Candidate::of(evaluator, &expression, &name, reason)? else { continue };
        match with_clock_column(evaluator, &candidate)? {
            Some(joined) if rank("time", &name) == rank("time", "date") => all.insert(0, joined),
            joined => all.push(joined.unwrap_or(candidate)),
        }
    }
    Ok(all)
}

fn holds_times(field: &SampledField) -> bool {
    let is_epoch = |value: &String| {
        // A table with no header has only the size of a number to go by.
        let name = if field.name.starts_with("column") && value.starts_with('1') && value.len() >= 10 {
            "time"
        } else {
            &field.name
        };
        looks_like_time(name, value)
    };
    matches!(field.ty, Type::Time | Type::Date)
        || field.reading.looks == Looks::Time
        || !field.commonest.is_empty() && field.commonest.iter().all(is_epoch)
        || field.commonest.len() >= FEWEST_STAMPS && field.commonest.iter().all(|value| is_stamp(SHORT_STAMP, value))
}

/// A date in one column and the time of day in another: the one called so, or else the next.
fn with_clock_column(evaluator: &mut Evaluator, date: &Candidate) -> Result<Option<Candidate>> {
    let fields = &evaluator.sample.fields;
    let place = fields.iter().position(|field| quote_field(&field.name) == date.expression);
    let is_date = date.values.mostly(|value| !value.contains(':') && value.len() < 30)
        && times(&date.values).iter().any(Option::is_some);
    let Some(place) = place.filter(|_| is_date && !has_zone(&date.values)) else { return Ok(None) };
    let holds_clocks = |field: &&SampledField| {
        // `10.02.26` would pass for a time of day.
        field.reading.looks != Looks::Time
            && 2 * field.commonest.iter().filter(|value| is_clock(value)).count() > field.commonest.len()
    };
    let own_name = names::folded(&date.name).replace("date", "time").replace("day", "time");
    let namesake = fields.iter().filter(holds_clocks).find(|field| {
        names::folded(&field.name) == own_name
            || names::zone_in(&field.name).is_some_and(|(rest, _)| names::folded(&rest) == own_name)
    });
    let next = fields.get(place + 1).filter(holds_clocks).filter(|field| !names::has_word("durations", &field.name));
    let Some(clock) = namesake.or(next) else { return Ok(None) };
    let expression = format!("{} || coalesce(' ' || {}, '')", date.expression, quote_field(&clock.name));
    let name = if names::zone_in(&clock.name).is_some() { &clock.name } else { &date.name };
    let joined = Candidate::of(evaluator, &expression, name, date.reason)?;
    Ok(joined.map(|joined| Candidate { values: Values { reading: date.values.reading, ..joined.values }, ..joined }))
}

/// Adds what it takes to read the values: their layout, their year, or the zone that the header or the format gives.
fn complete(evaluator: &mut Evaluator, candidate: &mut Candidate, format_zone: Option<&str>) -> Result<()> {
    let Candidate { expression, values, .. } = &*candidate;
    let mut completed = expression.clone();
    let is_day_number = |value: &str| {
        read_number(value.as_bytes(), values.reading.decimal_mark)
            .is_ok_and(|days| (32_874.0..54_789.0).contains(&days.as_float()))
    };
    let is_read = times(values).iter().any(Option::is_some);
    if holds_short_stamps(values) {
        completed = format!("parse_time({expression}, '{SHORT_STAMP}')");
    } else if values.fill() > 0.0 && values.filled().all(is_day_number) {
        completed = format!("spreadsheet_time({expression})");
    } else if !is_read && values.mostly(|value| find_time(value.as_bytes()) == Some(0..value.len())) {
        completed = format!("with_year({expression}, '{MODIFIED}')");
    }
    let zone = names::zone_in(&candidate.name)
        .map(|(_, zone)| zone)
        .or(format_zone.map(|zone| HeaderZone::Named(zone.into())));
    if values.mostly(|value| value.contains(':')) && !has_zone(values) {
        completed = match zone {
            Some(HeaderZone::Named(zone)) => format!("zoned_time({completed}, {})", quote_text(&zone)),
            Some(HeaderZone::Suffix(zone)) => format!("{completed} || {}", quote_text(&format!(" {zone}"))),
            None => completed,
        };
    }
    if completed != *expression {
        // Dates that can be read two ways give no values until more of the file has been seen.
        let completed_values = evaluator.values(&completed)?.filter(|values| values.fill() > 0.0);
        candidate.values = completed_values.unwrap_or_else(|| values.clone());
        candidate.expression = completed;
    }
    Ok(())
}

fn is_stamp(format: &str, value: &str) -> bool {
    value.len() == 12 && DateTime::strptime(format, value).is_ok()
}

/// Whether all are such as 970916105432. As milliseconds they would lie before 2002, and few would fit.
fn holds_short_stamps(values: &Values) -> bool {
    let has_century =
        |value: &str| ["19", "20"].iter().any(|start| value.starts_with(start)) && is_stamp("%Y%m%d%H%M", value);
    values.filled().all(|value| is_stamp(SHORT_STAMP, value)) && !values.filled().all(has_century)
}

/// In UTC. A duration, which would be in 1970, is none.
fn times(values: &Values) -> Vec<Option<i64>> {
    let orders = [values.reading.day_order, DayOrder::DayFirst, DayOrder::MonthFirst, DayOrder::YearFirst];
    let mut readers = orders.map(|order| TimeReader::new(&Zone::UTC, order));
    let mut read = |text: &String| readers.iter_mut().find_map(|reader| reader.read(text.as_bytes()).ok());
    values.texts.iter().map(|text| read(text.as_ref()?).filter(|time| time.abs() > 1000 * DAY)).collect()
}

/// Whether the values mean the same moments in any notebook.
fn has_zone(values: &Values) -> bool {
    let elsewhere = Zone::from(jiff::tz::TimeZone::fixed(jiff::tz::offset(5)));
    let read = |zone: &Zone, text: &str| TimeReader::new(zone, DayOrder::DayFirst).read(text.as_bytes()).ok();
    let read_either = |zone: &Zone, text: &str| {
        read(zone, text).or(TimeReader::new(zone, DayOrder::MonthFirst).read(text.as_bytes()).ok())
    };
    values.filled().next().is_some_and(|text| {
        read_either(&Zone::UTC, text).is_some_and(|time| Some(time) == read_either(&elsewhere, text))
    })
}

fn is_certain(candidate: &Candidate) -> bool {
    candidate.reason != BY_VALUES && names::ranks_by("time", &candidate.name, "original_timestamp")
}

/// The first, unless a later one has what it lacks.
fn best<'a>(all: &'a [Candidate], users: Option<&Values>) -> Option<&'a Candidate> {
    let first = all.iter().find(|candidate| candidate.values.fill() > 0.0).or(all.first())?;
    let own = times(&first.values);
    let is_better = |other: &&Candidate| {
        let others = times(&other.values);
        let is_fuller = first.values.fill() <= 0.5 && other.values.fill() >= 0.9;
        // As a user's own `created_at` is, on each of their events.
        let is_per_user = !is_certain(first)
            && users.is_some_and(|users| !varies_by_user(&own, users) && varies_by_user(&others, users));
        let is_finer = own.iter().flatten().all(|time| time % DAY == 0)
            && others.iter().flatten().any(|time| time % DAY != 0)
            && own.iter().zip(&others).all(|(own, other)| {
                own.zip(*other).is_some_and(|(own, other)| (-DAY..2 * DAY).contains(&(other - own)))
            });
        let is_absolute = !has_zone(&first.values) && has_zone(&other.values) && differ_by_zone(&own, &others);
        !names::has_word("not_times", &other.name)
            && other.values.fill() >= first.values.fill()
            && (is_fuller || is_per_user || is_finer || is_absolute)
    };
    all.iter().find(is_better).or(Some(first))
}

/// Whether they are the same moments, on the clocks of two zones.
fn differ_by_zone(own: &[Option<i64>], others: &[Option<i64>]) -> bool {
    const QUARTER_HOUR: i64 = 15 * 60;
    let gap = |(own, other): (&Option<i64>, &Option<i64>)| Some(own.as_ref()? / SECOND - other.as_ref()? / SECOND);
    let gaps: BTreeSet<i64> = own.iter().zip(others).filter_map(gap).collect();
    let is_offset = |gap: &i64| gap % QUARTER_HOUR == 0 && gap.abs() <= 14 * 4 * QUARTER_HOUR;
    // Summer time makes two offsets.
    gaps.len() <= 2 && gaps.iter().all(is_offset) && gaps.iter().any(|gap| *gap != 0)
}

fn varies_by_user(times: &[Option<i64>], users: &Values) -> bool {
    let mut firsts = HashMap::new();
    let mut pairs = users.texts.iter().zip(times).filter_map(|(user, time)| user.as_ref().zip(*time));
    pairs.any(|(user, time)| *firsts.entry(user).or_insert(time) != time)
}

/// Another field with as good a claim, which puts records on other days.
fn rival<'a>(chosen: &Candidate, all: &'a [Candidate]) -> Option<&'a Candidate> {
    let own = times(&chosen.values);
    let is_sure = is_certain(chosen) && chosen.expression.contains(&all.first()?.expression);
    let is_unlikely = |candidate: &Candidate| names::has_word("not_times", &candidate.name);
    all.iter()
        .filter(|other| !chosen.expression.starts_with(&format!("{} ||", other.expression)))
        .filter(|other| !is_sure && other.values.fill() >= 0.5 && (!is_unlikely(other) || is_unlikely(chosen)))
        .filter(|other| {
            has_zone(&other.values) || !has_zone(&chosen.values) || !differ_by_zone(&own, &times(&other.values))
        })
        .find(|other| {
            let pairs = own.iter().zip(times(&other.values)).filter_map(|(own, other)| own.zip(other));
            20 * pairs.filter(|(own, other)| own.div_euclid(DAY) != other.div_euclid(DAY)).count() > own.len()
        })
}

/// Deals with a column that may hold the zone of times that have none, and gives any doubt that is left.
fn with_zone_column(evaluator: &mut Evaluator, time: &mut Candidate) -> Result<Option<Warning>> {
    if has_zone(&time.values) || !time.values.mostly(|value| value.contains(':')) {
        return Ok(None);
    }
    let fields = &evaluator.sample.fields;
    let is_offset =
        |value: &String| value.starts_with(['+', '-']) && matches!(value.len(), 5 | 6) && !value.contains('.');
    let last = fields.iter().rposition(|field| {
        crate::logs::format::parents(&time.expression).is_ok_and(|parents| parents.contains(&field.name))
    });
    for (place, field) in fields.iter().enumerate().filter(|(_, field)| !field.commonest.is_empty()) {
        let is_beside = Some(place) == last.map(|last| last + 1) && field.commonest.iter().all(is_offset);
        if !is_beside && rank("zones", &field.name).is_none() {
            continue;
        }
        let only_zone = names::american_zone(&field.commonest[0]).filter(|_| field.commonest.len() == 1);
        let expression = match only_zone {
            Some(zone) => format!("zoned_time({}, {})", time.expression, quote_text(zone)),
            None => format!("{} || coalesce(' ' || {}, '')", time.expression, quote_field(&field.name)),
        };
        let zoned = Candidate::of(evaluator, &expression, &time.name, "its zone is in another column")?;
        let Some(zoned) = zoned.filter(|zoned| only_zone.is_some() || has_zone(&zoned.values)) else {
            if !names::ranks_by("zones", &field.name, "tz") {
                continue;
            }
            let text = format!(
                "`{}` is taken to be in the notebook's zone, since `{}` holds no zone that is known, but such as `{}`",
                time.expression, field.name, field.commonest[0]
            );
            return Ok(Some(advised(text, "to give it one, set `time` in the read cell with `zoned_time`")));
        };
        // A `timezone` may as well be where the user lives.
        if !is_beside && !names::has_word("local", &time.name) && !time.expression.contains("||") {
            let doubt =
                format!("`{}` is taken to be in the notebook's zone, and not in `{}`", time.expression, field.name);
            return Ok(Some(role_doubt(doubt, "time", &expression)));
        }
        *time = zoned;
        break;
    }
    Ok(None)
}
