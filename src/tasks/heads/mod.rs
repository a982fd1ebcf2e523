//! Recognises what a model does, and decodes its outputs. Each kind of head has a file, and a line in [`HEADS`].

mod blaze;
mod candidates;
mod classes;
mod detr;
mod head;
mod maps;
mod ssd;
mod yolo;

pub(super) use candidates::is_full;
pub(super) use head::{Found, Head, Inspection, Setup};

use crate::base::error::{Result, bail};

/// Gives `None` for a model of another kind.
type Recognise = fn(&Inspection) -> Result<Option<Setup>>;

/// The first that recognises a model decodes it. The last two go by the shape of one output, so the others come before them.
const HEADS: [Recognise; 7] = [
    yolo::recognise,
    detr::recognise,
    ssd::with_suppression,
    ssd::with_anchors,
    blaze::recognise,
    classes::recognise,
    maps::recognise,
];

/// What transformers calls the outputs of a model without a head.
const FEATURES: [&str; 3] = ["last_hidden_state", "pooler_output", "image_embeds"];

pub(super) fn recognise(model: &Inspection) -> Result<Setup> {
    if let Some(port) = model.model.info().outputs.first().filter(|port| FEATURES.contains(&&port.name[..])) {
        bail!(
            Unsupported,
            "its output {:?} holds features, and no results; run it as a network to get them",
            port.name
        );
    }
    for recognise in HEADS {
        if let Some(setup) = recognise(model)? {
            return Ok(setup);
        }
    }
    bail!(
        Unsupported,
        "its outputs {:?} are not classes, a mask or a known detector's, and its file does not describe them; \
         run it as a network to get its tensors",
        model.shapes
    )
}
