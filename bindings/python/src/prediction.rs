//! A predictor's results, as the fields of Python's classes.

use glownet::{Class, Object};
use numpy::ndarray::{Array2, ArrayView2};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

#[pyclass(frozen)]
pub struct Prediction(pub std::sync::Arc<glownet::Prediction>);

impl From<glownet::Prediction> for Prediction {
    fn from(prediction: glownet::Prediction) -> Self {
        Self(prediction.into())
    }
}

type ClassFields = (usize, String, f32);

#[derive(IntoPyObject)]
struct ObjectFields<'py> {
    index: usize,
    label: String,
    score: f32,
    bounds: (f32, f32, f32, f32),
    rotated: Option<(f32, f32, f32, f32, f32)>,
    points: Bound<'py, PyArray2<f32>>,
    visibility: Bound<'py, PyArray1<f32>>,
    world_points: Bound<'py, PyArray2<f32>>,
    handedness: Option<ClassFields>,
    gesture: Option<ClassFields>,
    blendshapes: Bound<'py, PyDict>,
    matrix: Option<Bound<'py, PyArray2<f32>>>,
    track: Option<u32>,
}

fn class(class: &Class) -> ClassFields {
    (class.index, class.label.clone(), class.score)
}

fn object<'py>(py: Python<'py>, object: &Object) -> PyResult<ObjectFields<'py>> {
    let points = |points: &[[f32; 3]]| Array2::from(points.to_vec()).into_pyarray(py);
    let matrix = |columns: [f32; 16]| Array2::from_shape_fn((4, 4), |(row, column)| columns[4 * column + row]);
    Ok(ObjectFields {
        index: object.index,
        label: object.label.clone(),
        score: object.score,
        bounds: object.bounds.into(),
        rotated: object.rotated.map(|crop| (crop.centre[0], crop.centre[1], crop.size[0], crop.size[1], crop.angle)),
        points: points(&object.points),
        visibility: PyArray1::from_slice(py, &object.visibility),
        world_points: points(&object.world_points),
        handedness: object.handedness.as_ref().map(class),
        gesture: object.gesture.as_ref().map(class),
        blendshapes: object.blendshapes.iter().map(|shape| (&shape.label, shape.score)).into_py_dict(py)?,
        matrix: object.matrix.map(|columns| matrix(columns).into_pyarray(py)),
        track: object.track,
    })
}

#[pymethods]
impl Prediction {
    fn size(&self) -> (u32, u32) {
        self.0.size.into()
    }

    fn classes(&self) -> Vec<ClassFields> {
        self.0.classes.iter().map(class).collect()
    }

    fn objects<'py>(&self, py: Python<'py>) -> PyResult<Vec<ObjectFields<'py>>> {
        self.0.objects.iter().map(|each| object(py, each)).collect()
    }

    /// Its kind and its numbers. Those cannot be written, since the prediction is drawn from the same memory.
    fn mask<'py>(this: &Bound<'py, Self>) -> Option<(&'static str, Bound<'py, PyArray2<f32>>)> {
        let prediction = &this.get().0;
        let (mask, [width, height]) = (prediction.mask.as_ref()?, prediction.size.map(|side| side as usize));
        let numbers = ArrayView2::from_shape((height, width), mask.values()).ok()?;
        // SAFETY: the prediction is never changed, and the array keeps it alive.
        let array = unsafe { PyArray2::borrow_from_array(&numbers, this.clone().into_any()) };
        array.readwrite().make_nonwriteable();
        Some((mask.kind().name(), array))
    }
}
