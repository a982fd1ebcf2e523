//! Goes through a subgraph's operators, and keeps track of the graph value that each tensor has become.

use std::collections::HashMap;

use super::dilation::{self, Dilations};
use super::schema::{self, Details, File, Subgraph};
use super::variables::{VariableId, VariableKey, Variables};
use crate::base::error::{Error, Result, abridged, ensure};
use crate::base::tensor::{DType, Tensor};
use crate::graph::{Attribute, Graph, IsSupported, NamedTensor, Node, ValueId, check_nesting, check_node_count};

/// Nodes are named after their output tensor, whose name is shortened to this length.
const NAME_BYTES: usize = 200;
/// What each node costs from the memory budget. One operator can become any number of nodes.
const NODE_BYTES: u64 = 512;

/// Adds the nodes for one operator. The reader is handed this function, because the operators import the reader.
type TranslateOperator<'f> = fn(&mut Reader<'_, 'f>, &'f schema::Operator<'f>) -> Result<()>;

/// The real part and the imaginary one.
pub(super) type ComplexParts = [ValueId; 2];

/// What a model and the subgraphs inside it have in common.
pub(super) struct Shared<'f> {
    pub graph: Graph,
    /// For an NHWC value, the NCHW value that it was transposed from.
    pub planar: HashMap<ValueId, ValueId>,
    pub variables: Variables<'f>,
    operators: usize,
    pub is_user_operator: IsSupported<'f>,
    translate: TranslateOperator<'f>,
}

impl<'f> Shared<'f> {
    pub fn new(is_user_operator: IsSupported<'f>, translate: TranslateOperator<'f>) -> Self {
        let (graph, variables) = (Graph::default(), Variables::default());
        Self { graph, planar: HashMap::new(), variables, operators: 0, is_user_operator, translate }
    }
}

/// A tensor's value in the graph. The two forms differ only if the tensor is quantised.
#[derive(Clone, Copy)]
pub(super) enum TensorValue {
    /// In the type that the file declares.
    Stored(ValueId),
    /// Dequantised to floats.
    Real(ValueId),
}

/// The forms of a tensor that have been needed so far.
#[derive(Clone, Copy, Default)]
struct Forms {
    stored: Option<ValueId>,
    real: Option<ValueId>,
}

pub(super) struct Reader<'r, 'f> {
    pub file: &'f File<'f>,
    pub subgraph: &'f Subgraph<'f>,
    pub subgraph_index: usize,
    pub shared: &'r mut Shared<'f>,
    pub dilations: Dilations,
    /// The complex tensors, which have no [`Forms`].
    pub complex: HashMap<usize, ComplexParts>,
    /// The name of the nodes that are being added.
    name: String,
    forms: HashMap<usize, Forms>,
    depth: usize,
}

impl<'r, 'f> Reader<'r, 'f> {
    pub fn new(file: &'f File, subgraph_index: usize, shared: &'r mut Shared<'f>, depth: usize) -> Self {
        Self {
            file,
            subgraph: &file.subgraphs[subgraph_index],
            subgraph_index,
            shared,
            dilations: Dilations::new(),
            complex: HashMap::new(),
            name: String::new(),
            forms: HashMap::new(),
            depth,
        }
    }

    pub fn read_operators(&mut self) -> Result<()> {
        self.dilations = dilation::find(self.file, self.subgraph)?;
        let variables = self.load_variable_tensors();
        for source in &self.subgraph.operators {
            self.shared.operators += 1;
            check_node_count(self.shared.operators, "nodes")?;
            let code = &self.file.codes[source.code];
            let name = source.outputs.first().map_or("", |&tensor| &self.subgraph.tensors[tensor].name);
            let name = abridged(name, NAME_BYTES);
            self.name = name.to_string();
            let translated = (self.shared.translate)(self, source);
            translated.map_err(|error| error.within(format_args!("{} {name:?}", code.name.escape_debug())))?;
        }
        for (tensor, id) in variables {
            let value = self.stored(tensor)?;
            self.shared.variables.contents.insert(id, value);
        }
        Ok(())
    }

