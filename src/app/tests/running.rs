//! What runs by itself, and what waits to be asked.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;

use super::driver::{Driver, Folder};
use crate::app::command;

const BRANCHES: &str = "
[[cell]]
id = 'paid'
op = 'aggregate'
from = 'events'
compute = 'sum(amount) FILTER (WHERE amount > ${least}) AS total'

[[cell]]
id = 'all'
op = 'aggregate'
from = 'events'
compute = 'count(*) AS records'

[params]
least = 5
";

fn first_value(window: &Driver, wire: &str) -> String {
    let table = &window.session().runner.rows(wire).unwrap().table;
    table.value(0, 0).to_text(&table.zone)
}

#[test]
fn an_edit_reruns_only_what_depends_on_it_and_not_while_paused() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook(BRANCHES)]);
    window.click(&["Notebook", "Parameter least"]);
    window.enter("10");
    assert_eq!((window.runs(), first_value(&window, "paid")), (vec!["paid", "all", "paid"], "30".into()));

    window.click(&["Pause automatic runs", "Parameter least"]);
    window.enter("0");
    assert!(window.shows("Out of date"));
    assert_eq!(first_value(&window, "paid"), "30");
    window.click(&["Run now"]);
    assert_eq!((window.runs().len(), first_value(&window, "paid")), (4, "42".into()));
}

#[test]
fn a_cluster_is_contacted_only_once_it_was_chosen_and_a_run_asked_for() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook(BRANCHES)]);
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    window.click(&["Notebook", "Run on", "Spark master"]);
    window.enter(&format!("spark://{closed}"));
    window.click(&["Use Spark", "Parameter least"]);
    window.enter("10");
    assert!(window.shows("Out of date") && !window.shows("Spark master answers"));
    window.click(&["Run now"]);
    assert!(window.shows("Spark master answers"));
    window.click(&["Run on", "This computer", "Read the files again"]);
    assert_eq!(first_value(&window, "paid"), "30");
}

#[test]
fn following_keeps_a_result_current() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook(BRANCHES)]);
    window.click(&["Notebook", "Follow the files"]);
    for (more, records) in [("2026-01-13,cy,pay,1\n2026-01-13,cy,pay,1", "8"), ("2\n", "9")] {
        folder.write("events.csv", &(folder.read("events.csv") + more));
        window.wait_until("the new rows", |window| first_value(window, "all") == records);
    }
    window.settle();
    assert_eq!(first_value(&window, "paid"), "49");
}

#[test]
fn a_broken_cell_has_the_error_and_keeps_its_last_result() {
    let folder = Folder::new();
    let broken = format!("[[cell]]\nid = 'odd'\nop = 'fliter'\nfrom = 'events'\n{BRANCHES}");
    let mut window = Driver::open(&folder, &[folder.notebook(&broken)]);
    assert!(window.shows("Did you mean “filter”?"));
    window.click(&["Cell paid", "Notebook", "Parameter least"]);
    window.enter("amuont");
    let runner = &window.session().runner;
    assert!(runner.own_error("paid").is_some() && runner.own_error("events").is_none() && runner.is_stale("paid"));
    assert_eq!(first_value(&window, "paid"), "37");
}

#[test]
fn a_sink_writes_only_when_asked_and_allowed() {
    let folder = Folder::new();
    let sink = "[[cell]]\nid = 'out'\nop = 'write'\nfrom = 'events'\npath = 'out.csv'\n";
    let mut window = Driver::open(&folder, &[folder.notebook(sink)]);
    window.click(&["Run out", "Cancel", "Read the files again"]);
    assert!(window.runs().contains(&"out") && !folder.path("out.csv").exists());
    window.click(&["Run every sink", "Allow"]);
    assert_eq!(folder.read("out.csv"), folder.read("events.csv"));
}

