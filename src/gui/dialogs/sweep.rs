//! The chain's time over a range of sizes, and where the GPU starts to pay.

use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use eframe::egui::{Grid, Ui};
use egui_plot::{Corner, GridInput, GridMark, HoverPosition, Legend, Line, LineStyle, Plot, Points, VLine};

use super::chooser::ChooserMemory;
use super::{Dialog, Ending, Purpose, buttons, modal};
use crate::gui::context::AppContext;
use crate::gui::text;
use crate::gui::theme::{GAP, palette};
use crate::gui::widgets::{main_button, note, one_line, remainder, section_title, strong};
use crate::preview::{Sweep, SweepRow, Task};

pub struct SweepDialog {
    running: Option<Task<()>>,
    updates: Receiver<Sweep>,
    sweep: Sweep,
}

impl SweepDialog {
    pub fn start(cx: &AppContext) -> Self {
        let (sender, updates) = channel();
        let wake = cx.wake.clone();
        let show = move |sweep: &Sweep| sender.send(sweep.clone()).map_or((), |()| wake());
        let steps = cx.work.steps();
        let gpu = cx.compute.processors.card.clone().ok();
        let resolver = cx.compute.resolver.clone();
        let running = cx.work.picture().map(|opened| opened.image.picture.clone()).map(|picture| {
            Task::spawn(&cx.wake, move |cancel| {
                let steps = resolver.resolve(&picture, &steps, cancel)?.steps;
                Sweep::run(&picture.raster, &steps, gpu.as_ref(), show, cancel)
            })
        });
        Self { running, updates, sweep: Sweep::default() }
    }

    fn conclusion(&self) -> String {
        let has_gpu = self.sweep.rows.iter().any(|row| row.gpu.is_some());
        match self.sweep.gpu_pays_from() {
            _ if self.running.is_some() => "Measuring…".into(),
            Some(row) if row.size == self.sweep.rows[0].size => {
                "With its transfers, the GPU pays at all these sizes.".into()
            }
            Some(SweepRow { size: [width, height], .. }) => {
                format!("With its transfers, the GPU pays from {width}×{height} up.")
            }
            None if has_gpu => "With its transfers, the GPU does not pay at these sizes.".into(),
            None => "Measured on the CPU alone.".into(),
        }
    }
}

impl Dialog for SweepDialog {
    fn show(mut self: Box<Self>, cx: &AppContext, _: &mut ChooserMemory) -> Option<Box<dyn Dialog>> {
        if let Some(result) = Task::take_finished(&mut self.running) {
            cx.check(result);
        }
        if let Some(latest) = self.updates.try_iter().last() {
            self.sweep = latest;
        }
        let sweep = &self.sweep;
        let ending = modal(&cx.egui, "Time over sizes", 880.0, |ui| {
            one_line(ui, note(text::chain_summary(&cx.work.steps())));
            ui.horizontal_top(|ui| {
                plot(ui, sweep, ui.available_width() - 300.0);
                ui.add_space(GAP);
                ui.vertical(|ui| tables(ui, sweep));
            });
            buttons(ui, |ui| {
                let is_closed = main_button(ui, "Close").clicked();
                let [json, csv] = ["Export JSON…", "Export CSV…"]
                    .map(|title| ui.add_enabled_ui(!sweep.rows.is_empty(), |ui| ui.button(title)).inner);
                remainder(ui, |ui| one_line(ui, strong(self.conclusion())));
                match (csv.clicked(), json.clicked()) {
                    _ if is_closed => Ending::Cancelled,
                    (true, _) => Ending::Chosen(Purpose::Text { name: "times.csv", text: sweep.to_csv() }),
                    (_, true) => Ending::Chosen(Purpose::Text { name: "times.json", text: sweep.to_json() }),
                    _ => Ending::NotYet,
                }
            })
        });
        match ending {
            Ending::Cancelled => return None,
            Ending::Chosen(purpose) => cx.send(purpose),
            Ending::NotYet => {}
        }
        Some(self)
    }
}

