//! The Export menu, and the dialog that asks where to write.

mod format;
mod sheets;

use std::path::PathBuf;

use egui::{ColorImage, Frame, Key, Modal, RichText, Sides, TextEdit, Ui};
pub use format::{ExportFormat, Picture};

use self::sheets::SheetChoice;
use super::ResultInput;
use crate::app::job::Job;
use crate::app::theme::{self, GAP, icon};
use crate::app::widgets;
use crate::data::{Error, Result};
use crate::engine::Control;

#[derive(Default)]
pub struct ExportMenu {
    dialog: Option<Dialog>,
    /// Where the last export went, which is where the next is offered to go.
    saved: Option<PathBuf>,
    /// What was done last, until it is dismissed.
    outcome: Option<Result<String>>,
    /// The chart to copy at the next `show`.
    to_copy: Option<Picture>,
    copying: Option<Job<ColorImage>>,
}

struct Dialog {
    format: ExportFormat,
    picture: Option<Picture>,
    is_dark: bool,
    /// For a workbook of several results.
    sheets: Option<SheetChoice>,
    /// `None` until it is first shown.
    typed: Option<String>,
    choosing: Option<Job<Option<PathBuf>>>,
    writing: Option<Job<PathBuf>>,
    error: Option<Error>,
    target: Option<Target>,
    /// Whether Enter was pressed, and waits to learn if the file exists.
    is_entered: bool,
}

/// The file that the typed path names.
struct Target {
    path: PathBuf,
    looking: Option<Job<bool>>,
    exists: bool,
}

impl ExportMenu {
    pub fn ask(&mut self, format: ExportFormat, picture: Option<Picture>) {
        self.dialog = Some(Dialog {
            format,
            picture,
            is_dark: false,
            sheets: None,
            typed: None,
            choosing: None,
            writing: None,
            error: None,
            target: None,
            is_entered: false,
        });
    }

    /// Puts the chart on the clipboard, as it would be in a PNG.
    pub fn copy(&mut self, picture: Option<Picture>) {
        self.to_copy = picture;
    }

    /// `picture` is the chart on show, if one is.
    pub fn menu(&mut self, ui: &mut Ui, picture: Option<Picture>) {
        let button = widgets::button(ui, icon::DOWNLOAD_SIMPLE, "Export");
        egui::Popup::menu(&button).show(|ui| {
            for (group, formats) in ExportFormat::MENU {
                ui.label(RichText::new(group).size(theme::SMALL).weak());
                if formats[0].is_picture()
                    && ui.add_enabled(picture.is_some(), egui::Button::new("Copy as picture")).clicked()
                {
                    self.copy(picture.clone());
                }
                for format in formats {
                    if ui.add_enabled(format.suits(picture.as_ref()), egui::Button::new(format.name())).clicked() {
                        self.ask(*format, picture.clone());
                    }
                }
            }
        });
    }

