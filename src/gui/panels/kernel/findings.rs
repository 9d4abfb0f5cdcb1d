//! A kernel's findings, each with its line. Choosing one marks its pixels.

use eframe::egui::{Frame, RichText, Role, Sense, Stroke, Ui, UiBuilder, WidgetInfo, vec2};

use crate::gui::context::{AppContext, Kernel, KernelChange, Shown};
use crate::gui::text;
use crate::gui::theme::{FAULT, GAP, RADIUS, palette};
use crate::gui::widgets::{code, from_right, note, one_line, remainder, strong, wrapped};
use crate::lab::{Finding, is_fault};

pub fn show(ui: &mut Ui, cx: &AppContext, kernel: &Kernel, shown: &Shown, findings: &[Finding], is_advice: bool) {
    let colours = palette(ui);
    for (index, finding) in findings.iter().enumerate() {
        let is_chosen = kernel.inquiry.finding.as_ref() == Some(finding);
        let colour = if is_fault(finding) && !is_advice { colours.warning } else { colours.text };
        let entry = ui.scope_builder(UiBuilder::new().id_salt((is_advice, index)).sense(Sense::click()), |ui| {
            let outline = match ui.response().hovered() {
                _ if is_chosen => FAULT,
                true => colours.weak,
                false => colours.line,
            };
            let frame = Frame::new().fill(colours.panel).stroke(Stroke::new(1.0, outline)).corner_radius(RADIUS);
            frame.inner_margin(vec2(GAP, GAP / 2.0)).show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = GAP / 2.0;
                ui.spacing_mut().interact_size.y = 18.0;
                from_right(ui, |ui| {
                    let marks = match kernel.inquiry.marks().filter(|_| is_chosen) {
                        Some(Some(marks)) => format!("{} marked", text::counted(marks.count, "pixel")),
                        Some(None) => "No pixels to mark here".into(),
                        None if is_chosen => String::new(),
                        None => "Click to mark".into(),
                    };
                    ui.label(note(marks));
                    remainder(ui, |ui| one_line(ui, strong(text::capitalised(&finding.kind)).color(colour)));
                });
                details(ui, shown, finding);
            });
        });
        entry
            .response
            .widget_info(|| WidgetInfo::selected(Role::Button, true, is_chosen, format!("Mark: {}", finding.kind)));
        if entry.response.clicked() {
            cx.send(KernelChange::Mark((!is_chosen).then(|| finding.clone())));
        }
    }
}

fn details(ui: &mut Ui, shown: &Shown, finding: &Finding) {
    wrapped(ui, RichText::new(&finding.text).small());
    if let Some((file, line)) = finding.file.as_ref().zip(finding.line) {
        shown.line(file, line).into_iter().for_each(|line| _ = wrapped(ui, code(line)));
        wrapped(ui, note(text::place(file, line)));
    }
    if let Some((block, thread)) = finding.block.zip(finding.thread) {
        wrapped(ui, note(format!("First in {}", text::thread(thread, block))));
    }
}
