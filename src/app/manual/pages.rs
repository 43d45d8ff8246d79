//! The pages of `docs/`, which the binary carries, cut into sections and tables.

use std::sync::LazyLock;

use regex::Regex;

static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/manual.rs"));
const CONTENTS: &str = "README";

/// In the order in which the page of contents links to them.
pub static PAGES: LazyLock<Vec<Page>> = LazyLock::new(|| {
    let contents = FILES.iter().find(|(stem, _)| *stem == CONTENTS).map_or("", |(_, text)| *text);
    let mut files = FILES.to_vec();
    files.sort_by_key(|(stem, _)| (*stem != CONTENTS, contents.rfind(&format!("({stem}.md)")).unwrap_or(usize::MAX)));
    files.into_iter().map(|(stem, text)| Page::read(stem, text)).collect()
});

pub struct Page {
    pub file: String,
    /// The first is headed by the page's title.
    pub sections: Vec<Section>,
}

#[derive(Default)]
pub struct Section {
    pub heading: String,
    pub blocks: Vec<Block>,
    /// All of its text in lower case.
    pub searched: String,
}

pub enum Block {
    Markdown(String),
    /// Rows of Markdown, the headings first. They are laid out here, since the viewer's own tables do not wrap.
    Table(Vec<Vec<String>>),
}

impl Page {
    fn read(stem: &str, text: &str) -> Self {
        static OUTSIDE_LINK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\[([^\]]*)\]\((\.\./|https?:)[^)]*\)").expect("the pattern is valid"));
        let mut sections = vec![Section::default()];
        let mut is_in_code = false;
        let text = if crate::platform::IS_MAC { with_mac_keys(text) } else { text.into() };
        for line in OUTSIDE_LINK.replace_all(&text, "$1").lines() {
            is_in_code ^= line.trim_start().starts_with("```");
            if line.starts_with('#') && !is_in_code {
                sections.pop_if(|section| section.blocks.is_empty());
                let heading = line.trim_start_matches(['#', ' ']).replace('`', "");
                sections.push(Section { heading, ..Section::default() });
            }
            sections.last_mut().expect("there is always one").push(line, is_in_code);
        }
        Self { file: format!("{stem}.md"), sections }
    }

    pub fn title(&self) -> &str {
        &self.sections[0].heading
    }
}

impl Section {
    fn push(&mut self, line: &str, is_in_code: bool) {
        self.searched.push_str(&(line.to_lowercase() + " "));
        let is_row = line.starts_with('|') && !is_in_code;
        // The pictures are of the window, which the reader has in front of them.
        let is_picture = line.trim_start().starts_with("![") && !is_in_code;
        match self.blocks.last_mut() {
            _ if is_picture || is_row && line.starts_with("|--") => {}
            Some(Block::Table(rows)) if is_row => rows.push(table_cells(line)),
            _ if is_row => self.blocks.push(Block::Table(vec![table_cells(line)])),
            Some(Block::Markdown(text)) => text.extend([line, "\n"]),
            _ if line.is_empty() => {}
            _ => self.blocks.push(Block::Markdown(format!("{line}\n"))),
        }
    }

    /// What follows `#` in a link to it.
    fn anchor(&self) -> String {
        let kept = self.heading.chars().filter(|letter| letter.is_alphanumeric() || " -_".contains(*letter));
        String::from_iter(kept).to_lowercase().replace(' ', "-")
    }
}

/// ⌘Space belongs to the system, and Ctrl-C to the terminal.
fn with_mac_keys(text: &str) -> String {
    let keys = [
        ("Ctrl+Space", "⌃Space"),
        ("Ctrl+Shift+", "⇧⌘"),
        ("Ctrl+", "⌘"),
        ("Ctrl-scroll", "⌘-scroll"),
        ("hold Ctrl", "hold ⌘"),
    ];
    keys.iter().fold(text.into(), |text, (usual, mac)| text.replace(usual, mac))
}

fn table_cells(line: &str) -> Vec<String> {
    let line = line.replace("\\|", "\0");
    let inner = line[1..].trim_end();
    inner.strip_suffix('|').unwrap_or(inner).split('|').map(|cell| cell.trim().replace('\0', "|")).collect()
}

/// A page and one of its sections, by their indices.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    pub page: usize,
    pub section: usize,
}

impl Place {
    /// Where a link on this page leads.
    pub fn follow(self, link: &str) -> Option<Self> {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let page = if file.is_empty() { self.page } else { PAGES.iter().position(|page| page.file == file)? };
        let section = PAGES[page].sections.iter().position(|section| section.anchor() == anchor);
        Some(Self { page, section: section.unwrap_or(0) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::OPERATORS;

    #[test]
    fn every_operator_has_a_section_to_open() {
        for operator in OPERATORS {
            let place = Place::default().follow(&format!("cells.md#{}", operator.name)).unwrap();
            assert_eq!(PAGES[place.page].sections[place.section].heading, operator.name);
        }
    }

    #[test]
    fn a_mac_is_shown_its_own_keys() {
        assert_eq!(with_mac_keys("Ctrl+Z, Ctrl+Shift+Z, Ctrl+Space, Ctrl-C"), "⌘Z, ⇧⌘Z, ⌃Space, Ctrl-C");
    }

    #[test]
    fn code_is_neither_a_heading_nor_a_table() {
        let page = Page::read("a", "# A\n```sh\n# note\n| b\n```\n## B\n| x | y |\n|---|---|\n| `a \\| b` | |\n");
        assert_eq!(Vec::from_iter(page.sections.iter().map(|section| section.blocks.len())), [1, 2]);
        let Block::Table(rows) = &page.sections[1].blocks[1] else { panic!("it is no table") };
        assert_eq!(rows, &[["x", "y"], ["`a | b`", ""]]);
    }
}
