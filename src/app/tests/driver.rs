//! Works a window by the names that a screen reader would say.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, OutputCommand, PointerButton, Pos2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use tempfile::TempDir;

use crate::app::home::Home;
use crate::app::session::OpenNotebook;
use crate::app::window::{Dialog, MainWindow};
use crate::engine::{Engine, Options};

/// Only so that a test that would hang fails instead.
const PATIENCE: Duration = Duration::from_secs(25);

/// Three people over two weeks. Ana and Bo begin in the first and Cy in the second, in which only Ana returns.
pub const EVENTS: &str = "time,user,event,amount
2026-01-05T00:00:00Z,ana,visit,
2026-01-05T11:00:00Z,ana,pay,30
2026-01-05T12:00:00Z,bo,visit,
2026-01-06T10:00:00Z,bo,pay,5
2026-01-07T10:00:00Z,bo,pay,7
2026-01-12T10:00:00Z,ana,visit,
2026-01-12T12:00:00Z,cy,visit,
";

/// A folder with `events.csv` in it.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("events.csv", EVENTS);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        crate::platform::canonical(self.0.path()).unwrap().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        crate::store::WholeFile::save(&self.path(name), text.as_bytes()).unwrap();
        self.path(name)
    }

    /// A named pipe, which holds up whoever opens it until it is written to.
    #[cfg(unix)]
    pub fn pipe(&self, name: &str) -> PathBuf {
        assert!(std::process::Command::new("mkfifo").arg(self.path(name)).status().unwrap().success());
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// A notebook that reads the events, and then has `cells`.
    pub fn notebook(&self, cells: &str) -> PathBuf {
        let read = "felucca = 1\n\n[[cell]]\nid = 'events'\nop = 'read'\npath = 'events.csv'\n";
        self.write("book.felucca", &format!("{read}{cells}"))
    }
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|cause| cause.to_string())
    }
}

pub fn dropped(path: PathBuf) -> egui::DroppedFileHandle {
    Arc::new(Dropped(path))
}

pub struct Driver {
    pub harness: Harness<'static, MainWindow>,
    pub clipboard: String,
}

impl Driver {
    /// A window that has been used in this folder before, so with no `paths` it shows the start page. It opens a log
    /// on the canvas.
    pub fn start(folder: &Folder, paths: &[PathBuf]) -> Self {
        folder.write(
            ".home/window.toml",
            &format!("opens_overview = false\nrecent = ['{}']", folder.path("earlier.log").display()),
        );
        let mut engine = Engine::new(Options::default());
        Arc::get_mut(&mut engine.catalog).unwrap().formats = Some(folder.path(".formats"));
        let create = |creation: &mut eframe::CreationContext| {
            MainWindow::new(&creation.egui_ctx, engine, Home::read(folder.path(".home")), paths.into())
        };
        let harness = Harness::builder().with_size([1600.0, 1000.0]).build_eframe(create);
        Self { harness, clipboard: String::new() }
    }

    pub fn open(folder: &Folder, paths: &[PathBuf]) -> Self {
        let mut driver = Self::start(folder, paths);
        driver.settle();
        driver
    }

    pub fn session(&self) -> &OpenNotebook {
        &self.harness.state().workbench.as_ref().expect("a notebook is open").session
    }

