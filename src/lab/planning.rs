//! From a script and the roles of its buffers to a plan, and to the account of it that the user gets.

use std::collections::HashSet;

use serde::Serialize;

use super::compiler::Compiled;
use super::device::DeviceCode;
use super::directives::{Directives, GridRule};
use super::host::{Action, Argument, BLOCK_LENGTHS, BLOCK_SIDES, Blob, Launch, Link, Scalar, Script, Setting, Type};
use super::plan::{Buffer, Plan, Step};
use super::planes;
use super::port::Port;
use super::quantity::{Quantity, last_part, names_input};
use super::roles::Roles;
use crate::error::{Error, Result};
use crate::gpu::{LaunchConfig, Sampler, TEXTURE_ALIGNMENT, Texels};
use crate::ptx::SHARED_BYTES;

/// The call that was worked out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The host function that was followed, if any launches a kernel.
    pub entry: Option<String>,
    pub launches: Vec<Launched>,
    /// Each picture's name, size and layout.
    pub inputs: Vec<String>,
    pub output: String,
    /// The first input's and the output's, such as `rgb8`.
    pub layouts: [Option<String>; 2],
    /// Each as the line that would state it, such as `argument radius 1`.
    pub guesses: Vec<String>,
    /// The names of those that had nothing to go by.
    pub blind_guesses: Vec<String>,
    /// The buffer that is meant for the picture, if the source reads it and the compiled kernels do not.
    pub unread_input: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Launched {
    pub kernel: String,
    pub block: [usize; 3],
    pub grid: [usize; 3],
    pub shared_bytes: usize,
    pub arguments: Vec<Passed>,
    /// Such as `blur.cu:40`.
    pub launched_at: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Passed {
    pub name: String,
    pub value: String,
}

/// Such as `16x16`.
pub fn sides_text(sides: [usize; 3]) -> String {
    let count = sides.iter().rposition(|side| *side != 1).unwrap_or(0) + 1;
    sides[..count].iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}

/// A script with what it takes to run it.
#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub script: &'a Script,
    pub setting: Setting<'a>,
    pub code: &'a DeviceCode,
    pub compiled: &'a Compiled,
    /// The program's macros that stand for numbers.
    pub constants: &'a [(String, f64)],
    /// Whether it reads its picture with OpenCV, and leaves the colours in that order.
    pub has_blue_first: bool,
}

