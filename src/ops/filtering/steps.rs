//! The steps and settings that a notebook's filters become at one cell.

use std::cell::Cell;
use std::sync::Arc;

use crate::data::{Column, Field, Result, Schema, Tally, Type, Value, Warning, fingerprint, nearest};
use crate::expr::syntax::{Ast, Comparison, Form, parse};
use crate::expr::{Expr, Kernel, Scope, all_of, quote_field};
use crate::ops::analytics::TimeRange;
use crate::ops::{Builder, Operator, Relation, Settings};
use crate::steps::Step;

const CARRIED: &str = "#filter ";
const CARRIED_TIME: &str = "#filter time";

/// Whether a field holds what `Builder::carry_filters` computed.
pub fn is_carried_filter(field: &Field) -> bool {
    field.name.starts_with(CARRIED)
}

/// The filters, bound to some rows.
#[derive(Default)]
pub struct BoundFilters {
    tests: Vec<Expr>,
    labels: Vec<String>,
    /// Each that does not apply, and why.
    passed_over: Vec<String>,
}

impl BoundFilters {
    /// `None` if none applies.
    pub fn condition(&self, warns: bool) -> Option<Expr> {
        let condition = (!self.tests.is_empty()).then(|| Expr::all(self.tests.clone()))?;
        let warning = match &self.labels[..] {
            [only] => format!("nothing matches the filter {only}"),
            all => format!("nothing matches the filters {}", all.join(", and ")),
        };
        Some(if warns { Expr::kernel(WarnUnlessMet(warning), vec![condition], Type::Bool) } else { condition })
    }
}

