use crate::support::{Desk, Ran};

#[test]
fn the_demo_cooks_and_flies_and_leaves_only_its_report() {
    let desk = Desk::new();
    let mut command = desk.command("demo --size 0.3 --speed 5000 --json");
    let ran = Ran::from(command.env("TMPDIR", desk.path(".")).output().unwrap()).succeeded();
    let summary = ran.json();
    assert!(summary["triangles"].as_u64() > Some(1000));
    assert_eq!(summary["actors_spawned"], summary["actors"]);
    assert_eq!(summary["levels_loaded"], summary["levels"]);
    assert_eq!(desk.listing("."), ["farfield-demo.html"]);
}

#[test]
fn the_demo_keeps_its_files_where_told_but_never_among_others() {
    let desk = Desk::new();
    for _ in 0..2 {
        let ran = desk.run("demo --size 0.1 --teleport -o city").succeeded();
        ran.printed(&["triangles", "frame time", "city.pack", "report.html"]);
    }
    desk.run("inspect city/city.pack --verify").succeeded();
    desk.write("mine/city.gltf", "my own");
    desk.run("demo -o mine").failed(1, &["mine", "other files"]);
    assert_eq!(desk.read("mine/city.gltf"), b"my own");
    desk.run("demo --size 900").failed(2, &["--size"]);
}
