//! Counts the triangles that a cooked map keeps resident, from its middle and from a corner.
//!
//! ```sh
//! cargo run --release -p farfield-cook --example horizon -- city.pack
//! ```

use std::collections::HashMap;
use std::time::Duration;

use farfield_loader::{Archive, BoxError};
use farfield_streaming::Viewer;
use farfield_world::{Area, Flushed, LevelState, World};

fn main() -> Result<(), BoxError> {
    let path = std::env::args_os().nth(1).ok_or("name an archive")?;
    let mut triangles = HashMap::<String, u64>::new();
    let summary = farfield_cook::Cooker::new().survey(&Archive::open(&path)?, |actor| {
        *triangles.entry(actor.level().to_owned()).or_default() += actor.triangles();
        Ok(())
    })?;
    let bounds = summary.bounds().ok_or("it draws nothing")?;
    let percent = |count: u64| 100.0 * count as f64 / summary.triangles() as f64;
    println!("{} triangles at full detail", summary.triangles());

    for (name, place) in [("middle", bounds.center()), ("corner", bounds.min())] {
        let mut world = World::open(&path)?;
        world.add_viewer(Viewer::at(place))?;
        let mut frame = world.flush(Area::All, Duration::from_secs(300));
        while frame.next().is_some() {}
        if frame.flushed() != Some(Flushed::Ready) {
            return Err(format!("from the {name}: {:?}", frame.flushed()).into());
        }
        drop(frame);

        let count = |counts: fn(LevelState) -> bool| -> u64 {
            let levels = world.active_levels().filter(|&(_, state)| counts(state));
            levels.filter_map(|(level, _)| triangles.get(world.level_name(level)?)).sum()
        };
        let (drawn, loaded) =
            (count(|state| state == LevelState::LoadedVisible), count(LevelState::is_loaded));
        println!(
            "from the {name}: {drawn} drawn ({:.2}%), {loaded} with hidden stand-ins ({:.2}%), {} MiB",
            percent(drawn),
            percent(loaded),
            world.stats().memory.total_bytes >> 20,
        );
    }
    Ok(())
}
