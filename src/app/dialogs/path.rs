//! Choosing a file: by pointing in a folder's list, by typing its path, or with the system's own dialog.
//!
//! The system's dialog cannot be relied on alone, since on Linux it needs a portal or zenity.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use egui::{Context, Key, ScrollArea, Ui};
use indicatif::DecimalBytes;

use super::{Answer, buttons, modal};
use crate::app::job::Job;
use crate::app::theme::{self, icon};
use crate::app::widgets;
use crate::data::{Error, Result};
use crate::platform;
use crate::store::is_url;

const LIST_HEIGHT: f32 = 280.0;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    is_file: bool,
    name: String,
    bytes: u64,
}

pub struct PathPrompt {
    title: &'static str,
    /// Set if the file is to be written. A name without an extension gets it.
    extension: Option<&'static str>,
    typed: String,
    /// What a relative path starts from.
    home: PathBuf,
    listed: Option<(PathBuf, Result<Vec<Entry>>)>,
    listing: Option<Job<Vec<Entry>>>,
    system_dialog: Option<Job<Option<Vec<PathBuf>>>>,
    has_had_focus: bool,
}

impl PathPrompt {
    pub fn to_open(title: &'static str, folder: &Path) -> Self {
        let typed = as_folder(folder);
        let home = folder.into();
        Self {
            title,
            extension: None,
            typed,
            home,
            listed: None,
            listing: None,
            system_dialog: None,
            has_had_focus: false,
        }
    }

