//! `felucca completions`.

use clap::Command;
use clap_complete::Shell;

use super::results;
use crate::data::Result;

/// Print the script with which a shell completes commands and flags
#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will load the script
    shell: Shell,
}

impl Completions {
    pub fn run(self, whole: Command) -> Result<()> {
        // The generators would offer hidden commands too.
        let shown = whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
        // The script for zsh would take the command's name for one of the files that the window opens.
        let arguments = whole.get_arguments().filter(|argument| self.shell != Shell::Zsh || !argument.is_positional());
        let mut command = Command::new("felucca").version(env!("CARGO_PKG_VERSION")).args(arguments).subcommands(shown);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "felucca", &mut script);
        // With two colons before a list of files, zsh completes no flag after the first file.
        results::print(String::from_utf8_lossy(&script).replace("\n'*::", "\n'*:").as_bytes())
    }
}
