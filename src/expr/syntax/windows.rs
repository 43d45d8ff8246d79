//! The grammar of what follows `OVER`.

use super::{Ast, Bound, Cursor, Frame, WindowSpec};
use crate::data::Result;

impl Cursor<'_> {
    /// A window's name, or its clauses in brackets. Its keys are added to `keys`.
    pub fn window(&mut self, keys: &mut Vec<Ast>) -> Result<WindowSpec> {
        if !self.is("(") {
            return Ok(WindowSpec { base: Some(self.name()?), ..WindowSpec::default() });
        }
        self.bracketed(|cursor| cursor.window_clauses(keys))
    }

    fn window_clauses(&mut self, keys: &mut Vec<Ast>) -> Result<WindowSpec> {
        let mut window = WindowSpec::default();
        if !self.is_any(&["PARTITION", "ORDER", "ROWS", "RANGE", "GROUPS", ")"]) {
            window.base = Some(self.name()?);
        }
        if self.eat("PARTITION BY") {
            keys.extend(self.list(Self::expression)?);
        }
        window.order = self.order_by(keys)?;
        if self.is("GROUPS") {
            return Err(self
                .error("a GROUPS frame is not supported")
                .with_help("use RANGE, ordered by a dense_rank()"));
        }
        let rows = self.eat("ROWS");
        if !rows && !self.eat("RANGE") {
            return Ok(window);
        }
        let between = self.eat("BETWEEN");
        let start = self.frame_bound(rows, "UNBOUNDED PRECEDING", &mut window.distances[0])?;
        let mut end = Bound::Offset(0);
        if between {
            self.expect("AND")?;
            end = self.frame_bound(rows, "UNBOUNDED FOLLOWING", &mut window.distances[1])?;
        }
        if !self.eat("EXCLUDE NO OTHERS") && self.is("EXCLUDE") {
            let error = self.error("EXCLUDE is not supported in a frame");
            return Err(error.with_help("end the frame at 1 PRECEDING, or subtract the row's own value"));
        }
        Ok(WindowSpec { frame: Some(Frame { rows, start, end }), ..window })
    }

    fn frame_bound(&mut self, counts_rows: bool, unbounded: &str, distance: &mut Option<Ast>) -> Result<Bound> {
        if self.eat(unbounded) {
            return Ok(Bound::Unbounded);
        }
        if self.eat("CURRENT ROW") {
            return Ok(Bound::Offset(0));
        }
        let mut rows = 0;
        if counts_rows {
            rows = self.whole_number()?;
        } else {
            *distance = Some(self.expression()?);
        }
        let preceding = !self.eat("FOLLOWING");
        if preceding {
            self.expect("PRECEDING")?;
        }
        Ok(if counts_rows {
            Bound::Offset(if preceding { -rows } else { rows })
        } else {
            Bound::Distance { preceding }
        })
    }
}
