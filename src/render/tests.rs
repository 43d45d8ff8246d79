//! Charts of real runs, held to numbers worked out by hand or by another route.

use std::sync::Arc;

use tempfile::TempDir;

use super::*;
use crate::chart::figure::Plot;
use crate::chart::*;
use crate::data::{Result, Table, Value};
use crate::engine::{Control, Engine, Options};
use crate::graph::{Cell, Graph};

pub(super) struct Bench {
    _folder: TempDir,
    pub engine: Engine,
    pub graph: Graph,
}

impl Bench {
    /// `cell` reads `csv`.
    pub fn new(csv: &str, cell: Cell) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("log.csv"), csv).unwrap();
        let cells = vec![
            Cell::new("logs", "read").with("path", "log.csv"),
            Cell { id: "asked".into(), ..cell.reading("logs") },
        ];
        let graph = Graph { folder: folder.path().into(), ..Graph::of(cells) };
        Self { _folder: folder, engine: Engine::new(Options::default()), graph }
    }

    fn table(&self) -> Table {
        self.engine.show(&self.graph, "asked", &Control::default()).unwrap().0
    }

    fn subject(&self) -> CellCharts {
        CellCharts::of(&self.graph, "asked", self.engine.env(&self.graph).unwrap()).unwrap()
    }

    pub fn charts(&self) -> Result<Vec<Chart>> {
        let subject = self.subject();
        subject.charts(&subject.gather(&self.engine, &self.graph, Arc::new(self.table()), &Control::default())?)
    }

    pub fn plot(&self, index: usize) -> Plot {
        let Figure::Plot(plot) = self.charts().unwrap().remove(index).figure else { panic!("it is not a plot") };
        plot
    }
}

fn op(name: &str) -> Cell {
    Cell::new("", name)
}

fn heights(plot: &Plot, name: &str) -> Vec<f64> {
    let series = plot.series.iter().find(|series| series.name == name).unwrap_or_else(|| panic!("no series {name}"));
    series.data.iter().map(|datum| datum.y.unwrap()).collect()
}

/// The tips of a chart's marks, as text.
fn tips(chart: &Chart) -> Vec<String> {
    let view = Viewport::whole(chart.figure.size([900.0, 400.0]), Palette::LIGHT);
    chart
        .figure
        .draw(&view)
        .hit_areas
        .iter()
        .map(|hit_area| chart.figure.tip(hit_area.mark, &view).to_text().replace('\n', "; "))
        .collect()
}

/// Three whole days and the first hour of a fourth.
const VISITS: &str = "time,user,event\n\
    2026-01-05T00:00:00Z,a,view\n2026-01-05T10:00:00Z,b,view\n2026-01-05T11:00:00Z,a,pay\n\
    2026-01-06T10:00:00Z,a,view\n2026-01-06T10:00:00Z,c,view\n\
    2026-01-07T10:00:00Z,c,view\n2026-01-07T10:00:00Z,d,view\n2026-01-07T23:00:00Z,e,view\n\
    2026-01-08T01:00:00Z,a,view\n";

#[test]
fn the_last_period_is_drawn_as_incomplete_without_being_asked() {
    let plot = Bench::new(VISITS, op("query").with("text", "SEGMENT * UNIQUE")).plot(0);
    assert_eq!(heights(&plot, "Users"), [2.0, 2.0, 3.0, 1.0]);
    assert_eq!(
        Vec::from_iter(plot.series[0].data.iter().map(|datum| datum.is_incomplete)),
        [false, false, false, true]
    );
}

#[test]
fn other_counts_a_user_once_however_many_small_groups_they_are_in() {
    let large = (0..20).flat_map(|page| (0..3).map(move |user| format!("2026-01-05T10:00:00Z,u{user},big{page},1\n")));
    let small = ["x,p,10", "x,q,20", "x,,30", "y,p,100"].map(|rest| format!("2026-01-05T10:00:00Z,{rest}\n"));
    let csv = format!("time,user,page,ms\n{}", large.chain(small).collect::<String>());
    let plot = Bench::new(&csv, op("segment").with("unique", true).with("by", "page")).plot(0);
    assert_eq!((plot.series.len(), heights(&plot, "(other)")), (21, vec![2.0]));
    let averages = op("segment").with("measure", "avg(1000 - ms)").with("by", "page").with("where", "ms < 100");
    assert_eq!(heights(&Bench::new(&csv, averages).plot(0), "(other)"), [980.0]);
}

