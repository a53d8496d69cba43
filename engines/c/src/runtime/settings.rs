//! A runtime's settings.

use std::sync::Arc;

use farfield::game::{Engine, EngineBuilder};
use farfield::streaming::Config;
use farfield::{Runtime, RuntimeBuilder};

use super::{Lease, Running};
use crate::abi::*;
use crate::limits::farfield_limits_desc;
use crate::loader::{
    Hosted, farfield_loader, farfield_loader_desc, farfield_preparer_desc, farfield_remote_desc,
};
use crate::world::{Furnishings, farfield_generator_desc};

/// How viewers choose levels, in every world. Each may be `FARFIELD_NONE`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_streaming_desc {
    /// `sizeof(farfield_streaming_desc)`.
    pub size: usize,
    /// How far past its range a level stays, as a fraction of that range; by default 0.1.
    pub hysteresis: f64,
    /// Levels that a moving viewer will have in range this soon are loaded hidden; by default 2.
    pub look_ahead_seconds: f64,
    /// How long a volume's levels stay after a viewer has left it; by default 2.
    pub cool_down_seconds: f64,
    /// A level behind a viewer counts as `1 + view_bias` times as far off; by default 1.
    pub view_bias: f64,
    /// In metres a second: a viewer that moves faster has teleported; by default 1,000.
    pub teleport_speed: f64,
    /// How long a level that has been given memory is safe from being displaced; by default 1.
    pub dwell_seconds: f64,
    /// How long what is no longer needed stays, unless its memory is; by default 5.
    pub garbage_seconds: f64,
}

sized!(farfield_streaming_desc, garbage_seconds);

impl farfield_streaming_desc {
    fn add_to(self, builder: RuntimeBuilder) -> Result<RuntimeBuilder, Failure> {
        let config = Config::default()
            .given(setting(self.hysteresis, "hysteresis")?, Config::hysteresis)
            .given(time_setting(self.look_ahead_seconds, "look_ahead_seconds")?, Config::look_ahead)
            .given(time_setting(self.cool_down_seconds, "cool_down_seconds")?, Config::cool_down)
            .given(setting(self.view_bias, "view_bias")?, Config::view_bias)
            .given(setting(self.teleport_speed, "teleport_speed")?, Config::teleport_speed);
        let garbage_delay = time_setting(self.garbage_seconds, "garbage_seconds")?;
        Ok(builder
            .streaming(config)
            .given(time_setting(self.dwell_seconds, "dwell_seconds")?, RuntimeBuilder::dwell)
            .given(garbage_delay, RuntimeBuilder::garbage_delay))
    }
}

/// A runtime's settings.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_runtime_desc {
    /// `sizeof(farfield_runtime_desc)`.
    pub size: usize,
    /// An archive to mount, as a path or an address; by default none.
    pub path: *const c_char,
    /// Patches to mount over it, in order.
    pub patches: *const *const c_char,
    /// How many patches there are.
    pub patch_count: usize,
    /// A loader that no other runtime has; by default a new one with the defaults. The runtime
    /// keeps it alive, and you still destroy your handle.
    pub loader: farfield_loader,
    /// The most that levels and assets may take; by default 2 GiB.
    pub memory_cap_bytes: u64,
    /// A frame starts no more uploads once they add up to this; by default 64 MiB.
    pub upload_bytes_per_frame: u64,
    /// If not null, the only kinds of asset that are loaded, as for a server.
    pub only_kinds: *const farfield_kind,
    /// How many kinds those are.
    pub only_kind_count: usize,
    /// A preparer for each of some kinds.
    pub preparers: *const farfield_preparer_desc,
    /// How many preparers there are.
    pub preparer_count: usize,
    /// What fills the levels that are added in play, in every world.
    pub generators: *const farfield_generator_desc,
    /// How many generators there are.
    pub generator_count: usize,
    /// How viewers choose levels.
    pub streaming: *const farfield_streaming_desc,
    /// The limits on maps and levels, and on the packages of a default loader.
    pub limits: *const farfield_limits_desc,
    /// For a default loader: how addresses are reached, and their disk cache.
    pub remote: *const farfield_remote_desc,
    /// The map that seamless travels pass through; by default an empty one.
    pub transition_map: *const c_char,
    /// How long watched files must be still before a save counts as finished; by default 0.2.
    pub settle_seconds: f64,
    /// Watches what is mounted by path, on a thread of its own, and reloads when that is saved. It
    /// needs `FARFIELD_FEATURE_WATCH`.
    pub watch: MaybeUninit<bool>,
    /// Sends `FARFIELD_CHANGE_INTEREST` as levels enter and leave each viewer's range.
    pub track_interest: MaybeUninit<bool>,
}

