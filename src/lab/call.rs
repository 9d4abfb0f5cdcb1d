//! Working a program's call out: compiling it, surveying it once, and planning it for any picture.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::compiler::{Compiled, Compiler, Target};
use super::device::DeviceCode;
use super::directives::Directives;
use super::host::{self, Extent, Script, Setting};
use super::plan::Plan;
use super::planning::{Call, Planner};
use super::roles::{Roles, Size};
use super::source::Source;
use super::survey::{self, SIDE};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::gpu::TEXTURE_ALIGNMENT;
use crate::ops::Step;
use crate::raster::{Channels, Depth, Shape};

/// What a resize is asked for when nothing says how large its output is. Some can only halve or double.
const GUESSED_SCALES: [f64; 3] = [1.5, 0.5, 2.0];
const MOST_COMPILED: usize = 16;

/// NVRTC, and what it has made lately.
pub struct Workshop {
    pub compiler: Compiler,
    compiled: HashMap<(String, Vec<String>, Target), Arc<Compiled>>,
}

/// What decides a call, besides the picture's size.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub source: &'a Source,
    /// The source's, with the sliders' values.
    pub directives: &'a Directives,
    /// The operation whose result the output is as large as.
    pub like: Option<&'a Step>,
    pub channels: Channels,
    pub guess: usize,
    pub timeout: Duration,
    pub has_card: bool,
}

/// A program whose buffers' roles are known.
pub struct Program<'a> {
    request: Request<'a>,
    roles: Roles,
}

/// For a picture of one size.
pub struct Prepared {
    pub plan: Plan,
    pub call: Call,
    pub compiled: Arc<Compiled>,
}

impl Workshop {
    pub fn new(compiler: Compiler) -> Self {
        Self { compiler, compiled: HashMap::new() }
    }

    fn compile(
        &mut self,
        source: &Source,
        script: &Script,
        roles: &Roles,
        target: Target,
    ) -> Result<(DeviceCode, Arc<Compiled>)> {
        let launches: Vec<_> = roles.narrowed(script).into_iter().filter_map(host::Action::launch).collect();
        let words: Vec<_> = launches
            .iter()
            .flat_map(|launch| launch.instance.split(|next: char| !next.is_alphanumeric() && next != '_'))
            .collect();
        let code = DeviceCode::of(&source.unit, &launches.iter().map(|launch| launch.item).collect::<Vec<_>>(), &words);
        let variables = script
            .regions
            .iter()
            .filter_map(|region| region.symbol.as_ref())
            .filter(|symbol| code.declares_in_memory(symbol));
        let mut names: Vec<_> = launches
            .iter()
            .map(|launch| launch.instance.clone())
            .chain(variables.map(|symbol| format!("&{symbol}")))
            .collect();
        names.sort();
        names.dedup();
        let key = (code.text.clone(), names, target);
        if !self.compiled.contains_key(&key) {
            let with_hint = |error| {
                if let Error::Invalid(log) = error {
                    Error::Invalid(format!("{log}{}", source.missing_headers()))
                } else {
                    error
                }
            };
            let compiled = self.compiler.compile(&key.0, &key.1, target).map_err(with_hint)?;
            if self.compiled.len() == MOST_COMPILED {
                self.compiled.clear();
            }
            self.compiled.insert(key.clone(), Arc::new(compiled));
        }
        Ok((code, self.compiled[&key].clone()))
    }
}

