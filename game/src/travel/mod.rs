//! Asking to travel.

mod crossing;
mod journey;

use std::sync::Arc;

use farfield_world::Save;

pub(crate) use self::journey::Journey;
use crate::{ContextKind, Error, Game, TravelType, Url};

/// Where to go and how: at first a hard, absolute travel.
#[derive(Clone, Debug)]
#[must_use]
pub struct Travel {
    plan: Plan,
    kind: TravelType,
}

/// A travel, with its URL resolved once it has been asked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) url: Url,
    seamless: bool,
    client: bool,
    /// Shared, so that a repeat is known by it.
    save: Option<Arc<Save>>,
    /// It is the way back from a destination that failed, and there is none from it.
    retreat: bool,
}

impl Plan {
    fn is_remote(&self) -> bool {
        self.url.host().is_some() && !self.client
    }

    fn is_repeat_of(&self, other: &Self) -> bool {
        (&self.url, self.seamless, self.client) == (&other.url, other.seamless, other.client)
            && self.save.as_ref().map(Arc::as_ptr) == other.save.as_ref().map(Arc::as_ptr)
    }
}

impl From<Url> for Travel {
    fn from(url: Url) -> Self {
        Self { plan: Plan { url, ..Plan::default() }, kind: TravelType::Absolute }
    }
}

impl Travel {
    /// Fails if the URL is malformed.
    pub fn to(url: &str) -> Result<Self, Error> {
        url.parse::<Url>().map(Self::from)
    }

    /// Sets what it keeps from the last URL.
    pub fn kind(self, kind: TravelType) -> Self {
        Self { kind, ..self }
    }

    /// Passes through the transition map, and keeps the players with their states and controllers.
    pub fn seamless(mut self) -> Self {
        self.plan.seamless = true;
        self
    }

    /// Opens the map here with no mode, though the URL may have a host. It is the answer to
    /// [`Event::Connect`](crate::Event::Connect), once the server has named its map.
    pub fn client(mut self) -> Self {
        self.plan.client = true;
        self
    }

    /// Restores a save before play begins. One of another map fails the travel. Only a clone of the
    /// result counts as the same travel again.
    pub fn restore(mut self, save: Save) -> Self {
        self.plan.save = Some(Arc::new(save));
        self
    }
}

impl Game<'_> {
    /// Asks for a hard, absolute travel.
    pub fn open_level(&mut self, url: &str) -> Result<(), Error> {
        self.travel(Travel::to(url)?)
    }

    /// Records a travel, which starts with the next frame. It replaces one that was asked for
    /// earlier or is under way, unless it is the same again.
    ///
    /// Fails, and changes nothing, if `game=` names no mode. What only the map can tell comes
    /// later, as [`Event::TravelFailed`](crate::Event::TravelFailed).
    pub fn travel(&mut self, travel: Travel) -> Result<(), Error> {
        self.check_open()?;
        let url = travel.plan.url.resolve(&self.last_url, travel.kind)?;
        let plan = Plan { url, ..travel.plan };
        if let Some(mode) = plan.url.option("game").filter(|_| self.gets_mode(&plan)) {
            self.shared.registry.check_mode(mode)?;
        }
        self.record(plan);
        Ok(())
    }

    /// Asks for a hard travel to the current map, with the same options. A copy of an editor's
    /// world starts from that copy again.
    pub fn restart_game(&mut self) -> Result<(), Error> {
        self.check_open()?;
        let plan = self.play.plan.as_ref().filter(|_| self.has_authority());
        let plan = plan.ok_or_else(|| Error::invalid("there is no game to restart"))?;
        let save = plan.save.clone().filter(|_| self.kind == ContextKind::PlayInEditor);
        self.record(Plan { url: plan.url.clone(), save, ..Plan::default() });
        Ok(())
    }

    /// A repeat is not kept, or it would set out again if the first arrived within this frame.
    fn record(&mut self, plan: Plan) {
        let repeats = self.journey.as_ref().is_some_and(|it| plan.is_repeat_of(it.plan()));
        self.context.pending = (!repeats).then_some(plan);
    }

    fn gets_mode(&self, plan: &Plan) -> bool {
        self.kind.plays() && !plan.client && !plan.is_remote()
    }
}