    /// Gives this subgraph's variable tensors their values, and lists them.
    fn load_variable_tensors(&mut self) -> Vec<(usize, VariableId)> {
        let mut loaded = Vec::new();
        for tensor in self.subgraph.variables(|_| true) {
            let variables = &self.shared.variables;
            if let Some(&id) = variables.ids.get(&VariableKey::Tensor { subgraph: self.subgraph_index, tensor })
                && let Some(&value) = variables.contents.get(&id)
            {
                self.set(tensor, TensorValue::Stored(value));
                loaded.push((tensor, id));
            }
        }
        loaded
    }

    /// Inlines another subgraph, and returns its outputs. Inputs and outputs are as stored, without dequantisation.
    pub fn inline(&mut self, index: usize, inputs: &[ValueId]) -> Result<Vec<ValueId>> {
        check_nesting(self.depth + 1)?;
        let subgraph = &self.file.subgraphs[index];
        let (wanted, given) = (subgraph.inputs.len(), inputs.len());
        ensure!(wanted == given, "its subgraph takes {wanted} inputs, but it has {given}");
        self.file.budget.charge(64 * (given + subgraph.outputs.len()) as u64)?;
        let mut inner = Reader::new(self.file, index, self.shared, self.depth + 1);
        subgraph.inputs.iter().zip(inputs).for_each(|(&tensor, &value)| inner.set(tensor, TensorValue::Stored(value)));
        inner.read_operators()?;
        subgraph.outputs.iter().map(|&tensor| inner.stored(tensor)).collect()
    }

    pub fn set(&mut self, tensor: usize, value: TensorValue) {
        let forms = match value {
            TensorValue::Real(value) if self.subgraph.tensors[tensor].is_quantised() => {
                Forms { stored: None, real: Some(value) }
            }
            TensorValue::Real(value) | TensorValue::Stored(value) => Forms { stored: Some(value), real: None },
        };
        self.forms.insert(tensor, forms);
    }

    pub fn unset(&mut self, tensor: usize) {
        self.forms.remove(&tensor);
    }

