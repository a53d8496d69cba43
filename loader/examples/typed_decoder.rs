//! The loader alone: pack some files, then load them as typed values while frames go on.
//!
//! Run it with `cargo run -p farfield-loader --example typed_decoder`.

use std::time::Duration;

use farfield_loader::{ArchiveWriter, BoxError, Codec, Decoding, Kind, Loader, Priority, Request};

const HEIGHTS: Kind = Kind::new(*b"HGHT");
const SIDE: usize = 512;

struct HeightMap {
    metres: Vec<f32>,
    summit: f32,
}

/// Runs on a worker, once for each package however many ask for it.
fn decode_heights(input: &Decoding<'_>) -> Result<HeightMap, BoxError> {
    let (samples, rest) = input.bytes().as_chunks();
    if samples.len() != SIDE * SIDE || !rest.is_empty() {
        return Err(format!("expected {SIDE} by {SIDE} samples").into());
    }
    let metres: Vec<_> =
        samples.iter().map(|&sample| f32::from(u16::from_le_bytes(sample)) / 10.0).collect();
    Ok(HeightMap { summit: metres.iter().copied().fold(0.0, f32::max), metres })
}

fn main() -> Result<(), BoxError> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("terrain.pack");
    let mut writer = ArchiveWriter::create(&path)?;
    writer.set_codec(Codec::Lz4);
    writer.add("grass.txt", Kind::FILE, b"green", &[""; 0])?;
    for tile in 1..=4 {
        let height = |index: usize| (tile * (index % SIDE + index / SIDE)) as u16;
        let samples: Vec<u8> =
            (0..SIDE * SIDE).flat_map(|index| height(index).to_le_bytes()).collect();
        writer.add(&format!("tiles/{tile}"), HEIGHTS, &samples, &["grass.txt"])?;
    }
    writer.add("tiles/5", HEIGHTS, b"too short", &[""; 0])?;
    writer.finish()?;

    let weigh = |map: &HeightMap| size_of_val(&map.metres[..]) as u64;
    let loader = Loader::builder().weighed_decoder(HEIGHTS, decode_heights, weigh).build()?;
    loader.mount(&path)?;

    // The tile under the player is waited for.
    let first = Request::new("tiles/1").kind(HEIGHTS).priority(Priority::URGENT);
    let first = loader.load(first).wait(Duration::from_secs(10))?;
    println!("standing on {}, which needs {}", first.name(), first.dependencies()[0].name());

    // The others are polled once a frame. Dropping `pending` would cancel them.
    let (queue, mut arrived) = (loader.queue(), Vec::new());
    let pending = queue.load_all((2..=5).map(|tile| (tile, format!("tiles/{tile}"))));
    let mut left = pending.len();
    while left > 0 {
        left -= queue.poll(&mut arrived, 2);
        for completion in arrived.drain(..) {
            match completion.into_result().map(|output| output.into_package()) {
                Ok(package) => {
                    let package = package.ok_or("it was a load")?;
                    let map = package.decoded::<HeightMap>().ok_or("it is a height map")?;
                    println!("{} rises to {} m", package.name(), map.summit);
                }
                Err(error) => println!("{error}"),
            }
        }
        std::thread::sleep(Duration::from_millis(16));
    }
    let ledger = loader.ledger();
    println!("{} bytes held, {} cached", ledger.held_bytes(), ledger.cached_bytes());
    Ok(())
}
