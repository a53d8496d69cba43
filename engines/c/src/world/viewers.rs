//! Viewers.

use farfield::{Target, Viewer, ViewerId};

use super::farfield_world;
use crate::abi::*;
use crate::defs::farfield_target;

/// A place that one world streams around.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_viewer {
    /// Opaque. Zero is no viewer.
    pub id: u64,
}

impl farfield_world {
    pub(crate) fn viewer(self, id: ViewerId) -> farfield_viewer {
        farfield_viewer { id: self.salt().add(id.to_bits()) }
    }

    pub(crate) fn viewer_id(self, viewer: farfield_viewer) -> Result<ViewerId, Failure> {
        self.salt().remove(viewer.id, "viewer").map(ViewerId::from_bits)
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
    /// Multiplies every level's range, or is `FARFIELD_NONE`; by default 1.
    pub range_scale: f64,
    /// The cap never takes the levels within this many metres; by default it may take any.
    pub inner_radius: f64,
    /// From -32768 to 32767: 1 makes its needs twice as urgent, and -1 half.
    pub priority: i32,
    /// The most that it asks for. Ahead of a teleport, loaded is enough.
    pub target: MaybeUninit<farfield_target>,
    /// It asks for nothing.
    pub disabled: MaybeUninit<bool>,
}

sized!(farfield_viewer_desc, disabled);

impl farfield_viewer_desc {
    unsafe fn viewer(self) -> Result<Viewer, Failure> {
        let target = choice(self.target, "target")?.into();
        Ok(Viewer::at(self.position)
            .with_inner_radius(self.inner_radius)
            .with_priority(priority(self.priority, "priority")?)
            .with_limit(if flag(self.disabled) { Target::Unloaded } else { target })
            .given(non_zero(self.velocity), Viewer::with_velocity)
            .given(non_zero(self.direction), Viewer::with_direction)
            .given(setting(self.range_scale, "range_scale")?, Viewer::with_range_scale))
    }
}

/// Adds a viewer, which lasts until you remove it or the world ends.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_viewer_add(
    world: farfield_world,
    desc: *const farfield_viewer_desc,
    out_viewer: *mut farfield_viewer,
) -> farfield_status {
    guard(|| {
        let (out, viewer) = (output(out_viewer, "out_viewer")?, descriptor(desc)?.viewer()?);
        *out = world.viewer(world.with(|world| Ok(world.add_viewer(viewer)?))?);
        Ok(())
    })
}

/// Says where a viewer is in the world, usually once a frame.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_viewer_move(
    world: farfield_world,
    viewer: farfield_viewer,
    x: f64,
    y: f64,
    z: f64,
) -> farfield_status {
    guard(|| world.with(|state| Ok(state.move_viewer(world.viewer_id(viewer)?, [x, y, z])?)))
}

/// Replaces all that is known of a viewer.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_viewer_set(
    world: farfield_world,
    viewer: farfield_viewer,
    desc: *const farfield_viewer_desc,
) -> farfield_status {
    guard(|| {
        let new = descriptor(desc)?.viewer()?;
        world.with(|state| Ok(state.set_viewer(world.viewer_id(viewer)?, new)?))
    })
}

/// Removes a viewer. The levels that only it wanted are unloaded.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_viewer_remove(
    world: farfield_world,
    viewer: farfield_viewer,
) -> farfield_status {
    guard(|| world.with(|state| Ok(state.remove_viewer(world.viewer_id(viewer)?)?)))
}
