//! The simulator, against a card's answers and on kernels with known faults.

mod faults;
mod forms;

use super::{Gpu, LaunchConfig};
use crate::error::Result;

/// A kernel `k(in, out)`. Its body finds its thread's number in `%r9`, the two pointers in `%d8` and `%d9`, and
/// has `tile`, 256 bytes of shared memory.
fn kernel_around(body: &str) -> String {
    format!(
        ".version 7.8\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u64 in, .param .u64 out) {{ \
         .reg .pred %p<10>; .reg .b16 %h<10>; .reg .b32 %r<10>; .reg .b64 %d<10>; .shared .align 8 .b8 tile[256]; \
         ld.param.u64 %d8, [in]; ld.param.u64 %d9, [out]; mov.u32 %r7, %ctaid.x; mov.u32 %r8, %ntid.x; \
         mov.u32 %r9, %tid.x; mad.lo.u32 %r9, %r7, %r8, %r9;\n{body}\nret; }}"
    )
}

/// The line of the PTX on which a body starts.
const FIRST_LINE: u32 = 5;

/// The output has a word for each thread, and starts unwritten.
fn run(gpu: &Gpu, ptx: &str, config: LaunchConfig, input: &[u64]) -> Result<Vec<u64>> {
    let input = gpu.buffer_from(input)?;
    let output = gpu.buffer::<u64>(config.blocks[0] * config.threads[0])?;
    let kernel = gpu.foreign_module(ptx, None)?.kernel("k")?;
    // SAFETY: the kernels that go to a card stay within both buffers, and the simulator checks the others.
    unsafe { kernel.launch(config, &[&input.address(), &output.address()]) }?;
    output.to_vec()
}
