//! What passes between Felucca and the Spark driver script, which reads only each frame's header.

use std::io::{self, BufRead, Write};

use crate::data::{Error, Result};
use crate::engine::{ShuffleBlock, TaskResults};

/// In place of a shuffle's number. Their twins are in `assets/spark/driver.py`.
const RESULTS: u32 = u32::MAX;
const FAILURE: u32 = u32::MAX - 1;
const END: u32 = u32::MAX - 2;

pub enum Frame {
    Block(ShuffleBlock),
    Results(TaskResults),
    Failure(Error),
    /// A task has all its input.
    End,
}

fn broken(cause: impl std::fmt::Display) -> Error {
    Error::run(format!("cannot exchange data with Spark: {cause}"))
}

pub fn write(out: &mut impl Write, frame: &Frame) -> Result<()> {
    let (kind, bucket, payload) = match frame {
        Frame::Block(block) => {
            // The bytes follow as they are, since serde would visit them one by one.
            let head = postcard::to_stdvec(block).map_err(broken)?;
            (block.shuffle as u32, block.bucket as u32, [&head[..], &block.bytes].concat())
        }
        Frame::Results(results) => {
            (RESULTS, u32::from(results.has_rejected()), postcard::to_stdvec(results).map_err(broken)?)
        }
        // As JSON, which the driver script can carry in an exception's text, and write itself.
        Frame::Failure(error) => (FAILURE, 0, serde_json::to_vec(error).map_err(broken)?),
        Frame::End => (END, 0, Vec::new()),
    };
    let header = [&kind.to_le_bytes()[..], &bucket.to_le_bytes(), &(payload.len() as u64).to_le_bytes()].concat();
    out.write_all(&header).and_then(|()| out.write_all(&payload)).map_err(broken)
}

/// `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> Result<Option<Frame>> {
    fn field<const N: usize>(input: &mut impl io::Read) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        input.read_exact(&mut bytes).map(|()| bytes).map_err(broken)
    }
    if input.fill_buf().map_err(broken)?.is_empty() {
        return Ok(None);
    }
    let kind = u32::from_le_bytes(field(input)?);
    let _bucket = field::<4>(input)?;
    let mut payload = vec![0; u64::from_le_bytes(field(input)?) as usize];
    input.read_exact(&mut payload).map_err(broken)?;
    Ok(Some(match kind {
        RESULTS => Frame::Results(postcard::from_bytes(&payload).map_err(broken)?),
        FAILURE => Frame::Failure(serde_json::from_slice(&payload).map_err(broken)?),
        END => Frame::End,
        _ => {
            let (mut block, bytes) = postcard::take_from_bytes::<ShuffleBlock>(&payload).map_err(broken)?;
            block.bytes = bytes.into();
            Frame::Block(block)
        }
    }))
}
