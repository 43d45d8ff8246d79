//! Warnings and errors are in the form's words, and their buttons put them right in one step.

use egui::{Key, Modifiers};

use super::driver::{Driver, Folder, leading};
use super::results::{find, with_cell};
use crate::ops::OPERATORS;

/// Clicks a remedy, and gives the result's first two columns. One undo must take it back.
fn remedied(window: &mut Driver, folder: &Folder, button: &str) -> Vec<String> {
    find(window, button);
    assert!(!window.shows("pass --") && !window.shows("`"));
    let before = window.session().document.text().to_owned();
    window.click(&[button]);
    assert!(!window.shows(button), "{button} is still offered");
    let rows = leading(&window.export(folder), 2);
    window.click(&["Undo"]);
    assert_eq!(window.session().document.text(), before);
    rows
}

#[test]
fn anonymous_visitors_are_counted_after_one_click() {
    let folder = Folder::new();
    let log = "time,event,anonymous_id,user_id\n2026-01-05,visit,a,\n2026-01-05,signup,a,ana\n2026-01-05,visit,b,\n\
               2026-01-05,edit,a,ana\n2026-01-05,edit,c,cy\n";
    folder.write("events.csv", log);
    let mut window = with_cell(&folder, "op = 'segment'\nunique = true");
    assert_eq!(leading(&window.export(&folder), 2), ["2026-01-05,2"]);
    assert_eq!(remedied(&mut window, &folder, "Count anonymous visitors too"), ["2026-01-05,3"]);
}

#[test]
fn a_misspelt_name_is_replaced_in_a_form_and_in_a_query() {
    let folder = Folder::new();
    for cell in
        ["op = 'segment'\nevent = 'pya'\nstep = '1 month'", "op = 'query'\ntext = 'SEGMENT \"pya\" STEP 1 month'"]
    {
        let mut window = with_cell(&folder, cell);
        assert_eq!(remedied(&mut window, &folder, "Use pay"), ["2026-01-01,3"]);
    }
    folder.write("events.csv", "Total Paid,n\n3,a\n4,b\n");
    let mut window = with_cell(&folder, "op = 'aggregate'\ncompute = 'sum(TotalPaid) AS total'");
    assert_eq!(remedied(&mut window, &folder, "Use Total Paid"), ["7"]);
}

#[test]
fn a_remedy_reaches_the_source_from_a_cell_further_down() {
    let folder = Folder::new();
    folder.write("events.csv", "time,user\n03/04/2026,ana\n");
    let mut window = with_cell(&folder, "op = 'segment'");
    assert_eq!(remedied(&mut window, &folder, "Day first"), ["2026-04-03,1"]);
    assert_eq!(remedied(&mut window, &folder, "Month first"), ["2026-03-04,1"]);

    folder.write("events.csv", "time,shopper\n2026-01-05,ana\n2026-01-05,ana\n");
    let mut window = with_cell(&folder, "op = 'segment'\nevent = 'ana'");
    assert_eq!(remedied(&mut window, &folder, "Use shopper as the event"), ["2026-01-05,2"]);
}

#[test]
fn a_time_range_that_misses_the_data_is_cleared() {
    let folder = Folder::new();
    let mut window = with_cell(&folder, "op = 'query'\ntext = 'SEGMENT * TIME FROM 2020-01-01 TO 2020-01-02'");
    assert_eq!(remedied(&mut window, &folder, "Use all of the data").len(), 8);
}

#[test]
fn no_new_cell_shows_an_error() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.notebook("")]);
    for operator in OPERATORS {
        window.click(&["Cell events"]);
        window.press(Modifiers::COMMAND, Key::I);
        window.enter(operator.title);
        assert!(window.session().selected().unwrap().is(operator));
        assert!(!window.shows(crate::app::theme::icon::WARNING_CIRCLE), "{}", operator.name);
        window.click(&["Undo"]);
    }
}

#[test]
fn a_breakdown_by_a_value_that_only_other_events_have_is_put_right() {
    let folder = Folder::new();
    folder.write("events.csv", "time,user,event,medium\n2026-01-05,ana,visit,email\n2026-01-05,ana,pay,\n");
    let mut window = with_cell(&folder, "op = 'segment'\nevent = 'pay'\nby = 'medium'");
    assert_eq!(remedied(&mut window, &folder, "Use each user's first value"), ["2026-01-05,email"]);
}

#[test]
fn an_error_and_a_warning_on_the_board_have_their_remedies() {
    let folder = Folder::new();
    folder.write("events.csv", "OrderDate,user,PickupDate\n03/04/2026,ana,05/04/2026\n");
    let cells = "[[cell]]\nid = 'daily'\nop = 'segment'\nfrom = 'events'\n[[tile]]\ncell = 'daily'";
    let mut window = Driver::open(&folder, &[folder.notebook(cells)]);
    window.click(&["Day first"]);
    assert!(window.session().document.text().contains("day-first") && !window.shows("Month first"));
    window.click(&["Use PickupDate as the time"]);
    assert_eq!(window.session().document.graph().cells[0].settings["time"].as_str(), Some("PickupDate"));
}
