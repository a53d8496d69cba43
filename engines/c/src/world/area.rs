//! Areas, and whether one is there yet.

use farfield::{Area, Readiness, WhenBehind};

use self::farfield_area_kind::*;
use self::farfield_when_behind::*;
use super::{farfield_level, farfield_viewer, farfield_world, level_in};
use crate::abi::*;

/// Which part of a world an area is, and which of its fields are read.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_area_kind {
    /// Every level that is wanted.
    FARFIELD_AREA_ALL = 0,
    /// What `viewer` needs where it stands.
    FARFIELD_AREA_VIEWER = 1,
    /// The levels within `radius` of `position`. They come only if a viewer asks for them.
    FARFIELD_AREA_AROUND = 2,
    /// The one `level`.
    FARFIELD_AREA_LEVEL = 3,
    /// What makes a flush due.
    FARFIELD_AREA_BLOCKING = 4,
}

choices!(farfield_area_kind:
    FARFIELD_AREA_ALL, FARFIELD_AREA_VIEWER, FARFIELD_AREA_AROUND, FARFIELD_AREA_LEVEL,
    FARFIELD_AREA_BLOCKING
);

/// The part of a world to wait for.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_area_desc {
    /// `sizeof(farfield_area_desc)`.
    pub size: usize,
    /// Which other fields are read.
    pub kind: MaybeUninit<farfield_area_kind>,
    /// A level.
    pub level: farfield_level,
    /// A viewer.
    pub viewer: farfield_viewer,
    /// A place in the world.
    pub position: [f64; 3],
    /// In metres.
    pub radius: f64,
}

sized!(farfield_area_desc, radius);

impl farfield_area_desc {
    pub(crate) unsafe fn area(self, world: farfield_world) -> Result<Area, Failure> {
        Ok(match choice(self.kind, "kind")? {
            FARFIELD_AREA_ALL => Area::All,
            FARFIELD_AREA_VIEWER => Area::Viewer(world.viewer_id(self.viewer)?),
            FARFIELD_AREA_AROUND if self.radius >= 0.0 => {
                Area::around(point(self.position, "position")?, self.radius)
            }
            FARFIELD_AREA_AROUND => {
                return Err(Failure::invalid(format_args!("`radius` cannot be {}", self.radius)));
            }
            FARFIELD_AREA_LEVEL => Area::Level(world.with(|world| level_in(world, self.level))?),
            FARFIELD_AREA_BLOCKING => Area::Blocking,
        })
    }
}

pub(crate) fn progress_of(readiness: Readiness) -> Result<f32, Failure> {
    match (&readiness, readiness.error()) {
        (_, Some(error)) => Err(error.into()),
        (Readiness::Pending(progress), _) => Ok(*progress),
        _ => Ok(1.0),
    }
}

/// How far an area has come, from 0 to exactly 1 once every actor of it is spawned. It fails if
/// waiting is of no use: a level failed to load, or does not fit under the memory cap.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_readiness(
    world: farfield_world,
    area: *const farfield_area_desc,
    out_progress: *mut f32,
) -> farfield_status {
    guard(|| {
        let (out, area) = (output(out_progress, "out_progress")?, descriptor(area)?.area(world)?);
        *out = progress_of(world.with(|world| Ok(world.readiness(area)))?)?;
        Ok(())
    })
}

/// Whether, as of the last frame, play should wait for a level. farfield never does so by itself:
/// flush `FARFIELD_AREA_BLOCKING`, or show a loading screen until this is false.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_is_flush_due(
    world: farfield_world,
    out_due: *mut bool,
) -> farfield_status {
    guard(|| {
        let out = output(out_due, "out_due")?;
        world.apply(|world| *out = world.is_flush_due())
    })
}

/// What to do when a level that is wanted visible is within half its range, and is not.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_when_behind {
    /// Nothing, as at first.
    FARFIELD_BEHIND_CARRY_ON = 0,
    /// Send `FARFIELD_NOTICE_FELL_BEHIND`, once until streaming has caught up.
    FARFIELD_BEHIND_REPORT = 1,
    /// Report it, and say that a flush is due.
    FARFIELD_BEHIND_BLOCK = 2,
}

choices!(farfield_when_behind:
    FARFIELD_BEHIND_CARRY_ON, FARFIELD_BEHIND_REPORT, FARFIELD_BEHIND_BLOCK
);

/// Sets what happens when streaming falls behind.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_world_set_when_behind(
    world: farfield_world,
    policy: MaybeUninit<farfield_when_behind>,
) -> farfield_status {
    guard(|| {
        let policy = match choice(policy, "policy")? {
            FARFIELD_BEHIND_CARRY_ON => WhenBehind::CarryOn,
            FARFIELD_BEHIND_REPORT => WhenBehind::Report,
            FARFIELD_BEHIND_BLOCK => WhenBehind::Block,
        };
        world.apply(|world| world.set_when_behind(policy))
    })
}
