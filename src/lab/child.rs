//! The child process, from the parent's side. One illegal address ends CUDA for a whole process, so
//! a user's kernel never runs in ours.

use std::io::{self, BufReader};
use std::path::PathBuf;
use std::process::{self, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use super::protocol::{Answer, Question, Reply, receive, send};
use super::worker;
use crate::cancel::Cancel;
use crate::error::{Error, Result};

const CANCEL_POLL: Duration = Duration::from_millis(20);

/// Dropping it ends the process.
pub struct Child {
    process: process::Child,
    calls: ChildStdin,
    replies: Receiver<(Reply, Vec<Vec<u8>>)>,
}

impl Child {
    pub fn spawn(device: usize) -> Result<Self> {
        let failed = |cause| Error::Internal(format!("cannot start the process that runs kernels: {cause}"));
        let mut command = super::process::command(program().map_err(failed)?);
        command.args([worker::COMMAND, "--gpu", &device.to_string()]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().map_err(failed)?;
        let (calls, output) =
            process.stdin.take().zip(process.stdout.take()).ok_or_else(|| failed(io::ErrorKind::BrokenPipe.into()))?;
        let (sender, replies) = channel();
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            while receive(&mut output).is_ok_and(|reply| sender.send(reply).is_ok()) {}
        });
        Ok(Self { process, calls, replies })
    }

    /// After an error, drop the child.
    pub fn ask(&mut self, question: &Question, blocks: &[&[u8]], cancel: &Cancel) -> Result<(Answer, Vec<Vec<u8>>)> {
        let ended = || Error::invalid("the kernel's process ended without an answer");
        send(&mut self.calls, question, blocks).map_err(|_| ended())?;
        loop {
            cancel.check()?;
            match self.replies.recv_timeout(CANCEL_POLL) {
                Ok((reply, blocks)) => return Ok((reply.map_err(Error::Invalid)?, blocks)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(ended()),
            }
        }
    }
}

/// Diptych itself. A test's own executable is not, and lies a folder below it.
fn program() -> io::Result<PathBuf> {
    let own = std::env::current_exe()?;
    Ok(if cfg!(test) { own.with_file_name("..").join(format!("diptych{}", std::env::consts::EXE_SUFFIX)) } else { own })
}

impl Drop for Child {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
