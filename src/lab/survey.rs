//! Finding out the buffers' roles from what the kernels do, by running them once on a small square of noise.
//!
//! On a square whose side every usual block divides, the common faults hide, and so cannot mislead.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::directives::Meaning;
use super::host::{Action, Blob, Extent, Launch, Scalar, Type};
use super::plan::{Plan, Staged, Step};
use super::planes;
use super::planning::Planner;
use super::port::{Format, Port};
use super::quantity::{Quantity, last_part, names_input, names_output};
use super::roles::{Picture, Roles, Size, accesses};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::ptx::{Machine, Survey, Touches};

pub const SIDE: usize = 64;
/// So much wider than a row that padding cannot be taken for pixels.
const PITCH: usize = 4096;
/// Fewer samples than this are a table.
const SMALLEST_PICTURE: usize = SIDE * SIDE / 4;
/// How far from a whole number of channels a buffer's extent may be: a frame may be left out, or a row overrun.
const SLACK: f64 = 0.2;

pub fn extent(size: [usize; 2], channels: usize) -> Extent {
    Extent { size, channels, pitch: PITCH, element_bytes: 1 }
}

/// The sizes that a picture might have, the likeliest first.
fn sizes(planner: &Planner, is_output: bool) -> Vec<Size> {
    let script = planner.script;
    let directives = planner.setting.directives;
    let numbers: Vec<_> = script.launches().flat_map(Launch::numbers).collect();
    let pair = |side: usize| {
        let [width, height] = [Quantity::Width(side), Quantity::Height(side)]
            .map(|wanted| numbers.iter().find(|(name, _)| Quantity::by_name(name) == Some(wanted)));
        width.zip(height)
    };
    let fixed = |side| {
        pair(side)
            .filter(|(width, height)| width.1.marks | height.1.marks == 0)
            .map(|(width, height)| Size::Fixed([width.1.value as usize, height.1.value as usize]))
    };
    let passed = |side| pair(side).map(|(width, height)| Size::Arguments([width.0.clone(), height.0.clone()]));
    let follows_picture =
        script.behind(script.used).any(|open| matches!(open.quantity, Some(Quantity::Width(0) | Quantity::Pixels(0))));
    let by_macro = |wanted| {
        planner
            .constants
            .iter()
            .find(|(name, _)| Quantity::by_name(name) == Some(wanted))
            .map(|(_, value)| *value as usize)
    };
    let by_macros = |side| {
        by_macro(Quantity::Width(side)).zip(by_macro(Quantity::Height(side))).map(|size| Size::Fixed(size.into()))
    };
    // A grid is rounded up, and the kernel is told where to stop.
    let bounded = |threads: usize, block: usize| {
        let told = numbers.iter().filter(|(_, number)| number.marks == 0).map(|(_, number)| number.value as usize);
        told.filter(|told| threads > block && (threads - block + 1..=threads).contains(told)).max().unwrap_or(threads)
    };
    let covered = |launch: &Launch| {
        launch
            .grid
            .zip(launch.block)
            .filter(|_| launch.marks == 0)
            .map(|(grid, block)| Size::Fixed([0, 1].map(|axis| bounded(grid[axis] * block[axis], block[axis]))))
    };
    let own =
        [fixed(0), by_macros(0), script.launches().find_map(covered)].map(|size| size.filter(|_| !follows_picture));
    let [input, output] = planner.setting.pictures.map(|picture| picture.size);
    let stated = (directives.size.is_some() || directives.scale.is_some()).then_some(Size::Output);
    let outputs = [stated, passed(1), by_macros(1), fixed(0), (input != output).then_some(Size::Output)]
        .map(|size| size.filter(|_| is_output));
    let scaled = [0.5, 2.0, 0.25, 3.0, 4.0].map(|scale| is_output.then_some(Size::Input(scale)));
    outputs
        .into_iter()
        .chain(own)
        .chain([Some(Size::Input(1.0)), passed(0)])
        .chain(scaled)
        .flatten()
        .filter(|size| size.at(planner).is_some())
        .collect()
}

