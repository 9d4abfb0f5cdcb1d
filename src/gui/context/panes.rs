//! What the two panes show, and what they are called.

use std::sync::Arc;

use super::{AppContext, Kernel, Lane, Mode, Shown, Tool, should_match};
use crate::codec::SaveOptions;
use crate::gui::{text, tools};
use crate::ops::Step;
use crate::preview::{DisplayImage, Mapping};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PaneContent {
    Cpu,
    Gpu,
    Original,
    /// What goes into the selected step.
    Input,
    Pinned,
    File,
    /// What the user's kernel should have made of its input.
    Reference,
    Kernel,
    KernelInput,
    /// The result as the file of an export would have it.
    Exported,
}

/// A picture that is kept to compare with.
pub struct Snapshot {
    pub image: Arc<DisplayImage>,
    /// Its file's name, or that of the picture which it was made from.
    pub name: String,
    /// The steps that made it.
    pub steps: Vec<Step>,
}

/// One pane's picture as it is in this frame.
#[derive(Clone)]
pub struct PaneImage {
    pub content: PaneContent,
    pub image: Option<Arc<DisplayImage>>,
    pub title: &'static str,
    /// What sets it apart from the other pane's.
    pub caption: String,
    /// The steps that made it from the original. `None` if it was made another way.
    pub steps: Option<Vec<Step>>,
    /// Not a draft, and not an earlier result.
    pub is_final: bool,
    /// How its values become the screen's colours.
    pub mapping: Mapping,
}

impl PaneImage {
    /// White, in the picture's own values.
    pub fn white(&self) -> f32 {
        self.image.as_ref().map_or(255.0, |image| image.raster().shape().depth.white())
    }
}

/// The picture that the rectangle and the brushes mark: the selected step's input.
pub struct Marking {
    pub input: Arc<DisplayImage>,
    /// Whether each pane's picture lies over the input, as a cropped one does not.
    pub aligned: [bool; 2],
}

pub struct Panes {
    pub images: [PaneImage; 2],
    pub marking: Option<Marking>,
}

impl PaneContent {
    /// Those that the user can choose.
    pub const ALL: [Self; 9] = [
        Self::Cpu,
        Self::Gpu,
        Self::Original,
        Self::Input,
        Self::Pinned,
        Self::File,
        Self::Reference,
        Self::Kernel,
        Self::KernelInput,
    ];

    pub fn title(self, cx: &AppContext) -> &'static str {
        match self {
            Self::Cpu if cx.compute.processors.gpu.is_none() || cx.export.is_some() => "Result",
            Self::Cpu => "CPU",
            Self::Gpu if cx.compute.processors.is_simulating() => "Simulator",
            Self::Gpu => "GPU",
            Self::Original => "Original",
            Self::Input => "Step's input",
            Self::Pinned => "Pinned",
            Self::File => "File",
            Self::Reference => "Reference",
            Self::Kernel => "Your kernel",
            Self::KernelInput => "Kernel's input",
            Self::Exported => cx.export.as_ref().map_or("", |export| export.settings.format.name()),
        }
    }

    pub fn lane(self, cx: &AppContext) -> Option<&Lane> {
        match self {
            Self::Cpu => Some(&cx.compute.processors.cpu),
            Self::Gpu => cx.compute.processors.gpu.as_ref(),
            _ => None,
        }
    }

    pub fn is_available(self, cx: &AppContext) -> bool {
        match self {
            Self::Cpu | Self::Original | Self::Input => true,
            Self::Gpu => self.lane(cx).is_some(),
            _ => self.image(cx).is_some(),
        }
    }

    fn image(self, cx: &AppContext) -> Option<Arc<DisplayImage>> {
        let trial = || cx.compute.kernel.as_ref()?.shown.as_ref();
        match self {
            Self::Cpu | Self::Gpu => self.lane(cx)?.shown.clone(),
            Self::Original => Some(cx.work.picture()?.image.clone()),
            Self::Input => cx.compute.processors.input(&cx.work),
            Self::Pinned => Some(cx.view.pinned.as_ref()?.image.clone()),
            Self::File => Some(cx.view.file.as_ref()?.image.clone()),
            Self::Reference => trial()?.reference.clone(),
            Self::Kernel => Some(trial()?.image.clone()),
            Self::KernelInput => Some(trial()?.input.clone()),
            Self::Exported => Some(cx.export.as_ref()?.latest()?.image.clone()),
        }
    }

    fn steps(self, cx: &AppContext) -> Option<Vec<Step>> {
        match self {
            Self::Cpu | Self::Gpu => Some(self.lane(cx)?.steps().to_vec()),
            Self::Original => Some(Vec::new()),
            Self::Input => Some(cx.work.steps_before_selected()),
            Self::Pinned => Some(cx.view.pinned.as_ref()?.steps.clone()),
            Self::File | Self::Reference | Self::Kernel | Self::KernelInput | Self::Exported => None,
        }
    }

    /// The processor or the file that the picture comes from.
    fn provenance(self, cx: &AppContext) -> Option<String> {
        let shown = || cx.compute.kernel.as_ref()?.shown.as_ref();
        match self {
            Self::Cpu if cx.export.is_some() => Some("before it is written".into()),
            Self::Cpu | Self::Gpu => Some(self.lane(cx)?.name.clone()),
            Self::Original | Self::Input | Self::KernelInput => Some(cx.work.document.name.clone()),
            Self::Pinned => Some(cx.view.pinned.as_ref()?.name.clone()),
            Self::File => Some(cx.view.file.as_ref()?.name.clone()),
            Self::Reference => shown()?.reference_name(),
            Self::Kernel if shown()?.trial.speed.is_none() => Some("Simulator".into()),
            Self::Kernel => Some(cx.compute.processors.card.as_ref().ok()?.device().name.clone()),
            Self::Exported => Some(match cx.export.as_ref()?.settings.options() {
                SaveOptions { max_size: Some(limit), .. } => format!("under {limit}"),
                SaveOptions { quality: Some(quality), .. } => format!("quality {quality}"),
                _ => "as written".into(),
            }),
        }
    }

    fn pane_image(self, cx: &AppContext) -> PaneImage {
        let image = self.image(cx);
        PaneImage {
            content: self,
            title: self.title(cx),
            caption: self.provenance(cx).unwrap_or_default(),
            steps: self.steps(cx),
            is_final: match (self.lane(cx), &cx.export) {
                (Some(lane), _) => lane.result().is_some(),
                (None, Some(export)) if self == Self::Exported => matches!(export.outcome(), Some(Ok(_))),
                (None, _) => image.is_some(),
            },
            mapping: cx.view.mapping,
            image,
        }
    }
}

