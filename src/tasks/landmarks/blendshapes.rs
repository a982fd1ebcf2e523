//! A face's expressions, from some of its landmarks.

use crate::base::error::{Result, ensure};
use crate::base::tensor::Tensor;
use crate::runtime::model::Model;
use crate::tasks::results::Class;
use crate::tasks::shaders::TaskGraph;
use crate::tasks::step::{Context, Step, floats};

pub(super) const FILE: &str = "face_blendshapes.tflite";

/// The landmarks that the model takes: the outlines of the face, the eyes, the brows and the lips, the nose and the irises.
const POINTS: [u16; 146] = [
    0, 1, 4, 5, 6, 7, 8, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52, 53, 54, 55, 58, 61, 63, 65, 66, 67, 70, 78, 80,
    81, 82, 84, 87, 88, 91, 93, 95, 103, 105, 107, 109, 127, 132, 133, 136, 144, 145, 146, 148, 149, 150, 152, 153,
    154, 155, 157, 158, 159, 160, 161, 162, 163, 168, 172, 173, 176, 178, 181, 185, 191, 195, 197, 234, 246, 249, 251,
    263, 267, 269, 270, 276, 282, 283, 284, 285, 288, 291, 293, 295, 296, 297, 300, 308, 310, 311, 312, 314, 317, 318,
    321, 323, 324, 332, 334, 336, 338, 356, 361, 362, 365, 373, 374, 375, 377, 378, 379, 380, 381, 382, 384, 385, 386,
    387, 388, 389, 390, 397, 398, 400, 402, 405, 409, 415, 454, 466, 468, 469, 470, 471, 472, 473, 474, 475, 476, 477,
];

/// The model's outputs, in order. They are named as in Apple's ARKit.
const NAMES: &str = "_neutral browDownLeft browDownRight browInnerUp browOuterUpLeft browOuterUpRight cheekPuff \
    cheekSquintLeft cheekSquintRight eyeBlinkLeft eyeBlinkRight eyeLookDownLeft eyeLookDownRight \
    eyeLookInLeft eyeLookInRight eyeLookOutLeft eyeLookOutRight eyeLookUpLeft eyeLookUpRight \
    eyeSquintLeft eyeSquintRight eyeWideLeft eyeWideRight jawForward jawLeft jawOpen jawRight \
    mouthClose mouthDimpleLeft mouthDimpleRight mouthFrownLeft mouthFrownRight mouthFunnel mouthLeft \
    mouthLowerDownLeft mouthLowerDownRight mouthPressLeft mouthPressRight mouthPucker mouthRight \
    mouthRollLower mouthRollUpper mouthShrugLower mouthShrugUpper mouthSmileLeft mouthSmileRight \
    mouthStretchLeft mouthStretchRight mouthUpperUpLeft mouthUpperUpRight noseSneerLeft noseSneerRight";

pub(super) struct Blendshapes(Step);

impl Blendshapes {
    pub fn new(context: &Context, model: &Model) -> Result<Self> {
        let (graph, outputs) = TaskGraph::after(model)?;
        // Its inputs are pixels, which 16 bits would round too coarsely.
        context.in_32_bits().step(&graph.build(&outputs)?, None).map(Self)
    }

    pub async fn of(&mut self, points: &[[f32; 3]]) -> Result<Vec<Class>> {
        let chosen = POINTS.iter().filter_map(|&index| points.get(usize::from(index)));
        let pairs: Vec<f32> = chosen.flat_map(|&[x, y, _]| [x, y]).collect();
        ensure!(pairs.len() == 2 * POINTS.len(), "blendshapes need a landmark model that finds the irises");
        let scores = self.0.run(&[Tensor::from_f32(&[1, POINTS.len(), 2], pairs)?]).await?;
        let class = |(index, (label, &score)): (usize, (&str, &f32))| Class { index, label: label.into(), score };
        Ok(NAMES.split(' ').zip(floats(&scores)).enumerate().map(class).collect())
    }
}
