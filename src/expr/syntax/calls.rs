//! The grammar of calls, with the clauses that SQL allows in and after their brackets.

use super::{Ast, Bound, Cursor, Form, Frame, Window};
use crate::data::Result;

impl Cursor<'_> {
    pub(super) fn call(&mut self, start: usize) -> Result<Ast> {
        let name = self.advance().to_lowercase();
        let (form, args) = self.bracketed(|cursor| cursor.arguments(name))?;
        let mut call = self.node(form, args, start)?;
        if self.eat("FILTER") {
            let condition = self.bracketed(|cursor| {
                cursor.eat("WHERE");
                cursor.expression()
            })?;
            call = self.node(Form::Filter, vec![call, condition], start)?;
        }
        if !self.eat("OVER") {
            return Ok(call);
        }
        if !self.is("(") {
            return Err(self.error("a named window is not supported").with_help("write it out: OVER (ORDER BY …)"));
        }
        let mut children = vec![call];
        let window = self.bracketed(|cursor| cursor.window(&mut children))?;
        self.node(Form::Over(window), children, start)
    }

    fn arguments(&mut self, name: String) -> Result<(Form, Vec<Ast>)> {
        if name == "cast" || name == "try_cast" {
            let value = self.expression()?;
            self.expect("AS")?;
            return Ok((Form::Cast(self.type_name()?), vec![value]));
        }
        if name == "extract" {
            let name = self.alias()?.to_lowercase();
            self.expect("FROM")?;
            let part = Ast::new(Form::Text(name), Vec::new(), self.span());
            return Ok((Form::Call { name: "date_part".into(), distinct: false }, vec![part, self.expression()?]));
        }
        let (distinct, span) = (self.eat("DISTINCT"), self.span());
        let args = match self.peek() {
            ")" => Vec::new(),
            _ if self.eat("*") => vec![Ast::new(Form::Star, Vec::new(), span)],
            _ => self.list(Self::expression)?,
        };
        if self.is("ORDER BY") {
            return Err(self.error("ORDER BY inside a call is not supported"));
        }
        Ok((Form::Call { name, distinct }, args))
    }

    fn window(&mut self, keys: &mut Vec<Ast>) -> Result<Window> {
        if self.eat("PARTITION BY") {
            keys.extend(self.list(Self::expression)?);
        }
        let mut order = Vec::new();
        if self.eat("ORDER BY") {
            order = self.list(|cursor| {
                keys.push(cursor.expression()?);
                Ok(cursor.direction())
            })?;
        }
        let rows = self.eat("ROWS");
        if !rows && !self.eat("RANGE") {
            return Ok(Window { order, frame: None });
        }
        let between = self.eat("BETWEEN");
        let start = self.frame_bound("UNBOUNDED PRECEDING")?;
        let end = if between {
            self.expect("AND")?;
            self.frame_bound("UNBOUNDED FOLLOWING")?
        } else {
            Bound::Offset(0)
        };
        Ok(Window { order, frame: Some(Frame { rows, start, end }) })
    }

    fn frame_bound(&mut self, unbounded: &str) -> Result<Bound> {
        if self.eat(unbounded) {
            return Ok(Bound::Unbounded);
        }
        if self.eat("CURRENT ROW") {
            return Ok(Bound::Offset(0));
        }
        let rows = self.whole_number()?;
        if self.eat("FOLLOWING") {
            return Ok(Bound::Offset(rows));
        }
        self.expect("PRECEDING")?;
        Ok(Bound::Offset(-rows))
    }
}
