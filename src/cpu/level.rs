//! Which vector instructions the processor has, and compiling code for each set of them.

use std::sync::LazyLock;

use crate::error::{Error, Result};

const CAP: &str = "DIPTYCH_SIMD";
/// What the cap may be, from the narrowest.
const CAPS: [&str; 6] = ["sse2", "sse4.2", "neon", "avx2", "avx512bw", "avx512"];

static IN_USE: LazyLock<(&str, Level)> = LazyLock::new(|| capped(simd_levels(), simd_cap().ok().flatten()));

/// The place in `CAPS` of the level that the user allows at most.
pub fn simd_cap() -> Result<Option<usize>> {
    let Some(text) = std::env::var_os(CAP).filter(|text| !text.is_empty()) else { return Ok(None) };
    let text = text.to_string_lossy();
    let unknown = || Error::invalid(format!("{CAP} must be one of {}, and not {text}", CAPS.join(", ")));
    rank(&text).map(Some).ok_or_else(unknown)
}

fn rank(name: &str) -> Option<usize> {
    let name = name.trim().replace('-', "");
    CAPS.iter().position(|cap| cap.eq_ignore_ascii_case(&name))
}

fn capped(levels: Vec<(&'static str, Level)>, cap: Option<usize>) -> (&'static str, Level) {
    *levels.iter().rfind(|(name, _)| cap.is_none() || rank(name) <= cap).unwrap_or(&levels[0])
}

#[derive(Clone, Copy)]
pub struct Level {
    pub portable: fearless_simd::Level,
    /// For the filters' inner loops, where `portable` stops at AVX2.
    #[cfg(target_arch = "x86_64")]
    pub avx512bw: Option<Avx512Bw>,
}

impl Level {
    /// The best that the processor has and `DIPTYCH_SIMD` allows.
    pub fn best() -> Self {
        IN_USE.1
    }

    pub fn name_of_best() -> &'static str {
        IN_USE.0
    }

    /// With vectors of at most 256 bits, for work that would leave wider ones mostly empty.
    pub fn narrowed(self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(token) = self.portable.as_avx2() {
            return Self { portable: fearless_simd::Level::Avx2(token), avx512bw: None };
        }
        self
    }
}

/// Evaluates an expression compiled for a SIMD level: `simd!(job.simd, token => work(token))`.
/// Only what is inlined into it gets the level's instructions, so hot functions under it are
/// `#[inline(always)]`. Each use is compiled once per level.
macro_rules! simd {
    ($level:expr, $token:pat => $body:expr) => {
        fearless_simd::dispatch!($level.portable, $token => $body)
    };
}
pub(crate) use simd;

/// Every level that this processor can run, the best last.
#[cfg(target_arch = "x86_64")]
pub fn simd_levels() -> Vec<(&'static str, Level)> {
    use fearless_simd::Level::{Avx2, Avx512, Sse2, Sse4_2};
    let (best, avx512bw) = (fearless_simd::Level::new(), Avx512Bw::detect());
    let levels = [
        ("SSE2", best.as_sse2().map(Sse2), None),
        ("SSE4.2", best.as_sse4_2().map(Sse4_2), None),
        ("AVX2", best.as_avx2().map(Avx2), None),
        ("AVX-512BW", avx512bw.and(best.as_avx2()).map(Avx2), avx512bw),
        ("AVX-512", best.as_avx512().map(Avx512), None),
    ];
    levels
        .into_iter()
        .filter_map(|(name, portable, avx512bw)| Some((name, Level { portable: portable?, avx512bw })))
        .collect()
}

#[cfg(not(target_arch = "x86_64"))]
pub fn simd_levels() -> Vec<(&'static str, Level)> {
    vec![(
        if cfg!(target_arch = "aarch64") { "NEON" } else { "portable code" },
        Level { portable: fearless_simd::Level::new() },
    )]
}

/// Proof that the processor has 512-bit floats and words. Skylake and Cascade Lake Xeons do, but lack the byte
/// shuffles that fearless_simd's AVX-512 level asks for.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub struct Avx512Bw(());

#[cfg(target_arch = "x86_64")]
impl Avx512Bw {
    fn detect() -> Option<Self> {
        is_x86_feature_detected!("avx512bw").then_some(Self(()))
    }

    /// Runs `work`, which gets these instructions if it is inlined.
    #[inline(always)]
    pub fn vectorise<R>(self, work: impl FnOnce(Self) -> R) -> R {
        #[target_feature(enable = "avx512bw")]
        fn enabled<R>(token: Avx512Bw, work: impl FnOnce(Avx512Bw) -> R) -> R {
            work(token)
        }
        // SAFETY: only `detect` makes a token.
        unsafe { enabled(self, work) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_takes_the_best_level_within_it() {
        let chosen =
            |cap: &str| capped(["SSE2", "AVX2", "AVX-512BW"].map(|name| (name, Level::best())).into(), rank(cap)).0;
        assert_eq!(["avx2", "AVX-512", "sse4.2", ""].map(chosen), ["AVX2", "AVX-512BW", "SSE2", "AVX-512BW"]);
    }
}
