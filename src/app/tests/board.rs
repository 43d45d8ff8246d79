//! The board: the overview that a log opens on, its filters, its tiles and what is behind their numbers.

use std::path::PathBuf;

use egui::{Key, Modifiers, Pos2, vec2};
use egui_kittest::kittest::Queryable;

use super::driver::{Driver, EVENTS, Folder};

const FIREFOX: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0";
const CHROME: &str =
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36";

const TILES: &str = "
[[cell]]
id = 'totals'
op = 'aggregate'
from = 'events'
compute = ['count(*) AS records', \"count_if(event = 'pay') AS payments\"]
[[cell]]
id = 'kinds'
op = 'top'
from = 'events'
[[cell]]
id = 'daily'
op = 'segment'
from = 'events'
[[tile]]
cell = 'totals'
title = 'Records'
kind = 'number'
column = 'records'
width = 3
height = 3
[[tile]]
cell = 'totals'
title = 'Payments'
kind = 'number'
column = 'payments'
width = 3
height = 3
[[tile]]
cell = 'kinds'
height = 5
[[tile]]
cell = 'daily'
width = 12
";

/// Three visitors, of whom only the second uses Chrome, with five page views between them.
fn access_log(folder: &Folder) -> PathBuf {
    let requests = [
        (1, 5, "/", FIREFOX),
        (1, 5, "/app.css", FIREFOX),
        (2, 6, "/", CHROME),
        (2, 6, "/prices", CHROME),
        (3, 9, "/prices", FIREFOX),
        (1, 12, "/", FIREFOX),
    ];
    let line = |(host, day, path, agent): (u8, u8, &str, &str)| {
        format!(
            "192.0.2.{host} - - [{day:02}/Jan/2026:10:00:00 +0000] \"GET {path} HTTP/1.1\" 200 12 \"-\" \"{agent}\"\n"
        )
    };
    folder.write("site.log", &requests.map(line).concat())
}

fn on_overview(folder: &Folder, log: PathBuf) -> Driver {
    let mut window = Driver::open(folder, &[]);
    window.click(&["View", "Open logs on their overview"]);
    window.drop_file(log);
    window
}

#[test]
fn the_plan_shows_beside_a_board() {
    let folder = Folder::new();
    let mut window = on_tiles(&folder, "");
    window.click(&["MapReduce plan"]);
    expect(&mut window, &["Map 1"]);
}

fn on_tiles(folder: &Folder, more: &str) -> Driver {
    Driver::open(folder, &[folder.notebook(&format!("{TILES}{more}"))])
}

fn expect(window: &mut Driver, names: &[&str]) {
    for name in names {
        window.wait_until(name, |window| window.harness.query_all_by_label(name).next().is_some());
    }
}

fn place_of(window: &Driver, words: &str) -> Pos2 {
    window.harness.get_all_by_label_contains(words).last().unwrap().rect().center()
}

/// Where several lists have a value, without scrolling to the last.
fn click_first(window: &mut Driver, name: &str) {
    let at = window.harness.get_all_by_label(name).next().unwrap().rect().center();
    window.click_at(at);
    window.settle();
}

/// Each tile as `label width×height`.
fn layout(window: &Driver) -> Vec<String> {
    let tiles = window.session().document.board().iter();
    tiles.map(|tile| format!("{} {}×{}", tile.label(), tile.width, tile.height)).collect()
}

#[test]
fn a_dropped_log_opens_on_its_overview_and_a_click_filters_every_tile() {
    let folder = Folder::new();
    let mut window = on_overview(&folder, access_log(&folder));
    expect(&mut window, &["Visitors: 3", "Page views: 5", "/: 2, 3", "/prices: 2, 2"]);
    assert_eq!(window.runs(), ["the board"]);

    click_first(&mut window, "/prices");
    expect(&mut window, &["Visitors: 2", "Page views: 2", "Filter: path is /prices"]);
    window.click(&["Negate: path is /prices"]);
    expect(&mut window, &["Visitors: 2", "Page views: 3", "Filter: path is not /prices"]);
    window.press(Modifiers::COMMAND, Key::Z);
    expect(&mut window, &["Page views: 2"]);
    window.click(&["Remove: path is /prices"]);
    expect(&mut window, &["Visitors: 3", "Page views: 5"]);
    assert!(!window.session().document.is_modified());

    window.click(&["Show Entry pages"]);
    expect(&mut window, &["/: 2, 3", "/prices: 1, 1"]);
    window.click(&["Ask", "Ask: Active users"]);
    assert!(window.shows("Graph"));
    assert!(window.export(&folder)[1].starts_with("2026-01-05,1"));
}

#[test]
fn a_drag_a_preset_and_the_calendar_set_the_range_of_every_view() {
    let folder = Folder::new();
    let mut window = on_tiles(&folder, "");
    let [from, to] = ["Tue 6 Jan 2026", "Wed 7 Jan 2026"].map(|day| place_of(&window, day));
    window.drag(from - vec2(20.0, 0.0), to + vec2(20.0, 0.0), Modifiers::NONE);
    expect(&mut window, &["Records: 2", "Time range: 6 – 7 Jan 2026"]);
    window.click(&["The previous range"]);
    expect(&mut window, &["Records: 3"]);
    window.click(&["Time range: 4 – 5 Jan 2026", "Last 7 days"]);
    expect(&mut window, &["Records: 4", "Payments: 2"]);
    window.click(&["Time range: 6 – 12 Jan 2026", "2026-01-12", "2026-01-07"]);
    expect(&mut window, &["Records: 3", "Payments: 1"]);

    window.click(&["Open kinds as a graph"]);
    assert_eq!(window.export(&folder), ["value,users,events", "visit,2,2", "pay,1,1"]);
    window.click(&["Clear all filters"]);
    assert_eq!(window.export(&folder), ["value,users,events", "visit,3,4", "pay,2,3"]);
}

#[test]
fn filters_that_match_nothing_say_so() {
    let folder = Folder::new();
    let mut window = on_tiles(&folder, "[filters]\nsince = '2026-01-12'");
    assert!(!window.shows("No record matches"));
    window.click(&["visit", "Negate: event is visit"]);
    assert!(window.shows("No record matches these filters."));
    window.click(&["Clear the filters"]);
    expect(&mut window, &["Records: 7"]);
    assert!(!window.shows("No record matches"));
}

#[test]
fn tiles_are_moved_resized_and_removed_as_edits_that_run_nothing() {
    let folder = Folder::new();
    let mut window = on_tiles(&folder, "");
    let before = layout(&window);
    window.drag_onto("Tile Payments", "Tile Records");
    let corner = window.find("Resize kinds");
    window.drag(corner, corner + vec2(-260.0, 88.0), Modifiers::NONE);
    window.click(&["More for Records", "Remove from the board"]);
    assert_eq!(layout(&window), ["Payments 3×3", "kinds 4×7", "daily 12×9"]);
    (0..3).for_each(|_| window.press(Modifiers::COMMAND, Key::Z));
    assert_eq!(layout(&window), before);
    assert_eq!(window.runs(), ["the board"]);
}

#[test]
fn a_cell_is_pinned_from_the_canvas_and_saved_with_the_notebook() {
    let folder = Folder::new();
    let notebook = folder.notebook("[[cell]]\nid = 'paid'\nop = 'aggregate'\nfrom = 'events'\ncompute = 'sum(amount)'");
    let mut window = Driver::open(&folder, std::slice::from_ref(&notebook));
    window.click(&["Board"]);
    assert!(window.shows("Nothing is pinned yet"));
    window.press(Modifiers::NONE, Key::Delete);
    window.click(&["Canvas", "Pin to the board"]);
    window.press(Modifiers::COMMAND, Key::S);
    drop(window);
    expect(&mut Driver::open(&folder, &[notebook]), &["paid: 42"]);
}

#[test]
fn a_tile_that_fails_shows_its_error_and_the_others_go_on() {
    let folder = Folder::new();
    let broken = "[[cell]]\nid = 'odd'\nop = 'top'\nfrom = 'events'\nby = 'amuont'\n[[tile]]\ncell = 'odd'\nheight = 3";
    let mut window = on_tiles(&folder, broken);
    expect(&mut window, &["Records: 7", "visit: 3, 4"]);
    assert!(window.shows("There is no field “amuont”"));
    window.click(&["Show the cell"]);
    assert_eq!(window.session().selection, ["odd"]);
}

#[test]
fn a_figure_leads_to_its_users_and_a_count_to_its_lines() {
    let folder = Folder::new();
    let mut window = on_tiles(&folder, "");
    window.click(&["pay: 2, 3"]);
    window.wait_until("the users", |window| window.shows("2 users"));
    window.press(Modifiers::NONE, Key::Escape);
    window.click(&["Payments: 3"]);
    window.wait_until("the records", |window| window.shows("3 records"));
    window.click(&["7"]);
    window.wait_until("the line", |window| window.shows("2026-01-07T10:00:00Z,bo,pay,7"));
}

#[test]
fn a_period_of_a_log_with_no_users_leads_to_its_lines() {
    let folder = Folder::new();
    let days = [(5, "INFO"), (6, "ERROR"), (6, "ERROR"), (6, "INFO"), (7, "ERROR"), (14, "INFO")];
    let lines = days.map(|(day, level)| format!("2026-01-{day:02} 10:00:00 {level} order {day} was handled\n"));
    let mut window = on_overview(&folder, folder.write("app.log", &lines.concat()));
    expect(&mut window, &["Records: 6", "Errors: 3"]);
    window.click_at(place_of(&window, "Tue 6 Jan 2026\nERROR: 2"));
    window.click(&["See what is behind it"]);
    window.wait_until("the records", |window| window.shows("2 records"));
}

#[test]
fn a_rate_leads_to_those_above_its_line_and_an_hour_filters() {
    let folder = Folder::new();
    let mut window = on_overview(&folder, access_log(&folder));
    window.click(&["Bounce rate: 75%"]);
    window.wait_until("those who bounced", |window| window.shows("2 users"));
    window.press(Modifiers::NONE, Key::Escape);
    window.harness.set_size(vec2(1600.0, 2400.0));
    window.settle();
    window.click_at(place_of(&window, "Tue · 10"));
    expect(&mut window, &["Visitors: 1", "Page views: 2"]);
    assert_eq!(window.session().document.graph().filters.conditions, ["weekday(time) = 2 AND hour(time) = 10"]);
}

#[test]
fn a_point_of_the_period_before_leads_to_its_own_users() {
    let folder = Folder::new();
    let filters = "[filters]\nsince = '2026-01-09'\nuntil = '2026-01-12'\ncompare = true";
    let mut window = on_tiles(&folder, filters);
    window.click_at(place_of(&window, "Fri 9 Jan 2026\nThe period before: 3"));
    window.click(&["See what is behind it"]);
    window.wait_until("the users of the 5th", |window| window.shows("2 users"));
}

#[test]
fn a_period_of_sessions_leads_to_its_users() {
    let folder = Folder::new();
    let visits =
        "[[cell]]\nid = 'visits'\nop = 'sessions'\nfrom = 'events'\nsummary = 'period'\n[[tile]]\ncell = 'visits'";
    let mut window = Driver::open(&folder, &[folder.notebook(visits)]);
    window.click_at(place_of(&window, "\nSessions: 3"));
    window.click(&["See what is behind it"]);
    window.wait_until("the users of the 5th", |window| window.shows("2 users"));
}

#[test]
fn a_long_list_opens_whole() {
    let folder = Folder::new();
    let rows = (0..30).map(|item| format!("2026-01-05T10:00:00Z,ana,item {item:02},\n"));
    folder.write("events.csv", &format!("time,user,event,amount\n{}", String::from_iter(rows)));
    let list = "[[cell]]\nid = 'kinds'\nop = 'top'\nfrom = 'events'\n[[tile]]\ncell = 'kinds'\nkind = 'list'";
    let mut window = Driver::open(&folder, &[folder.notebook(list)]);
    window.click(&["Show all 30", "item 22"]);
    expect(&mut window, &["Filter: event is item 22"]);
}

#[test]
fn a_fall_is_explained_and_its_slice_filters_the_board() {
    let folder = Folder::new();
    let mut events = String::from("time,user,event,app\n");
    for (day, user) in (5..=13).flat_map(|day| (0..120).map(move |user| (day, user))) {
        let app = ["web", "ios", "android"][user % 3];
        if (day, app) != (12, "ios") {
            events += &format!("2026-01-{day:02},u{user},visit,{app}\n");
        }
    }
    folder.write("events.csv", &events);
    let daily = "[[cell]]\nid = 'daily'\nop = 'segment'\nfrom = 'events'\n[[tile]]\ncell = 'daily'\n\
                 [filters]\nsince = '2026-01-12'";
    let mut window = Driver::open(&folder, &[folder.notebook(daily)]);
    window.click_at(place_of(&window, "Mon 12 Jan 2026\n"));
    window.click(&["Explain", "Filter by app = 'ios'"]);
    expect(&mut window, &["Filter: app is ios"]);
}

#[test]
fn a_board_follows_a_growing_file() {
    let folder = Folder::new();
    let mut window = on_tiles(&folder, "");
    window.click(&["Follow the files"]);
    folder.write("events.csv", &format!("{EVENTS}2026-01-13T09:00:00Z,di,pay,1\n"));
    expect(&mut window, &["Records: 8", "Payments: 4"]);
}

#[cfg(unix)]
#[test]
fn a_tile_behind_a_command_waits_to_be_asked() {
    let folder = Folder::new();
    let piped = "[[cell]]\nid = 'piped'\nop = 'map'\nfrom = 'events'\ncommand = 'touch ran; cut -f2'\ncolumns = 'x'\n\
                 [[tile]]\ncell = 'piped'";
    let mut window = on_tiles(&folder, piped);
    expect(&mut window, &["Records: 7"]);
    assert!(!folder.path("ran").exists());
    window.click(&["Run now", "Allow"]);
    assert!(folder.path("ran").exists());
    assert!(!window.shows("Run now"));
}

#[test]
fn the_board_is_exported_with_its_filters() {
    let folder = Folder::new();
    let mut window = on_tiles(&folder, "[filters]\nwhere = [\"event = 'pay'\"]");
    for (format, name) in [("HTML page", "out.html"), ("Excel workbook", "out.xlsx")] {
        window.click(&["Export", format]);
        window.enter(&folder.path(name).to_string_lossy());
        expect(&mut window, &[&format!("Saved {}", folder.path(name).display())]);
    }
    assert!(folder.read("out.html").contains(">pay<") && !folder.read("out.html").contains(">visit<"));
    let sheets = calamine::Reader::sheet_names(&calamine::open_workbook_auto(folder.path("out.xlsx")).unwrap());
    assert_eq!(sheets, ["Summary", "kinds", "daily", "Warnings"], "its last day is incomplete");
}

#[test]
fn once_the_board_is_at_rest_a_click_reads_no_file() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[]);
    window.harness.state_mut().engine.options.split_bytes = 100;
    window.click(&["View", "Open logs on their overview"]);
    window.drop_file(access_log(&folder));
    window.wait_until("the fields are in memory", |window| window.session().runner.board.is_at_rest());
    window.click(&["/prices"]);
    let report = window.session().runner.history[0].result.clone().unwrap();
    assert_eq!((report.tally.counts.records, report.tally.counts.bytes_read), (6, 0));
    assert_eq!(window.session().document.graph().filters.conditions, ["path = '/prices'"]);
}
