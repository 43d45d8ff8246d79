//! Functions that are defined by an expression over their arguments.

use super::Call;
use crate::data::{Result, Schema};
use crate::expr::bind::Binder;
use crate::expr::operand::Operand;
use crate::expr::syntax::{Ast, Form, parse};
use crate::expr::{Expr, Scope};

impl Call<'_> {
    /// `formula` calls the arguments `a`, `b`, `c` and so on. It has no `AND`, `OR` or `NOT`.
    pub(super) fn formula(&self, formula: &str) -> Result<Expr> {
        let binder =
            Binder { scope: Scope { schema: &Schema::default(), env: self.env }, text: formula, aggregation: None };
        self.bind_part(&binder, &parse(formula)?).map(|operand| operand.expr)
    }

    fn bind_part(&self, binder: &Binder, ast: &Ast) -> Result<Operand> {
        if let Form::Path(steps) = &ast.form {
            return Ok(self.args[usize::from(steps[0].as_bytes()[0] - b'a')].clone());
        }
        let operands = ast.children.iter().map(|child| self.bind_part(binder, child)).collect::<Result<_>>()?;
        Ok(Operand { expr: binder.apply(ast, operands)?, label: format!("the argument of {}", self.name) })
    }
}