impl Builder<'_> {
    /// The range, on `time` or else on the rows' own time, and the conditions.
    pub fn bind_filters(&self, rows: &Relation, time: Option<&str>) -> Result<BoundFilters> {
        let mut bound = BoundFilters::default();
        self.bind_range(rows, time, &mut bound)?;
        self.bind_conditions(rows, &mut bound)?;
        Ok(bound)
    }

    fn bind_range(&self, rows: &Relation, time: Option<&str>, bound: &mut BoundFilters) -> Result<()> {
        let filters = self.filters.filters;
        let Some(label) = filters.range_label() else { return Ok(()) };
        match self.filtered_time(rows, time)? {
            Some(time) => {
                bound.tests.push(Expr::kernel(filters.range(self.env())?, vec![time], Type::Bool));
                bound.labels.push(label);
            }
            None => bound.passed_over.push("the time range, since its rows have no `time`".into()),
        }
        Ok(())
    }

    fn bind_conditions(&self, rows: &Relation, bound: &mut BoundFilters) -> Result<()> {
        for (index, text) in self.filters.filters.conditions.iter().enumerate() {
            match self.filter_test(rows, index)? {
                Ok(test) => {
                    bound.tests.push(test);
                    bound.labels.push(text.clone());
                }
                Err(name) => {
                    let names = rows.schema.fields.iter().map(|field| field.name.as_str());
                    let hint = nearest(&name, names).map(|near| format!(": did you mean `{near}`?"));
                    let hint = hint.unwrap_or_default();
                    bound.passed_over.push(format!("{text}, since its rows have no `{name}`{hint}"));
                }
            }
        }
        Ok(())
    }

    fn filtered_time(&self, rows: &Relation, own: Option<&str>) -> Result<Option<Expr>> {
        let schema = &rows.schema;
        let role = || schema.find("time").filter(|_| schema.check_role("time").is_ok());
        let time = match own {
            Some(text) => Some(self.scope(rows).bind(text)?),
            None => schema.get(CARRIED_TIME).or_else(role).map(Expr::field),
        };
        time.map(|time| time.convert(Type::Time, "time", self.env())).transpose()
    }

    /// One condition, or else the name of a field that it needs and the rows lack.
    fn filter_test(&self, rows: &Relation, index: usize) -> Result<Result<Expr, String>> {
        if let Some(carried) = rows.schema.get(&format!("{CARRIED}{index}")) {
            return Ok(Ok(Expr::field(carried)));
        }
        let text = &self.filters.filters.conditions[index];
        let scope = self.scope(rows);
        let ast = parse(text)?;
        Ok(match lacking_field(scope, text, &ast) {
            Some(name) => Err(name),
            None => Ok(Expr::all(scope.bind_conjuncts(text, &ast)?)),
        })
    }

    /// Has the run say which filters do not apply to this cell.
    pub fn note_passed_over(&mut self, rows: &mut Relation, bound: &BoundFilters) {
        for what in &bound.passed_over {
            self.warn_of_filters(rows, format!("`{}` is not filtered by {what}", self.cell));
        }
    }

    fn warn_of_filters(&mut self, rows: &mut Relation, warning: String) {
        self.filter(rows, self.filters.warns.then(|| Expr::constant(Value::Bool(true)).with_warning(warning)));
    }

    /// Keeps the rows that meet them.
    pub fn apply_filters(&mut self, rows: &mut Relation, bound: &BoundFilters) {
        self.note_passed_over(rows, bound);
        self.filter(rows, bound.condition(self.filters.warns));
    }

    /// A column that says whether a row meets them. It is named by its condition, so that the planner can tell where
    /// several cells filter the same rows by it.
    pub fn filter_column(&mut self, rows: &mut Relation, bound: &BoundFilters) -> Option<Field> {
        let condition = bound.condition(self.filters.warns)?;
        let column = format!("#filters {:032x}", fingerprint(&condition));
        let field = Field::new("#filters", column.into(), Type::Bool).unlisted();
        self.flow.types.insert(field.column.clone(), field.ty);
        self.add(rows, Step::compute(field.clone(), condition));
        Some(field)
    }

    /// Keeps the rows that are in the range.
    pub fn apply_range(&mut self, rows: &mut Relation, time: Option<&str>) -> Result<()> {
        let mut bound = BoundFilters::default();
        self.bind_range(rows, time, &mut bound)?;
        self.apply_filters(rows, &bound);
        Ok(())
    }

    /// For each condition that applies, a hidden field that says whether a row meets it, and whether it is a negation.
    pub fn mark_conditions(&mut self, rows: &mut Relation) -> Result<Vec<(Field, bool)>> {
        let mut bound = BoundFilters::default();
        self.bind_conditions(rows, &mut bound)?;
        self.note_passed_over(rows, &bound);
        let mut marks = Vec::new();
        for (test, text) in bound.tests.into_iter().zip(bound.labels) {
            for (test, is_negation) in self.negations_apart(rows, test, &text)? {
                let alone = BoundFilters { tests: vec![test], labels: vec![text.clone()], passed_over: Vec::new() };
                let field = self.mark_filters(rows, &alone, &format!("#condition {}", marks.len()));
                marks.extend(field.map(|field| (field, is_negation)));
            }
        }
        Ok(marks)
    }

    /// `a AND b AND NOT c` as the two conditions `a AND b` and `NOT c`, each with whether it is a negation.
    fn negations_apart(&self, rows: &Relation, whole: Expr, text: &str) -> Result<Vec<(Expr, bool)>> {
        let ast = parse(text)?;
        if ast.form != Form::And || rows.schema.fields.iter().any(is_carried_filter) {
            return Ok(vec![(whole, is_negation(&ast))]);
        }
        let (mut apart, mut others) = (Vec::new(), Vec::new());
        for part in ast.conjuncts() {
            let test = Expr::all(self.scope(rows).bind_conjuncts(text, part)?);
            if is_negation(part) { apart.push((test, true)) } else { others.push(test) }
        }
        apart.extend((!others.is_empty()).then(|| (Expr::all(others), false)));
        Ok(apart)
    }

    fn mark_filters(&mut self, rows: &mut Relation, bound: &BoundFilters, name: &str) -> Option<Field> {
        self.note_passed_over(rows, bound);
        let field = self.compute(rows, name, bound.condition(self.filters.warns)?).unlisted();
        rows.schema.set(field.clone());
        Some(field)
    }

    /// Computes now what the filters will need, in hidden fields, because a statement goes on to rename and drop fields.
    pub fn carry_filters(&mut self, rows: &mut Relation) -> Result<()> {
        let filters = self.filters.filters;
        let mut values = Vec::new();
        if filters.range_label().is_some() {
            values.extend(self.filtered_time(rows, None)?.map(|time| (CARRIED_TIME.to_owned(), time)));
        }
        for index in 0..filters.conditions.len() {
            values.extend(self.filter_test(rows, index)?.ok().map(|test| (format!("{CARRIED}{index}"), test)));
        }
        for (name, value) in values {
            let field = self.compute(rows, &name, value).unlisted();
            rows.schema.set(field);
        }
        Ok(())
    }

    /// An analysis's settings, with its range and its `where` narrowed. It thereby still sees what its input covers,
    /// and what users did before the range.
    pub fn narrowed(&mut self, operator: &Operator, settings: &Settings, rows: &mut Relation) -> Result<Settings> {
        let filters = self.filters.filters;
        let env = self.env();
        let own = TimeRange::read(settings, env)?;
        let range = filters.range(env)?;
        let start = own.start.max(range.start);
        let end = own.end.into_iter().chain(range.end).min();
        let overlaps = start.zip(end).is_none_or(|(start, end)| start < end);

        let mut narrowed = settings.clone();
        let [since, until] = filters.ends(env)?;
        for (key, text, is_narrower) in [("since", since, start != own.start), ("until", until, end != own.end)] {
            text.filter(|_| overlaps && is_narrower).into_iter().for_each(|text| narrowed.replace(key, text));
        }
        let mut bound = BoundFilters::default();
        if !overlaps {
            self.warn_of_filters(rows, format!("the time range of `{}` lies outside that of the filters", self.cell));
        }
        if !overlaps || operator.setting("since").is_none() {
            self.bind_range(rows, settings.optional("time"), &mut bound)?;
        }
        let of_range = bound.tests.len();
        self.bind_conditions(rows, &mut bound)?;
        if operator.when_filtered.is_some() && self.filters.warns {
            for (test, label) in bound.tests.iter_mut().zip(&bound.labels).skip(of_range) {
                let text = format!(
                    "some events have no value for the filter {label}, and so count as no return, step or goal"
                );
                let advice = "to follow the users who ever had it, give it to all their events with a `property` cell";
                *test =
                    Expr::kernel(WarnOfNulls(Warning::new(text).with_advice(advice)), vec![test.clone()], Type::Bool);
            }
        }
        self.note_passed_over(rows, &bound);
        if let Some(field) = self.filter_column(rows, &bound) {
            rows.schema.set(field.clone());
            // Its own is bound alone first, so that an error in it points into the text that the user wrote.
            settings.read_optional("where", |text| self.scope(rows).bind_conditions(text))?;
            let own = settings.optional("where").map(String::from);
            narrowed.replace("where", all_of([quote_field(&field.name)].into_iter().chain(own)).unwrap_or_default());
        }
        Ok(narrowed)
    }
}

