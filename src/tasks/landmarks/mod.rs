//! MediaPipe's bundles: a detector finds each face, hand or body, and a second model finds its landmarks in a crop.
//!
//! In a video, the landmarks give the next frame's crop, and the detector runs only while something is missing.

mod blendshapes;
mod crops;
mod face_geometry;
mod gestures;
mod subject;

use blendshapes::Blendshapes;
use face_geometry::FaceGeometry;
use gestures::Gestures;
use subject::{LandmarkModel, Subject};

use super::geometry::{around, diagonal, distance, flat, overlap, ranking};
use super::masks::Maps;
use super::options::{PredictOptions, Task};
use super::results::Object;
use super::single::Single;
use super::step::{Context, Step, floats};
use crate::base::error::{Result, bail};
use crate::gl::ImageSource;
use crate::import::archive::Archive;
use crate::picture::{Channels, Crop, Encoding, Filter, Fit};
use crate::runtime::model::Model;
use crate::runtime::network::Input;

/// The default limit on the objects in a photo.
const PHOTO_OBJECTS: usize = 10;
/// Each object has a network with textures of its own, so more than this would take too much memory.
const MAX_OBJECTS: usize = 32;
/// A detection whose crop overlaps a tracked one by more than this is of the same object.
const SAME_CROP: f32 = 0.5;
/// Two objects whose points are on average nearer than this share of their diagonal are the same.
const SAME_POINTS: f32 = 0.08;

/// An object of the latest frame.
struct Tracked {
    object: Object,
    /// The index of the network that has found its landmarks.
    step: usize,
    next_crop: Crop,
}

pub(super) struct Landmarker {
    context: Context,
    subject: Subject,
    detector: Single,
    landmarks: LandmarkModel,
    /// A network for each object, so that all run before any is read back.
    steps: Vec<Step>,
    tracked: Vec<Tracked>,
    min_score: f32,
    max_objects: Option<usize>,
    blendshapes: Option<Blendshapes>,
    geometry: Option<FaceGeometry>,
    gestures: Option<Gestures>,
    has_details: bool,
}

fn member(bundle: &Archive, name: &str) -> Result<Model> {
    Model::from_bytes(bundle.required(name)?).map_err(|error| error.within(name))
}

impl Landmarker {
    pub fn new(context: &Context, bundle: &Archive, options: &PredictOptions) -> Result<Self> {
        let inner =
            |name: &str| bundle.file(name).map(|bytes| Archive::read(bytes).map_err(|error| error.within(name)));
        let (hands, gestures) = (inner("hand_landmarker.task").transpose()?, inner("hand_gesture_recognizer.task"));
        let bundle = hands.as_ref().unwrap_or(bundle);
        let has_detector = |subject: &Subject| bundle.file(&format!("{}_detector.tflite", subject.name())).is_some();
        let Some(subject) = Subject::ALL.into_iter().find(has_detector) else {
            bail!(Unsupported, "this zip archive is not MediaPipe's bundle for faces, hands, poses or gestures");
        };
        let states_colours = !options.encoding.is_automatic() || options.encoding.channels != Channels::Rgb;
        let is_overruled = options.labels.is_some() || options.fit.is_some() || states_colours;
        if is_overruled || options.task.is_some_and(|task| task != subject.task()) {
            let task = subject.task();
            bail!(InvalidInput, "a bundle for the task {task:?} takes no other task, and no labels, range or fit");
        }
        if options.max_objects.is_some_and(|count| count > MAX_OBJECTS) {
            bail!(InvalidInput, "a bundle finds at most {MAX_OBJECTS} objects");
        }
        let detector = member(bundle, &format!("{}_detector.tflite", subject.name()))?;
        let encoding = if detector.info().inputs.iter().any(|input| input.encoding.is_some()) {
            Encoding::AUTO
        } else {
            subject.detector_encoding()
        };
        // An object's score is the landmark model's, which is mostly higher than the detector's.
        let min_score = options.min_score.filter(|&score| score < PredictOptions::default().min_object_score());
        let for_detector = PredictOptions { min_score, encoding, ..PredictOptions::default() };
        let landmarks = member(bundle, &format!("{}_landmarks_detector.tflite", subject.name()))?;
        let landmarks = LandmarkModel::new(subject, &landmarks, options.details)?;
        let has_blendshapes = options.details && subject == Subject::Face && bundle.file(blendshapes::FILE).is_some();
        let blendshapes = has_blendshapes.then(|| Blendshapes::new(context, &member(bundle, blendshapes::FILE)?));
        let gestures = gestures.filter(|_| options.details && subject == Subject::Hand);
        let geometry = bundle.file(face_geometry::FILE).filter(|_| subject == Subject::Face);
        Ok(Self {
            context: context.clone(),
            subject,
            detector: Single::new(context, &detector, &for_detector)?,
            steps: Vec::new(),
            tracked: Vec::new(),
            min_score: options.min_object_score(),
            max_objects: options.max_objects,
            blendshapes: blendshapes.transpose()?,
            geometry: geometry.map(|bytes| FaceGeometry::read(bytes, landmarks.points)).transpose()?,
            gestures: gestures.map(|archive| Gestures::new(context, &archive?)).transpose()?,
            landmarks,
            has_details: options.details,
        })
    }

    pub fn task(&self) -> Task {
        self.subject.task()
    }