/// Small positive numbers, which are harmless as indices, weights and divisors.
fn noise(scalar: Scalar, bytes: usize) -> Vec<u8> {
    let period: Vec<_> = (1..=4099_u32)
        .flat_map(|at| scalar.encode(f64::from((at * at).wrapping_mul(0x9e37_79b9) >> 25) + 1.0))
        .collect();
    let mut noise = period.repeat(bytes.div_ceil(period.len()));
    noise.truncate(bytes);
    noise
}

struct Surveyor<'a> {
    planner: Planner<'a>,
    roles: Roles,
    /// Over all launches, by region.
    touches: HashMap<usize, Touches>,
}

/// `may_assume` lets names decide where the simulator cannot run the kernels, for a card that can.
pub fn roles(planner: Planner, chosen: Roles, timeout: Duration, may_assume: bool, cancel: &Cancel) -> Result<Roles> {
    let mut surveyor = Surveyor { planner, roles: chosen, touches: HashMap::new() };
    let actions = surveyor.roles.narrowed(planner.script);
    let mut launches: Vec<&Launch> = Vec::new();
    for action in &actions {
        if let Action::Launch(launch) = action
            && !launches.contains(&launch)
            && !planner.config(launch, [SIDE; 2]).blocks.contains(&0)
        {
            launches.push(launch);
        }
    }
    let plan = surveyor.plan(&actions, &launches)?;
    let mut machine = Machine::surveying();
    machine.limits.timeout = Some(timeout);
    let ran = Staged::new(Gpu::simulator(machine), planner.compiled.image(), plan)
        .and_then(|mut staged| staged.perform(&[], cancel).map(|_| staged));
    let staged = match ran {
        Err(Error::Invalid(_)) if may_assume => None,
        other => Some(other?),
    };
    let surveys = staged.as_ref().and_then(|staged| staged.gpu.machine()?.surveys.take());
    for (index, launch) in launches.into_iter().enumerate() {
        match surveys.as_ref().and_then(|surveys| surveys.get(index)).zip(staged.as_ref()) {
            Some((survey, staged)) => surveyor.note(launch, survey, &staged.addresses),
            None => surveyor.assume(launch),
        }
    }
    surveyor.conclude(&actions)?;
    staged.map_or(Ok(()), |staged| surveyor.look_at_values(&staged))?;
    Ok(surveyor.roles)
}

