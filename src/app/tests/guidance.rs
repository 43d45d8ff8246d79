//! Finding one's way: by the keyboard, the search, the tour and the manual.

use egui::{Key, Modifiers};

use super::driver::{Driver, Folder, leading};
use super::results::{find, with_cell};

fn search(window: &mut Driver, words: &str) {
    window.press(Modifiers::COMMAND, Key::K);
    window.enter(words);
}

#[test]
fn a_new_cell_s_form_has_the_keyboard() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook("")]);
    search(&mut window, "new cell segment");
    assert!(window.has_focus("Event"));
    window.press(Modifiers::NONE, Key::Enter);
    window.enter("pay");
    assert!(window.has_focus("Event"));
    assert_eq!(window.session().selected().unwrap().settings["event"].as_str(), Some("pay"));
    search(&mut window, "new cell join");
    assert!(window.has_focus("Choose input 2"));
}

#[test]
fn the_search_finds_questions_settings_zones_and_exports() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook("")]);
    search(&mut window, "ask active users");
    search(&mut window, "setting incomplete");
    assert!(window.has_focus("Incomplete periods"));
    search(&mut window, "new york");
    search(&mut window, "export parquet");
    window.enter("out");
    find(&mut window, "Saved ");
    assert!(std::fs::read(folder.path("out.parquet")).unwrap().starts_with(b"PAR1"));
    assert_eq!(leading(&window.export(&folder), 2)[0], "2026-01-04,1");
}

#[test]
fn the_zone_is_changed_in_the_status_bar() {
    let folder = Folder::new();
    let mut window = with_cell(&folder, "op = 'segment'");
    window.click(&["Change the time zone", "America/New York"]);
    assert_eq!(leading(&window.export(&folder), 2)[..2], ["2026-01-04,1", "2026-01-05,2"]);
}

#[test]
fn enter_answers_a_dialog_and_typing_replaces_only_the_name() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.path("events.csv")]);
    search(&mut window, "new cell take");
    window.press(Modifiers::COMMAND, Key::W);
    window.press(Modifiers::NONE, Key::Enter);
    window.send(egui::Event::Text("rev".into()));
    window.press(Modifiers::NONE, Key::Enter);
    assert!(folder.read("rev.felucca").contains("take") && window.shows("Drop a log here"));
}

#[test]
fn a_notebook_offers_a_draft_only_if_that_is_newer() {
    let folder = Folder::new();
    let notebook = [folder.notebook("")];
    Driver::open(&folder, &notebook).click(&["Add Segment"]);
    let mut window = Driver::open(&folder, &notebook);
    assert!(window.shows("“book” has unsaved changes from "));
    window.click(&["Recover"]);
    assert_eq!(window.wiring(), ["events<", "segment<events"]);
    assert!(!window.shows("unsaved changes from"));
    drop(window);

    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(60);
    std::fs::File::options().write(true).open(&notebook[0]).unwrap().set_modified(later).unwrap();
    assert!(!Driver::open(&folder, &notebook).shows("Recover"));
}

#[test]
fn the_manual_is_searched_and_opens_at_a_cell() {
    let folder = Folder::new();
    let mut window = with_cell(&folder, "op = 'take'");
    window.click(&["Help for this cell"]);
    assert!(window.shows("How many rows to keep"));
    window.click(&["Search the manual"]);
    window.enter("use the keyboard");
    window.click(&["Use the keyboard"]);
    let redo = if crate::platform::IS_MAC { "⇧⌘Z" } else { "Ctrl+Shift+Z" };
    assert!(window.shows(redo));
    window.click(&["Back"]);
    assert!(!window.shows(redo));
}

#[test]
fn the_tour_shows_no_warning() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[concat!(env!("CARGO_MANIFEST_DIR"), "/sample_data/tour.felucca").into()]);
    let graph = window.session().document.graph().clone();
    let is_end = |id: &&String| graph.cells.iter().all(|cell| !cell.from.contains(id));
    for id in graph.cells.iter().filter(|cell| !cell.from.is_empty()).map(|cell| &cell.id).filter(is_end) {
        window.harness.state_mut().workbench.as_mut().unwrap().session.reveal(id);
        let report = |window: &Driver| window.session().runner.rows(id).and_then(|rows| rows.report.clone());
        if !graph.cell(id).unwrap().is_sink() {
            window.wait_until(id, |window| report(window).is_some());
            window.settle();
            assert!(!window.shows(crate::app::theme::icon::WARNING), "{id}: {:?}", report(&window).unwrap().warnings());
        }
    }
    search(&mut window, "go to people");
    window.click(&["Add Lifecycle"]);
    find(&mut window, "At first everyone looks new");
    assert!(!window.shows(crate::app::theme::icon::WARNING));
}

#[test]
fn a_question_from_the_search_is_built_from_the_rows_even_on_a_board() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook("[[tile]]\ncell = 'events'")]);
    search(&mut window, "ask funnel");
    assert_eq!(leading(&window.export(&folder), 3), ["1,visit,3", "2,pay,2"]);
}
