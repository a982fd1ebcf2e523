//! Java's `Prediction`, and the classes of its parts.

use glownet::{Class, Crop, Mask, Object, Prediction};
use jni::objects::{JFloatArray, JObject, JObjectArray};
use jni::strings::JNIStr;
use jni::{Env, jni_sig, jni_str};

use crate::call::{Result, int};
use crate::enums::MASK_KIND;
use crate::tensors::{float_array, object_array};

const CATEGORY: &JNIStr = jni_str!("glownet/Prediction$Category");
const DETECTION: &JNIStr = jni_str!("glownet/Prediction$Detection");

/// The object that `make` gives, or null for `None`.
fn or_null<'a, T, O: Default>(
    env: &mut Env<'a>,
    value: Option<T>,
    make: impl FnOnce(&mut Env<'a>, T) -> Result<O>,
) -> Result<O> {
    value.map_or_else(|| Ok(O::default()), |value| make(env, value))
}

fn category<'a>(env: &mut Env<'a>, class: &Class) -> Result<JObject<'a>> {
    let label = env.new_string(&class.label)?;
    let arguments = [int(class.index).into(), (&label).into(), class.score.into()];
    Ok(env.new_object(CATEGORY, jni_sig!("(ILjava/lang/String;F)V"), &arguments)?)
}

fn categories<'a>(env: &mut Env<'a>, classes: &[Class]) -> Result<JObjectArray<'a>> {
    object_array(env, CATEGORY, classes, category)
}

fn rectangle<'a>(env: &mut Env<'a>, Crop { centre, size, angle, .. }: Crop) -> Result<JFloatArray<'a>> {
    float_array(env, &[centre[0], centre[1], size[0], size[1], angle])
}

fn detection<'a>(env: &mut Env<'a>, object: &Object) -> Result<JObject<'a>> {
    let label = env.new_string(&object.label)?;
    let bounds = float_array(env, &object.bounds)?;
    let rotated = or_null(env, object.rotated, rectangle)?;
    // Points cross as one array, which Java cuts up. A face would otherwise take a thousand calls of JNI.
    let points = float_array(env, object.points.as_flattened())?;
    let visibility = float_array(env, &object.visibility)?;
    let world_points = float_array(env, object.world_points.as_flattened())?;
    let handedness = or_null(env, object.handedness.as_ref(), category)?;
    let gesture = or_null(env, object.gesture.as_ref(), category)?;
    let blendshapes = categories(env, &object.blendshapes)?;
    let matrix = or_null(env, object.matrix, |env, matrix| float_array(env, &matrix))?;
    let arguments = [
        int(object.index).into(),
        (&label).into(),
        object.score.into(),
        (&bounds).into(),
        (&rotated).into(),
        (&points).into(),
        (&visibility).into(),
        (&world_points).into(),
        (&handedness).into(),
        (&gesture).into(),
        (&blendshapes).into(),
        (&matrix).into(),
        object.track.unwrap_or(0).cast_signed().into(),
    ];
    let signature = jni_sig!(
        "(ILjava/lang/String;F[F[F[F[F[FLglownet/Prediction$Category;Lglownet/Prediction$Category;\
         [Lglownet/Prediction$Category;[FI)V"
    );
    Ok(env.new_object(DETECTION, signature, &arguments)?)
}

fn mask<'a>(env: &mut Env<'a>, mask: &Mask) -> Result<JObject<'a>> {
    let (kind, values) = (env.new_string(MASK_KIND.name(mask.kind())?)?, float_array(env, mask.values())?);
    let arguments = [(&kind).into(), (&values).into()];
    Ok(env.new_object(jni_str!("glownet/Prediction$Mask"), jni_sig!("(Ljava/lang/String;[F)V"), &arguments)?)
}

pub fn new_prediction<'a>(env: &mut Env<'a>, prediction: &Prediction) -> Result<JObject<'a>> {
    let [width, height] = prediction.size.map(u32::cast_signed);
    let classes = categories(env, &prediction.classes)?;
    let objects = object_array(env, DETECTION, &prediction.objects, detection)?;
    let mask = or_null(env, prediction.mask.as_ref(), mask)?;
    let arguments = [width.into(), height.into(), (&classes).into(), (&objects).into(), (&mask).into()];
    let signature =
        jni_sig!("(II[Lglownet/Prediction$Category;[Lglownet/Prediction$Detection;Lglownet/Prediction$Mask;)V");
    Ok(env.new_object(jni_str!("glownet/Prediction"), signature, &arguments)?)
}
