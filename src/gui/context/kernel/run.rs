//! One run of a user's kernel on the open picture, off the window's thread.

use std::path::PathBuf;
use std::sync::Arc;

use crate::cancel::Cancel;
use crate::codec::Picture;
use crate::engine::{Resolver, Runner};
use crate::error::{Error, Result};
use crate::gui::text;
use crate::lab::{Against, DEFAULT_TIMEOUT, Experiment, Lab, Processor, Source, Trial};
use crate::ops::Step;
use crate::ops::resize::rescaled;
use crate::preview::DisplayImage;
use crate::raster::Raster;

/// In pixels. With no card a larger picture is reduced, since each save would cost minutes.
const LARGEST_SIMULATED: usize = 2 << 20;
/// Beside a card, the simulator runs on pictures up to this size once a pixel has been clicked.
const LARGEST_TRACED: usize = 8 << 20;

/// Everything that decides a run.
#[derive(Clone, PartialEq)]
pub struct Request {
    pub readings: u64,
    pub picture: u64,
    pub steps: Vec<Step>,
    /// If not, it gets the result of all the steps.
    pub replaces_last_step: bool,
    pub sliders: Vec<(String, f64)>,
    pub nvrtc: Option<PathBuf>,
    pub gpu: Option<usize>,
    pub wants_inspector: bool,
}

/// A run that gave a picture.
pub struct Shown {
    /// As it was then, so that a finding's line is the one that ran.
    pub source: Arc<Source>,
    pub trial: Trial,
    pub image: Arc<DisplayImage>,
    pub input: Arc<DisplayImage>,
    pub reference: Option<Arc<DisplayImage>>,
}

impl Shown {
    pub fn reference_name(&self) -> Option<String> {
        let reference = &self.trial.comparison.as_ref()?.reference;
        Some(match &reference.step {
            Some(step) => text::chain_summary(std::slice::from_ref(step)),
            None => text::file_name(reference.words.as_ref()),
        })
    }

    /// The text of a line that a finding or a trace names.
    pub fn line(&self, file: &str, line: u32) -> Option<&str> {
        self.source.line(file, line).map(str::trim)
    }
}

pub enum Ran {
    Picture(Arc<Shown>),
    NoCompiler(Error),
}

/// Kept between runs, and used by one at a time.
pub struct Tools {
    lab: Option<Lab>,
    /// The compiler and the card that the lab was started with.
    started_with: (Option<PathBuf>, Option<usize>),
    earlier_steps: Runner,
}

impl Default for Tools {
    fn default() -> Self {
        Self { lab: None, started_with: (None, None), earlier_steps: Runner::cpu() }
    }
}

impl Tools {
    pub fn run(
        &mut self,
        source: Arc<Source>,
        request: &Request,
        picture: &Picture,
        resolver: &Resolver,
        cancel: &Cancel,
    ) -> Result<Ran> {
        let wanted = (request.nvrtc.clone(), request.gpu);
        let is_current = std::mem::replace(&mut self.started_with, wanted.clone()) == wanted;
        let lab = match self.lab.take().filter(|_| is_current).map_or_else(|| Lab::new(wanted.0, Processor::Auto), Ok) {
            Ok(lab) => self.lab.insert(lab),
            Err(error) => return Ok(Ran::NoCompiler(error)),
        };

        let mut steps = resolver.resolve(picture, &request.steps, cancel)?.steps;
        let against = steps.pop_if(|_| request.replaces_last_step).map(Against::Operation);
        let mut input = self.earlier_steps.run(&picture.raster, &steps, cancel)?.raster;
        let is_free = !matches!(source.against(), Some(Against::Picture(_)));
        let mut notice = None;
        if request.gpu.is_none() && is_free && input.shape().pixels() > LARGEST_SIMULATED {
            let factor = (LARGEST_SIMULATED as f64 / input.shape().pixels() as f64).sqrt();
            let size @ [width, height] = input.shape().size().map(|side| ((side as f64 * factor) as usize).max(1));
            input = Arc::new(rescaled(&input, size, cancel)?);
            notice = Some(format!("for the simulator, the picture was reduced to {width}×{height}"));
        }
        let experiment = Experiment {
            source: &source,
            sliders: &request.sliders,
            against: against.as_ref(),
            picture: &input,
            timeout: DEFAULT_TIMEOUT,
            wants_inspector: request.wants_inspector && input.shape().pixels() <= LARGEST_TRACED,
        };
        let mut trial = lab.run(&experiment, cancel)?;
        trial.notices.extend(notice);
        let display =
            |raster: &Arc<Raster>| DisplayImage::new(Picture { raster: raster.clone(), ..picture.clone() }, cancel);
        let reference =
            trial.comparison.as_ref().map(|comparison| display(&comparison.reference.raster)).transpose()?;
        let (image, input) = (display(&trial.raster)?, display(&trial.input)?);
        Ok(Ran::Picture(Arc::new(Shown { source, trial, image, input, reference })))
    }
}
