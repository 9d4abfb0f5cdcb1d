//! The state that the window's parts share. They get it as `&AppContext`, so they can read it and
//! send messages, and only `App` can change it.

mod comparison;
mod compute;
mod document;
mod events;
mod export;
mod kernel;
mod panes;
mod picking;
mod preferences;
mod processors;
mod view;
mod work;

use std::fmt::Display;
use std::sync::Arc;

use eframe::egui;

pub use self::comparison::{Comparison, is_before_and_after, is_trial, should_match};
pub use self::compute::{Compute, ComputeRequest};
pub use self::document::{Document, DocumentId, ProjectFile};
pub use self::events::{Arrival, WorkEvent, is_same_file};
pub use self::export::{Encoding, Export, ExportSettings};
pub use self::kernel::{Inquiry, Kernel, KernelChange, Shown, Traced, split_line};
pub use self::panes::{Marking, PaneContent, PaneImage, Panes, Snapshot};
pub use self::picking::Pick;
pub use self::preferences::{PreferenceChange, Preferences};
pub use self::processors::{Lane, State};
pub use self::view::{Aspect, BRUSH_SIZES, Backdrop, Mode, Tool, View, ViewChange};
pub use self::work::{Edit, Work};
use super::messages::{Message, Outbox};
use super::toasts::Toast;
use super::tools;
use crate::document::Link;
use crate::error::{Error, Result};
use crate::ops::Step;
use crate::preview::Wake;

pub struct AppContext {
    pub egui: egui::Context,
    pub wake: Wake,
    pub outbox: Outbox,
    pub preferences: Preferences,
    pub work: Work,
    pub compute: Compute,
    pub view: View,
    /// What the two panes show. `None` while no picture is open.
    pub panes: Option<Panes>,
    pub comparison: Comparison,
    /// Set while the user is choosing how to export.
    pub export: Option<Export>,
    /// Whether a picture is on its way that will take the open one's place.
    pub is_loading: bool,
    /// Whether a dialog has the user's attention.
    pub is_modal: bool,
}

impl AppContext {
    pub fn new(egui: &egui::Context, preferences: Preferences, compute: impl FnOnce(&Wake) -> Compute) -> Self {
        let waker = egui.clone();
        let wake: Wake = Arc::new(move || waker.request_repaint());
        let compute = compute(&wake);
        Self {
            egui: egui.clone(),
            outbox: Outbox::default(),
            work: Work::new(tools::first_chain(&preferences, &compute)),
            view: View::default(),
            panes: None,
            comparison: Comparison::default(),
            export: None,
            is_loading: false,
            is_modal: false,
            wake,
            preferences,
            compute,
        }
    }

    pub fn send(&self, message: impl Into<Message>) {
        self.outbox.send(message);
    }

    pub fn tell(&self, notice: impl Display) {
        self.send(Toast::notice(notice));
    }

    /// Shows the error, if there is one that the user did not ask for.
    pub fn check<T>(&self, result: Result<T>) -> Option<T> {
        if let Some(error) = result.as_ref().err().filter(|error| **error != Error::Cancelled) {
            self.send(Toast::error(error));
        }
        result.ok()
    }

    /// Changes a copy of a link, and asks for that to take the link's place.
    pub fn edit_link(&self, index: usize, change: impl FnOnce(&mut Link) -> Result<()>) {
        if let Some(mut link) = self.work.chain().links.get(index).cloned()
            && self.check(change(&mut link)).is_some()
        {
            self.send(Edit::Replace(index, link));
        }
    }

    pub fn edit_selected(&self, change: impl FnOnce(&mut Link) -> Result<()>) {
        if let Some(index) = self.work.selected {
            self.edit_link(index, change);
        }
    }

    /// The tool in effect. One that the selected step has no use for moves the view.
    pub fn tool(&self) -> Tool {
        let link = self.work.tuned_link();
        match self.view.tool {
            Tool::Line => Tool::Line,
            _ if self.export.is_some() => Tool::Pan,
            Tool::Brush(_) if link.is_some_and(|link| link.strokes_param().is_some()) => self.view.tool,
            Tool::Straighten if link.is_some_and(Link::can_turn) => Tool::Straighten,
            Tool::Rectangle | Tool::Brush(_) | Tool::Straighten
                if link.is_some_and(|link| link.rectangle_param().is_some()) =>
            {
                Tool::Rectangle
            }
            Tool::Rectangle | Tool::Brush(_) | Tool::Straighten => Tool::Pan,
            tool => tool,
        }
    }

    /// The steps whose result is on the screen. They are the work's, except during painting and exporting.
    pub fn shown_steps(&self) -> Vec<Step> {
        if let Some(export) = &self.export {
            return tools::cutout::steps_for(export.settings.contents, self.work.export_steps()).unwrap_or_default();
        }
        match self.tool() {
            Tool::Brush(_) => tools::cutout::steps_for_painting(&self.work),
            _ => self.work.steps(),
        }
    }

    pub fn set_export(&mut self, settings: Option<ExportSettings>) {
        match (&mut self.export, settings) {
            (Some(export), Some(settings)) => export.settings = settings,
            _ => self.export = settings.map(Export::new),
        }
    }

    /// Starts whatever background work is needed to match the state, and works out what the panes show.
    pub fn update(&mut self) {
        let steps = self.shown_steps();
        let wants_input = self.view.chosen.contains(&Some(PaneContent::Input));
        self.compute.follow(&self.work, steps, wants_input, self.preferences.nvrtc.clone(), &self.wake);
        if let Some(export) = &mut self.export {
            export.follow(self.compute.processors.result(), &self.wake);
        }
        self.panes = Panes::of(self);
        if let Some(panes) = &self.panes {
            let gain = (self.view.mode == Mode::Difference).then_some(self.view.gain);
            self.comparison.update(&panes.images, &self.compute, gain, &self.wake);
        }
    }
}
