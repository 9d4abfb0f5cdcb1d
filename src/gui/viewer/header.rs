//! The words around the pictures: each side's header, and the verdict between them.

use eframe::egui::containers::menu::MenuButton;
use eframe::egui::{Align, Button, Direction, Layout, Rect, RichText, Ui, vec2};

use crate::compare;
use crate::gui::context::{
    AppContext, Mode, PaneContent, PaneImage, State, Tool, ViewChange, is_before_and_after, is_trial, should_match,
};
use crate::gui::dialogs::Purpose;
use crate::gui::theme::{GAP, ROW, palette};
use crate::gui::widgets::{note, one_line, strong, within};
use crate::gui::{icons, text};
use crate::ops::Step;

pub const HEIGHT: f32 = 52.0;
const VERDICT_WIDTH: f32 = 310.0;

pub fn show(ui: &mut Ui, cx: &AppContext, rect: Rect, sides: &[PaneImage; 2], flipped: bool) {
    ui.painter().rect_filled(rect, 0, palette(ui).panel);
    ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, palette(ui).line));
    let inner = rect.shrink2(vec2(GAP / 2.0, GAP / 2.0));
    let middle = Rect::from_center_size(inner.center(), vec2(VERDICT_WIDTH.min(inner.width() / 3.0), inner.height()));
    let places = [inner.with_max_x(middle.left()), inner.with_min_x(middle.right())];
    for (place, layout) in
        [Layout::left_to_right(Align::Center), Layout::right_to_left(Align::Center)].into_iter().enumerate()
    {
        let index = place ^ usize::from(flipped);
        let (upper, lower) = places[place].split_top_bottom_at_y(inner.top() + ROW);
        within(ui, upper, layout, |ui| {
            ui.spacing_mut().item_spacing.x = GAP / 4.0;
            content_menu(ui, cx, index, &sides[index]);
            one_line(ui, RichText::new(&sides[index].caption).weak());
        });
        within(ui, lower.shrink2(vec2(GAP, 0.0)), layout, |ui| one_line(ui, state_line(ui, cx, &sides[index])));
    }
    let (upper, lower) = middle.split_top_bottom_at_y(inner.top() + ROW);
    for (place, line) in [upper, lower].into_iter().zip(verdict(ui, cx, sides)) {
        within(ui, place, Layout::centered_and_justified(Direction::TopDown), |ui| one_line(ui, line));
    }
}

fn content_menu(ui: &mut Ui, cx: &AppContext, index: usize, side: &PaneImage) {
    let button = Button::new((strong(side.title), note(icons::EXPAND))).frame_when_inactive(false);
    let (response, _) = MenuButton::from_button(button).ui(ui, |ui| {
        ui.with_layout(Layout::top_down_justified(Align::Min), |ui| {
            ui.set_width(170.0);
            for content in PaneContent::ALL {
                let choice = Button::selectable(content == side.content, content.title(cx));
                if ui.add_enabled(content.is_available(cx) && cx.export.is_none(), choice).clicked() {
                    cx.send(ViewChange::Pane(index, content));
                }
            }
            ui.separator();
            if ui.button("Another file…").clicked() {
                cx.send(Purpose::Compare(index));
            }
        })
    });
    response.accessible_name(format!("{} pane: {}", ["First", "Second"][index], side.title));
}

/// A processor's time, or what is in the way of one, or a picture's size.
fn state_line(ui: &Ui, cx: &AppContext, side: &PaneImage) -> RichText {
    let size = side.image.as_ref().map(|image| image.raster().shape());
    let is_draft = side.image.as_ref().is_some_and(|image| image.is_draft());
    match side.content.lane(cx).map(|lane| &lane.state) {
        Some(State::Working { .. }) if is_draft && cx.compute.resolver.model().is_encoding() => {
            note("By colour · recognising objects…").color(palette(ui).warning)
        }
        Some(State::Working { .. }) if is_draft => note("Draft · full size on its way").color(palette(ui).warning),
        Some(State::Working { .. }) => note("Working…"),
        Some(State::Failed(_)) => note("No result"),
        Some(State::Done(done)) if !done.timings.steps.is_empty() => {
            let [compute, total] = [done.timings.compute(), done.timings.total()].map(text::duration);
            let transfers = done.timings.upload.map(|_| format!(" · {total} with transfers")).unwrap_or_default();
            let shape = done.image.raster().shape();
            let is_whole = matches!(cx.tool(), Tool::Brush(_)) && cx.shown_steps() != cx.work.steps();
            let remark = if is_whole { " · whole while you paint" } else { "" };
            note(format!("{compute}{transfers} · {}×{}{remark}", shape.width, shape.height)).color(palette(ui).text)
        }
        Some(State::Done(done)) if side.content == PaneContent::Gpu && cx.compute.processors.is_simulating() => {
            let shape = done.image.raster().shape();
            note(format!("Not timed · {}×{}", shape.width, shape.height))
        }
        None if side.content == PaneContent::Kernel
            && let Some(kernel) = &cx.compute.kernel =>
        {
            match &kernel.shown {
                _ if kernel.is_working() => note("Working…"),
                Some(shown) if kernel.error.is_none() => {
                    note(shown.trial.speed.map_or("Not timed".into(), |speed| text::duration(speed.time)))
                        .color(palette(ui).text)
                }
                _ => note("The last picture that it gave").color(palette(ui).warning),
            }
        }
        None if side.content == PaneContent::Exported => match cx.export.as_ref().and_then(|export| export.outcome()) {
            Some(Ok(file)) => note(text::file_size(file.bytes as u64)).color(palette(ui).text),
            Some(Err(_)) => note("Not with these settings").color(palette(ui).warning),
            None => note("Working…"),
        },
        _ => note(size.map(|shape| shape.to_string()).unwrap_or_default()),
    }
}

