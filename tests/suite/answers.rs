//! Everyday answers from the terminal.

use crate::workspace::Workspace;

const VISITS: &str = "user,time,path,bytes\n\
    ana,2026-01-05T10:05:00Z,/prices,2\nana,2026-01-05T10:00:00Z,/çay,1\nana,2026-01-05T12:00:00Z,/help,4\n";

fn with_cell(cell: &str) -> Workspace {
    let notebook = format!(
        "felucca = 1\ncell = [{{ id = 'a', op = 'read', path = 'a.csv' }}, {{ id = 'b', from = 'a', {cell} }}]"
    );
    Workspace::with(&[("a.csv", VISITS), ("n.felucca", &notebook)])
}

#[test]
fn a_session_has_its_entry_and_exit_by_time_and_any_other_measure() {
    let measures = "compute = ['first(path) AS entry', 'last(path) AS exit', 'sum(bytes) AS bytes']";
    assert_eq!(
        with_cell(&format!("op = 'sessions', summary = 'session', {measures}")).output(&["run", "n.felucca"]),
        "user,session,time,events,seconds,entry,exit,bytes\n\
         ana,1,2026-01-05T10:00:00Z,2,300,/çay,/prices,3\nana,2,2026-01-05T12:00:00Z,1,0,/help,/help,4\n"
    );
}

#[test]
fn a_csv_for_excel_starts_with_a_byte_order_mark() {
    let workspace = with_cell("op = 'write', path = 'out.csv', bom = true");
    workspace.output(&["run", "n.felucca"]);
    assert!(workspace.read("out.csv").starts_with("\u{feff}user,time,path,bytes\nana,"));
}

#[test]
fn a_wrong_setting_is_named_with_its_cause() {
    for (cell, cause) in [
        ("op = 'sessions', compute = 'first(path)'", "these rows are not sessions"),
        ("op = 'sessions', summary = 'session', compute = 'count(*) AS events'", "two columns are named `events`"),
        ("op = 'project', rename = 'path AS bytes'", "two columns are named `bytes`"),
        ("op = 'project', hide = 'pth'", "there is no field `pth`"),
        ("op = 'take', formats = { bytes = 'mony' }", "`mony` is no number format"),
        ("op = 'take', totals = true", "`totals` cannot be read"),
    ] {
        let error = with_cell(cell).failure(2, &["run", "n.felucca"]);
        assert!(error.contains(cause), "{error}");
    }
}