    fn follow_copying(&mut self, ctx: &egui::Context, input: &ResultInput) {
        if let Some(picture) = self.to_copy.take() {
            let request = format::Request::new(ExportFormat::Png, Some(picture), false, input);
            self.copying = Some(Job::spawn(ctx, move |cancel| {
                let pixels = request.pixels(&Control::cancelled_by(cancel))?;
                Ok(ColorImage::from_rgba_premultiplied(
                    [pixels.width(), pixels.height()].map(|side| side as usize),
                    pixels.data(),
                ))
            }));
        }
        if let Some(image) = Job::finished(&mut self.copying) {
            self.outcome = Some(image.map(|image| ctx.copy_image(image)).map(|()| "Copied the picture".into()));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, input: &ResultInput) {
        self.follow_copying(ui.ctx(), input);
        if let Some(outcome) = &self.outcome {
            let (color, text) = match outcome {
                Ok(text) => (theme::colors(ui).good, text),
                Err(error) => (theme::colors(ui).warning, &error.message),
            };
            let dismiss = |ui: &mut Ui| widgets::icon_button(ui, icon::X, "Dismiss");
            if Sides::new().shrink_left().truncate().show(ui, |ui| ui.colored_label(color, text), dismiss).1.clicked() {
                self.outcome = None;
            }
        }
        let Some(dialog) = &mut self.dialog else { return };
        let folder = self.saved.as_deref().and_then(std::path::Path::parent).unwrap_or(&input.graph.folder);
        let suggested = folder.join(dialog.format.file_name(input));
        let modal = Modal::new(ui.id().with("export")).frame(Frame::window(ui.style()));
        let shown = modal.show(ui.ctx(), |ui| dialog.show(ui, input, suggested));
        // Closing cancels the export, which a stray click beside the dialog must not.
        let is_closed = shown.should_close() && !(dialog.writing.is_some() && shown.backdrop_response.clicked());
        match Job::finished(&mut dialog.writing) {
            Some(Ok(path)) => {
                self.dialog = None;
                self.outcome = Some(Ok(format!("Saved {}", path.display())));
                self.saved = Some(path);
            }
            Some(Err(error)) => dialog.error = Some(error),
            None if is_closed => self.dialog = None,
            None => return,
        }
        ui.ctx().request_repaint();
    }
}

impl Dialog {
    fn show(&mut self, ui: &mut Ui, input: &ResultInput, suggested: PathBuf) {
        ui.set_width(480.0);
        ui.heading(format!("Export as {}", self.format.name()));
        ui.weak(self.format.description());
        ui.add_space(GAP);
        self.is_entered |= ui.add_enabled_ui(self.writing.is_none(), |ui| self.path_box(ui, suggested)).inner;
        if matches!(self.format, ExportFormat::Png | ExportFormat::Svg) {
            ui.checkbox(&mut self.is_dark, "Dark background");
        }
        if self.format == ExportFormat::Workbook {
            self.sheets.get_or_insert_with(|| SheetChoice::new(input)).show(ui);
        }
        let path = self.format.path(&input.graph.folder, self.typed.as_deref().unwrap_or_default());
        let known = path.clone().and_then(|path| self.exists(ui.ctx(), path));
        let exists = known == Some(true);
        let is_entered = (known.is_some() || path.is_none()) && std::mem::take(&mut self.is_entered);
        if let Some(error) = &self.error {
            widgets::error_notice(ui, error);
        } else if exists && self.writing.is_none() {
            ui.colored_label(theme::colors(ui).warning, "That file exists, and will be replaced.");
        }
        ui.add_space(GAP);
        let buttons = |ui: &mut Ui| {
            let save = |ui: &mut Ui| widgets::default_button(ui, if exists { "Replace" } else { "Save" });
            let is_clicked = ui.add_enabled_ui(known.is_some() && self.writing.is_none(), save).inner.clicked();
            if ui.button("Cancel").clicked() {
                ui.close();
            }
            is_clicked
        };
        let is_clicked = Sides::new().show(ui, |ui| self.writing.as_ref().map(|_| ui.weak("Writing…")), buttons).1;
        // Enter alone never replaces a file: the warning may not have been seen yet.
        if let Some(path) = path.filter(|_| is_clicked || (is_entered && !exists)) {
            let mut request = format::Request::new(self.format, self.picture.clone(), self.is_dark, input);
            self.sheets.iter().for_each(|sheets| request.sheets = sheets.wires());
            let write = move |cancel: &_| request.write(&path, &Control::cancelled_by(cancel)).map(|()| path);
            self.writing = Some(Job::spawn(ui.ctx(), write));
            self.error = None;
        }
    }

    /// `None` until another thread has looked.
    fn exists(&mut self, ctx: &egui::Context, path: PathBuf) -> Option<bool> {
        self.target.take_if(|target| target.path != path);
        let target = self.target.get_or_insert_with(|| Target {
            path: path.clone(),
            looking: Some(Job::spawn(ctx, move |_| Ok(path.exists()))),
            exists: false,
        });
        if let Some(exists) = Job::finished(&mut target.looking) {
            target.exists = exists.unwrap_or(true);
        }
        target.looking.is_none().then_some(target.exists)
    }

    /// Returns whether Enter was pressed in it. The system's own dialog may be missing, so the box comes first.
    fn path_box(&mut self, ui: &mut Ui, suggested: PathBuf) -> bool {
        if let Some(Ok(Some(chosen))) = Job::finished(&mut self.choosing) {
            self.typed = Some(chosen.display().to_string());
        }
        let is_new = self.typed.is_none();
        let absolute = || std::path::absolute(&suggested).unwrap_or(suggested.clone());
        let typed = self.typed.get_or_insert_with(|| absolute().display().to_string());
        let (field, browse) = ui
            .horizontal(|ui| {
                let label = ui.label("File");
                let field = ui
                    .add(
                        TextEdit::singleline(typed)
                            .margin(widgets::TEXT_MARGIN)
                            .desired_width(ui.available_width() - 90.0),
                    )
                    .labelled_by(label.id);
                (field, ui.button("Browse…"))
            })
            .inner;
        if is_new {
            field.request_focus();
            widgets::select_file_stem(&field, typed);
        }
        if field.changed() {
            self.error = None;
        }
        if browse.clicked() {
            let path = PathBuf::from(&typed);
            let extension = self.format.extension();
            self.choosing = Some(Job::spawn(ui.ctx(), move |_| {
                let chooser = rfd::FileDialog::new()
                    .add_filter(extension, &[extension])
                    .set_directory(path.parent().unwrap_or(&path));
                Ok(chooser.set_file_name(path.file_name().unwrap_or_default().to_string_lossy()).save_file())
            }));
        }
        field.lost_focus() && ui.input(|keys| keys.key_pressed(Key::Enter))
    }
}
