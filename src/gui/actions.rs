//! What each command does, and when it can.

use super::commands::Command;
use super::context::{AppContext, ComputeRequest, Edit, Mode, PreferenceChange, Snapshot, Tool, ViewChange};
use super::dialogs::{DialogRequest, Purpose};
use super::files::{FileRequest, Intent};
use super::messages::Message;
use super::panels::usual_export;
use super::tools::{cutout, framing};
use super::viewer::ViewerRequest;
use crate::document::{Chain, Link};

pub fn can(command: Command, cx: &AppContext) -> bool {
    let work = &cx.work;
    match command {
        Command::Open | Command::Quit | Command::Paste | Command::Help | Command::Inspector | Command::Stop => true,
        Command::Undo => cx.is_loading || work.can_undo() || work.before_paste().is_some(),
        Command::Redo => work.document.history.can_redo() || work.undone_paste().is_some(),
        Command::RemoveStep => work.selected.is_some() && cx.export.is_none(),
        Command::Export | Command::FindSubject => work.picture().is_some() && cx.export.is_none(),
        Command::ClearSteps => !work.chain().links.is_empty() && cx.export.is_none(),
        Command::Walk(_) => work.place.is_some(),
        Command::Pin => cx.compute.processors.result().is_some(),
        Command::Simulate => cx.compute.processors.card.is_err() && !cx.compute.processors.is_starting(),
        Command::WorstPixel => cx.comparison.worst().is_some(),
        Command::MoveWipe(_) => cx.view.mode == Mode::Wipe,
        Command::Sweep => work.picture().is_some() && !work.steps().is_empty(),
        _ => work.picture().is_some(),
    }
}

/// Whether a command stands for a state that holds now.
pub fn is_on(command: Command, cx: &AppContext) -> bool {
    match command {
        Command::Use(tool) => cx.tool() == tool,
        Command::Show(mode) => cx.view.mode == mode,
        Command::Crop => cx.tool() == Tool::Rectangle && cx.work.tuned_link().is_some_and(Link::can_turn),
        Command::Inspector => cx.preferences.inspector,
        Command::FindSubject => cx.work.tuned_link().is_some_and(cutout::has_found_subject),
        Command::Simulate => cx.compute.processors.is_simulating(),
        _ => false,
    }
}

/// Sends the messages that carry a command out.
pub fn perform(command: Command, cx: &AppContext) {
    if !can(command, cx) {
        return;
    }
    let document = cx.work.document.id;
    match command {
        Command::Open => cx.send(Purpose::Open),
        Command::NewKernel => cx.send(Purpose::NewKernel),
        Command::Walk(offset) => cx.send(FileRequest::Walk(offset)),
        Command::Save => cx.send(cx.export.as_ref().map_or(Purpose::Result, |export| Purpose::Export(export.settings))),
        Command::Export => cx.send(Message::Export(Some(usual_export(cx)))),
        Command::ExportFigure => cx.send(Purpose::Figure),
        Command::SaveProject => cx.send(FileRequest::SaveProject { document, then: None }),
        Command::SaveProjectAs => cx.send(Purpose::Project { document, then: None }),
        Command::Batch => cx.send(DialogRequest::Batch),
        Command::Quit => cx.send(FileRequest::Attempt(Intent::QUIT)),
        // The latest thing done was to paste or open, though it has not shown yet.
        Command::Undo if cx.is_loading => cx.send(FileRequest::Stop),
        Command::Undo => match cx.work.before_paste() {
            Some(before) => cx.send(FileRequest::Attempt(Intent::Return(before))),
            None => cx.send(Edit::Undo),
        },
        Command::Redo => match cx.work.undone_paste() {
            Some(pasted) => cx.send(FileRequest::Attempt(Intent::Return(pasted))),
            None => cx.send(Edit::Redo),
        },
        Command::Copy => cx.send(FileRequest::CopyResult),
        Command::Paste => cx.send(FileRequest::Paste),
        Command::CopyCommandLine => cx.send(FileRequest::CopyCommandLine),
        Command::RemoveStep => cx.work.selected.into_iter().for_each(|index| cx.send(Edit::Remove(index))),
        Command::ClearSteps => {
            cx.send(Edit::ReplaceChain(Chain::default()));
            cx.send(ViewChange::Limit(None));
        }
        Command::Stop if cx.export.is_some() => cx.send(Message::Export(None)),
        Command::Stop if matches!(cx.tool(), Tool::Eyedropper(_) | Tool::Straighten) => {
            cx.send(ViewerRequest::GiveUpDrag);
            cx.send(ViewChange::Tool(Tool::Rectangle));
        }
        Command::Stop => {
            cx.send(ComputeRequest::Stop);
            cx.send(ViewerRequest::GiveUpDrag);
            cx.send(FileRequest::Stop);
        }
        Command::Use(tool) => take_up(tool, cx),
        Command::Crop => {
            framing::edit(cx, |_| Ok(()));
            cx.send(ViewChange::Tool(Tool::Rectangle));
        }
        Command::FindSubject => {
            cutout::find_subject(cx);
            cx.send(ViewChange::Tool(Tool::Rectangle));
        }
        Command::NextBackdrop => cx.send(ViewChange::Backdrop(cx.view.backdrop.next())),
        Command::Turn(degrees) => framing::edit(cx, |link| link.turn(degrees)),
        Command::Mirror(axis) => framing::edit(cx, |link| link.mirror(axis)),
        Command::BrushSize(factor) => cx.send(ViewChange::BrushSize(cx.view.brush_size * factor)),
        Command::Fit => cx.send(ViewerRequest::Fit),
        Command::ActualPixels => cx.send(ViewerRequest::Magnify(1.0)),
        Command::Zoom(factor) => cx.send(ViewerRequest::ZoomStep(factor)),
        Command::Exposure(stops) => cx.send(ViewChange::Mapping(cx.view.mapping.brighter_by(stops))),
        Command::Inspector => cx.send(PreferenceChange::Inspector(!cx.preferences.inspector)),
        Command::Sweep => cx.send(DialogRequest::Sweep),
        Command::Show(mode) => cx.send(ViewChange::Mode(mode)),
        Command::MoveWipe(amount) => cx.send(ViewerRequest::MoveWipe(amount)),
        Command::Pin => {
            if let Some(image) = cx.compute.processors.result().cloned() {
                let name = cx.work.document.name.clone();
                cx.send(ViewChange::Pin(Snapshot { image, name, steps: cx.shown_steps() }));
            }
        }
        Command::Simulate => {
            cx.send(ComputeRequest::Simulate(!is_on(command, cx)));
            cx.send(ViewChange::UsualPanes);
        }
        Command::CompareWithFile => cx.send(Purpose::Compare(0)),
        Command::WorstPixel => cx.send(ViewerRequest::GoToWorstPixel),
        Command::Help => cx.send(DialogRequest::Help),
    }
}

/// A tool brings up the step or the panel that it works with.
fn take_up(tool: Tool, cx: &AppContext) {
    match tool {
        Tool::Rectangle if cx.work.tuned_link().is_some_and(|link| link.rectangle_param().is_some()) => {}
        Tool::Rectangle | Tool::Brush(_) => cutout::select(cx),
        Tool::Straighten => framing::edit(cx, |_| Ok(())),
        Tool::Line => cx.send(PreferenceChange::Inspector(true)),
        Tool::Pan | Tool::Eyedropper(_) => {}
    }
    cx.send(ViewChange::Tool(tool));
}
