//! The setting `annotations`: what happened on some dates, for a chart over time to show.

use std::collections::BTreeMap;

use super::time_range::day;
use crate::chart::Scale;
use crate::chart::figure::Plot;
use crate::data::{Clock, Error, Result, Zone};
use crate::expr::Env;
use crate::ops::Settings;

fn read(settings: &Settings, zone: &Zone) -> Result<Vec<(i64, String)>> {
    let env = Env { zone: zone.clone(), now: 0, params: BTreeMap::new() };
    let dated = |(date, text): &(String, String)| {
        if !date.contains(|letter: char| letter.is_ascii_digit()) || date.trim().to_lowercase().ends_with("ago") {
            let error = Error::usage(format!("the annotation {text:?} needs a fixed date, not `{date}`"));
            return Err(error.with_help("write a date such as 2026-01-31"));
        }
        Ok((day(date, &env)?.0, text.clone()))
    };
    let all: Result<_> = settings.table("annotations").iter().map(dated).collect();
    all.map_err(|error| error.in_setting("annotations"))
}

pub fn check_annotations(settings: &Settings, zone: &Zone) -> Result<()> {
    read(settings, zone).map(drop)
}

pub fn annotated(plot: Plot, settings: &Settings, zone: &Zone) -> Result<Plot> {
    let place = |time| match plot.x {
        Scale::Date => Scale::date_place(Clock::new(zone).date(time)),
        _ => Scale::time_place(time),
    };
    let annotations = read(settings, zone)?.into_iter().map(|(time, text)| (place(time), text)).collect();
    Ok(plot.with_annotations(annotations))
}