/// `IS NOT NULL` and `<> ''` are none, since they ask for something to be there.
fn is_negation(condition: &Ast) -> bool {
    match (&condition.form, &condition.children[..]) {
        (Form::Not, [inner]) => inner.form != Form::IsNull && !is_negation(inner),
        (Form::Compare(Comparison::NotEqual), sides) => sides.iter().all(|side| side.form != Form::Text(String::new())),
        (_, [inner, _]) if condition.is_call("coalesce") => is_negation(inner),
        _ => false,
    }
}

fn lacking_field(scope: Scope, text: &str, condition: &Ast) -> Option<String> {
    let lacking = Cell::new(None);
    let is_lacking = |part: &Ast| match &part.form {
        Form::Path(steps) if has_none_of(scope.schema, steps) && scope.bind_ast(text, part).is_err() => {
            lacking.set(Some(steps.join(".")));
            true
        }
        _ => false,
    };
    condition.contains(&is_lacking);
    lacking.take()
}

fn has_none_of(schema: &Schema, steps: &[String]) -> bool {
    (1..=steps.len()).all(|taken| schema.find(&steps[..taken].join(".")).is_none())
}

/// Passes a condition on, and warns if it holds for no row of the whole run.
#[derive(Debug, Hash)]
struct WarnUnlessMet(String);

impl Kernel for WarnUnlessMet {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        tally.warn_unless(args[0].bools().contains(&Some(true)), &self.0);
        Ok(Column::Bool(args[0].bools().to_vec()))
    }
}

/// Passes a condition on, and warns if there are rows of which it can say nothing.
#[derive(Debug, Hash)]
struct WarnOfNulls(Warning);

impl Kernel for WarnOfNulls {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        if args[0].has_nulls() {
            tally.warn(&self.0.text);
            tally.advise(&self.0);
        }
        Ok(Column::clone(&args[0]))
    }
}
