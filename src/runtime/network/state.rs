//! Inputs that the network supplies itself: those that are carried from run to run, and those that are fixed.

use super::Network;
use crate::base::error::{Error, Result, bail};
use crate::base::tensor::{DType, Tensor};
use crate::compile::{Composed, multiples};
use crate::gl::{Executable, InputData, RetainedTensor};
use crate::graph::{Dim, Graph, Port};
use crate::plan::{InputSpec, Request, StateBinding};

/// If the model rejects initial state whose free axes are 1, it is tried at these multiples of the picture's size.
const SCALES: [f64; 10] = [1.0, 0.5, 0.25, 0.125, 1.0 / 16.0, 1.0 / 32.0, 1.0 / 64.0, 2.0, 3.0, 4.0];

/// Where one of the graph's inputs gets its value.
pub(super) enum Slot {
    /// The caller passes it in each run.
    Given,
    Fixed(Tensor),
    Carried(CarriedInput),
}

pub(super) struct CarriedInput {
    output: usize,
    /// The initial state: the caller's tensor, or else zeros once their shape is known.
    start: Option<Tensor>,
    is_zeros: bool,
    /// The output of the last run that was issued in full.
    latest: Option<RetainedTensor>,
}

pub(super) struct State {
    /// For each of the graph's inputs.
    pub slots: Vec<Slot>,
    /// The caller's inputs at the time when the shapes of the initial zeros were chosen.
    zeros_for: Option<Vec<InputSpec>>,
}

impl Slot {
    /// The input's current value, or `None` if the caller passes it.
    pub fn data(&self) -> Option<InputData<'_>> {
        match self {
            Self::Given => None,
            Self::Carried(CarriedInput { latest: Some(retained), .. }) => Some(InputData::Retained(retained.clone())),
            Self::Carried(CarriedInput { start, .. }) => start.as_ref().map(InputData::Tensor),
            Self::Fixed(tensor) => Some(InputData::Tensor(tensor)),
        }
    }

    fn input_spec(&self) -> Option<InputSpec> {
        match self {
            Self::Given => None,
            Self::Carried(CarriedInput { latest: Some(retained), .. }) => Some(retained.input_spec.clone()),
            Self::Carried(CarriedInput { start, .. }) => start.as_ref().map(InputSpec::of),
            Self::Fixed(tensor) => Some(InputSpec::of(tensor)),
        }
    }
}

impl State {
    /// The model's own variables are carried from the start.
    pub fn new(graph: &Graph) -> Self {
        let mut slots: Vec<Slot> = (graph.variables.len()..graph.inputs.len()).map(|_| Slot::Given).collect();
        for (output, start) in (graph.visible_outputs()..).zip(&graph.variables) {
            slots.push(Slot::Carried(CarriedInput {
                output,
                start: Some(start.clone()),
                is_zeros: false,
                latest: None,
            }));
        }
        Self { slots, zeros_for: None }
    }

    /// The inputs that the caller gives.
    pub fn given(&self) -> impl Iterator<Item = usize> {
        (0..self.slots.len()).filter(|&input| matches!(self.slots[input], Slot::Given))
    }

    pub fn bindings(&self) -> Vec<StateBinding> {
        let binding = |(input, slot): (usize, &Slot)| match slot {
            Slot::Carried(carry) => Some(StateBinding { output: carry.output, input }),
            _ => None,
        };
        self.slots.iter().enumerate().filter_map(binding).collect()
    }

    fn carries(&mut self) -> impl Iterator<Item = &mut CarriedInput> {
        self.slots.iter_mut().filter_map(|slot| if let Slot::Carried(carry) = slot { Some(carry) } else { None })
    }

    pub fn reset(&mut self) {
        self.carries().for_each(|carry| carry.latest = None);
    }

    /// Keeps the carried outputs of a run that has just been issued.
    pub fn advance(&mut self, executable: &Executable) -> Result<()> {
        for (binding, carry) in self.carries().enumerate() {
            carry.latest = Some(executable.carry(binding)?);
        }
        Ok(())
    }

    /// The same for the variables of a model with a step on the host, which are read back with its outputs.
    pub fn advance_on_host(&mut self, variables: &[Tensor]) {
        for (carry, value) in self.carries().zip(variables) {
            carry.latest = Some(RetainedTensor::on_host(InputSpec::of(value)));
        }
    }

