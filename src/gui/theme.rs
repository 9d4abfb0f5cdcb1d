//! Every colour, size and font. The greys are neutral, so that pictures are judged fairly.

use std::sync::Arc;

use eframe::egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Shadow, Stroke, Style, TextStyle,
    Theme, Ui, vec2,
};

use super::context::Backdrop;
use crate::param::Brush;

pub const GAP: f32 = 8.0;
pub const PADDING: f32 = 12.0;
pub const ROW: f32 = 24.0;
pub const RADIUS: u8 = 6;
pub const TEXT: f32 = 13.0;
pub const SMALL_TEXT: f32 = 11.5;

/// For what is drawn over pictures, whatever the theme.
pub const VEIL: Color32 = Color32::from_black_alpha(150);
pub const TAG: Color32 = Color32::from_black_alpha(190);
pub const MARK: Color32 = Color32::WHITE;
/// For a finding's pixels, a traced pixel's block, and the pixels that it came from.
pub const FAULT: Color32 = rgb(0xff4570);
pub const BLOCK: Color32 = rgb(0x3fc6ff);
pub const READ: Color32 = rgb(0xffd23f);
/// For the object that a click would take.
pub const OBJECT: Color32 = BLOCK;

pub struct Palette {
    pub viewer: Color32,
    pub panel: Color32,
    pub card: Color32,
    pub control: Color32,
    pub hover: Color32,
    pub line: Color32,
    pub text: Color32,
    pub weak: Color32,
    pub accent: Color32,
    pub good: Color32,
    pub warning: Color32,
    pub checker: [Color32; 2],
    /// Red, green and blue.
    pub channels: [Color32; 3],
}

const fn grey(level: u8) -> Color32 {
    Color32::from_gray(level)
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const DARK: Palette = Palette {
    viewer: grey(0x14),
    panel: grey(0x1e),
    card: grey(0x28),
    control: grey(0x38),
    hover: grey(0x46),
    line: grey(0x33),
    text: grey(0xe8),
    weak: grey(0xa0),
    accent: rgb(0x3574e6),
    good: rgb(0x55c983),
    warning: rgb(0xf2b04a),
    checker: [grey(0x30), grey(0x40)],
    channels: [rgb(0xf0645f), rgb(0x55c983), rgb(0x5f9bff)],
};

const LIGHT: Palette = Palette {
    viewer: grey(0xdc),
    panel: grey(0xf4),
    card: grey(0xff),
    control: grey(0xe5),
    hover: grey(0xd5),
    line: grey(0xd4),
    text: grey(0x1c),
    weak: grey(0x62),
    accent: rgb(0x2a68dc),
    good: rgb(0x15793f),
    warning: rgb(0xa85a00),
    checker: [grey(0xff), grey(0xe2)],
    channels: [rgb(0xd63c38), rgb(0x1f9950), rgb(0x2a68dc)],
};

pub fn palette(ui: &Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

pub fn brush_colour(brush: Brush) -> Color32 {
    match brush {
        Brush::Keep => rgb(0x2fe07a),
        Brush::Remove => rgb(0xff4570),
        Brush::Hair => rgb(0xffd23f),
        Brush::Erase => MARK,
    }
}

/// `None` for the checkerboard.
pub fn backdrop_colour(backdrop: Backdrop) -> Option<Color32> {
    match backdrop {
        Backdrop::Checks => None,
        Backdrop::White => Some(Color32::WHITE),
        Backdrop::Black => Some(Color32::BLACK),
        Backdrop::Green => Some(rgb(0x00e03c)),
    }
}

pub fn bold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("bold".into()))
}

pub fn install(ctx: &Context) {
    ctx.set_fonts(fonts());
    for (theme, colours) in [(Theme::Dark, &DARK), (Theme::Light, &LIGHT)] {
        ctx.style_mut_of(theme, |style| {
            set_sizes(style);
            set_colours(style, colours);
        });
    }
}

pub fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let files: [(_, &[u8]); 3] = [
        ("regular", include_bytes!("../../assets/fonts/Inter-Regular.otf")),
        ("bold", include_bytes!("../../assets/fonts/Inter-SemiBold.otf")),
        ("icons", include_bytes!("../../assets/fonts/Phosphor.ttf")),
    ];
    fonts.font_data.extend(files.map(|(name, bytes)| (name.into(), Arc::new(FontData::from_static(bytes)))));
    // The icons are drawn on the baseline, and look centred a little below it.
    if let Some(icons) = fonts.font_data.get_mut("icons") {
        Arc::make_mut(icons).tweak.y_offset_factor = 0.06;
    }
    let fallbacks = fonts.families.remove(&FontFamily::Proportional).unwrap_or_default();
    for (family, first) in [(FontFamily::Proportional, "regular"), (bold(TEXT).family, "bold")] {
        fonts.families.insert(family, [vec![first.into(), "icons".into()], fallbacks.clone()].concat());
    }
    fonts
}

fn set_sizes(style: &mut Style) {
    style.text_styles.extend([
        (TextStyle::Small, FontId::proportional(SMALL_TEXT)),
        (TextStyle::Body, FontId::proportional(TEXT)),
        (TextStyle::Button, FontId::proportional(TEXT)),
        (TextStyle::Monospace, FontId::monospace(12.0)),
        (TextStyle::Heading, bold(16.0)),
    ]);
    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(GAP, GAP * 0.75);
    spacing.button_padding = vec2(GAP, GAP / 2.0);
    spacing.interact_size = vec2(ROW, ROW);
    spacing.menu_margin = (GAP * 0.75).into();
    spacing.slider_rail_height = 4.0;
    spacing.icon_width = 15.0;
    spacing.tooltip_width = 340.0;
    style.interaction.selectable_labels = false;
}

fn set_colours(style: &mut Style, colours: &Palette) {
    let visuals = &mut style.visuals;
    visuals.panel_fill = colours.panel;
    visuals.window_fill = colours.card;
    visuals.faint_bg_color = colours.card;
    visuals.extreme_bg_color = colours.card;
    visuals.text_edit_bg_color = Some(colours.panel);
    visuals.weak_text_color = Some(colours.weak);
    visuals.warn_fg_color = colours.warning;
    visuals.selection.bg_fill = colours.accent;
    visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
    visuals.window_stroke = Stroke::new(1.0, colours.hover);
    visuals.window_corner_radius = CornerRadius::same(10);
    visuals.menu_corner_radius = CornerRadius::same(8);
    visuals.popup_shadow = Shadow { offset: [0, 4], blur: 16, spread: 0, color: Color32::from_black_alpha(60) };
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = eframe::egui::style::HandleShape::Circle;

    let widgets = &mut visuals.widgets;
    for (state, fill, outline) in [
        (&mut widgets.noninteractive, colours.panel, Stroke::new(1.0, colours.line)),
        (&mut widgets.inactive, colours.control, Stroke::NONE),
        (&mut widgets.hovered, colours.hover, Stroke::NONE),
        (&mut widgets.open, colours.hover, Stroke::NONE),
        // Also what has the keyboard's focus.
        (&mut widgets.active, colours.hover, Stroke::new(1.0, colours.accent)),
    ] {
        // Rails and checkboxes are small, so they take a stronger grey than buttons do.
        state.bg_fill = colours.hover;
        state.weak_bg_fill = fill;
        state.bg_stroke = outline;
        state.fg_stroke = Stroke::new(1.5, colours.text);
        state.corner_radius = RADIUS.into();
        state.expansion = 0.0;
    }
}
