//! How the user has chosen to look at the pictures. The zoom is the viewer's own.

use super::{PaneContent, Snapshot};
use crate::codec::FileSize;
use crate::param::Brush;
use crate::preview::Mapping;

/// A brush's diameter, in percent of the picture's width.
pub const BRUSH_SIZES: std::ops::RangeInclusive<f32> = 0.05..=30.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    SideBySide,
    Wipe,
    Flip,
    Difference,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Pan,
    Rectangle,
    Brush(Brush),
    /// Turns the picture so that a dragged line becomes level or upright.
    Straighten,
    Line,
    /// Takes a colour from a picture, for this parameter of the selected step.
    Eyedropper(&'static str),
}

/// The proportions that a crop is held to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aspect {
    Free,
    /// Those of the picture that is cropped.
    Same,
    /// Width to height.
    Ratio(u8, u8),
}

/// What shows through a picture's clear parts, on the screen only.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backdrop {
    Checks,
    White,
    Black,
    Green,
}

impl Backdrop {
    pub const ALL: [Self; 4] = [Self::Checks, Self::White, Self::Black, Self::Green];

    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }
}

pub struct View {
    pub mode: Mode,
    pub tool: Tool,
    pub brush_size: f32,
    pub aspect: Aspect,
    pub backdrop: Backdrop,
    /// The size that the last preset wants its files under.
    pub limit: Option<FileSize>,
    /// What the difference map multiplies by.
    pub gain: f32,
    /// The exposure and the range. Its colour map is settled pane by pane.
    pub mapping: Mapping,
    /// Whether to use the diverging colour map. `None` uses it for signed pictures.
    pub diverging: Option<bool>,
    /// The profile's ends, in fractions of the picture.
    pub line: Option<[[f64; 2]; 2]>,
    /// What each pane shows. `None` until the user chooses.
    pub chosen: [Option<PaneContent>; 2],
    pub pinned: Option<Snapshot>,
    pub file: Option<Snapshot>,
}

pub enum ViewChange {
    Mode(Mode),
    Tool(Tool),
    BrushSize(f32),
    Aspect(Aspect),
    Backdrop(Backdrop),
    Limit(Option<FileSize>),
    Gain(f32),
    Mapping(Mapping),
    Diverging(Option<bool>),
    Line(Option<[[f64; 2]; 2]>),
    Pane(usize, PaneContent),
    UsualPanes,
    Pin(Snapshot),
    /// Shows a file in this pane.
    File(usize, Snapshot),
    /// For a picture that has nothing to do with the last one.
    StartAfresh,
}

impl Default for View {
    fn default() -> Self {
        Self {
            mode: Mode::SideBySide,
            tool: Tool::Rectangle,
            brush_size: 3.0,
            aspect: Aspect::Free,
            backdrop: Backdrop::Checks,
            limit: None,
            gain: 4.0,
            mapping: Mapping::default(),
            diverging: None,
            line: None,
            chosen: [None; 2],
            pinned: None,
            file: None,
        }
    }
}

impl View {
    pub fn apply(&mut self, change: ViewChange) {
        match change {
            ViewChange::Mode(mode) => self.mode = mode,
            ViewChange::Tool(tool) => self.tool = tool,
            ViewChange::BrushSize(size) => self.brush_size = size.clamp(*BRUSH_SIZES.start(), *BRUSH_SIZES.end()),
            ViewChange::Aspect(aspect) => self.aspect = aspect,
            ViewChange::Backdrop(backdrop) => self.backdrop = backdrop,
            ViewChange::Limit(limit) => self.limit = limit,
            ViewChange::Gain(gain) => self.gain = gain,
            ViewChange::Mapping(mapping) => self.mapping = mapping,
            ViewChange::Diverging(choice) => self.diverging = choice,
            ViewChange::Line(line) => self.line = line,
            ViewChange::Pane(pane, content) => self.chosen[pane] = Some(content),
            ViewChange::UsualPanes => self.chosen = [None; 2],
            ViewChange::Pin(snapshot) => {
                self.pinned = Some(snapshot);
                if !self.chosen.contains(&Some(PaneContent::Pinned)) {
                    self.chosen[0] = Some(PaneContent::Pinned);
                }
            }
            ViewChange::File(pane, snapshot) => {
                self.file = Some(snapshot);
                self.chosen[pane] = Some(PaneContent::File);
            }
            ViewChange::StartAfresh => {
                let lasts = |content: &PaneContent| !matches!(content, PaneContent::Pinned | PaneContent::File);
                let chosen = self.chosen.map(|content| content.filter(lasts));
                let Self { mode, brush_size, gain, backdrop, limit, .. } = *self;
                *self = Self { mode, brush_size, gain, backdrop, limit, chosen, ..Self::default() };
            }
        }
    }
}
