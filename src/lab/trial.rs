//! One trial of a program: on the user's picture, at awkward sizes, and beside its reference.

use std::sync::Arc;

use super::call::{Prepared, Program, Request};
use super::compiler::Target;
use super::directives::{Against, Directives, GridRule, Meaning};
use super::finding::Finding;
use super::host::GUESSES;
use super::judgement::{Comparison, Reference, is_fault};
use super::simulation::{self, Inspector};
use super::{Call, Experiment, Lab, Options, Processor, Run, Source, Speed, Trial, reference};
use crate::cancel::Cancel;
use crate::codec;
use crate::engine::Runner;
use crate::error::{Error, Result};
use crate::ops::Step;
use crate::raster::{Depth, Raster};

/// Wide and tall, with sides that no block divides, and smaller than a block.
const AWKWARD_SIZES: [[usize; 2]; 3] = [[75, 43], [37, 53], [13, 11]];
/// Of the picture that a reference is sought on. Every usual block divides it.
const TEST_SIZE: [usize; 2] = [96, 64];
/// With a card to make the picture, the simulator checks only smaller ones than this.
const LARGEST_CHECKED: usize = 2 << 20;
/// What `--check` plans for when it has no picture.
const CHECKED_SIZE: [usize; 2] = [640, 480];

/// A program, run once.
struct Outcome {
    prepared: Prepared,
    /// What the kernel got.
    input: Arc<Raster>,
    output: Raster,
    run: Run,
    inspector: Option<Inspector>,
}

fn resized(picture: &Arc<Raster>, [width, height]: [usize; 2], cancel: &Cancel) -> Result<Arc<Raster>> {
    match picture.shape().size() == [width, height] {
        true => Ok(picture.clone()),
        false => apply(&Step::from_words(&format!("resize width={width} height={height}"))?, picture, cancel),
    }
}

fn apply(step: &Step, picture: &Arc<Raster>, cancel: &Cancel) -> Result<Arc<Raster>> {
    let step = step.with_files(|path| Ok(codec::load(path)?.picture.raster))?;
    Ok(Runner::cpu().without_cache().run(picture, &[step], cancel)?.raster)
}

impl Experiment<'_> {
    fn directives(&self) -> Result<Directives> {
        let mut directives = self.source.directives.clone();
        if let Some((unknown, _)) =
            self.sliders.iter().find(|(name, _)| directives.sliders.iter().all(|slider| slider.name != *name))
        {
            return Err(Error::invalid(format!("{} has no slider called {unknown}", self.source.path.display())));
        }
        for slider in &self.source.directives.sliders {
            let chosen = self.sliders.iter().rfind(|(name, _)| *name == slider.name);
            let value = chosen.map_or(slider.default, |(_, value)| value.clamp(slider.min, slider.max));
            directives.arguments.push((slider.name.clone(), Meaning::Number(value)));
        }
        directives.against = self.against.cloned().or(directives.against);
        Ok(directives)
    }

    fn request<'a>(&'a self, directives: &'a Directives, guess: usize, has_card: bool) -> Request<'a> {
        let like = if let Some(Against::Operation(step)) = &directives.against { Some(step) } else { None };
        Request {
            source: self.source,
            directives,
            like,
            channels: self.picture.shape().channels,
            guess,
            timeout: self.timeout,
            has_card,
        }
    }
}

impl Lab {
    /// Compiles, and works the call out. It gives the compiler's warnings too.
    pub fn check(&mut self, experiment: &Experiment, cancel: &Cancel) -> Result<(Call, String)> {
        let directives = experiment.directives()?;
        let size = Some(experiment.picture.shape().size()).filter(|size| *size != [1, 1]).unwrap_or(CHECKED_SIZE);
        let attempt = |guess| {
            let program =
                Program::new(&mut self.workshop, experiment.request(&directives, guess, self.card.is_some()), cancel)?;
            let prepared =
                program.prepare(&mut self.workshop, program.fixed_size().unwrap_or(size), Target::Simulator)?;
            prepared.map(|prepared| (prepared.call, prepared.compiled.warnings.clone())).ok_or_else(|| refused(size))
        };
        first_that_works(attempt)
    }