    /// Adds a hint to an error, since a shape that does not fit may be that of the state, which the caller does not
    /// see.
    pub fn explain(&self, error: Error) -> Error {
        let has_state =
            self.slots.iter().any(|slot| matches!(slot, Slot::Carried(CarriedInput { latest: Some(_), .. })));
        match error {
            Error::InvalidModel(cause) | Error::InvalidInput(cause) if has_state => {
                Error::InvalidInput(format!("{cause}; if an input has changed its size, reset the state first"))
            }
            error => error,
        }
    }

    /// A spec for each of the graph's inputs: `given` for the caller's, and the state's own for the rest.
    pub fn input_specs(&mut self, graph: &Graph, given: Vec<InputSpec>, request: &Request) -> Result<Vec<InputSpec>> {
        let needs_zeros = self.carries().any(|carry| carry.is_zeros && carry.latest.is_none());
        let is_same = |known: &Vec<InputSpec>| known.iter().zip(&given).all(|(known, given)| known.is_like(given));
        if needs_zeros && !self.zeros_for.as_ref().is_some_and(is_same) {
            self.zeros_for = None;
            self.shape_zeros(graph, &given, request)?;
            self.zeros_for =
                Some(given.iter().map(|input_spec| InputSpec { elements: None, ..input_spec.clone() }).collect());
        }
        let mut given = given.into_iter();
        Ok(self.slots.iter().filter_map(|slot| slot.input_spec().or_else(|| given.next())).collect())
    }

    /// Chooses shapes for the initial zeros that the model accepts. If it then returns state of other shapes, which
    /// stay the same from there on, the zeros get those shapes so that all runs share one plan.
    fn shape_zeros(&mut self, graph: &Graph, given: &[InputSpec], request: &Request) -> Result<()> {
        let is_open =
            |binding: &StateBinding| matches!(&self.slots[binding.input], Slot::Carried(carry) if carry.is_zeros);
        let open: Vec<StateBinding> = self.bindings().into_iter().filter(is_open).collect();
        // The shapes of the state after one run. A guess fixes the padding's `multiple`, since otherwise the picture
        // would be padded to fit state that was guessed too large.
        let next_shapes = |shapes: &[Vec<usize>], multiple: Option<usize>| -> Result<Vec<Vec<usize>>> {
            let (mut given, mut input_specs) = (given.iter(), Vec::new());
            for (input, (slot, (_, port))) in self.slots.iter().zip(&graph.inputs).enumerate() {
                input_specs.extend(match open.iter().position(|binding| binding.input == input) {
                    Some(index) => Some(InputSpec::shaped(port.dtype.unwrap_or(DType::F32), &shapes[index])),
                    None => slot.input_spec().or_else(|| given.next().cloned()),
                });
            }
            let composed = match multiple {
                Some(multiple) => Composed::padded_to(graph, &input_specs, request, multiple)?,
                None => Composed::padded_as_needed(graph, &input_specs, request)?,
            };
            let results = composed.outputs(graph)?;
            Ok(open.iter().map(|binding| results[binding.output].shape().to_vec()).collect())
        };

        let guess = |hint: Option<ShapeHint>| -> Vec<Vec<usize>> {
            open.iter().map(|binding| guessed_shape(&graph.inputs[binding.input].1, hint)).collect()
        };
        let mut shapes = guess(None);
        let mut next = next_shapes(&shapes, None);
        'guessing: for multiple in multiples(graph) {
            for scale in SCALES {
                let (Err(Error::InvalidModel(_)), Some(first_input)) = (&next, given.first()) else { break 'guessing };
                let other = guess(Some(ShapeHint { first_input, multiple, scale }));
                if let Ok(after) = next_shapes(&other, Some(multiple)) {
                    (shapes, next) = (other, Ok(after));
                }
            }
        }
        let next = next.map_err(|error| match error {
            Error::InvalidModel(cause) => Error::InvalidInput(format!(
                "the model does not take these inputs with zeros as its state; give a tensor to start from ({cause})"
            )),
            error => error,
        })?;
        if next != shapes && next_shapes(&next, None).is_ok_and(|after| after == next) {
            shapes = next;
        }
        for (binding, shape) in open.iter().zip(shapes) {
            let dtype = graph.inputs[binding.input].1.dtype.unwrap_or(DType::F32);
            if let Slot::Carried(carry) = &mut self.slots[binding.input] {
                carry.start = Some(Tensor::from_fn(dtype, &shape, |_| 0.0)?);
            }
        }
        Ok(())
    }
}

