//! Building graphs by pointing, and the numbers that they export.

use egui::{Event, Key, Modifiers, vec2};

use super::driver::{Driver, Folder, leading};

#[test]
fn a_dropped_log_becomes_daily_active_users_and_a_csv_file() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[]);
    window.drop_file(folder.path("events.csv"));
    assert!(window.shows("2026-01-05 to 2026-01-12"));
    window.click(&["Add Segment", "Count users"]);
    let counts = [(5, 2), (6, 1), (7, 1), (8, 0), (9, 0), (10, 0), (11, 0), (12, 2)];
    let days = counts.map(|(day, users)| format!("2026-01-{day:02},{users}"));
    assert_eq!(window.export(&folder), [&["period,value".to_owned()], &days[..]].concat());
}

#[test]
fn an_analysis_that_is_added_to_a_summary_reads_the_events_behind_it() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.path("events.csv")]);
    window.click(&["Add Segment", "Add Lifecycle"]);
    assert_eq!(window.wiring(), ["events<", "segment<events", "lifecycle<events"]);
}

#[test]
fn retention_is_three_clicks_from_the_start_page() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[]);
    window.click(&["Open a log or notebook…", "events.csv", "Ask: Retention"]);
    assert_eq!(leading(&window.export(&folder), 4)[..2], ["2026-01-05,0,2,2", "2026-01-05,1,1,2"]);
}

#[test]
fn a_cell_is_spliced_into_a_wire_and_all_of_it_is_undone() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.path("events.csv")]);
    let blank = window.session().document.text().to_owned();
    window.click(&["Add Aggregate", "Group by: add", "user", "Compute: add", "Count rows"]);
    window.click(&["Output of aggregate", "Sort", "Sort by: add", "user", "Sort by 1: make descending"]);
    assert_eq!(leading(&window.export(&folder), 2), ["cy,1", "bo,3", "ana,3"]);

    window.click(&["Cell events", "Add Filter", "Keep rows where: add", "event", "Keep rows where 1: value", "pay"]);
    let branched = window.wiring();
    window.drag_onto("Cell filter", "Wire from events to aggregate");
    assert_eq!(window.wiring(), ["events<", "filter<events", "aggregate<filter", "sort<aggregate"]);
    window.click(&["Cell sort"]);
    assert_eq!(leading(&window.export(&folder), 2), ["bo,2", "ana,1"]);
    let counts = ["events", "filter", "aggregate"].map(|wire| window.session().runner.row_count(wire));
    assert_eq!(counts, [Some(7), Some(3), Some(2)]);

    let built = window.session().document.text().to_owned();
    window.click(&["Undo"]);
    assert_eq!(window.wiring(), branched);
    while window.session().document.can_undo() {
        window.press(Modifiers::COMMAND, Key::Z);
    }
    assert_eq!(window.session().document.text(), blank);
    while window.session().document.can_redo() {
        window.click(&["Redo"]);
    }
    assert_eq!(window.session().document.text(), built);
}

#[test]
fn two_files_are_joined_by_pointer_alone() {
    let folder = Folder::new();
    folder.write("plans.csv", "user,plan\nana,pro\nbo,free\n");
    let mut window = Driver::open(&folder, &[folder.path("events.csv")]);
    window.click(&["Add Join", "File", "Add a log…", "plans.csv"]);
    window.drag_onto("Output of plans", "Cell join");
    window.click(&["Cell join", "Join on: add", "user"]);
    window.click(&["Add Aggregate", "Group by: add", "plan", "Compute: add", "Count rows"]);
    assert_eq!(leading(&window.export(&folder), 2), ["free,3", "pro,3"]);
}

#[test]
fn wires_are_drawn_pulled_off_and_kept_from_closing_a_circle() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.path("events.csv")]);
    let port = window.find("Output of events");
    window.drag(port, port + vec2(90.0, 80.0), Modifiers::NONE);
    window.enter("take");
    window.drag_onto("Add Sort", "Wire from events to take");
    assert_eq!(window.wiring(), ["events<", "sort<events", "take<sort"]);
    window.drag_onto("Output of take", "Cell sort");
    assert_eq!(window.wiring(), ["events<", "sort<events", "take<sort"]);
    let port = window.find("Input 1 of take");
    window.drag(port, port - vec2(200.0, -20.0), Modifiers::NONE);
    assert_eq!(window.wiring(), ["events<", "sort<events", "take<"]);
}

