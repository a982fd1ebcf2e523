//! Generates a random graph from a seed.

use crate::{Attribute, DType, Dim, GraphBuilder, Model, Tensor, Value};

const RANKS: std::ops::RangeInclusive<usize> = 3..=6;
/// A value with more elements is sliced before anything else is done to it.
const LARGE: usize = 1500;

#[derive(Clone)]
pub(super) struct Shaped {
    pub value: Value,
    pub shape: Vec<usize>,
}

impl Shaped {
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    fn rank(&self) -> usize {
        self.shape.len()
    }

    /// Another value of the same shape.
    pub fn with(&self, value: Value) -> Self {
        Self { value, shape: self.shape.clone() }
    }
}

/// Every operator is continuous and keeps its values near 1, so that rounding cannot grow into a difference.
pub(super) struct GraphGenerator {
    state: u64,
    graph: GraphBuilder,
    inputs: Vec<Tensor>,
    pub values: Vec<Shaped>,
    /// A log of the nodes, for the message of a failure.
    steps: Vec<String>,
}

fn list(values: &[usize]) -> Attribute {
    values.iter().map(|&value| value as i64).collect::<Vec<_>>().into()
}

impl GraphGenerator {
    pub fn new(seed: u64) -> Self {
        let state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut generator = Self { state, graph: GraphBuilder::new(), inputs: vec![], values: vec![], steps: vec![] };
        let mut shape = [2, 9, 6, 7].map(|most| 1 + generator.random_below(most));
        // A channel count that is a multiple of four takes other code paths.
        shape[1] = generator.pick(&[shape[1], 8]);
        let x = generator.input(&shape);
        generator.values.push(x);
        generator
    }

