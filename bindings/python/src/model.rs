//! A model, which belongs to no device.

use std::collections::BTreeMap;
use std::path::PathBuf;

use glownet::{Dim, Port};
use pyo3::prelude::*;

use crate::error::Result;

#[pyclass(frozen)]
pub struct Model(pub glownet::Model);

#[derive(IntoPyObject)]
enum Extent {
    Fixed(usize),
    Free(Option<String>),
}

#[derive(IntoPyObject)]
struct PortFields {
    name: String,
    dtype: Option<String>,
    shape: Option<Vec<Extent>>,
    quantisation: Option<(f32, i32)>,
    signature_name: Option<String>,
}

#[derive(IntoPyObject)]
struct MetadataFields {
    producer_name: String,
    graph_name: String,
    graph_description: String,
    domain: String,
    description: String,
    version: i64,
    custom_metadata_map: BTreeMap<String, String>,
}

fn describe(port: &Port) -> PortFields {
    let extent = |dim: &Dim| match dim {
        Dim::Fixed(extent) => Extent::Fixed(*extent),
        Dim::Free(name) if !name.is_empty() => Extent::Free(Some(name.clone())),
        _ => Extent::Free(None),
    };
    PortFields {
        name: port.name.clone(),
        dtype: port.dtype.map(|dtype| dtype.to_string()),
        shape: port.shape.as_ref().map(|dims| dims.iter().map(extent).collect()),
        quantisation: port.quantisation.map(|grid| (grid.scale, grid.zero_point)),
        signature_name: port.signature_name.clone(),
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> Result<Self> {
        Ok(Self(py.detach(|| glownet::Model::open(path))?))
    }

    #[staticmethod]
    fn from_bytes(py: Python, file: &[u8]) -> Result<Self> {
        Ok(Self(py.detach(|| glownet::Model::from_bytes(file))?))
    }

    fn adapted(&self, shapes: Vec<(String, Vec<usize>)>, kept: Vec<String>) -> Result<Self> {
        let shapes: Vec<_> = shapes.iter().map(|(name, shape)| (&name[..], &shape[..])).collect();
        Ok(Self(self.0.resized(&shapes)?.keeping(&Vec::from_iter(kept.iter().map(String::as_str)))?))
    }

    fn inputs(&self) -> Vec<PortFields> {
        self.0.info().inputs.iter().map(describe).collect()
    }

    fn outputs(&self) -> Vec<PortFields> {
        self.0.info().outputs.iter().map(describe).collect()
    }

    fn operators(&self) -> BTreeMap<String, usize> {
        self.0.info().operators.clone()
    }

    fn metadata(&self) -> MetadataFields {
        let metadata = self.0.metadata().clone();
        MetadataFields {
            producer_name: metadata.producer,
            graph_name: metadata.graph_name,
            graph_description: metadata.graph_description,
            domain: metadata.domain,
            description: metadata.description,
            version: metadata.version,
            custom_metadata_map: metadata.properties,
        }
    }
}
