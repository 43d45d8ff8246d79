//! `explode`: a row for each element of a list.

use std::borrow::Cow;

use super::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Batch, Column, Field, Name, Number, Result, Tally, Texts, Type};
use crate::expr::{Expr, list_elements, quote_field};
use crate::steps::{Downstream, Step, Transform, Worker};

pub static EXPLODE: Operator = Operator {
    icon: Some("LIST_DASHES"),
    help: "Gives a row for each element of a list, which takes the list's place. A null or empty list gives no row.",
    settings: &[
        Setting::new("column", "List", Kind::Field, "The field that holds a JSON list.").required(),
        Setting::new(
            "position",
            "Position",
            Kind::Text,
            "The name of a new field for each element's position, from 1.",
        )
        .advanced(),
    ],
    ..Operator::new("explode", "Explode", Category::Rows, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let name = settings.text("column");
    let path = name.split('.').map(quote_field).collect::<Vec<_>>().join(".");
    let value =
        settings.read("column", |_| builder.scope(&rows).bind(&path)?.convert(Type::Text, name, builder.env()))?;
    // A column of its own, so that a long list is not repeated beside each of its elements.
    let list = builder.column("#list", Type::Text);
    builder.add(&mut rows, Step::compute(list.clone(), value));

    let element = builder.column(name, Type::Text);
    let index = builder.column("#index", Type::Number);
    let explode = Explode { list: list.column, element: element.clone(), index: index.column.clone() };
    builder.transform(&mut rows, explode);
    let order = Expr::joined_keys(vec![Expr::field(&rows.order), Expr::field(&index)]);
    rows.order = builder.compute(&mut rows, "#order", order);
    rows.schema.set(element);
    if let Some(name) = settings.optional("position") {
        let position = builder.compute(&mut rows, name, Expr::field(&index));
        rows.schema.set(position);
    }
    Ok(rows)
}

#[derive(Debug, Hash)]
struct Explode {
    list: Name,
    element: Field,
    index: Name,
}

/// Elements that are not yet emitted, each with its row and its place in the list.
#[derive(Default)]
struct Elements {
    rows: Vec<u32>,
    values: Texts,
    indices: Vec<Option<Number>>,
}

impl Explode {
    /// Text that is no list is its own only element.
    fn elements<'t>(&self, text: &'t str, tally: &mut Tally) -> Vec<Option<Cow<'t, str>>> {
        list_elements(text).unwrap_or_else(|| {
            let description = format!("of `{}` held no list: taken as one element", self.element.name);
            tally.count(1, "value", &description, Some(text.as_bytes()));
            vec![Some(text.into())]
        })
    }

    fn emit(
        &self,
        batch: &Batch,
        Elements { rows, values, indices }: Elements,
        out: &mut dyn Downstream,
    ) -> Result<()> {
        let batch = batch.take(&rows).with(self.element.column.clone(), Column::Text(values));
        out.emit(batch.with(self.index.clone(), Column::Number(indices)))
    }
}

impl Transform for Explode {
    fn reads(&self) -> Vec<Name> {
        vec![self.list.clone()]
    }

    fn makes(&self) -> Vec<Name> {
        vec![self.element.column.clone(), self.index.clone()]
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl Worker for &Explode {
    fn push(&mut self, mut batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let lists = batch.column(&self.list).clone();
        batch.retain(|name| *name != self.list);
        let most = batch.most_repeats();
        let mut pending = Elements::default();
        for (row, list) in (0..batch.rows()).filter_map(|row| Some((row, lists.texts().str(row)?))) {
            for (index, value) in (0..).zip(self.elements(list, out.task().tally)) {
                pending.rows.push(row as u32);
                pending.values.push(value.as_deref().map(str::as_bytes));
                pending.indices.push(Some(Number::Int(index + 1)));
                if pending.rows.len() == most {
                    self.emit(&batch, std::mem::take(&mut pending), out)?;
                }
            }
        }
        self.emit(&batch, pending, out)
    }
}