    fn random_below(&mut self, count: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % count
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random_below(items.len())].clone()
    }

    fn noise(&mut self, shape: &[usize], scale: f64) -> Tensor {
        Tensor::from_fn(DType::F32, shape, |_| scale * (self.random_below(2001) as f64 / 1000.0 - 1.0)).unwrap()
    }

    pub fn input(&mut self, shape: &[usize]) -> Shaped {
        let (tensor, dims) =
            (self.noise(shape, 1.0), shape.iter().map(|&extent| Dim::from(extent)).collect::<Vec<_>>());
        self.inputs.push(tensor);
        Shaped { value: self.graph.input(&format!("x{}", self.inputs.len()), DType::F32, &dims), shape: shape.to_vec() }
    }

    fn constant(&mut self, shape: &[usize], scale: f64) -> Value {
        let tensor = self.noise(shape, scale);
        self.graph.constant(tensor)
    }

    fn number(&mut self, number: f64) -> Value {
        self.graph.constant(Tensor::from_fn(DType::F32, &[], |_| number).unwrap())
    }

    fn ints(&mut self, values: &[usize]) -> Value {
        self.graph.constant(Tensor::from_fn(DType::I64, &[values.len()], |i| values[i] as f64).unwrap())
    }

    fn node(&mut self, operator: &str, inputs: &[Value], attributes: &[(&str, Attribute)]) -> Value {
        self.steps.push(format!("{operator}{attributes:?}"));
        self.graph.node(operator, inputs, attributes)
    }

    pub fn unary(&mut self, x: Value) -> Value {
        let operator = self.pick(&["Relu", "Tanh", "Sigmoid", "Neg", "Abs", "Softsign", "LeakyRelu", "Cos"]);
        self.node(operator, &[x], &[])
    }

    pub fn binary(&mut self, a: Value, b: Value) -> Value {
        let operator = self.pick(&["Add", "Sub", "Mul", "Max", "Mean"]);
        let operands = self.pick(&[[a, b], [b, a]]);
        let y = self.node(operator, &operands, &[]);
        if operator == "Mul" { self.node("Tanh", &[y], &[]) } else { y }
    }

    /// Something that broadcasts to the shape: an earlier value, a constant or a new input.
    fn operand(&mut self, shape: &[usize]) -> Value {
        let fits = |other: &&Shaped| {
            other.rank() <= shape.len()
                && other.shape.iter().rev().zip(shape.iter().rev()).all(|(a, b)| a == b || *a == 1)
        };
        let earlier: Vec<Value> = self.values.iter().filter(fits).map(|other| other.value).collect();
        let narrow: Vec<usize> = shape.iter().map(|&extent| self.pick(&[1, extent])).collect();
        match self.random_below(4) {
            0 | 1 if !earlier.is_empty() => self.pick(&earlier),
            2 => self.input(&narrow).value,
            _ => self.constant(&narrow, 1.0),
        }
    }

    pub fn pad(&mut self, x: &Shaped) -> Shaped {
        let (mode, rank) = (self.pick(&["constant", "edge", "reflect", "wrap"]), x.rank());
        let (mut pads, mut shape) = (vec![0; 2 * rank], x.shape.clone());
        for axis in [self.random_below(rank), rank - 1 - self.random_below(2)] {
            (pads[axis], pads[rank + axis]) =
                (self.random_below(x.shape[axis].min(3)), self.random_below(x.shape[axis].min(3)));
            shape[axis] = x.shape[axis] + pads[axis] + pads[rank + axis];
        }
        let pads = self.ints(&pads);
        Shaped { value: self.node("Pad", &[x.value, pads], &[("mode", mode.into())]), shape }
    }

    /// The same elements at rank 4, with the channels where they were or else taken from the end.
    fn planes(&mut self, x: &Shaped) -> Shaped {
        let x = if self.random_below(3) == 0 { self.move_axis(x, x.rank() - 1, 1) } else { x.clone() };
        let height = x.shape[2..x.rank() - 1].iter().product();
        self.reshaped(&x, vec![x.shape[0], x.shape[1], height, x.shape[x.rank() - 1]])
    }

    /// A pool, or one or two convolutions.
    pub fn conv_or_pool(&mut self, x: &Shaped) -> Shaped {
        let x = self.planes(x);
        let (channels, side, stride) = (x.shape[1], self.pick(&[1, 3, 3]), self.pick(&[1, 1, 2]));
        let outputs = self.pick(&[channels, channels, 3, 8, 18]);
        let group = if outputs == channels { self.pick(&[1, channels]) } else { 1 };
        let shape = vec![x.shape[0], outputs, x.shape[2].div_ceil(stride), x.shape[3].div_ceil(stride)];
        let mut attributes =
            vec![("kernel_shape", list(&[side; 2])), ("pads", list(&[side / 2; 4])), ("strides", list(&[stride; 2]))];
        if outputs == channels && self.random_below(4) == 0 {
            let pool = self.pick(&["MaxPool", "AveragePool"]);
            return Shaped { value: self.node(pool, &[x.value], &attributes), shape };
        }
        attributes.push(("group", (group as i64).into()));
        // Two convolutions of one input exercise the merging of siblings, and concatenation in place.
        let mut layers = Vec::new();
        for _ in 0..self.pick(&[1, 1, 2]) {
            let taps = channels / group * side * side;
            let weights = self.constant(&[outputs, channels / group, side, side], (taps as f64).powf(-0.5));
            let bias = self.constant(&[outputs], 1.0);
            let mut value = self.node("Conv", &[x.value, weights, bias], &attributes);
            if self.random_below(3) == 0 {
                let scale = self.constant(&[outputs, 1, 1], 1.0);
                value = self.node("Mul", &[value, scale], &[]);
            }
            layers.push(Shaped { value, shape: shape.clone() });
        }
        self.values.extend(layers[1..].iter().cloned());
        if layers.len() > 1 && self.random_below(2) == 0 { self.join(&layers, 1) } else { layers.swap_remove(0) }
    }

    /// A 1x1 convolution after a layer that it can compute in its own pass, with up to two maps between them.
    /// If that layer is a 1x1 convolution too, its result can have a second reader.
    pub fn fusable_layers(&mut self, x: &Shaped) -> Shaped {
        let x = self.planes(x);
        let [batch, channels, height, width] = [0, 1, 2, 3].map(|axis| x.shape[axis]);
        let mut y = match self.random_below(8) {
            5 => self.pointwise(&x),
            6 | 7 => self.fusable_layers(&x),
            0 => {
                let window =
                    [("kernel_shape", list(&[2, 2])), ("strides", list(&[2, 2])), ("pads", list(&[0, 0, 1, 1]))];
                let shape = vec![batch, channels, height.div_ceil(2), width.div_ceil(2)];
                Shaped { value: self.node("MaxPool", &[x.value], &window), shape }
            }
            1 => {
                let mean = self.node("GlobalAveragePool", &[x.value], &[]);
                let hidden = self.pointwise(&Shaped { value: mean, shape: vec![batch, channels, 1, 1] });
                hidden.with(self.unary(hidden.value))
            }
            _ => {
                let (side, stride) = (self.pick(&[3, 5]), self.pick(&[1, 1, 2]));
                let weights = self.constant(&[channels, 1, side, side], 1.0 / side as f64);
                let group = (channels as i64).into();
                let window = [("pads", list(&[side / 2; 4])), ("strides", list(&[stride; 2])), ("group", group)];
                let shape = vec![batch, channels, height.div_ceil(stride), width.div_ceil(stride)];
                Shaped { value: self.node("Conv", &[x.value, weights], &window), shape }
            }
        };
        let mut before = vec![y.clone()];
        for _ in 0..self.random_below(3) {
            let operand = self.operand(&y.shape);
            y = y.with(self.binary(y.value, operand));
            before.push(y.clone());
        }
        let (result, shared) = (self.pointwise(&y), self.pick(&before));
        if self.random_below(3) == 0 {
            // The sum reads it in the same pass if the shapes allow, and the convolution in a later one.
            if shared.shape == result.shape && self.random_below(2) == 0 {
                return result.with(self.binary(result.value, shared.value));
            }
            let later = self.conv_or_pool(&shared);
            self.values.push(later);
        }
        result
    }

    fn pointwise(&mut self, x: &Shaped) -> Shaped {
        let (mut shape, channels) = (x.shape.clone(), x.shape[1]);
        shape[1] = self.pick(&[channels, 3, 8, 18]);
        let weights = self.constant(&[shape[1], channels, 1, 1], (channels as f64).powf(-0.5));
        let bias = self.constant(&[shape[1]], 1.0);
        Shaped { value: self.node("Conv", &[x.value, weights, bias], &[]), shape }
    }

    fn some_axes(&mut self, rank: usize) -> Vec<usize> {
        let mask = 1 + self.random_below((1 << rank) - 1);
        (0..rank).filter(|axis| mask >> axis & 1 == 1).collect()
    }

    fn reduce(&mut self, x: &Shaped) -> Shaped {
        let (operator, axes) = (self.pick(&["ReduceMean", "ReduceMax", "ReduceMin"]), self.some_axes(x.rank()));
        let mut shape = x.shape.clone();
        axes.iter().for_each(|&axis| shape[axis] = 1);
        let axes = self.ints(&axes);
        let value = self.node(operator, &[x.value, axes], &[]);
        if self.random_below(3) == 0 { Shaped { value, shape } } else { x.with(self.binary(x.value, value)) }
    }

    /// A normalisation written as separate operators. The large epsilon keeps a row of equal numbers from magnifying
    /// its rounding error.
    fn normalise(&mut self, x: &Shaped) -> Value {
        let axes = self.some_axes(x.rank());
        let (axes, epsilon, mut y) = (self.ints(&axes), self.number(0.1), x.value);
        if self.random_below(3) > 0 {
            let mean = self.node("ReduceMean", &[y, axes], &[]);
            y = self.node("Sub", &[y, mean], &[]);
        }
        let squares = self.node("Mul", &[y, y], &[]);
        let variance = self.node("ReduceMean", &[squares, axes], &[]);
        let variance = self.node("Add", &[variance, epsilon], &[]);
        let deviation = self.node("Sqrt", &[variance], &[]);
        self.node("Div", &[y, deviation], &[])
    }

    fn move_axis(&mut self, x: &Shaped, from: usize, to: usize) -> Shaped {
        let mut order: Vec<usize> = (0..x.rank()).filter(|&axis| axis != from).collect();
        order.insert(to, from);
        let shape = order.iter().map(|&axis| x.shape[axis]).collect();
        Shaped { value: self.node("Transpose", &[x.value], &[("perm", list(&order))]), shape }
    }

    fn transpose(&mut self, x: &Shaped) -> Shaped {
        let (from, to) = (self.random_below(x.rank()), self.random_below(x.rank()));
        let (from, to) = self.pick(&[(from, to), (1, x.rank() - 1), (x.rank() - 1, 1)]);
        self.move_axis(x, from, to)
    }

    fn reshaped(&mut self, x: &Shaped, shape: Vec<usize>) -> Shaped {
        let extents = self.ints(&shape);
        self.steps.push(format!("{shape:?}"));
        Shaped { value: self.node("Reshape", &[x.value, extents], &[]), shape }
    }

    /// Splits an axis, merges two, or swaps two extents and not their elements.
    fn reshape(&mut self, x: &Shaped) -> Shaped {
        let (mut shape, axis) = (x.shape.clone(), self.random_below(x.rank() - 1));
        match self.random_below(5) {
            0..=2 if x.rank() < *RANKS.end() => {
                let divisors: Vec<usize> =
                    (1..=shape[axis + 1]).filter(|&n| shape[axis + 1].is_multiple_of(n)).collect();
                let divisor = self.pick(&divisors);
                shape[axis + 1] /= divisor;
                shape.insert(axis + 1, divisor);
            }
            0..=3 if x.rank() > *RANKS.start() => {
                let inner = shape.remove(axis + 1);
                shape[axis] *= inner;
            }
            _ => shape.swap(axis, axis + 1),
        }
        self.reshaped(x, shape)
    }

    fn join(&mut self, parts: &[Shaped], axis: usize) -> Shaped {
        let mut shape = parts[0].shape.clone();
        shape[axis] = parts.iter().map(|part| part.shape[axis]).sum();
        let values: Vec<Value> = parts.iter().map(|part| part.value).collect();
        Shaped { value: self.node("Concat", &values, &[("axis", (axis as i64).into())]), shape }
    }

    fn concat(&mut self, x: &Shaped) -> Shaped {
        let any = self.random_below(x.rank());
        let axis = self.pick(&[1, any]);
        let fits = |other: &&Shaped| {
            other.rank() == x.rank() && (0..x.rank()).all(|i| i == axis || other.shape[i] == x.shape[i])
        };
        let fitting: Vec<Shaped> = self.values.iter().filter(fits).cloned().collect();
        let mut parts = vec![x.clone()];
        (0..1 + self.random_below(2)).for_each(|_| parts.push(self.pick(&fitting)));
        self.join(&parts, axis)
    }

    fn sliced(&mut self, x: &Shaped, axis: usize, [start, end, step]: [usize; 3]) -> Shaped {
        let mut shape = x.shape.clone();
        shape[axis] = (end - start).div_ceil(step);
        let [starts, ends, axes, steps] = [start, end, axis, step].map(|value| self.ints(&[value]));
        self.steps.push(format!("{start}..{end} by {step} on {axis}"));
        Shaped { value: self.node("Slice", &[x.value, starts, ends, axes, steps], &[]), shape }
    }

    /// Keeps about half of the longest axis.
    pub fn slice(&mut self, x: &Shaped) -> Shaped {
        let axis = (0..x.rank()).max_by_key(|&axis| x.shape[axis]).unwrap();
        let (extent, half) = (x.shape[axis], x.shape[axis].div_ceil(2));
        let start = self.random_below(extent - half + 1);
        let range = self.pick(&[[start, start + half, 1], [extent - half, extent, 1], [0, extent, 2]]);
        self.sliced(x, axis, range)
    }

    /// Splits an axis in two and joins it again, in either order.
    fn roll(&mut self, x: &Shaped) -> Shaped {
        let axis = self.random_below(x.rank());
        let (extent, split) = (x.shape[axis], self.random_below(x.shape[axis]));
        if split == 0 {
            return x.clone();
        }
        let mut parts = [[split, extent, 1], [0, split, 1]].map(|range| self.sliced(x, axis, range));
        parts.rotate_left(self.random_below(3) / 2);
        self.join(&parts, axis)
    }

    fn upsample(&mut self, x: &Shaped) -> Shaped {
        let x = self.planes(x);
        let shape = vec![x.shape[0], x.shape[1], 2 * x.shape[2], 2 * x.shape[3]];
        let (sizes, mode) = (self.ints(&shape), self.pick(&["nearest", "linear"]));
        Shaped {
            value: self.node("Resize", &[x.value, Value::NONE, Value::NONE, sizes], &[("mode", mode.into())]),
            shape,
        }
    }

    /// A matrix product, divided by the square root of its inner extent.
    fn scaled_matmul(&mut self, x: &Shaped, other: Value, columns: usize) -> Shaped {
        let mut shape = x.shape.clone();
        let scale = self.number((std::mem::replace(&mut shape[x.rank() - 1], columns) as f64).powf(-0.5));
        let product = self.node("MatMul", &[x.value, other], &[]);
        Shaped { value: self.node("Mul", &[product, scale], &[]), shape }
    }

    fn linear(&mut self, x: &Shaped, columns: usize) -> Shaped {
        let weights = self.constant(&[x.shape[x.rank() - 1], columns], 1.0);
        self.scaled_matmul(x, weights, columns)
    }

    fn product(&mut self, x: &Shaped) -> Shaped {
        let (last, columns) = (x.rank() - 1, self.pick(&[3, 8, 12]));
        let y = match self.random_below(4) {
            0 if x.shape[last - 1] <= 20 => {
                let other = self.move_axis(x, last, last - 1);
                self.scaled_matmul(x, other.value, x.shape[last - 1])
            }
            1 => {
                let batch: Vec<usize> = x.shape[..last - 1].iter().map(|&extent| self.pick(&[1, extent])).collect();
                let other = self.input(&[&batch[..], &[x.shape[last], columns]].concat());
                self.scaled_matmul(x, other.value, columns)
            }
            _ => return self.linear(x, columns),
        };
        y.with(self.node("Tanh", &[y.value], &[]))
    }

    /// The last two axes are the tokens and their features.
    fn attention(&mut self, x: &Shaped) -> Shaped {
        let (last, tokens) = (x.rank() - 1, x.shape[x.rank() - 2]);
        let [queries, keys, values] = [8, 8, self.pick(&[4, 8, 6])].map(|depth| self.linear(x, depth));
        let keys = self.move_axis(&keys, last, last - 1);
        let mut scores = self.scaled_matmul(&queries, keys.value, tokens);
        for _ in 0..self.random_below(3) {
            let bias = self.operand(&scores.shape);
            scores.value = self.node("Add", &[scores.value, bias], &[]);
        }
        let weights = self.node("Softmax", &[scores.value], &[]);
        values.with(self.node("MatMul", &[weights, values.value], &[]))
    }

    /// Adds a few nodes, mostly after the latest.
    pub fn add_nodes(&mut self) {
        let back = if self.random_below(4) == 0 { self.random_below(self.values.len()) } else { 0 };
        let x = &self.values[self.values.len() - 1 - back].clone();
        let value = match if x.count() > LARGE { 0 } else { self.random_below(25) } {
            0 | 1 => self.slice(x),
            2 | 3 => x.with(self.unary(x.value)),
            4 | 5 => {
                let other = self.operand(&x.shape);
                x.with(self.binary(x.value, other))
            }
            6 => {
                let [a, b] = [x.value; 2].map(|x| self.unary(x));
                x.with(self.binary(a, b))
            }
            7 => self.pad(x),
            8..=10 => self.conv_or_pool(x),
            11 => self.reduce(x),
            12..=14 => self.transpose(x),
            15 | 16 => self.reshape(x),
            17 => self.concat(x),
            18 => self.upsample(x),
            19 => self.roll(x),
            20 => x.with(self.normalise(x)),
            21 if x.shape[x.rank() - 2] <= 40 && x.shape[x.rank() - 1] > 2 => self.attention(x),
            21..=23 => self.product(x),
            _ => {
                let axis = self.random_below(x.rank()) as i64;
                x.with(self.node("Softmax", &[x.value], &[("axis", axis.into())]))
            }
        };
        self.values.push(value);
    }

    /// The model, its inputs and the log of its nodes. The last value is an output, and so are some intermediate ones.
    pub fn finish(mut self) -> (Model, Vec<Tensor>, String) {
        for (index, each) in self.values.clone().into_iter().enumerate() {
            if index + 1 == self.values.len() || self.random_below(5) == 0 {
                self.graph.output(&format!("y{index}"), each.value);
            }
        }
        (self.graph.build().unwrap(), self.inputs, self.steps.join(" "))
    }
}