#[cfg(unix)]
#[test]
fn a_command_runs_only_when_asked_and_allowed_and_can_be_stopped() {
    let folder = Folder::new();
    let command =
        "[[cell]]\nid = 'slow'\nop = 'map'\nfrom = 'events'\ncommand = 'touch ran; sleep 600'\ncolumns = 'x'\n";
    let mut window = Driver::open(&folder, &[folder.notebook(command)]);
    window.click(&["Run now"]);
    assert!(window.shows("touch ran; sleep 600") && !folder.path("ran").exists());
    let allow = window.find("Allow");
    window.click_at(allow);
    window.wait_until("the command", |_| folder.path("ran").exists());
    window.click(&["Stop the run"]);
    assert!(window.shows("The run was stopped."));
}

#[test]
fn a_web_server_waits_for_consent_and_its_password_is_not_saved() {
    let folder = Folder::new();
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = server.local_addr().unwrap();
    let remote =
        format!("felucca = 1\n[[cell]]\nid = 'far'\nop = 'read'\npath = 'http://ana:sesame@{host}/a?sig=sesame'\n");
    let path = folder.write("book.felucca", &remote);
    let mut window = Driver::open(&folder, std::slice::from_ref(&path));
    window.click(&["Run now"]);
    assert!(window.shows("Contact, with your credentials") && window.shows(&format!("http://ana@{host}")));
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err());

    let saved = crate::notebook::Document::open(&path).unwrap().save_as(folder.path("copy.felucca"))().unwrap();
    assert!(std::fs::read_to_string(saved.path).unwrap().contains(&format!("http://ana@{host}/a?sig=REDACTED-")));
}

#[test]
fn opening_a_notebook_does_not_even_check_a_remote_source() {
    let folder = Folder::new();
    let remote = "felucca = 1\nparams = { a = 's3:/' }\n[[cell]]\nid = 'far'\nop = 'read'\npath = '${a}/logs/x'\n";
    let mut window = Driver::open(&folder, &[folder.write("book.felucca", remote)]);
    assert!(window.session().runner.graph_check.graph.cells.is_empty());
    window.click(&["Run now"]);
    assert!(window.shows("Contact, with your credentials") && window.shows("s3://logs"));
    window.click(&["Cancel"]);
    assert_eq!(window.runs(), [""; 0]);
}

#[test]
fn the_plan_shows_which_cells_share_a_pass() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook(BRANCHES)]);
    window.click(&["MapReduce plan"]);
    assert!(window.shows("Map 1") && window.shows("Extracts amount") && window.shows("Reduce 3"));
    assert_eq!(window.session().runner.graph_check.stages[0].cells, ["events", "paid", "all"]);
}

#[test]
fn an_idle_window_asks_for_no_repaint() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook(BRANCHES)]);
    for view in [Key::Num1, Key::Num2] {
        window.press(Modifiers::COMMAND, view);
        window.wait_until("stillness", |window| {
            window.harness.output().viewport_output.values().all(|it| it.repaint_delay == std::time::Duration::MAX)
        });
    }
}

#[test]
fn a_cell_s_exact_name_leads_to_it_however_far_down_it_is() {
    let folder = Folder::new();
    let cell = |id: &str| format!("[[cell]]\nid = '{id}'\nop = 'segment'\nfrom = 'events'\n");
    let cells = ["segment_a", "segment_b", "segment_c", "segment_d", "segment_e", "segment"].map(cell);
    let mut window = Driver::open(&folder, &[folder.notebook(&cells.concat())]);
    window.press(Modifiers::COMMAND, Key::Num2);
    window.press(Modifiers::COMMAND, Key::K);
    window.enter("Segment");
    assert_eq!(window.session().selection, ["segment"]);
    window.harness.run_steps(10);
    let card = window.harness.get_by_label("Cell segment").rect();
    assert!(window.harness.ctx.content_rect().contains_rect(card), "{card}");
}

#[test]
fn every_command_can_be_found_in_the_palette() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook(BRANCHES)]);
    window.press(Modifiers::COMMAND, Key::K);
    let is_idle =
        |name: &str| ["Undo", "Redo", "Stop", "Run every sink", "Switch between form and query"].contains(&name);
    assert!(command::entries().all(|entry| is_idle(entry.name) || window.shows(entry.name)));
    window.enter("larger");
    assert_eq!(
        (window.harness.ctx.zoom_factor(), folder.read(".home/window.toml").contains("scale = 1.1")),
        (1.1, true)
    );
}
