//! "Open from…": choosing a file, a folder or a pattern in a bucket or on a server.
//!
//! A host is contacted only after Enter or a click, since half of its name may be another host's.

mod look_up;

use egui::{Align, Context, Key, Layout, ScrollArea, Ui};
use glob::Pattern;
use indicatif::DecimalBytes;
use jiff::tz::TimeZone;

use self::look_up::{Folder, Found, MOST_ENTRIES, look_up, parent, split};
use super::{Answer, buttons_if, modal};
use crate::app::job::Job;
use crate::app::theme::{self, icon};
use crate::app::widgets;
use crate::data::Error;
use crate::store::{Entry, WILDCARDS, url_secrets};

const LIST_HEIGHT: f32 = 340.0;
const PLACES_KEPT: usize = 12;

/// An icon, a name, how its URLs start, and how they go on.
const KINDS: [(&str, &str, &str, &str); 8] = [
    (icon::TERMINAL_WINDOW, "A server, by SSH", "ssh://", "HOST/PATH"),
    (icon::CLOUD, "Amazon S3, or a store like it", "s3://", "BUCKET/PATH"),
    (icon::CLOUD, "Google Cloud Storage", "gs://", "BUCKET/PATH"),
    (icon::CLOUD, "Azure Blob Storage", "az://", "CONTAINER/PATH"),
    (icon::HARD_DRIVES, "HDFS", "hdfs://", "HOST:PORT/PATH"),
    (icon::HARD_DRIVES, "WebHDFS", "webhdfs://", "HOST:PORT/PATH"),
    (icon::DATABASE, "A Cassandra table", "cassandra://", "HOST/KEYSPACE/TABLE"),
    (icon::GLOBE, "A file on the web", "https://", "HOST/PATH"),
];

pub struct Chosen {
    pub place: String,
    /// Whether it joins the open notebook, or else takes its place.
    pub joins: bool,
}

#[derive(Default)]
pub struct PlaceDialog {
    /// The remembered folders, the latest first.
    pub places: Vec<String>,
    has_notebook: bool,
    typed: String,
    /// The start of a name, or a pattern, that narrows the list. Picking a file leaves it as it is.
    filter: String,
    folder: Option<Folder>,
    looking: Option<Job<Found>>,
    /// What is to be done with the files that `looking` may find.
    joins: bool,
    error: Option<Error>,
    has_had_focus: bool,
}

impl PlaceDialog {
    pub fn new(places: Vec<String>, has_notebook: bool) -> Self {
        Self { places, has_notebook, ..Self::default() }
    }

    pub fn is_busy(&self) -> bool {
        self.looking.is_some()
    }

