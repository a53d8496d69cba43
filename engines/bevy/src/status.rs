//! Whether the world is there to be played, for loading screens.

use bevy_ecs::prelude::*;
use farfield::game::{Context, Phase, Player};
use farfield::{Area, LevelState, Readiness, ViewerId};

use crate::messages::StreamingError;
use crate::streaming::Streaming;

/// How it stands with the world as a whole.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Status {
    /// No archive is open.
    Closed,
    /// It is time for a loading screen, and this is how far it has come, from 0 to below 1.
    ///
    /// It begins with opening, travel, a restore, the first viewer, a blocking level or volume, or
    /// [`begin_loading`](Streaming::begin_loading). It ends once all that the viewers need is there,
    /// has failed or does not fit.
    Loading(f32),
    /// Play can go on, while levels come and go around the viewers.
    Ready,
    /// All is being despawned and released.
    Closing,
    /// The plugin could not start, or the archive or its map could not be opened and there is no
    /// other to play.
    Failed(StreamingError),
}

impl Status {
    /// Whether it is [`Ready`](Self::Ready).
    pub fn is_ready(&self) -> bool {
        matches!(self, Self::Ready)
    }

    /// Whether it is [`Loading`](Self::Loading).
    pub fn is_loading(&self) -> bool {
        matches!(self, Self::Loading(_))
    }
}

/// A run condition: the status is [`Status::Ready`].
pub fn world_ready(streaming: Res<Streaming>) -> bool {
    streaming.status().is_ready()
}

/// A run condition: the status is [`Status::Loading`].
pub fn world_loading(streaming: Res<Streaming>) -> bool {
    streaming.status().is_loading()
}

/// A run condition: the map has a level of that name, and all its actors are spawned.
pub fn level_visible(name: impl Into<String>) -> impl FnMut(Res<Streaming>) -> bool + Clone {
    let name = name.into();
    move |streaming| {
        streaming
            .level(&name)
            .is_ok_and(|id| streaming.level_state(id) == LevelState::LoadedVisible)
    }
}

/// A run condition: a map is open, and the area is [ready](farfield::WorldState::readiness).
pub fn area_ready(area: Area) -> impl FnMut(Res<Streaming>) -> bool + Clone {
    move |streaming| streaming.has_map() && streaming.readiness(area).is_ready()
}

impl Streaming {
    /// How it stands with the world as a whole.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// Makes the status [`Loading`](Status::Loading) until the viewers' surroundings are there.
    /// Call it with a teleport.
    pub fn begin_loading(&mut self) {
        if self.status.is_ready() {
            self.status = Status::Loading(0.0);
        }
    }

    /// At the end of a frame.
    pub(crate) fn update_status(&mut self) {
        // Systems get a frame to put viewers in their places before those are judged.
        let has_just_arrived = std::mem::take(&mut self.has_just_arrived);
        let has_viewers = self.viewer_ids().next().is_some();
        let has_first_viewer =
            !std::mem::replace(&mut self.had_viewers, has_viewers) && has_viewers;
        let Some(context) = self.context().filter(|_| self.opening.is_open()) else { return };
        let is_travelling = context.pending_travel().is_some();
        if !is_travelling && matches!(self.status, Status::Failed(_)) {
            return;
        }
        let is_away = is_travelling || context.phase() != Phase::Playing;
        let fraction = if is_away || has_just_arrived || self.saves.is_reading() {
            Some(0.0)
        } else {
            let blocked = self.is_flush_due().then_some(Area::Blocking);
            let waits = blocked.is_some() || has_first_viewer || self.status.is_loading();
            let whole = (!has_viewers).then_some(Area::All);
            let areas = self.viewer_ids().map(Area::Viewer).chain(whole).chain(blocked);
            waits.then(|| self.pending_fraction(areas)).flatten()
        };
        self.status = match (fraction, &self.status) {
            (None, _) => Status::Ready,
            (Some(now), &Status::Loading(before)) if !is_away => Status::Loading(now.max(before)),
            (Some(now), _) => Status::Loading(now),
        };
    }

    /// Those of entities, and those of players.
    fn viewer_ids(&self) -> impl Iterator<Item = ViewerId> {
        let players = self.context().into_iter().flat_map(Context::players);
        self.viewers.ids().chain(players.filter_map(Player::viewer))
    }

    /// That of the area which is furthest behind.
    fn pending_fraction(&self, areas: impl Iterator<Item = Area>) -> Option<f32> {
        let pending = |area| match self.level_readiness(area) {
            Readiness::Pending(fraction) => Some(fraction),
            _ => None,
        };
        areas.filter_map(pending).reduce(f32::min)
    }
}
