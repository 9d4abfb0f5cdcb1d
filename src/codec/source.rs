//! A file being read.

use std::io::{BufRead, Seek, SeekFrom};

use super::cause::{CUT_SHORT, Coded};
use crate::raster::ensure_memory;

pub trait Source: BufRead + Seek + Send {
    /// How many bytes follow the current position.
    fn remaining(&mut self) -> Coded<u64> {
        let here = self.stream_position()?;
        let end = self.seek(SeekFrom::End(0))?;
        self.seek(SeekFrom::Start(here))?;
        Ok(end.saturating_sub(here))
    }

    /// Allocates only once the file is known to have so many bytes, since a damaged one claims any number.
    fn read_at(&mut self, offset: u64, length: u64) -> Coded<Vec<u8>> {
        if offset.saturating_add(length) > self.seek(SeekFrom::End(0))? {
            return Err(CUT_SHORT.into());
        }
        ensure_memory(length as usize)?;
        let mut bytes = vec![0; length as usize];
        self.seek(SeekFrom::Start(offset))?;
        self.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn read_all(&mut self) -> Coded<Vec<u8>> {
        let length = self.seek(SeekFrom::End(0))?;
        self.read_at(0, length)
    }
}

impl<T: BufRead + Seek + Send> Source for T {}
