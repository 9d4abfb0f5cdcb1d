//! The child process: it runs a plan on the card between guard bands, with two fills and several times over, and
//! reports what that shows.

use std::io::{stdin, stdout};
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use super::plan::{Image, Staged};
use super::port::Port;
use super::protocol::{Answer, Question, Reply, receive, send};
use super::traces::{FILLS, Traces};
use crate::cancel::Cancel;
use crate::engine::{Runner, bench};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::ops::Step;

/// The hidden command that makes Diptych this process.
pub const COMMAND: &str = "kernel-worker";

/// Added to the fill of other buffers, so that copying from there does not pass for no write at all.
const OTHER_FILL_OFFSET: u8 = 1;
const REPEATS: usize = 3;
const TIMED_RUNS: usize = 15;
/// A slow kernel is run fewer times.
const PATIENCE: Duration = Duration::from_millis(500);

/// Answers until the parent hangs up.
pub fn serve() {
    let gpu = Gpu::start();
    while let Ok((question, blocks)) = receive::<Question>(&mut stdin().lock()) {
        match gpu.clone().and_then(|gpu| examine(gpu, question, blocks)) {
            Ok((found, blocks)) => answer(&Ok(found), &[&blocks[0], &blocks[1]]),
            Err(error) => answer(&Err(crash(&error)), &[]),
        }
    }
}

fn answer(reply: &Reply, blocks: &[&[u8]]) {
    // If the parent has gone, the next read ends this process.
    let _ = send(&mut stdout().lock(), reply, blocks);
}

fn crash(error: &Error) -> String {
    const CAUSES: [(&str, &str); 7] = [
        (
            "ILLEGAL_ADDRESS",
            "crashed on an address far outside its pictures: check its bounds and its index arithmetic",
        ),
        ("MISALIGNED_ADDRESS", "crashed on a misaligned address: check its pointer casts against the pitch"),
        ("ASSERT", "failed an assertion"),
        ("LAUNCH_FAILED", "crashed, as it does on shared memory out of range"),
        (
            "LAUNCH_TIMEOUT",
            "was stopped by the system, which gives a card with a screen about 2 seconds: use a smaller picture",
        ),
        ("OUT_OF_RESOURCES", "needs too many registers for this block: choose a smaller @block"),
        ("INVALID_VALUE", "cannot be launched with this @block, @grid and @shared"),
    ];
    let text = error.to_string();
    CAUSES.iter().find(|(code, _)| text.contains(code)).map_or(text, |(_, cause)| format!("the kernel {cause}"))
}

/// A running kernel cannot be stopped. This says so, and the parent ends the process.
fn watched(staged: &mut Staged, inputs: &[Vec<u8>], timeout: Duration) -> Result<Duration> {
    let (_finished, watch) = channel::<()>();
    std::thread::spawn(move || {
        if watch.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
            answer(
                &Err(format!(
                    "the kernel was stopped after {} seconds: look for a loop that does not end",
                    timeout.as_secs_f64()
                )),
                &[],
            );
        }
    });
    staged.perform(inputs, &Cancel::default())
}

/// The blocks of the answer are the output's bytes, and a 1 for each unwritten pixel.
fn examine(
    gpu: Gpu,
    Question { plan, timeout, operation }: Question,
    blocks: Vec<Vec<u8>>,
) -> Result<(Answer, [Vec<u8>; 2])> {
    let [ptx, machine_code, inputs @ ..] = &blocks[..] else {
        return Err(Error::Internal("the kernel's process got no kernel".into()));
    };
    let image = Image {
        ptx: &String::from_utf8_lossy(ptx),
        machine_code: Some(&machine_code[..]).filter(|code| !code.is_empty()),
    };
    let output = plan.output()?;
    let input = plan.inputs.first().copied();
    let minds_padding = plan.output_starts_unwritten();
    let mut staged = Staged::new(gpu.clone(), image, plan)?;
    let guard = staged.guard;
    let mut run = |fill: u8| {
        staged.scribble(|buffer| if buffer == output.buffer { fill } else { fill + OTHER_FILL_OFFSET })?;
        watched(&mut staged, inputs, timeout)?;
        staged.fetch(output.buffer)
    };
    let mut traces = Traces::new(output, guard, [run(FILLS[0])?, run(FILLS[1])?]);
    let start = Instant::now();
    for _ in (0..REPEATS).take_while(|repeat| *repeat == 0 || start.elapsed() < PATIENCE) {
        traces.add_repeat(&run(FILLS[0])?);
    }
    let (mut times, start) = (Vec::new(), Instant::now());
    while times.is_empty() || times.len() < TIMED_RUNS && start.elapsed() < PATIENCE {
        times.push(watched(&mut staged, inputs, timeout)?);
    }
    times.sort();
    let reference_time = operation.zip(input).and_then(|(words, port)| {
        let raster = Arc::new(Port { pitch: port.row_bytes(), ..port }.read(&inputs[0]));
        let timings = bench::measure(
            &mut Runner::gpu(gpu),
            &raster,
            &[Step::from_words(&words).ok()?],
            Duration::ZERO,
            &Cancel::default(),
        );
        timings.ok().map(|timings| timings.compute())
    });
    let answer = Answer { time: times[times.len() / 2], reference_time, faults: traces.faults(minds_padding) };
    Ok((answer, [traces.picture().to_vec(), traces.unwritten().into_iter().map(u8::from).collect()]))
}
