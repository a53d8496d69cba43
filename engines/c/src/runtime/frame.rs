//! Frames, flushes and closing: the ways to open the change stream, and the one to read it.

use farfield::game::Output;

use super::lending::Naming;
use super::{Running, farfield_change, farfield_runtime};
use crate::abi::*;
use crate::world::{farfield_area_desc, farfield_world};

impl farfield_runtime {
    fn begin(self, open: impl FnOnce(&mut Running) -> Result<(), Failure>) -> Result<(), Failure> {
        self.with(|running| {
            running.remove_closed_worlds();
            open(running)?;
            running.forget_buried();
            // After the frame's tick, so that the host can add a viewer before the first.
            running.poll_openings();
            Ok(())
        })
    }
}

/// Opens a frame, and ends any that is still open. `dt_seconds` is the game time since the last.
/// `budget_seconds` is the real time that farfield and the engine may spend on its changes; even
/// with 0 it makes progress. It never waits for I/O.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_begin_frame(
    runtime: farfield_runtime,
    dt_seconds: f64,
    budget_seconds: f64,
) -> farfield_status {
    guard(|| {
        let dt = elapsed(dt_seconds, "dt_seconds")?;
        let budget = limit(budget_seconds, "budget_seconds")?;
        runtime.begin(|running| {
            running.engine.frame(dt, budget).detach();
            Ok(())
        })
    })
}

/// Opens a frame of the world's runtime with no budget, in which `farfield_next_change` waits for
/// I/O until the area is there or the time, which may be `INFINITY`, runs out. Then ask
/// `farfield_flush_result`.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_begin_flush(
    world: farfield_world,
    area: *const farfield_area_desc,
    timeout_seconds: f64,
) -> farfield_status {
    guard(|| {
        let area = descriptor(area)?.area(world)?;
        let timeout = limit(timeout_seconds, "timeout_seconds")?;
        world.runtime()?.begin(|running| {
            let world = running.worlds.id_of(world)?;
            running.engine.flush_area(world, area, timeout).detach();
            Ok(())
        })
    })
}

/// Opens a flush that lasts until every travel has ended and the contexts' worlds have streamed
/// in. A travel that fails in it is its result.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_begin_travel_flush(
    runtime: farfield_runtime,
    timeout_seconds: f64,
) -> farfield_status {
    guard(|| {
        let timeout = limit(timeout_seconds, "timeout_seconds")?;
        runtime.begin(|running| {
            running.engine.flush(timeout).detach();
            Ok(())
        })
    })
}

/// Opens a flush that despawns all that was spawned, releases all that was uploaded, and waits
/// for saves that are being written. The worlds can still be saved afterwards.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_begin_close(runtime: farfield_runtime) -> farfield_status {
    guard(|| {
        runtime.begin(|running| {
            running.cancel_openings();
            running.engine.close().detach();
            Ok(())
        })
    })
}

/// Takes the open frame's next change, or null once the frame is over. Carry it out before taking
/// another: that time counts toward the budget. Any other call may be made meanwhile.
///
/// The change and all that it points to are valid until this is next called on that runtime, or
/// the runtime is destroyed.
///
/// Threads: any, one at a time; not in a callback. While a flush waits, so does every other call
/// on the runtime.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_next_change(
    runtime: farfield_runtime,
    out_change: *mut *const farfield_change,
) -> farfield_status {
    guard(|| {
        let out = output(out_change, "out_change")?;
        runtime.with(|Running { engine, worlds, contexts, opened, lender, .. }| {
            lender.take_back();
            if let Some((world, result)) = opened.pop_front() {
                *out = lender.lend_opening(world, result);
            }
            while out.is_null() {
                let next = engine.next_output();
                let mut naming = Naming { runtime, core: engine.runtime(), worlds };
                *out = match next {
                    Some(Output::Change(change)) => lender.lend_change(change, &mut naming),
                    Some(Output::Event(context, event)) => {
                        let world = engine.context(context).ok().map(|it| it.world_id());
                        lender.lend_event(&event, contexts.handle_of(context), world, &mut naming)
                    }
                    None => break,
                };
            }
            Ok(())
        })
    })
}

/// How the last flush or close ended: `FARFIELD_OK` if all of it is done, or else why not.
/// `FARFIELD_ERROR_UPLOAD` may mean that only deferred uploads are left: end them, and flush again.
/// It is `FARFIELD_ERROR_INVALID` while changes are left to take, and after another frame has begun.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_flush_result(runtime: farfield_runtime) -> farfield_status {
    guard(|| {
        let flushed = runtime.with(|running| Ok(running.engine.flushed()))?;
        let why = "the last frame was no flush, or still has changes to take";
        Ok(flushed.ok_or_else(|| Failure::invalid(why))??)
    })
}