/// A guess at a state's shape: that of the caller's first input, with its sides padded to a multiple and then scaled.
#[derive(Clone, Copy)]
struct ShapeHint<'a> {
    first_input: &'a InputSpec,
    multiple: usize,
    scale: f64,
}

/// The port's shape, with free axes taken from the hint. With no hint, each has extent 1.
fn guessed_shape(port: &Port, hint: Option<ShapeHint>) -> Vec<usize> {
    let free = |axis: usize| {
        let ShapeHint { first_input, multiple, scale } = hint?;
        let (extent, height) = (*first_input.shape.get(axis)?, first_input.picture.map_or(2, |axes| axes.height));
        let is_side = (height..height + 2).contains(&axis);
        Some(if is_side { (extent.next_multiple_of(multiple) as f64 * scale).ceil() as usize } else { extent })
    };
    let Some(dims) = &port.shape else {
        return (0..hint.map_or(0, |hint| hint.first_input.shape.len())).filter_map(free).collect();
    };
    let extent =
        |(axis, dim): (usize, &Dim)| if let Dim::Fixed(extent) = dim { *extent } else { free(axis).unwrap_or(1) };
    dims.iter().enumerate().map(extent).collect()
}

impl Network {
    /// Feeds an output back as an input of the next run, for a recurrent model that remembers earlier frames. The value
    /// stays on the GPU, and may change its shape. The first run gets `start`, or else zeros of a shape that the model
    /// accepts.
    ///
    /// From now on that input has no entry in a run's list of inputs. [`Self::run`] and [`Self::begin`] leave the
    /// output unread, unless it is the model's first. A run that is under way is abandoned.
    ///
    /// ```
    /// # use glownet::{DType, Device, GraphBuilder, Network, Options, Tensor};
    /// # let mut graph = GraphBuilder::new();
    /// # let [x, before] = ["x", "before"].map(|name| graph.input(name, DType::F32, &[1.into()]));
    /// # let total = graph.node("Add", &[x, before], &[]);
    /// # graph.output("total", total);
    /// # let mut network = Network::new(&Device::headless()?, &graph.build()?, Options::default())?;
    /// // The model is total = x + before.
    /// network.carry("total", "before", None)?;
    /// let two = [Tensor::from_f32(&[1], vec![2.0])?];
    /// network.run(&two)?;
    /// assert_eq!(network.run(&two)?[0].as_f32().unwrap(), [4.0]);
    /// network.reset();
    /// assert_eq!(network.run(&two)?[0].as_f32().unwrap(), [2.0]);
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn carry(&mut self, output: &str, input: &str, start: Option<Tensor>) -> Result<()> {
        let info = self.model.info();
        let (output, input) = (info.output_index(output)?, info.input_index(input)?);
        let (from, to) = (&info.outputs[output], &info.inputs[input]);
        let differ = |(a, b): (&Dim, &Dim)| matches!((a, b), (Dim::Fixed(a), Dim::Fixed(b)) if a != b);
        let shapes = from.shape.as_ref().zip(to.shape.as_ref());
        if from.dtype.zip(to.dtype).is_some_and(|(from, to)| from != to)
            || shapes.is_some_and(|(from, to)| from.len() != to.len() || from.iter().zip(to).any(differ))
        {
            bail!(InvalidInput, "output {from} cannot be carried to input {to}");
        }
        start.iter().try_for_each(|start| self.model.check_input(input, &InputSpec::of(start)))?;
        self.set_slot(input, Slot::Carried(CarriedInput { output, is_zeros: start.is_none(), start, latest: None }));
        Ok(())
    }

    /// Gives an input one value for all runs, such as a setting of the model. From now on it has no entry in a run's
    /// list of inputs. A run that is under way is abandoned.
    pub fn fix(&mut self, input: &str, value: Tensor) -> Result<()> {
        let input = self.model.info().input_index(input)?;
        self.model.check_input(input, &InputSpec::of(&value))?;
        self.set_slot(input, Slot::Fixed(value));
        Ok(())
    }

    /// Resets all carried state to its initial value, as you would at a scene change in a video. A run that is under
    /// way is abandoned.
    pub fn reset(&mut self) {
        self.abandon_run();
        self.state.reset();
    }

    fn set_slot(&mut self, input: usize, slot: Slot) {
        self.abandon_run();
        (self.state.slots[input], self.state.zeros_for) = (slot, None);
    }
}