/// Both axes are logarithmic: a position is a power of ten.
fn plot(ui: &mut Ui, sweep: &Sweep, width: f32) {
    let series = |time: fn(&SweepRow) -> Option<Duration>| -> Vec<[f64; 2]> {
        let point =
            |row: &SweepRow| Some([row.megapixels().log10(), (time(row)?.as_secs_f64() * 1e3).max(1e-4).log10()]);
        sweep.rows.iter().filter_map(point).collect()
    };
    let colours = palette(ui);
    let all = [
        ("CPU", series(|row| Some(row.cpu.total())), colours.channels[2], LineStyle::Solid),
        ("GPU with transfers", series(|row| Some(row.gpu.as_ref()?.total())), colours.good, LineStyle::Solid),
        ("GPU computing", series(|row| Some(row.gpu.as_ref()?.compute())), colours.weak, LineStyle::dashed_dense()),
    ];
    let decades = |input: GridInput| {
        let powers = input.bounds.0.ceil().max(-9.0) as i32..=input.bounds.1.floor().min(9.0) as i32;
        powers.map(|power| GridMark { value: power.into(), step_size: 1.0 }).collect()
    };
    let power = |mark: GridMark, _: &_| format!("{:.*}", (-mark.value).max(0.0) as usize, 10f64.powf(mark.value));
    let plot = Plot::new("sweep").width(width).height((ui.content_rect().height() - 260.0).clamp(200.0, 380.0));
    let plot = plot.x_grid_spacer(decades).y_grid_spacer(decades).x_axis_formatter(power).y_axis_formatter(power);
    let plot = plot
        .x_axis_label("Megapixels")
        .y_axis_label("Milliseconds")
        .y_axis_min_width(36.0)
        .include_x(-2.4)
        .include_x(1.2);
    let plot = plot
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false);
    let plot = plot.grid_color(colours.hover).legend(Legend::default().position(Corner::LeftTop)).label_formatter(
        |at| match at {
            HoverPosition::NearDataPoint { plot_name, position, .. } => {
                let [size, time] = [position.x, position.y].map(|power| 10f64.powf(power));
                Some(format!("{plot_name}\n{} ms at {size:.3} MP", text::number(time)))
            }
            HoverPosition::Elsewhere { .. } => None,
        },
    );
    let shown = plot.show(ui, |plot| {
        for (name, points, colour, style) in all.into_iter().filter(|(_, points, ..)| !points.is_empty()) {
            plot.line(Line::new(name, points.clone()).color(colour).style(style).width(2.0));
            plot.points(Points::new(name, points).color(colour).radius(3.0));
        }
        if let Some(row) = sweep.gpu_pays_from().filter(|row| row.size != sweep.rows[0].size) {
            plot.vline(VLine::new("", row.megapixels().log10()).color(colours.good).style(LineStyle::dotted_loose()));
        }
    });
    shown.response.accessible_name("Time against size");
}

fn table<const COLUMNS: usize>(ui: &mut Ui, heads: [&str; COLUMNS], rows: impl Iterator<Item = [String; COLUMNS]>) {
    Grid::new(heads[0]).min_row_height(16.0).spacing([GAP * 2.5, GAP / 2.0]).show(ui, |ui| {
        heads.into_iter().for_each(|head| _ = section_title(ui, head));
        for row in rows {
            ui.end_row();
            row.into_iter().for_each(|cell| _ = ui.label(cell));
        }
    });
}

fn tables(ui: &mut Ui, sweep: &Sweep) {
    let times = sweep.rows.iter().map(|SweepRow { size: [width, height], cpu, gpu }| {
        [
            format!("{width}×{height}"),
            text::duration(cpu.total()),
            gpu.as_ref().map_or("–".into(), |gpu| text::duration(gpu.total())),
        ]
    });
    table(ui, ["Size", "CPU", "GPU in all"], times);
    if !sweep.transfers.is_empty() {
        ui.add_space(GAP);
        let rates = sweep.transfers.iter().map(|trip| {
            let rate = |time: Duration| text::number(trip.bytes as f64 / time.as_secs_f64() / 1e9);
            [trip.memory.into(), rate(trip.upload), rate(trip.download)]
        });
        table(ui, ["Transfers, GB/s", "Up", "Down"], rates);
    }
}
