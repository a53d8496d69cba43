//! A real export, by the Python that `FARFIELD_BLENDER_PYTHON` names, which has `bpy`.

use std::process::Command;

use farfield_content::COLLISION_KIND;
use farfield_streaming::LayerState;
use farfield_world::{ActorId, LevelState, Value};

use super::*;

#[test]
#[ignore = "needs FARFIELD_BLENDER_PYTHON"]
fn a_house_from_blender_has_its_inside_only_while_someone_is_in_it() {
    let python = std::env::var_os("FARFIELD_BLENDER_PYTHON").expect("a Python that has bpy");
    let project = Project::with(farfield_cook::Cooker::new().strict(true));
    let (script, file) =
        (project.write("house.py", include_str!("house.py")), project.path("house.glb"));
    let output = Command::new(python).arg(script).arg(&file).output().unwrap();
    assert!(file.exists(), "{}", String::from_utf8_lossy(&output.stderr));

    let cooked = project.cook_file(&file).unwrap();
    assert_eq!(cooked.summary.warnings().len(), 1, "{:?}", cooked.summary.warnings());
    assert_warns(&cooked, &["`alwaysLoaded`", "`always_loaded`", "Well"]);
    let (door, start) = (cooked.actor("Door"), cooked.actor("Start"));
    assert_eq!((door.id, &*door.class), (ActorId::from_key("front door"), "Door"));
    assert_eq!(door.tags, ["wooden", "locked"]);
    assert_eq!(cooked.actor("Gate bell").properties["rings"], Value::Actor(door.id));
    assert_eq!(cooked.actor("Gate bell").level, door.level);
    let wired = ["Lamp", "Table"].map(|name| Value::Actor(cooked.actor(name).id));
    assert_eq!(cooked.actor("Switch").properties["references"], Value::List(wired.into()));
    assert_eq!(
        (&*start.class, &*start.level, &*start.tags[0]),
        ("PlayerStart", "persistent", "garden")
    );
    assert_eq!(cooked.actor("Chair.001").class, "Seat");
    assert_eq!(cooked.actor("Barrow").flags, ["mobile", "physics"]);
    assert_eq!(cooked.actor("UBX_Barrow_01").parent, Some(cooked.actor("Barrow").id));
    // Sixteen boxes, less a volume and a collider.
    assert_eq!(cooked.summary.triangles(), 14 * 12);

    let mut walker = Walker::new(&project, start.world.translation());
    let state = |walker: &Walker| walker.world.level_state(walker.world.level("Interior").unwrap());
    assert!(walker.sees("Wall.001") && walker.sees("Door") && !walker.sees("Lantern"));
    assert_eq!(state(&walker), LevelState::Unloaded);
    walker.go([0.0, 1.0, 13.0]);
    assert_eq!(state(&walker), LevelState::LoadedNotVisible, "in a corner of the turned porch");
    walker.go([0.0, 1.0, 0.0]);
    assert!(["Table", "Chair", "Chair.001", "Lamp", "Switch"].iter().all(|name| walker.sees(name)));
    let collides = |name: &str| {
        let actor = walker.world.actors_named(name).next().unwrap();
        actor.assets().any(|asset| asset.kind() == COLLISION_KIND)
    };
    assert!(["Ground-col", "Wall.002", "Table", "UBX_Barrow_01"].into_iter().all(collides));
    assert!(!["Roof", "Door", "Barrow"].into_iter().any(collides));

    walker.world.set_layer("night", LayerState::Active).unwrap();
    walker.go([3.9, 1.0, 11.9]);
    assert_eq!(state(&walker), LevelState::Unloaded);
    assert!(walker.sees("Lantern") && walker.sees("Door") && !walker.sees("Table"));
}
