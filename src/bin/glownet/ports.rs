//! Matching the command line with a model's inputs.

use glownet::{Dim, Limits, Model, Options, PlanSummary, Port, Tensor};

use crate::values::NamedValue;
use crate::{Result, suggestion};

/// The extents of a port's axes, where the model fixes them.
fn fixed_extents(port: &Port) -> Option<Vec<Option<usize>>> {
    let fixed = |dim: &Dim| if let Dim::Fixed(extent) = *dim { Some(extent) } else { None };
    Some(port.shape.as_ref()?.iter().map(fixed).collect())
}

pub fn describe_all(ports: &[Port]) -> String {
    if ports.is_empty() { "nothing".into() } else { ports.iter().map(Port::to_string).collect::<Vec<_>>().join(", ") }
}

/// Gives each input its value: named ones by name, and the others to the remaining inputs in order.
pub fn assign<'a, T>(inputs: &[Port], given: impl Iterator<Item = (Option<&'a str>, T)>) -> Result<Vec<Option<T>>> {
    let mut values: Vec<Option<T>> = inputs.iter().map(|_| None).collect();
    let mut given: Vec<_> = given.collect();
    given.sort_by_key(|(name, _)| name.is_none());
    for (name, value) in given {
        let index = match name {
            Some(name) => {
                inputs.iter().position(|port| port.name == name).ok_or(format!("no input is called {name:?}"))
            }
            None => values.iter().position(Option::is_none).ok_or("too many inputs are given".into()),
        };
        let index = index.map_err(|cause| format!("{cause}; the model takes {}", describe_all(inputs)))?;
        if values[index].replace(value).is_some() {
            return Err(format!("input {:?} is given twice", inputs[index].name).into());
        }
    }
    Ok(values)
}

/// The model at the given shapes, where they are not those that it declares. The library decides whether it can be.
pub fn resize<'a>(model: &Model, shapes: impl Iterator<Item = Option<&'a [usize]>>) -> Result<Model> {
    let mut changed = Vec::new();
    for (port, shape) in model.info().inputs.iter().zip(shapes) {
        let (Some(declared), Some(shape)) = (fixed_extents(port), shape) else { continue };
        if declared.iter().zip(shape).any(|(fixed, given)| fixed.is_some_and(|fixed| fixed != *given)) {
            changed.push((&port.name[..], shape));
        }
    }
    Ok(model.resized(&changed)?)
}

#[derive(Clone)]
struct NamedShape {
    name: Option<String>,
    extents: Vec<usize>,
}

fn parse_shape(text: &str) -> Result<NamedShape, &'static str> {
    let (name, extents) = text.rsplit_once('=').map_or((None, text), |(name, extents)| (Some(name.into()), extents));
    let extents: Result<_, _> = extents.split(['x', 'X', ',']).map(|extent| extent.trim().parse()).collect();
    Ok(NamedShape { name, extents: extents.map_err(|_| "a shape is written like input=1x3x720x1280")? })
}

/// What `inspect` and `bench` are told of inputs that they have no files for.
#[derive(clap::Args)]
pub struct InputFlags {
    /// The shape of an input that the model leaves free, or a new one for a .tflite file, such as input=1x3x720x1280
    #[arg(long = "shape", value_name = "[NAME=]SHAPE", value_parser = parse_shape)]
    shapes: Vec<NamedShape>,
    /// The numbers of an input that decides a shape, such as scales=1,1,2,2
    #[arg(long = "value", value_name = "NAME=NUMBERS")]
    values: Vec<NamedValue>,
}

/// A shape for each of a model's inputs, and a value for some.
pub struct Inputs {
    pub shapes: Vec<Vec<usize>>,
    pub values: Vec<Option<Tensor>>,
}

impl InputFlags {
    pub fn is_empty(&self) -> bool {
        self.shapes.is_empty() && self.values.is_empty()
    }

    pub fn resolve(&self, model: &Model) -> Result<Inputs> {
        let ports = &model.info().inputs;
        let mut values = vec![None; ports.len()];
        let mut given: Vec<_> =
            self.shapes.iter().map(|shape| (shape.name.as_deref(), shape.extents.clone())).collect();
        for value in &self.values {
            let (index, tensor) = value.resolve(ports)?;
            given.push((Some(&value.name), tensor.shape().to_vec()));
            values[index] = Some(tensor);
        }
        let given = assign(ports, given.into_iter())?;
        match model.info().complete_shapes(&given).into_iter().collect() {
            Some(shapes) => Ok(Inputs { shapes, values }),
            None => Err(suggestion::ask_for_shapes(model, &given, &values).into()),
        }
    }
}

impl Inputs {
    pub fn resize(&self, model: &Model) -> Result<Model> {
        resize(model, self.shapes.iter().map(|shape| Some(&shape[..])))
    }

    pub fn plan(&self, model: &Model, options: &Options, limits: &Limits) -> Result<PlanSummary> {
        let shapes: Vec<&[usize]> = self.shapes.iter().map(Vec::as_slice).collect();
        model.plan_with(&shapes, &self.values, options, limits).map_err(|error| match error.to_string() {
            cause if cause.contains("decide a shape") => format!("{cause}; give them with --value NAME=NUMBERS").into(),
            _ => error.into(),
        })
    }
}
