//! Paths, typed or chosen in the system's dialog, which waits on a thread of its own.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Id, Response, Ui};
use parking_lot::Mutex;
use rfd::FileDialog;

use super::controls::row_with_trailing;
use super::slot::Slot;
use crate::app::job::Job;
use crate::app::theme::icon;
use crate::app::widgets::{self, settled_text_box, text_box};
use crate::notebook::path_setting;

type OpenDialog = Arc<Mutex<Option<Job<Option<String>>>>>;

pub fn to_read(ui: &mut Ui, slot: Slot, text: &mut String) {
    let buttons = |ui: &mut Ui| {
        [(icon::FOLDER_OPEN, "choose a folder"), (icon::FILE_TEXT, "choose a file")]
            .map(|(icon, part)| widgets::icon_button(ui, icon, &slot.part(part)))
    };
    // Half of a path may name a whole disk, which would then be read.
    let [folder, file] =
        row_with_trailing(ui, buttons, |ui| settled_text_box(ui, slot.name, "A file, folder or glob", text));
    ask(&folder, slot, text, FileDialog::pick_folder);
    ask(&file, slot, text, FileDialog::pick_file);
}

pub fn to_write(ui: &mut Ui, slot: Slot, text: &mut String) {
    let browse = |ui: &mut Ui| widgets::icon_button(ui, icon::FOLDER_OPEN, &slot.part("choose"));
    let browse = row_with_trailing(ui, browse, |ui| _ = text_box(ui, slot.name, "result.csv", text));
    ask(&browse, slot, text, |dialog| dialog.set_file_name("result.csv").save_file());
}

/// Opens a dialog when `button` is clicked, and puts its answer in `text` on a later frame.
fn ask(button: &Response, slot: Slot, text: &mut String, show: fn(FileDialog) -> Option<PathBuf>) {
    let id: Id = button.id.with("dialog");
    let dialog = button.ctx.data_mut(|data| data.get_temp_mut_or_default::<OpenDialog>(id).clone());
    let mut dialog = dialog.lock();
    if button.clicked() && dialog.is_none() {
        let folder = slot.context.folder.to_owned();
        *dialog = Some(Job::spawn(&button.ctx, move |_| {
            Ok(show(FileDialog::new().set_directory(&folder)).map(|path| path_setting(&folder, &path)))
        }));
    }
    if let Some(Ok(Some(path))) = Job::finished(&mut dialog) {
        *text = path;
    }
}
