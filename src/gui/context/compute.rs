//! All that computes results: the processors, the model and the user's kernel.

use std::path::PathBuf;

use super::processors::Processors;
use super::{Edit, Kernel, Work};
use crate::document::Link;
use crate::engine::Resolver;
use crate::gui::messages::Outbox;
use crate::gui::toasts::Toast;
use crate::gui::tools;
use crate::ops::Step;
use crate::preview::{AsyncCache, Request, Wake};

pub struct Compute {
    pub processors: Processors,
    pub resolver: Resolver,
    pub kernel: Option<Kernel>,
    /// The model's embedding of a picture that has no rectangle yet, by the picture's id.
    embedding_ahead: AsyncCache<u64, ()>,
}

pub enum ComputeRequest {
    Stop,
    /// Tries again what has failed or was stopped.
    RunAgain,
    StartGpu(Option<usize>),
    /// With `is_new`, the template is written there first.
    OpenKernel {
        path: PathBuf,
        is_new: bool,
    },
    CloseKernel,
    /// `None` goes back to the default.
    KernelSlider(String, Option<f64>),
}

impl Compute {
    pub fn new(model_folder: Option<PathBuf>, wake: &Wake) -> Self {
        Self {
            processors: Processors::new(wake),
            resolver: Resolver::new(model_folder),
            kernel: None,
            embedding_ahead: AsyncCache::default(),
        }
    }

    pub fn apply(&mut self, request: ComputeRequest, wake: &Wake) {
        match request {
            ComputeRequest::Stop => {
                self.processors.stop();
                self.embedding_ahead.stop();
                self.resolver.model().stop();
                self.kernel.iter().for_each(Kernel::stop);
            }
            ComputeRequest::RunAgain => {
                self.embedding_ahead = AsyncCache::default();
                self.processors.run_again(&self.resolver);
            }
            ComputeRequest::StartGpu(index) => self.processors.start_gpu(index, wake),
            ComputeRequest::OpenKernel { path, is_new } => self.kernel = Some(Kernel::open(path, is_new, wake)),
            ComputeRequest::CloseKernel => self.kernel = None,
            ComputeRequest::KernelSlider(name, value) => {
                if let Some(kernel) = &mut self.kernel {
                    kernel.sliders.retain(|(known, _)| *known != name);
                    kernel.sliders.extend(value.map(|value| (name, value)));
                }
            }
        }
    }

    /// Picks up what the background threads have finished.
    pub fn receive(&mut self, work: &Work, outbox: &Outbox, wake: &Wake) {
        if let Some(cause) = self.processors.receive(wake) {
            outbox.send(Toast::error(format!("{cause}. The CPU goes on, and your work is intact")));
        }
        // The operation that a kernel's file names becomes the chain's last step.
        if let Some(step) = self.kernel.as_mut().and_then(|kernel| kernel.receive(wake)) {
            let mut chain = work.chain().clone();
            chain.links.pop_if(|last| last.step.operation == step.operation || !last.step.is_ready());
            chain.links.push(Link { step, enabled: true });
            outbox.send(Edit::ReplaceChain(chain));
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
