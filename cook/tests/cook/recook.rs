//! A recook does little, and gives what a clean cook gives, whatever became of its cache.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use farfield_cook::{CookLimits, CookReport, Cooker};
use farfield_loader::Codec;
use serde_json::json;

use crate::support::{Gltf, Project, png};

const TEXTURES: u8 = 12;
const CACHE: &str = ".out.pack.cache/farfield-cache";

pub fn picture(seed: u8) -> Vec<u8> {
    let texel = |n: u32| [seed, (n * 7) as u8, ((n * n) >> 3) as u8, 255];
    png(32, &(0..1024).map(texel).collect::<Vec<_>>())
}

/// `town.gltf`: a row of triangles, each with a texture file of its own.
pub struct Town {
    pub project: Project,
    pub gltf: Gltf,
}

impl Town {
    pub fn new() -> Self {
        let (project, names) = (Project::new(), (0..TEXTURES).map(|n| format!("art/{n}.png")));
        let names: Vec<String> = names.collect();
        names.iter().zip(0..).for_each(|(name, n)| _ = project.write(name, picture(n)));
        let gltf = Gltf::textured(&names.iter().map(String::as_str).collect::<Vec<_>>());
        let mut town = Self { project, gltf };
        (0..TEXTURES).for_each(|n| town.place(n.into(), f64::from(n) * 30.0));
        town
    }

    pub fn place(&mut self, node: usize, x: f64) {
        self.gltf.json["nodes"][node]["translation"] = json!([x, 0, 0]);
        self.save();
    }

