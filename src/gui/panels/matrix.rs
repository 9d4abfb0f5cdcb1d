//! A matrix: the well-known ones in a list, a grid of its weights, and its text for pasting.

use eframe::egui::{DragValue, TextEdit, Ui, vec2};

use crate::document::MATRICES;
use crate::gui::text;
use crate::gui::theme::{GAP, ROW, palette};
use crate::gui::widgets::{dropdown, from_right, note, remainder};
use crate::param::{Matrix, Param, Value};

/// A larger one is edited as text.
const LONGEST_GRID_SIDE: usize = 7;

#[derive(Default)]
pub struct MatrixEditor {
    /// The text field's contents while it has the focus.
    typed: Option<String>,
}

impl MatrixEditor {
    /// Gives the new matrix.
    pub fn show(&mut self, ui: &mut Ui, param: &Param, matrix: Option<&Matrix>) -> Option<Value> {
        let picked = from_right(ui, |ui| {
            ui.spacing_mut().item_spacing.x = GAP / 2.0;
            let resized = matrix.and_then(|matrix| size_list(ui, matrix));
            let known = known_list(ui, param, matrix);
            remainder(ui, |ui| ui.label(param.label).on_hover_text(param.help));
            known.or(resized.map(Value::Matrix))
        });
        let Some(matrix) = matrix else { return picked };
        let fits = matrix.width.max(matrix.height) <= LONGEST_GRID_SIDE;
        let edited = fits.then(|| grid(ui, param, matrix)).flatten().map(Value::Matrix);
        let typed = self.text_field(ui, param, matrix);
        picked.or(edited).or(typed)
    }

    fn text_field(&mut self, ui: &mut Ui, param: &Param, matrix: &Matrix) -> Option<Value> {
        let mut text = self.typed.take().unwrap_or_else(|| matrix.to_string());
        // Rows that are pasted from code or a spreadsheet are parted by line breaks.
        let field = TextEdit::multiline(&mut text).desired_rows(1).desired_width(f32::INFINITY).return_key(None);
        let field = ui.add(field.margin(vec2(GAP / 2.0, 3.0))).accessible_name(format!("{} as text", param.label));
        let field = field.on_hover_text("Type or paste rows of numbers");
        let parsed = param.parse(&text);
        if parsed.is_err() {
            ui.label(note(text::sentence(format!("give {}", param.domain))).color(palette(ui).warning));
        }
        self.typed = field.has_focus().then_some(text);
        parsed.ok().filter(|_| field.changed())
    }
}

fn known_list(ui: &mut Ui, param: &Param, matrix: Option<&Matrix>) -> Option<Value> {
    let present = matrix.map(Matrix::to_string);
    let name = MATRICES.iter().find(|(_, text)| Some(*text) == present.as_deref()).map(|(name, _)| *name);
    let title = name.unwrap_or(if matrix.is_some() { "Your own" } else { "Choose…" });
    let mut picked = None;
    let list = dropdown("known").width(128.0).height(400.0).selected_text(title).show_ui(ui, |ui| {
        for (known, text) in MATRICES {
            if ui.selectable_label(Some(known) == name, known).clicked() {
                picked = param.parse(text).ok();
            }
        }
    });
    list.response.accessible_name(format!("Well-known {}", param.name));
    picked
}

fn size_list(ui: &mut Ui, matrix: &Matrix) -> Option<Matrix> {
    let mut resized = None;
    let title = format!("{}×{}", matrix.width, matrix.height);
    let list = dropdown("size").width(64.0).selected_text(title).show_ui(ui, |ui| {
        for side in (3..=LONGEST_GRID_SIDE).step_by(2) {
            if ui.selectable_label([matrix.width, matrix.height] == [side; 2], format!("{side}×{side}")).clicked() {
                resized = Some(with_side(matrix, side));
            }
        }
    });
    list.response.accessible_name("Size of the grid");
    resized
}

/// Cut down, or padded with zeros, about its middle.
fn with_side(matrix: &Matrix, side: usize) -> Matrix {
    let old = |new: usize, length: usize| (new + length / 2).checked_sub(side / 2).filter(|old| *old < length);
    let weight = |index: usize| {
        let place = old(index % side, matrix.width).zip(old(index / side, matrix.height));
        place.map_or(0.0, |(column, row)| matrix.weights[row * matrix.width + column])
    };
    Matrix { width: side, height: side, weights: (0..side * side).map(weight).collect() }
}

fn grid(ui: &mut Ui, param: &Param, matrix: &Matrix) -> Option<Matrix> {
    const SPACING: f32 = 2.0;
    let mut edited = matrix.clone();
    let cell = vec2((ui.available_width() + SPACING) / matrix.width as f32 - SPACING, ROW - 2.0);
    // A long number is cut short so that the columns stay in line. The text under the grid has all of it.
    let letters = (cell.x / 8.0) as usize;
    let shortened = |weight: f64| {
        let decimals =
            (0..4).rev().map(|places| ((weight * 10f64.powi(places)).round() / 10f64.powi(places)).to_string());
        [weight.to_string()].into_iter().chain(decimals).find(|text| text.len() <= letters).unwrap_or("…".into())
    };
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing = vec2(SPACING, SPACING);
        ui.spacing_mut().button_padding.x = 0.0;
        ui.spacing_mut().interact_size = cell;
        for (row, weights) in edited.weights.chunks_mut(matrix.width).enumerate() {
            ui.horizontal(|ui| {
                for (column, weight) in weights.iter_mut().enumerate() {
                    // Leaving a cell as it was shown must not round its weight.
                    let shown = shortened(*weight);
                    let parse = |text: &str| match param.parse(text) {
                        Ok(Value::Matrix(typed)) if text != shown => typed.weights.first().copied(),
                        _ => None,
                    };
                    let field = DragValue::new(weight).range(-1e12..=1e12).speed(0.05).update_while_editing(false);
                    ui.add(field.custom_parser(parse).custom_formatter(|weight, _| shortened(weight)).min_size(cell))
                        .accessible_name(format!("Row {}, column {}", row + 1, column + 1));
                }
            });
        }
    });
    (edited != *matrix).then_some(edited)
}
