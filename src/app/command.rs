//! Everything that can be asked of the window by name. One table feeds the menus, the shortcuts and the palette.

use egui::{Key, KeyboardShortcut, Modifiers, ThemePreference};

use super::theme::icon;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    New,
    Open,
    OpenFrom,
    AddLog,
    Tour,
    Save,
    SaveAs,
    ExportResult,
    ExportReport,
    Close,
    Quit,
    Undo,
    Redo,
    Cut,
    Copy,
    Paste,
    Duplicate,
    Delete,
    SelectAll,
    AddCell,
    Convert,
    Pin,
    Palette,
    ShowBoard,
    ShowCanvas,
    ShowNotebook,
    TogglePlan,
    ToggleHistory,
    ToggleOverview,
    Tidy,
    Fit,
    Theme(ThemePreference),
    Larger,
    Smaller,
    ActualSize,
    RunCell,
    RunSinks,
    Refresh,
    Stop,
    TogglePause,
    ToggleFollow,
    NotebookSettings,
    Manual,
    Shortcuts,
}

pub struct Entry {
    pub command: Command,
    pub icon: &'static str,
    pub name: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
}

const fn entry(command: Command, icon: &'static str, name: &'static str, keys: Option<(Modifiers, Key)>) -> Entry {
    let shortcut = match keys {
        Some((modifiers, key)) => Some(KeyboardShortcut::new(modifiers, key)),
        None => None,
    };
    Entry { command, icon, name, shortcut }
}

const DELETE: Key = if crate::platform::IS_MAC { Key::Backspace } else { Key::Delete };
const PLAIN: Modifiers = Modifiers::NONE;
const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// Each menu's name, and its groups of entries.
pub static MENUS: [(&str, &[&[Entry]]); 5] =
    [("File", FILE), ("Edit", EDIT), ("View", VIEW), ("Run", RUN), ("Help", HELP)];

const FILE: &[&[Entry]] = &[
    &[
        entry(Command::New, icon::FILE_PLUS, "New notebook", Some((CTRL, Key::N))),
        entry(Command::Open, icon::FOLDER_OPEN, "Open…", Some((CTRL, Key::O))),
        entry(Command::OpenFrom, icon::CLOUD_ARROW_DOWN, "Open from…", None),
        entry(Command::AddLog, icon::FILE_TEXT, "Add a log…", Some((CTRL_SHIFT, Key::O))),
    ],
    &[
        entry(Command::Save, icon::FLOPPY_DISK, "Save", Some((CTRL, Key::S))),
        entry(Command::SaveAs, icon::FLOPPY_DISK_BACK, "Save as…", Some((CTRL_SHIFT, Key::S))),
        entry(Command::ExportResult, icon::EXPORT, "Export the result as CSV…", Some((CTRL, Key::E))),
        entry(Command::ExportReport, icon::FILE_HTML, "Export an HTML report…", Some((CTRL_SHIFT, Key::E))),
    ],
    &[entry(Command::NotebookSettings, icon::GEAR, "Title, time zone and parameters", None)],
    &[
        entry(Command::Close, icon::HOUSE, "Close the notebook", Some((CTRL, Key::W))),
        entry(Command::Quit, icon::SIGN_OUT, "Quit", Some((CTRL, Key::Q))),
    ],
];

const EDIT: &[&[Entry]] = &[
    &[
        entry(Command::Undo, icon::ARROW_U_UP_LEFT, "Undo", Some((CTRL, Key::Z))),
        entry(Command::Redo, icon::ARROW_U_UP_RIGHT, "Redo", Some((CTRL_SHIFT, Key::Z))),
    ],
    &[
        entry(Command::Cut, icon::SCISSORS, "Cut", Some((CTRL, Key::X))),
        entry(Command::Copy, icon::COPY, "Copy", Some((CTRL, Key::C))),
        entry(Command::Paste, icon::CLIPBOARD, "Paste", Some((CTRL, Key::V))),
        entry(Command::Duplicate, icon::COPY_SIMPLE, "Duplicate", Some((CTRL, Key::D))),
        entry(Command::Delete, icon::TRASH, "Delete", Some((PLAIN, DELETE))),
        entry(Command::SelectAll, icon::SELECTION_ALL, "Select all", Some((CTRL, Key::A))),
    ],
    &[
        entry(Command::AddCell, icon::PLUS, "Add a cell…", Some((CTRL, Key::I))),
        entry(Command::Pin, icon::PUSH_PIN, "Pin to the board", Some((CTRL, Key::P))),
        entry(Command::Convert, icon::SWAP, "Switch between form and query", None),
    ],
];