    /// After a crash or a time-out on the card, the next run starts a fresh child.
    pub fn run(&mut self, experiment: &Experiment, cancel: &Cancel) -> Result<Trial> {
        let directives = experiment.directives()?;
        let mut first = 0;
        let mut best = first_that_works(|guess| {
            first = guess;
            self.try_guess(experiment, &directives, guess, cancel)
        })?;
        // A fault that some other guess does not have follows from the guess.
        for guess in first + 1..GUESSES {
            if best.call.guesses.is_empty() || !best.findings.iter().any(|finding| finding.is_misbehaviour) {
                break;
            }
            match self.try_guess(experiment, &directives, guess, cancel) {
                Ok(mut other) if other.call != best.call => {
                    let faults =
                        |trial: &Trial| trial.findings.iter().filter(|finding| finding.is_misbehaviour).count();
                    if faults(&other) < faults(&best) {
                        std::mem::swap(&mut best, &mut other);
                    }
                    best.keep_faults_shared_with(&other);
                }
                _ => cancel.check()?,
            }
        }
        Ok(best)
    }

    fn try_guess(
        &mut self,
        experiment: &Experiment,
        directives: &Directives,
        guess: usize,
        cancel: &Cancel,
    ) -> Result<Trial> {
        let program =
            Program::new(&mut self.workshop, experiment.request(directives, guess, self.card.is_some()), cancel)?;
        let mut notices = Vec::new();
        let size = program.fixed_size().unwrap_or(experiment.picture.shape().size());
        if size != experiment.picture.shape().size() {
            notices.push(format!(
                "the program works on {}×{} pixels, so the picture was resized to that",
                size[0], size[1]
            ));
        }
        let picture = resized(experiment.picture, size, cancel)?;
        let (step, was_found) = match &directives.against {
            Some(Against::Operation(step)) => (Some(step.clone()), false),
            Some(_) => (None, false),
            None => (self.find_reference(&program, experiment, size, cancel)?, true),
        };
        let Outcome { prepared, input, output, run, inspector } =
            self.main_run(&program, experiment, &picture, step.as_ref(), &mut notices, cancel)?;
        let reference_time = run.times.and_then(|(_, reference)| reference);
        let reference = match (&directives.against, step) {
            (_, Some(step)) => Some(Reference {
                words: reference::words(&step),
                raster: apply(&step, &input, cancel)?,
                step: Some(step),
                was_found,
                time: reference_time,
            }),
            (Some(Against::Picture(path)), _) => Some(Reference {
                words: path.display().to_string(),
                raster: codec::load(path)?.picture.raster,
                step: None,
                was_found,
                time: None,
            }),
            (Some(Against::Kernel(path)), _) => Some(self.other_kernel(path, experiment, &picture, cancel)?),
            _ => None,
        };
        let (comparison, diagnosed) = reference
            .map(|reference| Comparison::new(reference, &input, &output, &run.unwritten, directives.tolerance))
            .unzip();
        let mut findings = merged(run.findings, diagnosed.unwrap_or_default());
        findings.extend(prepared.call.unread_input.as_deref().map(unread));
        let is_fixed = program.fixed_size().is_some()
            || directives.size.is_some()
            || matches!(directives.grid, Some(GridRule::Fixed(_)));
        for size in AWKWARD_SIZES.into_iter().filter(|_| !is_fixed) {
            let is_right = comparison.as_ref().is_some_and(|comparison| comparison.matches() && !was_found)
                && !findings.iter().any(is_fault);
            let step =
                comparison.as_ref().and_then(|comparison| comparison.reference.step.as_ref()).filter(|_| is_right);
            for finding in self.at_size(&program, experiment, size, step, cancel)? {
                if !findings.iter().any(|known| known.is_like(&finding)) {
                    findings.push(Finding {
                        text: format!("On a picture of {}×{}: {}", size[0], size[1], finding.text),
                        threads: None,
                        is_at_another_size: true,
                        ..finding
                    });
                }
            }
        }
        let bytes = prepared
            .plan
            .inputs
            .iter()
            .chain(&prepared.plan.output)
            .map(|port| port.row_bytes() * port.rows())
            .sum::<usize>();
        let speed = run.times.zip(self.card.as_ref()).map(|((time, _), card)| Speed {
            time,
            gigabytes_a_second: bytes as f64 / time.as_nanos().max(1) as f64,
            card_gigabytes_a_second: card.gigabytes_a_second,
        });
        let raster = Arc::new(output);
        let warnings = prepared.compiled.warnings.clone();
        let inspector = inspector.map(Arc::new);
        Ok(Trial {
            input,
            raster,
            unwritten: run.unwritten,
            call: prepared.call,
            speed,
            findings,
            advice: comparison.iter().flat_map(|comparison| comparison.advice.clone()).chain(run.advice).collect(),
            comparison,
            printed: run.printed,
            warnings,
            notices,
            inspector,
        })
    }

