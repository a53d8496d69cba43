//! The frame loop. It has the whole Bevy world, so that each change is carried out, and not merely
//! queued, before the next is taken: Bevy's own work is then inside the budget.

use std::fmt::Debug;
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use farfield::game::{Context, ContextId, Event as Happening, Output, Phase};
use farfield::{Change, Notice};

use crate::messages::{self, GameEvent, LevelChanged, StreamingChange, StreamingError};
use crate::status::Status;
use crate::streaming::Streaming;
use crate::{actors, content, moves, origin, reload, requests, saves, viewers};

/// More than a flush needs to close one archive, open another and restore a save in it.
const FLUSH_ROUNDS: usize = 8;
/// About what a worker takes over a small read from a local disk.
const NAP: Duration = Duration::from_micros(100);

/// The result of one of the plugin's own systems, which need nothing that may be missing.
pub(crate) fn run<T>(result: Result<T, impl Debug>) -> T {
    result.expect("the plugin's systems do not run within themselves")
}

pub(crate) fn stream(world: &mut World) {
    let streaming = world.resource::<Streaming>();
    let (began, is_loading) = (streaming.now(), streaming.status.is_loading());
    // A game may pause behind its loading screen, while the cap and retries wait for time to pass.
    let real = world.get_resource::<Time<Real>>().filter(|_| is_loading).map(Time::delta);
    let dt = real.or(world.get_resource::<Time>().map(Time::delta)).unwrap_or_default();
    let budget = if is_loading { streaming.loading_budget } else { Duration::ZERO };
    let budget = budget.max(streaming.budget);
    let left = |streaming: &Streaming| budget.saturating_sub(streaming.now().saturating_sub(began));
    let round = |world: &mut World, dt| {
        step(world, Duration::ZERO, |streaming| {
            let left = left(streaming);
            streaming.engine.frame(dt, left).detach();
        });
    };
    let uploads = is_loading.then(|| streaming.stats().uploads);
    round(world, dt);
    // Opening is a chain of small reads, each of which would otherwise take a frame.
    while let Some(uploads) = uploads {
        let mut streaming = world.resource_mut::<Streaming>();
        // Another round would bring another frame's allowance of uploads.
        let has_room = left(&streaming) > NAP * 4 && streaming.stats().uploads == uploads;
        if !(has_room && streaming.take_nap()) {
            break;
        }
        std::thread::sleep(NAP);
        round(world, Duration::ZERO);
    }
    let mut streaming = world.resource_mut::<Streaming>();
    streaming.frame_time = streaming.now().saturating_sub(began);
}

/// Streams with no budget, waiting for I/O, until what has been asked for is done or the time runs
/// out, and gives the status then. It suits a tool or a test. Call it from an exclusive system or a
/// command.
///
/// It does nothing while a change is being carried out, as when an observer of the plugin's
/// entities has queued the command.
pub fn flush(world: &mut World, timeout: Duration) -> Status {
    let streaming = world.resource::<Streaming>();
    let deadline = streaming.now().saturating_add(timeout);
    for _ in 0..if streaming.in_frame { 0 } else { FLUSH_ROUNDS } {
        let left = deadline.saturating_sub(world.resource::<Streaming>().now());
        step(world, left, |streaming| match deadline.saturating_sub(streaming.now()) {
            _ if streaming.opening.is_closing() => streaming.engine.close().detach(),
            left => streaming.engine.flush(left).detach(),
        });
        if !matches!(world.resource::<Streaming>().status, Status::Loading(_) | Status::Closing) {
            break;
        }
    }
    world.resource::<Streaming>().status.clone()
}

/// Ends play, and waits for saves to be written.
pub(crate) fn exit(world: &mut World) {
    world.resource_mut::<Streaming>().close();
    flush(world, Duration::ZERO);
}