impl Panes {
    /// The user's kernel, if its picture is in a pane.
    pub fn kernel<'a>(&self, cx: &'a AppContext) -> Option<(&'a Kernel, &'a Shown)> {
        let kernel = cx
            .compute
            .kernel
            .as_ref()
            .filter(|_| self.images.iter().any(|side| side.content == PaneContent::Kernel))?;
        Some((kernel, kernel.shown.as_ref()?))
    }

    pub(super) fn of(cx: &AppContext) -> Option<Self> {
        cx.work.picture()?;
        let mut images = contents(cx).map(|content| content.pane_image(cx));
        let mut marking = marking(cx, &images);
        // Marks are made on the step's input. If neither pane lies over that, the first one shows it.
        if let Some(marking) = marking.as_mut().filter(|marking| marking.aligned == [false; 2]) {
            images[0] = PaneContent::Input.pane_image(cx);
            marking.aligned[0] = true;
        }
        if let [Some(first), Some(second)] = images.each_ref().map(|image| image.steps.as_deref())
            && first != second
        {
            let differences = text::differences(first, second);
            for (image, words) in images.iter_mut().zip(differences) {
                if image.content != PaneContent::Original {
                    image.caption = words;
                }
            }
        }
        // Two pictures that should match are mapped alike, or the map itself would look like a difference.
        let signed = images.each_ref().map(|pane| pane.image.as_ref().is_some_and(|image| image.is_signed()));
        let either = should_match(&images) && signed.contains(&true);
        for (pane, is_signed) in images.iter_mut().zip(signed) {
            pane.mapping.diverging = cx.view.diverging.unwrap_or(is_signed || either);
        }
        Some(Self { images, marking })
    }
}

fn contents(cx: &AppContext) -> [PaneContent; 2] {
    use PaneContent::{Cpu, Gpu, Kernel, KernelInput, Original, Reference};
    if cx.export.is_some() {
        return [Cpu, PaneContent::Exported];
    }
    // What a traced pixel came from is shown on the input.
    let is_tracing = cx.compute.kernel.as_ref().is_some_and(|kernel| kernel.inquiry.pixel.is_some());
    let first = if is_tracing && cx.view.mode != Mode::Difference { KernelInput } else { Reference };
    let mut pairs = [[first, Kernel], [KernelInput, Kernel], [Cpu, Gpu]].into_iter();
    let usual = pairs.find(|pair| pair.iter().all(|content| content.is_available(cx))).unwrap_or([Original, Cpu]);
    [0, 1].map(|pane| cx.view.chosen[pane].filter(|content| content.is_available(cx)).unwrap_or(usual[pane]))
}

fn marking(cx: &AppContext, images: &[PaneImage; 2]) -> Option<Marking> {
    let is_marking =
        matches!(cx.tool(), Tool::Rectangle | Tool::Brush(_) | Tool::Straighten) && cx.view.mode != Mode::Difference;
    let input = cx.compute.processors.input(&cx.work).filter(|_| is_marking)?;
    let before = cx.work.steps_before_selected();
    let aspect = |image: &DisplayImage| image.full_size()[0] / image.full_size()[1];
    let aligned = images.each_ref().map(|pane| {
        let same_aspect = pane.image.as_ref().is_none_or(|shown| (aspect(shown) / aspect(&input)).ln().abs() < 0.02);
        let steps = pane.steps.as_deref().unwrap_or_default();
        let shared = steps.iter().zip(&before).take_while(|(own, other)| own == other).count();
        same_aspect && !steps[shared..].iter().chain(&before[shared..]).any(tools::reframes)
    });
    Some(Marking { input, aligned })
}
