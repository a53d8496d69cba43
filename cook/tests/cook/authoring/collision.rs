use farfield_content::{COLLISION_KIND, Collision, CollisionShape};
use farfield_cook::Cooker;

use super::*;

/// Mesh 1 is a box of 2 × 6 × 2 on the origin, with a dent in it.
fn boxes(nodes: Value) -> Gltf {
    let mut gltf = Gltf::of(nodes);
    let corner = |n: u32| {
        [(n & 1) as f32 * 2.0 - 1.0, (n >> 1 & 1) as f32 * 6.0, (n >> 2) as f32 * 2.0 - 1.0]
    };
    let sides =
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]];
    let corners = sides.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]);
    let mut points: Vec<f32> = corners.flat_map(corner).collect();
    gltf.mesh(&points);
    points.extend([corner(0), corner(1), [0.0, 3.0, 0.0]].concat());
    gltf.mesh(&points);
    gltf
}

/// The collision of each actor that has some, by name.
fn payloads(cooked: &Cooked) -> Vec<(String, Vec<u8>)> {
    let (kept, mut found) = (cooked.packages(COLLISION_KIND), Vec::new());
    Cooker::new()
        .survey(&cooked.archive, |actor| {
            for asset in actor.info().assets().filter(|asset| kept.iter().any(|it| it == asset)) {
                found.push((actor.name().to_owned(), cooked.archive.read(asset).unwrap().to_vec()));
            }
            Ok(())
        })
        .unwrap();
    found
}

fn described(cooked: &Cooked) -> BTreeMap<String, String> {
    let describe = |(name, payload): (String, Vec<u8>)| {
        let collision = Collision::parse(&payload).unwrap();
        let shape = match collision.shape() {
            CollisionShape::Box { center, half_size } => format!("box {center:?} {half_size:?}"),
            CollisionShape::Sphere { center, radius } => format!("sphere {center:?} {radius:.2}"),
            CollisionShape::Capsule { ends, radii } => {
                format!("capsule {:.1?} {radii:.2?}", ends.map(|it| it[1]))
            }
            CollisionShape::Cylinder { ends, radii } => {
                format!("cylinder {:.1?} {radii:.2?}", ends.map(|it| it[1]))
            }
            CollisionShape::Hull(it) => {
                format!("hull {} {}", it.points().len(), it.triangles().len())
            }
            CollisionShape::Mesh(it) => {
                format!("mesh {} {}", it.points().len(), it.triangles().len())
            }
            other => panic!("{other:?}"),
        };
        (name, if collision.is_trigger() { format!("trigger {shape}") } else { shape })
    };
    payloads(cooked).into_iter().map(describe).collect()
}

const BOX: &str = "box [0.0, 3.0, 0.0] [1.0, 3.0, 1.0]";

#[test]
fn a_property_fits_a_shape_around_the_mesh() {
    for (value, shape) in [
        (json!("Box"), BOX),
        (json!("sphere"), "sphere [0.0, 3.0, 0.0] 3.32"),
        (json!("capsule"), "capsule [0.0, 6.0] [1.41, 1.41]"),
        (json!("cylinder"), "cylinder [0.0, 6.0] [1.41, 1.41]"),
        (json!("hull"), "hull 8 12"),
        (json!("mesh"), "mesh 9 13"),
        (json!(1), "mesh 9 13"),
    ] {
        let cooked =
            boxes(json!([{"name": "it", "mesh": 2, "extras": {"collision": value}}])).cook();
        assert_eq!((&*described(&cooked)["it"], cooked.summary.triangles()), (shape, 13));
    }
    let cooked = cook([thing("it", 0.0, 1.0, json!({"collision": "cube"}))]);
    assert_warns(&cooked, &["`collision`", "`box`", "\"it\""]);
}

#[test]
fn the_faces_of_a_hull_look_outward_and_a_flat_one_is_a_mesh() {
    let nodes = json!([{"name": "a-convcol", "mesh": 2}, {"name": "flat-convcol", "mesh": 0}]);
    let cooked = boxes(nodes).cook();
    assert_eq!(described(&cooked)["flat-convcol"], "mesh 3 1");
    let payload = &BTreeMap::from_iter(payloads(&cooked))["a-convcol"];
    let CollisionShape::Hull(hull) = Collision::parse(payload).unwrap().shape() else { panic!() };
    let points: Vec<_> = hull.points().collect();
    let cones = hull.triangles().map(|corners| {
        let [a, b, c] = corners.map(|corner| points[corner as usize]);
        (0..3)
            .map(|i| a[i] * (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3]))
            .sum::<f32>()
    });
    assert_eq!(cones.sum::<f32>() / 6.0, 24.0);
}

