//! The origin of the engine's single-precision coordinates.

use farfield_streaming::ViewerId;

use super::WorldState;
use crate::change::{Change, OriginShift};
use crate::error::{Error, ErrorKind};

#[derive(Default)]
pub(super) struct Origin {
    /// What the engine will have once it has taken every change that is queued.
    pub(super) queued: [f64; 3],
    announced: [f64; 3],
    /// The viewer to follow, and how far it may stray.
    follow: Option<(ViewerId, f64)>,
}

impl Origin {
    pub(super) fn on_announced(&mut self, shift: &OriginShift) {
        self.announced = shift.to;
    }
}

impl WorldState {
    /// The world position that is zero for the engine, as of the last
    /// [`OriginShift`](Change::OriginShift) that it took. Every position that farfield takes or
    /// gives is a world position, but for an actor's [matrices](crate::Actor::matrix).
    pub fn origin(&self) -> [f64; 3] {
        self.origin.announced
    }

    /// Queues an [`OriginShift`](Change::OriginShift). Nothing is loaded or spawned again.
    pub fn set_origin(&mut self, origin: [f64; 3]) -> Result<(), Error> {
        if !origin.iter().all(|value| value.is_finite()) {
            return Err(Error::new(
                ErrorKind::Invalid,
                format_args!("an origin must be finite, not {origin:?}"),
            ));
        }
        let from = std::mem::replace(&mut self.origin.queued, origin);
        if from != origin {
            self.outbox.push_back(Change::OriginShift(OriginShift {
                world: self.id,
                from,
                to: origin,
            }));
        }
        Ok(())
    }

    /// Shifts the origin to the viewer, in whole metres, whenever that is more than `metres` from
    /// it. At 4,096 m an `f32` is good to half a millimetre.
    pub fn follow_with_origin(&mut self, viewer: ViewerId, metres: f64) -> Result<(), Error> {
        if !(metres >= 1.0 && metres.is_finite()) {
            return Err(Error::new(
                ErrorKind::Invalid,
                format_args!("the origin cannot follow at {metres} m; 1 m is the least"),
            ));
        }
        self.streamer
            .viewer(viewer)
            .ok_or_else(|| Error::new(ErrorKind::Stale, "the viewer has been removed"))?;
        self.origin.follow = Some((viewer, metres));
        Ok(())
    }

    /// Leaves the origin where it is from now on.
    pub fn stop_following_with_origin(&mut self) {
        self.origin.follow = None;
    }

    pub(super) fn shift_origin_if_due(&mut self) {
        let Some((viewer, metres)) = self.origin.follow else { return };
        let Some(position) = self.streamer.viewer(viewer).map(|viewer| viewer.position()) else {
            return;
        };
        if farfield_streaming::Aabb::point(self.origin.queued).distance_to(position) > metres {
            self.set_origin(position.map(f64::round)).expect("a viewer's position is finite");
        }
    }
}
