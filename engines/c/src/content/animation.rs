//! Skins, morphs and clips.

use farfield::content::{Animated, Channel, Clip, Interpolation, Morph, Semantic, Skin};

use self::farfield_animated::*;
use self::farfield_interpolation::*;
use super::*;

/// One joint of a skin. This struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_joint {
    /// Which actor of the rig it is: the one whose property `rig.target` is this.
    pub target: u32,
    /// From the mesh's space to the joint's, column by column.
    pub inverse_bind: [f32; 16],
}

/// The joints that move an actor's meshes. A vertex goes to the world by the weighted sum of its
/// joints' world transforms, each times its inverse bind matrix.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_skin {
    /// As a mesh's vertices number them. Check those numbers against `joint_count`.
    pub joints: *const farfield_joint,
    /// From 1 to 65,536.
    pub joint_count: usize,
}

/// Checks and reads a skin.
///
/// The result is lent until this function next succeeds on this thread.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_skin_read(
    bytes: *const c_void,
    byte_count: usize,
    out_skin: *mut *const farfield_skin,
) -> farfield_status {
    read(["farfield_skin_read", "out_skin"], (bytes, byte_count), out_skin, |bytes, tables| {
        let (joints, joint_count) = tables.array(Skin::parse(bytes)?.joints(), |joint| {
            Ok(farfield_joint { target: joint.target(), inverse_bind: joint.inverse_bind() })
        })?;
        Ok(farfield_skin { joints, joint_count })
    })
}

/// One shape of a morph. Each stream is three floats for each vertex, or null.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_morph_target {
    /// What the artist called it; perhaps empty.
    pub name: *const c_char,
    /// What it adds to the positions.
    pub positions: *const f32,
    /// What it adds to the normals.
    pub normals: *const f32,
    /// What it adds to the tangents.
    pub tangents: *const f32,
}

/// The morph targets of a mesh. Each, times its weight, is added before any skinning. The actor's
/// property `morph.weights` lists the weights to start with.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_morph {
    /// In the order of their weights.
    pub targets: *const *const farfield_morph_target,
    /// At least 1.
    pub target_count: usize,
    /// The vertices in each stream. Check it against the mesh's.
    pub vertex_count: u32,
}

/// Checks and reads a morph.
///
/// The result is lent until this function next succeeds on this thread, and points into `bytes`.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_morph_read(
    bytes: *const c_void,
    byte_count: usize,
    out_morph: *mut *const farfield_morph,
) -> farfield_status {
    read(["farfield_morph_read", "out_morph"], (bytes, byte_count), out_morph, |bytes, tables| {
        let morph = Morph::parse(bytes)?;
        let (targets, target_count) = tables.pointers(morph.targets(), |target| {
            let stream = |of| target.displacements(of).map_or(null(), |it| it.bytes().as_ptr());
            Ok(farfield_morph_target {
                name: tables.text(target.name())?,
                positions: stream(Semantic::Position).cast(),
                normals: stream(Semantic::Normal).cast(),
                tangents: stream(Semantic::Tangent).cast(),
            })
        })?;
        Ok(farfield_morph { targets, target_count, vertex_count: morph.vertex_count() })
    })
}

/// What a channel sets. A transform is relative to the actor's parent. Later versions may add more.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_animated {
    /// X, Y and Z.
    FARFIELD_ANIMATED_TRANSLATION = 1,
    /// A unit quaternion: X, Y, Z and W.
    FARFIELD_ANIMATED_ROTATION = 2,
    /// X, Y and Z.
    FARFIELD_ANIMATED_SCALE = 3,
    /// The weight of each morph target.
    FARFIELD_ANIMATED_WEIGHTS = 4,
}

/// How a channel passes from one key to the next, as in glTF.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_interpolation {
    /// It holds each value until the next key.
    FARFIELD_INTERPOLATION_STEP = 1,
    /// In a straight line, or for a rotation along the shorter arc.
    FARFIELD_INTERPOLATION_LINEAR = 2,
    /// Along a Hermite spline. Each key has three values: the tangent in, the value itself and the
    /// tangent out.
    FARFIELD_INTERPOLATION_CUBIC = 3,
}

/// How one thing about one actor changes in a clip.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_channel {
    /// Which actor of the rig it moves: the one whose property `rig.target` is this.
    pub target: u32,
    /// What it sets.
    pub animated: farfield_animated,
    /// How it passes between keys.
    pub interpolation: farfield_interpolation,
    /// The numbers in one value: 3, 4, or the number of morph targets.
    pub width: usize,
    /// The time of each key, in seconds. They rise.
    pub times: *const f32,
    /// At least 1.
    pub key_count: usize,
    /// The numbers of all values, key by key.
    pub values: *const f32,
    /// How many numbers that is.
    pub value_count: usize,
}

/// An animation of one rig, whose top actor has the property `rig.targets`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_clip {
    /// What the artist called it; perhaps empty.
    pub name: *const c_char,
    /// What it changes.
    pub channels: *const *const farfield_channel,
    /// How many channels it has.
    pub channel_count: usize,
    /// In seconds, from 0.
    pub duration: f32,
}

/// Checks and reads a clip, with all its keys.
///
/// The result is lent until this function next succeeds on this thread, and points into `bytes`.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_clip_read(
    bytes: *const c_void,
    byte_count: usize,
    out_clip: *mut *const farfield_clip,
) -> farfield_status {
    read(["farfield_clip_read", "out_clip"], (bytes, byte_count), out_clip, |bytes, tables| {
        let clip = Clip::parse(bytes)?;
        let (channels, channel_count) = tables.pointers(clip.channels(), channel)?;
        let name = tables.text(clip.name())?;
        Ok(farfield_clip { name, channels, channel_count, duration: clip.duration() })
    })
}

fn channel(channel: Channel<'_>) -> Result<farfield_channel, Failure> {
    Ok(farfield_channel {
        target: channel.target(),
        animated: match channel.animated() {
            Animated::Translation => FARFIELD_ANIMATED_TRANSLATION,
            Animated::Rotation => FARFIELD_ANIMATED_ROTATION,
            Animated::Scale => FARFIELD_ANIMATED_SCALE,
            Animated::Weights => FARFIELD_ANIMATED_WEIGHTS,
            other => return Err(unsupported(other)),
        },
        interpolation: match channel.interpolation() {
            Interpolation::Step => FARFIELD_INTERPOLATION_STEP,
            Interpolation::Linear => FARFIELD_INTERPOLATION_LINEAR,
            Interpolation::Cubic => FARFIELD_INTERPOLATION_CUBIC,
            other => return Err(unsupported(other)),
        },
        width: channel.width(),
        times: channel.time_bytes().as_ptr().cast(),
        key_count: channel.times().len(),
        values: channel.value_bytes().as_ptr().cast(),
        value_count: channel.values().len(),
    })
}