    pub fn to_save(title: &'static str, folder: &Path, stem: &str, extension: &'static str) -> Self {
        let stem = stem.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "_");
        let typed = format!("{}{stem}.{extension}", as_folder(folder));
        Self { extension: Some(extension), typed, ..Self::to_open(title, folder) }
    }

    pub fn is_busy(&self) -> bool {
        self.listing.is_some()
    }

    /// The folder that the typed path is in, and the rest of it.
    fn split(&self) -> (PathBuf, String) {
        // Paths are often pasted with their quotes.
        let typed = self.typed.trim().trim_matches(['"', '\'']);
        let (folder, name) = typed.split_at(typed.rfind(std::path::is_separator).map_or(0, |at| at + 1));
        let in_home = platform::in_home(folder).map(|(home, rest)| home.join(rest));
        (in_home.unwrap_or_else(|| if is_url(folder) { folder.into() } else { self.home.join(folder) }), name.into())
    }

    fn chosen(&self) -> PathBuf {
        let (folder, name) = self.split();
        self.completed(folder.join(name))
    }

    fn completed(&self, path: PathBuf) -> PathBuf {
        let missing = self.extension.filter(|extension| path.extension().is_none_or(|own| own != *extension));
        missing.map_or_else(|| path.clone(), |extension| path.with_added_extension(extension))
    }

    /// What is known, from the folder's list, of the typed name.
    fn entry(&self, name: &std::ffi::OsStr) -> Option<&Entry> {
        self.listed.as_ref()?.1.as_ref().ok()?.iter().find(|entry| *entry.name == *name)
    }

    pub fn show(&mut self, ctx: &Context) -> Answer<Vec<PathBuf>> {
        self.keep_listed(ctx);
        match Job::finished(&mut self.system_dialog).and_then(Result::ok).flatten() {
            Some(paths) if self.extension.is_none() => return Answer::Given(paths),
            Some(paths) => self.typed = paths[0].to_string_lossy().into(),
            None => {}
        }
        modal(ctx, self.title, 580.0, |ui| {
            let is_entered = self.path_row(ui);
            let picked = self.list(ui);
            let is_taken = self.chosen().file_name().and_then(|name| self.entry(name)).is_some();
            let has_name = !self.split().1.is_empty();
            let verb = match self.extension {
                Some(_) if is_taken => "Replace",
                Some(_) => "Save",
                None if has_name => "Open",
                None => "Open the whole folder",
            };
            let is_complete = self.extension.is_none() || has_name && !self.is_busy();
            match buttons(ui, &[(verb, ())]) {
                Answer::Cancelled => Answer::Cancelled,
                Answer::Given(()) if is_complete => Answer::Given(vec![self.chosen()]),
                // Replacing a file takes the button that says so, which the first Enter only moves to.
                _ if picked || is_entered && is_complete && has_name && verb != "Replace" => {
                    Answer::Given(vec![self.chosen()])
                }
                _ => Answer::Waiting,
            }
        })
    }

    fn keep_listed(&mut self, ctx: &Context) {
        let folder = self.split().0;
        if self.listed.as_ref().is_none_or(|(listed, _)| *listed != folder) {
            self.listed = Some((folder.clone(), Ok(Vec::new())));
            self.listing = Some(Job::spawn(ctx, move |_| entries(&folder)));
        } else if let Some(entries) = Job::finished(&mut self.listing) {
            self.listed = Some((folder, entries));
        }
    }

    /// Says whether Enter was pressed.
    fn path_row(&mut self, ui: &mut Ui) -> bool {
        let mut is_entered = false;
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = theme::TIGHT;
            let up = widgets::icon_button(ui, icon::ARROW_UP, "Up one folder").clicked();
            let home = widgets::icon_button(ui, icon::HOUSE, "Home folder").clicked();
            let parent = self.split().0.parent().filter(|_| up).map(Path::to_owned);
            if let Some(folder) = parent.or_else(|| home.then(platform::home_folder).flatten()) {
                self.enter(&folder);
            }
            if widgets::icon_button(ui, icon::FOLDER_OPEN, "Use the system's dialog").clicked() {
                self.ask_system(ui.ctx());
            }
            let path = widgets::text_box(ui, "Path", "A file, a folder, a glob or a URL", &mut self.typed);
            is_entered = path.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if !self.has_had_focus {
                path.request_focus();
                if self.extension.is_some() {
                    widgets::select_file_stem(&path, &self.typed);
                }
                self.has_had_focus = !ui.is_sizing_pass();
            }
        });
        is_entered
    }

    fn enter(&mut self, folder: &Path) {
        let name = self.extension.map(|_| self.split().1).unwrap_or_default();
        self.typed = as_folder(folder) + &name;
    }

    fn ask_system(&mut self, ctx: &Context) {
        let (folder, name) = self.split();
        let saves = self.extension.is_some();
        let dialog = rfd::FileDialog::new().set_title(self.title).set_directory(folder);
        let ask =
            move || if saves { dialog.set_file_name(name).save_file().map(|it| vec![it]) } else { dialog.pick_files() };
        self.system_dialog = Some(Job::spawn(ctx, |_| Ok(ask())));
    }

    /// Says whether a file was picked to open.
    fn list(&mut self, ui: &mut Ui) -> bool {
        let (folder, name) = self.split();
        let mut clicked = None;
        let wanted = if self.extension.is_some() { String::new() } else { name.to_lowercase() };
        let pattern = glob::Pattern::new(&format!("{wanted}*").replace("**", "*")).ok();
        let is_shown = |entry: &&Entry| {
            let is_hidden = entry.name.starts_with('.') && !wanted.starts_with('.');
            !is_hidden && pattern.as_ref().is_none_or(|pattern| pattern.matches(&entry.name.to_lowercase()))
        };
        widgets::card(ui).inner_margin(theme::TIGHT).show(ui, |ui| {
            ui.set_min_size([ui.available_width(), LIST_HEIGHT].into());
            ui.set_max_height(LIST_HEIGHT);
            ui.spacing_mut().item_spacing.y = 0.0;
            let entries = match &self.listed {
                Some((_, Ok(entries))) => Vec::from_iter(entries.iter().filter(is_shown)),
                Some((_, Err(error))) => return widgets::empty_state(ui, icon::FOLDER_DASHED, &error.message),
                None => return,
            };
            let rows = ScrollArea::vertical().id_salt(&folder).auto_shrink(false).max_height(LIST_HEIGHT);
            rows.show_rows(ui, theme::ROW, entries.len(), |ui, range| {
                for entry in &entries[range] {
                    let (sign, size) = match entry.is_file {
                        true => (icon::FILE_TEXT, DecimalBytes(entry.bytes).to_string()),
                        false => (icon::FOLDER_SIMPLE, String::new()),
                    };
                    if widgets::list_row(ui, sign, &entry.name, &size, entry.name == name).clicked() {
                        clicked = Some((folder.join(&entry.name), entry.is_file));
                    }
                }
            });
        });
        match &clicked {
            Some((file, true)) => self.typed = file.to_string_lossy().into(),
            Some((folder, false)) => self.enter(folder),
            None => {}
        }
        self.extension.is_none() && clicked.is_some_and(|(_, is_file)| is_file)
    }
}

fn as_folder(folder: &Path) -> String {
    format!("{}{MAIN_SEPARATOR}", folder.to_string_lossy().trim_end_matches(MAIN_SEPARATOR))
}

fn entries(folder: &Path) -> Result<Vec<Entry>> {
    if is_url(&folder.to_string_lossy()) {
        return Ok(Vec::new());
    }
    let read = |entry: std::fs::DirEntry| {
        let metadata = entry.path().metadata().ok()?;
        Some(Entry { is_file: !metadata.is_dir(), name: entry.file_name().into_string().ok()?, bytes: metadata.len() })
    };
    let listing = std::fs::read_dir(folder).map_err(|cause| Error::file("list", folder, cause))?;
    let mut entries = Vec::from_iter(listing.flatten().filter_map(read));
    entries.sort();
    Ok(entries)
}
