//! A prediction as rows, which `../src/prediction.ts` reads.

use glownet::{Class, Mask, MaskKind, Object, Prediction};
use js_sys::{Array, Float32Array};
use wasm_bindgen::JsValue;

use crate::tools::row;

fn floats(numbers: &[f32]) -> JsValue {
    Float32Array::from(numbers).into()
}

fn class(class: &Class) -> Array {
    row([class.index.into(), (&class.label).into(), class.score.into()])
}

fn classes(list: &[Class]) -> JsValue {
    list.iter().map(class).collect::<Array>().into()
}

fn object(object: &Object) -> Array {
    row([
        row([object.index.into(), (&object.label).into(), object.score.into()]).into(),
        floats(&object.bounds),
        object.rotated.map(|own| floats(&[own.centre[0], own.centre[1], own.size[0], own.size[1], own.angle])).into(),
        floats(object.points.as_flattened()),
        floats(&object.visibility),
        floats(object.world_points.as_flattened()),
        object.handedness.as_ref().map(class).into(),
        object.gesture.as_ref().map(class).into(),
        classes(&object.blendshapes),
        object.matrix.map(|matrix| floats(&matrix)).into(),
        object.track.into(),
    ])
}

fn mask(mask: &Mask) -> Array {
    let kind = match mask.kind() {
        MaskKind::Foreground => "foreground",
        MaskKind::Classes => "classes",
        MaskKind::Objects => "objects",
        MaskKind::Depth => "depth",
        _ => "",
    };
    row([kind.into(), floats(mask.values())])
}

pub fn describe(prediction: &Prediction) -> Array {
    let [width, height] = prediction.size.map(JsValue::from);
    let objects: Array = prediction.objects.iter().map(object).collect();
    row([width, height, classes(&prediction.classes), objects.into(), prediction.mask.as_ref().map(mask).into()])
}
