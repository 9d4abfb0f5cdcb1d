//! All that computes results: the processors, the model and the user's kernel.

use std::path::PathBuf;

use super::picking::{Pick, Picking};
use super::processors::Processors;
use super::{Edit, Kernel, KernelChange, PreferenceChange, Work};
use crate::document::Link;
use crate::engine::Resolver;
use crate::error::Error;
use crate::gui::messages::{Message, Outbox};
use crate::gui::toasts::Toast;
use crate::gui::tools;
use crate::ops::Step;
use crate::preview::{AsyncCache, Request, Wake};

pub struct Compute {
    pub processors: Processors,
    pub resolver: Resolver,
    pub kernel: Option<Kernel>,
    pub picking: Picking,
    /// The step that a kernel's file last named. It is no choice of the user's, so it goes when a file names another.
    named_step: Option<Step>,
    /// The model's embedding of a picture that has no rectangle yet, by the picture's id.
    embedding_ahead: AsyncCache<u64, ()>,
}

pub enum ComputeRequest {
    Stop,
    /// Tries again what has failed or was stopped.
    RunAgain,
    StartGpu(Option<usize>),
    Simulate(bool),
    /// On the selected cutout.
    Pick(Pick),
    /// With `is_new`, the template is written there first.
    OpenKernel {
        path: PathBuf,
        is_new: bool,
    },
    CloseKernel,
    Kernel(KernelChange),
}

impl From<KernelChange> for Message {
    fn from(change: KernelChange) -> Self {
        ComputeRequest::Kernel(change).into()
    }
}

impl Compute {
    pub fn new(model_folder: Option<PathBuf>, wake: &Wake) -> Self {
        Self {
            processors: Processors::new(wake),
            resolver: Resolver::new(model_folder),
            kernel: None,
            picking: Picking::default(),
            named_step: None,
            embedding_ahead: AsyncCache::default(),
        }
    }

    pub fn apply(&mut self, request: ComputeRequest, work: &Work, wake: &Wake) {
        match request {
            ComputeRequest::Stop => {
                self.processors.stop();
                self.embedding_ahead.stop();
                self.picking = Picking::default();
                self.resolver.model().stop();
                self.kernel.iter_mut().for_each(Kernel::stop);
            }
            ComputeRequest::RunAgain => {
                self.embedding_ahead = AsyncCache::default();
                self.processors.run_again(&self.resolver);
            }
            ComputeRequest::StartGpu(index) => self.processors.start_gpu(index, wake),
            ComputeRequest::Simulate(is_on) => self.processors.simulate(is_on, wake),
            ComputeRequest::OpenKernel { path, is_new } => self.kernel = Some(Kernel::open(path, is_new, wake)),
            ComputeRequest::Pick(pick) => self.picking.add(pick, work),
            ComputeRequest::CloseKernel => self.kernel = None,
            ComputeRequest::Kernel(change) => {
                if let Some(kernel) = &mut self.kernel {
                    kernel.apply(change, wake);
                }
            }
        }
    }

    /// Picks up what the background threads have finished.
    pub fn receive(&mut self, work: &Work, outbox: &Outbox, wake: &Wake) {
        if let Some(cause) = self.processors.receive(wake) {
            outbox.send(Toast::error(format!("{cause}. The CPU goes on, and your work is intact")));
        }
        self.picking.receive(work, outbox);
        match self.kernel.as_mut().and_then(Kernel::take_installation) {
            // A folder that was chosen before would hide it.
            Some(Ok(())) => {
                outbox.send(PreferenceChange::Nvrtc(None));
                outbox.send(KernelChange::RunAgain);
            }
            Some(Err(Error::Cancelled)) | None => {}
            Some(Err(error)) => outbox.send(Toast::error(error)),
        }
        // The operation that a kernel's file names becomes the chain's last step.
        if let Some(named) = self.kernel.as_mut().and_then(|kernel| kernel.receive(wake)) {
            let mut chain = work.chain().clone();
            chain.links.pop_if(|last| Some(&last.step) == self.named_step.as_ref());
            if let Some(step) = named.clone() {
                chain.links.pop_if(|last| last.step.operation == step.operation || !last.step.is_ready());
                chain.links.push(Link { step, enabled: true });
            }
            self.named_step = named;
            if chain != *work.chain() {
                outbox.send(Edit::ReplaceChain(chain));
            }
        }
    }

    /// Starts whatever is needed for the result of `steps` on the open picture.
    pub fn follow(&mut self, work: &Work, steps: Vec<Step>, wants_input: bool, nvrtc: Option<PathBuf>, wake: &Wake) {
        let Some(source) = work.picture().cloned() else { return };
        let needs_input = wants_input || work.links_from_selected().first().is_some_and(tools::needs_input);
        let earlier = work.steps_before_selected().len();
        let input_of = Some(earlier).filter(|count| needs_input && (1..=steps.len()).contains(count));
        let request = Request { source, steps, resolver: self.resolver.clone(), input_of };
        self.processors.request(&request);
        if let Some(kernel) = &mut self.kernel {
            kernel.follow(&request, &self.processors, nvrtc, wake);
        }

        self.picking.follow(work, self.processors.input(work), &self.resolver, wake);
        let will_need_it = work.tuned_link().is_some_and(|link| !link.step.is_ready() && link.step.wants_prior());
        match self.processors.input(work).filter(|_| will_need_it) {
            Some(input) => {
                let resolver = self.resolver.clone();
                self.embedding_ahead.request(input.id, wake, move |cancel| resolver.prepare(input.raster(), cancel));
            }
            None => self.embedding_ahead = AsyncCache::default(),
        }
    }
}
