//! What an expression holds, which decides the clause that can evaluate it.

use crate::expr::is_aggregate;
use crate::expr::syntax::{Ast, Comparison, Form};

/// Whether it aggregates groups. The call before `OVER` does not, though its arguments may.
pub fn has_aggregate(ast: &Ast) -> bool {
    match &ast.form {
        Form::Over(_) => call_inputs(&ast.children[0]).into_iter().chain(&ast.children[1..]).any(has_aggregate),
        _ => is_aggregate(ast) || is_grouping(ast) || ast.children.iter().any(has_aggregate),
    }
}

pub fn is_grouping(ast: &Ast) -> bool {
    ast.is_call("grouping") || ast.is_call("grouping_id")
}

/// The arguments of a call, with its own sort keys and filter.
fn call_inputs(call: &Ast) -> Vec<&Ast> {
    match (&call.form, &call.children[..]) {
        (Form::Filter | Form::Ordered(_), [inner, others @ ..]) => {
            call_inputs(inner).into_iter().chain(others).collect()
        }
        _ => call.children.iter().collect(),
    }
}

pub fn has_window(ast: &Ast) -> bool {
    ast.contains(&|node| matches!(node.form, Form::Over(_)))
}

pub fn has_subquery(ast: &Ast) -> bool {
    ast.contains(&|node| matches!(node.form, Form::Subquery(_)))
}

pub const ROW_FUNCTIONS: [&str; 3] = ["unnest", "generate_series", "range"];

/// Its name, if this very node calls one.
pub fn row_function(ast: &Ast) -> Option<&str> {
    match &ast.form {
        Form::Call { name, .. } if ROW_FUNCTIONS.contains(&name.as_str()) => Some(name),
        _ => None,
    }
}

/// The argument, if this very node is the `unnest` of one list that is no series.
pub fn unnested_list(ast: &Ast) -> Option<&Ast> {
    match &ast.children[..] {
        [list] if ast.is_call("unnest") && row_function(list).is_none_or(|name| name == "unnest") => Some(list),
        _ => None,
    }
}

pub fn has_row_function(ast: &Ast) -> bool {
    ast.contains(&|node| row_function(node).is_some())
}

pub fn is_inequality(condition: &Ast) -> bool {
    match condition.form {
        Form::Compare(comparison) => !matches!(comparison, Comparison::Equal | Comparison::NotEqual),
        _ => condition.form == Form::Between,
    }
}
