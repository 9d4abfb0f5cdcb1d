//! Ten thousand seeded actions, most of them without waiting for the one before. After each, no file
//! has changed but those that were asked for, and no project has become another picture's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use eframe::egui::{Event, Key, Modifiers, Pos2, Rect, accessibility, vec2};
use egui_kittest::kittest::{NodeT, Queryable};

use super::driver::*;
use crate::cancel::Cancel;
use crate::document::Recipe;
use crate::engine::Runner;
use crate::gui::context::{ComputeRequest, Edit};
use crate::gui::files::Activity;
use crate::ops::testing::noise;
use crate::raster::{Channels, Depth, Shape};

const ACTIONS: usize = 10_000;
/// These leave the temporary folder, start a GPU or take seconds.
const LEFT_ALONE: [&str; 5] = [SIMULATE, "Time over sizes…", "Quit", "Look again", "The sample photo"];
const KEYS: &str = "C G O V R K X H E M L S W A D J P F I B 1 Plus Minus Comma Period OpenBracket CloseBracket Delete Escape \
    Escape Tab Left Right Left Right Up Down PageUp PageDown";
const PICTURES: [&str; 3] = ["disc.png", "deep.png", "dot.png"];
/// The name that a picture's project is saved under is the picture's with this extension.
const PROJECT: &str = "diptych";

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn point_in(&mut self, rect: Rect) -> Pos2 {
        rect.lerp_inside([(); 2].map(|()| self.below(1000) as f32 / 1000.0))
    }
}

/// Each one's name, which may be empty, and its place.
fn controls(window: &Window) -> Vec<(String, Rect)> {
    let nodes = window.harness.query_all_by(|node| accessibility::is_input(node.role()));
    nodes.map(|node| (node.accesskit_node().label().unwrap_or_default(), node.rect())).collect()
}

/// Returns the names of the controls that it may have pressed. It looks once the pointer has arrived, since a menu
/// shows only a frame after its click, and a new size moves the toolbar's buttons.
fn drag(window: &mut Window, points: &[Pos2]) -> Vec<String> {
    window.send(Event::PointerMoved(points[0]));
    let reach = window.harness.ctx.global_style().interaction.interact_radius;
    let within_reach = controls(window).into_iter().filter(|(_, rect)| rect.expand(reach).contains(points[0]));
    let names: Vec<_> = within_reach.map(|(name, _)| name).collect();
    if names.iter().any(|name| LEFT_ALONE.contains(&name.as_str())) {
        return Vec::new();
    }
    window.button(points[0], true);
    points[1..].iter().for_each(|point| window.send(Event::PointerMoved(*point)));
    window.button(points[points.len() - 1], false);
    names
}

/// Returns the names of the controls that it may have pressed.
fn act(window: &mut Window, dice: &mut Dice) -> Vec<String> {
    let pictures = window.app().viewer.free_area;
    let keys: Vec<_> = KEYS.split(' ').map(|name| Key::from_name(name).unwrap()).collect();
    match dice.below(20) {
        // Dialogs are left at once, so that no file is written by chance.
        _ if window.cx().is_modal => window.tap(Modifiers::NONE, Key::Escape),
        ..8 => {
            let controls = controls(window);
            let (_, rect) = controls[dice.below(controls.len())];
            return drag(window, &[(); 2].map(|()| dice.point_in(rect))[..1 + usize::from(rect.width() > 200.0)]);
        }
        8..12 => return drag(window, &[(); 3].map(|()| dice.point_in(pictures))),
        12..17 => window.tap(Modifiers::NONE, keys[dice.below(keys.len())]),
        17 => window.tap([CTRL, CTRL, CTRL_SHIFT][dice.below(3)], Key::Z),
        18 => window.send(Event::Zoom([0.3, 0.8, 1.3, 4.0][dice.below(4)])),
        _ => _ = window.harness.set_size(vec2(960.0 + dice.below(400) as f32, 560.0 + dice.below(240) as f32)),
    }
    Vec::new()
}

