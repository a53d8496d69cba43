use std::sync::{Arc, Mutex};

use farfield_content::TEXTURE_KIND;
use farfield_cook::{Cooker, Progress, Stage, demo};
use farfield_loader::{Archive, ArchiveWriter, Codec, Kind};

use crate::support::*;

#[test]
fn the_city_cooks_strictly_to_the_same_bytes_on_any_number_of_threads() {
    let [one, many] = [1, 7].map(|threads| {
        let project = Project::with(Cooker::new().strict(true).proxies(false));
        let city = demo::write_city(&project.path("city"), 0.6).unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| project.cook_file(&city).unwrap())
    });
    assert!(one.bytes == many.bytes);
    let size = one.summary.bounds().unwrap().size();
    assert_eq!([size[0].round(), size[2].round()], [600.0; 2]);
    assert_eq!(one.packages(TEXTURE_KIND).len(), 7);
    assert!(one.summary.levels() > 25 && one.actors.iter().any(|actor| actor.class == "car"));
}

#[test]
fn progress_rises_to_its_total_in_each_stage() {
    let reports = Arc::new(Mutex::new(Vec::<Progress>::new()));
    let sink = reports.clone();
    let project = Project::with(
        Cooker::new().on_progress(move |progress| sink.lock().unwrap().push(progress)),
    );
    project.cook_file(&demo::write_city(&project.path("city"), 0.2).unwrap()).unwrap();
    let reports = reports.lock().unwrap();
    let stages: Vec<_> = reports.chunk_by(|a, b| a.stage() == b.stage()).collect();
    let expected = [Stage::Reading, Stage::Textures, Stage::Meshes, Stage::Bounds, Stage::Writing];
    assert!(stages.iter().map(|stage| stage[0].stage()).eq(expected));
    assert!(stages.iter().all(|stage| stage.iter().map(Progress::done).eq(0..=stage[0].total())));
}

#[test]
fn the_codec_changes_only_what_is_stored() {
    let [plain, packed] = [Codec::None, Codec::Lz4].map(|codec| {
        let project = Project::with(Cooker::new().codec(codec));
        project.cook_file(&demo::write_city(&project.path("city"), 0.1).unwrap()).unwrap()
    });
    assert_eq!(plain.actors, packed.actors);
    assert_eq!(plain.summary.stored_bytes(), packed.summary.decoded_bytes());
    assert!(packed.summary.stored_bytes() < plain.summary.stored_bytes());
}

#[test]
fn a_city_of_no_sensible_size_is_refused() {
    let project = Project::new();
    for kilometres in [0.0, 1e6, f64::NAN] {
        assert!(
            demo::write_city(&project.path("city"), kilometres)
                .unwrap_err()
                .to_string()
                .contains("0.1 to 20 km")
        );
    }
}

#[test]
fn an_archive_of_plain_files_has_packages_and_no_world() {
    let mut writer = ArchiveWriter::in_memory();
    writer.add("notes.txt", Kind::FILE, b"hello", &[] as &[&str]).unwrap();
    let archive =
        Archive::from_bytes("files", writer.finish().unwrap().into_bytes().unwrap()).unwrap();
    let summary = Cooker::new().survey(&archive, |_| panic!("it has no actors")).unwrap();
    assert_eq!(
        (summary.packages(), summary.decoded_bytes(), summary.levels(), summary.bounds()),
        (1, 5, 0, None)
    );
}
