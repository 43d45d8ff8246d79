//! Hadoop Streaming's protocol. A task's input is kept, so that it can be retried, and only a success is believed.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};

use super::output::Output;
use super::process::{Attempt, Script, failure};
use crate::data::{Batch, Column, Error, Name, Result, Tally};
use crate::steps::{Downstream, Transform, Worker};
use crate::store::LineEncoder;
use crate::store::export::CsvEncoder;

const LONGEST_LINE: usize = 64 << 20;

#[derive(Debug, Hash)]
pub struct Streaming {
    pub cell: String,
    /// As the user wrote it.
    pub command: String,
    pub script: Script,
    pub attempts: usize,
    pub encoder: CsvEncoder,
    pub output: Output,
}

impl Transform for Streaming {
    fn reads(&self) -> Vec<Name> {
        self.encoder.columns().chain([self.output.input_order.clone()]).collect()
    }

    fn makes(&self) -> Vec<Name> {
        self.output.names()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Piping { streaming: self, input: None })
    }

    fn command(&self) -> Option<&str> {
        Some(&self.command)
    }
}

struct Piping<'a> {
    streaming: &'a Streaming,
    /// The rows so far as TSV, and the order key of the first.
    input: Option<(File, Vec<u8>)>,
}

impl Worker for Piping<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let Streaming { encoder, output, .. } = self.streaming;
        let (file, _) = match &mut self.input {
            Some(input) => input,
            none => {
                let first = batch.column(&output.input_order).texts().get(0).unwrap_or_default();
                none.insert((tempfile::tempfile().map_err(failure)?, first.into()))
            }
        };
        encoder.count_altered(&batch, out.task().tally);
        file.write_all(&encoder.lines(&batch)).map_err(failure)
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        let (Some((input, first)), streaming) = (self.input.take(), self.streaming) else { return Ok(()) };
        let mut attempt = streaming.script.attempt(&input, out.task().file, out.task().cancel)?;
        let mut attempts = 1;
        while !attempt.status.is_some_and(|status| status.success()) {
            if attempts == streaming.attempts {
                return Err(streaming.final_failure(attempt)?);
            }
            attempts += 1;
            out.task().tally.counts.retries += 1;
            attempt = streaming.script.attempt(&input, out.task().file, out.task().cancel)?;
        }
        streaming.read_reports(attempt.errors, out.task().tally)?;
        streaming.read_rows(attempt.output, &first, out)
    }
}

impl Streaming {
    fn read_rows(&self, printed: File, first: &[u8], out: &mut dyn Downstream) -> Result<()> {
        let mut rows = self.output.rows();
        let width = self.output.fields.len();
        let misfit = format!("printed by `{}` did not have {width} cells: padded, or joined in the last", self.cell);
        rows.begin(Some(first));
        each_line(printed, |line| {
            if line.is_empty() && width > 1 {
                return Ok(());
            }
            if width > 1 && memchr::memchr_iter(b'\t', line.as_bytes()).count() + 1 != width {
                out.task().tally.count(1, "line", &misfit, Some(line.as_bytes()));
            }
            let mut cells = line.splitn(width, '\t');
            for column in &mut rows.columns {
                let Column::Text(texts) = column else { unreachable!("a command's columns are text") };
                texts.push(cells.next().filter(|cell| !cell.is_empty()).map(str::as_bytes));
            }
            rows.end_row(line.len(), out)
        })?;
        rows.flush(out)
    }

    /// Adds up the lines `reporter:counter:GROUP,NAME,AMOUNT`.
    fn read_reports(&self, errors: File, tally: &mut Tally) -> Result<()> {
        let remark = format!("printed by `{}` on standard error", self.cell);
        each_line(errors, |line| {
            let counter = line.strip_prefix("reporter:counter:").and_then(|counter| counter.rsplit_once(','));
            match counter.and_then(|(name, amount)| Some((name, amount.trim().parse::<i64>().ok()?))) {
                Some((name, amount)) => {
                    let total = tally.counters.entry(name.replacen(',', ".", 1)).or_default();
                    *total = total.saturating_add(amount);
                }
                None if line.is_empty() || line.starts_with("reporter:status:") => {}
                None => tally.count(1, "line", &remark, Some(line.as_bytes())),
            }
            Ok(())
        })
    }

    fn final_failure(&self, attempt: Attempt) -> Result<Error> {
        const SHOWN_LINES: usize = 20;
        let mut last = VecDeque::new();
        each_line(attempt.errors, |line| {
            last.extend((!line.starts_with("reporter:")).then(|| format!("\n  {line:.500}")));
            last.drain(..last.len().saturating_sub(SHOWN_LINES));
            Ok(())
        })?;
        let fate = attempt.status.map_or("ran past its timeout".into(), |status| format!("failed ({status})"));
        let attempts =
            if self.attempts > 1 { format!(" on the last of {} attempts", self.attempts) } else { String::new() };
        let words =
            if last.is_empty() { String::new() } else { format!(". Its standard error:{}", String::from_iter(last)) };
        Ok(Error::run(format!("`{}` {fate}{attempts}{words}", self.command)))
    }
}

fn each_line(file: File, mut take: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let mut reader = BufReader::with_capacity(64 << 10, file);
    let mut line = Vec::new();
    while reader.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut line).map_err(failure)? > 0 {
        if line.len() == LONGEST_LINE {
            return Err(Error::run(format!("the command printed a line of more than {} MB", LONGEST_LINE >> 20)));
        }
        take(String::from_utf8_lossy(&line).trim_end_matches(['\n', '\r']))?;
        line.clear();
    }
    Ok(())
}