#[test]
fn the_average_curve_is_the_pooled_table() {
    let bench = Bench::new(VISITS, op("retention"));
    // Day 1 leaves out d and e, whose second day has only begun: (1 + 1) / (2 + 1).
    assert_eq!(heights(&bench.plot(1), "Average"), [1.0, 2.0 / 3.0, 0.0]);
    assert_eq!(
        heights(&Bench::new(VISITS, op("retention").with("pooled", true)).plot(0), "Average"),
        [1.0, 2.0 / 3.0, 0.0]
    );
    let heat_map = bench.charts().unwrap().remove(0);
    let Figure::Grid(grid) = &heat_map.figure else { panic!("it is not a heat map") };
    assert_eq!(
        Vec::from_iter(grid.rows.iter().map(|row| &row.label)),
        ["Average", "2026-01-05 *", "2026-01-06", "2026-01-07"]
    );
    assert!(
        tips(&heat_map).contains(&"2026-01-05 · Day 3 (incomplete); users: 1; cohort size: 2; retained: 50.0%".into())
    );
}

#[test]
fn a_funnel_tells_the_dropped_from_those_who_still_have_time() {
    let funnel = op("funnel").with("steps", vec!["view", "pay"]).with("within", "1 day");
    let chart = Bench::new(VISITS, funnel).charts().unwrap().remove(0);
    let reached = "2. pay; users: 1; of step 1: 20.0%; dropped: 1; still in the window: 3; median time: 11 h";
    assert_eq!(tips(&chart)[1..], [reached, "2. pay: still in the window; users: 3", "2. pay: dropped; users: 1"]);
}

#[test]
fn every_user_of_a_path_flows_somewhere() {
    let chart = Bench::new(VISITS, op("paths").with("start", "view").with("steps", 2)).charts().unwrap().remove(0);
    let Figure::Sankey(sankey) = chart.figure else { panic!("it is not a Sankey diagram") };
    let nodes = Vec::from_iter(sankey.nodes.iter().map(|node| (node.column, node.name.as_str(), node.size)));
    assert_eq!(nodes, [(0, "view", 5.0), (1, "pay", 1.0), (1, "(stopped)", 4.0), (2, "view", 1.0)]);
}

#[test]
fn a_dragged_range_keeps_whole_periods_and_rewrites_a_query() {
    let days = |first: i32, last: i32| [first, last].map(|day| Scale::date_place(20_453 + day));
    let bench = Bench::new(VISITS, op("segment").with("step", "1 week"));
    let range = bench.subject().time_range(&Figure::Plot(bench.plot(0)), days(4, 6));
    assert_eq!(range, Some(["2026-01-05".into(), "2026-01-11".into()]));

    let mut bench = Bench::new(VISITS, op("query").with("text", "SEGMENT * UNIQUE"));
    let range = bench.subject().time_range(&Figure::Plot(bench.plot(0)), days(6, 7));
    let [(key, Some(text))] = &bench.subject().with_time_range(range)[..] else { panic!("the text is not set") };
    bench.graph.cells[1].settings.insert(key.to_string(), text.clone());
    assert_eq!(heights(&bench.plot(0), "Users"), [2.0, 3.0]);
}

#[test]
fn a_dragged_range_of_hours_ends_where_its_last_hour_does() {
    let mut bench = Bench::new(VISITS, op("query").with("text", "SEGMENT * STEP 1 hour"));
    let extent = [9.5, 11.5].map(|hour| Scale::date_place(20_458) + hour * 3600.0);
    let range = bench.subject().time_range(&Figure::Plot(bench.plot(0)), extent);
    let text = bench.subject().with_time_range(range).remove(0).1.unwrap();
    bench.graph.cells[1].settings.insert("text".into(), text);
    let table = bench.table();
    assert_eq!((table.rows(), table.value(1, 1)), (2, Value::int(1)));
    assert!(bench.plot(0).series[0].data.iter().all(|datum| !datum.is_incomplete));
}

const SALES: &str = "shop,month,amount\nb,2,\"1,200.50\"\na,1,3\nb,1,0.3\na,10,n/a\nb,10,7\n";

#[test]
fn a_chart_cell_counts_rows_but_never_adds_values() {
    let counted = Bench::new(SALES, op("chart").with("x", "shop")).plot(0);
    assert_eq!(
        (&counted.x, heights(&counted, "rows")),
        (&Scale::Categories(vec!["b".into(), "a".into()]), vec![3.0, 2.0])
    );
    let added = Bench::new(SALES, op("chart").with("x", "shop").with("y", "amount")).charts().unwrap_err();
    assert_eq!(added.message, "several rows have the same `shop`");
}

#[test]
fn a_heat_map_reads_text_as_numbers_and_says_what_it_could_not() {
    let cell = op("chart").with("kind", "heatmap").with("x", "month").with("y", "amount").with("by", "shop");
    let chart = Bench::new(SALES, cell).charts().unwrap().remove(0);
    assert_eq!(tips(&chart), ["b · 1; amount: 0.3", "b · 2; amount: 1,200.5", "b · 10; amount: 7", "a · 1; amount: 3"]);
    assert!(chart.notes[0].contains("n/a"), "{:?}", chart.notes);
}

