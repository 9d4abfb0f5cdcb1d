use proptest::prelude::*;

use crate::ops::testing::reference::{bell, by_alpha};
use crate::ops::testing::*;

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn follows_the_definition(input in rasters(50, 20), sigma in 0.3..3.0, amount in 0.0..3.0, border in borders()) {
        let blurred = by_alpha(&input, |plane| plane.correlated(&bell(sigma), &bell(sigma), border));
        let result = on_cpu(&step(&format!("sharpen sigma={sigma} amount={amount} border={border}")), &input);
        assert_within(&result, 0.51 + 0.6 * amount, "sharpen", |x, y, channel| {
            let own = f64::from(input.value(x, y, channel));
            Some(if channel == input.shape().channels.colours() { own } else { own + amount * (own - blurred(x, y, channel)?) })
        });
    }

    #[test]
    fn the_kernels_agree(input in wild_rasters(300, 20), sigma in 0.3..9.0, border in borders()) {
        let step = step(&format!("sharpen sigma={sigma} amount=1.7 border={border}"));
        assert_same(&on_gpu(&step, &input), &on_cpu(&step, &input), "GPU");
    }
}
