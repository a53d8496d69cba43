//! Shapes that enclose a mesh.

use farfield_content::{CollisionShape, Mesh, SurfaceBuffer, Topology};
use farfield_streaming::Shape;
use rustc_hash::FxHashMap;

use super::Fit;
use crate::error::{CookError, Result};
use crate::scene::Look;
use crate::store::Store;

type Point = [f32; 3];

/// Triangles that share every point that they have in common, whatever its normals and UVs were.
#[derive(Default)]
struct Welded {
    points: Vec<Point>,
    triangles: Vec<[u32; 3]>,
    numbers: FxHashMap<[u32; 3], u32>,
}

impl Welded {
    /// A triangle with two corners in one place is dropped, as physics engines refuse it.
    fn add(&mut self, corners: [Point; 3]) {
        let [a, b, c] = corners;
        if a == b || b == c || c == a {
            return;
        }
        let triangle = corners.map(|point| {
            // Adding zero makes -0 the same point as 0.
            *self.numbers.entry(point.map(|it| (it + 0.0).to_bits())).or_insert_with(|| {
                self.points.push(point);
                self.points.len() as u32 - 1
            })
        });
        self.triangles.push(triangle);
    }

    fn of(store: &Store, look: &Look) -> Result<Self> {
        let mut welded = Self::default();
        for asset in look.meshes() {
            let bytes = store.read(asset.blob)?;
            let mesh = Mesh::parse(&bytes).map_err(CookError::archive)?;
            if mesh.topology() == Topology::Triangles {
                let positions: Vec<Point> = mesh.positions().collect();
                let corners: Vec<u32> = mesh.elements().collect();
                let triangles = corners.as_chunks::<3>().0.iter();
                triangles.for_each(|it| welded.add(it.map(|corner| positions[corner as usize])));
            }
        }
        Ok(welded)
    }

    /// `None` if it is flat.
    fn hull(&self) -> Option<Self> {
        let points: Vec<_> = self.points.iter().map(|point| point.map(f64::from)).collect();
        let mut hull = Self::default();
        for face in Shape::convex(&points).ok()?.hull_faces() {
            hull.add(face.map(|corner| corner.map(|it| it as f32)));
        }
        Some(hull)
    }

    fn buffer(&self) -> SurfaceBuffer {
        SurfaceBuffer::new(&self.points, &self.triangles)
    }
}

/// Gives `take` the shape; `None` if the look has no triangles.
pub(super) fn to_look<T>(
    store: &Store,
    look: &Look,
    fit: Fit,
    take: impl FnOnce(CollisionShape) -> Result<T>,
) -> Result<Option<T>> {
    let mesh = Welded::of(store, look)?;
    let Some(&first) = mesh.points.first() else { return Ok(None) };
    let [min, max] = [f32::min, f32::max].map(|pick| {
        mesh.points.iter().fold(first, |most, point| [0, 1, 2].map(|it| pick(most[it], point[it])))
    });
    let center = [0, 1, 2].map(|axis| min[axis].midpoint(max[axis]));
    let half_size = [0, 1, 2].map(|axis| max[axis] / 2.0 - min[axis] / 2.0);
    let offsets = || mesh.points.iter().map(|point| [0, 1, 2].map(|it| point[it] - center[it]));
    let is_corner = |offset: Point| (0..3).all(|axis| offset[axis].abs() >= half_size[axis] * 0.99);
    let rod = |is_round| {
        let rods = [1, 0, 2].map(|axis| Rod::around(offsets, axis, is_round));
        let best = rods.into_iter().min_by(|a, b| a.volume.total_cmp(&b.volume));
        best.expect("there are three").placed(center)
    };
    match fit {
        Fit::Box => take(CollisionShape::Box { center, half_size }),
        Fit::ModelledBox if offsets().all(is_corner) => {
            take(CollisionShape::Box { center, half_size })
        }
        Fit::Sphere => {
            let radius = offsets().map(length).fold(0.0, f32::max);
            take(CollisionShape::Sphere { center, radius })
        }
        Fit::Capsule => {
            let (ends, radii) = rod(true);
            take(CollisionShape::Capsule { ends, radii })
        }
        Fit::Cylinder => {
            let (ends, radii) = rod(false);
            take(CollisionShape::Cylinder { ends, radii })
        }
        Fit::Hull | Fit::ModelledBox => match mesh.hull() {
            Some(hull) => take(CollisionShape::Hull(hull.buffer().surface())),
            None => take(CollisionShape::Mesh(mesh.buffer().surface())),
        },
        Fit::Mesh => take(CollisionShape::Mesh(mesh.buffer().surface())),
    }
    .map(Some)
}

/// For a node with no mesh: what fills the cube that editors draw for it.
pub(super) fn unit(fit: Fit) -> CollisionShape<'static> {
    let (center, radii) = ([0.0; 3], [1.0; 2]);
    match fit {
        Fit::Sphere => CollisionShape::Sphere { center, radius: 1.0 },
        Fit::Capsule => CollisionShape::Capsule { ends: [center; 2], radii },
        Fit::Cylinder => {
            CollisionShape::Cylinder { ends: [[0.0, -1.0, 0.0], [0.0, 1.0, 0.0]], radii }
        }
        _ => CollisionShape::Box { center, half_size: [1.0; 3] },
    }
}

fn length(vector: Point) -> f32 {
    vector.into_iter().map(|it| f64::from(it).powi(2)).sum::<f64>().sqrt() as f32
}

/// A capsule or a cylinder along an axis, around the origin.
struct Rod {
    axis: usize,
    radius: f32,
    half_length: f32,
    /// But for a constant factor.
    volume: f32,
}

impl Rod {
    fn around<I: Iterator<Item = Point>>(
        points: impl Fn() -> I,
        axis: usize,
        is_round: bool,
    ) -> Self {
        let across = |point: Point| length([point[(axis + 1) % 3], point[(axis + 2) % 3], 0.0]);
        let radius = points().map(across).fold(0.0, f32::max);
        let cap =
            |point| if is_round { (radius.powi(2) - across(point).powi(2)).sqrt() } else { 0.0 };
        let half_length = points().map(|point| point[axis].abs() - cap(point)).fold(0.0, f32::max);
        let caps = if is_round { radius * 2.0 / 3.0 } else { 0.0 };
        Self { axis, radius, half_length, volume: radius * radius * (half_length + caps) }
    }

    fn placed(&self, center: Point) -> ([Point; 2], [f32; 2]) {
        let mut ends = [center; 2];
        ends[0][self.axis] -= self.half_length;
        ends[1][self.axis] += self.half_length;
        (ends, [self.radius; 2])
    }
}
