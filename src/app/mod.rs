//! The window. It edits a document and shows what the engine makes of it; it does no analytics itself.
//!
//! Each frame, `window` draws the panels from the `session` and then performs the `action`s that they asked for. Nothing
//! on this thread touches data: `runner` hands graphs to the engine and takes tables back.

mod action;
mod board;
mod canvas;
mod cell_summary;
mod chosen_paths;
mod command;
mod dialogs;
mod disk_queue;
mod filters;
mod first_lines;
mod forms;
mod home;
mod job;
mod manual;
mod menus;
mod node_layout;
mod outline;
mod panels;
mod pinning;
mod preferences;
mod questions;
mod results;
mod right_to_left;
mod runner;
mod session;
#[cfg(test)]
mod tests;
mod theme;
mod time_zones;
mod widgets;
mod window;
mod wording;
mod workbench;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use crate::data::{Error, Result};
use crate::engine::Engine;
use crate::platform;

/// Shows the window until it is closed. An error says why there can be none.
pub fn open(engine: Engine, paths: Vec<PathBuf>) -> Result<()> {
    if !platform::has_display() {
        return Err(Error::run("there is no display"));
    }
    let home = home::Home::read(platform::data_folder().unwrap_or_else(|| std::env::temp_dir().join("felucca")));
    let viewport =
        egui::ViewportBuilder::default().with_app_id("felucca").with_drag_and_drop(true).with_icon(theme::logo());
    let viewport = viewport.with_inner_size([1440.0, 900.0]).with_min_inner_size([900.0, 560.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let has_opened = Cell::new(false);
    let create = |creation: &eframe::CreationContext| {
        has_opened.set(true);
        let ctx = creation.egui_ctx.clone();
        let window = window::MainWindow::new(&ctx, engine, home, paths);
        std::thread::spawn(move || theme::add_system_fonts(&ctx));
        Ok(Box::new(window) as Box<dyn eframe::App>)
    };
    // With some drivers, and without some libraries, the toolkit panics instead of failing.
    match panic::catch_unwind(AssertUnwindSafe(|| eframe::run_native("Felucca", options, Box::new(create)))) {
        Ok(shown) => shown.map_err(unusable_display),
        Err(cause) if has_opened.get() => panic::resume_unwind(cause),
        Err(_) => Err(Error::run("a library or a graphics driver that it needs is missing")),
    }
}

fn unusable_display(cause: eframe::Error) -> Error {
    match cause {
        eframe::Error::Glutin(_) | eframe::Error::NoGlutinConfigs(..) | eframe::Error::OpenGL(_) => {
            Error::run("it needs OpenGL 2.0, which this display does not offer")
                .with_help("install a graphics driver, or Mesa, which needs no graphics card")
        }
        _ => Error::run(format!("the display cannot be used: {cause}")),
    }
}

/// Tells a user who has no terminal why there is no window. The system draws this, with no OpenGL.
pub fn show_failure(error: &Error) {
    let text = error.help.iter().fold(error.message.clone(), |text, help| format!("{text}\n\n{help}"));
    rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error).set_title("Felucca").set_description(text).show();
}
