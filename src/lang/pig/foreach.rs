//! `FOREACH`. Over groups it is an aggregate, unless it flattens a bag: then its aggregates are windows.

use super::relation::{Bag, Field, Groups, Kind, Relation, Value, all, fill, leaves, place, position};
use super::script::Script;
use crate::data::{Error, Result};
use crate::expr::is_aggregate;
use crate::expr::syntax::{Ast, Direction, Form, TokenKind, WindowSpec};
use crate::graph::Cell;
use crate::lang::cells::{column, named};

impl Script<'_> {
    pub fn foreach(&mut self) -> Result<Relation> {
        let mut rows = self.input()?;
        let is_block = self.cursor.eat("{");
        while is_block && !self.cursor.is("GENERATE") {
            let name = self.cursor.name()?;
            self.cursor.expect("=")?;
            let value = self.nested_statement(&mut rows)?;
            self.locals.push(Field { name, value });
            self.cursor.expect(";")?;
        }
        self.cursor.expect("GENERATE")?;
        let mut flattened = None;
        let fields = self.list(|script| script.generated(&mut rows, &mut flattened))?.concat();
        if is_block {
            self.cursor.eat(";");
            self.cursor.expect("}")?;
            self.locals.clear();
        }
        Ok(match (rows.groups.take(), flattened) {
            (Some(groups), Some(bag)) => self.ungrouped(rows, &groups, &bag, fields),
            (Some(groups), None) => self.aggregated(rows, &groups, fields),
            (None, _) => self.projected(rows, fields),
        })
    }

    fn nested_statement(&mut self, rows: &mut Relation) -> Result<Value> {
        if self.cursor.is_any(&["FOREACH", "CROSS"]) {
            return Err(self.cursor.error(format!("a nested {} is not supported", self.cursor.peek().to_uppercase())));
        }
        if !self.cursor.is_any(&["DISTINCT", "FILTER", "ORDER", "LIMIT"]) {
            return Ok(self.expression(rows)?.value);
        }
        let operator = self.cursor.advance().to_uppercase();
        let start = self.cursor.span().start;
        let Value::Bag(mut bag) = self.expression(rows)?.value else {
            return Err(self.placed(Error::usage(format!("a nested {operator} needs a bag of a GROUP")), start));
        };
        // The bag's own fields hide the group's.
        let outer = rows.fields.clone();
        rows.fields = bag.fields.iter().chain(&outer).cloned().collect();
        match operator.as_str() {
            "DISTINCT" => bag.distinct = true,
            "ORDER" => bag.order = self.sort_keys(rows)?,
            "FILTER" => {
                self.cursor.expect("BY")?;
                bag.conditions.push(self.scalar(rows)?.ast);
            }
            _ => {
                let limit = self.count()?;
                bag = self.without_repeats(rows, bag);
                self.keep_first(rows, &mut bag, Vec::new(), limit);
            }
        }
        rows.fields = outer;
        Ok(Value::Bag(bag))
    }

    /// Turns a pending `DISTINCT` into a condition on the rows.
    pub fn without_repeats(&mut self, rows: &mut Relation, mut bag: Bag) -> Bag {
        if std::mem::take(&mut bag.distinct) {
            let values = leaves(&mut bag.fields).into_iter().map(|(_, value)| value.ast.clone()).collect();
            self.keep_first(rows, &mut bag, values, 1);
        }
        bag
    }

    /// Leaves in the bag its first `limit` rows of each value of `by`.
    fn keep_first(&mut self, rows: &mut Relation, bag: &mut Bag, by: Vec<Ast>, limit: i64) {
        let keys = rows.groups.iter().flat_map(|groups| groups.keys.clone());
        let partition = keys.chain(all(&bag.conditions)).chain(by).collect();
        let name = rows.names.fresh("place");
        let place = over(fill("row_number()", &[]), partition, &bag.order);
        self.cells.then(&mut rows.wire, "window", "compute", vec![named(&place, &name)]);
        bag.conditions.push(fill(&format!("$0 <= {limit}"), &[&column(&name)]));
    }

    /// The fields that one item of `GENERATE` gives.
    fn generated(&mut self, rows: &mut Relation, flattened: &mut Option<Bag>) -> Result<Vec<Field>> {
        let start = self.cursor.span().start;
        let flattens = self.cursor.eat("FLATTEN");
        let item = match self.range(rows)? {
            Some(fields) => fields,
            None if flattens => vec![self.bracketed(|script| script.expression(rows))?],
            None => vec![self.expression(rows)?],
        };
        let schema = self.schema()?;
        let mut fields = if flattens {
            let width = schema.as_ref().map(Vec::len);
            self.flatten(rows, item, width, flattened).map_err(|error| self.placed(error, start))?
        } else {
            item
        };
        if fields.iter().any(|field| matches!(field.value, Value::Bag(_))) {
            let error = Error::usage("a bag as a field is not supported").with_help("aggregate it, or FLATTEN it");
            return Err(self.placed(error, start));
        }
        let Some(schema) = schema else { return Ok(fields) };
        if schema.len() != fields.len() {
            let error = Error::usage(format!("this gives {} fields, but AS names {}", fields.len(), schema.len()));
            return Err(self.placed(error, start));
        }
        for (field, (name, kind)) in fields.iter_mut().zip(schema) {
            field.name = name;
            if let (Value::Scalar(value), Some(kind)) = (&mut field.value, kind) {
                *value = value.clone().cast(kind);
            }
        }
        Ok(fields)
    }

    /// `*`, or `a .. b`, either end of which may be left out.
    fn range(&mut self, rows: &Relation) -> Result<Option<Vec<Field>>> {
        if self.cursor.eat("*") {
            return Ok(Some(rows.fields.clone()));
        }
        if !self.cursor.is("..") && self.cursor.written(1) != ".." {
            return Ok(None);
        }
        let start = self.cursor.span().start;
        let end = |script: &mut Self, open| match script.cursor.kind() {
            TokenKind::Word if !script.cursor.is_any(&["AS", "PARALLEL"]) => {
                position(&rows.fields, &script.field_name()?).map_err(|error| script.placed(error, start))
            }
            _ => Ok(open),
        };
        let first = end(self, 0)?;
        self.cursor.expect("..")?;
        let last = end(self, rows.fields.len().saturating_sub(1))?;
        let fields = rows.fields.get(first..=last).filter(|fields| !fields.is_empty());
        fields
            .map(|fields| Some(fields.to_vec()))
            .ok_or_else(|| self.placed(Error::usage("this range runs backwards"), start))
    }

    fn flatten(
        &mut self,
        rows: &mut Relation,
        mut item: Vec<Field>,
        width: Option<usize>,
        flattened: &mut Option<Bag>,
    ) -> Result<Vec<Field>> {
        let Some(Field { name, value }) = item.pop().filter(|_| item.is_empty()) else {
            return Err(Error::usage("FLATTEN takes one value"));
        };
        let inner = match value {
            Value::Tuple(fields) => fields,
            Value::Bag(_) if flattened.is_some() => {
                return Err(Error::usage("flattening two bags at once is not supported").with_help("use JOIN"));
            }
            Value::Bag(bag) => flattened.insert(self.without_repeats(rows, bag)).fields.clone(),
            Value::Scalar(words) if words.kind == Kind::Words => {
                if rows.groups.is_some() {
                    return Err(Error::usage("flattening TOKENIZE over groups is not supported")
                        .with_help("do it in the next FOREACH"));
                }
                let token = rows.names.fresh("token");
                self.cells.then(&mut rows.wire, "project", "columns", vec!["*".into(), named(&words.ast, &token)]);
                self.cells.then(&mut rows.wire, "explode", "column", token.as_str());
                rows.single = false;
                vec![Field::scalar("token", column(&token), Kind::Text)]
            }
            Value::Scalar(whole) => match &whole.kind {
                Kind::Pieces { limit, .. } => {
                    let unknown =
                        || Error::usage("it is not known how many pieces there are").with_help("name them: AS (a, b)");
                    (0..width.or(*limit).ok_or_else(unknown)?.min(1000))
                        .filter_map(|index| whole.piece(index))
                        .collect()
                }
                _ => return Ok(vec![Field { name, value: Value::Scalar(whole) }]),
            },
        };
        Ok(prefixed(&name, inner))
    }

    pub fn projected(&mut self, mut rows: Relation, mut fields: Vec<Field>) -> Relation {
        rows.names = Default::default();
        let columns = place(&mut fields, &mut rows.names);
        self.cells.then(&mut rows.wire, "project", "columns", columns);
        Relation { fields, ..rows }
    }

    fn aggregated(&mut self, mut rows: Relation, groups: &Groups, mut fields: Vec<Field>) -> Relation {
        let by: Vec<String> = groups.keys.iter().map(Ast::to_string).collect();
        let mut compute = place(&mut fields, &mut rows.names);
        let keep = all(&groups.having).map(|condition| (condition, rows.names.fresh("keep")));
        compute.extend(keep.iter().map(|(condition, name)| named(condition, name)));
        rows.wire = self
            .cells
            .add(Cell::new("aggregate", "aggregate").reading(rows.wire).with("by", by).with("compute", compute));
        if let Some((_, name)) = keep {
            self.cells.then(&mut rows.wire, "filter", "where", column(&name).to_string());
        }
        self.projected(rows, fields)
    }

    fn ungrouped(&mut self, mut rows: Relation, groups: &Groups, bag: &Bag, mut fields: Vec<Field>) -> Relation {
        let mut conditions = [&groups.having[..], &bag.conditions].concat();
        let mut compute = Vec::new();
        let values = leaves(&mut fields).into_iter().map(|(_, value)| &mut value.ast).chain(&mut conditions);
        for value in values.filter(|value| value.contains(&is_aggregate)) {
            let name = rows.names.fresh("of_group");
            compute.push(named(&std::mem::replace(value, column(&name)), &name));
        }
        let mut order: Vec<String> = groups.keys.iter().map(Ast::to_string).collect();
        if !compute.is_empty() {
            rows.wire = self.cells.add(
                Cell::new("window", "window").reading(rows.wire).with("by", order.clone()).with("compute", compute),
            );
        }
        if let Some(condition) = all(&conditions) {
            self.cells.then(&mut rows.wire, "filter", "where", condition.to_string());
        }
        order.extend(bag.order.iter().map(|(key, direction)| format!("{key}{direction}")));
        self.cells.then(&mut rows.wire, "sort", "by", order);
        self.projected(Relation { single: false, ..rows }, fields)
    }
}

/// The fields under the names `outer::name`.
pub fn prefixed(outer: &str, mut fields: Vec<Field>) -> Vec<Field> {
    for field in fields.iter_mut().filter(|field| !field.name.is_empty() && !outer.is_empty()) {
        field.name = format!("{outer}::{}", field.name);
    }
    fields
}

fn over(call: Ast, partition: Vec<Ast>, order: &[(Ast, Direction)]) -> Ast {
    let (keys, order): (Vec<_>, _) = order.iter().cloned().unzip();
    Ast::new(
        Form::Over(Box::new(WindowSpec { order, ..WindowSpec::default() })),
        [vec![call], partition, keys].concat(),
        0..0,
    )
}