    /// None if the host code refuses the picture's size. `timed` is an operation to time beside it.
    fn run_on(
        &mut self,
        program: &Program,
        experiment: &Experiment,
        picture: &Arc<Raster>,
        target: Target,
        timed: Option<&Step>,
        cancel: &Cancel,
    ) -> Result<Option<Outcome>> {
        let Some(prepared) = program.prepare(&mut self.workshop, picture.shape().size(), target)? else {
            return Ok(None);
        };
        let plan = &prepared.plan;
        let converted = plan
            .inputs
            .iter()
            .map(|port| Ok(Arc::new(port.format.convert(&*resized(picture, port.size, cancel)?))))
            .collect::<Result<Vec<_>>>()?;
        let inputs: Vec<_> = plan.inputs.iter().zip(&converted).map(|(port, raster)| port.store(raster)).collect();
        let (run, inspector) = match target {
            Target::Simulator => simulation::run(&prepared, &inputs, experiment.timeout, cancel)
                .map(|(run, inspector)| (run, Some(inspector)))?,
            Target::Card(_) => {
                (self.on_card(&prepared, &inputs, experiment.timeout, timed.map(reference::words), cancel)?, None)
            }
        };
        let input = converted.into_iter().next().unwrap_or_else(|| picture.clone());
        let mut output = plan.output()?.read(&run.bytes);
        if let (Depth::F32(scale), true) = (input.shape().depth, output.shape().depth.is_float()) {
            output = output.with_scale(scale);
        }
        Ok(Some(Outcome { prepared, input, output, run, inspector }))
    }

