//! Geometry in a plane whose `y` grows downwards.

pub(crate) type Point = [f64; 2];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Rectangle {
    pub low: Point,
    pub high: Point,
}

impl Rectangle {
    pub const UNIT: Self = Self { low: [0.0; 2], high: [1.0; 2] };

    pub fn scaled(self, [x, y]: Point) -> Self {
        Self { low: [self.low[0] * x, self.low[1] * y], high: [self.high[0] * x, self.high[1] * y] }
    }

    /// The pixels that it touches: the first column and row, and those past the last.
    pub fn pixels(self) -> [[usize; 2]; 2] {
        // An edge that is meant to lie between two pixels may have been rounded into one.
        const SLACK: f64 = 1e-6;
        let first = self.low.map(|edge| (edge + SLACK) as usize);
        [first, [0, 1].map(|axis| ((self.high[axis] - SLACK).ceil() as usize).max(first[axis] + 1))]
    }

    pub fn uniform(self) -> [f32; 4] {
        [self.low[0] as f32, self.low[1] as f32, self.high[0] as f32, self.high[1] as f32]
    }
}

/// An affine map, as the images of the two unit vectors and of the origin.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Affine {
    pub x: Point,
    pub y: Point,
    pub origin: Point,
}

impl Affine {
    pub const IDENTITY: Self = Self::scaling([1.0; 2]);

    pub const fn scaling([x, y]: Point) -> Self {
        Self { x: [x, 0.0], y: [0.0, y], origin: [0.0; 2] }
    }

    /// From the unit square to a rectangle with this corner and size.
    pub fn onto(origin: Point, size: Point) -> Self {
        Self { origin, ..Self::scaling(size) }
    }

    fn apply_linear(&self, [x, y]: Point) -> Point {
        [self.x[0] * x + self.y[0] * y, self.x[1] * x + self.y[1] * y]
    }

    pub fn apply(&self, point: Point) -> Point {
        let [x, y] = self.apply_linear(point);
        [x + self.origin[0], y + self.origin[1]]
    }

    pub fn then(&self, next: &Self) -> Self {
        Self { x: next.apply_linear(self.x), y: next.apply_linear(self.y), origin: next.apply(self.origin) }
    }

    pub fn inverse(&self) -> Self {
        let area = self.x[0] * self.y[1] - self.x[1] * self.y[0];
        let (x, y) = ([self.y[1] / area, -self.x[1] / area], [-self.y[0] / area, self.x[0] / area]);
        let [across, down] = Self { x, y, origin: [0.0; 2] }.apply_linear(self.origin);
        Self { x, y, origin: [-across, -down] }
    }

    /// Whether it takes each pixel's centre to the centre of a pixel of the same size.
    pub fn keeps_pixels(&self) -> bool {
        let is_whole = |value: &f64| (value - value.round()).abs() < 1e-9;
        let is_unit = |[x, y]: Point| (x.abs() + y.abs() - 1.0).abs() < 1e-9;
        [self.x, self.y, self.origin].as_flattened().iter().all(is_whole) && is_unit(self.x) && is_unit(self.y)
    }

    /// As a `mat2`.
    pub fn matrix(&self) -> [f32; 4] {
        [self.x[0] as f32, self.x[1] as f32, self.y[0] as f32, self.y[1] as f32]
    }
}