#[test]
fn a_histogram_puts_each_value_in_the_bin_that_starts_at_it() {
    let chart =
        Bench::new("id,size\n1,0\n2,0.3\n3,0.39\n4,4.9\n", op("chart").with("x", "size")).charts().unwrap().remove(0);
    assert_eq!(tips(&chart), ["0 to under 0.1; rows: 1", "0.3 to under 0.4; rows: 2", "4.9 to under 5; rows: 1"]);
}

#[test]
fn every_kind_draws_finite_shapes_from_awkward_tables_at_any_size() {
    let tables = [
        "x,g,y\n1,a,0\n",
        "x,g,y\n1,a,\n2,a,\n",
        "x,g,y\n-1e300,a,1e308\n1e300,b,-1e308\n",
        "x,g,y\n1,,1e-320\n1.0000000000000002,b,0\n",
    ];
    let mut drawn = 0;
    for (csv, kind) in
        tables.iter().flat_map(|csv| ["line", "area", "bar", "histogram", "scatter", "heatmap"].map(|kind| (csv, kind)))
    {
        let cell = op("chart").with("kind", kind).with("x", "x").with("y", "y").with("by", "g");
        for chart in Bench::new(csv, cell).charts().unwrap() {
            for room in [[60.0, 60.0], [1900.0, 900.0]] {
                let svg = chart.to_svg(&Viewport::whole(chart.figure.size(room), Palette::DARK));
                assert!(!svg.contains("NaN") && !svg.contains("inf"), "{kind} of {csv}: {svg}");
                drawn += 1;
            }
        }
    }
    assert_eq!(drawn, 48);
}

