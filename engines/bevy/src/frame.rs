//! The frame loop. It has the whole Bevy world, so that each change is carried out, and not merely
//! queued, before the next is taken: Bevy's own work is then inside the budget.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_time::Time;
use farfield::{Area, Change, Flushed, Notice};

use crate::messages::{self, StreamingChange};
use crate::streaming::Streaming;
use crate::{actors, assets, viewers};

pub(crate) fn stream(world: &mut World) {
    viewers::sync(world);
    let dt = world.resource::<Time>().delta();
    let streaming = world.resource_mut::<Streaming>().into_inner();
    streaming.world.frame(dt, streaming.budget).detach();
    drain(world);
}

/// Streams with no budget, waiting for I/O, until an area is there or the time runs out. Call it
/// from an exclusive system or a command.
///
/// It does nothing, and returns `None`, if no archive is open or if a change is being carried out,
/// as when an observer of the plugin's entities queued the command.
pub fn flush(world: &mut World, area: Area, timeout: Duration) -> Option<Flushed> {
    between_frames(world)?;
    viewers::sync(world);
    world.resource_mut::<Streaming>().flush(area, timeout).detach();
    drain(world);
    world.resource::<Streaming>().runtime().flushed()
}

/// Despawns every actor and releases every mesh, with no budget, and removes the [`Streaming`]
/// resource. It returns the closed world, which can still be saved; or `None`, as [`flush`] does.
pub fn close(world: &mut World) -> Option<farfield::World> {
    between_frames(world)?.close().detach();
    drain(world);
    world.remove_resource::<Streaming>().map(|streaming| streaming.world)
}

/// A frame opened halfway through a batch would take the stream out of order.
fn between_frames(world: &mut World) -> Option<Mut<'_, Streaming>> {
    world.get_resource_mut::<Streaming>().filter(|streaming| !streaming.draining)
}

fn drain(world: &mut World) {
    world.resource_mut::<Streaming>().draining = true;
    while let Some(change) = world.resource_mut::<Streaming>().runtime_mut().next_change() {
        apply(world, change);
    }
    world.resource_mut::<Streaming>().draining = false;
}

fn apply(world: &mut World, mut change: Change) {
    if let Change::Upload(upload) = &mut change
        && assets::upload(world, upload)
    {
        return;
    }
    match &change {
        Change::Release(asset) if assets::release(world, asset) => return,
        Change::Spawn(batch) => return actors::spawn(world, batch),
        Change::Despawn(batch) => return actors::despawn(world, batch),
        Change::Reparent(batch) => return actors::reparent(world, batch),
        Change::Activate(batch) => return actors::set_activated(world, batch, true),
        Change::Deactivate(batch) => return actors::set_activated(world, batch, false),
        Change::Update(batch) => actors::update(world, batch),
        Change::OriginShift(shift) => actors::shift(world, shift.offset()),
        Change::Level(level) => {
            if let Some(error) = level.error() {
                messages::report(world, error.clone());
            }
        }
        Change::Notice(_, Notice::ActorFailed { error, .. }) => {
            messages::report(world, error.clone());
        }
        Change::Notice(_, Notice::Closed) => {}
        Change::Notice(_, notice) => tracing::warn!("{notice}"),
        _ => {}
    }
    world.write_message(StreamingChange(change));
}