    fn about(&self, tensor: usize) -> impl Fn(Error) -> Error + use<'f> {
        let name = &self.subgraph.tensors[tensor].name;
        move |error| error.within(format_args!("tensor {:?}", abridged(name, NAME_BYTES)))
    }

    /// A tensor's elements, if it is a constant in the file.
    pub fn constant(&self, tensor: usize) -> Result<Option<Tensor>> {
        self.subgraph.tensors[tensor].constant(self.file).map_err(self.about(tensor))
    }

    /// A tensor in the type that the file declares, quantising it if need be.
    pub fn stored(&mut self, tensor: usize) -> Result<ValueId> {
        let value = match self.forms.get(&tensor).copied().unwrap_or_default() {
            Forms { stored: Some(value), .. } => return Ok(value),
            Forms { real: Some(real), .. } => self.convert("QuantizeLinear", real, tensor)?,
            _ => {
                let missing = || self.about(tensor)(Error::InvalidModel("it is read before it is computed".into()));
                let constant = self.constant(tensor)?.ok_or_else(missing)?;
                self.shared.graph.add_constant(constant)
            }
        };
        self.forms.entry(tensor).or_default().stored = Some(value);
        Ok(value)
    }

    /// The tensors that have a value by now. One inside a split dilated convolution is left out, since its value is not
    /// what the file means by it.
    pub fn named_tensors(&mut self) -> Vec<NamedTensor> {
        let mut named = Vec::new();
        for (index, tensor) in self.subgraph.tensors.iter().enumerate() {
            let has_value = self.forms.contains_key(&index) && !self.dilations.contains_key(&index);
            if has_value && let Ok(value) = self.stored(index) {
                let real = self.forms.get(&index).and_then(|forms| forms.real);
                named.push(NamedTensor { name: tensor.name.clone(), value, quantisation: tensor.quantisation(), real });
            }
        }
        named
    }

    /// A tensor's real values, dequantising it if need be.
    pub fn real(&mut self, tensor: usize) -> Result<ValueId> {
        if let Some(real) = self.forms.get(&tensor).and_then(|forms| forms.real) {
            return Ok(real);
        }
        let stored = self.stored(tensor)?;
        let is_quantised = self.subgraph.tensors[tensor].is_quantised();
        let real = if is_quantised { self.convert("DequantizeLinear", stored, tensor)? } else { stored };
        self.forms.entry(tensor).or_default().real = Some(real);
        Ok(real)
    }

    /// Quantises a tensor, so that later readers get the rounded values.
    pub fn round(&mut self, tensor: usize) -> Result<()> {
        let stored = self.stored(tensor)?;
        self.set(tensor, TensorValue::Stored(stored));
        Ok(())
    }

    /// Rounds a value by quantising and dequantising it with a tensor's parameters.
    pub fn rounded_as(&mut self, value: ValueId, tensor: usize) -> Result<ValueId> {
        if !self.subgraph.tensors[tensor].is_quantised() {
            return Ok(value);
        }
        let stored = self.convert("QuantizeLinear", value, tensor)?;
        self.convert("DequantizeLinear", stored, tensor)
    }

    /// Adds a QuantizeLinear or a DequantizeLinear with a tensor's quantisation.
    pub fn convert(&mut self, operator: &str, value: ValueId, tensor: usize) -> Result<ValueId> {
        let source = &self.subgraph.tensors[tensor];
        self.file.budget.charge(12 * source.quant_params.scales.len() as u64)?;
        let (quant_params, mut attributes) = match &source.quant_params.details {
            Some(Details::Blocks(blocks)) => {
                let quant_params = blocks.read(self.file, self.subgraph, source).map_err(self.about(tensor))?;
                (
                    [quant_params.scales, quant_params.zeros],
                    vec![("axis", quant_params.axis.into()), ("block_size", quant_params.size.into())],
                )
            }
            _ => {
                let quant_params = source.scales_and_zeros().map_err(self.about(tensor))?;
                (quant_params, vec![("axis", i64::from(source.quant_params.axis).into())])
            }
        };
        if let Some(code) = source.four_bit_type().filter(|_| operator == "QuantizeLinear") {
            attributes.push(("output_dtype", code.into()));
        }
        let [scales, zeros] = quant_params.map(|tensor| self.shared.graph.add_constant(tensor));
        self.node(operator, &[value, scales, zeros], &attributes)
    }

    /// Adds one of ONNX's operators, or one that is written `domain.Name`.
    pub fn nodes(
        &mut self,
        operator: &str,
        inputs: &[Option<ValueId>],
        attributes: &[(&str, Attribute)],
        count: usize,
    ) -> Result<Vec<ValueId>> {
        self.file.budget.charge(NODE_BYTES + 16 * (inputs.len() + count) as u64 + 512 * attributes.len() as u64)?;
        let outputs: Vec<ValueId> = (0..count).map(|_| self.shared.graph.new_value()).collect();
        let (domain, operator) = operator.rsplit_once('.').unwrap_or(("", operator));
        self.shared.graph.nodes.push(Node {
            name: self.name.clone(),
            domain: domain.into(),
            operator: operator.into(),
            inputs: inputs.to_vec(),
            outputs: outputs.iter().copied().map(Some).collect(),
            attributes: attributes.iter().map(|(name, value)| (name.to_string(), value.clone())).collect(),
            bodies: Vec::new(),
        });
        Ok(outputs)
    }

    /// Like [`Self::nodes`], for an operator with one output and no omitted inputs.
    pub fn node(&mut self, operator: &str, inputs: &[ValueId], attributes: &[(&str, Attribute)]) -> Result<ValueId> {
        Ok(self.nodes(operator, &inputs.iter().copied().map(Some).collect::<Vec<_>>(), attributes, 1)?[0])
    }

    pub fn cast(&mut self, value: ValueId, dtype: DType) -> Result<ValueId> {
        let like = self.number(dtype, 0.0)?;
        self.node("CastLike", &[value, like], &[])
    }

    /// A constant of rank 0.
    pub fn number(&mut self, dtype: DType, number: f64) -> Result<ValueId> {
        Ok(self.shared.graph.add_constant(Tensor::from_fn(dtype, &[], |_| number)?))
    }

    pub fn list(&mut self, list: &[i64]) -> Result<ValueId> {
        self.file.budget.charge(8 * list.len() as u64)?;
        Ok(self.shared.graph.add_constant(Tensor::from_i64(&[list.len()], list.to_vec())?))
    }
}
