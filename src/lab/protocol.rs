//! What the lab and its child process say to each other: a line of JSON, and blocks of bytes.

use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use crate::gpu::Sampler;

/// Followed by the kernel's PTX, its machine code if there is any, and the input.
#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    pub entry: String,
    pub arguments: Vec<Argument>,
    pub block: [usize; 2],
    pub grid: [usize; 2],
    pub shared_bytes: usize,
    pub input: Rows,
    pub output: Rows,
    pub timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    Input,
    Texture(Sampler),
    Output,
    Bits(u64),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rows {
    pub size: [usize; 2],
    pub channels: usize,
    pub pixel_bytes: usize,
    pub pitch: usize,
}

impl Rows {
    pub fn pixel_bytes_in_all(self) -> usize {
        self.size[0] * self.size[1] * self.pixel_bytes
    }
}

/// Followed by the output. An error is a sentence, after which the child is of no more use.
pub type Reply = Result<Run, String>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    pub time: Duration,
    pub faults: Vec<String>,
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