/// Opens or saves something, and answers each question. Returns the file that it asked to have written.
fn use_a_file(window: &mut Window, dice: &mut Dice) -> Option<PathBuf> {
    while window.cx().is_modal || window.cx().export.is_some() || eframe::egui::Popup::is_any_open(&window.harness.ctx)
    {
        window.tap(Modifiers::NONE, Key::Escape);
    }
    window.tap(Modifiers::NONE, Key::Escape);
    window.settle();
    let picture = window.path(PICTURES[dice.below(PICTURES.len())]);
    let own_project = window.path(&window.work().document.name).with_extension(PROJECT);
    let (modifiers, key, path, is_written) = match dice.below(5) {
        0 => (CTRL, Key::O, picture, false),
        1 => (CTRL, Key::O, picture.with_extension(PROJECT), false),
        2 => (CTRL, Key::S, window.path("out/result.png"), true),
        _ => (CTRL_SHIFT, Key::S, own_project, true),
    };
    window.keys(modifiers, key);
    if window.text("File name").is_some() {
        window.enter("File name", path.to_str().unwrap());
    }
    for answer in ["Replace", "Replace it", "Discard"] {
        if window.harness.query_by_label(answer).is_some() {
            window.click(answer);
        }
    }
    is_written.then_some(path)
}

/// Every file's contents, but for those kept in case of a crash.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with(".recovery"));
    paths
        .flat_map(
            |path| if path.is_dir() { files_in(&path) } else { [(path.clone(), std::fs::read(path).unwrap())].into() },
        )
        .collect()
}

#[test]
fn random_actions_never_panic_or_touch_another_file_and_end_as_a_fresh_run_does() {
    // A coarse screen keeps the rendering cheap.
    let mut window = Window::showing(disc(), Setup { scale: 0.25, ..Setup::default() });
    let mut dice = Dice(1);
    write(
        &window.path("deep.png"),
        noise(Shape { width: 37, height: 53, channels: Channels::GreyAlpha, depth: Depth::U16 }, 1),
    );
    write(&window.path("dot.png"), noise(disc().shape().with_size(1, 1), 2));
    std::fs::create_dir(window.path("out")).unwrap();
    let mut files = files_in(window.folder.path());
    let mut written = BTreeSet::new();
    let mut compared = 0;
    for count in 1..=ACTIONS {
        let project = |window: &Window| window.work().document.project.as_ref().map(|file| file.path.clone());
        let meant = if count % 80 == 0 {
            use_a_file(&mut window, &mut dice)
        } else {
            // The menu's "Save project" asks nothing of a picture that has one.
            let may_have_saved = act(&mut window, &mut dice).iter().any(|name| name == "Save project");
            project(&window).filter(|_| may_have_saved)
        };
        window.until(|window| window.app().files.activity() != Some(Activity::Saving));
        let now = files_in(window.folder.path());
        for path in files.keys().chain(now.keys()).filter(|path| files.get(*path) != now.get(*path)) {
            assert_eq!(Some(path), meant.as_ref(), "after {count} actions");
            if Recipe::is_named_like_one(path) {
                assert_eq!(Recipe::load(path).unwrap().image.unwrap().file_stem(), path.file_stem());
            }
            written.insert(path.clone());
        }
        files = now;

        // A long chain, or one that enlarges much, would only test patience.
        let input = window.original().shape();
        let sizes = window.work().steps().into_iter().scan(input, |shape, step| {
            *shape = step.output(*shape).ok()?;
            Some(shape.pixels())
        });
        if window.work().chain().links.len() > 4 || sizes.max() > Some(200_000) {
            window.cx().send(Edit::Remove(0));
        }
        assert!(!window.cx().compute.processors.is_simulating(), "after {count} actions");
        if count % 250 == 0 {
            window.settle();
            window.cx().send(ComputeRequest::RunAgain);
            window.settle();
            let fresh = Runner::cpu().run(&window.original(), &window.cx().shown_steps(), &Cancel::default());
            let shown = window.cx().compute.processors.result().map(|result| result.raster().clone());
            compared += usize::from(shown.is_some());
            assert_eq!(shown, fresh.ok().map(|outcome| outcome.raster), "after {count} actions");
            assert!(window.screen.texture_bytes() < 64 << 20);
        }
    }
    assert!(compared > ACTIONS / 250 / 4);
    assert_eq!(written.len(), PICTURES.len() + 1, "{written:?}");
}
