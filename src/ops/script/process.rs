//! One attempt at a command. Its three streams are files, so no pipe can fill, and nothing that it starts outlives it.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use crate::data::{Error, Result};
use crate::platform::{self, ProcessGroup};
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

    fn start(&self, [mut input, output, errors]: [&File; 3], source: Option<&str>) -> io::Result<Running> {
        input.rewind()?;
        let mut command = platform::shell(&self.text, &self.folder)?;
        command.envs(self.variables.iter().cloned());
        // Hadoop's name for it, and its older one.
        command.envs(["mapreduce_map_input_file", "map_input_file"].iter().filter_map(|name| Some((name, source?))));
        command.stdin(input.try_clone()?).stdout(output.try_clone()?).stderr(errors.try_clone()?);
        let (group, child) = ProcessGroup::spawn(&mut command)?;
        Ok(Running { child, _group: group })
    }
}

/// It is killed when this is dropped, with all that it started.
struct Running {
    child: Child,
    _group: ProcessGroup,
}

impl Running {
    fn wait(mut self, timeout: Option<Duration>, cancel: &Cancel) -> Result<Option<ExitStatus>> {
        const PAUSES: [Duration; 2] = [Duration::from_micros(200), Duration::from_millis(20)];
        let started = Instant::now();
        while timeout.is_none_or(|timeout| started.elapsed() < timeout) {
            cancel.check()?;
            if let Some(status) = self.child.try_wait().transpose() {
                return status.map(Some).map_err(failure);
            }
            std::thread::sleep((started.elapsed() / 8).clamp(PAUSES[0], PAUSES[1]));
        }
        Ok(None)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
