//! Working a result: its chart, its table, its exports and the people behind its numbers.

use egui::{Event, Key, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::kittest::Queryable;

use super::driver::{Driver, Folder, leading};

/// Waits for something whose name holds `words`, and for the window to come to rest around it.
pub(super) fn find(window: &mut Driver, words: &str) -> Pos2 {
    window.wait_until(words, |window| window.shows(words) && !window.shows("Checking…") && !window.shows("Working…"));
    window.settle();
    window.harness.get_all_by_label_contains(words).last().unwrap().rect().center()
}

pub(super) fn click(window: &mut Driver, words: &str) {
    let at = find(window, words);
    window.click_at(at);
    window.settle();
}

pub(super) fn right_click(window: &mut Driver, words: &str) {
    let pos = find(window, words);
    window.harness.hover_at(pos);
    for pressed in [true, false] {
        window.send(Event::PointerButton {
            pos,
            button: PointerButton::Secondary,
            pressed,
            modifiers: Modifiers::NONE,
        });
    }
}

pub(super) fn with_cell(folder: &Folder, cell: &str) -> Driver {
    let notebook = folder.notebook(&format!("[[cell]]\nid = 'asked'\nfrom = 'events'\n{cell}"));
    let mut window = Driver::open(folder, &[notebook]);
    window.click(&["Cell asked"]);
    window
}

#[test]
fn a_funnel_is_built_by_pointer_and_leads_to_a_raw_line() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.path("events.csv")]);
    window.click(&["Add Funnel", "Steps: add", "visit", "Steps: add", "pay"]);
    click(&mut window, "2. pay\nusers: 2\nof step 1: 66.7%\ndropped: 0\nstill in the window: 1");
    find(&mut window, "2 users");
    window.click(&["bo"]);
    find(&mut window, "3 events of bo");
    window.click(&["2026-01-06 10:00:00"]);
    find(&mut window, "events.csv:5");
    assert!(window.shows("2026-01-06T10:00:00Z,bo,pay,5"));

    window.click(&["Add the users as a cell"]);
    assert_eq!(leading(&window.export(&folder), 1), ["ana", "bo"]);
}

#[test]
fn a_cell_of_a_heat_map_lists_those_who_came_back() {
    let folder = Folder::new();
    let mut window = with_cell(&folder, "op = 'query'\ntext = 'RETENTION * STEP 1 week'");
    click(&mut window, "2026-01-05 · Week 1 (incomplete)\nusers: 1");
    click(&mut window, "Add the users as a cell");
    assert_eq!(leading(&window.export(&folder), 1), ["ana"]);
}

#[test]
fn a_drag_across_a_chart_sets_the_cells_own_time_range() {
    let folder = Folder::new();
    let mut window = with_cell(&folder, "op = 'segment'\nunique = true");
    let [from, to] = ["Tue 6 Jan 2026", "Wed 7 Jan 2026"].map(|day| find(&mut window, day));
    window.drag(from - vec2(20.0, 0.0), to + vec2(20.0, 0.0), Modifiers::NONE);
    window.click(&["Set as the time range"]);
    assert_eq!(leading(&window.export(&folder), 2), ["2026-01-06,1", "2026-01-07,1"]);
    assert_eq!(window.wiring(), ["events<", "asked<events"]);
    click(&mut window, "Clear the time range");
    assert_eq!(window.export(&folder).len(), 9);
}

#[test]
fn a_point_of_a_time_chart_offers_its_users_and_its_period() {
    let folder = Folder::new();
    let mut window = with_cell(&folder, "op = 'segment'\nunique = true");
    click(&mut window, "Mon 12 Jan 2026");
    window.click(&["List these users"]);
    find(&mut window, "2 users");
    window.press(Modifiers::NONE, Key::Escape);
    click(&mut window, "Tue 6 Jan 2026");
    window.click(&["Set as the time range"]);
    assert_eq!(leading(&window.export(&folder), 2), ["2026-01-06,1"]);
}

#[test]
fn the_samples_dip_is_ringed_and_explained_in_two_clicks() {
    let folder = Folder::new();
    folder.write("events.jsonl", include_str!("../../../sample_data/events.jsonl"));
    let tour = include_str!("../../../sample_data/tour.felucca");
    let first_chart = &tour[..tour.find("[[cell]]\nid = \"about_retention\"").unwrap()];
    let mut window = Driver::open(&folder, &[folder.write("tour.felucca", first_chart)]);
    let explain_the_dip = |window: &mut Driver| {
        click(window, "Wed 11 Mar 2026\nUsers: 112\nUnusual, expected about: 1");
        window.click(&["Explain"]);
        find(window, "2026-03-11 against 2026-03-04");
    };
    explain_the_dip(&mut window);
    assert!(window.shows("From 55 to 0"));
    window.click(&["Filter by country = 'US'"]);
    find(&mut window, "Wed 11 Mar 2026\nUsers: 0");
    window.click(&["Undo"]);

    explain_the_dip(&mut window);
    window.click(&["Add as a cell"]);
    assert_eq!(leading(&window.export(&folder), 4), ["1,country = 'US',55,0"]);
}

