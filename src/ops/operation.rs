//! What an operation tells the other layers about itself.

use std::sync::LazyLock;

use super::{Plan, Prompt, Step};
use crate::error::Result;
use crate::param::{Param, Settings};
use crate::raster::Shape;

/// Where the window and the help list an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Objects,
    Geometry,
    Tone,
    Filters,
    Edges,
}

impl Group {
    pub fn title(self) -> &'static str {
        match self {
            Self::Objects => "Objects",
            Self::Geometry => "Size and shape",
            Self::Tone => "Tone and colour",
            Self::Filters => "Soften and sharpen",
            Self::Edges => "Edges",
        }
    }
}

/// A step's place in a draft, where pictures are smaller than they really are.
#[derive(Clone, Copy)]
pub struct Drafting {
    /// The real input.
    pub input: Shape,
    /// What the real input's sides are multiplied by, and what the real result's should be.
    pub input_factor: f64,
    pub output_factor: f64,
}

/// Start from [`Operation::new`], which describes one that keeps its input's shape and is always ready.
#[derive(Debug)]
pub struct Operation {
    /// The command, and `op` in a recipe.
    pub name: &'static str,
    /// What the window calls it.
    pub title: &'static str,
    pub about: &'static str,
    pub group: Group,
    pub params: &'static [Param],
    /// Checks the settings against an input, and builds the tables that both processors share.
    pub plan: fn(&Step, Shape) -> Result<Box<dyn Plan>>,
    /// Settings that show what it does when it is first added, such as `scale=0.5`.
    pub starts_with: &'static str,
    /// The result's shape, or the most that it can be.
    pub output: fn(&Settings, Shape) -> Result<Shape>,
    /// Whether the pixels decide the result's size, so that `output` is only a bound.
    pub size_varies: fn(&Settings) -> bool,
    /// False while it waits for the user to say something, and is passed over.
    pub is_ready: fn(&Settings) -> bool,
    /// The settings that give the same look in a draft.
    pub draft: fn(&Settings, Drafting) -> Result<Settings>,
    /// Whether an opaque picture may come out with clear parts.
    pub adds_transparency: fn(&Settings) -> bool,
    /// Whether the result's rows are the input's columns, which exchanges the two resolutions.
    pub transposes: fn(&Settings) -> bool,
    /// How many times more the picture is stretched down than across.
    pub stretch: fn(&Settings, Shape) -> Result<f64>,
    /// For an operation that a model can guide.
    pub guidance: Option<Guidance>,
}

#[derive(Debug)]
pub struct Guidance {
    /// The parameter that switches the model on, when it is not at its default.
    pub switch: &'static str,
    pub prompt: fn(&Step, Shape) -> Result<Prompt>,
}

impl Operation {
    pub const fn new(
        name: &'static str,
        title: &'static str,
        about: &'static str,
        group: Group,
        params: &'static [Param],
        plan: fn(&Step, Shape) -> Result<Box<dyn Plan>>,
    ) -> Self {
        Self {
            name,
            title,
            about,
            group,
            params,
            plan,
            starts_with: "",
            output: |_, input| Ok(input),
            size_varies: |_| false,
            is_ready: |_| true,
            draft: |settings, drafting| Ok(settings.scaled(drafting.input_factor)),
            adds_transparency: |_| false,
            transposes: |_| false,
            stretch: |_, _| Ok(1.0),
            guidance: None,
        }
    }
}

impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// What an operation's folder gives to `inventory::submit!`.
pub struct Registered(pub &'static Operation);

inventory::collect!(Registered);

/// By group, and then by name.
pub fn operations() -> &'static [&'static Operation] {
    static SORTED: LazyLock<Vec<&Operation>> = LazyLock::new(|| {
        let mut all: Vec<_> = inventory::iter::<Registered>().map(|registered| registered.0).collect();
        all.sort_by_key(|operation| (operation.group, operation.name));
        all
    });
    &SORTED
}