    pub fn show(&mut self, ctx: &Context) -> Answer<Chosen> {
        match Job::finished(&mut self.looking) {
            Some(Ok(Found::Files(place))) => return self.choose(place, self.joins),
            Some(Ok(Found::Folder(folder))) => {
                self.set_typed(folder.place.clone());
                self.folder = Some(folder);
            }
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        modal(ctx, "Open from a server or a bucket", 680.0, |ui| {
            self.address_row(ui);
            widgets::card(ui).inner_margin(theme::TIGHT).show(ui, |ui| {
                ui.set_min_size([ui.available_width(), LIST_HEIGHT].into());
                ui.set_max_height(LIST_HEIGHT);
                self.contents(ui);
            });
            self.remark(ui);
            self.buttons(ui)
        })
    }

    /// Paths are often pasted with their quotes.
    fn place(&self) -> &str {
        self.typed.trim().trim_matches(['"', '\''])
    }

    /// The listed folder, while the typed place is in it.
    fn shown_folder(&self) -> Option<&Folder> {
        let holds = |folder: &&Folder| self.place().strip_prefix(&folder.place).is_some_and(|rest| !rest.contains('/'));
        self.folder.as_ref().filter(holds)
    }

    fn set_typed(&mut self, typed: String) {
        self.typed = typed;
        self.has_had_focus = false;
        self.note_typing();
    }

    fn note_typing(&mut self) {
        self.filter = self.place().rsplit('/').next().unwrap_or_default().into();
        self.looking = None;
        self.error = None;
    }

    fn go_to(&mut self, ctx: &Context, place: String, joins: bool) {
        self.set_typed(place.clone());
        self.joins = joins;
        self.looking = (!place.is_empty()).then(|| Job::spawn(ctx, move |_| look_up(&place)));
    }

    fn choose(&mut self, place: String, joins: bool) -> Answer<Chosen> {
        // A web server may list no folders.
        let kept = if place.starts_with("http") { &place } else { split(&place).0 };
        if url_secrets::hide(&place) == place {
            let kept = kept.find(WILDCARDS).map_or(kept, |first| split(&kept[..first]).0);
            self.places.retain(|known| known != kept);
            self.places.insert(0, kept.into());
            self.places.truncate(PLACES_KEPT);
        }
        Answer::Given(Chosen { place, joins })
    }

    fn address_row(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = theme::TIGHT;
            let above = parent(split(self.place()).0).map(String::from);
            let up = ui.add_enabled_ui(above.is_some(), |ui| widgets::icon_button(ui, icon::ARROW_UP, "Up one folder"));
            if let Some(above) = above.filter(|_| up.inner.clicked()) {
                self.go_to(ui.ctx(), above, false);
            }
            if widgets::icon_button(ui, icon::HOUSE, "All places").clicked() {
                self.set_typed(String::new());
            }
            let address = widgets::text_box(ui, "Place", "ssh://HOST/var/log/nginx", &mut self.typed);
            if address.changed() {
                self.note_typing();
            }
            if address.lost_focus() && ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, Key::Enter)) {
                self.go_to(ui.ctx(), self.place().into(), false);
            }
            if !self.has_had_focus {
                address.request_focus();
                widgets::select_text(&address, &self.typed, self.typed.len()..self.typed.len());
                self.has_had_focus = !ui.is_sizing_pass();
            }
        });
    }

    fn contents(&mut self, ui: &mut Ui) {
        if self.is_busy() {
            widgets::empty_state(ui, icon::HOURGLASS, "Waiting for an answer…");
            if ui.vertical_centered(|ui| ui.button("Stop waiting").clicked()).inner {
                self.set_typed(self.typed.clone());
            }
        } else if let Some(error) = self.error.clone() {
            widgets::error_notice_with(ui, &error, |ui| {
                if ui.button("Try again").clicked() {
                    self.go_to(ui.ctx(), self.place().into(), self.joins);
                }
            });
        } else if self.place().is_empty() {
            ui.spacing_mut().item_spacing.y = 0.0;
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.places_and_kinds(ui));
        } else if self.shown_folder().is_some() {
            ui.spacing_mut().item_spacing.y = 0.0;
            self.entries(ui);
        } else {
            let kind = KINDS.iter().find(|(_, _, start, _)| self.place().starts_with(start));
            let form =
                kind.map_or("a folder, a file or a pattern".into(), |(.., start, rest)| format!("{start}{rest}"));
            widgets::empty_state(ui, icon::KEY_RETURN, &format!("Type {form}, and press Enter."));
        }
    }

    fn places_and_kinds(&mut self, ui: &mut Ui) {
        if !self.places.is_empty() {
            widgets::section(ui, "Your places");
        }
        for place in self.places.clone() {
            let size = [ui.available_width(), theme::ROW].into();
            ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
                if widgets::icon_button(ui, icon::X, &format!("Forget {place}")).clicked() {
                    self.places.retain(|known| *known != place);
                }
                let kind = KINDS.iter().find(|(_, _, start, _)| place.starts_with(start));
                if widgets::list_row(ui, kind.map_or(icon::FOLDER_SIMPLE, |kind| kind.0), &place, "", false).clicked() {
                    self.go_to(ui.ctx(), place.clone(), false);
                }
            });
        }
        widgets::section(ui, "A new place");
        for (sign, name, start, rest) in KINDS {
            if widgets::list_row(ui, sign, name, &format!("{start}{rest}"), false).clicked() {
                self.set_typed(start.into());
            }
        }
    }

    /// A pattern matches as it will when it is read.
    fn shown_entries(&self) -> Vec<&Entry> {
        let pattern = Pattern::new(&self.filter).ok().filter(|_| self.filter.contains(WILDCARDS));
        let start = self.filter.to_lowercase();
        let is_shown = |entry: &&Entry| match &pattern {
            _ if entry.name.starts_with('.') && !start.starts_with('.') => false,
            Some(pattern) => pattern.matches(&entry.name),
            None => start.is_empty() || entry.name.to_lowercase().starts_with(&start),
        };
        self.shown_folder().into_iter().flat_map(|folder| &folder.entries).filter(is_shown).collect()
    }

    fn entries(&mut self, ui: &mut Ui) {
        let Some(Folder { place: folder, zone, .. }) = self.shown_folder() else { return };
        let entries = self.shown_entries();
        if entries.is_empty() {
            let words = if self.filter.is_empty() { "This folder is empty." } else { "No name in this list matches." };
            return widgets::empty_state(ui, icon::FOLDER_DASHED, words);
        }
        let mut clicked = None;
        ScrollArea::vertical().id_salt(folder).auto_shrink(false).show_rows(
            ui,
            theme::ROW,
            entries.len(),
            |ui, rows| {
                for entry in &entries[rows] {
                    let place = format!("{folder}{}{}", entry.name, if entry.is_folder { "/" } else { "" });
                    let sign = if entry.is_folder { icon::FOLDER_SIMPLE } else { icon::FILE_TEXT };
                    let row =
                        widgets::list_row(ui, sign, &entry.name, &size_and_time(entry, zone), place == self.place());
                    // The second click on a folder may land on whatever is in it.
                    if row.clicked() && (!row.double_clicked() || place == self.place()) {
                        clicked = Some((entry.is_folder || row.double_clicked(), place));
                    }
                }
            },
        );
        match clicked {
            Some((true, place)) => self.go_to(ui.ctx(), place, false),
            Some((false, place)) => {
                self.typed = place;
                self.has_had_focus = false;
            }
            None => {}
        }
    }

    /// The line under the list.
    fn remark(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.set_min_height(theme::ROW);
            let Some(folder) = self.shown_folder().filter(|_| !self.is_busy() && self.error.is_none()) else { return };
            let files = Vec::from_iter(self.shown_entries().into_iter().filter(|entry| !entry.is_folder));
            if folder.entries.len() >= MOST_ENTRIES {
                let count = widgets::count(folder.entries.len() as u64);
                ui.weak(format!("Only {count} names are listed. A name or a pattern that you type finds any file."));
            } else if files.iter().any(|file| file.size > 0) {
                let bytes = DecimalBytes(files.iter().map(|file| file.size).sum());
                let noun = if files.len() == 1 { "file" } else { "files" };
                ui.weak(format!("{} {noun}, {bytes}", widgets::count(files.len() as u64)));
            }
            let name = split(self.place()).1;
            let is_rotated =
                |entry: &Entry| entry.name.strip_prefix(name).is_some_and(|rest| rest.starts_with(['.', '-']));
            let has_rotated = files.iter().any(|file| file.name == name) && folder.entries.iter().any(is_rotated);
            let all = format!("{}{}*", folder.place, Pattern::escape(name));
            if has_rotated && ui.link("Include its rotated files").clicked() {
                self.set_typed(all);
            }
        });
    }

    fn buttons(&mut self, ui: &mut Ui) -> Answer<Chosen> {
        let place = self.place().to_owned();
        let is_folder = self.shown_folder().is_some_and(|folder| folder.place == place);
        let open = (if is_folder { "Open the whole folder" } else { "Open" }, false);
        let choices = if self.has_notebook { &[("Add to this notebook", true), open][..] } else { &[open] };
        let is_ready = !place.is_empty() && !place.ends_with("://") && !self.is_busy();
        match buttons_if(ui, is_ready, choices) {
            Answer::Given(joins) if is_folder => return self.choose(place, joins),
            Answer::Given(joins) => self.go_to(ui.ctx(), place, joins),
            Answer::Cancelled => return Answer::Cancelled,
            Answer::Waiting => {}
        }
        Answer::Waiting
    }
}

fn size_and_time(entry: &Entry, zone: &TimeZone) -> String {
    let time = entry.modified.and_then(|time| jiff::Timestamp::try_from(time).ok());
    let time = time.map(|time| zone.to_datetime(time).strftime("%d %b %Y, %H:%M").to_string());
    match time {
        // Not every store tells sizes.
        _ if entry.is_folder || entry.size == 0 && time.is_none() => String::new(),
        Some(time) => format!("{}     {time}", DecimalBytes(entry.size)),
        None => DecimalBytes(entry.size).to_string(),
    }
}
