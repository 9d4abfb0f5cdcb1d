//! One table of commands, which feeds the menus, the shortcuts and the help.

use eframe::egui::{Context, Key, KeyboardShortcut, Modifiers, Popup};

use super::context::{Mode, Tool};
use crate::param::Brush;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Open,
    NewKernel,
    Walk(isize),
    Save,
    Export,
    SaveProject,
    SaveProjectAs,
    ExportFigure,
    Batch,
    Quit,
    Undo,
    Redo,
    Copy,
    Paste,
    CopyCommandLine,
    RemoveStep,
    ClearSteps,
    Stop,
    Use(Tool),
    FindSubject,
    BrushSize(f32),
    Crop,
    /// In degrees clockwise.
    Turn(f64),
    /// Along this axis.
    Mirror(usize),
    Fit,
    ActualPixels,
    Zoom(f64),
    /// In stops.
    Exposure(f32),
    NextBackdrop,
    Inspector,
    Sweep,
    Show(Mode),
    MoveWipe(f32),
    Pin,
    Simulate,
    CompareWithFile,
    WorstPixel,
    Help,
}

pub struct Entry {
    pub command: Command,
    pub title: &'static str,
    shortcut: Option<KeyboardShortcut>,
}

pub struct Menu {
    pub title: &'static str,
    /// A line is drawn between two groups.
    pub groups: &'static [&'static [Entry]],
}

const CTRL: Modifiers = Modifiers::COMMAND;
const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);
const CTRL_ALT: Modifiers = Modifiers::COMMAND.plus(Modifiers::ALT);
const SHIFT: Modifiers = Modifiers::SHIFT;
const PLAIN: Modifiers = Modifiers::NONE;

const fn keyed(command: Command, title: &'static str, modifiers: Modifiers, key: Key) -> Entry {
    Entry { command, title, shortcut: Some(KeyboardShortcut::new(modifiers, key)) }
}

const fn keyless(command: Command, title: &'static str) -> Entry {
    Entry { command, title, shortcut: None }
}

pub static MENUS: [Menu; 5] = [
    Menu {
        title: "File",
        groups: &[
            &[
                keyed(Command::Open, "Open…", CTRL, Key::O),
                keyless(Command::NewKernel, "New kernel…"),
                keyed(Command::Walk(-1), "Previous in folder", PLAIN, Key::ArrowLeft),
                keyed(Command::Walk(1), "Next in folder", PLAIN, Key::ArrowRight),
            ],
            &[
                keyed(Command::Save, "Save result…", CTRL, Key::S),
                keyed(Command::Export, "Export…", CTRL, Key::E),
                keyless(Command::ExportFigure, "Export a figure…"),
                keyed(Command::Batch, "Apply to a folder…", CTRL, Key::B),
            ],
            &[
                keyed(Command::SaveProject, "Save project", CTRL_SHIFT, Key::S),
                keyed(Command::SaveProjectAs, "Save project as…", CTRL_ALT, Key::S),
            ],
            &[keyed(Command::Quit, "Quit", CTRL, Key::Q)],
        ],
    },
    Menu {
        title: "Edit",
        groups: &[
            &[keyed(Command::Undo, "Undo", CTRL, Key::Z), keyed(Command::Redo, "Redo", CTRL_SHIFT, Key::Z)],
            &[
                keyed(Command::Copy, "Copy result", CTRL, Key::C),
                keyed(Command::Paste, "Paste picture", CTRL, Key::V),
                keyed(Command::CopyCommandLine, "Copy as command line", CTRL_SHIFT, Key::C),
            ],
            &[
                keyed(Command::RemoveStep, "Remove step", PLAIN, Key::Delete),
                keyless(Command::ClearSteps, "Clear all steps"),
                keyed(Command::Stop, "Stop work", PLAIN, Key::Escape),
            ],
        ],
    },
    Menu {
        title: "Tools",
        groups: &[
            &[
                keyed(Command::FindSubject, "Find the subject", PLAIN, Key::Q),
                keyed(Command::Use(Tool::Rectangle), "Rectangle", PLAIN, Key::R),
                keyed(Command::Use(Tool::Brush(Brush::Keep)), "Keep brush", PLAIN, Key::K),
                keyed(Command::Use(Tool::Brush(Brush::Remove)), "Remove brush", PLAIN, Key::X),
                keyed(Command::Use(Tool::Brush(Brush::Hair)), "Hair brush", PLAIN, Key::H),
                keyed(Command::Use(Tool::Brush(Brush::Erase)), "Eraser", PLAIN, Key::E),
            ],
            &[
                keyed(Command::BrushSize(0.8), "Smaller brush", PLAIN, Key::OpenBracket),
                keyed(Command::BrushSize(1.25), "Larger brush", PLAIN, Key::CloseBracket),
            ],
            &[
                keyed(Command::Crop, "Crop", PLAIN, Key::C),
                keyed(Command::Use(Tool::Straighten), "Straighten", PLAIN, Key::G),
                keyed(Command::Turn(90.0), "Turn right", PLAIN, Key::O),
                keyed(Command::Turn(-90.0), "Turn left", SHIFT, Key::O),
                keyed(Command::Mirror(0), "Flip left to right", PLAIN, Key::V),
                keyed(Command::Mirror(1), "Flip top to bottom", SHIFT, Key::V),
            ],
            &[
                keyed(Command::Use(Tool::Pan), "Move the view", PLAIN, Key::M),
                keyed(Command::Use(Tool::Line), "Profile line", PLAIN, Key::L),
            ],
        ],
    },
    Menu {
        title: "Compare",
        groups: &[
            &[
                keyed(Command::Show(Mode::SideBySide), "Side by side", PLAIN, Key::S),
                keyed(Command::Show(Mode::Wipe), "Wipe", PLAIN, Key::W),
                keyed(Command::Show(Mode::Flip), "Flip", PLAIN, Key::A),
                keyed(Command::Show(Mode::Difference), "Difference", PLAIN, Key::D),
            ],
            &[
                keyed(Command::MoveWipe(-0.05), "Wipe to the left", PLAIN, Key::Comma),
                keyed(Command::MoveWipe(0.05), "Wipe to the right", PLAIN, Key::Period),
                keyed(Command::WorstPixel, "Go to the worst pixel", PLAIN, Key::J),
            ],
            &[
                keyed(Command::Pin, "Pin this result", PLAIN, Key::P),
                keyless(Command::Simulate, "Run the simulator beside the CPU"),
                keyless(Command::CompareWithFile, "Compare with a file…"),
                keyed(Command::Sweep, "Time over sizes…", PLAIN, Key::T),
            ],
        ],
    },
    Menu {
        title: "View",
        groups: &[
            &[
                keyed(Command::Fit, "Fit", PLAIN, Key::F),
                keyed(Command::ActualPixels, "Actual pixels", PLAIN, Key::Num1),
                keyed(Command::Zoom(2.0), "Zoom in", PLAIN, Key::Plus),
                keyed(Command::Zoom(0.5), "Zoom out", PLAIN, Key::Minus),
            ],
            &[
                keyed(Command::Exposure(0.5), "Show brighter", PLAIN, Key::PageUp),
                keyed(Command::Exposure(-0.5), "Show darker", PLAIN, Key::PageDown),
                keyed(Command::NextBackdrop, "Show on another colour", PLAIN, Key::U),
            ],
            &[
                keyed(Command::Inspector, "Inspector", PLAIN, Key::I),
                keyed(Command::Help, "Keys and credits", PLAIN, Key::Questionmark),
            ],
        ],
    },
];

