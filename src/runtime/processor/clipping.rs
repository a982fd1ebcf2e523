//! Notices a result whose numbers do not fit the range that they are drawn in.

use crate::gl::PROBE_SIZE;
use crate::graph::Port;

/// Many models overshoot their range a little, at edges. A level counts as clipped once it is this far outside.
const OVERSHOOT: f32 = 0.1;
const MAX_CLIPPED_SHARE: f32 = 0.25;
/// A bright picture in -1..1 has few levels below black, but those are far below it.
const FAR_BELOW: f32 = -0.25;
const MAX_NEGATIVE_SHARE: f32 = 0.02;
/// A result whose levels are all below this is black, unless its source is darker than `DARK` too.
const BLACK: f32 = 1.5 / 255.0;
const DARK: f32 = 0.1;

/// The ranges that models have, narrowest first. Each has its two ends, and a number that a picture in it must exceed.
const RANGES: [(&str, [f32; 2], f32); 4] = [
    ("unit (0..1)", [0.0, 1.0], 0.0),
    ("signed (-1..1)", [-1.0, 1.0], f32::MIN),
    ("imagenet", [-2.1, 2.6], f32::MIN),
    ("bytes (0..255)", [0.0, 255.0], 20.0),
];

/// A sparse grid of a result's numbers and of its source's brightness, which `glsl/image/frame.glsl` draws.
#[derive(Default)]
pub(super) struct RangeSamples {
    numbers: Vec<f32>,
    /// The same numbers, with black as 0 and white as 1.
    levels: Vec<f32>,
    brightest_source: f32,
}

impl RangeSamples {
    pub fn add(&mut self, probe: &[f32]) {
        for (index, row) in probe.chunks(PROBE_SIZE[0] as usize).enumerate() {
            let seen = row.iter().copied().filter(|sample| sample.is_finite());
            match index % 3 {
                0 => self.numbers.extend(seen),
                1 => self.levels.extend(seen),
                _ => self.brightest_source = seen.fold(self.brightest_source, f32::max),
            }
        }
    }

    fn share_of_levels(&self, is_counted: impl Fn(f32) -> bool) -> f32 {
        self.levels.iter().filter(|&&level| is_counted(level)).count() as f32 / self.levels.len().max(1) as f32
    }

    /// The real numbers between which nine in ten lie.
    fn usual_span(&mut self, output: &Port) -> Option<[f32; 2]> {
        self.numbers.sort_unstable_by(f32::total_cmp);
        let (last, outliers) = (self.numbers.len().checked_sub(1)?, self.numbers.len() / 20);
        let real = |number: f32| output.quantisation.map_or(number, |grid| grid.dequantise(number));
        Some([outliers, last - outliers].map(|index| real(self.numbers[index])))
    }

    /// If the numbers do not fit their range, a message that says so and names a range that would fit.
    pub fn range_mismatch(mut self, output: &Port) -> Option<String> {
        let is_clipped =
            self.share_of_levels(|level| !(-OVERSHOOT..=1.0 + OVERSHOOT).contains(&level)) > MAX_CLIPPED_SHARE;
        let has_negative_half = self.share_of_levels(|level| level < FAR_BELOW) > MAX_NEGATIVE_SHARE
            && self.share_of_levels(|level| level.abs() > 1.0 + OVERSHOOT) == 0.0;
        let is_black = self.share_of_levels(|level| level.abs() > BLACK) == 0.0 && self.brightest_source > DARK;
        // An HDR source has levels above white, so its result may rightly have them too.
        if !(is_clipped || has_negative_half || is_black) || self.brightest_source > 1.0 + OVERSHOOT {
            return None;
        }
        let [low, high] = self.usual_span(output)?;
        // An empty mask is black in any range.
        if is_black && low.abs().max(high.abs()) < DARK {
            return None;
        }
        let fits = |&(_, [black, white], least_high): &(&str, [f32; 2], f32)| {
            let slack = OVERSHOOT * (white - black);
            let has_sign = !(has_negative_half && black == 0.0);
            low >= black - slack && high <= white + slack && high > least_high && has_sign
        };
        let fault = if is_black { "all black" } else { "largely clipped" };
        let remedy = match RANGES.into_iter().find(fits) {
            Some((name, ..)) => format!("The range that fits is {name}"),
            None => "No usual range fits, so give its two ends, or have them found automatically".into(),
        };
        Some(format!("output {:?} is {fault}: its numbers run from about {low:.2} to {high:.2}. {remedy}", output.name))
    }
}