    pub fn save(&self) {
        self.project.write("town.bin", &self.gltf.bin);
        self.project.write("town.gltf", self.gltf.text(Some("town.bin")));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.project.path(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The bytes of a cook that has no cache.
    pub fn clean(&self, cooker: &Cooker) -> Vec<u8> {
        let cooker = cooker.clone().no_cache();
        cooker.cook(&self.path("town.gltf"), &self.path("clean.pack")).unwrap();
        self.read("clean.pack")
    }

    /// Cooks to `out.pack`, which must come out as a clean cook does.
    #[track_caller]
    pub fn cook_with(&self, cooker: &Cooker) -> CookReport {
        let report = cooker.cook_with_report(&self.path("town.gltf"), &self.path("out.pack"));
        assert!(self.read("out.pack") == self.clean(cooker), "it differs from a clean cook");
        report.unwrap()
    }

    #[track_caller]
    pub fn cook(&self) -> CookReport {
        self.cook_with(&Cooker::new())
    }
}

fn work(report: &CookReport) -> [u64; 2] {
    [report.steps_run(), report.assets_compressed()]
}

#[test]
fn a_recook_redoes_only_what_changed() {
    let mut town = Town::new();
    let first = town.cook();
    assert!(work(&first).iter().all(|&count| count >= TEXTURES.into()), "{first:?}");
    let again = town.cook();
    assert_eq!((work(&again), again.cache_problem()), ([0, 0], None));
    assert!(again.steps_reused() >= TEXTURES.into());

    town.project.write("art/3.png", picture(99));
    assert_eq!(work(&town.cook()), [1, 1]);
    town.place(5, -40.0);
    assert_eq!(work(&town.cook()), [0, 0]);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let mut town = Town::new();
    town.cook();
    let (before, bin) = (town.read("out.pack"), town.path("town.bin"));
    let modified = bin.metadata().unwrap().modified().unwrap();
    town.gltf.bin[12..16].copy_from_slice(&2f32.to_le_bytes());
    fs::write(&bin, &town.gltf.bin).unwrap();
    fs::File::options().write(true).open(&bin).unwrap().set_modified(modified).unwrap();
    town.cook();
    assert!(town.read("out.pack") != before);
}

#[test]
fn changed_options_take_effect() {
    let town = Town::new();
    for cooker in [Cooker::new(), Cooker::new().codec(Codec::None), Cooker::new().cell_size(16.0)] {
        town.cook_with(&cooker);
    }
    let small = Cooker::new().limits(CookLimits::default().max_image_side(16));
    let error = small.cook(&town.path("town.gltf"), &town.path("out.pack")).unwrap_err();
    assert!(error.to_string().contains("max_image_side"), "{error}");
}

#[test]
fn a_cache_that_was_cut_short_gives_what_is_left_of_it() {
    let town = Town::new();
    let (all, whole) = (town.cook().assets_compressed(), town.read(CACHE));
    for length in [0, 7, 16, 40, whole.len() / 2, whole.len() - 1] {
        town.project.write(CACHE, &whole[..length]);
        let redone = town.cook().assets_compressed();
        assert_eq!(redone < all, length > 40, "cut to {length}");
        assert_eq!(work(&town.cook()), [0, 0], "cut to {length}");
    }
}

#[test]
fn damage_anywhere_in_the_cache_is_mended() {
    let town = Town::new();
    town.cook();
    let (whole, clean) = (town.read(CACHE), town.read("out.pack"));
    let cook = || Cooker::new().cook_with_report(&town.path("town.gltf"), &town.path("out.pack"));
    let mut told = 0;
    let ends = (0..64).step_by(8).chain((whole.len() - 400..whole.len()).step_by(19));
    for at in ends.chain((0..whole.len()).step_by(whole.len() / 23)) {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x10;
        town.project.write(CACHE, damaged);
        told +=
            usize::from(cook().unwrap().cache_problem().is_some_and(|it| it.contains("damaged")));
        assert!(town.read("out.pack") == clean, "byte {at}");
        assert_eq!(work(&cook().unwrap()), [0, 0], "byte {at}");
    }
    assert!(told > 0);
}

#[test]
fn a_failed_cook_keeps_the_cache() {
    let town = Town::new();
    town.cook();
    town.project.write("town.gltf", "{");
    Cooker::new().cook(&town.path("town.gltf"), &town.path("out.pack")).unwrap_err();
    town.save();
    assert_eq!(work(&town.cook()), [0, 0]);
}

#[test]
fn the_cache_drops_what_is_no_longer_used() {
    let mut town = Town::new();
    town.cook();
    let size = town.read(CACHE).len();
    for edit in 0..TEXTURES {
        town.project.write("art/0.png", picture(100 + edit));
        assert_eq!(work(&town.cook()), [1, 1]);
        assert!(town.read(CACHE).len() <= size * 5 / 4 + 100);
    }
    town.gltf.json["nodes"].as_array_mut().unwrap().truncate(1);
    town.save();
    town.cook();
    assert!(town.read(CACHE).len() < size / 8);
}

#[test]
fn the_cache_can_be_moved_or_turned_off() {
    let town = Town::new();
    let off = Cooker::new().no_cache();
    (0..2).for_each(|_| assert!(town.cook_with(&off).steps_run() >= TEXTURES.into()));
    let moved = Cooker::new().cache(town.path("far/away"));
    moved.cook(&town.path("town.gltf"), &town.path("v1.pack")).unwrap();
    assert_eq!(work(&town.cook_with(&moved)), [0, 0]);
    let names = fs::read_dir(town.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(names.into_iter().all(|name| !name.to_string_lossy().starts_with('.')));
}

#[test]
fn a_cache_that_cannot_be_made_is_no_failure() {
    let town = Town::new();
    town.project.write(".out.pack.cache", "a file of the user's");
    let report = town.cook();
    assert!(report.cache_problem().unwrap().contains(".out.pack.cache"), "{report:?}");
    assert_eq!(report.summary().warnings(), [""; 0]);
    assert_eq!(town.read(".out.pack.cache"), b"a file of the user's");
}

#[test]
fn a_second_cook_at_the_same_time_goes_without_the_cache() {
    let town = Town::new();
    let (input, output) = (town.path("town.gltf"), town.path("out.pack"));
    let second = Arc::new(Mutex::new(None));
    let (paths, slot) = ([input.clone(), output.clone()], second.clone());
    let first = Cooker::new().threads(1).on_progress(move |progress| {
        let cook = || Cooker::new().threads(1).cook_with_report(&paths[0], &paths[1]).unwrap();
        if progress.done() == 3 {
            let apart = || std::thread::scope(|scope| scope.spawn(cook).join().unwrap());
            slot.lock().unwrap().get_or_insert_with(apart);
        }
    });
    assert_eq!(first.cook_with_report(&input, &output).unwrap().cache_problem(), None);
    let second = second.lock().unwrap().take().unwrap();
    assert!(second.cache_problem().unwrap().contains("another cook"));
    assert!(town.read("out.pack") == town.clean(&Cooker::new()));
    assert_eq!(work(&town.cook()), [0, 0]);
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let mut town = Town::new();
    for district in 0..9 {
        let x = f64::from(district) * 400.0;
        town.project.write(&format!("art/{district}.png"), picture(district % 4));
        town.place(district.into(), x);
        // The files share some textures and models, so the first to name each must be the same.
        town.gltf.json["nodes"][usize::from(district)]["name"] = json!(format!("at {x}"));
        town.project.write(&format!("district{district}.gltf"), town.gltf.text(Some("town.bin")));
    }
    let cook = |threads| {
        let seen = Arc::new(Mutex::new(0));
        let most = seen.clone();
        let cooker = Cooker::new().no_cache().threads(threads);
        let cooker =
            cooker.on_progress(move |_| *most.lock().unwrap() = rayon::current_num_threads());
        cooker.cook(&town.path(""), &town.path("out.pack")).unwrap();
        assert_eq!(*seen.lock().unwrap(), threads);
        town.read("out.pack")
    };
    let alone = cook(1);
    assert!([2, 7].into_iter().all(|threads| cook(threads) == alone));
}

#[test]
fn a_first_cook_reuses_nothing_though_its_steps_repeat() {
    let town = Town::new();
    (0..TEXTURES).for_each(|n| _ = town.project.write(&format!("art/{n}.png"), picture(0)));
    assert_eq!(town.cook().steps_reused(), 0);
    assert!(town.cook().steps_reused() > 0);
}
