//! Chooses a file's format a layer at a time, by letting each candidate read its first lines.
//!
//! Formats are tried by rank, and the first that reads most lines is taken. The most general readings come last: a
//! time and a message, and a table with no header. What is found may then be refined, or be a wrapper around more.

use std::sync::Arc;

use super::general::GeneralReadings;
use super::head::{Head, TextLayout};
use super::layouts::{Attempt, Layouts};
use super::trial::Trial;
use crate::data::{Error, Result, find_time};
use crate::logs::format::{Format, Otherwise, ScannerName};
use crate::logs::framing::{Framing, after_padding};
use crate::logs::record::{LeadingTime, Messages, Syntax};
use crate::logs::roles::Sample;
use crate::logs::wrapper::{Cut, Wrapper};
use crate::store::input::Holds;

/// More wrappers than anyone puts around a log.
const DEEPEST: usize = 4;
/// Formats could be written that refine each other in a circle.
const MOST_REFINEMENTS: usize = 8;
/// A format of this rank or more is not tried on what is clearly a table with a header.
const RANK_AFTER_TABLES: i32 = -10;

pub struct Detected {
    /// Of the records themselves. The layout names those of their wrappers.
    pub format: Arc<Format>,
    pub layout: TextLayout,
    pub trial: Trial,
    pub sample: Sample<'static>,
    pub warning: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Detector<'a> {
    pub layouts: Layouts<'a>,
    /// How many wrappers its head came out of.
    pub depth: usize,
    pub inside: Inside,
}

/// What the innermost wrapper so far is, which decides how general a reading of its payloads is worth having.
#[derive(Clone, Copy, PartialEq)]
pub enum Inside {
    /// None, or one that only adds to each line. Any reading is.
    Prefix,
    /// A log of messages, such as syslog. Reading those as messages again is worth it only if they are more than that.
    Messages,
    /// One that was itself read in the most general way.
    Application,
}

