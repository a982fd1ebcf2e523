//! MediaPipe's detectors of faces, palms and bodies. Their files do not hold their anchors, but their outputs' shapes tell them
//! apart.

use super::head::{Found, Inspection, Setup};
use crate::base::error::Result;
use crate::picture::Resize;
use crate::tasks::geometry::{around, sigmoid};
use crate::tasks::options::Task;
use crate::tasks::results::Object;
use crate::tasks::shaders::TaskGraph;
use crate::tasks::step::floats;
use crate::tasks::suppression;

struct Detector {
    label: &'static str,
    keypoints: usize,
    /// The cells along each side of a square grid, and the anchors at each cell's centre.
    grids: &'static [(usize, usize)],
    max_overlap: f32,
}

const DETECTORS: [Detector; 4] = [
    Detector { label: "face", keypoints: 6, grids: &[(16, 2), (8, 6)], max_overlap: 0.3 },
    Detector { label: "face", keypoints: 6, grids: &[(48, 1)], max_overlap: 0.3 },
    Detector { label: "palm", keypoints: 7, grids: &[(24, 2), (12, 6)], max_overlap: 0.3 },
    Detector { label: "person", keypoints: 4, grids: &[(28, 2), (14, 2), (7, 6)], max_overlap: 0.5 },
];

impl Detector {
    /// In fractions of the input.
    fn anchors(&self) -> Vec<[f32; 2]> {
        let mut anchors = Vec::new();
        for &(side, repeats) in self.grids {
            for cell in (0..side * side * repeats).map(|anchor| anchor / repeats) {
                anchors.push([cell % side, cell / side].map(|index| (index as f32 + 0.5) / side as f32));
            }
        }
        anchors
    }

    /// A box as its centre and size, and then its keypoints.
    fn columns(&self) -> usize {
        4 + 2 * self.keypoints
    }
}

pub(super) fn recognise(model: &Inspection) -> Result<Option<Setup>> {
    let has_shapes = |detector: &&Detector| {
        let anchors = detector.anchors().len();
        model.shapes == [[1, anchors, detector.columns()], [1, anchors, 1]]
    };
    let Some(detector) = DETECTORS.iter().find(has_shapes) else { return Ok(None) };
    let (anchors, least, most) = (detector.anchors(), model.options.min_object_score(), model.options.max_boxes());

    let (mut graph, outputs) = TaskGraph::after(model.model)?;
    let joined = graph.joined(&[outputs[1], outputs[0]])?;
    let setup = Setup::new(Task::Detect, graph.build(&[joined])?, move |outputs, [width, height]| {
        let (logits, rows) = floats(&outputs[0]).split_at(anchors.len());
        let mut candidates = Vec::new();
        for ((anchor, &logit), row) in anchors.iter().zip(logits).zip(rows.chunks(detector.columns())) {
            let (score, pairs) = (sigmoid(logit), row.as_chunks::<2>().0);
            let point = |&[x, y]: &[f32; 2]| [anchor[0] * width + x, anchor[1] * height + y];
            if score >= least && pairs[1].iter().all(|&side| side > 0.0) {
                let points = pairs[2..].iter().map(point).map(|[x, y]| [x, y, 0.0]).collect();
                candidates.push(Object {
                    score,
                    bounds: around(point(&pairs[0]), pairs[1]),
                    points,
                    ..Object::default()
                });
            }
        }
        Ok(Found::objects(suppression::blended(&candidates, detector.max_overlap, most)))
    });
    Ok(Some(Setup { resize: Resize::Square, label: Some(detector.label), ..setup }))
}
