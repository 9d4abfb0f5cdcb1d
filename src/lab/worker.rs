//! The child process: it launches a user's kernel between guard bands, with two fills and several
//! times over, and reports what that shows.

use std::io::{stdin, stdout};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use super::protocol::{Argument, Call, Reply, Rows, Run, receive, send};
use crate::compare::counted;
use crate::cuda::{self, Buffer, Gpu, Grid, Kernel};
use crate::error::{Error, Result};

/// The hidden command that makes Diptych this process.
pub const COMMAND: &str = "kernel-worker";

/// A guard band is at least this many rows, so that a block's worth of overrun lands in it.
const GUARD_ROWS: usize = 40;
const GUARD_ALIGNMENT: usize = 1 << 16;
/// The first is what unwritten pixels show. As floats, both are ordinary numbers.
const FILLS: [u8; 2] = [0x00, 0x3e];
/// Added to the fill around the input, so that copying from there does not pass for no write at all.
const INPUT_FILL_OFFSET: u8 = 1;
const REPEATS: usize = 3;
const TIMED_LAUNCHES: usize = 15;
/// A slow kernel is launched fewer times.
const PATIENCE: Duration = Duration::from_millis(500);

/// Answers calls until the parent hangs up.
pub fn serve() {
    let gpu = Gpu::start();
    while let Ok((call, blocks)) = receive::<Call>(&mut stdin().lock()) {
        match gpu.clone().and_then(|gpu| examine(&gpu, &call, &blocks[0], &blocks[1])) {
            Ok((run, output)) => answer(&Ok(run), &output),
            Err(error) => answer(&Err(error.to_string()), &[]),
        }
    }
}

fn answer(reply: &Reply, output: &[u8]) {
    // If the parent has gone, the next read ends this process.
    let _ = send(&mut stdout().lock(), reply, &[output]);
}

/// A picture on the card, with a band of spare memory before it and after it.
struct Guarded {
    buffer: Buffer<u8>,
    rows: Rows,
    guard: usize,
}

impl Guarded {
    fn new(gpu: &Gpu, rows: Rows) -> Result<Self> {
        let guard = (GUARD_ROWS * rows.pitch).next_multiple_of(GUARD_ALIGNMENT);
        Ok(Self { buffer: gpu.buffer(2 * guard + rows.pitch * rows.size[1])?, rows, guard })
    }

    fn address(&self) -> u64 {
        self.buffer.address() + self.guard as u64
    }

    /// Everything but the pixels of `picture` becomes `fill`.
    fn reset(&mut self, fill: u8, picture: &[u8]) -> Result<()> {
        let Rows { size: [width, height], pitch, pixel_bytes, .. } = self.rows;
        let mut bytes = vec![fill; 2 * self.guard + pitch * height];
        for (to, from) in bytes[self.guard..].chunks_mut(pitch).zip(picture.chunks(pitch)) {
            to[..width * pixel_bytes].copy_from_slice(&from[..width * pixel_bytes]);
        }
        self.buffer.write(&bytes)
    }

    fn pixels<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let Rows { size: [width, height], pitch, pixel_bytes, .. } = self.rows;
        bytes[self.guard..].chunks(pitch).take(height).flat_map(move |row| row.chunks(pixel_bytes).take(width))
    }
}

struct Bench<'a> {
    gpu: &'a Gpu,
    call: &'a Call,
    kernel: Kernel,
    input: Guarded,
    output: Guarded,
}

impl Bench<'_> {
    /// The whole output buffer after one launch on freshly filled memory.
    fn run(&mut self, fill: u8, picture: &[u8]) -> Result<Vec<u8>> {
        self.input.reset(fill + INPUT_FILL_OFFSET, picture)?;
        self.output.reset(fill, &[])?;
        self.launch()?;
        self.output.buffer.to_vec()
    }

    fn launch(&self) -> Result<Duration> {
        let (Call { arguments, block, grid, shared_bytes, input, timeout, .. }, mut textures) = (self.call, Vec::new());
        let mut values = Vec::new();
        for argument in arguments {
            values.push(match *argument {
                Argument::Input => self.input.address(),
                Argument::Output => self.output.address(),
                Argument::Bits(bits) => bits,
                Argument::Texture(sampler) => {
                    let texels = cuda::Texels {
                        address: self.input.address(),
                        size: input.size,
                        pitch: input.pitch,
                        channels: input.channels,
                        sample_bytes: input.pixel_bytes / input.channels,
                    };
                    // SAFETY: these rows are `self.input`'s, which outlives `textures`.
                    textures.push_mut(unsafe { self.gpu.texture(texels, sampler) }?).handle()
                }
            });
        }
        let arguments: Vec<_> = values.iter().map(|value| value as &dyn cuda::Argument).collect();
        let (grid, timeout) = (Grid { blocks: *grid, threads: *block, shared_bytes: *shared_bytes }, *timeout);

        // A running kernel cannot be stopped. This says so, and the parent ends the process.
        let (_finished, watch) = channel::<()>();
        std::thread::spawn(move || {
            if watch.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                answer(
                    &Err(format!(
                        "the kernel was stopped after {} s: look for a loop that does not end",
                        timeout.as_secs_f64()
                    )),
                    &[],
                );
            }
        });
        // SAFETY: nothing is known of a user's kernel. This process exists to take the consequences.
        let launched = self.gpu.timed(|| unsafe { self.kernel.launch(grid, &arguments) });
        launched.map(|((), time)| time).map_err(|error| crash(&error))
    }
}

