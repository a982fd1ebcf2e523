//! An entry of the registry: a TFLite operator's name, and how it is translated to ONNX nodes.

use crate::base::error::Result;
use crate::graph::ValueId;
use crate::import::tflite::operation::Operation;
use crate::import::tflite::schema::CUSTOM_DOMAIN;

#[derive(Clone, Copy)]
pub(super) enum Translate {
    /// ONNX's operator of this name takes the same inputs.
    Same(&'static str),
    One(fn(&mut Operation) -> Result<ValueId>),
    Many(fn(&mut Operation) -> Result<Vec<ValueId>>),
    /// It assigns its output tensors itself, and may have none.
    WithEffects(fn(&mut Operation) -> Result<()>),
}

/// How an operator's results are treated if its outputs are quantised.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Results {
    Computed,
    /// They are copied from the inputs, and need no rounding if the inputs have the same quantisation.
    Moved,
    /// They are already the stored integers.
    Stored,
}

pub(in crate::import::tflite) struct Operator {
    pub(super) domain: &'static str,
    pub(super) name: &'static str,
    pub(super) translate: Translate,
    pub(super) results: Results,
}

pub(super) const fn same(name: &'static str, onnx: &'static str) -> Operator {
    Operator { domain: "", name, translate: Translate::Same(onnx), results: Results::Computed }
}

pub(super) const fn one(name: &'static str, translate: fn(&mut Operation) -> Result<ValueId>) -> Operator {
    Operator { translate: Translate::One(translate), ..same(name, "") }
}

pub(super) const fn many(name: &'static str, translate: fn(&mut Operation) -> Result<Vec<ValueId>>) -> Operator {
    Operator { translate: Translate::Many(translate), ..same(name, "") }
}

pub(super) const fn with_effects(name: &'static str, translate: fn(&mut Operation) -> Result<()>) -> Operator {
    Operator { translate: Translate::WithEffects(translate), ..same(name, "") }
}

impl Operator {
    pub(super) const fn moving(self) -> Self {
        Self { results: Results::Moved, ..self }
    }

    pub(super) const fn storing(self) -> Self {
        Self { results: Results::Stored, ..self }
    }

    pub(super) const fn custom(self) -> Self {
        Self { domain: CUSTOM_DOMAIN, ..self }
    }
}
