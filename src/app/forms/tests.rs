//! Fills in forms by pointer and keyboard over real files, and checks the settings and the rows that they give.

use std::sync::Arc;

use egui::Key;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use tempfile::TempDir;

use super::*;
use crate::app::theme;
use crate::engine::{Control, Engine, Options};
use crate::graph::Graph;
use crate::ops::{self, READ};

const PANEL_WIDTH: f32 = 320.0;
const EVENTS: &str = r#"{"time":"2026-01-05T10:00:00Z","user":"ana","event":"visit","code":"007","props":{"plan":"pro"}}
{"time":"2026-01-05T11:00:00Z","user":"ana","event":"pay","amount":30,"code":"7"}
{"time":"2026-01-06T10:00:00Z","user":"bo","event":"visit","code":"007"}
{"time":"2026-01-07T10:00:00Z","user":"bo","event":"pay","amount":5}
{"time":"2026-01-07T12:00:00Z","user":"cy","event":"visit"}
{"time":"2026-01-07T13:00:00Z","user":"cy","event":"it's ${odd}"}
"#;
const ACCESS: &str = r#"192.0.2.1 - - [05/Jan/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "Mozilla/5.0 (X11; Linux x86_64; rv:146.0) Gecko/20100101 Firefox/146.0"
192.0.2.1 - - [05/Jan/2026:10:00:01 +0000] "GET /a.css HTTP/1.1" 200 5 "-" "Mozilla/5.0 (X11; Linux x86_64; rv:146.0) Gecko/20100101 Firefox/146.0"
not a log line
192.0.2.2 - - [06/Jan/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "Mozilla/5.0 (compatible; Googlebot/2.1)"
"#;

/// A log, and after it the cell whose form is shown.
struct Bench {
    _folder: TempDir,
    engine: Engine,
    graph: Graph,
    profiler: Profiler,
    width: f32,
}

impl Bench {
    fn show(&mut self, ui: &mut Ui) {
        let cell = self.graph.cells.last().unwrap().clone();
        let profile: Option<Arc<Profile>> = self.profiler.profile(ui.ctx(), &self.engine, &self.graph, "log");
        let checked = self.engine.check(&self.graph, &Default::default()).unwrap();
        let inputs: Vec<Schema> = cell.from.iter().map(|id| checked[id].clone().unwrap().remove(0)).collect();
        let env = self.engine.env(&self.graph).unwrap();
        let error = checked[&cell.id].as_ref().err();
        let context =
            FormContext { inputs: &inputs, profile: profile.as_deref(), error, env: &env, folder: &self.graph.folder };
        ui.set_max_width(PANEL_WIDTH);
        let form = ui.scope(|ui| {
            let card = if cell.is(&READ) { source_card(ui, &cell, profile.as_deref()).changes } else { Vec::new() };
            [card, cell_form(ui, &cell, &context)].concat()
        });
        self.width = form.response.rect.width();
        let settings = &mut self.graph.cells.last_mut().unwrap().settings;
        for (key, value) in form.inner {
            match value {
                Some(value) => settings.insert(key, value),
                None => settings.remove(&key),
            };
        }
    }
}

struct Form(Harness<'static, Option<Bench>>);

impl Form {
    fn of(log: &str, cell: Option<Cell>) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("log"), log).unwrap();
        let cells = [Cell::new("log", "read").with("path", "log")].into_iter().chain(cell).collect();
        let graph = Graph { folder: folder.path().into(), ..Graph::of(cells) };
        let engine = Engine::new(Options::default());
        let show = |ui: &mut Ui, bench: &mut Option<Bench>| bench.iter_mut().for_each(|bench| bench.show(ui));
        let mut harness = Harness::builder().with_size([900.0, 1400.0]).build_ui_state(show, None);
        theme::install(&harness.ctx);
        *harness.state_mut() =
            Some(Bench { _folder: folder, engine, graph, profiler: Profiler::default(), width: 0.0 });
        let mut form = Self(harness);
        form.settle();
        form
    }

    fn new(op: &str) -> Self {
        Self::of(EVENTS, Some(Cell::new("cell", op).reading("log")))
    }

    fn bench(&self) -> &Bench {
        self.0.state().as_ref().unwrap()
    }

    fn settle(&mut self) {
        self.0.run_steps(2);
        while self.bench().profiler.is_busy() {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        self.0.run_steps(2);
        assert!(self.bench().width <= PANEL_WIDTH + 0.5, "the form is {} wide", self.bench().width);
    }

    fn click(&mut self, labels: &[&str]) {
        for label in labels {
            self.0.get_by_label(label).click();
            self.settle();
        }
    }

    fn type_text(&mut self, text: &str) {
        self.0.event(egui::Event::Text(text.into()));
        self.settle();
    }

    fn press(&mut self, key: Key) {
        self.0.key_press(key);
        self.settle();
    }

    fn setting(&self, key: &str) -> String {
        self.bench().graph.cells.last().unwrap().settings.get(key).map(value::as_text).unwrap_or_default()
    }

    /// The result, with each row's values joined by commas.
    fn rows(&self) -> Vec<String> {
        let Bench { engine, graph, .. } = self.bench();
        let (table, _) = engine.show(graph, &graph.cells.last().unwrap().id, &Control::default()).unwrap();
        let row = |row| Vec::from_iter(table.row(row).iter().map(|value| value.to_text(&table.zone))).join(",");
        (0..table.rows()).map(row).collect()
    }
}

#[test]
fn every_operator_has_a_form_that_fits_the_panel_and_changes_nothing_by_itself() {
    for operator in ops::OPERATORS.iter().filter(|operator| operator.name != "read") {
        let mut form = Form::new(operator.name);
        if operator.settings.iter().any(|setting| setting.advanced) {
            form.click(&["More settings"]);
        }
        assert!(form.bench().graph.cells[1].settings.is_empty(), "{}", operator.name);
    }
}

#[test]
fn a_condition_is_built_from_the_values_in_the_data() {
    let mut form = Form::new("filter");
    form.click(&["Keep rows where: add", "event", "Keep rows where 1: value", "pay"]);
    form.click(&["Keep rows where: add", "amount", "Keep rows where 2: test", "is above", "Keep rows where 2: value"]);
    form.type_text("10");
    form.press(Key::Enter);
    assert_eq!(form.setting("where"), "event = 'pay' AND amount > 10");
    assert_eq!(form.rows().len(), 1);

    form.click(&[
        "Keep rows where 2: remove",
        "Keep rows where 1: test",
        "is any of",
        "Keep rows where 1: value",
        "visit",
    ]);
    assert_eq!(form.setting("where"), "event IN ('pay', 'visit')");
}

#[test]
fn a_picked_value_matches_exactly_the_rows_that_have_it() {
    for (field, value, rows) in
        [("event", "it's ${odd}", 1), ("code", "007", 2), ("code", "7", 1), ("props.plan", "pro", 1)]
    {
        let mut form = Form::new("filter");
        form.click(&["Keep rows where: add", field, "Keep rows where 1: value", value]);
        assert_eq!(form.rows().len(), rows, "{}", form.setting("where"));
    }
}

#[test]
fn keys_and_measures_need_no_typing() {
    let mut form = Form::new("aggregate");
    form.click(&["Group by: add", "date(time)", "Compute: add", "Count distinct", "Compute: add", "Count rows"]);
    form.click(&["Compute 2: function", "Sum", "Compute 2: field", "amount", "Compute 2: move", "Move up"]);
    assert_eq!(form.rows(), ["2026-01-05,30,1", "2026-01-06,,1", "2026-01-07,5,2"]);

    let mut form = Form::new("sort");
    form.click(&["Sort by: add", "amount", "Sort by 1: make descending"]);
    assert_eq!(form.setting("by"), r#"["amount DESC"]"#);
}

#[test]
fn a_join_key_is_picked_from_each_side() {
    let mut form = Form::of(EVENTS, Some(Cell::new("cell", "join").reading("log").reading("log")));
    let on = ops::operator("join").unwrap().setting("on").unwrap().label;
    form.click(&[&format!("{on}: add"), "code"]);
    assert_eq!(form.rows().len(), 5);
    form.click(&[&format!("{on} 1: right"), "amount"]);
    assert_eq!(form.setting("on"), r#"["code = amount"]"#);
}

#[test]
fn a_funnel_is_built_from_the_events_in_the_data() {
    let mut form = Form::new("funnel");
    form.click(&["Steps: add", "visit", "Steps: add", "pay"]);
    assert_eq!(form.rows(), ["1,visit,3", "2,pay,2"]);
    form.click(&["Steps 2: add a condition", "amount", "Steps 2: where 1: value", "30"]);
    assert_eq!(form.rows()[1].rsplit(',').next(), Some("1"));
}

#[test]
fn days_come_from_a_calendar_that_opens_at_the_data() {
    let mut form = Form::new("segment");
    form.click(&["Count users", "From: calendar", "2026-01-06"]);
    assert_eq!(form.rows(), ["2026-01-06,1", "2026-01-07,2"]);
    form.click(&["From: calendar", "any day", "Period", "1 week", "Event", "pay"]);
    assert_eq!(form.rows(), ["2026-01-05,2"]);
}

#[test]
fn the_editor_completes_fields_values_and_functions_and_shows_errors() {
    let mut form = Form::new("filter");
    form.click(&["Keep rows where"]);
    let mut expected = String::new();
    for (typed, key, completed) in
        [("eve", Key::Tab, "nt"), (" = 'vi", Key::Enter, "sit'"), (" AND starts", Key::Tab, "_with(")]
    {
        form.type_text(typed);
        form.press(key);
        expected.extend([typed, completed]);
        assert_eq!(form.setting("where"), expected);
    }
    assert!(form.0.query_by_label_contains("Expected").is_some());
    form.type_text("user, 'b");
    form.click(&["bo"]);
    form.type_text(")");
    assert_eq!(form.setting("where"), "event = 'visit' AND starts_with(user, 'bo')");
}

#[test]
fn the_source_card_describes_a_log_and_leaves_out_bots_in_one_click() {
    let mut form = Form::of(ACCESS, None);
    form.0.get_by_label("2026-01-05 to 2026-01-06, in UTC");
    form.0.get_by_label_contains("3 records");
    form.click(&["1 rejected line"]);
    form.0.get_by_label("not a log line");
    form.click(&["Close", "Leave out bots and assets", "The user role"]);
    form.type_text("agent");
    form.press(Key::Enter);
    assert_eq!((form.rows().len(), form.setting("user")), (1, "agent".into()));

    let mut form = Form::of(ACCESS, Some(Cell::new("cell", "filter").reading("log")));
    form.click(&["Keep rows where: add"]);
    form.type_text("bots");
    form.press(Key::Enter);
    assert_eq!(form.rows().len(), 1);
}

#[test]
fn a_profile_says_which_fields_the_notebook_parses() {
    let mut form = Form::of(ACCESS, Some(Cell::new("cell", "aggregate").reading("log").with("by", "path")));
    let ctx = form.0.ctx.clone();
    let Bench { profiler, engine, graph, .. } = form.0.state_mut().as_mut().unwrap();
    let profile = profiler.profile(&ctx, engine, graph, "log").unwrap();
    assert_eq!(Vec::from_iter(&profile.in_use), ["path", "request", "url"]);
}

#[test]
fn series_and_formulas_are_picked_and_follow_a_new_name() {
    let mut form = Form::new("segment");
    form.click(&[
        "Count users",
        "Series: add",
        "pay",
        "Series 2: count",
        "A measure",
        "Series 2: measure: field",
        "amount",
    ]);
    form.click(&["Formulas: add", "pay / users", "Right axis: pay", "Annotations: add", "2026-01-06"]);
    assert_eq!(form.rows(), ["2026-01-05,1,30,30", "2026-01-06,1,0,0", "2026-01-07,2,5,2.5"]);
    form.click(&["Series 2: name"]);
    form.type_text(" out");
    form.press(Key::Enter);
    assert_eq!(form.setting("formulas"), r#"{ pay_per_users = "`pay out` / users" }"#);
    assert_eq!(form.setting("second_axis"), r#"["pay out"]"#);
    form.click(&["Period", "The whole range"]);
    assert_eq!(form.rows()[0].rsplit_once(',').unwrap().0, "2026-01-05,3,35");
}

#[test]
fn retention_shows_the_return_event_in_force() {
    let shown = |cell: Cell| Form::of(EVENTS, Some(cell.reading("log"))).0.get_by_label("Return event").value();
    assert_eq!(shown(ops::operator("retention").unwrap().new_cell()).as_deref(), Some("Any event"));
    assert_eq!(shown(Cell::new("cell", "retention")).as_deref(), Some("Same as the start event"));
}
