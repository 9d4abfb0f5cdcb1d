//! A colour: a swatch that opens a picker, with a hex field and an eyedropper.

use eframe::egui::ecolor::HsvaGamma;
use eframe::egui::{
    Button, Color32, Mesh, Popup, PopupCloseBehavior, Rect, Role, Sense, StrokeKind, TextEdit, Ui, Vec2, WidgetInfo,
    vec2,
};

use crate::gui::context::{AppContext, Tool, ViewChange};
use crate::gui::icons;
use crate::gui::theme::{GAP, MARK, RADIUS, ROW, VEIL, palette};
use crate::gui::widgets::icon_button;
use crate::param::{Param, Value};

const PICKER_WIDTH: f32 = 200.0;

/// What a colour alone does not tell, while it is being edited.
#[derive(Default)]
pub struct ColourEditor {
    /// The last choice, whose hue a grey would forget.
    chosen: Option<HsvaGamma>,
    /// The hex field's text while it has the focus.
    typed: Option<String>,
}

impl ColourEditor {
    /// In a row that is filled from the right. Gives the new colour.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cx: &AppContext,
        param: &'static Param,
        [red, green, blue]: [u8; 3],
    ) -> Option<Value> {
        let is_picking = cx.tool() == Tool::Eyedropper(param.name);
        if icon_button(
            ui,
            icons::TARGET,
            &format!("Take the {} from a picture", param.label.to_lowercase()),
            is_picking,
        )
        .clicked()
        {
            cx.send(ViewChange::Tool(if is_picking { Tool::Rectangle } else { Tool::Eyedropper(param.name) }));
        }
        let typed = self.hex_field(ui, param, [red, green, blue]);

        let colour = Color32::from_rgb(red, green, blue);
        let swatch = Button::new("").fill(colour).stroke((1.0, palette(ui).hover)).min_size(Vec2::splat(ROW - 2.0));
        let swatch = ui.add(swatch).accessible_name(param.label);
        let before = self.chosen.filter(|chosen| Color32::from(*chosen) == colour).unwrap_or(colour.into());
        let popup = Popup::from_toggle_button_response(&swatch).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        let picked = popup.show(|ui| picker(ui, before)).map(|shown| shown.inner).filter(|after| *after != before);
        self.chosen = picked.or(self.chosen);
        typed.or(picked.map(Color32::from).map(|colour| Value::Colour([colour.r(), colour.g(), colour.b()])))
    }

    fn hex_field(&mut self, ui: &mut Ui, param: &Param, colour: [u8; 3]) -> Option<Value> {
        let mut text = self.typed.take().unwrap_or_else(|| Value::Colour(colour).to_string());
        let field = ui.add(TextEdit::singleline(&mut text).desired_width(64.0).margin(vec2(GAP / 2.0, 3.0)));
        let field = field.accessible_name(format!("{} in hex", param.label));
        let typed = param.parse(&text).ok().filter(|_| field.changed());
        self.typed = field.has_focus().then_some(text);
        typed
    }
}

/// A square of saturation and brightness, over a strip of hues.
fn picker(ui: &mut Ui, mut colour: HsvaGamma) -> HsvaGamma {
    let shade = move |[s, down]: [f32; 2]| HsvaGamma { s, v: 1.0 - down, ..colour };
    if let Some(place) = field(ui, "Saturation and brightness", 140.0, [colour.s, 1.0 - colour.v], shade) {
        colour = shade(place);
    }
    let hue = |[h, _]: [f32; 2]| HsvaGamma { h, s: 1.0, v: 1.0, a: 1.0 };
    if let Some([h, _]) = field(ui, "Hue", 16.0, [colour.h, 0.5], hue) {
        colour.h = h;
    }
    colour
}

/// A field of colours with a ring at `marked`. Gives the place that is pressed. Places are in fractions of the field.
fn field(
    ui: &mut Ui,
    name: &str,
    height: f32,
    marked: [f32; 2],
    colour: impl Fn([f32; 2]) -> HsvaGamma,
) -> Option<[f32; 2]> {
    const CELLS: u32 = 12;
    let (rect, response) = ui.allocate_exact_size(vec2(PICKER_WIDTH, height), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
    let mut mesh = Mesh::default();
    for (x, y) in (0..=CELLS).flat_map(|y| (0..=CELLS).map(move |x| (x, y))) {
        let place = [x, y].map(|line| line as f32 / CELLS as f32);
        mesh.colored_vertex(rect.lerp_inside(place), colour(place).into());
        if x < CELLS && y < CELLS {
            let corner = y * (CELLS + 1) + x;
            mesh.add_triangle(corner, corner + 1, corner + CELLS + 1);
            mesh.add_triangle(corner + 1, corner + CELLS + 1, corner + CELLS + 2);
        }
    }
    ui.painter().add(mesh);
    let ring = Rect::from_center_size(rect.lerp_inside(marked), Vec2::splat(10.0));
    ui.painter().rect_stroke(ring, RADIUS, (3.0, VEIL), StrokeKind::Middle);
    ui.painter().rect_stroke(ring, RADIUS, (1.5, MARK), StrokeKind::Middle);
    let pressed = (response.interact_pointer_pos()? - rect.min) / rect.size();
    Some([pressed.x, pressed.y].map(|part| part.clamp(0.0, 1.0)))
}
