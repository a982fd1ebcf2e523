//! Where a face lies before the camera, found by fitting the bundle's canonical face to its landmarks.

use std::array::from_fn;
use std::collections::BTreeSet;

use prost::Message;

use crate::base::error::{Error, Result, ensure};

pub(super) const FILE: &str = "geometry_pipeline_metadata_landmarks.binarypb";

/// The real file has 19 KB.
const MAX_BYTES: usize = 1 << 20;
/// The height of the image plane at a distance of 1, for a vertical field of view of 63 degrees.
const PLANE_HEIGHT: f64 = 1.225_601_576;
/// A vertex has a position and a texture coordinate.
const VERTEX_NUMBERS: usize = 5;

type Vector = [f64; 3];
/// As rows.
type Matrix = [Vector; 3];

#[derive(Message)]
struct GeometryFile {
    #[prost(message, optional, tag = "1")]
    mesh: Option<Mesh>,
    #[prost(message, repeated, tag = "2")]
    basis: Vec<WeightedPoint>,
}

#[derive(Message)]
struct Mesh {
    #[prost(float, repeated, tag = "3")]
    vertices: Vec<f32>,
    #[prost(uint32, repeated, tag = "4")]
    triangles: Vec<u32>,
}

#[derive(Message)]
struct WeightedPoint {
    #[prost(uint32, tag = "1")]
    index: u32,
    #[prost(float, tag = "2")]
    weight: f32,
}

pub(super) struct FaceGeometry {
    canonical: Vec<Vector>,
    /// The landmarks that expressions move least.
    basis: Vec<WeightedPoint>,
    pub edges: Vec<[usize; 2]>,
}

/// A rotation, then a scale, and then a shift.
struct Similarity {
    rotation: Matrix,
    scale: f64,
    shift: Vector,
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
}

/// The rotation nearest to a matrix, by Newton's iteration for the polar decomposition. A mirroring has none.
fn nearest_rotation(mut matrix: Matrix) -> Option<Matrix> {
    for _ in 0..40 {
        let cofactors: Matrix = from_fn(|row| cross(matrix[(row + 1) % 3], matrix[(row + 2) % 3]));
        let determinant = Some(dot(matrix[0], cofactors[0])).filter(|&determinant| determinant > 0.0)?;
        matrix = from_fn(|row| from_fn(|column| (matrix[row][column] + cofactors[row][column] / determinant) / 2.0));
    }
    Some(matrix)
}

impl FaceGeometry {
    /// For a model that finds this many landmarks.
    pub fn read(bytes: &[u8], points: usize) -> Result<Self> {
        ensure!(bytes.len() <= MAX_BYTES, "{FILE} is past the limit of 1 MiB");
        let damaged = || Error::InvalidModel(format!("{FILE} is damaged"));
        let GeometryFile { mesh, basis } = GeometryFile::decode(bytes).map_err(|_| damaged())?;
        let mesh = mesh.ok_or_else(damaged)?;
        let vertices = mesh.vertices.as_chunks::<VERTEX_NUMBERS>().0;
        let mut indices = basis.iter().map(|point| &point.index).chain(&mesh.triangles);
        if vertices.len() > points || indices.any(|&index| index as usize >= vertices.len()) {
            return Err(damaged());
        }
        let sides = mesh.triangles.as_chunks().0.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let mut seen = BTreeSet::new();
        let edges =
            sides.map(|side| side.map(|end| end as usize)).filter(|&[a, b]| seen.insert(a.min(b) * points + a.max(b)));
        let canonical = vertices.iter().map(|vertex| from_fn(|axis| f64::from(vertex[axis]))).collect();
        Ok(Self { canonical, edges: edges.collect(), basis })
    }

    /// The similarity that takes the canonical face nearest to some points, by weighted least squares.
    fn fit(&self, point: &dyn Fn(usize) -> Vector) -> Option<Similarity> {
        let total: f64 = self.basis.iter().map(|own| f64::from(own.weight)).sum();
        let mean = |number: &dyn Fn(usize) -> f64| {
            self.basis.iter().map(|own| f64::from(own.weight) * number(own.index as usize)).sum::<f64>() / total
        };
        let from_centre: Vector = from_fn(|axis| mean(&|index| self.canonical[index][axis]));
        let to_centre: Vector = from_fn(|axis| mean(&|index| point(index)[axis]));
        let from = |index: usize| -> Vector { from_fn(|axis| self.canonical[index][axis] - from_centre[axis]) };
        let covariance: Matrix =
            from_fn(|row| from_fn(|column| mean(&|index| point(index)[row] * from(index)[column])));
        let rotation = nearest_rotation(covariance)?;
        let scale = (0..3).map(|row| dot(rotation[row], covariance[row])).sum::<f64>()
            / mean(&|index| dot(from(index), from(index)));
        Some(Similarity {
            rotation,
            scale,
            shift: from_fn(|row| to_centre[row] - scale * dot(rotation[row], from_centre)),
        })
    }

    /// A face's size in the picture tells its distance, if it is as large as the canonical one. That distance then undoes
    /// the perspective, and is found again.
    pub fn matrix(&self, points: &[[f32; 3]], size: [u32; 2]) -> Option<[f32; 16]> {
        let [width, height] = size.map(f64::from);
        let on_plane = |index: usize| {
            let [x, y, z] = points[index].map(f64::from);
            [x - width / 2.0, height / 2.0 - y, -z].map(|pixels| pixels * PLANE_HEIGHT / height)
        };
        let mean_depth =
            (0..self.canonical.len()).map(|index| on_plane(index)[2]).sum::<f64>() / self.canonical.len() as f64;
        let unprojected = |index: usize, scale: f64| {
            let [x, y, z] = on_plane(index);
            let distance = (1.0 + mean_depth - z) / scale;
            [x * distance, y * distance, -distance]
        };
        let first = self.fit(&on_plane)?.scale;
        let second = self.fit(&|index| unprojected(index, first))?.scale;
        let Similarity { rotation, scale, shift } = self.fit(&|index| unprojected(index, first * second))?;
        Some(from_fn(|entry| match (entry / 4, entry % 4) {
            (3, 3) => 1.0,
            (_, 3) => 0.0,
            (3, row) => shift[row] as f32,
            (column, row) => (scale * rotation[row][column]) as f32,
        }))
    }
}
