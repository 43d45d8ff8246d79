//! The grammar of intervals. One whose length varies can only move a time, so that sum becomes a call.

use super::ast::Level;
use super::{Arithmetic, Ast, Cursor, Dialect, Form, KEYWORDS, TokenKind};
use crate::data::Result;

/// Whether a word is a unit of time in full, in the singular or the plural.
pub(super) fn is_unit(word: &str) -> bool {
    const UNITS: [&str; 10] =
        ["microsecond", "millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year"];
    let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
    UNITS.iter().any(|unit| unit.eq_ignore_ascii_case(singular))
}

impl Cursor<'_> {
    /// Whether one comes next, and not a field with that name.
    pub(super) fn is_interval(&self) -> bool {
        let is_keyword = KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(self.written(1)));
        let is_name = matches!(self.token(1).kind, TokenKind::Word | TokenKind::QuotedName) && !is_keyword;
        let names_count = self.written(1) == "-" && is_unit(self.written(3)) || is_name && is_unit(self.written(2));
        self.is("INTERVAL")
            && (matches!(self.token(1).kind, TokenKind::Text | TokenKind::Number | TokenKind::Parameter)
                || self.dialect == Dialect::Sql && (self.written(1) == "(" || names_count))
    }

    /// `INTERVAL '7 days'`, `INTERVAL '7' DAY` or `INTERVAL 7 DAYS`. `INTERVAL (n) DAY` is `n * INTERVAL 1 DAY`.
    pub(super) fn interval(&mut self, start: usize) -> Result<Ast> {
        self.advance();
        let count = self.operand(Level::Sign)?;
        let unit = is_unit(self.peek()).then(|| self.advance());
        let words = match (&count.form, unit) {
            (Form::Text(count) | Form::Number(count), Some(unit)) => format!("{count} {unit}"),
            (Form::Text(words) | Form::Number(words), None) => words.clone(),
            (_, Some(unit)) => {
                let one = self.node(Form::Interval(format!("1 {unit}")), Vec::new(), start)?;
                return self.node(Form::Chain(vec![Arithmetic::Multiply]), vec![count, one], start);
            }
            (_, None) => return Err(self.expected("a unit of time, such as DAY")),
        };
        self.node(Form::Interval(words), Vec::new(), start)
    }

    /// Operands with `+` or `-` between them.
    pub(super) fn sum(&self, operands: Vec<Ast>, operators: Vec<Arithmetic>, start: usize) -> Result<Ast> {
        let chain = |mut operands: Vec<Ast>, operators| match operands.len() {
            1 => Ok(operands.remove(0)),
            _ => self.node(Form::Chain(operators), operands, start),
        };
        let mut operands = operands.into_iter();
        let mut terms = Vec::from_iter(operands.next());
        let mut signs = Vec::new();
        for (operator, operand) in operators.into_iter().zip(operands) {
            let Some([interval, mut count]) = multiple_of_interval(&operand) else {
                signs.push(operator);
                terms.push(operand);
                continue;
            };
            if operator == Arithmetic::Subtract {
                count = Ast::new(Form::Negate, vec![count], operand.span);
            }
            let time = chain(terms, std::mem::take(&mut signs))?;
            let call = Form::Call { name: "add_intervals".into(), distinct: false };
            terms = vec![self.node(call, vec![time, interval, count], start)?];
        }
        chain(terms, signs)
    }
}

/// The interval in a product, and what it is multiplied by.
fn multiple_of_interval(product: &Ast) -> Option<[Ast; 2]> {
    let Form::Chain(operators) = &product.form else { return None };
    let index = product.children.iter().position(|factor| matches!(factor.form, Form::Interval(_)))?;
    let multiplies = |operator: &Arithmetic| *operator == Arithmetic::Multiply;
    if !operators[index.saturating_sub(1)..].iter().all(multiplies) {
        return None;
    }
    let mut factors = product.children.clone();
    let interval = std::mem::replace(&mut factors[index], Ast::new(Form::Number("1".into()), Vec::new(), 0..0));
    Some([interval, Ast::new(product.form.clone(), factors, product.span.clone())])
}
