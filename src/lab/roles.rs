//! What each buffer is to the kernels, in terms that hold at any size of picture.

use std::collections::{HashMap, HashSet};

use super::directives::Directives;
use super::host::{Action, Launch, Script};
use super::planning::Planner;
use super::port::{Format, Port};
use super::quantity::Quantity;
use crate::gpu::TEXTURE_ALIGNMENT;

/// Regions go by their keys.
#[derive(Clone, Default)]
pub struct Roles {
    pub pictures: HashMap<String, Picture>,
    pub output: String,
    /// The first picture that is read.
    pub input: Option<String>,
    /// The input's and the output's red, green and blue, where each has a region of its own.
    pub planes: [Option<[String; 3]>; 2],
    /// Pairs of a kernel's item and the place of a link among its arguments, or a variable's key.
    pub reads: HashSet<(usize, Access)>,
    pub writes: HashSet<(usize, Access)>,
    /// With one kernel chosen, those others that prepare its tables.
    pub chosen: Option<(usize, HashSet<usize>)>,
    /// The output's size over the input's, where the file leaves that open.
    pub scale: Option<f64>,
    /// Whether the launch is the program's own.
    pub is_followed: bool,
    /// The size that the program insists on.
    pub fixed_size: Option<[usize; 2]>,
    /// How many bytes of each region the survey saw touched.
    pub extents: HashMap<String, usize>,
}

/// How a kernel comes by a region.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Link(usize),
    Otherwise(String),
}

#[derive(Clone)]
pub struct Picture {
    pub format: Format,
    pub size: Size,
    pub is_padded: bool,
    /// Of what its pointer points to.
    pub element_bytes: usize,
}

/// Where a picture's size comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Size {
    /// The input's, times this.
    Input(f64),
    Turned,
    Output,
    /// Two numbers that a kernel gets, by name.
    Arguments([String; 2]),
    Fixed([usize; 2]),
}

impl Size {
    pub fn at(&self, planner: &Planner) -> Option<[usize; 2]> {
        let [input, output] = planner.setting.pictures.map(|picture| picture.size);
        let passed = |name: &String| {
            let mut numbers = planner.script.launches().flat_map(Launch::numbers);
            numbers.find(|(known, _)| known == name).map(|(_, number)| number.value as usize)
        };
        let size = match self {
            Self::Input(scale) => input.map(|side| (side as f64 * scale) as usize),
            Self::Turned => [input[1], input[0]],
            Self::Output => output,
            Self::Arguments([width, height]) => [passed(width)?, passed(height)?],
            Self::Fixed(size) => *size,
        };
        size.iter().all(|side| (1..1 << 16).contains(side)).then_some(size)
    }
}

/// Each region that the launch can come by, and how.
pub fn accesses<'a>(script: &'a Script, launch: &'a Launch) -> impl Iterator<Item = (usize, Access)> + 'a {
    let linked: Vec<_> = launch
        .arguments
        .iter()
        .flat_map(|argument| &argument.blob.links)
        .map(|(_, link)| script.region_of(*link))
        .collect();
    let others: Vec<_> = (0..script.regions.len()).filter(|region| !linked.contains(region)).collect();
    let others = others.into_iter().map(|region| (region, Access::Otherwise(script.regions[region].key.clone())));
    linked.into_iter().enumerate().map(|(place, region)| (region, Access::Link(place))).chain(others)
}

impl Roles {
    pub fn port(&self, planner: &Planner, region: usize) -> Option<Port> {
        let script = planner.script;
        let directives = planner.setting.directives;
        let Picture { format, size, is_padded, .. } = self.pictures.get(&script.regions[region].key)?;
        let size = size.at(planner)?;
        let is_output = script.regions[region].key == self.output;
        let texture = (0..script.textures.len())
            .rfind(|&texture| script.textures[texture].region == region && !planner.is_linear(texture));
        let usual = format.row_bytes(size[0]).next_multiple_of(directives.alignment.unwrap_or(TEXTURE_ALIGNMENT));
        let passed = |side| {
            script
                .behind(script.used)
                .any(|open| [Quantity::Pitch(side), Quantity::Stride(side)].map(Some).contains(&open.quantity))
        };
        // One pitch may serve both pictures.
        let told = planner.setting.pictures[usize::from(is_output && passed(1))].pitch;
        let pitch = match (script.regions[region].pitch, texture) {
            (Some(pitch), _) => pitch,
            (None, Some(texture)) => {
                script.textures[texture].pitch.unwrap_or(usual.next_multiple_of(TEXTURE_ALIGNMENT))
            }
            (None, None) if *is_padded && (passed(0) || passed(1)) => told,
            (None, None) if *is_padded => usual,
            (None, None) => 0,
        };
        Some(Port { buffer: region, format: *format, size, pitch: pitch.max(format.row_bytes(size[0])) })
    }

    pub fn planes(&self, planner: &Planner, side: usize) -> Option<[Port; 3]> {
        let port = |key: &String| self.port(planner, planner.script.region_keyed(key)?);
        self.planes[side].as_ref()?.iter().filter_map(port).collect::<Vec<_>>().try_into().ok()
    }