fn crash(error: &Error) -> Error {
    const CAUSES: [(&str, &str); 6] = [
        (
            "ILLEGAL_ADDRESS",
            "crashed on an address far outside its pictures: check its bounds and its index arithmetic",
        ),
        ("MISALIGNED_ADDRESS", "crashed on a misaligned address: check its pointer casts against the pitch"),
        ("ASSERT", "failed an assertion"),
        ("LAUNCH_FAILED", "crashed, as it does on shared memory out of range"),
        ("OUT_OF_RESOURCES", "needs too many registers for this block: choose a smaller @block"),
        ("INVALID_VALUE", "cannot be launched with this @block, @grid and @shared"),
    ];
    let text = error.to_string();
    CAUSES
        .iter()
        .find(|(code, _)| text.contains(code))
        .map_or(error.clone(), |(_, cause)| Error::invalid(format!("the kernel {cause}")))
}

fn examine(gpu: &Gpu, call: &Call, image: &[u8], picture: &[u8]) -> Result<(Run, Vec<u8>)> {
    let (input, output) = (Guarded::new(gpu, call.input)?, Guarded::new(gpu, call.output)?);
    let mut bench = Bench { gpu, call, kernel: gpu.foreign_kernel(image, &call.entry)?, input, output };
    let results = [bench.run(FILLS[0], picture)?, bench.run(FILLS[1], picture)?];

    let (mut varying, start) = (0, Instant::now());
    for _ in (0..REPEATS).take_while(|repeat| *repeat == 0 || start.elapsed() < PATIENCE) {
        let again = bench.run(FILLS[0], picture)?;
        varying = varying.max(
            bench
                .output
                .pixels(&again)
                .zip(bench.output.pixels(&results[0]))
                .filter(|(again, first)| again != first)
                .count(),
        );
    }
    let (mut times, start) = (vec![bench.launch()?], Instant::now());
    while times.len() < TIMED_LAUNCHES && start.elapsed() < PATIENCE {
        times.push(bench.launch()?);
    }
    times.sort();

    let output = &bench.output;
    let faults = [stray_writes(output, &results), unwritten(output, &results), unsteady(output, &results, varying)];
    let run = Run { time: times[times.len() / 2], faults: faults.into_iter().flatten().collect() };
    Ok((run, results[0][output.guard..results[0].len() - output.guard].to_vec()))
}

fn stray_writes(&Guarded { rows, guard, .. }: &Guarded, results: &[Vec<u8>; 2]) -> Option<String> {
    let (end, row_bytes) = (results[0].len() - guard, rows.size[0] * rows.pixel_bytes);
    let touched = |at: &usize| [results[0][*at], results[1][*at]] != FILLS;
    let padding = (guard..end).step_by(rows.pitch).flat_map(|row| row + row_bytes..row + rows.pitch);
    let counts = [
        ((0..guard).filter(touched).count(), "before its start"),
        (padding.filter(touched).count(), "in the padding of its rows"),
        ((end..end + guard).filter(touched).count(), "past its end"),
    ];
    let parts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, place)| format!("{} {place}", counted(*count, "byte")))
        .collect();
    (!parts.is_empty()).then(|| {
        format!("The kernel wrote outside the picture, {}: check its bounds and its pitch.", parts.join(" and "))
    })
}

/// A sample that still holds each run's fill was never written.
fn is_unwritten([first, second]: [&[u8]; 2]) -> bool {
    first.iter().zip(second).any(|(first, second)| [*first, *second] == FILLS)
}

fn unwritten(output: &Guarded, results: &[Vec<u8>; 2]) -> Option<String> {
    let (width, mut count, mut low, mut high) = (output.rows.size[0], 0, [usize::MAX; 2], [0; 2]);
    for (at, _) in output
        .pixels(&results[0])
        .zip(output.pixels(&results[1]))
        .enumerate()
        .filter(|(_, pair)| is_unwritten((*pair).into()))
    {
        count += 1;
        (low, high) =
            ([low[0].min(at % width), low[1].min(at / width)], [high[0].max(at % width), high[1].max(at / width)]);
    }
    let ([left, top], [right, bottom]) = (low, high);
    (count > 0).then(|| {
        format!(
            "The kernel left {} unwritten, wholly or in part, between {left},{top} and {right},{bottom}.",
            counted(count, "pixel")
        )
    })
}

fn unsteady(output: &Guarded, results: &[Vec<u8>; 2], varying: usize) -> Option<String> {
    if varying > 0 {
        return Some(format!(
            "From one run to the next {} changed: look for a missing __syncthreads(), or two threads that write one pixel.",
            counted(varying, "pixel")
        ));
    }
    let pairs = output.pixels(&results[0]).zip(output.pixels(&results[1]));
    let swayed = pairs.filter(|(first, second)| first != second && !is_unwritten([first, second])).count();
    (swayed > 0).then(|| format!("What lies outside the input, or lay in the output before, decides {}: check the bounds of the kernel's reads.", counted(swayed, "pixel")))
}
