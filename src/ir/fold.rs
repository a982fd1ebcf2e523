//! Constants and shape arithmetic, computed on the CPU while planning.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::{Fold, Function, Ir, Kind, Role, Size, Value, WeightTransform, cpu, elementwise};
use crate::base::error::{Error, Result, bail};
use crate::base::template::glsl;
use crate::base::tensor::{DType, Tensor, element_count};

/// The work budget of one plan, in elements that the CPU may compute: a base, and more for each element of the model's
/// weights.
const BASE_BUDGET: u64 = 1 << 27;
const BUDGET_PER_ELEMENT: u64 = 16;
/// The most entries in a list of extents, axes, pads or the like. A Split's can be long.
const MAX_LIST: usize = 1 << 18;
/// An intermediate result with at most this many elements stays cached. Larger ones are freed after use.
const KEPT_ELEMENTS: usize = 1 << 16;

/// As on the GPU, float16 has a float32's range and digits until it leaves the model.
fn computed_as(dtype: DType) -> DType {
    if dtype == DType::F16 { DType::F32 } else { dtype }
}

impl Ir {
    /// Adds a constant from the model's file, which raises the work budget in proportion to its size.
    pub fn weight(&mut self, tensor: Tensor) -> Result<Value> {
        self.folding.earned += BUDGET_PER_ELEMENT * tensor.len() as u64;
        self.constant(tensor)
    }

    /// Charges the work budget. Call it before the CPU computes elements, so that a small file cannot demand unlimited
    /// time or memory.
    pub fn charge_budget(&mut self, elements: usize) -> Result<()> {
        self.folding.spent += elements as u64;
        let limit = BASE_BUDGET + self.folding.earned;
        if self.folding.spent > limit {
            bail!(TooLarge, "computing constants goes past the limit of {limit} elements");
        }
        Ok(())
    }

    /// [`Self::charge_budget`] for optional work. It returns false rather than use the second half of the budget.
    pub fn try_charge_budget(&mut self, elements: usize) -> bool {
        let can_afford = self.folding.spent + elements as u64 <= (BASE_BUDGET + self.folding.earned) / 2;
        can_afford && self.charge_budget(elements).is_ok()
    }

    /// One of the model's inputs. Its elements, if given, are looked at only if they decide a shape.
    pub fn input(&mut self, index: usize, dtype: DType, shape: &[usize], elements: Option<&Tensor>) -> Result<Value> {
        self.folding.inputs.extend(elements.map(|tensor| (index, tensor.clone())));
        self.folding.earned += BUDGET_PER_ELEMENT * elements.map_or(0, Tensor::len) as u64;
        let row = Size::row(element_count(shape)?.div_ceil(4));
        let upload = self.push(dtype, &row.shape(), Kind::Upload(index), Vec::new())?;
        let unpack = Function::element(Role::Gather, glsl!("view/unpack.glsl")).input("row", upload);
        self.apply(unpack.copies(&["row"]).fold_as(Fold::Copied(Rc::new(|_, index| index))), dtype, shape)
    }

    /// A value's elements in row-major order, in a row of texels that can be read back.
    pub fn pack(&mut self, x: Value) -> Result<Value> {
        let pack = Function::texel(Role::Gather, glsl!("view/pack.glsl")).indexed_input("x", x).calls(4);
        self.apply_precisely(pack.uniform("count", x.count()), x.dtype, &Size::row(x.count().div_ceil(4)).shape())
    }

    /// Computes a value's elements on the CPU. If they depend on a model input, the plan is valid only for that input's
    /// contents.
    pub fn known(&mut self, value: Value) -> Result<Tensor> {
        let tensor = self.unrounded(value)?;
        if tensor.dtype() == value.dtype {
            return Ok(tensor);
        }
        WeightTransform::Map(elementwise("", |x| x[0])).apply(vec![tensor], value.dtype, value.shape())
    }