fn verdict(ui: &Ui, cx: &AppContext, sides: &[PaneImage; 2]) -> [RichText; 2] {
    let colours = palette(ui);
    let comparison = &cx.comparison;
    let Some((difference, tolerance)) = comparison.outcome() else { return [note(""), note("")] };
    // A result is meant to differ from what it was made of.
    if is_before_and_after(sides) && difference.is_none() {
        return [note("Shown at the same size"), note("")];
    }
    // Nor do numbers say anything of a step that cuts out, or that turns colour into edges.
    let [first, second] = sides.each_ref().map(|side| side.image.as_ref().map(|image| image.raster().shape().channels));
    let is_marked = |step: &Step| step.operation.params.iter().any(|param| param.of_picture);
    let has_marked_step = sides.iter().flat_map(|side| side.steps.iter().flatten()).any(is_marked);
    let is_unlike = first != second || has_marked_step || sides[0].steps == sides[1].steps;
    if is_before_and_after(sides) && is_unlike && cx.view.mode != Mode::Difference {
        return [note(""), note("")];
    }
    let words = match comparison.differing_pixels() {
        many @ 1000.. => {
            compare::verdict(difference, tolerance).replacen(&many.to_string(), &text::count(many as u64), 1)
        }
        _ => compare::verdict(difference, tolerance),
    };
    // A difference from a reference that the lab chose may be the kernel's design.
    let is_excused = is_trial(sides)
        && cx
            .compute
            .kernel
            .as_ref()
            .and_then(|kernel| kernel.shown.as_ref())
            .is_some_and(|shown| shown.trial.is_right());
    let (icon, colour) = match difference {
        _ if !should_match(sides) => (String::new(), colours.text),
        Some(difference) if difference.differing_pixels == 0 => (format!("{}  ", icons::GOOD), colours.good),
        _ if is_excused => (String::new(), colours.text),
        _ => (format!("{}  ", icons::WARNING), colours.warning),
    };
    let psnr = difference.and_then(|difference| difference.psnr).map(|psnr| format!("PSNR {psnr:.1} dB"));
    let ssim = comparison.analysis().and_then(|analysis| analysis.ssim).map(|ssim| format!("SSIM {ssim:.4}"));
    let metrics = psnr.into_iter().chain(ssim).collect::<Vec<_>>().join(" · ");
    if cx.export.is_some() && comparison.differing_pixels() > 0 {
        return [strong(metrics), note("")];
    }
    let speed_up = speed_up(cx, sides).filter(|_| comparison.differing_pixels() == 0);
    [strong(icon + &text::capitalised(words)).color(colour), note(speed_up.unwrap_or(metrics))]
}

fn speed_up(cx: &AppContext, sides: &[PaneImage; 2]) -> Option<String> {
    let timings = |content: PaneContent| {
        let shown = sides.iter().find(|side| side.content == content)?;
        Some(&shown.content.lane(cx)?.result()?.timings).filter(|timings| !timings.compute().is_zero())
    };
    let cpu = timings(PaneContent::Cpu)?.compute();
    let gpu = timings(PaneContent::Gpu)?;
    let [alone, in_all] = [gpu.compute(), gpu.total()].map(|time| text::number(cpu.div_duration_f64(time)));
    Some(format!("GPU speed-up {alone}× · {in_all}× with transfers"))
}
