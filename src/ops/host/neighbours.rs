//! A spatial index, which finds the boxes that may overlap a given one without testing all of them.

use std::collections::BTreeMap;

/// The least and the greatest coordinate along each axis.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bounds(pub [[f32; 2]; 2]);

impl Bounds {
    fn area(&self) -> f32 {
        self.0.iter().map(|[low, high]| (high - low).max(0.0)).product()
    }

    /// The intersection over the union.
    pub fn overlap(&self, other: &Self) -> f32 {
        let common = |([low, high], [from, to]): ([f32; 2], [f32; 2])| [low.max(from), high.min(to)];
        let shared = Self([0, 1].map(|axis| common((self.0[axis], other.0[axis])))).area();
        if shared > 0.0 { shared / (self.area() + other.area() - shared) } else { 0.0 }
    }

    /// For each axis, the exponent of the smallest power of two that is longer than the box. It is `None` for a box
    /// with zero or infinite area, which overlaps nothing.
    fn scale(&self) -> Option<[i32; 2]> {
        let exponent = |[low, high]: [f32; 2]| ((f64::from(high) - f64::from(low)).to_bits() >> 52) as i32 - 1022;
        (self.area() > 0.0 && self.area().is_finite()).then(|| self.0.map(exponent))
    }
}

fn cell(coordinate: f32, scale: i32) -> i64 {
    (f64::from(coordinate) * f64::from_bits(((1023 - scale) as u64) << 52)).floor() as i64
}

/// Boxes by their scale, and then by the cell of their least corner in a grid of that scale.
#[derive(Default)]
pub(super) struct Neighbours {
    cells: BTreeMap<[i64; 4], Vec<Bounds>>,
}

impl Neighbours {
    pub fn insert(&mut self, bounds: Bounds) {
        let Some(scale) = bounds.scale() else { return };
        let [y, x] = [0, 1].map(|axis| cell(bounds.0[axis][0], scale[axis]));
        self.cells.entry([scale[0].into(), scale[1].into(), y, x]).or_default().push(bounds);
    }

    /// Whether any box overlaps this one by more than `limit`.
    pub fn any_overlaps(&self, bounds: &Bounds, limit: f32) -> bool {
        let Some(own) = bounds.scale().filter(|_| limit < 1.0) else { return false };
        // The IoU of two boxes is at most the ratio of their lengths along either axis, so only similar scales need a
        // search.
        let reach = (127 - (limit.to_bits() >> 23) as i64) + 1;
        let mut from = [i64::from(own[0]) - reach, i64::MIN, i64::MIN, i64::MIN];
        while let Some((&[tall, wide, y, x], boxes)) = self.cells.range(from..).next() {
            if tall > i64::from(own[0]) + reach {
                break;
            }
            let span = |axis: usize, scale: i64| bounds.0[axis].map(|end| cell(end, scale as i32));
            let ([top, bottom], [left, right]) = (span(0, tall), span(1, wide));
            let (top, left) = (top.saturating_sub(1), left.saturating_sub(1));
            // Each step leaps to the next cell that could be within reach.
            from = match () {
                _ if (wide - i64::from(own[1])).abs() > reach || y > bottom => [tall, wide + 1, i64::MIN, i64::MIN],
                _ if y < top => [tall, wide, top, left],
                _ if x < left => [tall, wide, y, left],
                _ if x > right => [tall, wide, y + 1, left],
                _ if boxes.iter().any(|other| other.overlap(bounds) > limit) => return true,
                _ => [tall, wide, y, x + 1],
            };
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn bounds() -> impl Strategy<Value = Bounds> {
        let odd = prop::sample::select(vec![0.0, 1e-30, 1e30, f32::INFINITY, f32::NAN]);
        let length = prop_oneof![8 => 0.0f32..9.0, 4 => 0.0f32..100.0, 1 => odd];
        let span =
            (prop_oneof![9 => -9.0f32..9.0, 1 => -1e9f32..1e9], length).prop_map(|(low, length)| [low, low + length]);
        [span.clone(), span].prop_map(Bounds)
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_finds_what_a_look_at_every_box_finds(
            boxes in prop::collection::vec(bounds(), 0..60),
            limit in prop::sample::select(vec![0.0, 0.01, 0.2, 0.25, 0.5, 0.9, 1.0]),
        ) {
            let mut neighbours = Neighbours::default();
            for (index, bounds) in boxes.iter().enumerate() {
                let sane = |bounds: &Bounds| bounds.scale().is_some();
                let expected = sane(bounds) && boxes[..index].iter().any(|other| sane(other) && other.overlap(bounds) > limit);
                prop_assert_eq!(neighbours.any_overlaps(bounds, limit), expected);
                neighbours.insert(*bounds);
            }
        }
    }
}
