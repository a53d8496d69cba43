//! Shapes and the partitioning grid.

use std::array::from_fn;

use farfield_streaming::*;

#[test]
fn a_cuboid_turns_the_way_its_quaternion_says() {
    // 30 degrees about Y takes X toward negative Z. The quaternion is not of unit length.
    let (sin, cos) = 15f64.to_radians().sin_cos();
    let shape =
        Shape::cuboid([100.0, 0.0, 0.0], [10.0, 1.0, 1.0], [0.0, 3.0 * sin, 0.0, 3.0 * cos])
            .unwrap();
    assert!(shape.contains([108.0, 0.0, -4.6]));
    assert!(!shape.contains([108.0, 0.0, 4.6]));
    assert!(!shape.contains([108.0, 0.0, 0.0]));
}

#[test]
fn a_hull_of_repeated_and_coplanar_points_is_exact_at_any_scale() {
    let lattice: Vec<[f64; 3]> =
        (0..729).map(|i| [i % 9, i / 9 % 9, i / 81].map(|c| f64::from(c - 4))).collect();
    let in_octahedron = |point: &[f64; 3]| point.iter().map(|c| c.abs()).sum::<f64>() <= 4.0;
    for (unit, origin) in [(1.0, 0.0), (0.25, 1e12), (2f64.powi(900), 0.0), (2f64.powi(-900), 0.0)]
    {
        let place = |point: &[f64; 3]| point.map(|c| origin + c * unit);
        let mut points: Vec<_> =
            lattice.iter().chain(&lattice).filter(|p| in_octahedron(p)).map(place).collect();
        fastrand::Rng::with_seed(3).shuffle(&mut points);
        let shape = Shape::convex(&points).unwrap();
        assert!(lattice.iter().all(|point| shape.contains(place(point)) == in_octahedron(point)));
    }
}

#[test]
fn a_hull_of_many_points_holds_them_and_little_else() {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut on_sphere = || {
        let point: [f64; 3] = from_fn(|_| rng.f64() - 0.5);
        point.map(|c| c / Aabb::point(point).distance_to([0.0; 3]))
    };
    let points: Vec<_> = (0..3000).map(|_| on_sphere()).collect();
    let shape = Shape::convex(&points).unwrap();
    assert!(points.iter().step_by(30).all(|&point| shape.contains(point)));
    for point in (0..100).map(|_| on_sphere()) {
        assert!(
            shape.contains(point.map(|c| c * 0.95)) && !shape.contains(point.map(|c| c * 1.001))
        );
    }
}

#[test]
fn a_shape_reads_back_as_it_was_made() {
    let points = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.1; 3]];
    assert_eq!(Shape::convex(&points).unwrap().form(), Form::Convex(&points));
    let (center, half_size, rotation) = ([1.0; 3], [2.0; 3], [1.0, 2.0, 3.0, 4.0]);
    let cuboid = Shape::cuboid(center, half_size, rotation).unwrap();
    assert_eq!(cuboid.form(), Form::Cuboid { center, half_size, rotation });
}

fn cell(center: [f64; 3], size: f64) -> Cell {
    let bounds = Aabb::new(center.map(|c| c - size / 2.0), center.map(|c| c + size / 2.0));
    Grid::new(128.0).unwrap().cell_of(&bounds)
}

#[test]
fn a_big_object_goes_to_a_bigger_cell_and_a_small_one_on_a_border_does_not() {
    let tiers =
        [2.0, 128.0, 128.001, 129.0, 640.0].map(|size| cell([128.0, 0.0, -1.0], size).tier());
    assert_eq!(tiers, [0, 0, 0, 1, 3]);
    let small = cell([128.0, 0.0, -1.0], 2.0);
    assert_eq!((small.x(), small.y(), small.z()), (1, 0, -1));
}

#[test]
fn ground_around_zero_is_one_layer_of_cells() {
    assert_eq!(
        [-63.0, -0.1, 0.0, 63.0, 65.0].map(|y| cell([0.0, y, 0.0], 1.0).y()),
        [0, 0, 0, 0, 1]
    );
}

#[test]
fn sorting_cells_keeps_each_square_together() {
    let place =
        |i: i32| [f64::from(i % 16 - 8) * 128.0 + 1.0, 0.0, f64::from(i / 16 - 8) * 128.0 + 1.0];
    let mut cells: Vec<_> = (0..256).map(|i| cell(place(i), 1.0)).collect();
    cells.sort();
    for square in cells.chunks(16) {
        assert!(
            square
                .iter()
                .all(|c| (c.x() >> 2, c.z() >> 2) == (square[0].x() >> 2, square[0].z() >> 2))
        );
    }
    assert!(cell([1.0; 3], 500.0) < cell([1.0; 3], 1.0));
    assert!(cell([-1e300; 3], 1e300) < cell([1e300; 3], 1.0));
}