#[test]
fn a_box_of_cells_is_copied_pasted_and_deleted() {
    let folder = Folder::new();
    let cells = "[[cell]]\nid = 'a'\nop = 'take'\nfrom = 'events'\nrows = 5\n\
                 [[cell]]\nid = 'b'\nop = 'take'\nfrom = 'a'\nrows = 2\n";
    let mut window = Driver::open(&folder, &[folder.notebook(cells)]);
    let first = window.find("Cell a");
    let last = window.find("Cell b");
    window.drag(first - vec2(0.0, 70.0), last, Modifiers::SHIFT);
    window.send(Event::Copy);
    window.send(Event::Paste(window.clipboard.clone()));
    assert_eq!(window.wiring(), ["events<", "a<events", "b<a", "a_2<events", "b_2<a_2"]);
    window.click(&["Cell a"]);
    window.press(Modifiers::NONE, Key::Delete);
    assert_eq!(window.wiring(), ["events<", "b<events", "a_2<events", "b_2<a_2"]);
}

#[test]
fn the_keyboard_alone_builds_and_names_a_cell() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[]);
    window.press(Modifiers::COMMAND, Key::O);
    window.enter(&folder.path("*.csv").to_string_lossy());
    window.press(Modifiers::COMMAND, Key::K);
    window.enter("new segment");
    // The keyboard is on the form's first setting, and the input and the name are above that.
    window.press(Modifiers::SHIFT, Key::Tab);
    window.press(Modifiers::SHIFT, Key::Tab);
    assert!(window.has_focus("Cell name"));
    window.enter("hits a day");
    assert_eq!(window.wiring(), ["logs<", "hits_a_day<logs"]);
    assert_eq!(window.export(&folder)[1], "2026-01-05,3");
}

#[test]
fn an_analysis_becomes_a_query_and_a_form_again() {
    let folder = Folder::new();
    let notebook =
        folder.notebook("[[cell]]\nid = 'dau'\nop = 'segment'\nfrom = 'events'\nevent = 'pay'\nunique = true");
    let mut window = Driver::open(&folder, &[notebook]);
    let form = window.session().selected().cloned();
    let numbers = window.export(&folder);
    window.click(&["Edit", "Switch between form and query"]);
    assert_eq!(window.session().selected().unwrap().settings["text"].as_str(), Some(r#"SEGMENT "pay" UNIQUE"#));
    assert_eq!(window.export(&folder), numbers);
    window.click(&["Edit", "Switch between form and query"]);
    assert_eq!(window.session().selected().cloned(), form);
}

#[test]
fn a_typed_number_is_not_taken_for_a_listed_one_and_a_zone_is_found_by_its_city() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.path("events.csv")]);
    window.click(&["Ask: Funnel", "Within"]);
    window.enter("4 days");
    assert_eq!(window.session().selected().unwrap().settings["within"].as_str(), Some("4 days"));
    window.press(Modifiers::NONE, Key::Delete);
    window.click(&["Choose the time zone"]);
    window.enter("new york");
    assert_eq!(window.session().document.graph().timezone.as_deref(), Some("America/New_York"));
}

#[test]
fn an_offered_funnel_follows_visitors_through_their_login() {
    let folder = Folder::new();
    let log = "time,event,anonymous_id,user_id\n2026-01-05 10:00,visit,a,\n2026-01-05 10:01,logo.png,a,\n\
               2026-01-05 10:02,visit,b,\n2026-01-05 10:03,signup,a,ana\n2026-01-05 10:04,edit,a,ana\n\
               2026-01-05 10:05,edit,a,ana\n2026-01-05 10:06,edit,a,ana\n";
    let mut window = Driver::open(&folder, &[folder.write("app.csv", log)]);
    window.click(&["Ask: Funnel"]);
    assert_eq!(leading(&window.export(&folder), 3), ["1,visit,2", "2,signup,1", "3,edit,1"]);
}
