//! Work is never lost: saving, leaving, crashing, and files that change or move.

use egui::{Key, Modifiers};

use super::driver::{Driver, Folder};
use crate::app::window::files::DiskOutcome;

const TAKE: &str = "\n# Enough to see.\n[[cell]]\nid = 'first'\nop = 'take'\nfrom = 'events'\nrows = 2 # or 3\n";

#[test]
fn a_saved_notebook_reopens_with_the_same_numbers() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.path("events.csv")]);
    window.click(&["Ask: Active users"]);
    let before = window.export(&folder);
    window.click(&["File", "Close the notebook", "Save changes"]);
    window.enter(&folder.path("reports/daily").to_string_lossy());
    assert!(folder.read("reports/daily.felucca").contains("path = \"../events.csv\""));
    window.click(&["daily.felucca"]);
    assert_eq!((window.export(&folder), before[1].starts_with("2026-01-05,2")), (before, true));
}

#[test]
fn saving_keeps_a_hand_written_notebook_as_it_was_written() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook(TAKE)]);
    let written = folder.read("book.felucca");
    window.click(&["Add Segment"]);
    window.press(Modifiers::COMMAND, Key::S);
    let added = "\n[[cell]]\nid = \"segment\"\nop = \"segment\"\nfrom = \"first\"\n";
    assert_eq!(folder.read("book.felucca"), written + added);
}

#[test]
fn unsaved_work_is_recovered_after_a_crash_and_forgotten_after_a_discard() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.path("events.csv")]);
    window.click(&["Add Segment"]);
    // Dropping the window tells it nothing of its end, as a crash would not.
    drop(window);

    let mut window = Driver::open(&folder, &[]);
    window.click(&["Recover"]);
    assert_eq!(window.export(&folder)[1], "2026-01-05,3");
    window.click(&["File", "Close the notebook", "Cancel"]);
    assert_eq!(window.wiring().len(), 2);
    window.click(&["File", "Quit", "Discard changes"]);
    drop(window);
    assert!(!Driver::open(&folder, &[]).shows("Recover"));
}

#[test]
fn a_change_on_disk_is_taken_unless_it_would_lose_an_edit() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook("")]);
    folder.notebook(TAKE);
    window.click(&["Cell first", "Add Segment"]);
    folder.notebook("");
    window.find("Keep my changes");
    assert_eq!(window.wiring().len(), 3);
    window.click(&["Reload the file"]);
    assert_eq!(window.wiring(), ["events<"]);
    window.click(&["Undo"]);
    assert_eq!(window.wiring().len(), 3);
}

#[test]
fn a_log_that_moved_is_found_again() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("old")).unwrap();
    std::fs::rename(folder.path("events.csv"), folder.path("old/events.csv")).unwrap();
    let mut window = Driver::open(&folder, &[folder.notebook(TAKE)]);
    window.click(&["Find the log…", "old", "events.csv"]);
    assert_eq!(window.export(&folder).len(), 3);
}

#[test]
fn a_notebook_that_cannot_be_read_says_why_and_is_left_alone() {
    let folder = Folder::new();
    for (text, reason) in [("felucca = 2\n", "newer Felucca"), ("felucca = 1\ntitle = \n", "line 2: title =")] {
        let mut window = Driver::open(&folder, &[folder.write("book.felucca", text)]);
        window.press(Modifiers::COMMAND, Key::S);
        assert!(window.shows(reason) && window.shows("Drop a log here"), "{reason}");
        assert_eq!(folder.read("book.felucca"), text);
    }
}

#[test]
fn a_pig_script_opens_as_cells_and_runs_no_command() {
    let folder = Folder::new();
    folder.write("hits.tsv", "a\t2\nb\t5\na\t4\n");
    let script = "%declare unused `touch ran`
        hits = LOAD 'hits.tsv' AS (user:chararray, n:int);
        by_user = GROUP hits BY user;
        totals = FOREACH by_user GENERATE group, SUM(hits.n);
        DUMP totals;";
    let mut window = Driver::open(&folder, &[folder.write("totals.pig", script)]);
    assert_eq!(window.export(&folder)[1..], ["a,6", "b,5"]);
    assert!(window.session().document.path().is_none() && !folder.path("ran").exists());
}

#[test]
fn saving_takes_in_a_name_that_is_still_being_typed() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook(TAKE)]);
    window.click(&["Cell name"]);
    window.press(Modifiers::COMMAND, Key::A);
    window.send(egui::Event::Text("few".into()));
    window.press(Modifiers::COMMAND, Key::S);
    assert!(folder.read("book.felucca").contains("few"), "{}", folder.read("book.felucca"));
}

#[test]
#[cfg(unix)]
fn the_window_goes_on_drawing_while_a_notebook_is_slow_to_open() {
    let folder = Folder::new();
    let slow = folder.pipe("slow.felucca");
    let mut window = Driver::start(&folder, std::slice::from_ref(&slow));
    window.harness.run_steps(3);
    assert!(window.shows("Opening…"));
    std::fs::write(slow, std::fs::read(folder.notebook(TAKE)).unwrap()).unwrap();
    window.settle();
    assert_eq!(window.wiring(), ["events<", "first<events"]);
}

#[test]
fn an_edit_made_during_a_slow_save_is_kept_and_stays_unsaved() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook(TAKE)]);
    window.click(&["Add Segment"]);
    let (release, held) = std::sync::mpsc::channel::<()>();
    window.harness.state_mut().files.queue.push(move || {
        _ = held.recv();
        Ok(DiskOutcome::Nothing)
    });
    window.harness.key_press_modifiers(Modifiers::COMMAND, Key::S);
    window.harness.run_steps(3);
    let add = window.find("Add Retention");
    window.click_at(add);
    window.wait_until("the edit", |window| window.wiring().len() == 4);
    assert!(!folder.read("book.felucca").contains("segment"));

    drop(release);
    window.settle();
    let saved = folder.read("book.felucca");
    assert!(saved.contains("segment") && !saved.contains("retention"), "{saved}");
    assert!(window.session().document.is_modified() && window.wiring().len() == 4);
}

#[test]
fn an_op_means_the_same_in_any_letter_case() {
    let folder = Folder::new();
    let notebook = "felucca = 1\ncell = [{ id = 'events', op = 'READ', path = 'events.csv' }]";
    let mut window = Driver::open(&folder, &[folder.write("book.felucca", notebook)]);
    window.click(&["Ask: Active users"]);
    assert!(window.export(&folder)[1].starts_with("2026-01-05,2"));
}
