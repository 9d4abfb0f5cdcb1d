//! What the user asks of a kernel's run: which pixels a finding bears on, and where one pixel came from.
//! Both questions are put again to each new run, so that the effect of a fix can be watched.

use std::sync::Arc;

use super::Shown;
use crate::error::{Error, Result};
use crate::lab::{Finding, Trace};
use crate::preview::{AsyncCache, BlockMap, PixelSet, Wake};

/// A pixel that a thread wrote.
pub struct Traced {
    pub trace: Trace,
    /// On the output, and on the input.
    pub block: Arc<PixelSet>,
    pub reads: Arc<PixelSet>,
}

/// `None` if no thread wrote the pixel.
type Answer<'a> = Result<Option<&'a Traced>, &'a Error>;

/// Each answer is kept by the id of the run's picture.
#[derive(Default)]
pub struct Inquiry {
    pub finding: Option<Finding>,
    pub pixel: Option<[usize; 2]>,
    pub has_traced: bool,
    run: u64,
    marks: AsyncCache<(u64, Finding), Option<Arc<PixelSet>>>,
    trace: AsyncCache<(u64, [usize; 2]), Option<Traced>>,
    blocks: AsyncCache<u64, Arc<BlockMap>>,
}

impl Inquiry {
    pub(super) fn follow(&mut self, shown: &Arc<Shown>, wake: &Wake) {
        let (run, trial) = (shown.image.id, &shown.trial);
        let (size, input_size) = (trial.raster.shape().size(), trial.input.shape().size());
        if std::mem::replace(&mut self.run, run) != run {
            let again = |chosen: Finding| {
                trial
                    .findings
                    .iter()
                    .chain(&trial.advice)
                    .find(|new| new.kind == chosen.kind && new.line == chosen.line)
                    .cloned()
            };
            self.finding = self.finding.take().and_then(again);
            self.pixel = self.pixel.filter(|[x, y]| *x < size[0] && *y < size[1]);
        }
        self.marks.collect();
        self.trace.collect();
        self.blocks.collect();
        if let Some(finding) = self.finding.clone() {
            let shown = shown.clone();
            self.marks.request((run, finding.clone()), wake, move |_| {
                Ok(shown.trial.marks(&finding)?.map(|marks| Arc::new(PixelSet::new(size, marks))))
            });
        }
        let Some(pixel) = self.pixel else { return self.trace = AsyncCache::default() };
        let inspector = trial.inspector.clone();
        self.trace.request((run, pixel), wake, move |cancel| {
            let inspector = inspector
                .ok_or_else(|| Error::invalid("tracing needs the simulator, which has not run on this picture"))?;
            Ok(inspector.trace(pixel, cancel)?.map(|trace| Traced {
                block: Arc::new(PixelSet::of(size, &trace.written_by_block)),
                reads: Arc::new(PixelSet::of(input_size, &trace.reads)),
                trace,
            }))
        });
        if let Some(inspector) = trial.inspector.clone() {
            self.blocks.request(run, wake, move |_| Ok(Arc::new(BlockMap { size, blocks: inspector.blocks()? })));
        }
    }

    /// The chosen finding's pixels once they are known, if this picture has any to show.
    pub fn marks(&self) -> Option<Option<&Arc<PixelSet>>> {
        self.marks.get(&(self.run, self.finding.clone()?)).map(|marks| marks.as_ref().filter(|marks| marks.count > 0))
    }

    /// The latest answer with its pixel, which for a moment may be the one clicked before.
    pub fn trace(&self) -> Option<([usize; 2], Answer<'_>)> {
        let pixel = self.pixel?;
        let failed = self.trace.error(&(self.run, pixel)).map(|error| (pixel, Err(error)));
        let latest = self.trace.latest().filter(|((run, _), _)| *run == self.run);
        failed.or(latest.map(|((_, pixel), traced)| (*pixel, Ok(traced.as_ref()))))
    }

    /// While a pixel is traced.
    pub fn blocks(&self) -> Option<&Arc<BlockMap>> {
        self.pixel.and(self.blocks.get(&self.run))
    }

    pub fn is_busy(&self) -> bool {
        self.marks.is_running() || self.trace.is_running() || self.blocks.is_running()
    }
}
