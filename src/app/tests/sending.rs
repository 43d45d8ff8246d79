//! From a dropped log to a workbook that can be sent.

use calamine::Reader;

use super::driver::{Driver, Folder};
use super::results::find;

/// Each sheet's name, and its rows that are not empty.
fn sheets(window: &mut Driver, folder: &Folder) -> Vec<(String, Vec<String>)> {
    window.enter(&folder.path("out.xlsx").to_string_lossy());
    find(window, "Saved ");
    let mut book = calamine::open_workbook_auto(folder.path("out.xlsx")).unwrap();
    let line = |row: &[calamine::Data]| Vec::from_iter(row.iter().map(ToString::to_string)).join("|");
    let lines = |range: calamine::Range<_>| {
        range.rows().map(|row| line(row).trim_end_matches('|').to_owned()).filter(|line| !line.is_empty()).collect()
    };
    book.worksheets().into_iter().map(|(name, range)| (name, lines(range))).collect()
}

/// Two people and a crawler, who asks three times for each of twelve missing pages.
fn on_web_log(folder: &Folder) -> Driver {
    let line = |ip: u8, day: u8, path: &str, status: u16, agent: &str| {
        format!(
            "192.0.2.{ip} - - [0{day}/Jan/2026:10:00:00 +0000] \"GET {path} HTTP/1.1\" {status} 9 \"-\" \"{agent}\"\n"
        )
    };
    let mut log =
        line(1, 5, "/", 200, "Firefox") + &line(2, 8, "/", 200, "Firefox") + &line(3, 8, "/", 200, "Googlebot");
    log.extend((0..36).map(|request| line(3, 8, &format!("/old{}", request % 12), 404, "Googlebot")));
    let mut window = Driver::open(folder, &[]);
    window.harness.state_mut().preferences.opens_overview = true;
    window.drop_file(folder.write("access.log", &log));
    window
}

#[test]
fn a_board_s_workbook_has_its_headings_whole_lists_and_what_was_left_out() {
    let folder = Folder::new();
    let mut window = on_web_log(&folder);
    window.click(&["Export", "Excel workbook"]);
    let sheets = sheets(&mut window, &folder);
    let sheet = |name: &str| &sheets.iter().find(|(own, _)| own == name).expect(name).1;
    assert!(sheet("Summary").iter().any(|line| line.starts_with("Visitors|2|")), "{sheets:?}");
    assert!(sheet("Pages").ends_with(&["Page|Visitors|Views".into(), "/|2|2".into()]), "{sheets:?}");
    assert!(sheet("Pages").iter().any(|line| line.starts_with("Without bots and static assets.")));
    assert!(!sheet("Pages").contains(&"Bots are included.".into()));
    assert_eq!(sheet("Missing pages").iter().filter(|line| line.ends_with("|1|3")).count(), 12);
}

#[test]
fn a_workbook_of_answers_leaves_out_the_board_s_own_cells_unless_they_are_ticked() {
    let folder = Folder::new();
    let mut window = on_web_log(&folder);
    window.click(&["Ask", "Ask: Broken URLs", "Export", "Workbook of all results", "Sheet Pages", "File"]);
    let sheets = sheets(&mut window, &folder);
    assert_eq!(Vec::from_iter(sheets.iter().map(|(name, _)| name)), ["Broken URLs", "Pages"]);
    assert!(sheets[0].1.contains(&"URL|Requests|Human requests".into()), "{sheets:?}");
    assert!(sheets[1].1.contains(&"Path|Users|Events".into()), "{sheets:?}");
}

#[test]
fn files_of_different_kinds_are_never_added_up_as_one() {
    let folder = Folder::new();
    let paths = [
        folder.path("events.csv"),
        folder.write("payments.csv", "time,user,amount,country\n2026-01-05,ana,30,DE\n"),
        folder.write("more.csv", "time,user,event,amount\n2026-01-13,cy,pay,1\n"),
    ];
    let mut window = Driver::open(&folder, &paths);
    assert_eq!(window.wiring(), ["events<", "payments<"]);
    assert_eq!(window.export(&folder).len(), 1 + 7 + 1);
}
