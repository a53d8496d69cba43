//! Opening and closing worlds.

use std::time::Duration;

use farfield::{Error, Map, MapTicket};

use super::{Stage, farfield_world};
use crate::abi::*;
use crate::runtime::{Running, farfield_runtime};

/// What to open, and how.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_world_desc {
    /// `sizeof(farfield_world_desc)`.
    pub size: usize,
    /// The map to run; by default the archive's first.
    pub map: *const c_char,
    /// How long to wait for the map; by default with no limit.
    pub timeout_seconds: f64,
    /// Does not wait at all. Frames read the map, and end with `FARFIELD_NOTICE_OPENED` or
    /// `FARFIELD_NOTICE_OPEN_FAILED`. Until then, calls on the world are `FARFIELD_PENDING`.
    pub in_background: MaybeUninit<bool>,
    /// Runs a map that is in no archive and has no levels, for spawning and generating in.
    pub empty: MaybeUninit<bool>,
}

sized!(farfield_world_desc, empty);

impl Running {
    fn run(&mut self, map: Result<Map, Error>) -> Result<Stage, Failure> {
        let map = map.map_err(Failure::from).map_err(|why| match &self.archive {
            Some(archive) if !why.to_string().contains(archive) => why.about(archive),
            _ => why,
        })?;
        let runtime = self.engine.runtime_mut();
        let id = runtime.add_world(map);
        self.furnishings.furnish(runtime.world_mut(id)?);
        Ok(Stage::Open(id))
    }

    fn end_opening(&mut self, world: farfield_world, stage: Result<Stage, Failure>) {
        self.opened.push_back((world, stage.as_ref().map(drop).map_err(Failure::clone)));
        self.worlds.set(world, stage.unwrap_or_else(Stage::Failed));
    }

    pub(crate) fn poll_openings(&mut self) {
        for (world, mut ticket) in std::mem::take(&mut self.worlds.openings) {
            match MapTicket::poll(&mut ticket).map(|map| self.run(map)) {
                // The ticket tries again by itself.
                Some(Err(why)) if why.status == FARFIELD_ERROR_UNAVAILABLE => {
                    self.opened.push_back((world, Err(why)));
                    self.worlds.openings.push((world, ticket));
                }
                Some(stage) => self.end_opening(world, stage),
                None => self.worlds.openings.push((world, ticket)),
            }
        }
    }

    pub(crate) fn cancel_openings(&mut self) {
        for (world, _) in std::mem::take(&mut self.worlds.openings) {
            let why = Failure::new(FARFIELD_ERROR_CANCELLED, "the runtime was closed meanwhile");
            self.end_opening(world, Err(why));
        }
    }

    /// Before a frame: frees the worlds that the host has closed, and has heard the last of.
    pub(crate) fn remove_closed_worlds(&mut self) {
        let super::Worlds { leaving, closed, .. } = &mut self.worlds;
        for id in leaving.extract_if(.., |id| closed.contains(id)) {
            _ = self.engine.runtime_mut().remove_world(id);
        }
    }

    /// Makes the handles of worlds and contexts that are gone stale.
    pub(crate) fn forget_buried(&mut self) {
        let is_gone = |id: &mut _| self.engine.runtime().world(*id).is_err();
        let gone: Vec<_> = self.worlds.closed.extract_if(.., is_gone).collect();
        for id in gone {
            if let Some(&handle) = self.worlds.handles.get(&id) {
                self.worlds.forget(handle);
            }
            self.contexts.forget_removed(&self.engine);
        }
    }
}

/// Runs a map from what is mounted. It waits until the map is read, unless told not to, but loads
/// no level. The world lasts until you close it or destroy the runtime.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_world_open(
    runtime: farfield_runtime,
    desc: *const farfield_world_desc,
    out_world: *mut farfield_world,
) -> farfield_status {
    guard(|| {
        let (out, desc) = (output(out_world, "out_world")?, descriptor(desc)?);
        let name = optional_text(desc.map, "map")?;
        let timeout = non_zero(limit(desc.timeout_seconds, "timeout_seconds")?);
        let (mut ticket, mut map) = (None, None);
        if flag(desc.empty) {
            map = Some(runtime.with_core(|core| Ok(core.empty_map(name.unwrap_or_default())))?);
        } else {
            ticket = Some(runtime.with_core(|core| Ok(core.load_map(name)))?);
        }
        // Under no lock, so that another thread's frames go on.
        if let Some(ticket) = ticket.take_if(|_| !flag(desc.in_background)) {
            let waits = runtime.with(|running| Ok(running.waits()))?;
            map = Some(waits.during(|| ticket.wait(timeout.unwrap_or(Duration::MAX))));
        }
        runtime.with(|running| {
            let stage = map.map_or(Ok(Stage::Opening), |map| running.run(map))?;
            let world = running.worlds.add(stage, runtime);
            running.worlds.own.insert(world);
            match ticket {
                Some(ticket) => running.worlds.openings.push((world, ticket)),
                None if flag(desc.in_background) => running.opened.push_back((world, Ok(()))),
                None => {}
            }
            *out = world;
            Ok(())
        })
    })
}

/// `FARFIELD_OK` if a world is open, `FARFIELD_PENDING` while its map is being read, or else why
/// that failed.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_world_status(world: farfield_world) -> farfield_status {
    guard(|| world.apply(|_| ()))
}

/// Has the coming frames despawn all of a world that you opened, ending with
/// `FARFIELD_NOTICE_CLOSED`. It can be saved until the frame after that, and is then gone. One
/// that is not open yet is gone at once.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_world_close(world: farfield_world) -> farfield_status {
    guard(|| {
        world.runtime()?.with(|running| {
            if !running.worlds.own.remove(&world) {
                return Err(Failure::invalid("the world is a context's, or is closing already"));
            }
            if let Ok(id) = running.worlds.id_of(world) {
                running.worlds.leaving.push(id);
                return Ok(running.engine.runtime_mut().close_world(id)?);
            }
            running.worlds.openings.retain(|(other, _)| *other != world);
            running.opened.retain(|(other, _)| *other != world);
            running.worlds.forget(world);
            Ok(())
        })
    })
}
