use proptest::prelude::*;

use crate::ops::testing::*;
use proptest::sample::select;

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn follows_the_definition(
        input in rasters(200, 9),
        (name, weights) in select(&[("601", [0.299, 0.587, 0.114]), ("709", [0.2126, 0.7152, 0.0722]), ("mean", [1.0 / 3.0; 3])]),
    ) {
        let channels = input.shape().channels;
        assert_within(&on_cpu(&step(&format!("grey weights={name}")), &input), 0.51, name, |x, y, channel| {
            let term = |colour: usize| weights[colour] * f64::from(input.value(x, y, colour % channels.colours()));
            Some(if channel == 0 { (0..3).map(term).sum() } else { input.value(x, y, channels.colours()).into() })
        });
    }

    #[test]
    fn the_kernels_agree(input in wild_rasters(300, 9), weights in select(&["601", "709", "mean"])) {
        let step = step(&format!("grey weights={weights}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }
}
