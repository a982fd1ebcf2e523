//! A predictor's results, in the form that C reads.

use std::ptr::null;

use glownet::{Class, Error, Mask, MaskKind, Object, Prediction, Result};

use crate::framing::GlownetCrop;
use crate::label::{GlownetLabel, LabelStorage};

/// One of a model's classes, with its score.
#[derive(Default)]
#[repr(C)]
pub struct GlownetClass {
    /// Its place among the model's classes.
    pub index: usize,
    /// Its name, or its index as text if it has none.
    pub label: GlownetLabel,
    /// How sure the model is, in 0..1.
    pub score: f32,
}

/// Something that a model has found in a picture. A list that the model does not give is null, with a count of 0.
#[repr(C)]
pub struct GlownetObject {
    /// The index of its class.
    pub index: usize,
    /// The name of its class. A hand's is `Left` or `Right`.
    pub label: GlownetLabel,
    /// How sure the model is that it is there, in 0..1.
    pub score: f32,
    /// Its box as left, top, right and bottom, within the picture.
    pub bounds: [f32; 4],
    /// Its own rectangle, from a model of oriented boxes, if `is_rotated` is set. `bounds` then encloses that.
    pub rotated: GlownetCrop,
    pub is_rotated: bool,
    /// Its keypoints or landmarks as x, y and z. A smaller z is nearer to the camera, in the units of x. It is 0 if the
    /// model does not tell. A point may lie outside the picture.
    pub points: *const [f32; 3],
    pub point_count: usize,
    /// For each point of a body, how likely it is to be seen, in 0..1.
    pub visibility: *const f32,
    pub visibility_count: usize,
    /// The points of a hand or a body in metres, around its middle or its hips.
    pub world_points: *const [f32; 3],
    pub world_point_count: usize,
    /// Which hand it is, if `has_handedness` is set.
    pub handedness: GlownetClass,
    pub has_handedness: bool,
    /// A hand's gesture, from a gesture bundle, if `has_gesture` is set.
    pub gesture: GlownetClass,
    pub has_gesture: bool,
    /// How strongly a face shows each expression.
    pub blendshapes: *const GlownetClass,
    pub blendshape_count: usize,
    /// The column-major matrix that places MediaPipe's canonical face before a camera, if `has_matrix` is set.
    pub matrix: [f32; 16],
    pub has_matrix: bool,
    /// In a video, a number from 1 up that stays with the object from frame to frame. In a photo it is 0.
    pub track: u32,
}

/// The values of a mask's `kind`: what its numbers mean.
#[repr(C)]
pub enum GlownetMaskKind {
    /// There is no mask.
    None = 0,
    /// How surely a pixel belongs to the foreground, in 0..1.
    Foreground,
    /// The index of a pixel's class, for `glownet_predictor_labels`.
    Classes,
    /// 0 for the background, and otherwise 1 more than an index into `objects`.
    Objects,
    /// Depth in the model's own unit. Most models give larger numbers for nearer things.
    Depth,
}

/// A number for each pixel of the source.
#[repr(C)]
pub struct GlownetMask {
    /// A `GlownetMaskKind`.
    pub kind: u32,
    /// The prediction's `width` times `height` numbers, row by row from the top, or null if there is no mask.
    pub values: *const f32,
}

/// The results for one picture. Positions are in the source's pixels, with (0, 0) at its top left corner. The struct,
/// and all that it points to, is valid until its predictor gives the next one or is freed.
#[repr(C)]
pub struct GlownetPrediction {
    /// The source's size.
    pub width: u32,
    pub height: u32,
    /// The classes of the whole picture, best first.
    pub classes: *const GlownetClass,
    pub class_count: usize,
    /// The objects, best first.
    pub objects: *const GlownetObject,
    pub object_count: usize,
    /// A model that has a mask for each object gives none if it finds no object.
    pub mask: GlownetMask,
}

/// A prediction with all the memory that its view points to.
pub(crate) struct HeldPrediction {
    pub(crate) view: GlownetPrediction,
    _storage: Storage,
    _objects: Vec<GlownetObject>,
    _prediction: Prediction,
}

#[derive(Default)]
struct Storage {
    labels: LabelStorage,
    class_lists: Vec<Vec<GlownetClass>>,
}

/// An empty slice has a dangling address, which C could mistake for a list.
pub(crate) fn start<T>(list: &[T]) -> *const T {
    if list.is_empty() { null() } else { list.as_ptr() }
}

fn mask(mask: &Mask) -> Result<GlownetMask> {
    let kind = match mask.kind() {
        MaskKind::Foreground => GlownetMaskKind::Foreground,
        MaskKind::Classes => GlownetMaskKind::Classes,
        MaskKind::Objects => GlownetMaskKind::Objects,
        MaskKind::Depth => GlownetMaskKind::Depth,
        other => return Err(Error::Unsupported(format!("the C interface has no kind of mask {other:?}"))),
    };
    Ok(GlownetMask { kind: kind as u32, values: start(mask.values()) })
}

impl Storage {
    fn class(&mut self, class: &Class) -> GlownetClass {
        GlownetClass { index: class.index, label: self.labels.add(&class.label), score: class.score }
    }

    fn classes(&mut self, classes: &[Class]) -> *const GlownetClass {
        let views: Vec<_> = classes.iter().map(|class| self.class(class)).collect();
        let first = start(&views);
        self.class_lists.push(views);
        first
    }

    fn object(&mut self, object: &Object) -> GlownetObject {
        GlownetObject {
            index: object.index,
            label: self.labels.add(&object.label),
            score: object.score,
            bounds: object.bounds,
            rotated: object.rotated.map(GlownetCrop::of).unwrap_or_default(),
            is_rotated: object.rotated.is_some(),
            points: start(&object.points),
            point_count: object.points.len(),
            visibility: start(&object.visibility),
            visibility_count: object.visibility.len(),
            world_points: start(&object.world_points),
            world_point_count: object.world_points.len(),
            handedness: object.handedness.as_ref().map(|class| self.class(class)).unwrap_or_default(),
            has_handedness: object.handedness.is_some(),
            gesture: object.gesture.as_ref().map(|class| self.class(class)).unwrap_or_default(),
            has_gesture: object.gesture.is_some(),
            blendshapes: self.classes(&object.blendshapes),
            blendshape_count: object.blendshapes.len(),
            matrix: object.matrix.unwrap_or_default(),
            has_matrix: object.matrix.is_some(),
            track: object.track.unwrap_or(0),
        }
    }
}

impl HeldPrediction {
    pub(crate) fn new(prediction: Prediction) -> Result<Self> {
        let mut storage = Storage::default();
        let objects: Vec<_> = prediction.objects.iter().map(|object| storage.object(object)).collect();
        let no_mask = GlownetMask { kind: GlownetMaskKind::None as u32, values: null() };
        let view = GlownetPrediction {
            width: prediction.size[0],
            height: prediction.size[1],
            classes: storage.classes(&prediction.classes),
            class_count: prediction.classes.len(),
            objects: start(&objects),
            object_count: objects.len(),
            mask: prediction.mask.as_ref().map_or(Ok(no_mask), mask)?,
        };
        Ok(Self { view, _storage: storage, _objects: objects, _prediction: prediction })
    }
}