/// Other keys that people try, which are not listed.
static ALIASES: [Entry; 3] = [
    keyed(Command::Redo, "", CTRL, Key::Y),
    keyed(Command::Zoom(2.0), "", PLAIN, Key::Equals),
    keyed(Command::Help, "", PLAIN, Key::F1),
];

/// Held, it exchanges the two pictures.
pub const FLIP_KEY: Key = Key::B;

/// What is done by holding or dragging, for the help.
pub const GESTURES: [(&str, &str); 6] = [
    ("Flip the two pictures", "hold B"),
    ("Zoom at the pointer", "wheel"),
    ("Pan", "Space or middle drag"),
    ("Reach a control or the picture", "Tab"),
    ("On the picture: move", "arrows"),
    ("On the picture: start, end a drag", "Enter"),
];

impl Menu {
    pub fn entries(&self) -> impl Iterator<Item = &'static Entry> + use<> {
        self.groups.iter().copied().flatten()
    }
}

impl Entry {
    pub fn keys(&self, ctx: &Context) -> Option<String> {
        let shortcut = self.shortcut?;
        Some(match shortcut.logical_key {
            Key::ArrowLeft => "←".into(),
            Key::ArrowRight => "→".into(),
            Key::Escape => "Esc".into(),
            key if shortcut.modifiers.is_none() => key.symbol_or_name().into(),
            _ => ctx.format_shortcut(&shortcut),
        })
    }
}

impl Command {
    pub fn entry(self) -> Option<&'static Entry> {
        MENUS.iter().flat_map(Menu::entries).find(|entry| entry.command == self)
    }

    /// Takes this frame's shortcuts out of the input.
    pub fn pressed(ctx: &Context) -> Vec<Self> {
        let in_menu = Popup::is_any_open(ctx);
        let has_focus = ctx.memory(|memory| memory.focused().is_some());
        let entries = MENUS.iter().flat_map(Menu::entries).chain(&ALIASES);
        let mut shortcuts: Vec<_> = entries.filter_map(|entry| Some((entry.shortcut?, entry.command))).collect();
        // The arrows and Esc belong to an open menu, and the arrows to a control that has the focus.
        shortcuts.retain(|(_, command)| match command {
            Self::Walk(_) => !in_menu && !has_focus,
            Self::Stop => !in_menu,
            _ => true,
        });
        // egui takes Ctrl+Shift+Z for Ctrl+Z too, so the longer goes first.
        shortcuts.sort_by_key(|(shortcut, _)| !(shortcut.modifiers.shift || shortcut.modifiers.alt));
        ctx.input_mut(|input| {
            let presses = |(shortcut, command): (KeyboardShortcut, Self)| {
                std::iter::repeat_n(command, input.count_and_consume_key(shortcut.modifiers, shortcut.logical_key))
            };
            shortcuts.into_iter().flat_map(presses).collect()
        })
    }
}
