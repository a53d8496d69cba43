//! Real processes that share a folder, and are killed.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use farfield_loader::Codec;
use tempfile::tempdir;

use super::host::Host;
use super::{cache, load, names, occupied, stats};
use crate::support::{BLOCK, LONG, Random, assert_intact, numbered};

const BOUND: u64 = 2 << 20;
const PACKAGES: usize = 200;
const FOLDER: &str = "FARFIELD_TEST_CACHE";

/// About twice the bound.
fn archive() -> Vec<u8> {
    let size = |index: usize| if index.is_multiple_of(40) { BLOCK + 5000 } else { 100 * index };
    numbered(Codec::None, (0..PACKAGES).map(size))
}

/// A process that loads packages at random. It ends when it is killed or the test does.
struct Player(Child);

impl Player {
    /// Runs the calling test again, which must start with [`play`].
    fn start(test: &str, folder: &Path) -> Player {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", &format!("disk::processes::{test}"), "--nocapture"]);
        command.env(FOLDER, folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        Player(command.spawn().unwrap())
    }

    /// Waits for it to get on. It must not have failed.
    fn wait_for_round(&mut self) {
        let mut lines = BufReader::with_capacity(1, self.0.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("round")), "a player has failed");
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        let ended = self.0.try_wait().unwrap();
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
        assert!(ended.is_none() || std::thread::panicking(), "a player has failed");
    }
}

fn play() {
    let Some(folder) = std::env::var_os(FOLDER).map(std::path::PathBuf::from) else { return };
    std::thread::spawn(|| {
        _ = std::io::stdin().read(&mut [0]);
        std::process::exit(0);
    });
    let host = Host::new(fs::read(folder.join("game.pack")).unwrap());
    let (loader, mut random) =
        (host.run(&folder.join("cache"), BOUND), Random(std::process::id().into()));
    loop {
        let first = random.below(PACKAGES - 30);
        let batch = loader.load_batch(names(first..first + 30));
        assert!(batch.wait(LONG));
        batch.into_results().iter().for_each(|result| assert_intact(result.as_ref().unwrap()));
        // The test hears of a round just as its entries are being written.
        println!("round");
        assert!(cache(&loader).flush(LONG) && cache(&loader).warning().is_none());
        assert_eq!(stats(&loader).damaged(), 0);
    }
}

/// Holds off every writer.
fn lock(cache: &Path) -> File {
    let tally = File::open(cache.join("farfield-cache-1/tally")).unwrap();
    tally.lock().unwrap();
    tally
}

/// A later run finds no damage, no leftover, and the true count.
fn assert_sound(folder: &Path) {
    assert!(occupied(folder) <= BOUND);
    let loader = Host::new(archive()).run(folder, BOUND);
    assert!(cache(&loader).flush(LONG));
    assert!(!folder.join("farfield-cache-1/incoming").exists());
    let counted = stats(&loader).used_bytes();
    fs::remove_file(folder.join("farfield-cache-1/tally")).unwrap();
    let recount = Host::new(archive()).run(folder, BOUND);
    assert!(cache(&recount).flush(LONG));
    assert!(occupied(folder) <= counted);
    assert!(counted.abs_diff(stats(&recount).used_bytes()) <= 16 * 4096, "but for empty folders");
    load(&loader, &names(0..PACKAGES));
    assert_eq!(stats(&loader).damaged(), 0);
}

#[test]
fn a_kill_at_any_moment_leaves_the_cache_sound_and_within_its_bound() {
    play();
    let (folder, mut random) = (tempdir().unwrap(), Random(1));
    fs::write(folder.path().join("game.pack"), archive()).unwrap();
    let cache = folder.path().join("cache");
    for _ in 0..30 {
        let test = "a_kill_at_any_moment_leaves_the_cache_sound_and_within_its_bound";
        let mut player = Player::start(test, folder.path());
        (0..2).for_each(|_| player.wait_for_round());
        std::thread::sleep(Duration::from_micros(random.below(1500) as u64));
        drop(player);
        assert!(occupied(&cache) <= BOUND);
    }
    assert_sound(&cache);
}

#[test]
fn processes_that_write_at_once_share_the_bound() {
    play();
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("game.pack"), archive()).unwrap();
    let cache = folder.path().join("cache");
    let start = || Player::start("processes_that_write_at_once_share_the_bound", folder.path());
    let mut players = [start(), start(), start()];
    for round in 0..30 {
        players.iter_mut().for_each(Player::wait_for_round);
        if round % 10 == 9 {
            players[0] = start();
        }
        if round > 0 {
            let _held = lock(&cache);
            assert!(occupied(&cache) <= BOUND);
        }
    }
    drop(players);
    assert_sound(&cache);
}

#[test]
fn loads_do_not_wait_for_a_process_that_holds_the_lock() {
    let (host, folder) = (Host::new(numbered(Codec::None, [5000; 9])), tempdir().unwrap());
    load(&host.run(folder.path(), BOUND), &names(0..4));
    let held = lock(folder.path());
    let loader = host.run(folder.path(), BOUND);
    names(0..9).iter().for_each(|name| assert_intact(&loader.load(name).wait(LONG).unwrap()));
    assert_eq!((stats(&loader).hits(), stats(&loader).written_bytes()), (4, 0));
    held.unlock().unwrap();
}

#[test]
fn what_a_killed_writer_left_is_swept() {
    let (host, folder) = (Host::new(archive()), tempdir().unwrap());
    load(&host.run(folder.path(), BOUND), &names(0..9));
    fs::write(folder.path().join("farfield-cache-1/incoming"), [0; 9000]).unwrap();
    assert_sound(folder.path());
}
