//! A tensor's type, its quantisation and its elements.

use super::schema::{self, File};
use super::sparse;
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, Encoding, Tensor, element_count};
use crate::graph::{Dim, Port};
use crate::picture::Quantisation;

const COMPLEX64: u8 = 8;

/// The `DType` for one of LiteRT's type codes, and the encoding of its constants if they are kept as the file has them.
pub(super) fn element_type(code: u8) -> Result<(DType, Option<Encoding>)> {
    let narrow = |encoding: Encoding| Ok((encoding.dtype(), Some(encoding)));
    let name = match code {
        0 => return Ok((DType::F32, None)),
        1 => return narrow(Encoding::F16),
        2 => return narrow(Encoding::I32),
        3 => return narrow(Encoding::U8),
        4 => return Ok((DType::I64, None)),
        6 => return narrow(Encoding::Bool),
        7 => return narrow(Encoding::I16),
        9 => return narrow(Encoding::I8),
        10 => return Ok((DType::F64, None)),
        12 => return Ok((DType::U64, None)),
        15 => return Ok((DType::U32, None)),
        16 => return narrow(Encoding::U16),
        17 => return narrow(Encoding::I4),
        18 => return narrow(Encoding::Bf16),
        20 => return narrow(Encoding::U4),
        5 => "string",
        COMPLEX64 => bail!(Unsupported, "a complex tensor cannot be an input, an output or a variable"),
        11 => "complex128",
        13 | 14 => "resource and variant",
        19 => "2-bit",
        21 | 22 => "8-bit float",
        _ => bail!(InvalidModel, "{code} is not an element type"),
    };
    bail!(Unsupported, "{name} tensors are not supported")
}

impl schema::Tensor<'_> {
    pub fn dtype(&self) -> Result<DType> {
        Ok(element_type(self.kind)?.0)
    }

    /// Whether a shader holds its elements with the bits that they have in the file.
    pub fn keeps_its_bits(&self) -> bool {
        use Encoding::{I8, I16, I32, U8, U16};
        matches!(element_type(self.kind), Ok((DType::F32 | DType::U32, None) | (_, Some(I8 | I16 | I32 | U8 | U16))))
    }

    /// ONNX's number for its type, if that has 4 bits.
    pub fn four_bit_type(&self) -> Option<i64> {
        match element_type(self.kind) {
            Ok((_, Some(Encoding::U4))) => Some(21),
            Ok((_, Some(Encoding::I4))) => Some(22),
            _ => None,
        }
    }

    pub fn is_complex(&self) -> bool {
        self.kind == COMPLEX64
    }

    /// Old converters leave scales of 0 on plain integers.
    fn has_scales(&self) -> bool {
        self.quant_params.details.is_some() || self.quant_params.scales.iter().any(|&scale| scale != 0.0)
    }

    /// Whether operators work on the real numbers that it stands for. Old converters leave scales on floats too.
    pub fn is_quantised(&self) -> bool {
        matches!(self.dtype(), Ok(DType::I8 | DType::U8 | DType::I16 | DType::U16)) && self.has_scales()
    }

    /// Whether it is int32 with a scale. Only QUANTIZE and DEQUANTIZE apply that scale.
    pub fn is_scaled_int32(&self) -> bool {
        self.dtype() == Ok(DType::I32) && self.has_scales()
    }

    /// Its scale and zero point, if it has just one of each.
    pub fn quantisation(&self) -> Option<Quantisation> {
        match self.quant_params.scales[..] {
            [scale] if (self.is_quantised() || self.is_scaled_int32()) && scale.is_finite() => Some(Quantisation {
                scale,
                zero_point: self.quant_params.zero_points.first().map_or(0, |&zero| zero as i32),
            }),
            _ => None,
        }
    }

    /// The scales and the zero points of a tensor that is quantised as a whole or along one axis.
    pub fn scales_and_zeros(&self) -> Result<[Tensor; 2]> {
        let schema::QuantParams { scales, zero_points, details, .. } = &self.quant_params;
        if details.is_some() {
            bail!(Unsupported, "quantisation along several axes, or of a custom kind, is not supported");
        }
        ensure!(scales.iter().all(|scale| scale.is_finite() && *scale >= 0.0), "a scale is negative or not finite");
        let (count, given) = (scales.len(), zero_points.len());
        ensure!(given <= 1 || given == count, "there are {count} scales, but {given} zero points");
        let zero = |index: usize| zero_points.get(index.min(given.saturating_sub(1))).map_or(0.0, |&zero| zero as f64);
        let zeros = Tensor::from_fn(self.dtype()?, &[count], zero)?;
        let fits = zeros.values().enumerate().all(|(index, stored)| stored == zero(index));
        ensure!(fits, "a zero point is outside the range of {}", zeros.dtype());
        Ok([Tensor::from_f32(&[count], scales.clone())?, zeros])
    }

    pub fn extents(&self) -> Result<Vec<usize>> {
        ensure!(self.shape.iter().all(|&extent| extent >= 0), "shape {:?} has a negative extent", self.shape);
        let extents: Vec<usize> = self.shape.iter().map(|&extent| extent as usize).collect();
        element_count(&extents)?;
        Ok(extents)
    }

    /// In older files, an empty shape can mean a scalar or an unknown rank. For an output it is taken as unknown.
    pub fn port(&self, is_input: bool) -> Port {
        let declared = if self.signature.is_empty() { &self.shape } else { &self.signature };
        let dim = |&extent: &i64| usize::try_from(extent).map_or(Dim::Free(String::new()), Dim::Fixed);
        let shape = (is_input || self.has_rank || !declared.is_empty()).then(|| declared.iter().map(dim).collect());
        Port { quantisation: self.quantisation(), ..Port::new(self.name.clone(), self.dtype().ok(), shape) }
    }

    /// The elements of a complex constant, with one more axis for their two parts.
    pub fn complex_constant(&self, file: &File) -> Result<Tensor> {
        let (data, shape) = (file.data(self)?, [self.extents()?, vec![2]].concat());
        ensure!(
            data.len() as u64 == 4 * element_count(&shape)? as u64,
            "a complex tensor is read before it is computed"
        );
        file.budget.charge(data.len() as u64)?;
        Tensor::from_bytes(DType::F32, &shape, data)
    }

    /// Its elements, if it is a constant.
    pub fn constant(&self, file: &File) -> Result<Option<Tensor>> {
        let (data, shape) = (file.data(self)?, self.extents()?);
        let count = element_count(&shape)?;
        if data.is_empty() && count > 0 && !self.sparsity.is_present() {
            return Ok(None);
        }
        let (dtype, encoding) = element_type(self.kind)?;
        let bits = encoding.map_or(8 * dtype.size(), Encoding::bits);
        let size = (count as u64 * bits as u64).div_ceil(8);
        file.budget.charge(size)?;
        let bytes = if self.sparsity.is_present() {
            if bits < 8 {
                bail!(Unsupported, "sparse tensors of 4 bits are not supported");
            }
            sparse::densify(self.sparsity, &shape, data, bits / 8, file.budget)?
        } else {
            ensure!(data.len() as u64 >= size, "{dtype} {shape:?} takes {size} bytes, but it has {}", data.len());
            data[..size as usize].to_vec()
        };
        match encoding {
            Some(encoding) => Ok(Some(Tensor::narrow(encoding, &shape, bytes))),
            None => Tensor::from_bytes(dtype, &shape, &bytes).map(Some),
        }
    }
}
