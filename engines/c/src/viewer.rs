//! Viewers.

use std::mem::{MaybeUninit, offset_of};

use farfield::{Target, Viewer, ViewerId};

use crate::arguments::{Descriptor, descriptor, output};
use crate::status::{Failure, farfield_status, guard};
use crate::world::farfield_world;

/// A place that a world streams around. It means nothing to another world.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_viewer {
    /// Opaque. Zero is no viewer.
    pub id: u64,
}

impl farfield_viewer {
    pub(crate) fn key(self) -> ViewerId {
        ViewerId::from_bits(self.id)
    }
}

/// All that is known of a viewer.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_viewer_desc {
    /// `sizeof(farfield_viewer_desc)`.
    pub size: usize,
    /// Where it is in the world.
    pub position: [f64; 3],
    /// In metres a second; by default estimated from its moves.
    pub velocity: [f64; 3],
    /// Levels this way are more urgent than those behind; by default none are.
    pub direction: [f64; 3],
    /// Multiplies every level's range; by default 1.
    pub range_scale: f64,
    /// The levels within this many metres are essential; by default none is.
    pub inner_radius: f64,
    /// From -32768 to 32767: 1 makes its needs twice as urgent, and -1 half.
    pub priority: i32,
    /// If not zero, it loads its levels without spawning them, as ahead of a teleport.
    pub preload: u32,
}

// SAFETY: it is `repr(C)`, starts with its size, and has only numbers.
unsafe impl Descriptor for farfield_viewer_desc {
    const NAME: &str = "farfield_viewer_desc";
    const FIRST_SIZE: usize = offset_of!(Self, preload) + size_of::<u32>();
}

impl farfield_viewer_desc {
    fn viewer(self) -> Result<Viewer, Failure> {
        let priority = self.priority.try_into().map_err(|_| {
            let priority = self.priority;
            Failure::invalid(format_args!("`priority` is from -32768 to 32767, not {priority}"))
        })?;
        let mut viewer =
            Viewer::at(self.position).with_inner_radius(self.inner_radius).with_priority(priority);
        if self.velocity != [0.0; 3] {
            viewer = viewer.with_velocity(self.velocity);
        }
        if self.direction != [0.0; 3] {
            viewer = viewer.facing(self.direction);
        }
        if self.range_scale != 0.0 {
            viewer = viewer.with_range_scale(self.range_scale);
        }
        if self.preload != 0 {
            viewer = viewer.with_limit(Target::LoadedNotVisible);
        }
        Ok(viewer)
    }
}

/// Adds a viewer. Fails if a number of it is not finite.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_viewer_add(
    world: farfield_world,
    desc: *const farfield_viewer_desc,
    out_viewer: Option<&mut MaybeUninit<farfield_viewer>>,
) -> farfield_status {
    guard(|| {
        let out = output(out_viewer, farfield_viewer::default(), "out_viewer")?;
        // SAFETY: the crate's contract covers the descriptor.
        let viewer = unsafe { descriptor(desc) }?.viewer()?;
        out.id = world.with(|opened| Ok(opened.world.add_viewer(viewer)?))?.to_bits();
        Ok(())
    })
}

/// Says where a viewer is in the world, usually once a frame.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_viewer_move(
    world: farfield_world,
    viewer: farfield_viewer,
    x: f64,
    y: f64,
    z: f64,
) -> farfield_status {
    guard(|| world.with(|opened| Ok(opened.world.move_viewer(viewer.key(), [x, y, z])?)))
}

/// Replaces all that is known of a viewer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_viewer_set(
    world: farfield_world,
    viewer: farfield_viewer,
    desc: *const farfield_viewer_desc,
) -> farfield_status {
    guard(|| {
        // SAFETY: the crate's contract covers the descriptor.
        let new = unsafe { descriptor(desc) }?.viewer()?;
        world.with(|opened| Ok(opened.world.set_viewer(viewer.key(), new)?))
    })
}

/// Removes a viewer. The levels that only it wanted are unloaded.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_viewer_remove(
    world: farfield_world,
    viewer: farfield_viewer,
) -> farfield_status {
    guard(|| world.with(|opened| Ok(opened.world.remove_viewer(viewer.key())?)))
}
