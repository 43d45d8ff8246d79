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

use std::path::PathBuf;

use crate::data::{Error, Result};
use crate::engine::Engine;

/// Shows the window until it is closed. An error says why there can be none.
pub fn open(engine: Engine, paths: Vec<PathBuf>) -> Result<()> {
    let is_unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
    if cfg!(all(unix, not(target_os = "macos"))) && is_unset("DISPLAY") && is_unset("WAYLAND_DISPLAY") {
        return Err(Error::run("there is no display"));
    }
    let home = home::Home::read(dirs::data_dir().unwrap_or_else(std::env::temp_dir).join("felucca"));
    let viewport =
        egui::ViewportBuilder::default().with_app_id("felucca").with_drag_and_drop(true).with_icon(theme::logo());
    let viewport = viewport.with_inner_size([1440.0, 900.0]).with_min_inner_size([900.0, 560.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let create = |creation: &eframe::CreationContext| {
        let ctx = creation.egui_ctx.clone();
        let window = window::MainWindow::new(&ctx, engine, home, paths);
        std::thread::spawn(move || theme::add_system_fonts(&ctx));
        Ok(Box::new(window) as Box<dyn eframe::App>)
    };
    eframe::run_native("Felucca", options, Box::new(create))
        .map_err(|cause| Error::run(format!("the display cannot be used: {cause}")))
}
