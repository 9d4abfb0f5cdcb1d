use super::*;
use crate::segment::sam::store;

/// As in `scripts/reference_logits.py`, which wrote the answers.
const STRIDE: usize = 1637;

#[derive(serde::Deserialize)]
struct Answer {
    bounds: Option<[f32; 4]>,
    points: Vec<([f32; 2], bool)>,
    confidences: [f32; 4],
    logits: [Vec<f32>; 4],
}

/// A disc and a bar on a patterned ramp.
fn picture() -> Vec<u8> {
    let pixel = |index: usize| match (index % PICTURE_SIDE, index / PICTURE_SIDE) {
        (x, y) if x.abs_diff(700) < 150 && y.abs_diff(330) < 90 => [20, 60, 200],
        (x, y) if x.abs_diff(480).pow(2) + y.abs_diff(560).pow(2) < 300 * 300 => [230, 140, 30],
        (x, y) => [x / 4, y / 4, x * y / 64].map(|level| level as u8),
    };
    (0..PICTURE_SIDE * PICTURE_SIDE).flat_map(pixel).collect()
}

#[test]
#[ignore = "needs the model"]
fn with_the_model_the_logits_are_the_reference_implementations() {
    let sam = Sam::new(&store::read(&store::weights_file(None), store::WEIGHTS).unwrap()).unwrap();
    let encoding = sam.encode(&picture(), &Cancel::default()).unwrap();
    let answers: [Answer; 3] = serde_json::from_str(include_str!("../../../../tests/data/sam-logits.json")).unwrap();
    for Answer { bounds, points, confidences, logits } in answers {
        let masks = sam.masks(&encoding, &DecoderPrompt { bounds, points });
        for ((mask, confidence), expected) in masks.iter().zip(confidences).zip(logits) {
            let found: Vec<_> = mask.logits.iter().step_by(STRIDE).collect();
            assert!((mask.confidence - confidence).abs() < 1e-3 && found.len() == expected.len());
            assert!(found.iter().zip(&expected).all(|(found, expected)| (*found - expected).abs() < 5e-3), "{found:?}");
        }
    }
}