impl Detector<'_> {
    pub fn detect(&self) -> Result<Detected> {
        let Layouts { head, content, settings, formats } = self.layouts;
        let is_table = settings.delimiter.is_some()
            || !settings.columns.is_empty()
            || head.bytes[head.text_start()..].starts_with(b"sep=");
        let named = match &settings.format {
            _ if content.holds == Holds::Sheet => Some("xlsx"),
            _ if settings.pattern.is_some() => Some("pattern"),
            Some(name) => Some(name.as_str()),
            None => is_table.then_some("csv"),
        };
        if let Some(name) = named {
            return self.as_named(&formats.layers(name)?);
        }
        if let Some(detected) = self.by_content()? {
            return Ok(detected);
        }
        let refuse = |why: &str| Error::file("read", &content.name, why);
        if head.is_binary() {
            return Err(refuse("it is not a log or a table, but binary data"));
        }
        if head.is_blank() && head.bytes.split(|byte| *byte == b'\n').filter_map(find_time).count() > 3 {
            return Err(refuse("all of its lines start as comments do, yet they hold times")
                .with_help("if they are records, describe them with `pattern`"));
        }
        if head.is_blank() || head.looks_like_json() {
            return self.as_blank();
        }
        Err(refuse("it is not a log or a table of any known format")
            .with_help("describe its lines with `pattern`, or take them whole with the format `lines`"))
    }

    /// As JSON, which may come to have any fields.
    pub fn as_blank(&self) -> Result<Detected> {
        let attempt = self.layouts.attempt(self.layouts.formats.named("json")?, true)?;
        Ok(sampled(attempt.expect("JSON can always be tried"), self.layouts.head))
    }

    /// `layers` are outermost first.
    fn as_named(&self, layers: &[&Arc<Format>]) -> Result<Detected> {
        let Layouts { head, content, formats, .. } = self.layouts;
        let format = layers[0];
        let misfit = || Error::file("read", &content.name, format_args!("it is not in the format `{}`", format.name));
        let attempt = self.attempt_named(format)?.filter(|_| format.name != "xlsx" || content.holds == Holds::Sheet);
        let reads_nothing =
            attempt.as_ref().is_none_or(|attempt| attempt.trial.records == 0 && attempt.trial.rejected > 0);
        if reads_nothing
            && layers.len() == 1
            && let Some(wrapped) = self.by_content()?.filter(|found| found.format.name == format.name)
        {
            return Ok(wrapped);
        }
        let mut detected = sampled(attempt.ok_or_else(misfit)?, head);
        if let [_, inner @ ..] = layers
            && !inner.is_empty()
        {
            let wrapper = self
                .wrapper(&detected)
                .ok_or_else(|| Error::usage(format!("`{}` is no wrapper", format.name)).in_setting("format"))?;
            let payload = Head::of_payloads(wrapper.unwrap(&head.block(&detected.layout)));
            let inner = self.inside(&payload, Inside::Prefix).as_named(inner)?;
            return Ok(self.stacked(&detected, wrapper, inner));
        }
        let may_refine = format.wrapper.is_none() && format.scanner != Some(ScannerName::Access);
        if may_refine && let Some(refined) = detected.sample.refinement(formats, &detected.format, false)? {
            detected.format = refined;
        }
        Ok(detected)
    }

    /// A format that refines others is laid out as the one of those that fits best.
    fn attempt_named(&self, format: &Arc<Format>) -> Result<Option<Attempt>> {
        if format.scanner.is_some() {
            return self.layouts.attempt(format, true);
        }
        let mut best: Option<Attempt> = None;
        for base in format.refines.iter().filter_map(|name| self.layouts.formats.named(name).ok()) {
            let attempt = if base.scanner.is_some() { self.layouts.attempt(base, true)? } else { None };
            if best.as_ref().is_none_or(|best| !best.trial.reads_most()) {
                best = attempt.or(best);
            }
        }
        Ok(best.map(|attempt| Attempt { format: format.clone(), ..attempt }))
    }

    fn by_content(&self) -> Result<Option<Detected>> {
        let Layouts { head, formats, .. } = self.layouts;
        let is_binary = head.is_binary();
        let mut general = None;
        // One that reads only a few lines, and whether the first is among them.
        let mut weak: Option<Attempt> = None;
        for format in formats.all.iter().filter(|format| format.is_detected() && self.may_be(format)) {
            let is_late = format.rank >= RANK_AFTER_TABLES && !formats.is_own(format);
            let general = match &mut general {
                None if is_late => Some(&*general.insert(GeneralReadings::of(&self.layouts)?)),
                known => known.as_ref(),
            };
            if general.is_some_and(|general| general.is_clear_table) {
                break;
            }
            if is_binary && format.wrapper.as_ref().is_some_and(|wrapping| wrapping.otherwise.is_some())
                || !format.may_start(&head.bytes)?
            {
                continue;
            }
            let Some(attempt) = self.layouts.attempt(format, false)? else { continue };
            let Trial { records, .. } = attempt.trial;
            // It must not cost records that the general reading would have.
            let as_messages =
                general.and_then(|general| general.messages.as_ref()).map_or(0, |found| found.trial.records);
            let is_complete =
                !format.continues || format.wrapper.is_some() || 50 * records >= 49 * as_messages || format.rank < 0;
            if format.scanner == Some(ScannerName::W3c) || attempt.trial.reads_most() && is_complete {
                if let Some(detected) = self.complete(attempt)? {
                    return Ok(Some(detected));
                }
            } else if is_weak_fit(&attempt)
                && !is_binary
                && weak.as_ref().is_none_or(|weak| weak.trial.records < records)
            {
                weak = Some(attempt);
            }
        }
        if self.inside == Inside::Application || head.is_blank() {
            return Ok(None);
        }
        let GeneralReadings { messages, table, is_clear_table } =
            general.map_or_else(|| GeneralReadings::of(&self.layouts), Ok)?;
        if self.inside == Inside::Messages {
            let untimed = || self.layouts.attempt(formats.named("messages")?, true);
            let Some(attempt) = messages.map_or_else(untimed, |found| Ok(Some(found)))? else { return Ok(None) };
            return Ok(self.complete(attempt)?.filter(|found| !found.format.refines.is_empty()));
        }
        let as_messages = messages.as_ref().map_or(0, |messages| messages.trial.records);
        let weak = weak.filter(|weak| {
            !head.is_payload && weak.trial.records >= as_messages && (!is_clear_table || weak.trial.first_line_fits)
        });
        for attempt in [weak, table, messages].into_iter().flatten() {
            if let Some(detected) = self.complete(attempt)? {
                return Ok(Some(detected));
            }
        }
        Ok(None)
    }

    /// False where a glance rules a format out.
    fn may_be(&self, format: &Format) -> bool {
        let head = self.layouts.head;
        let mentions = |key: &String| {
            memchr::memmem::find(&head.bytes, key.rsplit('.').next().unwrap_or(key).as_bytes()).is_some()
        };
        let suits_scanner = match format.scanner {
            None | Some(ScannerName::Messages) => false,
            Some(ScannerName::W3c) => !head.is_payload && has_directive(&head.bytes[after_padding(&head.bytes, 0)..]),
            Some(ScannerName::Table) => !head.is_payload,
            Some(_) => true,
        };
        suits_scanner
            && (format.wrapper.is_none() || self.depth < DEEPEST && self.inside == Inside::Prefix)
            && format.mentions.as_ref().is_none_or(|text| memchr::memmem::find(&head.bytes, text.as_bytes()).is_some())
            && (format.keys.is_empty() || format.keys.iter().any(|keys| keys.iter().all(mentions)))
    }

    /// Refines and unwraps it as far as that goes. `None` if its format's own conditions do not hold.
    fn complete(&self, attempt: Attempt) -> Result<Option<Detected>> {
        // The start of a message would be taken for a part of its first key.
        let is_pairs = matches!(attempt.layout.stack.syntax, Syntax::Tskv | Syntax::Logfmt);
        if is_pairs && attempt.trial.fields.first().is_some_and(|key| find_time(key.as_bytes()).is_some()) {
            return Ok(None);
        }
        let mut detected = sampled(attempt, self.layouts.head);
        if !detected.sample.fits(&detected.format)? {
            return Ok(None);
        }
        let mut tries_wrappers = self.depth < DEEPEST;
        let mut unrefined: Option<Arc<Format>> = None;
        for _ in 0..MOST_REFINEMENTS {
            if let Some(wrapper) = self.wrapper(&detected).filter(|_| tries_wrappers) {
                if let Some(stacked) = self.unwrapped(&detected, wrapper)? {
                    return Ok(Some(stacked));
                }
                if detected.format.wrapper.as_ref().is_some_and(|wrapping| wrapping.otherwise.is_some()) {
                    let Some(base) = unrefined.take() else { return Ok(None) };
                    detected.format = base;
                    tries_wrappers = false;
                }
            }
            let Some(refined) = detected.sample.refinement(self.layouts.formats, &detected.format, tries_wrappers)?
            else {
                break;
            };
            unrefined = Some(std::mem::replace(&mut detected.format, refined));
        }
        Ok(Some(detected))
    }

    fn wrapper(&self, outer: &Detected) -> Option<Wrapper> {
        let wrapping = outer.format.wrapper.as_ref()?;
        let payload = wrapping.payload.all().iter().find_map(|name| outer.sample.field(name))?;
        // Some programs that write Docker's format leave every line end out.
        let has_line_ends = payload.commonest.iter().any(|text| text.ends_with('\n') || text.len() > 1000);
        let cut = wrapping.cut.clone().map(Cut::from).filter(|cut| *cut != Cut::Unterminated || has_line_ends);
        let syntax = outer.layout.stack.syntax.clone();
        let is_lines = matches!(syntax.framing(), Framing::Lines | Framing::LineGroups(_));
        Some(Wrapper {
            name: outer.format.name.clone(),
            payload: payload.name.clone(),
            cut: cut.filter(|_| is_lines),
            stream: wrapping.stream.clone(),
            fields: outer.trial.fields.iter().map(|name| (name.clone(), name.clone())).collect(),
            keeps_others: false,
            syntax,
        })
    }

    fn inside<'a>(&'a self, payload: &'a Head, inside: Inside) -> Detector<'a> {
        Detector { layouts: Layouts { head: payload, ..self.layouts }, depth: self.depth + 1, inside }
    }

    /// The format of a wrapper's payloads, if they have one.
    fn unwrapped(&self, outer: &Detected, wrapper: Wrapper) -> Result<Option<Detected>> {
        let otherwise = outer.format.wrapper.as_ref().and_then(|wrapping| wrapping.otherwise);
        let payload = Head::of_payloads(wrapper.unwrap(&self.layouts.head.block(&outer.layout)));
        let is_lines = matches!(wrapper.syntax.framing(), Framing::Lines | Framing::LineGroups(_));
        let inside = match wrapper.syntax {
            _ if !is_lines => Inside::Application,
            Syntax::Messages(_) => Inside::Application,
            _ if otherwise.is_none() => Inside::Messages,
            _ => Inside::Prefix,
        };
        let detector = self.inside(&payload, inside);
        let is_sound = |inner: &Detected| {
            let is_lost = |key: &String| memchr::memmem::find(&payload.bytes, format!("{key}=").as_bytes()).is_none();
            // Any words after one pair pass for logfmt's flags.
            let is_prose = matches!(inner.layout.stack.syntax, Syntax::Logfmt)
                && inner.layout.stack.wrappers.is_empty()
                && 10 * inner.trial.fields.iter().filter(|key| is_lost(key)).count() > inner.trial.fields.len();
            let drops_untimed = otherwise == Some(Otherwise::Messages)
                && matches!(inner.layout.stack.syntax, Syntax::Messages(Messages { stamp: LeadingTime::Clock, .. }));
            !is_prose && !drops_untimed && (is_lines || !inner.layout.stack.syntax.groups_lines())
        };
        let inner = match detector.by_content()?.filter(is_sound) {
            None if otherwise == Some(Otherwise::Messages) && is_lines => {
                let attempt = detector.layouts.attempt(self.layouts.formats.named("messages")?, true)?;
                attempt.map(|attempt| detector.complete(attempt)).transpose()?.flatten()
            }
            found => found,
        };
        Ok(inner.map(|inner| self.stacked(outer, wrapper, inner)))
    }

    fn stacked(&self, outer: &Detected, mut wrapper: Wrapper, inner: Detected) -> Detected {
        let Detected { format, layout: TextLayout { mut stack, .. }, trial, .. } = inner;
        let is_taken = |name: &String| {
            trial.fields.contains(name) || format.fields.contains_key(name) || format.optional.contains(name)
        };
        for (_, shown) in wrapper.fields.iter_mut().filter(|(own, _)| is_taken(own)) {
            *shown = format!("{}_{shown}", outer.format.name.replace('-', "_"));
            while is_taken(shown) {
                shown.insert_str(0, "outer_");
            }
        }
        // A line that is no request is no record of a web log, but a message is a message whether or not it is JSON.
        let is_for_messages =
            format.roles.get("event").is_none_or(|event| event.all().iter().any(|name| name == "level"));
        wrapper.keeps_others =
            stack.wrappers.is_empty() && stack.is_open() && is_for_messages && outer.format.roles.contains_key("time");
        stack.wrappers.insert(0, wrapper);
        let layout = TextLayout { stack, ..outer.layout.clone() };
        let trial = Trial::of(self.layouts.head, &layout);
        sampled(Attempt { format, layout, trial, warning: outer.warning.clone() }, self.layouts.head)
    }
}

fn sampled(Attempt { format, layout, trial, warning }: Attempt, head: &Head) -> Detected {
    Detected { sample: trial.sample(head, &layout), format, layout, trial, warning }
}

fn has_directive(bytes: &[u8]) -> bool {
    memchr::memmem::find_iter(bytes, "#Fields:").any(|at| at == 0 || bytes[at - 1] == b'\n')
}

/// A title such as `year=2025` is a pair, and a wrapper's prefix may be chance, but few lines pass for a log's.
fn is_weak_fit(Attempt { format, trial, .. }: &Attempt) -> bool {
    let needs_more = format.wrapper.as_ref().is_some_and(|wrapping| wrapping.otherwise == Some(Otherwise::Undetected));
    trial.records > 0 && format.scanner != Some(ScannerName::Logfmt) && !needs_more
}
