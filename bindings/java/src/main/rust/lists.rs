//! Java's `Run`: the lists that say where a run's inputs come from and where its outputs go.

use glownet::Port;
use glownet_bindings::{HostNetwork, Run, Source};
use jni::Env;
use jni::objects::JObject;

use crate::call::{Result, invalid};
use crate::fields::{self, Fields};
use crate::handle::Handle;
use crate::{frames, images, tensors};

pub fn input_port<'a>(network: &'a HostNetwork, name: &str) -> Option<&'a Port> {
    network.info().inputs.iter().find(|port| port.name == name)
}

/// Reads a `Run.Input` for `port`. `reader` is the address of the network that is to run.
unsafe fn source<'a>(fields: &mut Fields, port: Option<&Port>, reader: i64) -> Result<Source<'a>> {
    if let Some(image) = fields.optional("image", "Glownet$Image", images::source)? {
        return Ok(Source::Image(Box::new(image)));
    }
    if let Some(frame) = fields.optional("frame", "FrameSource", frames::frame_source)? {
        return Ok(Source::Frame(Box::new(frame)));
    }
    if let Some(tensor) = fields.optional("tensor", "Glownet$Tensor", |fields| tensors::tensor(fields, port))? {
        return Ok(if fields.boolean("isPicture")? { Source::Picture(tensor) } else { Source::Tensor(tensor) });
    }
    let address = fields.object("network", "Handle", |handle| handle.long("address"))?;
    if address == reader {
        return Err(invalid("a network cannot feed itself in this way; carry the output instead"));
    }
    let other = unsafe { Handle::at(address) }.network()?;
    let output = other.info().output_index(&fields.text("output")?.unwrap_or_default())?;
    Ok(Source::Output(&other.network, output))
}

/// Reads a `Run.Lists`, and hands the run to `work`.
pub unsafe fn with_run<T>(
    env: &Env,
    address: i64,
    lists: &JObject,
    work: impl FnOnce(&mut HostNetwork, Run) -> glownet::Result<T>,
) -> Result<T> {
    let network = unsafe { Handle::current(address) }?.network()?;
    fields::read(env, lists, |lists| {
        let mut listed = network.listed_inputs();
        let sources = lists.each("inputs", "Run$Input", |input| {
            let name = input.text("name")?;
            let port = name.as_ref().map_or_else(|| listed.next(), |name| input_port(network, name));
            Ok((name.unwrap_or_default(), unsafe { source(input, port, address) }?))
        })?;
        drop(listed);
        let targets = lists.each("outputs", "Run$Output", |output| {
            let name = output.text("name")?.unwrap_or_default();
            Ok((name, output.optional("target", "Glownet$Image", images::target)?))
        })?;
        if lists.boolean("hasNames")? {
            let run = network.by_name(&sources, &targets)?;
            return Ok(work(network, run)?);
        }
        let sources: Vec<_> = sources.into_iter().map(|(_, source)| source).collect();
        let targets: Vec<_> = targets.into_iter().map(|(_, target)| target).collect();
        let run = network.in_order(&sources, &targets)?;
        Ok(work(network, run)?)
    })
}