fn step(world: &mut World, patience: Duration, open_frame: impl FnOnce(&mut Streaming)) {
    world.resource_mut::<Streaming>().in_frame = true;
    actors::report_edits(world);
    moves::report_roaming(world);
    // A seamless travel copies the actors that it keeps in whichever frame it crosses.
    let context = world.resource::<Streaming>().context();
    if context.is_some_and(|context| context.has_authority() && context.pending_travel().is_some())
    {
        saves::report_changes(world);
    }
    saves::start(world);
    saves::poll(world, patience);
    let opened = world.resource_mut::<Streaming>().advance_opening(patience);
    messages::report_all(world, opened.err());
    attach(world);
    request(world);

    content::begin_frame(world);
    open_frame(&mut world.resource_mut::<Streaming>());
    while let Some(output) = world.resource_mut::<Streaming>().engine.next_output() {
        match output {
            Output::Change(change) => apply(world, change),
            Output::Event(context, event) => hear(world, context, event),
        }
        actors::report_edits(world);
    }
    reload::despawn_unclaimed(world);
    let streaming = world.resource_mut::<Streaming>().into_inner();
    streaming.update_status();
    streaming.in_frame = false;
    // A game may add its viewers only once it has arrived.
    if streaming.status.is_ready()
        && std::mem::take(&mut streaming.viewers.are_missed)
        && !streaming.had_viewers
    {
        messages::notify(world, Notice::NoViewers);
    }
}

/// Tells the current world of the viewers, and a new one of the origin too.
fn attach(world: &mut World) {
    let streaming = world.resource_mut::<Streaming>().into_inner();
    let (current, zero) = (streaming.world_id(), streaming.zero);
    if std::mem::replace(&mut streaming.attached, current) != current {
        streaming.viewers = Default::default();
        streaming.requests.start_over();
        streaming.set_origin(zero.into()).expect("it was the origin of the world before");
    }
    let errors = run(world.run_system_cached(viewers::sync));
    messages::report_all(world, errors);
}

fn request(world: &mut World) {
    let errors = run(world.run_system_cached(requests::sync));
    messages::report_all(world, errors);
}

fn apply(world: &mut World, mut change: Change) {
    if let Change::Upload(upload) = &mut change
        && content::upload(world, upload)
    {
        return;
    }
    match change {
        Change::Release(asset) if content::release(world, &asset) => {}
        Change::Spawn(batch) => actors::spawn(world, &batch),
        Change::Despawn(batch) => actors::despawn(world, &batch),
        Change::Update(batch) => actors::update(world, &batch),
        Change::Reparent(batch) => actors::reparent(world, &batch),
        Change::Activate(batch) => actors::set_activated(world, &batch, true),
        Change::Deactivate(batch) => actors::set_activated(world, &batch, false),
        Change::OriginShift(shift) => {
            if shift.world() == world.resource::<Streaming>().world_id() {
                origin::shift(world, shift.origin().into());
            }
        }
        Change::Level(level) => {
            // The world that stands in before the first map has no name, and one empty level.
            let state = world.resource::<Streaming>().runtime().world(level.world());
            if state.is_ok_and(|state| !state.map_name().is_empty()) {
                messages::report_all(world, level.error().cloned());
                messages::announce(world, LevelChanged(level));
            }
        }
        Change::Notice(_, Notice::Closed) => {}
        Change::Notice(
            _,
            Notice::ActorFailed { error, .. } | Notice::ReloadFailed { error, .. },
        ) => messages::report(world, error),
        Change::Notice(_, Notice::NoViewers) => {
            world.resource_mut::<Streaming>().viewers.are_missed = true
        }
        Change::Notice(_, notice) => messages::notify(world, notice),
        other => _ = world.write_message(StreamingChange(other)),
    }
}

fn hear(world: &mut World, context: ContextId, event: Happening) {
    let is_new_world = matches!(event, Happening::WorldChanged { .. });
    match &event {
        Happening::WorldChanged { .. } => attach(world),
        Happening::Arrived { .. } => world.resource_mut::<Streaming>().has_just_arrived = true,
        Happening::TravelFailed { error, .. } => {
            let error = StreamingError::Open(error.clone());
            let streaming = world.resource_mut::<Streaming>().into_inner();
            let is_stranded =
                |it: &Context| it.pending_travel().is_none() && it.phase() != Phase::Playing;
            if streaming.opening.is_open() && streaming.context().is_some_and(is_stranded) {
                streaming.status = Status::Failed(error.clone());
            }
            messages::report(world, error);
        }
        Happening::Error(error) => messages::report(world, StreamingError::Game(error.clone())),
        _ => {}
    }
    messages::announce(world, GameEvent { context, event });
    // Observers may have added the levels that are asked for.
    if is_new_world {
        request(world);
    }
}