    pub fn labels(&self) -> &[String] {
        &self.landmarks.labels
    }

    pub fn has_mask(&self) -> bool {
        self.landmarks.map.is_some()
    }

    /// The pairs of points that the bundle's mesh joins.
    pub fn mesh(&self) -> &[[usize; 2]] {
        self.geometry.as_ref().map_or(&[], |geometry| &geometry.edges)
    }

    pub fn forget(&mut self) {
        self.tracked.clear();
    }

    /// Finds the objects of a photo, or with `is_video` those of the frame after the last.
    pub async fn find(&mut self, source: ImageSource, is_video: bool) -> Result<Vec<Object>> {
        let most = self.max_objects.unwrap_or(if is_video { self.subject.usual_count() } else { PHOTO_OBJECTS });
        let crops: Vec<Crop> = self.tracked.drain(..).map(|tracked| tracked.next_crop).collect();
        if is_video && self.steps.is_empty() {
            // Compiling now spares the video a pause when the first object appears.
            let inputs = self.inputs(source, Crop::new([0.0; 2], [1.0; 2]));
            self.step(0)?.until_ready(&inputs).await?;
        }
        // Where the detector is sure to be needed, it runs beside the tracked crops, which saves a wait.
        let is_detecting = crops.len() < most;
        if is_detecting {
            self.detector.start(source).await?;
        }
        self.measure(source, &crops).await?;
        if self.tracked.len() < most {
            if !is_detecting {
                self.detector.start(source).await?;
            }
            let detections = self.detector.finish(source).await?.objects;
            let bounds = |crop: &Crop| around(crop.centre, crop.size);
            let is_new =
                |crop: &Crop| self.tracked.iter().all(|old| overlap(bounds(&old.next_crop), bounds(crop)) <= SAME_CROP);
            let crops = detections.iter().filter_map(|detection| crops::first(self.subject, detection));
            let crops: Vec<Crop> = crops.filter(is_new).take(most - self.tracked.len()).collect();
            self.measure(source, &crops).await?;
        }
        let scores: Vec<f32> = self.tracked.iter().map(|tracked| tracked.object.score).collect();
        Ok(ranking(&scores, 0.0).map(|index| self.tracked[index].object.clone()).collect())
    }

    fn inputs(&self, source: ImageSource, crop: Crop) -> [Input<'static>; 1] {
        let mut source = source.crop(crop).fit(Fit::Stretch).filter(Filter::Bilinear).encoding(Encoding::AUTO);
        (source.repeats_edges, source.aligns_first_centres) = (true, true);
        [Input::Image(source)]
    }

    fn step(&mut self, index: usize) -> Result<&mut Step> {
        while self.steps.len() <= index {
            self.steps.push(self.context.step(&self.landmarks.model, self.landmarks.map.map(|map| map.index))?);
        }
        Ok(&mut self.steps[index])
    }

    /// Looks for landmarks in each crop, and tracks the objects that are there and are new.
    async fn measure(&mut self, source: ImageSource, crops: &[Crop]) -> Result<()> {
        let is_free = |step: &usize| self.tracked.iter().all(|tracked| tracked.step != *step);
        let steps: Vec<usize> = (0..).filter(is_free).take(crops.len()).collect();
        for (&step, &crop) in steps.iter().zip(crops) {
            let inputs = self.inputs(source, crop);
            self.step(step)?.start(&inputs).await?;
        }
        for (&step, crop) in steps.iter().zip(crops) {
            let outputs = self.steps[step].finish().await?;
            let Some(mapping) = self.steps[step].network.mapping() else { continue };
            let mut object = self.landmarks.decode(floats(&outputs[0]), &mapping, crop)?;
            let next_crop = crops::next(self.subject, &object.points).filter(|_| object.score >= self.min_score);
            self.landmarks.keep_public_points(&mut object);
            if let Some(next_crop) = next_crop
                && !self.tracked.iter().any(|other| are_the_same(&other.object, &object))
            {
                self.tracked.push(Tracked { object, step, next_crop });
            }
        }
        Ok(())
    }

    /// Adds what follows from an object's points.
    pub async fn add_details(&mut self, object: &mut Object, size: [u32; 2]) -> Result<()> {
        if let Some(blendshapes) = &mut self.blendshapes {
            object.blendshapes = blendshapes.of(&object.points).await?;
        }
        if let Some(gestures) = &mut self.gestures {
            object.gesture = gestures.of(object, size).await?;
        }
        object.matrix =
            self.geometry.as_ref().filter(|_| self.has_details).and_then(|own| own.matrix(&object.points, size));
        Ok(())
    }

    /// What the latest picture's mask is made from, if it has one.
    pub fn maps(&self) -> Option<Maps<'_>> {
        let networks = self.tracked.iter().map(|tracked| &self.steps[tracked.step].network);
        let networks: Vec<_> = networks.filter_map(|network| Some((network, network.mapping()?))).collect();
        Some(Maps { output: self.landmarks.map.filter(|_| !networks.is_empty())?, networks, objects: Vec::new() })
    }
}

fn are_the_same(a: &Object, b: &Object) -> bool {
    let apart: f32 = a.points.iter().zip(&b.points).map(|(&a, &b)| distance(flat(a), flat(b))).sum();
    apart < SAME_POINTS * diagonal(a.bounds) * a.points.len() as f32
}
