//! Reading a log that no format fits, by marking its values.

use egui::{FontId, Key, Modifiers, Pos2, vec2};
use egui_kittest::kittest::Queryable;

use super::driver::{Driver, Folder};
use crate::app::theme::PAD;

const LOG: &str = "ana did pay <2026-01-05 10:00:00> #7
-- the till was reopened
bo did sign up <2026-01-06 11:00:00> #8
cy did pay <2026-01-06 12:00:00> #9
";

/// Where a character of the line to mark starts.
fn place(window: &mut Driver, column: usize) -> Pos2 {
    window.find("The line to mark");
    let width = window.harness.ctx.fonts_mut(|fonts| fonts.glyph_width(&FontId::monospace(14.0), '0'));
    window.harness.get_by_label("The line to mark").rect().left_center() + vec2(PAD + width * column as f32, 0.0)
}

fn click_on(window: &mut Driver, column: usize) {
    let at = place(window, column);
    window.click_at(at);
    window.settle();
}

fn mark(window: &mut Driver) {
    click_on(window, 1);
    window.click(&["Mark as user"]);
    let from = place(window, 8);
    let to = place(window, 11);
    window.drag(from, to, Modifiers::NONE);
    window.click(&["Mark as event"]);
    click_on(window, 16);
    window.click(&["Mark as time"]);
}

#[test]
fn a_file_that_no_format_fits_shows_its_lines_and_offers_marking() {
    let folder = Folder::new();
    let notes = "ana did pay #7\n-- the till was reopened at last\nbo did sign up #8\n";
    let mut window = Driver::open(&folder, &[folder.write("till.log", notes)]);
    assert!(window.shows("No format fits") && window.shows("-- the till was reopened"));
    window.click(&["Mark the fields…"]);
    assert!(window.shows("The line to mark"));
}

#[test]
fn marks_become_the_pattern_in_one_step_to_undo() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[folder.write("till.log", LOG)]);
    let before = window.session().document.text().to_owned();
    window.click(&["Mark the fields…"]);
    mark(&mut window);
    let from = place(&mut window, 35);
    window.drag(from, from + vec2(40.0, 0.0), Modifiers::NONE);
    window.click(&["Another name"]);
    window.enter("Till no");
    assert!(window.shows("It matches 3 of the first 4 lines") && window.shows("sign up"));
    window.click(&["1 missed", "Apply"]);
    assert_eq!(
        window.export(&folder)[..3],
        ["time,user,event,till_no", "2026-01-05T10:00:00Z,ana,pay,7", "2026-01-06T11:00:00Z,bo,sign up,8"]
    );

    // Now that it is read, the source's card offers the same, starting from the pattern.
    window.click(&["Mark the fields…", "Unmark till_no", "Cancel"]);
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.session().document.text(), before);
}

#[test]
fn a_saved_format_is_detected_and_replaces_another_only_when_asked() {
    let folder = Folder::new();
    let mine = "scanner = 'pattern'\npattern = '^mine (?<a>.*)'\n";
    folder.write(".formats/till.toml", mine);
    let mut window = Driver::open(&folder, &[folder.write("till.log", LOG)]);
    window.click(&["Mark the fields…"]);
    mark(&mut window);
    window.click(&["Save as a format…"]);
    for (name, answer) in [("../till", "cannot be the name"), ("csv", "built-in"), ("Till", "of this name already")] {
        window.click(&["Name of the format"]);
        window.enter(name);
        assert!(window.shows(answer), "{name}");
    }
    assert_eq!(folder.read(".formats/till.toml"), mine);
    window.click(&["Replace it"]);
    assert!(!window.session().document.text().contains("pattern"));
    assert_eq!(window.export(&folder).len(), 4);

    let other = folder.write("other.log", "di did refund <2026-02-01 09:00:00> #1\n");
    assert_eq!(Driver::open(&folder, &[other]).export(&folder)[1], "2026-02-01T09:00:00Z,di,refund");
}

#[test]
fn a_saved_format_that_too_few_lines_match_is_named_in_the_cell() {
    let folder = Folder::new();
    let json = "{\"n\":1}\n".repeat(8);
    let mut window = Driver::open(&folder, &[folder.write("till.log", &(json + LOG))]);
    window.click(&["Mark the fields…", LOG.lines().next().unwrap()]);
    mark(&mut window);
    window.click(&["Save as a format…"]);
    window.enter("till");
    window.click(&["Name it in this cell"]);
    assert_eq!(window.export(&folder).len(), 4);
}