#[test]
fn names_mark_collision_as_godot_and_unreal_do() {
    for (name, shape, triangles) in [
        ("wall-col", Some("mesh 8 12"), 12),
        ("wall_COL.001", Some("mesh 8 12"), 12),
        ("wall-convcol", Some("hull 8 12"), 12),
        ("wall-colonly", Some("mesh 8 12"), 0),
        ("wall$convcolonly", Some("hull 8 12"), 0),
        ("UCX_wall_01", Some("hull 8 12"), 0),
        ("UBX_wall", Some(BOX), 0),
        ("USP_wall", Some("sphere [0.0, 3.0, 0.0] 3.32"), 0),
        ("UCP_wall", Some("capsule [0.0, 6.0] [1.41, 1.41]"), 0),
        ("protocol", None, 12),
        ("wall-color", None, 12),
    ] {
        let cooked = boxes(json!([{"name": name, "mesh": 1}])).cook();
        assert_eq!(described(&cooked).get(name).map(String::as_str), shape, "{name}");
        assert_eq!(cooked.summary.triangles(), triangles, "{name}");
        assert_eq!(cooked.summary.bounds().is_some(), triangles > 0, "{name}");
        assert_box(cooked.map().bounds(), [-1.0, 0.0, -1.0], [1.0, 6.0, 1.0]);
    }
}

#[test]
fn an_unreal_collider_travels_with_the_object_of_its_name() {
    let cooked = boxes(json!([
        {"name": "UCX_cart_02.001", "mesh": 1, "translation": [11, 0, 0]},
        {"name": "cart", "mesh": 1},
        {"name": "cart.001", "mesh": 1, "translation": [10, 0, 0], "scale": [2, 2, 2], "children": [3], "extras": {"mobile": 1}},
        {"name": "wheel", "mesh": 0},
    ]))
    .cook();
    let (cart, collider) = (cooked.actor("cart.001"), cooked.actor("UCX_cart_02.001"));
    assert_eq!([collider.parent, cooked.actor("wheel").parent], [Some(cart.id); 2]);
    assert_eq!(collider.world, farfield_world::Transform::from_translation([11.0, 0.0, 0.0]));
}

fn omi(shape: Value, body: Value) -> Gltf {
    let mut gltf = boxes(json!([{"name": "it", "extensions": {"OMI_physics_body": body}}]));
    gltf.json["extensionsUsed"] = json!(["OMI_physics_body", "OMI_physics_shape"]);
    gltf.json["extensions"] = json!({"OMI_physics_shape": {"shapes": [shape]}});
    gltf
}

#[test]
fn the_omi_extensions_give_shapes_triggers_and_bodies() {
    let project = Project::with(Cooker::new().strict(true));
    for (kind, measures, shape) in [
        ("box", json!({"size": [2, 4, 6]}), "box [0.0, 0.0, 0.0] [1.0, 2.0, 3.0]"),
        ("sphere", json!({}), "sphere [0.0, 0.0, 0.0] 0.50"),
        ("capsule", json!({"height": 3, "radiusTop": 0.25}), "capsule [-1.5, 1.5] [0.50, 0.25]"),
        ("capsule", json!({"height": 3, "radius": 1}), "capsule [-0.5, 0.5] [1.00, 1.00]"),
        ("cylinder", json!({}), "cylinder [-1.0, 1.0] [0.50, 0.50]"),
        ("convex", json!({"mesh": 2}), "hull 8 12"),
        ("trimesh", json!({"mesh": 2}), "mesh 9 13"),
    ] {
        let gltf = omi(json!({"type": kind, kind: measures}), json!({"collider": {"shape": 0}}));
        let cooked = project.cook(&gltf).unwrap();
        assert_eq!((&*described(&cooked)["it"], cooked.summary.triangles()), (shape, 0));
    }
    let body = json!({"trigger": {"shape": 0}, "motion": {"type": "dynamic", "mass": 3}});
    let cooked = omi(json!({"type": "sphere"}), body).cook();
    assert!(described(&cooked)["it"].starts_with("trigger sphere"));
    assert_eq!(cooked.actor("it").flags, ["mobile", "physics"]);
    assert!(cooked.actor("it").properties.contains_key("OMI_physics_body"));
}