const VIEW: &[&[Entry]] = &[
    &[entry(Command::Palette, icon::MAGNIFYING_GLASS, "Search", Some((CTRL, Key::K)))],
    &[
        entry(Command::ShowBoard, icon::SQUARES_FOUR, "Board", Some((CTRL, Key::B))),
        entry(Command::ShowCanvas, icon::FLOW_ARROW, "Canvas", Some((CTRL, Key::Num1))),
        entry(Command::ShowNotebook, icon::ARTICLE, "Notebook", Some((CTRL, Key::Num2))),
        entry(Command::TogglePlan, icon::STACK, "MapReduce plan", Some((CTRL, Key::Num3))),
        entry(Command::ToggleHistory, icon::CLOCK_COUNTER_CLOCKWISE, "Run history", Some((CTRL, Key::Num4))),
    ],
    &[entry(Command::ToggleOverview, icon::SQUARES_FOUR, "Open logs on their overview", None)],
    &[
        entry(Command::Tidy, icon::TREE_STRUCTURE, "Tidy the layout", Some((CTRL, Key::L))),
        entry(Command::Fit, icon::CORNERS_OUT, "Fit the canvas", Some((CTRL_SHIFT, Key::L))),
    ],
    &[
        entry(Command::Theme(ThemePreference::Light), icon::SUN, "Light theme", None),
        entry(Command::Theme(ThemePreference::Dark), icon::MOON, "Dark theme", None),
        entry(Command::Theme(ThemePreference::System), icon::MONITOR, "System theme", None),
    ],
    &[
        entry(Command::Larger, icon::MAGNIFYING_GLASS_PLUS, "Larger interface", Some((CTRL, Key::Equals))),
        entry(Command::Smaller, icon::MAGNIFYING_GLASS_MINUS, "Smaller interface", Some((CTRL, Key::Minus))),
        entry(Command::ActualSize, icon::FRAME_CORNERS, "Actual size", Some((CTRL, Key::Num0))),
    ],
];

const RUN: &[&[Entry]] = &[
    &[
        entry(Command::RunCell, icon::PLAY, "Run this cell", Some((CTRL, Key::Enter))),
        entry(Command::RunSinks, icon::FAST_FORWARD, "Run every sink", Some((CTRL_SHIFT, Key::Enter))),
        entry(Command::Refresh, icon::ARROWS_CLOCKWISE, "Read the files again", Some((PLAIN, Key::F5))),
        entry(Command::ToggleFollow, icon::BROADCAST, "Follow the files", None),
    ],
    &[
        entry(Command::Stop, icon::STOP, "Stop", Some((CTRL, Key::Period))),
        entry(Command::TogglePause, icon::PAUSE, "Pause automatic runs", Some((CTRL_SHIFT, Key::P))),
    ],
];

const HELP: &[&[Entry]] = &[&[
    entry(Command::Manual, icon::BOOK_OPEN, "Manual", Some((PLAIN, Key::F1))),
    entry(Command::Shortcuts, icon::KEYBOARD, "Keyboard shortcuts", None),
    entry(Command::Tour, icon::COMPASS, "Take the tour", None),
]];

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    MENUS.iter().flat_map(|(_, groups)| groups.iter().copied().flatten())
}

impl Command {
    pub fn entry(self) -> &'static Entry {
        entries().find(|entry| entry.command == self).expect("every command is in a menu")
    }

    /// The commands whose keys were pressed. A text box keeps those that it has a use for.
    pub fn pressed(ctx: &egui::Context) -> Vec<Self> {
        let is_typing = ctx.text_edit_focused();
        let is_free = |entry: &&Entry| !(is_typing && matches!(entry.command, Self::Delete | Self::SelectAll));
        let mut keyed: Vec<_> = entries().filter(is_free).filter_map(|it| Some((it.shortcut?, it.command))).collect();
        // A shortcut also matches with Shift held, so those that need it go first.
        keyed.sort_by_key(|(shortcut, _)| !shortcut.modifiers.shift);
        ctx.input_mut(|input| keyed.retain(|(keys, _)| input.consume_shortcut(keys)));
        keyed.into_iter().map(|(_, command)| command).collect()
    }
}

impl Entry {
    pub fn keys(&self, ctx: &egui::Context) -> String {
        let spelt = self.shortcut.map(|shortcut| ctx.format_shortcut(&shortcut)).unwrap_or_default();
        spelt.replace("Equals", "=").replace("Minus", "−").replace("Period", ".")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mac_is_shown_its_own_keys() {
        let mut harness = egui_kittest::Harness::new_ui(|_| {});
        harness.ctx.set_os(egui::os::OperatingSystem::Mac);
        crate::app::theme::install(&harness.ctx);
        harness.run();
        assert_eq!(Command::Redo.entry().keys(&harness.ctx), "⇧⌘Z");
    }

    #[test]
    fn no_two_entries_share_a_command_a_name_or_a_shortcut() {
        for (index, one) in entries().enumerate() {
            for other in entries().skip(index + 1) {
                assert_ne!(one.command, other.command);
                assert_ne!(one.name, other.name);
                assert!(one.shortcut.is_none() || one.shortcut != other.shortcut, "{} and {}", one.name, other.name);
            }
        }
    }
}
