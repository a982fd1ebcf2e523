//! Constants and shape arithmetic, computed on the CPU while planning.

use std::collections::HashMap;

use super::{Function, Ir, Kind, Role, Size, Value};
use crate::error::{Error, Result, bail};
use crate::template::glsl;
use crate::tensor::{DType, Tensor, element_count};

/// How many elements folding may make beyond those that it started from, in one plan.
const MAX_GROWTH: usize = 1 << 27;

#[derive(Default)]
pub(super) struct Folding {
    /// The model's inputs by index, where their elements are at hand.
    inputs: HashMap<usize, Tensor>,
    results: HashMap<usize, Tensor>,
    growth: usize,
}

impl Ir {
    /// One of the model's inputs. Its elements, if given, are looked at only if they decide a shape.
    pub fn input(&mut self, index: usize, dtype: DType, shape: &[usize], elements: Option<&Tensor>) -> Result<Value> {
        self.folding.inputs.extend(elements.map(|tensor| (index, tensor.clone())));
        let row = Size::row(element_count(shape)?.div_ceil(4));
        let upload = self.push(dtype, &row.shape(), Kind::Upload(index), Vec::new())?;
        let unpack = Function::element(Role::Gather, glsl!("view/unpack.glsl")).input("row", upload);
        self.apply(unpack.fold(|inputs, index| inputs[0].get(index)), dtype, shape)
    }

    /// A value's elements in row-major order, in a row of texels that can be read back.
    pub fn pack(&mut self, x: Value) -> Result<Value> {
        let pack = Function::texel(Role::Gather, glsl!("view/pack.glsl")).input("x", x).uniform("count", x.count());
        self.apply(pack.precise(), x.dtype, &Size::row(x.count().div_ceil(4)).shape())
    }

    /// The elements of a value that decides a shape. If it depends on an input, so does the plan.
    pub fn known(&mut self, value: Value) -> Result<Tensor> {
        let mut pending = vec![value.id];
        while let Some(&id) = pending.last() {
            let results = &self.folding.results;
            let waiting = pending.len();
            pending.extend(self.nodes[id].inputs.iter().map(|input| input.id).filter(|id| !results.contains_key(id)));
            if pending.len() == waiting {
                pending.pop();
                if !results.contains_key(&id) {
                    let result = self.compute(id)?;
                    self.folding.results.insert(id, result);
                }
            }
        }
        self.folded(value)
    }

    /// [`Self::known`], as integers.
    pub fn known_ints(&mut self, value: Value) -> Result<Vec<i64>> {
        Ok(self.known(value)?.cast(DType::I64).as_i64().unwrap_or_default().to_vec())
    }

    fn folded(&self, value: Value) -> Result<Tensor> {
        let tensor = self.folding.results[&value.id].cast(value.dtype);
        if let Kind::Upload(_) = self.nodes[value.id].kind { Ok(tensor) } else { tensor.reshaped(value.shape()) }
    }

    fn compute(&mut self, id: usize) -> Result<Tensor> {
        let node = &self.nodes[id];
        let inputs = node.inputs.iter().map(|&input| self.folded(input)).collect::<Result<Vec<_>>>()?;
        match &node.kind {
            Kind::Constant(tensor) => Ok(tensor.clone()),
            Kind::Upload(index) => {
                self.deciding.insert(*index);
                let missing =
                    format!("the elements of {} decide a shape, so the shape alone gives no plan", node.origin.label);
                self.folding.inputs.get(index).cloned().ok_or(Error::InvalidInput(missing))
            }
            Kind::Function(Function { fold: Some(element), .. }) => {
                let largest = inputs.iter().map(Tensor::len).max().unwrap_or(0);
                self.folding.growth += node.value.count().saturating_sub(largest);
                if self.folding.growth > MAX_GROWTH {
                    bail!(TooLarge, "{} makes constants past the limit of {MAX_GROWTH} elements", node.origin.label);
                }
                Tensor::from_fn(node.value.dtype, node.value.shape(), |index| element(&inputs, index))
            }
            Kind::Reduce(reduce) if reduce.reduction != super::Reduction::Moments => {
                reduce.fold(&inputs[0], node.value)
            }
            _ => bail!(Unsupported, "a shape depends on {}, which only the GPU computes", node.origin.label),
        }
    }

    /// Turns a foldable node into a constant.
    pub fn settle(&mut self, id: usize) -> Result<()> {
        let tensor = self.known(self.nodes[id].value)?;
        self.nodes[id].kind = Kind::Constant(tensor);
        self.nodes[id].inputs.clear();
        Ok(())
    }
}
