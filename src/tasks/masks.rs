//! Takes a model's map back to the source's pixels, on the GPU.

use super::results::{Mask, MaskKind};
use super::shaders::{ShaderCall, TEXEL_ROW, TaskGraph, integer, texel_row};
use super::step::{Context, Step};
use crate::base::error::Result;
use crate::base::template::glsl;
use crate::picture::{Affine, Mapping};
use crate::runtime::network::{Input, Network};

/// A mask that is only drawn has no longer side than this. No model's own map has more detail.
const MAX_DRAWN_SIDE: u32 = 768;
/// The texels that place a map on the mask.
const PLACEMENT_TEXELS: usize = 2;

/// How a model's map becomes a mask. The map is an output of the shape `[1, channels, height, width]`.
#[derive(Debug, Clone, Copy)]
pub(super) struct MapOutput {
    pub index: usize,
    pub kind: MaskKind,
    pub channels: usize,
}

/// The maps that make one mask, which are still on the GPU.
pub(super) struct Maps<'a> {
    pub output: MapOutput,
    /// The networks that have them, each with the way in which its input lies on the source.
    pub networks: Vec<(&'a Network, Mapping)>,
    /// For a mask of objects, the rows that `glsl/tasks/object_mask.glsl` describes.
    pub objects: Vec<[f32; 4]>,
}

/// The size of a mask, and how many maps and objects its network has room for.
#[derive(Clone, Copy, Default, PartialEq)]
struct Capacity {
    size: [u32; 2],
    maps: usize,
}

pub(super) struct MaskMaker {
    context: Context,
    is_read: bool,
    max_objects: usize,
    step: Option<(Capacity, Step)>,
    /// Set while the network holds the mask of the latest picture.
    kind: Option<MaskKind>,
}

impl MaskMaker {
    pub fn new(context: &Context, is_read: bool, max_objects: usize) -> Self {
        Self { context: context.in_32_bits(), is_read, max_objects, step: None, kind: None }
    }

    /// The latest mask, as another network's input.
    pub fn latest(&self) -> Option<(MaskKind, Input<'_>)> {
        Some((self.kind?, Input::Output(&self.step.as_ref()?.1.network, 0)))
    }

    pub fn clear(&mut self) {
        self.kind = None;
    }

    /// Starts to make the mask, unless that would wait for the compiler. Returns whether it has.
    pub fn try_start(&mut self, maps: &Maps, source: [u32; 2]) -> Result<bool> {
        self.kind = None;
        let shrink = if self.is_read { 1 } else { source[0].max(source[1]).div_ceil(MAX_DRAWN_SIDE) };
        let size = source.map(|side| side.div_ceil(shrink));
        let fitting = self.step.take().filter(|(own, _)| own.size == size && own.maps >= maps.networks.len());
        let capacity = Capacity { size, maps: maps.networks.len() };
        let step = fitting.map_or_else(|| Ok((capacity, self.build(maps.output, capacity)?)), Ok::<_, crate::Error>)?;
        let length = PLACEMENT_TEXELS + self.max_objects * object_texels(maps.output);
        let (capacity, step) = self.step.insert(step);

        // The maps are joined by their maximum, so repeating them fills the spare inputs and changes nothing.
        let networks = || maps.networks.iter().cycle().take(capacity.maps);
        let rows = networks().map(|(_, mapping)| {
            let to_map = Affine::scaling(size.map(f64::from)).inverse().then(&mapping.to_picture.inverse());
            let [x, y] = to_map.origin.map(|coordinate| coordinate as f32);
            let count = maps.objects.len().checked_div(object_texels(maps.output)).unwrap_or(0);
            texel_row(&[&[to_map.matrix(), [x, y, count as f32, 0.0]], &maps.objects[..]].concat(), length)
        });
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let pairs = networks()
            .zip(&rows)
            .map(|((network, _), row)| [Input::Output(network, maps.output.index), Input::Tensor(row)]);
        let inputs: Vec<Input> = pairs.flatten().collect();
        if step.is_ready(&inputs)? {
            step.submit(&inputs)?;
            self.kind = Some(maps.output.kind);
        }
        Ok(self.kind.is_some())
    }

    /// `None` while the mask is on its way, and then the mask if it is read back.
    pub fn poll(&mut self) -> Result<Option<Option<Mask>>> {
        let (Some(kind), Some((_, step))) = (self.kind, &mut self.step) else { return Ok(Some(None)) };
        Ok(step.poll()?.map(|mut outputs| outputs.pop().map(|numbers| Mask { kind, numbers })))
    }

    fn build(&self, output: MapOutput, Capacity { size: [width, height], maps }: Capacity) -> Result<Step> {
        let mut graph = TaskGraph::default();
        let (template, iterations) = match output.kind {
            MaskKind::Objects => (glsl!("tasks/object_mask.glsl"), Some(self.max_objects * object_texels(output))),
            _ => (glsl!("tasks/mask.glsl"), None),
        };
        let uniforms = [("are_classes", integer(usize::from(output.kind == MaskKind::Classes)))];
        let mut masks = Vec::new();
        for index in 0..maps {
            let map = graph.input(&format!("map {index}"), &[1, output.channels, 0, 0]);
            let row = graph.input(&format!("placement {index}"), &TEXEL_ROW);
            masks.push(graph.shader(ShaderCall {
                template: template.clone(),
                inputs: &[("map", map), ("row", row)],
                uniforms: &uniforms,
                shape: Some(vec![1, 1, height as usize, width as usize]),
                iterations,
            }));
        }
        let mut mask = graph.node("Max", &masks);
        if output.kind == MaskKind::Foreground {
            let limits = [graph.number(0.0)?, graph.number(1.0)?];
            mask = graph.node("Clip", &[mask, limits[0], limits[1]]);
        }
        let outputs = [mask; 2];
        self.context.step(&graph.build(&outputs[..1 + usize::from(self.is_read)])?, Some(0))
    }
}

/// An object's box, and the weights of the map's channels.
fn object_texels(output: MapOutput) -> usize {
    if output.kind == MaskKind::Objects { 1 + output.channels.div_ceil(4) } else { 0 }
}
