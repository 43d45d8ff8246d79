//! `paths`: where users go after an event, move by move.

use std::collections::BTreeMap;

use super::parts::{AsCounted, Events, Journey, JourneyRows, TableColumns, TimeRange};
use super::parts::{follow, order_by, present, role, summarise, tabulate};
use super::{ANY_EVENT, PER_USER, SINCE, TIME, UNTIL, USER, WHERE};
use crate::chart::captions::{OTHER, left_out};
use crate::chart::figure::{Sankey, SankeyLink, SankeyNode};
use crate::chart::rows::label;
use crate::chart::{Chart, ChartData, ChartRows, Figure, SeriesColor, Target, Tip, spelling};
use crate::data::{Column, Result, Type, Value};
use crate::ops::{Body, Builder, Category, Charts, DrillDown, Kind, Operator, Relation, Setting, Settings};

pub static PATHS: Operator = Operator {
    icon: Some("PATH"),
    help: "Shows where users go after their first start event, and where they stop. Repeats of an event are collapsed.",
    settings: &[
        Setting::new("start", "Start event", Kind::Event, "A user's path begins at their first one.").or(ANY_EVENT),
        Setting::new("steps", "Moves", Kind::Count, "How many moves to follow.").or("4"),
        WHERE,
        SINCE,
        UNTIL,
        PER_USER,
        USER,
        TIME,
    ],
    charts: Some(Charts::new(charts)),
    drill_down: |_, _| Some(DrillDown::by(&["step", "source", "target"])),
    when_filtered: Some("Paths leave out the events that do not meet the filters."),
    ..Operator::new("paths", "Paths", Category::Analytics, Body::Map(expand))
};

const MOVE: [(&str, Type); 3] = [("step", Type::Number), ("source", Type::Text), ("target", Type::Text)];

fn expand(builder: &mut Builder, settings: &Settings, rows: Relation) -> Result<Relation> {
    let start = settings.text("start");
    let mut events = Events::choose(builder, settings, rows, &[start, ANY_EVENT])?;
    let range = TimeRange::read(settings, builder.env())?;
    let event = role(builder, settings, &mut events.rows, "event")?;
    builder.filter(&mut events.rows, range.condition(&events.time).into_iter().chain([present(&event)]));
    let user = events.user(builder, settings)?;
    let sequence = events.sequence();
    let start = (start != ANY_EVENT).then(|| start.into());
    let walk = Walk { start, most: settings.number("steps").unwrap_or(i64::MAX), moves: 0, at: Value::Null };
    let mut facts = follow(builder, events.rows, (&user, settings.flag("per_user")), sequence, walk, &[event], &MOVE);
    if settings.flag("per_user") {
        order_by(builder, &mut facts, &["step", "source", "target", "user"]);
        return Ok(facts);
    }
    let keys = MOVE.map(|(name, _)| name);
    let totals = summarise(builder, facts, &keys, &["count(*) AS users"])?;
    let table = [&MOVE[..], &[("users", Type::Number)]].concat();
    tabulate(
        builder,
        &events.input_coverage,
        totals,
        AsCounted,
        &TableColumns { keys: &keys, totals: &["users"], table: &table, order: &keys },
    )
}

#[derive(Clone, Debug, Hash)]
struct Walk {
    start: Option<String>,
    most: i64,
    moves: i64,
    /// The user's last event, or null before their path starts.
    at: Value,
}

impl Walk {
    fn move_to(&mut self, target: Value, facts: &mut JourneyRows) {
        if self.at != Value::Null && self.moves < self.most {
            self.moves += 1;
            facts.push(&[&Value::int(self.moves), &self.at, &target]);
        }
        self.at = target;
    }
}

impl Journey for Walk {
    fn visit(&mut self, columns: &[&Column], row: usize, facts: &mut JourneyRows) {
        let event = columns[0].texts().get(row).unwrap_or_default();
        let moves_on = match &self.at {
            Value::Text(at) => self.moves < self.most && at.as_bytes() != event,
            _ => self.start.as_ref().is_none_or(|start| start.as_bytes() == event),
        };
        if moves_on {
            self.move_to(columns[0].value(row), facts);
        }
    }

    fn leave(&mut self, facts: &mut JourneyRows) {
        self.move_to(Value::Null, facts);
        self.moves = 0;
    }
}

const MOST_EVENTS: usize = 7;
const MOST_MOVES: usize = 12;
const STOPPED: &str = "(stopped)";

/// After how many moves, and at which event. Null is for those who stopped.
type Place = (usize, Value);

/// Where a row's users were, and where they went.
fn ends(rows: ChartRows, row: usize) -> [Place; 2] {
    let step = (rows.count(row, "step") as usize).max(1);
    [(step - 1, rows.value(row, "source")), (step, rows.value(row, "target"))]
}

fn charts(settings: &Settings, numbers: &ChartData) -> Result<Vec<Chart>> {
    let rows = numbers.rows(&["step", "source", "target", "users"])?;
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
        let from = &nodes[source];
        let to = &nodes[target];
        let size = own.iter().map(|row| rows.count(*row, "users")).sum();
        let behind = (own.len() == 1).then(|| Target::new(own[0], "users"));
        let tip = Tip::new(format!("Move {}: {} → {}", to.column, from.name, to.name), behind);
        let tip = tip
            .with("users", spelling::number(size))
            .with(format!("of {}", from.name), spelling::percent(size / from.size));
        SankeyLink { source, target, size, tip }
    };
    let flows = shared.into_iter().map(flow).collect();
    let start = Some(settings.text("start")).filter(|start| *start != "*").unwrap_or("their first event");
    let chart = Chart::new("Chart", format!("Where users go after {start}"), Figure::Sankey(Sankey { nodes, flows }));
    Ok(vec![chart.noting(left_out(MOST_MOVES, moves, "move"))])
}

/// In each column the commonest events, then the others as one, then those who stopped. A user is in one place of a
/// column, so the counts add up.
fn nodes(rows: ChartRows, sizes: BTreeMap<Place, f64>) -> (Vec<SankeyNode>, BTreeMap<Place, usize>) {
    let everyone: f64 = sizes.iter().filter(|((column, _), _)| *column == 0).map(|(_, size)| size).sum();
    let mut places = Vec::from_iter(sizes);
    places.sort_by_key(|((column, event), size)| (*column, *event == Value::Null, std::cmp::Reverse(*size as u64)));
    let mut nodes = Vec::<SankeyNode>::new();
    let mut node_at = BTreeMap::new();
    let mut colored = Vec::new();
    for column in places.chunk_by(|((one, _), _), ((other, _), _)| one == other) {
        for (rank, (place, size)) in column.iter().enumerate() {
            let (name, series_color) = match &place.1 {
                Value::Null => (STOPPED.into(), SeriesColor::Neutral),
                _ if rank >= MOST_EVENTS => (OTHER.into(), SeriesColor::Neutral),
                event => {
                    let color = colored.iter().position(|known| *known == event).unwrap_or(colored.len());
                    colored.extend((color == colored.len()).then_some(event));
                    (label(event, rows.0), SeriesColor::Series(color))
                }
            };
            match nodes.last_mut().filter(|_| rank > MOST_EVENTS && place.1 != Value::Null) {
                Some(other) => other.size += size,
                None => {
                    nodes.push(SankeyNode { column: place.0, name, series_color, size: *size, tip: Tip::default() })
                }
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
