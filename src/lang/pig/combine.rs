//! The statements that may take several relations: `GROUP`, `JOIN`, `CROSS` and `UNION`.

use super::foreach::prefixed;
use super::relation::{Bag, Field, Groups, Kind, Relation, Scalar, Value, fill, leaves, place, text};
use super::script::Script;
use crate::data::{Error, Result};
use crate::expr::syntax::Ast;
use crate::graph::Cell;
use crate::lang::cells::{Names, column, named};

/// `alias BY keys`.
struct Keyed {
    alias: String,
    rows: Relation,
    keys: Vec<Field>,
}

impl Keyed {
    fn values(&mut self) -> Vec<Ast> {
        leaves(&mut self.keys).into_iter().map(|(_, key)| key.ast.clone()).collect()
    }
}

impl Script<'_> {
    fn keyed(&mut self) -> Result<Keyed> {
        let alias = if self.cursor.is("(") { String::new() } else { self.cursor.peek().into() };
        let mut rows = self.flat_input()?;
        if self.cursor.eat("ALL") {
            return Ok(Keyed { alias, rows, keys: vec![Field::scalar("", text("all"), Kind::Text)] });
        }
        self.cursor.expect("BY")?;
        let key = self.expression(&mut rows)?;
        Ok(Keyed { alias, rows, keys: if let Value::Tuple(keys) = key.value { keys } else { vec![key] } })
    }

    fn same_keys(&self, inputs: &mut [Keyed], start: usize) -> Result<()> {
        let widths: Vec<usize> = inputs.iter_mut().map(|input| input.values().len()).collect();
        if widths.iter().any(|width| *width != widths[0]) {
            return Err(self.placed(Error::usage("each relation must have the same number of keys"), start));
        }
        Ok(())
    }

    /// `USING 'replicated'` and its like choose a strategy, which here is the planner's job.
    fn skip_strategy(&mut self) -> Result<()> {
        if self.cursor.eat("USING") { self.cursor.string().map(drop) } else { Ok(()) }
    }

    pub fn group(&mut self) -> Result<Relation> {
        let start = self.cursor.span().start;
        let mut inputs = self.list(Self::keyed)?;
        self.same_keys(&mut inputs, start)?;
        self.skip_strategy()?;
        let mut names = Names::default();
        let mut wires = Vec::new();
        let is_cogroup = inputs.len() > 1;
        let mut key = inputs[0].keys.clone();
        let key_names: Vec<String> = leaves(&mut key).iter().map(|_| names.fresh("group")).collect();
        leaves(&mut key).into_iter().zip(&key_names).for_each(|((_, key), name)| key.ast = column(name));
        let single = inputs.iter_mut().all(|input| input.values() == [text("all")]);
        let value = if key.len() == 1 { key.remove(0).value } else { Value::Tuple(key) };
        let mut fields = vec![Field { name: "group".into(), value }];
        let side = names.fresh("relation");
        for (number, input) in inputs.iter_mut().enumerate() {
            let mut columns: Vec<String> =
                input.values().iter().zip(&key_names).map(|(key, name)| named(key, name)).collect();
            let mut bag = Bag { fields: input.rows.fields.clone(), ..Bag::default() };
            columns.extend(place(&mut bag.fields, &mut names));
            if is_cogroup {
                columns.push(format!("{number} AS {side}"));
                bag.conditions.push(fill(&format!("$0 = {number}"), &[&column(&side)]));
            }
            self.cells.then(&mut input.rows.wire, "project", "columns", columns);
            wires.push(input.rows.wire.clone());
            fields.push(Field { name: input.alias.clone(), value: Value::Bag(bag) });
        }
        let mut keys: Vec<Ast> = key_names.iter().map(|name| column(name)).collect();
        let mut wire = wires[0].clone();
        if is_cogroup {
            wire = self.cells.add(Cell { from: wires, ..Cell::new("concat", "concat") });
            // Null keys of different relations are different groups.
            let nulls: Vec<String> = keys.iter().map(|key| format!("{key} IS NULL")).collect();
            let apart = names.fresh("null_of");
            let columns = vec!["*".into(), format!("CASE WHEN {} THEN {side} END AS {apart}", nulls.join(" OR "))];
            self.cells.then(&mut wire, "project", "columns", columns);
            keys.push(column(&apart));
        }
        Ok(Relation { wire, fields, names, groups: Some(Groups { keys, having: Vec::new() }), single })
    }

    pub fn join(&mut self) -> Result<Relation> {
        let start = self.cursor.span().start;
        let mut how = "inner";
        let mut inputs = self.list(|script| {
            let input = script.keyed()?;
            how = ["left", "right", "full"].into_iter().find(|side| script.cursor.eat(side)).unwrap_or(how);
            script.cursor.eat("OUTER");
            Ok(input)
        })?;
        self.same_keys(&mut inputs, start)?;
        self.skip_strategy()?;
        if how != "inner" && inputs.len() > 2 {
            return Err(self.placed(Error::usage("an outer join takes two relations"), start));
        }
        self.joined(inputs, how).map_err(|error| self.placed(error, start))
    }

    pub fn cross(&mut self) -> Result<Relation> {
        let start = self.cursor.span().start;
        let inputs = self.list(|script| {
            Ok(Keyed { alias: script.cursor.peek().into(), rows: script.flat_input()?, keys: Vec::new() })
        })?;
        self.joined(inputs, "cross").map_err(|error| self.placed(error, start))
    }

    fn joined(&mut self, mut inputs: Vec<Keyed>, how: &str) -> Result<Relation> {
        if inputs.len() < 2 || inputs[1..].iter().any(|input| input.alias == inputs[0].alias) {
            return Err(Error::usage("this needs two or more different relations")
                .with_help("to join one with itself, LOAD it twice"));
        }
        let mut joined = Relation::default();
        let on: Vec<String> = inputs[0].values().iter().map(|_| joined.names.fresh("key")).collect();
        for mut input in inputs {
            let mut columns: Vec<String> = input.values().iter().zip(&on).map(|(key, name)| named(key, name)).collect();
            let mut fields = prefixed(&input.alias, with_schema(input.rows.fields)?);
            columns.extend(place(&mut fields, &mut joined.names));
            self.cells.then(&mut input.rows.wire, "project", "columns", columns);
            joined.wire = match joined.fields.is_empty() {
                true => input.rows.wire,
                false => self.add_join(&joined.wire, &input.rows.wire, on.clone(), how),
            };
            joined.fields.extend(fields);
        }
        let fields = std::mem::take(&mut joined.fields);
        Ok(self.projected(joined, fields))
    }

    fn add_join(&mut self, left: &str, right: &str, on: Vec<String>, how: &str) -> String {
        self.cells.add(Cell::new("join", "join").reading(left).reading(right).with("on", on).with("how", how))
    }

    /// Puts the one row of the relation `alias` beside each of `rows`, and gives it as a tuple.
    pub fn only_row(&mut self, rows: &mut Relation, alias: &str) -> Result<Field> {
        let mut other = self.relations[alias].clone();
        if !other.single || other.groups.is_some() {
            return Err(Error::usage(format!("`{alias}` is a relation that may have many rows, not a field"))
                .with_help("to use one as a value, make it with GROUP … ALL or LIMIT 1"));
        }
        let key = rows.names.fresh("any");
        let columns = [place(&mut other.fields, &mut rows.names), vec![format!("1 AS {key}")]].concat();
        self.cells.then(&mut other.wire, "project", "columns", columns);
        self.cells.then(&mut rows.wire, "project", "columns", vec!["*".into(), format!("1 AS {key}")]);
        rows.wire = self.add_join(&rows.wire, &other.wire, vec![key], "left");
        if let Some(groups) = &mut rows.groups {
            groups.keys.extend(leaves(&mut other.fields).into_iter().map(|(_, value)| value.ast.clone()));
        }
        Ok(Field { name: alias.into(), value: Value::Tuple(other.fields) })
    }

    pub fn union(&mut self) -> Result<Relation> {
        let by_name = self.cursor.eat("ONSCHEMA");
        let start = self.cursor.span().start;
        let mut inputs = self.list(Self::flat_input)?;
        let mut union = Relation { fields: inputs[0].fields.clone(), ..Relation::default() };
        for field in inputs.iter().flat_map(|input| &input.fields).filter(|_| by_name) {
            if union.fields.iter().all(|known| known.name != field.name) {
                union.fields.push(field.clone());
            }
        }
        let mut columns = leaves(&mut union.fields);
        let names: Vec<String> =
            columns.iter().map(|(name, _)| union.names.fresh(if name.is_empty() { "column" } else { name })).collect();
        for input in &mut inputs {
            let own = leaves(&mut input.fields);
            let is_line = |value: &Scalar| matches!(value.kind, Kind::Line(_));
            let cut_alike = own[0].1.kind == columns[0].1.kind || !is_line(own[0].1) && !is_line(columns[0].1);
            if !cut_alike || !by_name && own.len() != names.len() {
                let error = Error::usage("a UNION of relations with different numbers of fields is not supported");
                return Err(self.placed(error.with_help("give them schemas, and use UNION ONSCHEMA"), start));
            }
            let mut renamed = Vec::new();
            for (index, (name, value)) in own.into_iter().enumerate() {
                let index = columns.iter().position(|(known, _)| by_name && *known == name).unwrap_or(index);
                let united = &mut *columns[index].1;
                *united = Scalar { ast: column(&names[index]), kind: united.kind.widest(&value.kind) };
                renamed.push(named(&value.ast, &names[index]));
            }
            self.cells.then(&mut input.wire, "project", "columns", renamed);
        }
        let from = inputs.into_iter().map(|input| input.wire).collect();
        Ok(Relation { wire: self.cells.add(Cell { from, ..Cell::new("concat", "concat") }), ..union })
    }
}

fn with_schema(mut fields: Vec<Field>) -> Result<Vec<Field>> {
    if leaves(&mut fields).iter().any(|(_, value)| matches!(value.kind, Kind::Line(_))) {
        return Err(Error::usage("joining a relation with no schema is not supported")
            .with_help("name its fields: LOAD … AS (a, b)"));
    }
    Ok(fields)
}
