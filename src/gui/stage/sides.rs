//! What the two sides of the comparison show.

use std::sync::Arc;

use crate::gui::app::App;
use crate::gui::processors::{Lane, Processors};
use crate::preview::Exhibit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Cpu,
    Gpu,
    Original,
    /// What goes into the selected step.
    Input,
    Pinned,
    File,
    /// The last step, on the CPU, from the input that the user's kernel got.
    Reference,
    Kernel,
}

impl Origin {
    pub const ALL: [Self; 8] =
        [Self::Cpu, Self::Gpu, Self::Original, Self::Input, Self::Pinned, Self::File, Self::Reference, Self::Kernel];

    pub fn title(self) -> &'static str {
        ["CPU", "GPU", "Original", "Step's input", "Pinned", "File", "Reference", "Your kernel"][self as usize]
    }

    pub fn lane(self, processors: &Processors) -> Option<&Lane> {
        match self {
            Self::Cpu => Some(&processors.cpu),
            Self::Gpu => processors.gpu.as_ref(),
            _ => None,
        }
    }
}

/// A picture that is kept to compare with, and what to call it.
pub struct Kept {
    pub exhibit: Arc<Exhibit>,
    pub caption: String,
}

/// One side as it is in this frame.
#[derive(Clone)]
pub struct Side {
    pub origin: Origin,
    pub exhibit: Option<Arc<Exhibit>>,
    pub caption: String,
    /// Not a draft, and not an earlier result.
    pub is_final: bool,
}

#[derive(Default)]
pub struct Sides {
    /// `None` until the user chooses.
    pub chosen: [Option<Origin>; 2],
    pinned: Option<Kept>,
    file: Option<Kept>,
}

impl Sides {
    pub fn pin(&mut self, exhibit: Arc<Exhibit>, caption: String) {
        self.pinned = Some(Kept { exhibit, caption });
        if !self.chosen.contains(&Some(Origin::Pinned)) {
            self.chosen[0] = Some(Origin::Pinned);
        }
    }

    /// For another picture, which what was pinned has nothing to do with.
    pub fn forget_kept(&mut self) {
        (self.pinned, self.file) = (None, None);
        self.chosen =
            self.chosen.map(|origin| origin.filter(|origin| !matches!(origin, Origin::Pinned | Origin::File)));
    }

    pub fn set_file(&mut self, side: usize, file: Kept) {
        (self.file, self.chosen[side]) = (Some(file), Some(Origin::File));
    }

    pub fn has(&self, origin: Origin, app: &App) -> bool {
        let shown = app.kernel.as_ref().and_then(|kernel| kernel.shown.as_ref());
        match origin {
            Origin::Gpu => app.processors.gpu.is_some(),
            Origin::Pinned => self.pinned.is_some(),
            Origin::File => self.file.is_some(),
            Origin::Reference => shown.is_some_and(|shown| shown.reference.is_some()),
            Origin::Kernel => shown.is_some(),
            _ => true,
        }
    }

    pub fn origins(&self, app: &App) -> [Origin; 2] {
        use Origin::{Cpu, Gpu, Kernel, Original, Reference};
        let mut pairs = [[Reference, Kernel], [Original, Kernel], [Cpu, Gpu]].into_iter();
        let usual = pairs.find(|pair| pair.iter().all(|origin| self.has(*origin, app))).unwrap_or([Original, Cpu]);
        [0, 1].map(|side| self.chosen[side].filter(|origin| self.has(*origin, app)).unwrap_or(usual[side]))
    }

    pub fn side(&self, origin: Origin, App { work, processors, kernel, .. }: &App) -> Side {
        if let Some(lane) = origin.lane(processors) {
            let (exhibit, caption) = (lane.shown.clone(), lane.name.clone());
            return Side { origin, exhibit, caption, is_final: lane.result().is_some() };
        }
        let kept = |kept: &Option<Kept>| kept.as_ref().map(|kept| (kept.exhibit.clone(), kept.caption.clone()));
        let (exhibit, caption) = match origin {
            Origin::Pinned => kept(&self.pinned),
            Origin::File => kept(&self.file),
            Origin::Reference => kernel
                .as_ref()
                .and_then(|kernel| kernel.shown.as_ref()?.reference.clone())
                .zip(Some("on the CPU".into())),
            Origin::Kernel => {
                let card = processors.card.as_ref().map(|gpu| gpu.device().name.clone()).unwrap_or_default();
                kernel.as_ref().and_then(|kernel| Some((kernel.shown.as_ref()?.exhibit.clone(), card)))
            }
            Origin::Input => {
                let step = work.selected.map_or("", |index| work.chain.links[index].step.operation.title);
                processors.input(work).map(|input| (input, step.into()))
            }
            _ => work.source.as_ref().map(|source| (source.exhibit.clone(), work.name.clone())),
        }
        .unzip();
        Side { origin, is_final: exhibit.is_some(), exhibit, caption: caption.unwrap_or_default() }
    }
}
