//! Paths: a Sankey diagram of the commonest events after each move.

use std::collections::BTreeMap;

use super::rows::{Rows, label};
use super::{OTHER, left_out};
use crate::chart::figure::{Flow, Node, Sankey};
use crate::chart::{Chart, Figure, Ink, Target, Tip, spelling};
use crate::data::{Result, Value};
use crate::ops::Settings;

const MOST_EVENTS: usize = 7;
const MOST_MOVES: usize = 12;
const STOPPED: &str = "(stopped)";

/// After how many moves, and at which event. Null is for those who stopped.
type Place = (usize, Value);

/// Where a row's users were, and where they went.
fn ends(rows: Rows, row: usize) -> [Place; 2] {
    let step = (rows.count(row, "step") as usize).max(1);
    [(step - 1, rows.value(row, "source")), (step, rows.value(row, "target"))]
}

pub fn chart(settings: &Settings, rows: Rows) -> Result<Chart> {
    rows.require(&["step", "source", "target", "users"])?;
    let moves = rows.all().map(|row| ends(rows, row)[1].0).max().unwrap_or(0);
    let drawn: Vec<usize> = rows.all().filter(|row| ends(rows, *row)[1].0 <= MOST_MOVES).collect();
    let mut sizes: BTreeMap<Place, f64> = BTreeMap::new();
    for row in &drawn {
        let [source, target] = ends(rows, *row);
        for place in [(source.0 == 0).then_some(source), Some(target)].into_iter().flatten() {
            *sizes.entry(place).or_default() += rows.count(*row, "users");
        }
    }
    let (nodes, node_at) = nodes(rows, sizes);

    let mut shared: BTreeMap<[usize; 2], Vec<usize>> = BTreeMap::new();
    for row in drawn {
        if let [Some(source), Some(target)] = ends(rows, row).map(|place| node_at.get(&place).copied()) {
            shared.entry([source, target]).or_default().push(row);
        }
    }
    let flow = |([source, target], own): ([usize; 2], Vec<usize>)| {
        let (from, to, size) = (&nodes[source], &nodes[target], own.iter().map(|row| rows.count(*row, "users")).sum());
        let behind = (own.len() == 1).then(|| Target { row: own[0], column: "users" });
        let tip = Tip::new(format!("Move {}: {} → {}", to.column, from.name, to.name), behind);
        let tip = tip
            .with("users", spelling::number(size))
            .with(format!("of {}", from.name), spelling::percent(size / from.size));
        Flow { source, target, size, tip }
    };
    let flows = shared.into_iter().map(flow).collect();
    let start = Some(settings.text("start")).filter(|start| *start != "*").unwrap_or("their first event");
    let chart = Chart::new("Chart", format!("Where users go after {start}"), Figure::Sankey(Sankey { nodes, flows }));
    Ok(chart.noting(left_out(MOST_MOVES, moves, "move")))
}

/// In each column the commonest events, then the others as one, then those who stopped. A user is in one place of a
/// column, so the counts add up.
fn nodes(rows: Rows, sizes: BTreeMap<Place, f64>) -> (Vec<Node>, BTreeMap<Place, usize>) {
    let everyone: f64 = sizes.iter().filter(|((column, _), _)| *column == 0).map(|(_, size)| size).sum();
    let mut places = Vec::from_iter(sizes);
    places.sort_by_key(|((column, event), size)| (*column, *event == Value::Null, std::cmp::Reverse(*size as u64)));
    let (mut nodes, mut node_at, mut colored) = (Vec::<Node>::new(), BTreeMap::new(), Vec::new());
    for column in places.chunk_by(|((one, _), _), ((other, _), _)| one == other) {
        for (rank, (place, size)) in column.iter().enumerate() {
            let (name, ink) = match &place.1 {
                Value::Null => (STOPPED.into(), Ink::Neutral),
                _ if rank >= MOST_EVENTS => (OTHER.into(), Ink::Neutral),
                event => {
                    let color = colored.iter().position(|known| *known == event).unwrap_or(colored.len());
                    colored.extend((color == colored.len()).then_some(event));
                    (label(event, rows.0), Ink::Series(color))
                }
            };
            match nodes.last_mut().filter(|_| rank > MOST_EVENTS && place.1 != Value::Null) {
                Some(other) => other.size += size,
                None => nodes.push(Node { column: place.0, name, ink, size: *size, tip: Tip::default() }),
            }
            node_at.insert(place.clone(), nodes.len() - 1);
        }
    }
    for node in &mut nodes {
        let tip = Tip::new(&node.name, None).with("users", spelling::number(node.size));
        node.tip = tip.with("of all who started", spelling::percent(node.size / everyone));
    }
    (nodes, node_at)
}
