//! Every key, from the table of commands.

use eframe::egui::{RichText, ScrollArea, Ui};

use super::chooser::ChooserMemory;
use super::{Dialog, Ending, buttons, modal};
use crate::gui::commands::{GESTURES, MENUS, Menu};
use crate::gui::context::AppContext;
use crate::gui::theme::GAP;
use crate::gui::widgets::{from_right, main_button, note, one_line, remainder, section_title};

const CREDITS: &str = concat!(
    "Diptych ",
    env!("CARGO_PKG_VERSION"),
    ". Sample photo by Rachel Michetti (CC0). Inter (SIL OFL) and Phosphor Icons (MIT)."
);

pub struct Help;

impl Dialog for Help {
    fn show(self: Box<Self>, cx: &AppContext, _: &mut ChooserMemory) -> Option<Box<dyn Dialog>> {
        let ending: Ending<()> = modal(&cx.egui, "Keys", 900.0, |ui| {
            let [file, edit, tools, compare, view] = &MENUS;
            let height = ui.content_rect().height() - 200.0;
            ScrollArea::vertical().max_height(height).min_scrolled_height(height.min(420.0)).show(ui, |ui| {
                ui.spacing_mut().item_spacing.x = GAP * 4.0;
                ui.columns_const(|[first, second, third]| {
                    for (ui, menus) in [(first, [file, edit]), (second, [tools, compare])] {
                        menus.into_iter().for_each(|menu| menu_keys(ui, menu));
                    }
                    menu_keys(third, view);
                    section(third, "Holding and dragging", GESTURES.map(|(title, keys)| (title, keys.into())));
                });
            });
            buttons(ui, |ui| {
                let is_closed = main_button(ui, "Close").clicked();
                remainder(ui, |ui| one_line(ui, note(CREDITS)));
                if is_closed { Ending::Cancelled } else { Ending::NotYet }
            })
        });
        matches!(ending, Ending::NotYet).then_some(self)
    }
}

fn menu_keys(ui: &mut Ui, menu: &Menu) {
    let rows: Vec<_> =
        menu.entries().filter_map(|entry| Some((entry.title.trim_end_matches('…'), entry.keys(ui)?))).collect();
    section(ui, menu.title, rows);
}

fn section(ui: &mut Ui, title: &str, rows: impl IntoIterator<Item = (&'static str, String)>) {
    ui.spacing_mut().item_spacing = [GAP, 2.0].into();
    ui.spacing_mut().interact_size.y = 18.0;
    ui.add_space(GAP);
    section_title(ui, title);
    for (action, keys) in rows {
        from_right(ui, |ui| {
            ui.label(RichText::new(keys).weak());
            remainder(ui, |ui| one_line(ui, action));
        });
    }
}
