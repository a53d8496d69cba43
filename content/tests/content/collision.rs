use farfield_content::{Collision, CollisionShape, SurfaceBuffer};

const CORNERS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 3.0, -1.0]];

pub fn payload() -> Vec<u8> {
    let triangle = SurfaceBuffer::new(&CORNERS, &[[0, 1, 2]]);
    Collision::new(CollisionShape::Mesh(triangle.surface())).write().unwrap()
}

#[test]
fn every_shape_comes_back_with_its_bounds() {
    let triangle = SurfaceBuffer::new(&CORNERS, &[[0, 1, 2]]);
    let (center, ends, radii) = ([1.0, 2.0, 3.0], [[0.0; 3], [0.0, 4.0, 0.0]], [2.0, 1.0]);
    for (shape, bounds) in [
        (CollisionShape::Box { center, half_size: center }, [[0.0; 3], [2.0, 4.0, 6.0]]),
        (CollisionShape::Sphere { center, radius: 1.0 }, [[0.0, 1.0, 2.0], [2.0, 3.0, 4.0]]),
        (CollisionShape::Capsule { ends, radii }, [[-2.0; 3], [2.0, 5.0, 2.0]]),
        (CollisionShape::Cylinder { ends, radii }, [[-2.0, 0.0, -2.0], [2.0, 4.0, 2.0]]),
        (CollisionShape::Hull(triangle.surface()), [[0.0, 0.0, -1.0], [2.0, 3.0, 0.0]]),
        (CollisionShape::Mesh(triangle.surface()), [[0.0, 0.0, -1.0], [2.0, 3.0, 0.0]]),
    ] {
        for is_trigger in [false, true] {
            let payload = Collision::new(shape).with_trigger(is_trigger).write().unwrap();
            let read = Collision::parse(&payload).unwrap();
            assert_eq!(
                (read.shape(), read.is_trigger(), read.bounds()),
                (shape, is_trigger, bounds)
            );
        }
    }
}

#[test]
fn a_shape_that_physics_would_choke_on_is_refused() {
    let buffers = [&[][..], &[[0, 1, 3]]].map(|triangles| SurfaceBuffer::new(&CORNERS, triangles));
    for (shape, cause) in [
        (CollisionShape::Sphere { center: [f32::NAN; 3], radius: 1.0 }, "not finite"),
        (CollisionShape::Sphere { center: [0.0; 3], radius: -1.0 }, "negative"),
        (CollisionShape::Box { center: [0.0; 3], half_size: [1.0, -1.0, 1.0] }, "negative"),
        (CollisionShape::Mesh(buffers[0].surface()), "no triangle"),
        (CollisionShape::Hull(buffers[1].surface()), "index 3 is past its 3 points"),
    ] {
        let error = Collision::new(shape).write().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
