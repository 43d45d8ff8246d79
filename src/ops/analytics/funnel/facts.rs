//! From events to a row for each user and step that they reached or missed.

use std::sync::Arc;

use super::attempts::Attempts;
use super::matching::MOST_STEPS;
use super::rules::{Order, RuledAttempts, Rules};
use crate::data::{Column, Error, Field, Interval, Number, Result, Tally, Type, Value};
use crate::expr::{self, Expr, Kernel};
use crate::ops::analytics::parts::{Events, InputCoverage, PeriodWindows, TimeRange, follow, period_of};
use crate::ops::analytics::{ANY_EVENT, FunnelStep};
use crate::ops::{Builder, Relation, Settings};

/// A funnel's settings, checked.
pub struct Definition {
    pub steps: Vec<FunnelStep>,
    excluded: Vec<FunnelStep>,
    pub order: Order,
    pub within: Interval,
    /// Set for a trend.
    pub windows: Option<PeriodWindows>,
}

impl Definition {
    pub fn read(builder: &Builder, settings: &Settings) -> Result<Self> {
        let read = |text: &str| {
            let step = FunnelStep::from_setting(text);
            Ok(FunnelStep { event: expr::substitute(&step.event, builder.env())?, ..step })
        };
        let steps = settings.each("steps", read)?;
        if steps.len() > MOST_STEPS {
            return Err(Error::usage(format!("a funnel has at most {MOST_STEPS} steps")).in_setting("steps"));
        }
        let excluded = settings.each("exclude", read)?;
        for exclusion in excluded.iter().filter(|exclusion| exclusion.condition.is_none()) {
            if let Some(step) = steps[1..].iter().find(|step| [&*step.event, ANY_EVENT].contains(&&*exclusion.event)) {
                let error = Error::usage(format!("{step} is a step and is also excluded, so nobody could reach it"));
                return Err(error
                    .with_help("to allow nothing between the steps, choose the order `strict`")
                    .in_setting("exclude"));
            }
        }
        let order = match settings.text("order") {
            "strict" => Order::Strict,
            "any" => Order::Any,
            _ => Order::Sequence,
        };
        let windows = settings.optional("step").map(|_| PeriodWindows::read(settings, builder.env())).transpose()?;
        Ok(Self { steps, excluded, order, within: settings.read("within", str::parse)?, windows })
    }

    /// The fields `[group,]step,seconds,deadline[,period]`, and `user` if users are listed.
    pub fn facts(
        &self,
        builder: &mut Builder,
        settings: &Settings,
        rows: Relation,
    ) -> Result<(Relation, InputCoverage)> {
        let is_strict = self.order == Order::Strict;
        let named = self.steps.iter().chain(&self.excluded).map(|step| step.event.as_str());
        let mut events =
            Events::choose(builder, settings, rows, &Vec::from_iter(named.chain(is_strict.then_some(ANY_EVENT))))?;
        let in_range = TimeRange::read(settings, builder.env())?.condition(&events.time);
        let (of_steps, of_excluded) = events.matches.split_at(self.steps.len());
        let first_only = in_range.clone().filter(|_| self.order != Order::Any);
        let fits = tests(builder, &events.rows, &self.steps, of_steps, first_only)
            .map_err(|error| error.in_setting("steps"))?;
        let exclusions = tests(builder, &events.rows, &self.excluded, of_excluded, None)
            .map_err(|error| error.in_setting("exclude"))?;
        let same = settings.read_optional("same", |text| builder.scope(&events.rows).bind(text))?;
        let same = same.map(|value| builder.compute(&mut events.rows, "#same", value));
        let mut bits = builder.compute(&mut events.rows, "#steps", Expr::kernel(StepBits, fits, Type::Number));
        if let Some(same) = &same {
            let has_value = Expr::any(vec![Expr::field(&bits).absent(), Expr::field(same).present()]);
            let has_value = has_value.counting_failures("with no value to hold constant: not counted as a step".into());
            bits = builder.compute(&mut events.rows, "#steps", Expr::field(&bits).only_where(has_value));
        }
        let is_excluded =
            (!exclusions.is_empty()).then(|| builder.compute(&mut events.rows, "#excluded", Expr::any(exclusions)));
        let matters = [Expr::field(&bits).present()].into_iter().chain(is_excluded.iter().map(Expr::field));
        builder.filter(&mut events.rows, (!is_strict).then(|| Expr::any(matters.collect())));
        let user = events.user(builder, settings)?;
        let user = (&user, settings.flag("per_user"));
        let group = events.group(builder, settings)?;
        // Equal times are in order either way, so the order of the files only chooses groups and what lies between steps.
        let minds_ties = group.is_some() || is_strict || is_excluded.is_some();
        let sequence = if minds_ties { events.sequence() } else { vec![Expr::field(&events.time)] };
        let group_type = group.as_ref().map_or(Type::Bool, |group| group.ty);
        let makes = [
            ("group", group_type),
            ("step", Type::Number),
            ("seconds", Type::Number),
            ("deadline", Type::Time),
            ("period", Type::Number),
        ];
        let within = self.within.elapsed();
        let mut rows = events.rows;
        let mut reads = vec![events.time.clone(), bits];
        let mut facts =
            if self.order == Order::Sequence && is_excluded.is_none() && same.is_none() && self.windows.is_none() {
                reads.extend(group.clone());
                follow(builder, rows, user, sequence, Attempts::new(self.steps.len(), within), &reads, &makes[..4])
            } else {
                let period = self.windows.as_ref().map(|windows| period_of(&events.time, &windows.periods));
                let period =
                    in_range.into_iter().fold(period.unwrap_or(Expr::constant(Value::int(0))), Expr::only_where);
                reads.push(builder.compute(&mut rows, "#period", period));
                let or_null = |field: Option<Field>| {
                    field.unwrap_or_else(|| builder.compute(&mut rows, "#none", Expr::null(Type::Bool)))
                };
                reads.extend([is_excluded, same, group.clone()].map(or_null));
                let journey = RuledAttempts::new(Rules { steps: self.steps.len(), within, order: self.order });
                follow(builder, rows, user, sequence, journey, &reads, &makes)
            };
        match group {
            Some(group) => facts.schema.fields[0].reading = group.reading,
            None => _ = facts.schema.fields.remove(0),
        }
        facts.schema.fields.retain(|field| field.name != "period" || self.windows.is_some());
        Ok((facts, events.input_coverage))
    }
}

/// Whether a row fits each of the steps. The first must also meet `first_only`.
fn tests(
    builder: &Builder,
    rows: &Relation,
    steps: &[FunnelStep],
    matches: &[Option<Expr>],
    mut first_only: Option<Expr>,
) -> Result<Vec<Expr>> {
    let test = |(step, matches): (&FunnelStep, &Option<Expr>)| {
        let own = step.condition.as_ref().map(|text| builder.scope(rows).bind_conditions(text)).transpose()?;
        Ok(Expr::all(matches.iter().cloned().chain(own.unwrap_or_default()).chain(first_only.take()).collect()))
    };
    steps.iter().zip(matches).map(test).collect()
}

/// A bit for each argument that is true, or null if none is.
#[derive(Debug, Hash)]
struct StepBits;

impl Kernel for StepBits {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        let mut bits = vec![0u32; rows];
        for (step, tests) in args.iter().enumerate() {
            bits.iter_mut().zip(tests.bools()).for_each(|(bits, test)| *bits |= u32::from(*test == Some(true)) << step);
        }
        Ok(Column::Number(bits.into_iter().map(|bits| (bits != 0).then_some(Number::Int(bits.into()))).collect()))
    }
}
