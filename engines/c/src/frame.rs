//! Frames, flushes and closing: the three ways to open the change stream, and the one to read it.

use std::mem::MaybeUninit;

use crate::area::farfield_area_desc;
use crate::arguments::{descriptor, elapsed, limit, output};
use crate::change::farfield_change;
use crate::status::{Failure, farfield_status, guard};
use crate::world::farfield_world;

/// Opens a frame, and ends any that is still open. `dt_seconds` is the game time since the last.
/// `budget_seconds` is the real time that farfield and the engine may spend on its changes; even
/// with 0 it makes progress. It never waits for I/O.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_begin_frame(
    world: farfield_world,
    dt_seconds: f64,
    budget_seconds: f64,
) -> farfield_status {
    guard(|| {
        let dt = elapsed(dt_seconds, "dt_seconds")?;
        let budget = limit(budget_seconds, "budget_seconds")?;
        world.with(|opened| {
            opened.world.frame(dt, budget).detach();
            Ok(())
        })
    })
}

/// Opens a frame with no budget, in which `farfield_next_change` waits for I/O until the area is
/// there or the time, which may be `INFINITY`, runs out. Then ask `farfield_flush_result`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_begin_flush(
    world: farfield_world,
    area: *const farfield_area_desc,
    timeout_seconds: f64,
) -> farfield_status {
    guard(|| {
        // SAFETY: the crate's contract covers the descriptor.
        let area = unsafe { descriptor(area) }?.area()?;
        let timeout = limit(timeout_seconds, "timeout_seconds")?;
        world.with(|opened| {
            opened.world.flush(area, timeout).detach();
            Ok(())
        })
    })
}

/// Opens a frame with no budget that despawns all that was spawned, and releases all that was
/// uploaded.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_begin_close(world: farfield_world) -> farfield_status {
    guard(|| {
        world.with(|opened| {
            opened.world.close().detach();
            Ok(())
        })
    })
}

/// Takes the open frame's next change, or null once the frame is over. Carry it out before taking
/// another: that time counts toward the budget.
///
/// The change and all that it points to belong to the world. They are valid until this is next
/// called on that world, or the world is destroyed.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_next_change(
    world: farfield_world,
    out_change: Option<&mut MaybeUninit<*const farfield_change>>,
) -> farfield_status {
    guard(|| {
        let out = output(out_change, std::ptr::null(), "out_change")?;
        world.with(|opened| {
            opened.lender.take_back();
            while let Some(change) = opened.world.runtime_mut().next_change() {
                if let Some(lent) = opened.lender.lend(&change) {
                    *out = lent;
                    break;
                }
            }
            Ok(())
        })
    })
}

/// How the last flush or close ended: `FARFIELD_OK` if all of it is done, or else why not. It is
/// `FARFIELD_ERROR_INVALID` while changes are left to take, and after another frame has begun.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_flush_result(world: farfield_world) -> farfield_status {
    guard(|| {
        let flushed = world.with(|opened| Ok(opened.world.runtime().flushed()))?;
        let why = "the last frame was no flush, or still has changes to take";
        Ok(flushed.ok_or_else(|| Failure::invalid(why))?.into_result()?)
    })
}
