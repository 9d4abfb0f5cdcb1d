//! Ten thousand seeded actions, most of them without waiting for the one before.

use eframe::egui::{Event, Key, Modifiers, Pos2, Rect, accessibility, vec2};
use egui_kittest::kittest::{NodeT, Queryable};

use super::driver::*;
use crate::cancel::Cancel;
use crate::engine::Runner;
use crate::ops::testing::noise;
use crate::raster::{Channels, Depth, Shape};

const ACTIONS: usize = 10_000;
/// These leave the temporary folder, start a GPU or take seconds.
const LEFT_ALONE: [&str; 4] = ["Time over sizes…", "Quit", "Look again", "The sample photo"];
const KEYS: [Key; 31] = {
    use Key::*;
    [
        R,
        K,
        X,
        H,
        E,
        M,
        L,
        S,
        W,
        A,
        D,
        J,
        P,
        F,
        I,
        B,
        Num1,
        Plus,
        Minus,
        Comma,
        Period,
        OpenBracket,
        CloseBracket,
        Delete,
        Escape,
        Escape,
        Tab,
        ArrowLeft,
        ArrowRight,
        ArrowUp,
        ArrowDown,
    ]
};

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

fn act(window: &mut Window, dice: &mut Dice) {
    let area = window.app().stage.area;
    let pictures = area.with_min_y(area.top() + 60.0);
    let drag = |window: &mut Window, points: &[Pos2]| {
        window.hold(points);
        window.button(points[points.len() - 1], false);
    };
    match dice.below(20) {
        // Dialogs are left at once, so that no file is written by chance.
        _ if window.app().is_modal() => window.tap(Modifiers::NONE, Key::Escape),
        ..8 => {
            let is_control = |node: &egui_kittest::kittest::AccessKitNode| accessibility::is_input(node.role());
            let controls: Vec<_> = window
                .harness
                .query_all_by(is_control)
                .map(|node| (node.accesskit_node().label(), node.rect()))
                .collect();
            let (label, rect) = controls[dice.below(controls.len())].clone();
            if label.is_none_or(|label| !LEFT_ALONE.contains(&label.as_str())) {
                drag(window, &[(); 2].map(|()| dice.point_in(rect))[..1 + usize::from(rect.width() > 200.0)]);
            }
        }
        8..12 => drag(window, &[(); 3].map(|()| dice.point_in(pictures))),
        12..17 => window.tap(Modifiers::NONE, KEYS[dice.below(KEYS.len())]),
        17 => window.tap([CTRL, CTRL, CTRL_SHIFT][dice.below(3)], Key::Z),
        18 => window.send(Event::Zoom([0.3, 0.8, 1.3, 4.0][dice.below(4)])),
        _ => _ = window.harness.set_size(vec2(960.0 + dice.below(400) as f32, 560.0 + dice.below(240) as f32)),
    }
}

#[test]
fn random_actions_never_panic_and_end_as_a_fresh_run_does() {
    // A coarse screen keeps the rendering cheap.
    let (mut window, mut dice) = (Window::showing(disc(), Setup { scale: 0.25, ..Setup::default() }), Dice(1));
    write(
        &window.path("deep.png"),
        noise(Shape { width: 37, height: 53, channels: Channels::GreyAlpha, depth: Depth::U16 }, 1),
    );
    write(&window.path("dot.png"), noise(disc().shape().with_size(1, 1), 2));
    let mut compared = 0;
    for count in 1..=ACTIONS {
        act(&mut window, &mut dice);
        // A long chain, or one of enlargements, would only test patience.
        let work = &mut window.harness.state_mut().work;
        if work.chain.links.len() > 4 {
            work.remove(0);
        }
        work.chain.links.iter_mut().filter(|link| link.is_resize()).skip(1).for_each(|link| link.enabled = false);
        if count % 250 == 0 {
            window.settle();
            let app = window.harness.state_mut();
            app.processors.run_again(&app.resolver);
            window.settle();
            let fresh = Runner::cpu().run(&window.original(), &window.app().work.steps(), &Cancel::default());
            let shown = window.app().processors.result().map(|result| result.raster().clone());
            compared += usize::from(shown.is_some());
            assert_eq!(shown, fresh.ok().map(|outcome| outcome.raster), "after {count} actions");
            assert!(window.screen.texture_bytes() < 64 << 20);
        }
    }
    assert!(compared > ACTIONS / 250 / 4);
}