impl Request<'_> {
    fn output_size(&self, [width, height]: [usize; 2], guessed_scale: Option<f64>) -> Result<[usize; 2]> {
        let shape = Shape { width, height, channels: self.channels, depth: Depth::U8 };
        let scaled = |scale: f64, whole: fn(f64) -> f64| {
            [width, height].map(|side| (whole(side as f64 * scale) as usize).max(1))
        };
        // A kernel that halves would overrun an odd side's half that was rounded up.
        let guessed = guessed_scale.map(|scale| scaled(scale, f64::floor));
        let stated = self.directives.size.or(self.directives.scale.map(|scale| scaled(scale, f64::round))).or(guessed);
        let [width, height] =
            stated.map_or_else(|| self.like.map_or(Ok(shape), |step| step.output(shape)).map(Shape::size), Ok)?;
        shape.with_size(width, height).checked().map(Shape::size)
    }

    fn with_planner<T>(
        &self,
        workshop: &mut Workshop,
        pictures: [Extent; 2],
        roles: Option<&Roles>,
        target: Target,
        work: impl FnOnce(Planner, Roles, Arc<Compiled>) -> Result<T>,
    ) -> Result<Option<T>> {
        let unit = &self.source.unit;
        let setting = Setting { directives: self.directives, pictures, guess: self.guess };
        let Some(script) = host::read(unit, setting)? else { return Ok(None) };
        let roles = roles.cloned().unwrap_or_else(|| Roles {
            chosen: self.chosen(&script),
            is_followed: script.entry.is_some(),
            ..Roles::default()
        });
        let (code, compiled) = workshop.compile(self.source, &script, &roles, target)?;
        let reorders = unit
            .tokens
            .iter()
            .any(|token| ["BGR2RGB", "BGRA2RGB", "RGB2BGR", "RGBA2BGR"].iter().any(|code| token.text.contains(code)));
        let has_blue_first = !reorders && unit.tokens.iter().any(|token| token.is("imread") || token.is("Mat"));
        let planner = Planner {
            script: &script,
            setting,
            code: &code,
            compiled: &compiled,
            constants: &unit.constants,
            has_blue_first,
        };
        work(planner, roles, compiled.clone()).map(Some)
    }

    /// The kernel that was asked for, and those that share a small buffer with it, as a histogram's does.
    fn chosen(&self, script: &Script) -> Option<(usize, HashSet<usize>)> {
        let name = self.directives.kernel.as_ref()?;
        let is_it = |launch: &&host::Launch| launch.name.split('<').next() == Some(name);
        let (kernel, earlier): (_, Vec<_>) =
            (script.launches().find(is_it)?, script.launches().take_while(|launch| !is_it(launch)).collect());
        let tables = |launch: &host::Launch| -> HashSet<usize> {
            let regions = launch
                .arguments
                .iter()
                .flat_map(|argument| &argument.blob.links)
                .map(|(_, link)| script.region_of(*link));
            regions.filter(|&region| script.regions[region].bytes.is_some_and(|bytes| bytes < SIDE * SIDE)).collect()
        };
        let (mut needed, mut helpers) = (tables(kernel), HashSet::new());
        for launch in earlier.into_iter().rev() {
            if !tables(launch).is_disjoint(&needed) {
                needed.extend(tables(launch));
                helpers.insert(launch.item);
            }
        }
        Some((kernel.item, helpers))
    }

    fn survey(&self, workshop: &mut Workshop, scale: Option<f64>, cancel: &Cancel) -> Result<Roles> {
        let channels = self.directives.layouts[0].map_or(self.channels, |layout| layout.channels).count();
        let pictures = [[SIDE; 2], self.output_size([SIDE; 2], scale)?].map(|size| survey::extent(size, channels));
        let roles = self.with_planner(workshop, pictures, None, Target::Simulator, |planner, chosen, _| {
            let roles = survey::roles(planner, chosen, self.timeout, self.has_card, cancel)?;
            // The guess holds only if the kernel touched both pictures to their last two rows, and no further.
            let is_exact = |key: &String| {
                let port = planner.script.region_keyed(key).and_then(|region| roles.port(&planner, region));
                port.is_some_and(|port| {
                    (port.bytes().saturating_sub(2 * port.pitch)..=port.bytes()).contains(&roles.extents[key])
                })
            };
            let resizes = matches!(roles.pictures[&roles.output].size, Size::Output | Size::Arguments(_))
                && roles.input.iter().chain([&roles.output]).all(is_exact);
            let is_asked = planner
                .script
                .behind(planner.script.used)
                .any(|open| open.quantity == Some(super::quantity::Quantity::Width(1)));
            Ok((
                Roles { scale, ..roles.clone() },
                resizes && roles.pictures[&roles.output].size.at(&planner) == Some(pictures[1].size),
                is_asked,
            ))
        })?;
        let (roles, resizes, is_asked) = roles.ok_or_else(|| {
            Error::invalid(format!("the host code refuses a picture of {SIDE}×{SIDE}, which the lab tries first: if it takes only one size, state its variables, as with \"// @argument width 512\""))
        })?;
        let is_open = self.directives.size.is_none() && self.directives.scale.is_none() && self.like.is_none();
        match scale {
            None if is_asked && is_open => {
                let mut guessed =
                    GUESSED_SCALES.into_iter().flat_map(|scale| self.survey(workshop, Some(scale), cancel));
                Ok(guessed.next().unwrap_or(roles))
            }
            Some(_) if !resizes => Err(Error::invalid("it is no resize")),
            _ => Ok(roles),
        }
    }
}

impl<'a> Program<'a> {
    pub fn new(workshop: &mut Workshop, request: Request<'a>, cancel: &Cancel) -> Result<Self> {
        Ok(Self { roles: request.survey(workshop, None, cancel)?, request })
    }

    /// The size that the program insists on.
    pub fn fixed_size(&self) -> Option<[usize; 2]> {
        self.roles.fixed_size
    }

    /// None if the host code refuses a picture of this size.
    pub fn prepare(&self, workshop: &mut Workshop, size: [usize; 2], target: Target) -> Result<Option<Prepared>> {
        let (request, roles) = (&self.request, &self.roles);
        let keys = [roles.input.as_ref().unwrap_or(&roles.output), &roles.output];
        let sizes = [size, request.output_size(size, roles.scale)?];
        let row_bytes = [0, 1].map(|side| roles.pictures[keys[side]].format.row_bytes(sizes[side][0]));
        let pictures = [0, 1].map(|side| {
            // The input's pitch may be all that the kernel is told.
            let widest = if side == 0 && roles.pictures[keys[1]].is_padded && request.directives.alignment.is_none() {
                row_bytes[0].max(row_bytes[1])
            } else {
                row_bytes[side]
            };
            // Host code may size its buffers by the pitch or by the width, and tight rows suit both.
            let pitch = widest.next_multiple_of(request.directives.alignment.unwrap_or(if roles.is_followed {
                1
            } else {
                TEXTURE_ALIGNMENT
            }));
            let channels = request.directives.layouts[0].map_or(request.channels, |layout| layout.channels).count();
            Extent { size: sizes[side], channels, pitch, element_bytes: roles.pictures[keys[side]].element_bytes }
        });
        request.with_planner(workshop, pictures, Some(roles), target, |planner, roles, compiled| {
            planner.plan(&roles).map(|(plan, call)| Prepared { plan, call, compiled })
        })
    }
}