sized!(farfield_runtime_desc, track_interest);

impl farfield_runtime_desc {
    unsafe fn builder(&self) -> Result<RuntimeBuilder, Failure> {
        let kinds = array(self.only_kinds, self.only_kind_count, "only_kinds")?;
        let kinds = (!self.only_kinds.is_null()).then(|| kinds.iter().copied().map(kind_from));
        let mut builder = Runtime::builder()
            .limits(descriptor(self.limits)?.of_worlds())
            .given(non_zero(self.memory_cap_bytes), RuntimeBuilder::memory_cap)
            .given(non_zero(self.upload_bytes_per_frame), RuntimeBuilder::upload_bytes_per_frame)
            .given(kinds, RuntimeBuilder::only_kinds);
        for preparer in descriptors(self.preparers, self.preparer_count, "preparers")? {
            builder = preparer.add_to(builder)?;
        }
        descriptor(self.streaming)?.add_to(self.add_watching(builder)?)
    }

    unsafe fn lease(&self) -> Result<Lease, Failure> {
        if self.loader.id != 0 && !self.remote.is_null() {
            return Err(Failure::invalid("with a `loader` of your own, give `remote` to that"));
        } else if self.loader.id != 0 {
            return self.loader.with(Lease::new);
        }
        let (limits, remote, defaults) = (self.limits, self.remote, descriptor(std::ptr::null())?);
        Lease::new(&Hosted::start(&farfield_loader_desc { limits, remote, ..defaults })?)
    }

    pub(super) unsafe fn start(&self) -> Result<Running, Failure> {
        let archive = optional_text(self.path, "path")?;
        let patches = texts(self.patches, self.patch_count, "patches")?;
        let transition_map = optional_text(self.transition_map, "transition_map")?;
        let generators = descriptors(self.generators, self.generator_count, "generators")?;
        let furnishings = Furnishings::new(&generators, flag(self.track_interest))?;
        let (builder, lease) = (self.builder()?, self.lease()?);
        let engine = Engine::builder()
            .runtime(builder.loader(lease.0.loader.clone()))
            .instance(furnishings.clone())
            .given(transition_map, EngineBuilder::transition_map)
            .build()?;
        mount_all(&lease.0, archive.into_iter().chain(patches))?;
        lease.0.adopt();
        Ok(Running {
            engine,
            worlds: Default::default(),
            contexts: Default::default(),
            furnishings,
            opened: Default::default(),
            archive: archive.map(farfield::loader::display_name),
            lender: Default::default(),
            lease,
        })
    }
}

/// Leaves the host's loader as it was, if one fails.
fn mount_all<'a>(
    hosted: &Arc<Hosted>,
    paths: impl Iterator<Item = &'a str>,
) -> Result<(), Failure> {
    let mut mounted = Vec::new();
    for path in paths {
        let mount = hosted.loader.mount(path);
        let undo = |_: &_| mounted.iter().for_each(|&id| _ = hosted.loader.unmount(id));
        let mount = mount.inspect_err(undo)?;
        mounted.push(mount);
    }
    Ok(())
}
