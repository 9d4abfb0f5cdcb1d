//! Our own file dialog, for desktops that have neither a portal nor zenity.

use std::path::{Path, PathBuf};

use eframe::egui::text::{CCursor, CCursorRange};
use eframe::egui::{Atom, Button, Context, Frame, Key, Response, RichText, ScrollArea, TextEdit, Ui, vec2};

use super::chooser::{FileQuery, Want};
use super::{Ending, buttons, modal};
use crate::error::{Error, Result};
use crate::gui::theme::{GAP, RADIUS, ROW, palette};
use crate::gui::widgets::{icon_button, main_button, note, one_line, remainder};
use crate::gui::{icons, text};
use crate::preview::{AsyncCache, Wake};

struct Entry {
    path: PathBuf,
    is_folder: bool,
}

pub struct Browser {
    query: FileQuery,
    /// A name in the folder, or a whole path.
    typed: String,
    listing: AsyncCache<PathBuf, Result<Vec<Entry>>>,
    /// The existing file that the user is being asked about.
    replacing: Option<PathBuf>,
    complaint: Option<String>,
    wants_focus: bool,
}

/// Folders first, and nothing hidden.
fn list(query: &FileQuery) -> Result<Vec<Entry>> {
    let all = query.folder.read_dir().map_err(|cause| Error::open(&query.folder, cause))?.flatten();
    let visible = all.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")).map(|entry| entry.path());
    let entries = visible.map(|path| Entry { is_folder: path.is_dir(), path });
    let mut entries: Vec<_> = entries.filter(|entry| entry.is_folder || query.lists(&entry.path)).collect();
    entries.sort_by_cached_key(|entry| (!entry.is_folder, text::file_name(&entry.path).to_lowercase()));
    Ok(entries)
}

impl Browser {
    pub fn new(query: FileQuery) -> Self {
        let typed = if let Want::New(name, _) = &query.want { name.clone() } else { String::new() };
        Self { query, typed, listing: AsyncCache::default(), replacing: None, complaint: None, wants_focus: true }
    }

    pub fn replacing(query: FileQuery, path: PathBuf) -> Self {
        Self { typed: path.to_string_lossy().into(), replacing: Some(path), ..Self::new(query) }
    }

    pub(super) fn show(&mut self, ctx: &Context, wake: &Wake) -> Ending<PathBuf> {
        let query = self.query.clone();
        self.listing.request(query.folder.clone(), wake, move |_| Ok(list(&query)));
        modal(ctx, self.query.title, 560.0, |ui| {
            ui.horizontal(|ui| {
                if icon_button(ui, icons::UP, "Up one folder", false).clicked()
                    && let Some(parent) = self.query.folder.parent()
                {
                    self.query.folder = parent.into();
                }
                one_line(ui, self.query.folder.display().to_string());
            });
            let frame = Frame::new().fill(palette(ui).panel).corner_radius(RADIUS).inner_margin(GAP / 2.0);
            let clicked = frame.show(ui, |ui| self.entries(ui)).inner;
            let entered = self.name_field(ui);
            match (self.foot(ui, entered), clicked) {
                (Ending::NotYet, Some(path)) => self.accept(path),
                (ending, _) => ending,
            }
        })
    }