#[test]
fn a_table_is_sorted_profiled_copied_and_filtered() {
    let folder = Folder::new();
    let mut window = with_cell(&folder, "op = 'project'\ncolumns = ['amount', 'user']");
    click(&mut window, "Sort by amount");
    find(&mut window, "Sort by amount");
    window.click(&["30"]);
    window.press(Modifiers::SHIFT, Key::Home);
    window.send(Event::Copy);
    window.wait_until("the copy", |window| !window.clipboard.is_empty());
    assert_eq!(window.clipboard, "amount\n5\n7\n30\n");

    right_click(&mut window, "Sort by user");
    find(&mut window, "Commonest");
    window.press(Modifiers::NONE, Key::Escape);
    right_click(&mut window, "30");
    window.click(&["Exclude this value"]);
    assert_eq!(window.export(&folder)[1..], ["5,bo", "7,bo", ",ana", ",bo", ",ana", ",cy"]);
}

#[test]
fn an_exported_chart_tells_of_rejected_lines() {
    let folder = Folder::new();
    folder.write(
        "events.csv",
        "time,user\n2026-01-05 10:00,ana\n2026-01-06 10:00,bo,one too many\n2026-01-06 11:00,cy\n",
    );
    let mut window = with_cell(&folder, "op = 'segment'");
    find(&mut window, "1 line was rejected");
    window.click(&["Export", "SVG"]);
    window.enter("out");
    find(&mut window, "Saved ");
    assert!(folder.read("out.svg").contains(">Warning: 1 line was rejected<"));
}

#[test]
fn every_format_is_exported_to_a_typed_path() {
    let folder = Folder::new();
    let mut window = with_cell(&folder, "op = 'segment'");
    let formats: [(&str, &str, &[u8]); 5] = [
        ("Excel workbook", "out.xlsx", b"PK"),
        ("Parquet", "out.parquet", b"PAR1"),
        ("SVG", "out.svg", b"<svg"),
        ("PNG", "out.png", b"\x89PNG"),
        ("HTML report", "out.html", b"<!doctype html>"),
    ];
    find(&mut window, "Tue 6 Jan 2026");
    for (format, file, start) in formats {
        window.click(&["Export", format]);
        window.enter("out");
        find(&mut window, &format!("Saved {}", folder.path(file).display()));
        assert!(std::fs::read(folder.path(file)).unwrap().starts_with(start), "{file}");
    }
}

#[test]
fn the_users_behind_a_number_come_with_their_details_and_are_saved_in_one_click() {
    let folder = Folder::new();
    let log = "time,user,event,plan,page,amount\n2026-01-05 10:00,ana,visit,free,/a,\n\
               2026-01-09 10:00,ana,visit,pro,/b,\n2026-01-07 10:00,ana,pay,,/c,5\n2026-01-05 11:00,bo,visit,free,/a,\n\
               2026-01-10 11:00,bo,pay,,/c,7\n2026-01-06 11:00,cy,visit,free,/a,\n";
    folder.write("events.csv", log);
    let mut window = with_cell(&folder, "op = 'funnel'\nsteps = ['visit', 'pay']");
    click(&mut window, "2. pay\nusers: 2");
    for file in ["users-2-pay.csv", "users-2-pay-2.csv"] {
        window.click(&["Export the users"]);
        find(&mut window, file);
        let expected = "user,last_visit,first_visit,events,plan\nbo,2026-01-10T11:00:00Z,2026-01-05T11:00:00Z,2,free\n\
                        ana,2026-01-09T10:00:00Z,2026-01-05T10:00:00Z,3,pro\n";
        assert_eq!(folder.read(file), expected);
    }
}

#[test]
fn only_a_result_that_was_cut_says_so() {
    let folder = Folder::new();
    for (rows, is_cut) in [(50_000, false), (50_001, true)] {
        folder.write("events.csv", &format!("n,m\n{}", "1,a\n".repeat(rows)));
        let mut window = with_cell(&folder, "op = 'filter'\nwhere = 'true'");
        find(&mut window, "50,000 rows");
        assert_eq!(window.shows("First 50,000 rows"), is_cut);
    }
}
