//! What host code does to the device, for a picture of one size.

use super::open::Open;
use super::types::Type;
use super::value::Number;
use crate::gpu::Sampler;
use crate::lab::quantity::names_side;

#[derive(Clone, Default)]
pub struct Script {
    pub regions: Vec<Region>,
    pub textures: Vec<Texture>,
    pub actions: Vec<Action>,
    /// The numbers and types that the file leaves open, in the order of their marks.
    pub open: Vec<Open>,
    /// The marks of those that reached the device.
    pub used: u64,
    /// The function that was followed. None if no launch was found, and the lab made its own.
    pub entry: Option<String>,
}

/// A buffer, a `__constant__` or `__device__` variable, or an array of the host's.
#[derive(Clone, Default)]
pub struct Region {
    /// The same at every size of picture.
    pub key: String,
    /// What variables and parameters call it.
    pub names: Vec<String>,
    pub bytes: Option<usize>,
    /// Where the device chose it.
    pub pitch: Option<usize>,
    /// Whether the program allocates it where that can be seen.
    pub is_allocated: bool,
    /// A variable's name for NVRTC.
    pub symbol: Option<String>,
    /// Whether that variable's declaration gives it contents.
    pub is_initialised: bool,
    /// What a kernel takes it for.
    pub element: Option<Type>,
    /// Whether its allocation grows with the picture.
    pub is_picture_sized: bool,
    /// The host's memory that it was last filled from.
    pub sent_from: Option<Address>,
}

#[derive(Clone, Default)]
pub struct Texture {
    pub region: usize,
    pub size: Option<[usize; 2]>,
    pub pitch: Option<usize>,
    /// As in `tex1Dfetch`.
    pub is_linear: bool,
    pub texel: Option<Type>,
    pub sampler: Option<Sampler>,
}

/// A region, and an offset in bytes.
pub type Address = (usize, i64);

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Link {
    Region(Address),
    Texture(usize),
}

/// Bytes, with the offsets at which addresses and handles go into them.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Blob {
    pub bytes: Vec<u8>,
    pub links: Vec<(usize, Link)>,
}

#[derive(Clone)]
pub enum Action {
    /// None if the contents cannot be known.
    Upload(Address, Option<Blob>),
    Clear {
        at: Address,
        value: u8,
        bytes: Option<usize>,
    },
    /// With no `rows`, as much as both hold. Otherwise a row's bytes, their count and both pitches.
    Copy {
        from: Address,
        to: Address,
        rows: Option<[usize; 4]>,
    },
    Download(usize),
    Launch(Launch),
}

impl Action {
    pub fn launch(&self) -> Option<&Launch> {
        if let Self::Launch(launch) = self { Some(launch) } else { None }
    }

    /// Whether it uploads what cannot be known, such as a picture, to this region.
    pub fn sends_unknown_to(&self, region: usize) -> bool {
        matches!(self, Self::Upload(at, None) if at.0 == region)
    }
}

#[derive(Clone, PartialEq)]
pub struct Launch {
    pub name: String,
    /// The first token of the kernel's item.
    pub item: usize,
    /// For NVRTC, with its namespaces and template arguments.
    pub instance: String,
    /// Each is None where the file leaves it open.
    pub grid: Option<[usize; 3]>,
    pub block: Option<[usize; 3]>,
    pub shared_bytes: Option<usize>,
    /// The marks of the grid.
    pub marks: u64,
    pub arguments: Vec<Argument>,
    /// Such as `blur.cu:40`.
    pub place: Option<String>,
}

impl Launch {
    /// All that its arguments hold, with their names.
    pub fn numbers(&self) -> impl Iterator<Item = &(String, Number)> {
        self.arguments.iter().flat_map(|argument| &argument.numbers)
    }

    /// Whether its grid or a side of its picture is 0 at any size.
    pub fn has_no_size(&self) -> bool {
        self.numbers().any(|(name, number)| names_side(name) && number.value == 0.0 && number.marks == 0)
            || self.marks == 0 && self.grid.is_some_and(|grid| grid.contains(&0))
    }
}

#[derive(Clone, PartialEq)]
pub struct Argument {
    pub name: String,
    pub blob: Blob,
    /// Itself or its fields, by name.
    pub numbers: Vec<(String, Number)>,
}

impl Script {
    pub fn launches(&self) -> impl Iterator<Item = &Launch> {
        self.actions.iter().filter_map(Action::launch)
    }

    /// The open numbers that these marks stand for.
    pub fn behind(&self, marks: u64) -> impl Iterator<Item = &Open> {
        self.open.iter().take(64).enumerate().filter(move |(bit, _)| marks >> bit & 1 == 1).map(|(_, open)| open)
    }

    pub fn region_keyed(&self, key: &str) -> Option<usize> {
        self.regions.iter().position(|region| region.key == key)
    }

    pub fn region_of(&self, link: Link) -> usize {
        match link {
            Link::Region((region, _)) => region,
            Link::Texture(texture) => self.textures[texture].region,
        }
    }
}
