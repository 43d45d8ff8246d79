//! "Open from…", on this computer's folders and on ports that refuse or never answer.

use std::net::TcpListener;

use egui::{Event, Key, Modifiers};

use super::driver::{Driver, EVENTS, Folder};

fn place(folder: &Folder, name: &str) -> String {
    folder.path(name).to_string_lossy().into()
}

fn path_read(window: &Driver, cell: usize) -> String {
    window.session().document.graph().cells[cell].settings["path"].as_str().unwrap().replace('\\', "/")
}

#[test]
fn a_log_is_found_folder_by_folder_and_its_place_is_remembered_until_forgotten() {
    let folder = Folder::new();
    for name in ["top/web/events.csv", "top/web/events.csv.1", "top/web/other.csv"] {
        folder.write(name, EVENTS);
    }
    let mut window = Driver::open(&folder, &[]);
    window.click(&["Open from…"]);
    window.enter(&place(&folder, "top"));
    window.click(&["web", "Up one folder", "web"]);
    assert!(window.shows("3 files"));
    window.click(&["events.csv", "Include its rotated files"]);
    assert!(window.shows("2 files") && !window.shows("other.csv"));
    window.click(&["Open"]);
    assert_eq!(path_read(&window, 0), "events.csv*");
    assert_eq!(window.export(&folder).len(), 1 + 2 * 7);

    let remembered = format!("{}/web/", place(&folder, "top"));
    assert!(folder.read(".home/window.toml").contains(&remembered));
    window.click(&["File", "Open from…", &remembered, "other.csv", "Add to this notebook"]);
    assert_eq!(path_read(&window, 1), "other.csv");
    window.click(&["File", "Open from…", &format!("Forget {remembered}"), "Cancel"]);
    assert!(folder.read(".home/window.toml").contains("places = []"));
}

#[test]
fn a_whole_folder_opens_by_its_button() {
    let folder = Folder::new();
    folder.write("top/a.csv", EVENTS);
    let mut window = Driver::open(&folder, &[]);
    window.click(&["Open from…"]);
    window.enter(&place(&folder, "top"));
    window.click(&["Open the whole folder"]);
    assert_eq!(window.export(&folder).len(), 1 + 7);
}

#[test]
fn what_goes_wrong_is_said_in_the_dialog() {
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[]);
    window.click(&["Open from…"]);
    let absent = place(&folder, "*.gz");
    let cases = [
        ("web:/var/log", "no URL"),
        ("ftp://web/a.log", "not supported"),
        ("ssh://ana:hush@web/a.log", "cannot hold a password"),
        (&absent, "file matches"),
    ];
    for (typed, said) in cases {
        window.enter(typed);
        assert!(window.shows(said) && window.shows("Try again"), "{typed}");
    }
    window.press(Modifiers::NONE, Key::Escape);
    assert!(window.harness.state().preferences.places.is_empty() && window.harness.state().workbench.is_none());
}

#[test]
fn typing_contacts_nobody_and_a_slow_listing_can_be_left() {
    let folder = Folder::new();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut window = Driver::open(&folder, &[]);
    window.click(&["Open from…", "HDFS"]);
    window.send(Event::Text(format!("{}/logs/", silent.local_addr().unwrap())));
    silent.set_nonblocking(true).unwrap();
    assert!(silent.accept().is_err() && window.shows("press Enter"));
    window.harness.key_press(Key::Enter);
    window.click(&["Stop waiting"]);
    window.enter(&place(&folder, "events.csv"));
    assert_eq!(path_read(&window, 0), "events.csv");
}