    /// Like [`Self::known`], but float16 is left as the float32 that it is computed in.
    pub fn unrounded(&mut self, value: Value) -> Result<Tensor> {
        if self.node(value).needs_gpu {
            self.awaited_value = Some(value);
            bail!(Unsupported, "a shape depends on {}, which only the GPU computes", self.node(value).origin.label);
        }
        let (mut pending, mut missing) = (vec![value.id], BTreeSet::new());
        while let Some(id) = pending.pop() {
            if !self.folding.results.contains_key(&id) && missing.insert(id) {
                pending.extend(self.nodes[id].inputs.iter().map(|input| input.id));
            }
        }
        // The whole cost is charged before anything is computed, so that a refusal is quick.
        for &id in &missing {
            let node = &self.nodes[id];
            let cost = match node.kind {
                _ if self.folding.freed.contains(&id) => 0,
                Kind::Reduce(_) => node.inputs[0].count(),
                Kind::Product(_) => node.value.count().saturating_mul(node.inputs[0].size().slices()),
                Kind::Constant(_) => 0,
                _ if node.kind.has_cpu_implementation(node.value.dtype) => node.value.count(),
                _ => 0,
            };
            self.charge_budget(cost).map_err(|error| self.with_origin(id, error))?;
        }
        self.compute_in_order(&missing)?;
        self.folded(value)
    }

    fn compute_in_order(&mut self, ids: &BTreeSet<usize>) -> Result<()> {
        let mut last_readers = HashMap::new();
        for &id in ids {
            for input in self.nodes[id].inputs.iter().filter(|input| input.count() > KEPT_ELEMENTS) {
                last_readers.insert(input.id, id);
            }
        }
        for &id in ids {
            let result = self.compute(id)?;
            self.folding.results.insert(id, result);
            for input in &self.nodes[id].inputs {
                let is_done = ids.contains(&input.id) && last_readers.get(&input.id) == Some(&id);
                if is_done && self.folding.freed.insert(input.id) {
                    self.folding.results.remove(&input.id);
                }
            }
        }
        Ok(())
    }

    /// Adds to an error the operator that a node came from, unless that is the current operator, which the caller adds.
    fn with_origin(&self, id: usize, error: Error) -> Error {
        let label = &self.nodes[id].origin.label;
        if *label == self.origin.label { error } else { error.within(label) }
    }

    /// [`Self::known`], for a short list.
    pub fn known_list(&mut self, value: Value) -> Result<Tensor> {
        if value.count() > MAX_LIST {
            bail!(TooLarge, "a list has {} entries, and the limit is {MAX_LIST}", value.count());
        }
        self.charge_budget(value.count())?;
        self.known(value)
    }

    /// [`Self::known_list`], as integers.
    pub fn known_ints(&mut self, value: Value) -> Result<Vec<i64>> {
        Ok(self.known_list(value)?.cast(DType::I64).as_i64().unwrap_or_default().to_vec())
    }

    /// [`Self::known`], as integers, of which there may be as many as in any tensor.
    pub fn known_indices(&mut self, value: Value) -> Result<Vec<i64>> {
        self.charge_budget(value.count())?;
        Ok(self.known(value)?.cast(DType::I64).as_i64().unwrap_or_default().to_vec())
    }

    fn folded(&self, value: Value) -> Result<Tensor> {
        let tensor = self.folding.results[&value.id].cast(computed_as(value.dtype));
        if let Kind::Upload(_) = self.nodes[value.id].kind { Ok(tensor) } else { tensor.reshaped(value.shape()) }
    }

    fn compute(&mut self, id: usize) -> Result<Tensor> {
        let node = &self.nodes[id];
        let inputs = node.inputs.iter().map(|&input| self.folded(input)).collect::<Result<Vec<_>>>()?;
        match &node.kind {
            Kind::Constant(tensor) => Ok(tensor.clone()),
            Kind::Upload(index) => {
                self.shape_inputs.insert(*index);
                let missing =
                    format!("the elements of {} decide a shape, so the shape alone gives no plan", node.origin.label);
                self.folding.inputs.get(index).cloned().ok_or(Error::InvalidInput(missing))
            }
            _ => cpu::compute(node, inputs, computed_as(node.value.dtype)).unwrap_or_else(|| {
                bail!(Unsupported, "a shape depends on {}, which only the GPU computes", node.origin.label)
            }),
        }
    }

    /// Turns the foldable values that the roots need into constants.
    pub fn fold_constants(&mut self, roots: &[Value]) -> Result<()> {
        let mut is_needed = vec![false; self.nodes.len()];
        roots.iter().for_each(|root| is_needed[root.id] = true);
        for id in (0..self.nodes.len()).rev() {
            let node = &self.nodes[id];
            if !is_needed[id] {
                continue;
            }
            // A broadcast stays a view: folded, it would be as large as the feature map.
            if node.foldable && !node.inputs.is_empty() && !node.repeats_input() {
                self.nodes[id].kind = Kind::Constant(self.unrounded(node.value)?);
                self.nodes[id].inputs.clear();
            }
            self.nodes[id].inputs.iter().for_each(|input| is_needed[input.id] = true);
        }
        Ok(())
    }
}