    /// The regions that hold the result.
    pub fn outputs(&self, script: &Script) -> Vec<usize> {
        let keys = self.planes[1].as_ref().map_or(std::slice::from_ref(&self.output), |keys| keys);
        keys.iter().filter_map(|key| script.region_keyed(key)).collect()
    }

    /// Whether a `// @` line says more of a picture's bytes than the program's allocation does.
    pub fn overrides(&self, directives: &Directives, is_output: bool) -> bool {
        directives.alignment.is_some()
            || directives.layouts[usize::from(is_output)].is_some()
            || is_output && (directives.size.is_some() || directives.scale.is_some())
    }

    /// For a buffer of no known size or layout, so much that it is never the cause of a fault.
    pub fn room(&self, key: &str, [width, height]: [usize; 2]) -> usize {
        (4 * self.extents.get(key).copied().unwrap_or(0)).max(4 * width * height).max(1 << 18)
    }

    fn touched(set: &HashSet<(usize, Access)>, script: &Script, launch: &Launch) -> Vec<usize> {
        accesses(script, launch)
            .filter(|(_, access)| set.contains(&(launch.item, access.clone())))
            .map(|(region, _)| region)
            .collect()
    }

    /// The regions that it reads, and those that it writes.
    pub fn traffic(&self, script: &Script, action: &Action) -> [Vec<usize>; 2] {
        match action {
            Action::Upload(at, _) | Action::Clear { at, .. } => [vec![], vec![at.0]],
            Action::Copy { from, to, .. } => [vec![from.0], vec![to.0]],
            Action::Download(_) => Default::default(),
            Action::Launch(launch) => [&self.reads, &self.writes].map(|set| Self::touched(set, script, launch)),
        }
    }

    /// With one kernel chosen: up to its first launch, without the launches that it can do without.
    pub fn narrowed<'a>(&self, script: &'a Script) -> Vec<&'a Action> {
        let Some((kernel, helpers)) = &self.chosen else { return script.actions.iter().collect() };
        let end =
            script.actions.iter().position(|action| matches!(action, Action::Launch(launch) if launch.item == *kernel));
        let is_kept = |action: &&Action| match action {
            Action::Launch(launch) => launch.item == *kernel || helpers.contains(&launch.item),
            other => !matches!(other, Action::Copy { .. }),
        };
        script.actions.iter().take(end.map_or(0, |end| end + 1)).filter(is_kept).collect()
    }

    /// The actions that the output depends on, without repeats that would change nothing.
    pub fn slice<'a>(&self, script: &'a Script) -> Vec<&'a Action> {
        let mut actions = self.narrowed(script);
        let mut needed: HashSet<_> = self.outputs(script).into_iter().collect();
        let end =
            actions.iter().rposition(|action| matches!(action, Action::Download(region) if needed.contains(region)));
        actions.truncate(end.filter(|_| self.chosen.is_none()).unwrap_or(actions.len()));
        let mut kept = Vec::new();
        for action in actions.into_iter().rev() {
            let [reads, writes] = self.traffic(script, action);
            if writes.iter().any(|region| needed.contains(region)) {
                needed.extend(reads);
                kept.push(action);
            }
        }
        let mut sliced: Vec<&Action> = Vec::new();
        for action in kept.into_iter().rev() {
            let [reads, writes] = self.traffic(script, action);
            let is_same =
                |earlier: &&&Action| matches!((earlier, action), (Action::Launch(a), Action::Launch(b)) if a == b);
            let disturbs = |earlier: &&Action| {
                self.traffic(script, earlier)[1].iter().any(|region| reads.contains(region) || writes.contains(region))
            };
            if sliced.iter().copied().rfind(disturbs).as_ref().filter(is_same).is_none()
                || reads.iter().any(|region| writes.contains(region))
            {
                sliced.push(action);
            }
        }
        sliced
    }

    /// The regions that are read before any kernel has written them, and whether a kernel writes each later. Those
    /// that are only read come first.
    pub fn sources(&self, script: &Script, actions: &[&Action]) -> Vec<(usize, bool)> {
        let (mut written, mut sources) = (HashSet::new(), Vec::new());
        for action in actions.iter().filter(|action| !matches!(action, Action::Upload(..))) {
            let [reads, writes] = self.traffic(script, action);
            for region in reads {
                sources.extend((!written.contains(&region) && !sources.contains(&region)).then_some(region));
            }
            written.extend(writes);
        }
        // A kernel that reads nothing may draw on the picture that was sent to it.
        if sources.is_empty() {
            let is_sent = |region: &usize| actions.iter().any(|action| action.sends_unknown_to(*region));
            sources.extend(self.outputs(script).into_iter().filter(is_sent));
        }
        let mut sources: Vec<_> = sources.into_iter().map(|region| (region, written.contains(&region))).collect();
        sources.sort_by_key(|(_, is_written)| *is_written);
        sources
    }
}
