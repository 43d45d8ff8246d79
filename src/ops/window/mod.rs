//! `window`: columns computed from a row's neighbours. SQL's `OVER` lowers to it.

mod aggregate;
mod binding;
mod frame;
mod function;
mod multiset;
mod places;
mod reducer;
mod sliding;

use std::collections::HashSet;

use super::project::claim_name;
use super::{Body, Builder, Category, Filtering, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Field, Result, Type};
use crate::expr::syntax::Term;
use crate::expr::{Expr, Scope, substitute};
pub use binding::FUNCTIONS;
use binding::{BoundWindow, Calls};
use function::{Function, Ranking};
use reducer::Reducer;

pub static WINDOW: Operator = Operator {
    icon: Some("FRAME_CORNERS"),
    help: "Adds columns computed from the other rows of each partition: `lag lead rank dense_rank row_number \
           running_sum moving_avg share`, or any aggregate, which covers the whole partition. Rows keep their order.",
    settings: &[
        Setting::new("by", "Partition by", Kind::List(&Kind::Expression), "The keys. With none, all rows are one."),
        Setting::new("order", "Order by", Kind::List(&Kind::SortKey), "Each is `EXPR [DESC]`. Ties keep their order."),
        Setting::new("compute", "Compute", Kind::List(&Kind::WindowMeasure), "Such as `n - lag(n) AS change`.")
            .required(),
    ],
    filtering: |_| Filtering::Later,
    ..Operator::new("window", "Window", Category::Summarise, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let usual = BoundWindow {
        by: settings.each_term("by", Term::parse, |text, key| builder.scope(&rows).bind_ast(text, &key.ast))?,
        order: settings
            .each_term("order", Term::parse_sort_key, |text, key| builder.scope(&rows).bind_sort_key(text, key))?,
    };
    let mut calls = Calls::new(usual, &rows.schema);
    let mut names = HashSet::new();
    let columns = settings.each_term("compute", Term::parse_column, |text, column| {
        let name = substitute(&column.name, builder.env())?;
        claim_name(&mut names, &name)?;
        let ast = calls.replace(builder, &mut rows, text, &column.ast)?;
        Ok((name, Scope { schema: &calls.schema, env: builder.env() }.bind_ast(text, &ast)?))
    })?;
    for (window, functions) in calls.windows {
        builder.add_window(&mut rows, window, functions);
    }
    for (name, value) in columns {
        let field = builder.compute(&mut rows, &name, value);
        rows.schema.set(field);
    }
    Ok(rows)
}

impl Builder<'_> {
    /// Numbers all the rows from 1, in their order.
    pub(super) fn row_numbers(&mut self, rows: &mut Relation) -> Field {
        let field = self.column("#number", Type::Number);
        self.add_window(rows, BoundWindow::default(), vec![(field.clone(), Function::Rank(Ranking::RowNumber))]);
        field
    }

    fn add_window(&mut self, rows: &mut Relation, window: BoundWindow, functions: Vec<(Field, Function)>) {
        let peers = self.compute(rows, "#peers", Expr::joined_keys(window.order));
        let keys = [&peers, &rows.order].map(Expr::field);
        let starts = self.sort_groups(rows, window.by, keys.into());
        self.transform(rows, Reducer { starts, peers: peers.column, functions });
    }
}
