//! Areas, and whether one is there yet.

use std::mem::{MaybeUninit, offset_of};

use farfield::{Area, LevelId, Readiness};

use crate::arguments::{Descriptor, descriptor, output};
use crate::status::{Failure, farfield_status, guard};
use crate::viewer::farfield_viewer;
use crate::world::farfield_world;

/// Every level that is wanted.
pub const FARFIELD_AREA_ALL: u32 = 0;
/// What `viewer` needs where it stands.
pub const FARFIELD_AREA_VIEWER: u32 = 1;
/// The levels within `radius` of `position`. They come only if a viewer asks for them.
pub const FARFIELD_AREA_AROUND: u32 = 2;
/// The one `level`.
pub const FARFIELD_AREA_LEVEL: u32 = 3;
/// What makes a flush due.
pub const FARFIELD_AREA_BLOCKING: u32 = 4;

/// The part of a world to wait for.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_area_desc {
    /// `sizeof(farfield_area_desc)`.
    pub size: usize,
    /// One of `FARFIELD_AREA_*`, which says what other fields are read.
    pub kind: u32,
    /// A level, as in a change.
    pub level: u32,
    /// A viewer.
    pub viewer: farfield_viewer,
    /// A place in the world.
    pub position: [f64; 3],
    /// In metres.
    pub radius: f64,
}

// SAFETY: it is `repr(C)`, starts with its size, and has only numbers.
unsafe impl Descriptor for farfield_area_desc {
    const NAME: &str = "farfield_area_desc";
    const FIRST_SIZE: usize = offset_of!(Self, radius) + size_of::<f64>();
}

impl farfield_area_desc {
    pub(crate) fn area(self) -> Result<Area, Failure> {
        Ok(match self.kind {
            FARFIELD_AREA_ALL => Area::All,
            FARFIELD_AREA_VIEWER => Area::Viewer(self.viewer.key()),
            FARFIELD_AREA_AROUND => Area::Around(self.position, self.radius),
            FARFIELD_AREA_LEVEL => Area::Level(LevelId::from_index(self.level)),
            FARFIELD_AREA_BLOCKING => Area::Blocking,
            kind => return Err(Failure::invalid(format_args!("{kind} is no kind of area"))),
        })
    }
}

/// How far an area has come, from 0 to 1. It is exactly 1 once every actor of it is spawned. Fails
/// if waiting is of no use: a level failed to load, or does not fit under the memory cap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_readiness(
    world: farfield_world,
    area: *const farfield_area_desc,
    out_progress: Option<&mut MaybeUninit<f32>>,
) -> farfield_status {
    guard(|| {
        let out = output(out_progress, 0.0, "out_progress")?;
        // SAFETY: the crate's contract covers the descriptor.
        let area = unsafe { descriptor(area) }?.area()?;
        *out = match world.with(|opened| Ok(opened.world.readiness(area)))? {
            Readiness::Ready => 1.0,
            Readiness::Pending(progress) => progress,
            Readiness::Failed(error) => return Err(error.into()),
            Readiness::DoesNotFit { shortfall_bytes, .. } => {
                return Err(Failure::new(
                    farfield_status::FARFIELD_ERROR_DOES_NOT_FIT,
                    format_args!(
                        "the area does not fit: the memory cap is {shortfall_bytes} bytes short"
                    ),
                ));
            }
            other => {
                let status = farfield_status::FARFIELD_ERROR_OTHER;
                return Err(Failure::new(status, format_args!("the area is {other:?}")));
            }
        };
        Ok(())
    })
}

/// Whether a blocking level is wanted and is not there, so that the game should flush
/// `FARFIELD_AREA_BLOCKING` before it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_is_flush_due(
    world: farfield_world,
    out_due: Option<&mut MaybeUninit<bool>>,
) -> farfield_status {
    guard(|| {
        let out = output(out_due, false, "out_due")?;
        *out = world.with(|opened| Ok(opened.world.is_flush_due()))?;
        Ok(())
    })
}