    /// Gives the file that was double-clicked.
    fn entries(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        let size = vec2(ui.available_width(), (ui.content_rect().height() - 300.0).clamp(120.0, 320.0));
        ui.set_min_size(size);
        ui.spacing_mut().item_spacing.y = 0.0;
        let entries = match self.listing.get(&self.query.folder)? {
            Ok(entries) if entries.is_empty() => {
                ui.label(note("Nothing to choose in this folder."));
                return None;
            }
            Ok(entries) => entries,
            Err(error) => {
                ui.label(note(text::sentence(error)));
                return None;
            }
        };
        let (mut chosen, mut entered) = (None, None);
        let area = ScrollArea::vertical().id_salt(&self.query.folder).max_height(size.y).auto_shrink(false);
        area.show_rows(ui, ROW, entries.len(), |ui, rows| {
            for Entry { path, is_folder } in &entries[rows] {
                let (name, icon) = (text::file_name(path), if *is_folder { icons::FOLDER } else { icons::PICTURE });
                let button =
                    Button::selectable(name == self.typed, (icon, name.as_str(), Atom::grow())).gap(GAP).truncate();
                let response = ui.add(button.min_size(vec2(ui.available_width(), ROW))).accessible_name(&name);
                match is_folder {
                    false if response.double_clicked() && name == self.typed => chosen = Some(path.clone()),
                    // The first click of these two opened the folder that this entry is in.
                    _ if response.double_clicked() => {}
                    true if response.clicked() => entered = Some(path.clone()),
                    false if response.clicked() => {
                        self.typed = name;
                        self.replacing = None;
                    }
                    _ => {}
                }
            }
        });
        if let Some(folder) = entered {
            self.query.folder = folder;
            ui.request_repaint();
        }
        chosen
    }

    /// Whether Enter was pressed in it.
    fn name_field(&mut self, ui: &mut Ui) -> bool {
        let field =
            TextEdit::singleline(&mut self.typed).hint_text("A name, or a whole path").margin(vec2(GAP, GAP * 0.75));
        let mut shown = field.desired_width(f32::INFINITY).show(ui);
        let response = Response::clone(&shown.response).accessible_name("File name");
        if std::mem::take(&mut self.wants_focus) || ui.is_sizing_pass() {
            // The offered name is selected, so that typing replaces it.
            let whole = CCursorRange::two(CCursor::new(0), CCursor::new(self.typed.chars().count()));
            shown.state.cursor.set_char_range(Some(whole));
            shown.state.store(ui, response.id);
            response.request_focus();
            self.wants_focus = ui.is_sizing_pass();
        }
        if response.changed() {
            self.replacing = None;
            self.complaint = None;
        }
        response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
    }

    fn foot(&mut self, ui: &mut Ui, entered: bool) -> Ending<PathBuf> {
        let question = self.replacing.as_deref().map(|path| format!("{} exists. Replace it?", text::file_name(path)));
        let action = match self.query.want {
            _ if question.is_some() => "Replace",
            Want::Existing => "Open",
            Want::Folder => "Choose",
            Want::New(..) => "Save",
        };
        buttons(ui, |ui| {
            let accepted = main_button(ui, action).clicked() || entered;
            let cancelled = ui.button("Cancel").clicked();
            if let Some(words) = question.or(self.complaint.clone()) {
                remainder(ui, |ui| one_line(ui, RichText::new(words).color(palette(ui).warning)));
            }
            match self.replacing.clone() {
                _ if cancelled => Ending::Cancelled,
                Some(path) if accepted => Ending::Chosen(path),
                None if accepted => self.accept(self.query.folder.join(&self.typed)),
                _ => Ending::NotYet,
            }
        })
    }

    fn accept(&mut self, path: PathBuf) -> Ending<PathBuf> {
        let whole = self.query.completed(path.clone());
        match self.query.want {
            Want::Folder => return Ending::Chosen(path.components().collect()),
            _ if path.is_dir() => {
                self.query.folder = path.components().collect();
                self.typed.clear();
            }
            Want::Existing if path.exists() => return Ending::Chosen(path),
            Want::Existing => self.complaint = Some("There is no such file.".into()),
            _ if let Some(objection) = self.query.objection(&whole) => self.complaint = Some(objection),
            Want::New(..) if whole.exists() => self.replacing = Some(whole),
            Want::New(..) if whole.parent().is_some_and(Path::is_dir) => return Ending::Chosen(whole),
            Want::New(..) => self.complaint = Some("There is no such folder.".into()),
        }
        self.wants_focus = true;
        Ending::NotYet
    }
}