    fn step(&mut self) {
        self.harness.step();
        for command in &self.harness.output().platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                self.clipboard.clone_from(text);
            }
        }
    }

    pub fn wait_until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        let started = Instant::now();
        while !holds(self) {
            assert!(started.elapsed() < PATIENCE, "{what} never came; the window has {:#?}", self.labels());
            std::thread::sleep(Duration::from_millis(5));
            self.step();
        }
    }

    fn is_busy(&self) -> bool {
        let MainWindow { workbench, dialog, files, .. } = self.harness.state();
        files.is_opening()
            || files.queue.is_busy()
            || workbench.as_ref().is_some_and(|workbench| workbench.session.is_busy())
            || matches!(dialog, Some(Dialog::Path(prompt, _)) if prompt.is_busy())
            || matches!(dialog, Some(Dialog::Place(places)) if places.is_busy())
            || matches!(dialog, Some(Dialog::Pattern(pattern)) if pattern.is_busy())
    }

    /// Waits until three frames in a row have started no work.
    pub fn settle(&mut self) {
        let mut calm = 0;
        while calm < 3 {
            self.step();
            calm = if self.is_busy() { 0 } else { calm + 1 };
            self.wait_until("rest", |driver| !driver.is_busy());
        }
    }

    fn labels(&self) -> Vec<String> {
        let nodes = self.harness.query_all_by(|_| true).map(|node| egui_kittest::kittest::NodeT::accesskit_node(&node));
        nodes.filter_map(|node| node.label().or(node.value())).collect()
    }

    pub fn shows(&self, words: &str) -> bool {
        self.labels().iter().any(|label| label.contains(words))
    }

    pub fn has_focus(&self, name: &str) -> bool {
        self.harness.query_all_by_label(name).any(|node| node.is_focused())
    }

    /// The middle of the topmost thing with this name, once it is in view.
    pub fn find(&mut self, name: &str) -> Pos2 {
        self.wait_until(name, |driver| driver.harness.query_all_by_label(name).next().is_some());
        self.harness.get_all_by_label(name).last().unwrap().scroll_to_me();
        self.harness.run_steps(3);
        self.harness.get_all_by_label(name).last().unwrap().rect().center()
    }

    fn button(&mut self, pos: Pos2, pressed: bool, modifiers: Modifiers) {
        self.harness.event(Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers });
    }

    pub fn click(&mut self, names: &[&str]) {
        for name in names {
            let at = self.find(name);
            self.click_at(at);
            self.settle();
        }
    }

    pub fn click_at(&mut self, at: Pos2) {
        self.harness.hover_at(at);
        self.button(at, true, Modifiers::NONE);
        self.button(at, false, Modifiers::NONE);
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2, modifiers: Modifiers) {
        self.harness.event(Event::ModifiersChanged(modifiers));
        self.harness.hover_at(from);
        self.button(from, true, modifiers);
        [0.3, 0.6, 1.0, 1.0].into_iter().for_each(|share| self.harness.hover_at(from.lerp(to, share)));
        self.button(to, false, modifiers);
        self.harness.event(Event::ModifiersChanged(Modifiers::NONE));
        self.settle();
    }

    pub fn drag_onto(&mut self, name: &str, target: &str) {
        let from = self.find(name);
        let to = self.find(target);
        self.drag(from, to, Modifiers::NONE);
    }

    pub fn send(&mut self, event: Event) {
        self.harness.event(event);
        self.settle();
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Replaces the text of the box that has the focus, and presses Enter.
    pub fn enter(&mut self, text: &str) {
        self.press(Modifiers::COMMAND, Key::A);
        self.send(Event::Text(text.into()));
        self.press(Modifiers::NONE, Key::Enter);
    }

    pub fn drop_file(&mut self, path: PathBuf) {
        self.harness.input_mut().dropped_files.push(dropped(path));
        self.settle();
    }

    /// Exports the result on show, and gives the file's lines.
    pub fn export(&mut self, folder: &Folder) -> Vec<String> {
        let path = folder.path("exported.csv");
        self.press(Modifiers::COMMAND, Key::E);
        self.enter(&path.to_string_lossy());
        self.wait_until("the export", |driver| path.exists() && driver.shows("Saved "));
        self.settle();
        let lines = folder.read("exported.csv").lines().map(String::from).collect();
        std::fs::remove_file(path).unwrap();
        lines
    }

    /// Each cell as `id<inputs`.
    pub fn wiring(&self) -> Vec<String> {
        let cells = &self.session().document.graph().cells;
        cells.iter().map(|cell| format!("{}<{}", cell.id, cell.from.join(","))).collect()
    }

    /// The names of the runs so far, oldest first.
    pub fn runs(&self) -> Vec<&str> {
        self.session().runner.history.iter().rev().map(|record| record.name.as_str()).collect()
    }
}

/// The first `count` columns of each line but the header.
pub fn leading(lines: &[String], count: usize) -> Vec<String> {
    lines[1..].iter().map(|line| Vec::from_iter(line.split(',').take(count)).join(",")).collect()
}