    /// On the card if there is one, with the simulator's checks besides.
    fn main_run(
        &mut self,
        program: &Program,
        experiment: &Experiment,
        picture: &Arc<Raster>,
        timed: Option<&Step>,
        notices: &mut Vec<String>,
        cancel: &Cancel,
    ) -> Result<Outcome> {
        let size = picture.shape().size();
        let run = |lab: &mut Self, target| {
            lab.run_on(program, experiment, picture, target, timed, cancel)?.ok_or_else(|| refused(size))
        };
        let Some(capability) = self.card.as_ref().map(|card| card.compute_capability) else {
            return run(self, Target::Simulator);
        };
        let is_checked = experiment.wants_inspector
            || self.processor == Processor::Auto && picture.shape().pixels() <= LARGEST_CHECKED;
        let on_card = run(self, Target::Card(capability));
        let simulated = is_checked.then(|| run(self, Target::Simulator));
        cancel.check()?;
        match (on_card, simulated) {
            (Ok(mut outcome), Some(Ok(Outcome { run, inspector, .. }))) => {
                // The simulator names the line of whatever the card shows.
                let has_lines = run.findings.iter().any(|finding| finding.line.is_some());
                let only_on_card: Vec<_> = outcome
                    .run
                    .findings
                    .into_iter()
                    .filter(|fault| !has_lines && !run.findings.iter().any(|known| known.is_like(fault)))
                    .collect();
                outcome.run = Run {
                    findings: [run.findings, only_on_card].concat(),
                    advice: run.advice,
                    printed: run.printed,
                    ..outcome.run
                };
                Ok(Outcome { inspector, ..outcome })
            }
            (Ok(outcome), simulated) => {
                notices.extend(
                    simulated
                        .and_then(Result::err)
                        .map(|cause| format!("the simulator's checks were left out: {cause}")),
                );
                Ok(outcome)
            }
            (Err(cause), simulated) if self.processor == Processor::Auto => {
                notices.push(format!("{cause}; this is the simulator's result"));
                simulated.unwrap_or_else(|| run(self, Target::Simulator)).or(Err(cause))
            }
            (Err(cause), _) => Err(cause),
        }
    }

    /// On the simulator, or on the card where that lacks something.
    fn small_run(
        &mut self,
        program: &Program,
        experiment: &Experiment,
        picture: &Arc<Raster>,
        cancel: &Cancel,
    ) -> Result<Option<Outcome>> {
        let card = self.card.as_ref().map(|card| Target::Card(card.compute_capability));
        self.run_on(program, experiment, picture, Target::Simulator, None, cancel).or_else(|cause| match card {
            Some(card) => self.run_on(program, experiment, picture, card, None, cancel),
            None => Err(cause),
        })
    }

    fn find_reference(
        &mut self,
        program: &Program,
        experiment: &Experiment,
        size: [usize; 2],
        cancel: &Cancel,
    ) -> Result<Option<Step>> {
        let picture = Arc::new(reference::test_picture(program.fixed_size().unwrap_or(TEST_SIZE)));
        let Some(Outcome { input, output, run, prepared, .. }) =
            self.small_run(program, experiment, &picture, cancel)?
        else {
            return Ok(None);
        };
        let found = if prepared.plan.inputs.is_empty() {
            None
        } else {
            reference::closest(&input, &output, &run.unwritten, cancel)?
        };
        let Some(mut step) = found.clone().filter(|step| step.operation.name == "resize") else { return Ok(found) };
        if let Some(output) =
            program.prepare(&mut self.workshop, size, Target::Simulator)?.and_then(|prepared| prepared.plan.output)
        {
            ["width", "height"]
                .iter()
                .zip(output.size)
                .try_for_each(|(name, side)| step.settings.set_text(name, &side.to_string()))?;
        }
        Ok(Some(step))
    }

    /// What goes wrong at this size. With `step`, its result is the reference.
    fn at_size(
        &mut self,
        program: &Program,
        experiment: &Experiment,
        size: [usize; 2],
        step: Option<&Step>,
        cancel: &Cancel,
    ) -> Result<Vec<Finding>> {
        let picture = resized(experiment.picture, size, cancel)?;
        // What cannot even be planned at this size, such as a crop outside it, is no fault of the kernel's.
        let Ok(Some(Outcome { input, output, mut run, inspector, .. })) =
            self.small_run(program, experiment, &picture, cancel)
        else {
            return cancel.check().map(|()| Vec::new());
        };
        if let Some(inspector) = inspector.filter(|_| run.findings.is_empty()) {
            run.findings.extend(inspector.short_grid()?);
        }
        let expected = step.filter(|_| run.findings.is_empty()).and_then(|step| apply(step, &input, cancel).ok());
        let Some(raster) = expected.filter(|expected| expected.shape().size() == output.shape().size()) else {
            return Ok(run.findings);
        };
        let reference = Reference { words: String::new(), step: None, was_found: false, raster, time: None };
        let (comparison, mut findings) =
            Comparison::new(reference, &input, &output, &run.unwritten, experiment.source.directives.tolerance);
        findings.retain(is_fault);
        findings.extend(
            comparison.pattern.clone().filter(|_| findings.is_empty() && !comparison.matches()).map(|text| Finding {
                kind: "size-dependent".into(),
                text,
                ..Finding::default()
            }),
        );
        Ok(findings)
    }

