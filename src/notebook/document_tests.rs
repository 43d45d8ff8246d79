//! Edits, undo and saving, held against the text that a person would expect.

use std::fs;

use super::{Autosave, Document, Edit, UnsavedNotebook, with_free_ids};
use crate::graph::{Cell, Graph};

const HAND_WRITTEN: &str = r#"# Weekly numbers
felucca = 1

[params]
least = 5 # visits

# The raw log.
[[cell]]
op = "read"
id = "logs"
path = "logs/a.log"

[cell.fields]
day = "date(time)"

# Only successes.
[[cell]]
id = "ok"
op = "filter"
from = "logs"
# Redirects do not count.
where = 'status = 200' # for now

[[cell]]
id = "first"
op = "take"
from = "ok"
rows = 3
"#;

fn hand_written() -> (tempfile::TempDir, Document) {
    let folder = tempfile::tempdir().unwrap();
    let path = crate::platform::canonical(folder.path()).unwrap().join("weekly.felucca");
    fs::write(&path, HAND_WRITTEN).unwrap();
    (folder, Document::open(&path).unwrap())
}

fn set(cell: &str, key: &str, value: impl Into<toml::Value>) -> Edit {
    Edit::Set { cell: cell.into(), key: key.into(), value: Some(value.into()) }
}

fn wiring(document: &Document) -> Vec<String> {
    document.graph().cells.iter().map(|cell| format!("{}<{}", cell.id, cell.from.join(","))).collect()
}

#[test]
fn an_edit_changes_only_its_own_text() {
    let (_folder, mut document) = hand_written();
    let param = Edit::Param { name: "least".into(), value: Some("7".into()) };
    document.edit(&[set("ok", "where", "status < 400"), param]).unwrap();
    assert_eq!(document.text(), HAND_WRITTEN.replace("'status = 200'", "\"status < 400\"").replace("= 5", "= 7"));
}

#[test]
fn cells_take_their_comments_and_tables_along_and_every_step_is_undone() {
    let (_folder, mut document) = hand_written();
    let sort = Cell::new("sorted", "sort").reading("ok");
    let steps = [
        Edit::Place([("ok".into(), [10.0, 20.4])].into()),
        Edit::Add { cells: vec![sort], after: Some("ok".into()) },
        Edit::Rename { cell: "ok".into(), to: "good".into() },
        Edit::Reorder { cell: "logs".into(), to: 2 },
    ];
    steps.into_iter().for_each(|edit| document.edit(&[edit]).unwrap());
    assert_eq!(wiring(&document), ["good<logs", "sorted<good", "logs<", "first<good"]);
    assert_eq!(document.layout()["good"], [10.0, 20.0]);
    assert!(document.text().contains("# The raw log.\n[[cell]]\nop = \"read\""));
    assert!(document.graph().cells[2].settings.contains_key("fields"));

    document.edit(&[Edit::Remove("good".into())]).unwrap();
    assert_eq!(wiring(&document), ["sorted<logs", "logs<", "first<logs"]);
    let last = document.text().to_owned();
    (0..5).for_each(|_| document.undo());
    assert_eq!((document.text(), document.is_modified(), document.can_undo()), (HAND_WRITTEN, false, false));
    (0..5).for_each(|_| document.redo());
    assert_eq!(document.text(), last);
}

#[test]
fn a_parameter_reads_back_as_it_was_typed() {
    for typed in ["007", "1e3", "1.50", "true", "\"a\"", "5 # x", ""] {
        let (_folder, mut document) = hand_written();
        document.edit(&[Edit::Param { name: "least".into(), value: Some(typed.into()) }]).unwrap();
        assert_eq!(document.graph().params["least"], typed);
    }
}

#[test]
fn saving_elsewhere_keeps_paths_leading_to_the_same_files_even_after_undo() {
    let (_folder, mut document) = hand_written();
    document.edit(&[set("first", "rows", 4)]).unwrap();
    let elsewhere = document.graph().folder.join("reports/copy.felucca");
    document.mark_saved(document.save_as(elsewhere.clone())().unwrap()).unwrap();
    assert!(fs::read_to_string(elsewhere).unwrap().contains("path = \"../logs/a.log\""));
    document.undo();
    assert_eq!(document.text(), HAND_WRITTEN.replace("logs/a.log", "../logs/a.log"));
}

#[test]
fn a_file_from_a_newer_version_is_not_replaced() {
    let (_folder, document) = hand_written();
    let path = document.path().unwrap().to_owned();
    fs::write(&path, "felucca = 2").unwrap();
    assert!(document.save_as(path.clone())().err().unwrap().message.contains("newer"));
    assert_eq!(fs::read_to_string(path).unwrap(), "felucca = 2");
}

#[test]
fn copies_get_free_ids_and_stay_wired_to_each_other() {
    let cells = vec![Cell::new("a", "split").reading("logs"), Cell::new("a_2", "take").reading("a.yes")];
    let copies = with_free_ids(&Graph::of(cells.clone()), cells);
    assert_eq!(copies, [Cell::new("a_3", "split").reading("logs"), Cell::new("a_4", "take").reading("a_3.yes")]);
}

#[test]
fn a_draft_is_offered_only_once_its_window_is_gone() {
    let (folder, mut document) = hand_written();
    document.edit(&[Edit::Title("Draft".into())]).unwrap();
    let autosave = Autosave::start(folder.path()).unwrap();
    autosave.keep(Some(&document));
    while fs::read_dir(folder.path()).unwrap().all(|it| !it.unwrap().path().to_string_lossy().ends_with(".draft")) {
        std::thread::yield_now();
    }
    assert!(UnsavedNotebook::abandoned_in(folder.path()).is_empty());
    drop(autosave);
    let recovered = UnsavedNotebook::abandoned_in(folder.path())[0].document().unwrap();
    assert_eq!((recovered.text(), recovered.path(), recovered.is_modified()), (document.text(), document.path(), true));
}

#[test]
fn the_board_and_the_filters_are_saved_undone_and_kept_in_step_with_the_cells() {
    use super::Tile;
    use crate::graph::Filters;

    let cells = ["a", "b", "c"].map(|id| Cell::new(id, "note"));
    let mut document = Document::untitled(&Graph::of(cells.into())).unwrap();
    let first = document.text().to_owned();
    let tab = Tile { title: "Second".into(), trend: Some("c".into()), ..Tile::pinned("b") };
    let tiles = vec![Tile { width: 4, tabs: vec![tab.clone()], ..Tile::pinned("a") }, Tile::pinned("c")];
    let filters = Filters { since: Some("today".into()), conditions: vec!["a = 'b'".into()], ..Filters::default() };
    document.edit(&[Edit::Board(tiles.clone()), Edit::Filters(filters.clone())]).unwrap();
    document.edit(&[Edit::Add { cells: vec![Cell::new("d", "note")], after: None }]).unwrap();
    assert_eq!((document.board(), &document.graph().filters), (&tiles[..], &filters));

    document.edit(&[Edit::Remove("a".into()), Edit::Rename { cell: "c".into(), to: "e".into() }]).unwrap();
    assert_eq!(document.board(), [Tile { width: 4, trend: Some("e".into()), ..tab }, Tile::pinned("e")]);
    (0..3).for_each(|_| document.undo());
    assert_eq!(document.text(), first);
}
