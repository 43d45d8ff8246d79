//! One attempt at a command. Its three streams are files, so no pipe can fill, and nothing that it starts outlives it.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crate::data::{Error, Result};
use crate::steps::Cancel;

#[derive(Debug, Hash)]
pub struct Script {
    pub text: String,
    pub variables: Vec<(String, String)>,
    pub folder: PathBuf,
    pub timeout: Option<Duration>,
}

pub struct Attempt {
    /// `None` if it ran out of time.
    pub status: Option<ExitStatus>,
    pub output: File,
    pub errors: File,
}

pub fn failure(cause: io::Error) -> Error {
    Error::run(format!("cannot run the command: {cause}"))
}

/// What a command with no input prints. It is an error if it fails.
pub fn command_output(command: &str, folder: &Path, cancel: &Cancel) -> Result<String> {
    let script =
        Script { text: command.into(), variables: Vec::new(), folder: Path::new(".").join(folder), timeout: None };
    let Attempt { status, output, errors } = script.attempt(&tempfile::tempfile().map_err(failure)?, None, cancel)?;
    let read = |mut file: File| {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map(|_| String::from_utf8_lossy(&bytes).trim().to_string()).map_err(failure)
    };
    match status.filter(|status| !status.success()) {
        Some(status) => Err(Error::run(format!("the command failed with {status}: {}", read(errors)?))),
        None => read(output),
    }
}

impl Script {
    /// `source` names the file that the input's rows come from, if there is one.
    pub fn attempt(&self, input: &File, source: Option<&str>, cancel: &Cancel) -> Result<Attempt> {
        let output = tempfile::tempfile().map_err(failure)?;
        let errors = tempfile::tempfile().map_err(failure)?;
        let status = self.start([input, &output, &errors], source).map_err(failure)?.wait(self.timeout, cancel)?;
        [&output, &errors].into_iter().try_for_each(|mut file| file.rewind()).map_err(failure)?;
        Ok(Attempt { status, output, errors })
    }

    fn start(&self, [mut input, output, errors]: [&File; 3], source: Option<&str>) -> io::Result<Group> {
        // It waits for a pipe to close, as happens however this process ends, and then kills its whole group.
        const GUARD: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";
        input.rewind()?;
        let guard = shell(GUARD, 0)?.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let mut group = Group { guard, command: None };
        let mut command = shell(&self.text, group.guard.id())?;
        command.current_dir(&self.folder).envs(self.variables.iter().cloned());
        // Hadoop's name for it, and its older one.
        command.envs(["mapreduce_map_input_file", "map_input_file"].iter().filter_map(|name| Some((name, source?))));
        command.stdin(input.try_clone()?).stdout(output.try_clone()?).stderr(errors.try_clone()?);
        group.command = Some(command.spawn()?);
        Ok(group)
    }
}

/// A shell in the process group that `leader` leads, or for 0 in a new one.
#[cfg(unix)]
fn shell(script: &str, leader: u32) -> io::Result<Command> {
    use std::os::unix::process::CommandExt;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).process_group(leader.try_into().map_err(io::Error::other)?);
    Ok(command)
}

#[cfg(not(unix))]
fn shell(_: &str, _: u32) -> io::Result<Command> {
    Err(io::Error::other("commands need a Unix system"))
}

/// A process group, which is killed when this is dropped.
struct Group {
    guard: Child,
    command: Option<Child>,
}

impl Group {
    fn wait(mut self, timeout: Option<Duration>, cancel: &Cancel) -> Result<Option<ExitStatus>> {
        const PAUSES: [Duration; 2] = [Duration::from_micros(200), Duration::from_millis(20)];
        let started = Instant::now();
        while timeout.is_none_or(|timeout| started.elapsed() < timeout) {
            cancel.check()?;
            if let Some(status) = self.command.as_mut().and_then(|command| command.try_wait().transpose()) {
                return status.map(Some).map_err(failure);
            }
            std::thread::sleep((started.elapsed() / 8).clamp(PAUSES[0], PAUSES[1]));
        }
        Ok(None)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Waiting for the guard closes its pipe first.
        _ = self.guard.wait();
        if let Some(command) = &mut self.command {
            _ = command.kill().and_then(|()| command.wait());
        }
    }
}