    fn other_kernel(
        &mut self,
        path: &std::path::Path,
        experiment: &Experiment,
        picture: &Arc<Raster>,
        cancel: &Cancel,
    ) -> Result<Reference> {
        let source = Source::read(path, &Options { lines: Vec::new(), ..experiment.source.options.clone() })?;
        let other =
            Experiment { source: &source, sliders: &[], against: None, picture, wants_inspector: false, ..*experiment };
        let directives = other.directives()?;
        let program = Program::new(&mut self.workshop, other.request(&directives, 0, self.card.is_some()), cancel)?;
        let Outcome { output, run, .. } = self.main_run(&program, &other, picture, None, &mut Vec::new(), cancel)?;
        Ok(Reference {
            words: path.display().to_string(),
            step: None,
            was_found: false,
            raster: Arc::new(output),
            time: run.times.map(|(time, _)| time),
        })
    }
}

impl Trial {
    /// `other` had other guesses.
    fn keep_faults_shared_with(&mut self, other: &Self) {
        // What changes with a blind guess may go with the right value, which was not among those tried.
        let is_blind = !self.call.blind_guesses.is_empty();
        let is_shared = |finding: &Finding| {
            other.findings.iter().any(|again| again.kind == finding.kind && (!is_blind || again.text == finding.text))
        };
        let guessed = if is_blind { &self.call.blind_guesses } else { &self.call.guesses }.join(", ");
        let doubtful = self.findings.extract_if(.., |finding| finding.is_misbehaviour && !is_shared(finding));
        self.advice.extend(doubtful.map(|finding| Finding {
            kind: "guess".into(),
            text: format!("{} It may follow from what was guessed: {guessed}.", finding.text),
            ..finding
        }));
    }
}

fn unread(input: &str) -> Finding {
    let text = format!(
        "The result does not depend on {input}, so the compiler has dropped its reads: look for a variable that is \
         used before it is given a value, or a result that is never stored."
    );
    Finding::misbehaviour("uninitialised", text)
}

fn refused([width, height]: [usize; 2]) -> Error {
    Error::invalid(format!("the program's host code refuses a picture of {width}×{height}"))
}

/// A guessed type or block may not even compile or launch. The first guess's error is the one to give.
fn first_that_works<T>(mut attempt: impl FnMut(usize) -> Result<T>) -> Result<T> {
    attempt(0).or_else(|first| match &first {
        Error::Invalid(cause) if !cause.contains("seconds") && !cause.contains("// @") => {
            (1..GUESSES).find_map(|guess| attempt(guess).ok()).ok_or(first)
        }
        _ => Err(first),
    })
}

/// Faults with a line come first, and then what the pictures show. Where both tell of one fault, the pictures say more.
fn merged(seen: Vec<Finding>, mut diagnosed: Vec<Finding>) -> Vec<Finding> {
    let (mut findings, plain): (Vec<_>, Vec<_>) = seen.into_iter().partition(|finding| finding.line.is_some());
    // After such a fault, a wrong border is its consequence and no rule.
    let is_explained = !findings.is_empty();
    diagnosed.retain(|finding| !is_explained || is_fault(finding) && finding.kind != "border");
    for fault in plain {
        match diagnosed.iter_mut().find(|known| known.is_like(&fault)) {
            Some(known) => known.is_misbehaviour = true,
            None => diagnosed.push(fault),
        }
    }
    findings.extend(diagnosed);
    findings
}
