//! What the lab and its child process say to each other: a line of JSON, and blocks of bytes.

use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::plan::Plan;

/// Followed by the PTX, the machine code if there is any, and the inputs.
#[derive(Debug, Serialize, Deserialize)]
pub struct Question {
    pub plan: Plan,
    pub timeout: Duration,
    /// One of Diptych's own to time on the same input, as words.
    pub operation: Option<String>,
}

/// An error is a sentence, after which the child is of no more use.
pub type Reply = Result<Answer, String>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Answer {
    pub time: Duration,
    pub reference_time: Option<Duration>,
    pub faults: Vec<Finding>,
}

/// Starts each message, since a kernel's `printf` writes to the same stream.
const MARK: &[u8] = b"\0diptych\0";

pub fn send(stream: &mut impl Write, header: &impl Serialize, blocks: &[&[u8]]) -> io::Result<()> {
    let lengths: Vec<_> = blocks.iter().map(|block| block.len()).collect();
    stream.write_all(&[b"\n".as_slice(), MARK, &serde_json::to_vec(&(header, lengths))?, b"\n"].concat())?;
    blocks.iter().try_for_each(|block| stream.write_all(block))?;
    stream.flush()
}

pub fn receive<Header: DeserializeOwned>(stream: &mut impl BufRead) -> io::Result<(Header, Vec<Vec<u8>>)> {
    let mut line = Vec::new();
    while !line.starts_with(MARK) {
        line.clear();
        if stream.read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let (header, lengths): (Header, Vec<usize>) = serde_json::from_slice(&line[MARK.len()..])?;
    let block = |length| {
        let mut block = vec![0; length];
        Read::read_exact(stream, &mut block).map(|()| block)
    };
    Ok((header, lengths.into_iter().map(block).collect::<io::Result<_>>()?))
}