impl Planner<'_> {
    fn directives(&self) -> &Directives {
        self.setting.directives
    }

    /// A launch of its own has a thread for each pixel of `size`. A kernel that never looks at `blockIdx.y` gets a row of blocks.
    pub fn config(&self, launch: &Launch, [width, height]: [usize; 2]) -> LaunchConfig {
        let directives = self.directives();
        let guess = self.setting.guess;
        let is_flat = !self.code.says("blockIdx . y") && !self.code.mentions("group_index");
        let usual = if is_flat { [BLOCK_LENGTHS[guess], 1, 1] } else { [BLOCK_SIDES[guess], BLOCK_SIDES[guess], 1] };
        let threads = directives.block.or(launch.block).unwrap_or(usual);
        let work = if is_flat { [width * height, 1, 1] } else { [width, height, 1] };
        let blocks = match (directives.grid, launch.grid.filter(|_| launch.block == Some(threads))) {
            (Some(GridRule::Fixed(grid)), _) | (None, Some(grid)) => grid,
            (Some(GridRule::RoundedDown), _) => [0, 1, 2].map(|axis| (work[axis] / threads[axis].max(1)).max(1)),
            _ => [0, 1, 2].map(|axis| work[axis].div_ceil(threads[axis].max(1))),
        };
        // Where the size is not known, all that there is leaves no doubt.
        let all_left = if self.code.says("extern __shared__") {
            SHARED_BYTES - self.compiled.static_shared_bytes().min(SHARED_BYTES)
        } else {
            0
        };
        LaunchConfig {
            blocks,
            threads,
            shared_bytes: directives.shared_bytes.or(launch.shared_bytes).unwrap_or(all_left),
        }
    }

    /// None if the grid is empty, so that a card would run nothing.
    pub fn launch(&self, launch: &Launch, size: [usize; 2]) -> Result<Option<Step>> {
        if let Some(argument) = launch.arguments.iter().find(|argument| argument.blob.bytes.is_empty()) {
            let name = &argument.name;
            return Err(Error::invalid(format!(
                "what {name} holds cannot be read from the file: if it holds an array, add \"// @fill {name} 1 2 3\" with its numbers"
            )));
        }
        let entry = self.compiled.lowered(&launch.instance)?;
        let config = self.config(launch, size);
        let arguments = launch.arguments.iter().map(|argument| argument.blob.clone()).collect();
        Ok((!config.blocks.contains(&0)).then_some(Step::Launch { entry, config, arguments }))
    }

    /// A variable that no kernel mentions has none.
    pub fn buffer(&self, region: usize, bytes: usize) -> Option<Buffer> {
        let symbol = self.script.regions[region]
            .symbol
            .as_ref()
            .map(|symbol| self.compiled.lowered(&format!("&{symbol}")))
            .transpose()
            .ok()?;
        Some(Buffer { name: self.name_of(region), bytes, symbol })
    }

    /// What the first kernel that takes it calls it.
    pub fn name_of(&self, region: usize) -> String {
        let mut arguments = self.script.launches().flat_map(|launch| &launch.arguments);
        let taken = arguments
            .find(|argument| argument.blob.links.iter().any(|(_, link)| self.script.region_of(*link) == region));
        taken.map(|argument| &argument.name).or(self.script.regions[region].names.first()).cloned().unwrap_or_default()
    }

    /// The numbers that a `@fill` line gives for it.
    pub fn stated_fill(&self, region: usize) -> Option<Blob> {
        let region = &self.script.regions[region];
        let (_, values) = self
            .directives()
            .fills
            .iter()
            .rfind(|(name, _)| region.names.iter().any(|known| last_part(known) == name))?;
        let scalar = region.element.as_ref().and_then(Type::scalar).unwrap_or(Scalar::Float(4));
        Some(Blob { bytes: values.iter().flat_map(|value| scalar.encode(*value)).collect(), links: Vec::new() })
    }

    /// What a texture holds: as the host code says, or else as the kernel's fetches suggest.
    pub fn texel(&self, texture: usize) -> (usize, Scalar) {
        let of_type = |ty: &Type| ty.scalar().map(|scalar| (ty.bytes() / scalar.bytes(), scalar));
        let stated =
            self.directives().layouts[0].map(super::port::Format::from).map(|format| (format.channels, format.scalar));
        let fetched = ["tex2D <", "tex1Dfetch <"].iter().find_map(|call| {
            of_type(&Type::built_in(&self.code.after(call)?.replace("uchar ", "").replace("uint8_t", "uchar1"))?)
        });
        let writes_floats = self
            .script
            .regions
            .iter()
            .any(|region| region.element.as_ref().and_then(Type::scalar).is_some_and(Scalar::is_float));
        let fetched = fetched.map(|(count, scalar)| {
            (count, if scalar.is_float() && !writes_floats { Scalar::Unsigned(1) } else { scalar })
        });
        let (count, scalar) = stated
            .or(self.script.textures[texture].texel.as_ref().and_then(of_type))
            .or(fetched)
            .unwrap_or((1, Scalar::Unsigned(1)));
        // No texture has three channels.
        (count.next_power_of_two(), scalar)
    }

    pub fn texture(&self, texture: usize, size: [usize; 2], pitch: usize, bytes: usize) -> (Texels, Sampler) {
        let known = &self.script.textures[texture];
        let (channels, scalar) = self.texel(texture);
        let fetches_floats = ["tex2D <", "tex1Dfetch <"]
            .iter()
            .filter_map(|call| self.code.after(call))
            .all(|ty| ty.starts_with("float"));
        let usual = Sampler {
            nearest: !fetches_floats,
            in_pixels: !fetches_floats,
            integers: !fetches_floats,
            ..Sampler::default()
        };
        let sampler = self.directives().sampler.or(known.sampler).unwrap_or(usual);
        let texels = Texels {
            address: known.region as u64,
            size: known.size.unwrap_or(size),
            pitch,
            channels,
            sample_bytes: scalar.bytes(),
            is_float: scalar.is_float(),
        };
        let texels = if self.is_linear(texture) {
            Texels { size: [bytes / texels.texel_bytes(), 1], pitch: 0, ..texels }
        } else {
            texels
        };
        (texels, Sampler { integers: sampler.integers && !scalar.is_float(), ..sampler })
    }

    pub fn is_linear(&self, texture: usize) -> bool {
        self.script.textures[texture].is_linear || self.code.mentions("tex1Dfetch") && !self.code.mentions("tex2D")
    }

    /// The textures that kernels get, and the regions that they and the kernels' variables refer to.
    pub fn linked<'s>(&self, actions: impl Iterator<Item = &'s Action>) -> (HashSet<usize>, HashSet<usize>) {
        let blobs = actions.flat_map(|action| match action {
            Action::Launch(launch) => launch.arguments.iter().map(|argument| &argument.blob).collect(),
            Action::Upload((region, _), Some(blob)) if self.buffer(*region, 0).is_some() => vec![blob],
            _ => Vec::new(),
        });
        let links: Vec<_> = blobs.flat_map(|blob| &blob.links).map(|(_, link)| *link).collect();
        let variables = (0..self.script.regions.len()).filter(|&region| self.script.regions[region].symbol.is_some());
        let textures =
            links.iter().filter_map(|link| if let Link::Texture(texture) = link { Some(*texture) } else { None });
        (textures.collect(), links.iter().map(|link| self.script.region_of(*link)).chain(variables).collect())
    }

    /// What the host does besides launching. `bytes` gives a region's size.
    pub fn transfer(&self, action: &Action, bytes: impl Fn(usize) -> usize) -> Option<Step> {
        match action.clone() {
            Action::Upload(at, contents) => Some(Step::Write(at, contents?)),
            Action::Clear { at, value, bytes: given } => {
                Some(Step::Clear { at, value, bytes: given.unwrap_or(bytes(at.0)) })
            }
            Action::Copy { from, to, rows } => {
                Some(Step::Copy { from, to, rows: rows.unwrap_or([bytes(from.0), 1, 0, 0]) })
            }
            Action::Download(_) | Action::Launch(_) => None,
        }
    }

    pub fn plan(&self, roles: &Roles) -> Result<(Plan, Call)> {
        let script = self.script;
        let port = |region: usize| roles.port(self, region);
        let output = script.region_keyed(&roles.output).and_then(port);
        let output = output.ok_or_else(|| Error::invalid("the host code makes no picture at this size"))?;
        let actions = roles.slice(script);
        let (textures, mut regions) = self.linked(actions.iter().copied());
        regions.extend(
            actions.iter().flat_map(|action| {
                if let Action::Copy { from, to, .. } = action { vec![from.0, to.0] } else { vec![] }
            }),
        );
        let bytes = |region: usize| {
            let filled = self
                .stated_fill(region)
                .filter(|_| script.regions[region].symbol.is_none())
                .map(|fill| fill.bytes.len());
            let uploaded = actions.iter().filter_map(|action| {
                if let Action::Upload(at, Some(blob)) = action {
                    Some(blob.bytes.len()).filter(|_| at.0 == region)
                } else {
                    None
                }
            });
            let own = script.regions[region]
                .bytes
                .filter(|_| port(region).is_none() || !roles.overrides(self.directives(), region == output.buffer));
            filled
                .or(own)
                .or(port(region).map(|port| port.bytes()))
                .or(uploaded.max())
                .unwrap_or_else(|| roles.room(&script.regions[region].key, output.size))
        };
        let mut plan = Plan { output: Some(output), ..Plan::default() };
        plan.buffers = (0..script.regions.len())
            .map(|region| self.buffer(region, bytes(region)).filter(|_| regions.contains(&region)))
            .collect();
        plan.textures = (0..script.textures.len())
            .map(|texture| {
                textures.contains(&texture).then(|| {
                    let region = script.textures[texture].region;
                    let (size, pitch) =
                        port(region).map_or((output.size, TEXTURE_ALIGNMENT), |port| (port.size, port.pitch));
                    self.texture(texture, size, script.textures[texture].pitch.unwrap_or(pitch), bytes(region))
                })
            })
            .collect();

        let mut call = Call { entry: script.entry.clone(), ..Call::default() };
        if let Some(planes) = roles.planes(self, 0) {
            let (whole, copies) = planes::join(&mut plan, planes, false);
            (plan.inputs, plan.input_planes, plan.steps) = (vec![whole], planes.into(), copies);
        }
        let (mut missing, mut filled) = (Vec::new(), HashSet::new());
        for (region, is_written) in roles.sources(script, &actions) {
            let own = &script.regions[region];
            let is_uploaded = actions.iter().any(|action| matches!(action, Action::Upload(at, _) if at.0 == region));
            let is_known =
                !actions.iter().any(|action| action.sends_unknown_to(region)) && (is_uploaded || own.is_initialised);
            match port(region) {
                _ if let Some(fill) = self.stated_fill(region) => plan.steps.push(Step::Write((region, 0), fill)),
                Some(port) if plan.input_planes.contains(&port) => {}
                Some(port) if !is_written || is_uploaded || plan.inputs.is_empty() => plan.inputs.push(port),
                _ if is_known => continue,
                // It is summed into. A caller that cannot be seen is trusted to clear it.
                _ if is_written && !own.is_allocated => {
                    plan.steps.push(Step::Clear { at: (region, 0), value: 0, bytes: bytes(region) })
                }
                _ if is_written && !is_uploaded => continue,
                _ => missing.push(self.name_of(region)),
            }
            filled.insert(region);
        }
        if !missing.is_empty() {
            let lines: Vec<_> = missing.iter().map(|name| format!("\"// @fill {name} 1 2 1\"")).collect();
            return Err(Error::invalid(format!(
                "the file does not say what is in {}: add {} with the real numbers, or with \"gaussian 2\" or \"gaussian2d 2\" for them",
                missing.join(" and "),
                lines.join(" and ")
            )));
        }
        let output_planes = roles.planes(self, 1);
        let is_output =
            |region| region == output.buffer || output_planes.iter().flatten().any(|plane| plane.buffer == region);
        for action in &actions {
            match action {
                Action::Launch(launch) => {
                    plan.steps.extend(self.launch(launch, output.size)?);
                    call.launches.push(self.describe(launch, output));
                }
                Action::Upload(at, _) if filled.contains(&at.0) => {}
                Action::Upload((region, 0), None) if is_output(*region) => {
                    plan.steps.push(self.prefill(*region, &plan, bytes(*region)))
                }
                other => plan.steps.extend(self.transfer(other, bytes)),
            }
        }
        if let Some(planes) = output_planes {
            let (whole, copies) = planes::join(&mut plan, planes, true);
            plan.output = Some(whole);
            plan.steps.extend(copies);
        }
        let named = |port: &Port| format!("{}: {port}", plan.name_of(port.buffer));
        call.inputs = plan.inputs.iter().map(named).collect();
        call.output = named(&plan.output()?);
        call.layouts = [plan.inputs.first(), plan.output.as_ref()].map(|port| Some(port?.format.to_string()));
        if plan.inputs.is_empty() {
            call.unread_input = self.unread_input(roles);
        }
        call.guesses = self.guesses(&call, &textures, roles);
        call.blind_guesses =
            script.behind(script.used).filter(|open| open.is_blind).map(|open| open.name.clone()).collect();
        Ok((plan, call))
    }

    /// For an output that the host fills with what cannot be known: the picture if that is where it comes from, or else black.
    fn prefill(&self, output: usize, plan: &Plan, bytes: usize) -> Step {
        // A picture that was joined from planes has no region.
        let source = |buffer: usize| self.script.regions.get(buffer)?.sent_from;
        let mut inputs = plan.inputs.iter().chain(&plan.input_planes).map(|port| port.buffer);
        match inputs.find(|&input| source(input).is_some() && source(input) == source(output)) {
            Some(input) => Step::Copy { from: (input, 0), to: (output, 0), rows: [bytes, 1, 0, 0] },
            None => Step::Clear { at: (output, 0), value: 0, bytes },
        }
    }

    fn unread_input(&self, roles: &Roles) -> Option<String> {
        let script = self.script;
        let launches = roles.narrowed(script).into_iter().filter_map(Action::launch);
        let seems_read = |argument: &&Argument| self.code.says(&format!("{} [", argument.name));
        let links =
            launches.flat_map(|launch| &launch.arguments).filter(seems_read).flat_map(|argument| &argument.blob.links);
        let is_uploaded = |region: usize| script.actions.iter().any(|action| action.sends_unknown_to(region));
        let mut untouched = links
            .map(|(_, link)| script.region_of(*link))
            .filter(|&region| !roles.extents.contains_key(&script.regions[region].key));
        untouched
            .find(|&region| is_uploaded(region) || names_input(&self.name_of(region)))
            .map(|region| self.name_of(region))
    }

    fn describe(&self, launch: &Launch, output: Port) -> Launched {
        let LaunchConfig { blocks, threads, shared_bytes } = self.config(launch, output.size);
        let arguments = launch.arguments.iter().map(|argument| {
            let buffers = argument.blob.links.iter().map(|(_, link)| {
                let name = self.script.regions[self.script.region_of(*link)].names.first().cloned().unwrap_or_default();
                if matches!(link, Link::Texture(_)) { format!("a texture of {name}") } else { name }
            });
            let parts: Vec<_> =
                buffers.chain(argument.numbers.iter().map(|(_, number)| (number.value as f32).to_string())).collect();
            Passed {
                name: argument.name.clone(),
                value: if parts.len() == 1 { parts.concat() } else { format!("{{{}}}", parts.join(", ")) },
            }
        });
        Launched {
            kernel: launch.name.clone(),
            block: threads,
            grid: blocks,
            shared_bytes,
            arguments: arguments.collect(),
            launched_at: launch.place.clone(),
        }
    }

    fn guesses(&self, call: &Call, textures: &HashSet<usize>, roles: &Roles) -> Vec<String> {
        let (script, directives) = (self.script, self.directives());
        let passed = script.launches().flat_map(Launch::numbers);
        let marks = passed.fold(script.used, |marks, (_, number)| marks | number.marks);
        let open = script.behind(marks).filter(|open| open.is_guess);
        let mut guesses: Vec<_> = open
            .map(|open| format!("argument {} {}", open.name, open.spelling.clone().unwrap_or(open.value.to_string())))
            .collect();
        if directives.block.is_none() && script.launches().any(|launch| launch.block.is_none()) {
            guesses.extend(call.launches.first().map(|launch| format!("block {}", sides_text(launch.block))));
        }
        if directives.sampler.is_none() && textures.iter().any(|&texture| script.textures[texture].sampler.is_none()) {
            let fetches_integers = textures.iter().any(|&texture| self.texture(texture, [1; 2], 1, 1).1.integers);
            guesses.push(
                if fetches_integers { "texture nearest pixels integers" } else { "texture linear clamp normalised" }
                    .into(),
            );
        }
        let sizes_output = script.behind(marks).any(|open| open.quantity == Some(Quantity::Width(1)));
        guesses.extend(roles.scale.filter(|_| sizes_output).map(|scale| format!("size {scale}")));
        guesses.dedup();
        guesses
    }
}