#[test]
fn a_bad_omi_shape_is_an_error_that_names_its_node() {
    for (shape, index, cause) in [
        (json!({"type": "box"}), 4, "no physics shape 4"),
        (json!({"type": "cone"}), 0, "`cone`"),
        (json!({"type": "box", "box": {"size": [1, 2]}}), 0, "size"),
        (json!({"type": "sphere", "sphere": {"radius": -1}}), 0, "negative"),
        (json!({"type": "sphere", "sphere": {"radius": 1e60}}), 0, "not finite"),
        (json!({"type": "trimesh", "trimesh": {"mesh": 9}}), 0, "no mesh 9"),
    ] {
        let gltf = omi(shape, json!({"collider": {"shape": index}}));
        refused(Project::new().cook(&gltf), &["scene.gltf", "\"it\"", cause]);
    }
}

#[test]
fn giant_collision_is_cut_with_no_triangle_lost() {
    for (name, drawn) in [("land-col", 800), ("land-colonly", 0)] {
        let mut gltf = Gltf::new();
        let squares = (0..400).map(|n| [(n % 20) as f32 * 20.0, (n / 20) as f32 * 20.0]);
        let corners =
            [[0.0, 0.0], [0.0, 20.0], [20.0, 0.0], [20.0, 0.0], [0.0, 20.0], [20.0, 20.0]];
        let points = squares.flat_map(|[x, z]| corners.map(|[dx, dz]| [x + dx, 0.0, z + dz]));
        let mesh = gltf.mesh(&points.flatten().collect::<Vec<_>>());
        gltf.add("nodes", json!({"name": name, "mesh": mesh}));
        let cooked = gltf.cook();
        let pieces = payloads(&cooked);
        let count =
            |(_, payload): &(String, Vec<u8>)| match Collision::parse(payload).unwrap().shape() {
                CollisionShape::Mesh(mesh) => mesh.triangles().len(),
                other => panic!("{other:?}"),
            };
        assert!(pieces.len() >= 9);
        assert_eq!(
            (pieces.iter().map(count).sum::<usize>(), cooked.summary.triangles()),
            (800, drawn)
        );
        assert_eq!(cooked.summary.bounds().is_some(), drawn > 0);
    }
}

#[test]
fn a_server_loads_collision_and_reads_nothing_else() {
    let project = Project::with(Cooker::new().codec(farfield_loader::Codec::None));
    project.write("model/wood.png", png(64, &[[9, 9, 9, 255]; 64 * 64]));
    let mut gltf = Gltf::textured(&["wood.png"]);
    gltf.json["nodes"][0]["extras"] = json!({"collision": "mesh"});
    let cooked = project.cook(&gltf).unwrap();

    // Every byte that is read is checked, so a read of any of these would fail the level.
    let mut damaged = cooked.bytes.clone();
    let drawn = [b"MODL", b"MESH", b"MATL", b"TXTR"]
        .into_iter()
        .flat_map(|it| cooked.packages(Kind::new(*it)));
    for name in drawn {
        let payload = cooked.archive.read(&name).unwrap();
        let at = cooked.bytes.windows(payload.len()).position(|it| it == &*payload).unwrap();
        damaged[at..][..payload.len()].fill(0xff);
    }
    let world = World::builder().only_kinds([COLLISION_KIND]);
    let server =
        Walker::in_world(world.open(project.write("server.pack", damaged)).unwrap(), [0.0; 3]);
    assert!(server.sees("0"));
    assert_eq!(Vec::from_iter(server.uploads.keys()), ["collision/scene/0.mesh"]);
    let collision = Collision::parse(&server.uploads["collision/scene/0.mesh"].1).unwrap();
    assert_eq!(collision.bounds(), [[0.0; 3], [1.0; 3]]);
    let stats = server.world.stats();
    assert!(stats.levels_failed == 0 && stats.bytes_read < 64 * 64 * 4, "{stats:?}");
}
