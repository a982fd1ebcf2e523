//! Loading a model as a network, and its inputs and outputs.

use glownet::{Backend, Cache, Encoding, Model, Options, Port};
use glownet_bindings::{HostNetwork, extents, quantisation};
use jni::objects::{JByteArray, JClass, JIntArray, JObject, JObjectArray, JString};
use jni::{Env, EnvUnowned, jni_sig, jni_str};

use crate::call::{Result, call};
use crate::enums::{DTYPE, PRECISION};
use crate::fields::{self, Fields};
use crate::handle::{Handle, Holds};
use crate::{encoding, tensors};

pub fn options(fields: &mut Fields) -> Result<Options> {
    let mut options = Options::default();
    options.backend = fields.boolean("fragmentShaders")?.then_some(Backend::Fragment);
    options.precision = fields.constant("precision", &PRECISION)?.unwrap_or(options.precision);
    options.cache = fields.text("cacheFolder")?.map(Cache::folder);
    Ok(options)
}

/// The model at the shapes that the options give for its inputs, and with the tensors that they keep.
fn adapted(fields: &mut Fields, model: &Model) -> Result<Model> {
    let inputs =
        fields.each("inputShapes", "Glownet$InputShape", |input| Ok((input.text("name")?, tensors::shape(input)?)))?;
    let inputs: Vec<_> = inputs.iter().map(|(name, shape)| (name.as_deref().unwrap_or_default(), &shape[..])).collect();
    let kept = fields.texts("keptTensors")?.unwrap_or_default();
    Ok(model.resized(&inputs)?.keeping(&Vec::from_iter(kept.iter().map(String::as_str)))?)
}

fn port<'a>(env: &mut Env<'a>, port: &Port) -> Result<JObject<'a>> {
    let shape = match extents(port) {
        Some(extents) => {
            let extents: Vec<i32> = extents.iter().map(|&extent| extent.try_into().unwrap_or(i32::MAX)).collect();
            tensors::int_array(env, &extents)?
        }
        None => JIntArray::default(),
    };
    let name = env.new_string(&port.name)?;
    let dtype = tensors::optional_string(env, port.dtype.map(|dtype| DTYPE.name(dtype)).transpose()?)?;
    let quantisation = quantisation(port);
    let encoding = encoding::numbers(env, port.input_encoding(Encoding::AUTO))?;
    let arguments = [
        (&name).into(),
        (&dtype).into(),
        (&shape).into(),
        quantisation.scale.into(),
        quantisation.zero_point.into(),
        (&encoding).into(),
    ];
    Ok(env.new_object(
        jni_str!("glownet/Port"),
        jni_sig!("(Ljava/lang/String;Ljava/lang/String;[IFI[F)V"),
        &arguments,
    )?)
}

/// `settings` is a `Glownet.Options`.
fn new_network(env: &Env, device: &Handle, model: &Model, settings: &JObject) -> Result<i64> {
    let model = fields::read(env, settings, |fields| adapted(fields, model))?;
    let network = HostNetwork::new(&device.device, &model, fields::read(env, settings, options)?)?;
    Ok(device.derive(Holds::Network(Box::new(network))))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_newNetwork(
    env: EnvUnowned,
    _: JClass,
    device: i64,
    file: JByteArray,
    settings: JObject,
) -> i64 {
    call(env, |env| {
        let device = unsafe { Handle::current(device) }?;
        let model = Model::from_bytes(&env.convert_byte_array(&file)?)?;
        new_network(env, device, &model, &settings)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_openNetwork(
    env: EnvUnowned,
    _: JClass,
    device: i64,
    path: JString,
    settings: JObject,
) -> i64 {
    call(env, |env| {
        let device = unsafe { Handle::current(device) }?;
        let model = Model::open(path.try_to_string(env)?)?;
        new_network(env, device, &model, &settings)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_ports<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
    outputs: bool,
) -> JObjectArray<'a> {
    call(env, |env| {
        let info = unsafe { Handle::at(handle) }.network()?.info();
        tensors::object_array(env, jni_str!("glownet/Port"), if outputs { &info.outputs } else { &info.inputs }, port)
    })
}
