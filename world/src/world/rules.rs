//! What game code says about where and what to stream: viewers, volumes and data layers.

use farfield_streaming::{
    Aabb, LayerId, LayerState, LevelId, Target, Viewer, ViewerId, Volume, VolumeId,
};

use super::WorldState;
use crate::error::{Error, ErrorKind};
use crate::format::names;

/// After a longer move, what the last frame found says little of what a viewer now needs.
const SMALL_STEP_METRES: f64 = 10.0;

fn is_small_step(viewer: &Viewer, to: [f64; 3]) -> bool {
    Aabb::point(viewer.position()).distance_to(to) <= SMALL_STEP_METRES
}

fn find_named<'a, T>(
    what: &str,
    name: &str,
    known: impl Iterator<Item = (&'a str, T)>,
) -> Result<T, Error> {
    let (folded, mut names) = (names::folded(name), Vec::new());
    let mut loosely = None;
    for (other, value) in known {
        if other == name {
            return Ok(value);
        }
        loosely = loosely.or((names::folded(other) == folded).then_some(value));
        names.push(other);
    }
    names.truncate(20);
    loosely.ok_or_else(|| {
        Error::new(
            ErrorKind::NotFound,
            format_args!("the map has no {what} {name:?}; it has {names:?}"),
        )
    })
}

impl WorldState {
    /// Adds a place to stream around. Fails, and changes nothing, if a number of it is not finite.
    pub fn add_viewer(&mut self, viewer: Viewer) -> Result<ViewerId, Error> {
        Ok(self.rules_mut().add_viewer(viewer)?)
    }

    /// Says where a viewer is, usually once a frame. Fails, and leaves it where it was, if the
    /// position is not finite.
    pub fn move_viewer(&mut self, id: ViewerId, position: [f64; 3]) -> Result<(), Error> {
        let small = self.streamer.viewer(id).is_some_and(|old| is_small_step(old, position));
        Ok(if small { &mut self.streamer } else { self.rules_mut() }.move_viewer(id, position)?)
    }

    /// Replaces all that is known of a viewer: also its velocity, direction, range and limit.
    pub fn set_viewer(&mut self, id: ViewerId, viewer: Viewer) -> Result<(), Error> {
        let terms = |viewer: &Viewer| {
            (viewer.range_scale(), viewer.priority(), viewer.limit(), viewer.inner_radius())
        };
        let small = self.streamer.viewer(id).is_some_and(|old| {
            is_small_step(old, viewer.position()) && terms(old) == terms(&viewer)
        });
        Ok(if small { &mut self.streamer } else { self.rules_mut() }.set_viewer(id, viewer)?)
    }

    /// Removes a viewer. The levels that only it wanted are unloaded.
    pub fn remove_viewer(&mut self, id: ViewerId) -> Result<(), Error> {
        Ok(self.rules_mut().remove_viewer(id)?)
    }

    /// Loads a place without showing it, ahead of a teleport. It is a viewer like any other: wait
    /// on [`Area::Viewer`](crate::Area::Viewer), move the player there, and remove it.
    pub fn preload(&mut self, position: [f64; 3]) -> Result<ViewerId, Error> {
        self.add_viewer(Viewer::at(position).with_limit(Target::LoadedNotVisible))
    }

    /// Whether to send a [`Change::Interest`](crate::Change::Interest) each time a level enters or
    /// leaves one viewer's range. Off by default. Levels that are in range already are not told of,
    /// so turn it on before adding viewers.
    pub fn track_interest(&mut self, track: bool) {
        self.streamer.track_interest(track);
    }

    /// The viewers that have a level in range, as of the last frame.
    pub fn viewers_of(&self, level: LevelId) -> impl Iterator<Item = ViewerId> {
        self.place_of(level).into_iter().flat_map(move |_| self.streamer.viewers_of(level))
    }

    /// Changes the range of the levels that have none of their own.
    pub fn set_default_range(&mut self, metres: f64) -> Result<(), Error> {
        Ok(self.rules_mut().set_default_range(metres)?)
    }

    /// The map's volume of that name, ignoring case.
    pub fn volume(&self, name: &str) -> Result<VolumeId, Error> {
        find_named(
            "volume",
            name,
            self.map().volumes().iter().map(|(name, id)| (name.as_str(), *id)),
        )
    }

    /// Adds a volume beside the map's.
    pub fn add_volume(&mut self, volume: Volume) -> Result<VolumeId, Error> {
        let id = self.rules_mut().add_volume(volume)?;
        self.bodies.on_ground_changed(None);
        Ok(id)
    }

    /// Switches a volume on or off.
    pub fn set_volume_enabled(&mut self, id: VolumeId, enabled: bool) -> Result<(), Error> {
        self.rules_mut().set_volume_enabled(id, enabled)?;
        self.reload.set_volumes.insert(id);
        self.bodies.on_ground_changed(None);
        Ok(())
    }

    /// Removes a volume.
    pub fn remove_volume(&mut self, id: VolumeId) -> Result<(), Error> {
        self.rules_mut().remove_volume(id)?;
        self.reload.set_volumes.remove(&id);
        self.bodies.on_ground_changed(None);
        Ok(())
    }

    /// The map's data layers, with their states.
    pub fn layers(&self) -> impl Iterator<Item = (&str, LayerState)> {
        self.layer_ids().map(|(name, layer)| (name, self.streamer.layer(layer)))
    }

    fn layer_ids(&self) -> impl Iterator<Item = (&str, LayerId)> {
        self.map()
            .layers()
            .iter()
            .zip(0..=u16::MAX)
            .map(|(name, index)| (name.as_str(), LayerId::from_index(index)))
    }

    /// The map's data layer of that name, ignoring case, for the rule of an added level.
    pub fn layer(&self, name: &str) -> Result<LayerId, Error> {
        find_named("data layer", name, self.layer_ids())
    }

    /// Switches a data layer. Its levels are never more than its state allows, whoever asks.
    pub fn set_layer(&mut self, name: &str, state: LayerState) -> Result<(), Error> {
        let layer = self.layer(name)?;
        self.reload.set_layers.insert(layer);
        if self.streamer.layer(layer) != state {
            self.rules_mut().set_layer(layer, state);
            self.wake_detail();
            // If it is switched back before the next tick, no target changes to wake them.
            self.levels.touch_all();
            self.bodies.on_ground_changed(None);
        }
        Ok(())
    }
}
