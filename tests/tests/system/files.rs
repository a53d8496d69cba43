//! Real files and real threads.

use std::time::Duration;

use farfield::check::Checker;
use farfield::loader::ArchiveWriter;
use farfield::{ActorId, Area, Flushed, Frame, Kind, Save, Viewer, World};
use farfield_tests::Blueprint;

fn take(mut frame: Frame<'_>, checker: &mut Checker) {
    while let Some(change) = frame.next() {
        checker.observe(&change).unwrap();
    }
    assert_eq!(frame.flushed(), Some(Flushed::Ready));
}

#[test]
fn a_world_streams_from_a_file_on_worker_threads() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("strip.pack");
    std::fs::write(&path, Blueprint::strip(100, 20_000).build()).unwrap();
    let (mut world, mut checker) = (World::open(&path).unwrap(), Checker::new());
    let viewer = world.add_viewer(Viewer::at([0.0; 3])).unwrap();
    for x in [50.0, 5050.0, 9950.0] {
        world.move_viewer(viewer, [x, 0.0, 0.0]).unwrap();
        take(world.flush(Area::All, Duration::MAX), &mut checker);
        assert_eq!(world.actor_count(), if x == 5050.0 { 11 } else { 6 });
    }
    take(world.close(), &mut checker);
    checker.check_closed().unwrap();
}

#[test]
fn opening_what_is_no_world_names_the_file_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let whole = Blueprint::strip(3, 100).build();
    let mut plain = ArchiveWriter::in_memory();
    plain.add("readme", Kind::FILE, b"hello", &[] as &[&str]).unwrap();
    let files = [
        ("missing.pack", None, "No such file"),
        ("empty.pack", Some(Vec::new()), "archive"),
        ("picture.pack", Some(vec![0x89; 5000]), "not a farfield archive"),
        ("cut.pack", Some(whole[..whole.len() / 2].to_vec()), "cut"),
        ("plain.pack", plain.finish().unwrap().into_bytes(), "no map"),
    ];
    for (name, bytes, cause) in files {
        let path = folder.path().join(name);
        bytes.into_iter().for_each(|bytes| std::fs::write(&path, bytes).unwrap());
        let message = World::open(&path).unwrap_err().to_string();
        assert!(
            message.matches(name).count() == 1 && (message.contains(cause) || cfg!(windows)),
            "{message}"
        );
    }
}

/// Ten crates of one name under an editor's root, but for those that were deleted.
fn cook_crates(folder: &std::path::Path, deleted: Option<usize>, cell_size: f64) -> World {
    let crates: Vec<_> = (0..10)
        .filter(|&n| Some(n) != deleted)
        .map(|n| {
            format!(r#"{{"name":"crate","translation":[{},0,0],"extras":{{"n":{n}}}}}"#, n * 40)
        })
        .collect();
    let children: Vec<_> = (1..=crates.len()).collect();
    let scene = format!(
        r#"{{"asset":{{"version":"2.0"}},"scenes":[{{"nodes":[0]}}],"nodes":[{{"name":"root","children":{children:?}}},{}]}}"#,
        crates.join(",")
    );
    let (input, output) = (folder.join("crates.gltf"), folder.join(format!("{cell_size}.pack")));
    std::fs::write(&input, scene).unwrap();
    farfield_cook::Cooker::new().cell_size(cell_size).cook(&input, &output).unwrap();
    let mut world = World::open(output).unwrap();
    world.add_viewer(Viewer::at([0.0; 3])).unwrap();
    world
}

fn crates(world: &World) -> Vec<(i64, ActorId)> {
    let mut crates: Vec<_> = world
        .actors_named("crate")
        .map(|actor| (actor.property("n").unwrap().as_i64().unwrap(), actor.id()))
        .collect();
    crates.sort();
    crates
}

/// W24
#[test]
fn the_same_one_of_ten_namesakes_stays_destroyed_after_an_edit_and_a_recook() {
    let folder = tempfile::tempdir().unwrap();
    let mut world = cook_crates(folder.path(), None, 128.0);
    take(world.flush(Area::All, Duration::MAX), &mut Checker::new());
    let sixth = crates(&world)[6].1;
    world.destroy(sixth).unwrap();
    world.save().write_file(folder.path().join("slot")).unwrap();

    let mut world = cook_crates(folder.path(), Some(2), 50.0);
    let restored = world.restore(&Save::read_file(folder.path().join("slot")).unwrap()).unwrap();
    take(world.flush(Area::All, Duration::MAX), &mut Checker::new());
    assert_eq!(restored.result().unwrap().unwrap().orphans(), []);
    assert_eq!(
        crates(&world).iter().map(|(n, _)| *n).collect::<Vec<_>>(),
        [0, 1, 3, 4, 5, 7, 8, 9]
    );
}
