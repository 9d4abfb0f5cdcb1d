//! The words around the pictures: each side's header, and the verdict between them.

use eframe::egui::containers::menu::MenuButton;
use eframe::egui::{Align, Button, Direction, Layout, Rect, RichText, Ui, vec2};

use super::comparison::{is_before_and_after, should_match};
use super::{Origin, Side};
use crate::compare;
use crate::gui::app::App;
use crate::gui::files::Purpose;
use crate::gui::processors::State;
use crate::gui::theme::{GAP, ROW, palette};
use crate::gui::widgets::{note, one_line, strong, within};
use crate::gui::{icons, text};

pub const HEIGHT: f32 = 52.0;
const VERDICT_WIDTH: f32 = 270.0;

impl App {
    pub(super) fn stage_header(&mut self, ui: &mut Ui, rect: Rect, sides: &[Side; 2], flipped: bool) {
        ui.painter().rect_filled(rect, 0, palette(ui).panel);
        ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, palette(ui).line));
        let inner = rect.shrink2(vec2(GAP / 2.0, GAP / 2.0));
        let middle =
            Rect::from_center_size(inner.center(), vec2(VERDICT_WIDTH.min(inner.width() / 3.0), inner.height()));
        let places = [inner.with_max_x(middle.left()), inner.with_min_x(middle.right())];
        for (place, layout) in
            [Layout::left_to_right(Align::Center), Layout::right_to_left(Align::Center)].into_iter().enumerate()
        {
            let index = place ^ usize::from(flipped);
            let (upper, lower) = places[place].split_top_bottom_at_y(inner.top() + ROW);
            within(ui, upper, layout, |ui| {
                ui.spacing_mut().item_spacing.x = GAP / 4.0;
                self.origin_menu(ui, index, &sides[index]);
                one_line(ui, RichText::new(&sides[index].caption).weak());
            });
            within(ui, lower.shrink2(vec2(GAP, 0.0)), layout, |ui| one_line(ui, self.state_line(ui, &sides[index])));
        }
        let (upper, lower) = middle.split_top_bottom_at_y(inner.top() + ROW);
        for (place, line) in [upper, lower].into_iter().zip(self.verdict(ui, sides)) {
            within(ui, place, Layout::centered_and_justified(Direction::TopDown), |ui| one_line(ui, line));
        }
    }

    fn origin_menu(&mut self, ui: &mut Ui, index: usize, side: &Side) {
        let button = Button::new((strong(side.origin.title()), note(icons::EXPAND))).frame_when_inactive(false);
        let (response, _) = MenuButton::from_button(button).ui(ui, |ui| {
            ui.with_layout(Layout::top_down_justified(Align::Min), |ui| {
                ui.set_width(170.0);
                for origin in Origin::ALL {
                    let choice = Button::selectable(origin == side.origin, origin.title());
                    if ui.add_enabled(self.stage.sides.has(origin, self), choice).clicked() {
                        self.stage.sides.chosen[index] = Some(origin);
                    }
                }
                ui.separator();
                if ui.button("Another file…").clicked() {
                    self.choose(Purpose::Compare(index));
                }
            })
        });
        response.accessible_name(format!("{} pane: {}", ["First", "Second"][index], side.origin.title()));
    }

    /// A processor's time, or what is in the way of one, or a picture's size.
    fn state_line(&self, ui: &Ui, side: &Side) -> RichText {
        let size = side.exhibit.as_ref().map(|exhibit| exhibit.raster().shape());
        let is_draft = side.exhibit.as_ref().is_some_and(|exhibit| exhibit.is_draft());
        match side.origin.lane(&self.processors).map(|lane| &lane.state) {
            Some(State::Working { .. }) if is_draft && self.resolver.model().is_encoding() => {
                note("By colour · recognising objects…").color(palette(ui).warning)
            }
            Some(State::Working { .. }) if is_draft => note("Draft · full size on its way").color(palette(ui).warning),
            Some(State::Working { .. }) => note("Working…"),
            Some(State::Failed(_)) => note("No result"),
            Some(State::Done(done)) if !done.timings.steps.is_empty() => {
                let [compute, total] = [done.timings.compute(), done.timings.total()].map(text::duration);
                let transfers = done.timings.upload.map(|_| format!(" · {total} with transfers")).unwrap_or_default();
                let shape = done.exhibit.raster().shape();
                note(format!("{compute}{transfers} · {}×{}", shape.width, shape.height)).color(palette(ui).text)
            }
            None if side.origin == Origin::Kernel
                && let Some(kernel) = &self.kernel =>
            {
                match &kernel.shown {
                    _ if kernel.is_working() => note("Working…"),
                    Some(shown) if kernel.error.is_none() => {
                        note(text::duration(shown.trial.time)).color(palette(ui).text)
                    }
                    _ => note("The last picture that it gave").color(palette(ui).warning),
                }
            }
            _ => note(size.map(|shape| shape.to_string()).unwrap_or_default()),
        }
    }

    fn verdict(&self, ui: &Ui, sides: &[Side; 2]) -> [RichText; 2] {
        let (colours, comparison) = (palette(ui), &self.stage.comparison);
        let Some((difference, tolerance)) = comparison.outcome() else { return [note(""), note("")] };
        // A result is meant to differ from what it was made of.
        if is_before_and_after(sides) && difference.is_none() {
            return [note("Shown at the same size"), note("")];
        }
        let words = match comparison.differing_pixels() {
            many @ 1000.. => {
                compare::verdict(difference, tolerance).replacen(&many.to_string(), &text::count(many as u64), 1)
            }
            _ => compare::verdict(difference, tolerance),
        };
        let (icon, colour) = match difference {
            _ if !should_match(sides) => (String::new(), colours.text),
            Some(difference) if difference.differing_pixels == 0 => (format!("{}  ", icons::GOOD), colours.good),
            _ => (format!("{}  ", icons::WARNING), colours.warning),
        };
        let psnr = difference.and_then(|difference| difference.psnr).map(|psnr| format!("PSNR {psnr:.1} dB"));
        let ssim = comparison.insight().and_then(|insight| insight.ssim).map(|ssim| format!("SSIM {ssim:.4}"));
        let metrics = psnr.into_iter().chain(ssim).collect::<Vec<_>>().join(" · ");
        let speed_up = self.speed_up(sides).filter(|_| comparison.differing_pixels() == 0);
        [strong(icon + &text::capitalised(words)).color(colour), note(speed_up.unwrap_or(metrics))]
    }

    fn speed_up(&self, sides: &[Side; 2]) -> Option<String> {
        let timings = |origin: Origin| {
            let shown = sides.iter().find(|side| side.origin == origin)?;
            Some(&shown.origin.lane(&self.processors)?.result()?.timings).filter(|timings| !timings.compute().is_zero())
        };
        let (cpu, gpu) = (timings(Origin::Cpu)?.compute(), timings(Origin::Gpu)?);
        let [alone, in_all] = [gpu.compute(), gpu.total()].map(|time| text::number(cpu.div_duration_f64(time)));
        Some(format!("GPU speed-up {alone}× · {in_all}× with transfers"))
    }
}