#[test]
fn log_text_stays_text_in_a_report() {
    let csv = "time,user,event\n2026-01-05T10:00:00Z,a,</title><script>x</script>\n2026-01-05T10:00:00Z,a,\"\"\" onload='y\u{1}\"\n";
    let bench = Bench::new(csv, op("segment").with("by", "event"));
    let (page, _) = report(&bench.engine, &bench.graph, "<b>", Vec::new(), &Control::default()).unwrap();
    assert!(page.contains("<td>&lt;/title&gt;&lt;script&gt;x&lt;/script&gt;</td>") && page.contains("<polyline"));
    for markup in ["<script", "<b>", "\" onload", "\u{1}"] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn sessions_by_period_are_charted_by_number_length_and_bounces() {
    let bench = Bench::new(VISITS, op("sessions").with("gap", "11 hours").with("summary", "period"));
    assert_eq!(heights(&bench.plot(0), "Sessions"), [2.0, 2.0, 3.0, 1.0]);
    assert_eq!(heights(&bench.plot(1), "Mean"), [19_800.0, 0.0, 0.0, 0.0]);
    assert_eq!(heights(&bench.plot(2), "Bounce rate"), [0.5, 1.0, 1.0, 1.0]);
    let figure = Figure::Plot(bench.plot(0));
    assert_eq!(bench.subject().time_range(&figure, [f64::MIN, f64::MAX]), None, "the cell has no time range to set");
    assert!(!Bench::new(VISITS, op("sessions")).subject().is_meant_as_chart);
}

#[test]
fn the_whole_range_is_drawn_as_ranked_bars() {
    let plot = Bench::new(VISITS, op("query").with("text", "SEGMENT * BY user STEP ALL")).plot(0);
    assert_eq!(plot.x, Scale::Categories(["a", "c", "b", "d", "e"].map(String::from).into()));
    assert_eq!(heights(&plot, "Events"), [4.0, 2.0, 1.0, 1.0, 1.0]);
}

#[test]
fn a_second_axis_fits_its_series_and_annotations_are_drawn() {
    let query = "SEGMENT (* UNIQUE) AS users FORMULAS users * 1000 AS large SECOND AXIS large \
                 ANNOTATIONS 'Launch' ON 2026-01-06, 'Long ago' ON 2020-01-01";
    let chart = Bench::new(VISITS, op("query").with("text", query)).charts().unwrap().remove(0);
    let view = Viewport::whole([900.0, 400.0], Palette::LIGHT);
    let scene = chart.figure.draw(&view);
    // Both lines have the same shape, so on axes of their own they lie on each other.
    let height = |mark| scene.hit_areas.iter().find(|hit_area| hit_area.mark == mark).unwrap().focus.top;
    assert!((height(Mark(0, 2)) - height(Mark(1, 2))).abs() < 120.0);
    assert!(
        tips(&chart).contains(&"Tue 6 Jan 2026; Large (right axis): 2,000; Users: 2; Launch: Tue 6 Jan 2026".into())
    );
    let svg = chart.to_svg(&view);
    assert!(svg.contains(">3k<") && svg.contains(">Launch<") && !svg.contains("Long ago"));
}

#[test]
fn value_per_user_does_not_jump_when_a_weak_cohort_leaves_the_pool() {
    // One user spends 100 a day from the first day. Nine join on the second, and spend 10 on that day alone.
    let strong = (5..9).map(|day| format!("2026-01-0{day},rich,100\n"));
    let weak = (0..9).map(|user| format!("2026-01-06,u{user},10\n"));
    let csv = format!("time,user,amount\n{}", strong.chain(weak).collect::<String>());
    let cell = op("retention").with("measure", "sum(amount)").with("cumulative", true);
    for (cell, chart) in [(cell.clone(), 3), (cell.with("pooled", true), 1)] {
        let plot = Bench::new(&csv, cell).plot(chart);
        assert_eq!(heights(&plot, "Average"), [19.0, 29.0, 39.0, 139.0]);
        assert_eq!(Vec::from_iter(plot.series[0].data.iter().map(|datum| datum.is_faint)), [false, false, false, true]);
    }
}

#[test]
fn a_projection_is_drawn_as_one_and_agrees_with_the_pooled_table() {
    // Twenty users start on each of two days, and spend 60 / n on their day n.
    let orders = (0..40).flat_map(|user| (0..6 - user % 2).map(move |age| (user, age)));
    let order = |(user, age): (i32, i32)| format!("2026-01-0{},u{user},{}\n", 1 + user % 2 + age, 60 / age.max(1));
    let csv = format!("time,user,amount\n{}", orders.map(order).collect::<String>());
    let cell = op("retention").with("measure", "sum(amount)").with("cumulative", true).with("project", 6);
    for cell in [cell.clone(), cell.with("pooled", true)] {
        let plot = Bench::new(&csv, cell).plot(0);
        assert_eq!(
            Vec::from_iter(heights(&plot, "All users, projected").iter().map(|y| y.round())),
            [185.0, 197.0, 207.0]
        );
        assert_eq!(Vec::from_iter(plot.series[1].data.iter().map(|datum| datum.is_projected)), [false, true, true]);
    }
}

#[test]
fn averages_and_small_groups_lead_to_their_users() {
    let listed = |bench: &Bench, datum: &crate::chart::figure::Datum| {
        let table = bench
            .subject()
            .gather(&bench.engine, &bench.graph, Arc::new(bench.table()), &Control::default())
            .unwrap()
            .table;
        let target = datum.target.as_ref().unwrap();
        let cells =
            crate::notebook::drill_down::users_behind(&bench.graph, &bench.graph.cells[1], &table, target).unwrap();
        let graph = Graph { cells: [&bench.graph.cells[..], &cells].concat(), ..bench.graph.clone() };
        let users = bench.engine.show(&graph, &cells.last().unwrap().id, &Control::default()).unwrap().0;
        Vec::from_iter((0..users.rows()).map(|row| users.value(row, 0).to_text(&users.zone))).join(" ")
    };
    let bench = Bench::new(VISITS, op("retention"));
    assert_eq!(listed(&bench, &bench.plot(1).series[0].data[1]), "a c");
    let large = (0..40).map(|row| format!("2026-01-05T10:00:00Z,u{row},big{}\n", row / 2));
    let csv =
        format!("time,user,page\n{}2026-01-05T10:00:00Z,x,p\n2026-01-05T10:00:00Z,x,\n", large.collect::<String>());
    let bench = Bench::new(&csv, op("segment").with("unique", true).with("by", "page"));
    assert_eq!(listed(&bench, &bench.plot(0).series[20].data[0]), "x");
}

#[test]
fn a_funnels_trend_is_dashed_while_its_users_have_time() {
    let plot = Bench::new(VISITS, op("query").with("text", "FUNNEL 'view', 'pay' WITHIN 1 day STEP 1 day")).plot(0);
    assert_eq!(heights(&plot, "2. pay"), [0.5, 0.0, 0.0, 0.0]);
    assert_eq!(Vec::from_iter(plot.series[0].data.iter().map(|datum| datum.is_incomplete)), [false, false, true, true]);
}

#[test]
fn each_analysis_reads_its_result_in_a_sentence() {
    for (query, sentence) in [
        ("SEGMENT * UNIQUE", "Users: 3 on 2026-01-07, up 50.0% from 2 the day before."),
        ("SEGMENT * BY user STEP ALL", "Events: a is first with 4, ahead of c with 2."),
        ("FUNNEL 'view', 'pay' WITHIN 1 day", "1 of 5 users converted within 1 day."),
        ("RETENTION *", "2 of 3 users came back in day 1, too few to give a rate."),
    ] {
        let bench = Bench::new(VISITS, op("query").with("text", query));
        assert_eq!(bench.subject().reading(&bench.table()).as_deref(), Some(sentence));
    }
}