impl Surveyor<'_> {
    /// Every buffer is ample, and full of noise unless the host code fills it.
    fn plan(&self, actions: &[&Action], launches: &[&Launch]) -> Result<Plan> {
        let (planner, script) = (&self.planner, self.planner.script);
        let all_sizes: Vec<_> = sizes(planner, true)
            .iter()
            .filter(|size| !matches!(size, Size::Input(_)))
            .filter_map(|size| size.at(planner))
            .collect();
        let ample = all_sizes
            .iter()
            .map(|[width, height]| (16 * width).max(PITCH) * height)
            .max()
            .unwrap_or(0)
            .max(4 * PITCH * SIDE);
        let bytes = |region: usize| {
            script.regions[region]
                .bytes
                .filter(|_| script.regions[region].symbol.is_some())
                .unwrap_or(if script.regions[region].symbol.is_some() { 8 } else { ample })
        };
        let (textures, regions) = planner.linked(actions.iter().copied());
        let mut plan = Plan::default();
        for (region, own) in script.regions.iter().enumerate() {
            let texel = textures
                .iter()
                .find(|&&texture| script.textures[texture].region == region)
                .map(|&texture| planner.texel(texture).1);
            let scalar = texel.or(own.element.as_ref().and_then(Type::scalar)).unwrap_or(Scalar::Unsigned(1));
            plan.buffers.push(planner.buffer(region, bytes(region)).filter(|_| regions.contains(&region)));
            if plan.buffers[region].is_some() && !own.is_initialised {
                plan.steps
                    .push(Step::Write((region, 0), Blob { bytes: noise(scalar, bytes(region)), links: Vec::new() }));
            }
        }
        plan.textures = (0..script.textures.len())
            .map(|index| {
                let texture = &script.textures[index];
                textures.contains(&index).then(|| {
                    planner.texture(
                        index,
                        planner.setting.pictures[0].size,
                        texture.pitch.unwrap_or(PITCH),
                        bytes(texture.region),
                    )
                })
            })
            .collect();
        let mut launches = launches.iter().peekable();
        for action in actions {
            match action {
                Action::Launch(launch) if launches.next_if(|next| **next == launch).is_some() => {
                    plan.steps.extend(planner.launch(launch, planner.setting.pictures[1].size)?)
                }
                // A picture that the host makes up is mostly flat, and would hide what the kernel does.
                Action::Upload(_, Some(blob)) if blob.bytes.len() >= SIDE * SIDE => {}
                Action::Clear { .. } => {}
                other => plan.steps.extend(planner.transfer(other, bytes)),
            }
        }
        Ok(plan)
    }

    fn note(&mut self, launch: &Launch, survey: &Survey, addresses: &[u64]) {
        for (region, access) in accesses(self.planner.script, launch) {
            let Some(touches) = survey.get(&addresses[region]) else { continue };
            let all = self.touches.entry(region).or_default();
            for (set, all, own) in [
                (&mut self.roles.reads, &mut all.readers, &touches.readers),
                (&mut self.roles.writes, &mut all.writers, &touches.writers),
            ] {
                set.extend((!own.is_empty()).then(|| (launch.item, access.clone())));
                all.resize(all.len().max(own.len()), 0);
                all.iter_mut().zip(own).filter(|(first, _)| **first == 0).for_each(|(first, own)| *first = *own);
            }
        }
    }

    /// The pointer that is named like an output is written, or else the last. The others are read.
    fn assume(&mut self, launch: &Launch) {
        let script = self.planner.script;
        let linked: Vec<_> = launch
            .arguments
            .iter()
            .flat_map(|argument| &argument.blob.links)
            .map(|(_, link)| script.region_of(*link))
            .collect();
        let output = linked.iter().max_by_key(|&&region| {
            (names_output(&self.planner.name_of(region)), !names_input(&self.planner.name_of(region)))
        });
        let touches = linked.iter().map(|&region| {
            let all = vec![1; SIDE * SIDE * script.regions[region].element.as_ref().map_or(1, Type::bytes)];
            let touches = if output == Some(&region) {
                Touches { readers: Vec::new(), writers: all }
            } else {
                Touches { readers: all, writers: Vec::new() }
            };
            (region as u64, touches)
        });
        self.note(launch, &touches.collect(), &Vec::from_iter(0..script.regions.len() as u64));
    }

    fn stated_side(&self, region: usize) -> Option<usize> {
        let mut meanings = self.planner.script.regions[region]
            .names
            .iter()
            .filter_map(|name| self.planner.setting.directives.meaning(last_part(name)));
        meanings.find_map(|meaning| if let Meaning::Buffer(side) = meaning { Some(*side) } else { None })
    }

    fn conclude(&mut self, actions: &[&Action]) -> Result<()> {
        let (planner, script) = (self.planner, self.planner.script);
        let key = |region: usize| script.regions[region].key.clone();
        // What is copied from a picture or to one is a picture too.
        for action in actions.iter().chain(actions.iter().rev()) {
            if let Action::Copy { from, to, .. } = action {
                for (known, other) in [(from.0, to.0), (to.0, from.0)] {
                    self.touches
                        .get(&known)
                        .cloned()
                        .into_iter()
                        .for_each(|touches| _ = self.touches.entry(other).or_insert(touches));
                }
            }
        }
        self.roles.extents = self
            .touches
            .iter()
            .map(|(region, touches)| (key(*region), touches.readers.len().max(touches.writers.len())))
            .collect();
        let written: Vec<_> = actions
            .iter()
            .filter(|action| matches!(action, Action::Launch(_) | Action::Copy { .. }))
            .flat_map(|action| self.roles.traffic(script, action)[1].clone().into_iter().rev())
            .filter(|region| script.regions[*region].symbol.is_none() && self.touches.contains_key(region))
            .collect();
        let pictures: HashSet<_> = self.touches.keys().copied().filter(|&region| self.is_picture(region)).collect();
        let downloaded = |region: &usize| {
            actions.iter().rposition(|action| matches!(action, Action::Download(other) if other == region))
        };
        let output = written
            .iter()
            .copied()
            .max_by_key(|region| (self.stated_side(*region) == Some(1), pictures.contains(region), downloaded(region)));
        let output = output.ok_or_else(|| Error::invalid("the kernel writes to none of its buffers"))?;
        self.roles.output = key(output);
        self.roles.planes[1] = self.planes(output, &written, 1);
        let sources = self.roles.sources(script, &self.roles.slice(script));
        let read: Vec<_> =
            sources.iter().map(|(region, _)| *region).filter(|region| pictures.contains(region)).collect();
        let input = read.iter().copied().min_by_key(|region| self.stated_side(*region) != Some(0));
        self.roles.input = input.map(key);
        self.roles.planes[0] = input.and_then(|input| self.planes(input, &read, 0));
        let input_picture = input.map(|region| self.picture(region, 0, None));
        for region in pictures.into_iter().chain([output]) {
            let is_source = sources.iter().any(|(source, _)| *source == region);
            let picture =
                self.picture(region, usize::from(!is_source), input_picture.as_ref().map(|picture| picture.format));
            self.roles.pictures.insert(key(region), picture);
        }
        let fixed = |picture: &Picture| if let Size::Fixed(size) = picture.size { Some(size) } else { None };
        self.roles.fixed_size = input_picture
            .as_ref()
            .and_then(fixed)
            .filter(|size| *size != planner.setting.pictures[0].size || script.used == 0);
        Ok(())
    }

    /// The keys of three like pictures among `regions` that are named for the colours. One of them is `member`.
    fn planes(&self, member: usize, regions: &[usize], side: usize) -> Option<[String; 3]> {
        let script = self.planner.script;
        let is_stated = self.planner.setting.directives.layouts[side].is_some() || self.stated_side(member).is_some();
        let planes = planes::around(script, member, regions).filter(|_| !is_stated)?;
        let own = self.picture(member, side, None);
        let is_like = |&region: &usize| {
            let other = self.picture(region, side, None);
            self.is_picture(region) && other.format == own.format && other.size == own.size
        };
        (own.format.channels == 1 && planes.iter().all(is_like))
            .then(|| planes.map(|region| script.regions[region].key.clone()))
    }

    fn is_picture(&self, region: usize) -> bool {
        let own = &self.planner.script.regions[region];
        let sample_bytes = own.element.as_ref().and_then(Type::scalar).map_or(1, Scalar::bytes);
        let smallest = sizes(&self.planner, true)
            .iter()
            .filter_map(|size| size.at(&self.planner).filter(|_| matches!(size, Size::Fixed(_))))
            .map(|[width, height]| width * height / 2)
            .min();
        let is_large =
            self.roles.extents[&own.key] >= smallest.unwrap_or(usize::MAX).min(SMALLEST_PICTURE) * sample_bytes;
        own.symbol.is_none()
            && self.planner.stated_fill(region).is_none()
            && (is_large || self.is_barely_read(region) || self.stated_side(region).is_some())
    }

    /// A picture by its allocation and its upload, though the kernel looks at little of it.
    fn is_barely_read(&self, region: usize) -> bool {
        let (own, touches) = (&self.planner.script.regions[region], &self.touches[&region]);
        let is_whole = own.is_picture_sized && own.bytes.is_some_and(|bytes| bytes.is_multiple_of(SIDE * SIDE));
        is_whole && own.sent_from.is_some() && touches.writers.is_empty() && touches.readers.len() < SMALLEST_PICTURE
    }

    /// The size and layout that fit what was touched. `side` is 1 for what a kernel makes.
    fn picture(&self, region: usize, side: usize, input: Option<Format>) -> Picture {
        let (planner, script, directives) = (&self.planner, self.planner.script, self.planner.setting.directives);
        let own = &script.regions[region];
        let touches = &self.touches[&region];
        let threads = if touches.writers.len() > touches.readers.len() { &touches.writers } else { &touches.readers };
        let texture =
            (0..script.textures.len()).rfind(|&texture| script.textures[texture].region == region && side == 0);
        let element =
            own.element.as_ref().and_then(|ty| ty.scalar().map(|scalar| (ty.bytes() / scalar.bytes(), scalar)));
        let packs = [">> 8", ">> 16", "<< 8", "<< 16", "<< 24"]
            .iter()
            .any(|shift| planner.code.says(&shift.replacen(">>", "> >", 1).replacen("<<", "< <", 1)));
        let (known_channels, scalar) =
            match texture.map(|texture| planner.texel(texture)).or(element).unwrap_or((1, Scalar::Unsigned(1))) {
                (1, Scalar::Unsigned(4) | Scalar::Signed(4)) if packs && self.is_picture(region) => {
                    (Some(4), Scalar::Unsigned(1))
                }
                (count, Scalar::Signed(1) | Scalar::Bool) => {
                    (Some(count).filter(|count| *count > 1), Scalar::Unsigned(1))
                }
                (count, scalar) => (Some(count.min(4)).filter(|count| *count > 1 || texture.is_some()), scalar),
            };

        let pitch = own.pitch.or(texture.and_then(|texture| script.textures[texture].pitch)).unwrap_or(PITCH);
        let row_end = threads
            .chunks(pitch)
            .filter_map(|row| row.iter().rposition(|thread| *thread != 0))
            .max()
            .map_or(0, |last| last + 1);
        let has_gaps = threads.len() > 2 * pitch && (2 * row_end <= pitch || own.pitch.is_some());
        // A thread too many may overrun the allocation a little.
        let end = own.bytes.filter(|bytes| 2 * threads.len() < 3 * bytes).unwrap_or(usize::MAX).min(threads.len());
        let end = own.bytes.filter(|_| self.is_barely_read(region)).unwrap_or(end);
        let samples = if has_gaps { row_end * threads.len().div_ceil(pitch) } else { end } / scalar.bytes();
        let depth = |size: &Size| {
            size.at(planner).map_or(0.0, |[width, height]| {
                match has_gaps && threads.len().div_ceil(pitch).abs_diff(height) < height / 3 {
                    true => (row_end / scalar.bytes()) as f64 / width as f64,
                    false => samples as f64 / (width * height) as f64,
                }
            })
        };
        let alike = |distance: usize, step: usize| {
            let pairs = (0..threads.len().saturating_sub(distance)).step_by(step).filter(|&at| threads[at] != 0);
            10 * pairs.clone().filter(|&at| threads[at] == threads[at + distance]).count() > 9 * pairs.count()
        };
        // Four samples for each of a grey picture's are an enlargement, unless one thread writes all four in a row.
        let enlarges = input.is_some_and(|input| input.channels == 1)
            && side == 1
            && !alike(3 * scalar.bytes(), 4 * scalar.bytes());
        let most_channels = if enlarges { 3 } else { 4 };
        let fits = |size: &&Size| match (size, known_channels) {
            (Size::Input(scale), _) if *scale != 1.0 => {
                input.is_some_and(|input| depth(size) == known_channels.unwrap_or(input.channels) as f64)
            }
            (_, Some(channels)) => (depth(size) / channels as f64 - 1.0).abs() <= SLACK,
            (_, None) => (1..=most_channels).any(|channels| (depth(size) - f64::from(channels)).abs() <= SLACK),
        };
        let sizes = sizes(planner, side == 1);
        let of_texture = texture
            .and_then(|texture| script.textures[texture].size)
            .map(|size| if size == planner.setting.pictures[0].size { Size::Input(1.0) } else { Size::Fixed(size) });
        let size = match self.is_picture(region) {
            true => of_texture.or(sizes.iter().find(fits).or(sizes.first()).cloned()).unwrap_or(Size::Input(1.0)),
            false => Size::Fixed([(samples / known_channels.unwrap_or(1)).clamp(1, 0xffff), 1]),
        };
        let channels = known_channels.unwrap_or(match depth(&size) {
            ..1.75 => 1,
            ..2.1 => 2,
            ..3.4 => 3,
            _ => 4,
        });

        let plane = size
            .at(planner)
            .map_or(0, |[width, height]| height * if has_gaps { pitch } else { width * scalar.bytes() });
        let is_planar = channels > 1
            && known_channels.is_none()
            && alike(plane, 1)
            && !alike(scalar.bytes(), channels * scalar.bytes());
        let names_blue_first = matches!(&own.element, Some(Type::Record(record)) if record.fields.first().is_some_and(|field| field.0.to_lowercase().starts_with('b')));
        let blue_first = channels > 2 && (names_blue_first || planner.has_blue_first && !is_planar);
        let found = Format {
            channels,
            scalar,
            blue_first,
            is_planar,
            in_levels: !scalar.is_float() && !matches!(scalar, Scalar::Unsigned(1 | 2)),
        };

        let is_output = own.key == self.roles.output;
        let like_input = directives.layouts[0]
            .filter(|_| !is_output || input.is_some_and(|input| input.scalar == scalar && input.channels == channels));
        let stated = directives.layouts[usize::from(is_output)]
            .or(like_input)
            .filter(|_| side == 0 || is_output)
            .map(Format::from);
        let format = stated.map_or(found, |stated| Format {
            channels: if texture.is_some() { stated.channels.next_power_of_two() } else { stated.channels },
            ..stated
        });
        // A kernel that is told its output's pitch is held to it.
        let is_told = |wanted: usize| {
            script.entry.is_none()
                && script
                    .behind(script.used)
                    .any(|open| open.quantity == Some(Quantity::Pitch(wanted)) && !names_input(&open.name))
        };
        Picture {
            format,
            size,
            element_bytes: own.element.as_ref().map_or(1, Type::bytes).max(1),
            is_padded: has_gaps || directives.alignment.is_some() || is_output && (is_told(1) || is_told(0)),
        }
    }

    /// What only the values show: an output turned on its side, and floats that run to 255.
    fn look_at_values(&mut self, staged: &Staged) -> Result<()> {
        let (planner, script) = (self.planner, self.planner.script);
        let port = |key: &String| script.region_keyed(key).and_then(|region| self.roles.port(&planner, region));
        let (Some(input), Some(output)) = (self.roles.input.as_ref().and_then(port), port(&self.roles.output)) else {
            return Ok(());
        };
        let read = |port: Port| staged.fetch(port.buffer).map(|bytes| port.read(&bytes));
        let (before, after) = (read(input)?, read(output)?);
        let is_turned = [input.size, output.size] == [[SIDE; 2]; 2]
            && input.buffer != output.buffer
            && [[false, false], [true, false], [false, true]].iter().any(|flips| {
                let flipped = |at: usize, axis: usize| if flips[axis] { SIDE - 1 - at } else { at };
                output.pixels().all(|[x, y]| after.value(x, y, 0) == before.value(flipped(y, 0), flipped(x, 1), 0))
            });
        let is_whole = |port: &Port| !port.format.scalar.is_float();
        let is_bright = output.pixels().any(|[x, y]| after.value(x, y, 0).abs() > 8.0);
        let scales = ["* 255", "255 *", "255.0f *", "255.f *", "255.0 *"].iter().any(|words| planner.code.says(words));
        let stated = planner.setting.directives.layouts.map(|layout| layout.is_some());
        for (key, picture) in &mut self.roles.pictures {
            if *key == self.roles.output || self.roles.planes[1].iter().any(|planes| planes.contains(key)) {
                picture.size =
                    if is_turned && picture.size == Size::Input(1.0) { Size::Turned } else { picture.size.clone() };
                picture.format.in_levels |= !stated[1] && !is_whole(&output) && is_whole(&input) && is_bright;
            } else if picture.format.scalar.is_float() {
                picture.format.in_levels |= !stated[0] && is_whole(&output) && !scales;
            }
        }
        Ok(())
    }
}
