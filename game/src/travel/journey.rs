//! A travel under way: reading and proving the destination, while the present world goes on.

use std::time::Duration;

use farfield_world::{
    Area, Map, MapTicket, Promise, Readiness, Restored, ViewerId, WorldId, WorldState,
};

use super::Plan;
use crate::play::Start;
use crate::{Error, ErrorKind, Event, Game, GameMode, MatchState, PLAYER_START, Phase, Rules};

const PERSISTENT: Area = Area::Level(WorldState::PERSISTENT);
/// Actors looked at in one step of the search for starts.
const SEARCH_SLICE: u32 = 1024;
const GONE: &str = "no hook can end a journey";

/// A map on its way to being a hidden world.
enum Leg {
    Reading(Box<MapTicket>),
    Loading(WorldId),
}

/// The search of the hidden destination for the starts that the players will take.
enum Search {
    At(u32, Vec<Start>),
    Done(Vec<ViewerId>),
}

pub(super) struct NewMode {
    pub(super) name: String,
    pub(super) mode: Box<dyn GameMode>,
    pub(super) rules: Rules,
}

pub(crate) struct Journey {
    plan: Plan,
    destination: Leg,
    /// The transition map, until it is entered.
    interlude: Option<Leg>,
    mode: Option<NewMode>,
    restored: Option<Promise<Restored>>,
    search: Search,
    /// It has said that it waits for the network.
    has_waited: bool,
}

impl Journey {
    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    fn legs(&self) -> impl Iterator<Item = &Leg> {
        [&self.destination].into_iter().chain(&self.interlude)
    }

    /// The hidden worlds that it has made.
    pub(crate) fn worlds(&self) -> impl Iterator<Item = WorldId> {
        self.legs().filter_map(|leg| if let Leg::Loading(id) = leg { Some(*id) } else { None })
    }

    /// Blocks while a map is being read. Returns whether one was.
    pub(crate) fn wait_for_map(&self, timeout: Duration) -> bool {
        let wait = |leg: &Leg| match leg {
            Leg::Reading(ticket) => Some(ticket.wait_for_step(timeout)),
            Leg::Loading(_) => None,
        };
        self.legs().find_map(wait).is_some()
    }
}

enum Progress {
    None,
    Some,
    Arrived(WorldId),
}

impl Game<'_> {
    /// Starts the travel that has been asked for, if there is one.
    pub(crate) fn start_travel(&mut self) {
        let Some(plan) = self.context.pending.take() else { return };
        if let Some(url) = self.abandon_journey() {
            self.emit(Event::TravelReplaced { url });
        }
        if plan.url.host().is_some() {
            self.context.last_remote_url = Some(plan.url.clone());
        }
        if plan.is_remote() {
            self.emit(Event::Connect { url: plan.url.clone() });
            // Whoever is on the way keeps their state, in case no connection comes of it.
            return self.stay(&Plan { seamless: true, ..plan });
        }
        let read = |name: Option<&str>| Leg::Reading(self.runtime().load_map(name).into());
        let destination = read(Some(plan.url.map()).filter(|name| !name.is_empty()));
        let passes = plan.seamless && self.phase() != Phase::InTransition;
        let interlude = self.shared.transition_map.as_deref().filter(|_| passes);
        let interlude = interlude.map(|name| read(Some(name)));
        self.emit(Event::TravelStarted { url: plan.url.clone() });
        let search = Search::At(0, Vec::new());
        self.context.journey = Some(Journey {
            plan,
            destination,
            interlude,
            mode: None,
            restored: None,
            search,
            has_waited: false,
        });
        self.set_match_state(MatchState::LeavingMap);
    }

    /// Returns where it led.
    pub(crate) fn abandon_journey(&mut self) -> Option<crate::Url> {
        let journey = self.context.journey.take()?;
        journey.worlds().for_each(|world| self.retire(world));
        Some(journey.plan.url)
    }

    /// After a travel that opened no map: plays on, or goes back if there is nothing to play here.
    fn stay(&mut self, plan: &Plan) {
        let in_transition = self.phase() == Phase::InTransition;
        if !in_transition {
            self.resume_match();
        }
        if in_transition || self.play.stranded {
            self.retreat_from(plan);
        }
    }

    /// Takes the journey's next step, if it can. Returns whether it did.
    pub(crate) fn advance_journey(&mut self) -> bool {
        // One that is about to be replaced must not arrive.
        if self.journey.is_none() || self.pending.is_some() {
            return false;
        }
        match self.next_leg() {
            Ok(Progress::None) => return false,
            Ok(Progress::Some) => {}
            Ok(Progress::Arrived(world)) => {
                let Journey { plan, mode, search, .. } = self.context.journey.take().expect(GONE);
                let preloads = if let Search::Done(preloads) = search { preloads } else { vec![] };
                self.enter_destination(world, plan, mode, preloads);
            }
            Err(error) => {
                let plan = self.journey_mut().plan.clone();
                self.abandon_journey();
                self.emit(Event::TravelFailed { url: plan.url.clone(), error });
                self.stay(&plan);
            }
        }
        true
    }

    fn journey_mut(&mut self) -> &mut Journey {
        self.context.journey.as_mut().expect(GONE)
    }

    fn next_leg(&mut self) -> Result<Progress, Error> {
        let world = match &mut self.journey_mut().destination {
            Leg::Loading(world) => *world,
            Leg::Reading(ticket) => {
                return match ticket.poll() {
                    None => Ok(Progress::None),
                    Some(Err(error)) => self.sit_out(error),
                    Some(Ok(map)) => self.prepare_destination(map).map(|()| Progress::Some),
                };
            }
        };
        self.journey_mut().restored.as_ref().and_then(Promise::result).transpose()?;
        // One that does not fit may do so once the present world has gone.
        let loaded = match self.runtime().world(world)?.readiness(PERSISTENT) {
            Readiness::Failed(error) => return self.sit_out(error),
            readiness => !readiness.is_pending(),
        };
        if !self.journey_mut().plan.seamless {
            return Ok(if loaded { Progress::Arrived(world) } else { Progress::None });
        }
        if self.phase() != Phase::InTransition {
            return self.approach_transition();
        }
        if !loaded || self.veiled || self.world().level_readiness(PERSISTENT).is_pending() {
            return Ok(Progress::None);
        }
        self.preload_starts(world)
    }

    /// Fails the travel, unless the network is at fault and may return. The map and its levels are
    /// then tried again by themselves, which a flush cannot wait for.
    fn sit_out(&mut self, error: Error) -> Result<Progress, Error> {
        let is_outage = error.kind() == ErrorKind::Network && error.is_passing();
        if !is_outage || self.shared.is_flushing {
            return Err(error);
        }
        if std::mem::replace(&mut self.journey_mut().has_waited, true) {
            return Ok(Progress::None);
        }
        self.emit(Event::Error(error.about("the travel waits for the network")));
        Ok(Progress::Some)
    }

    fn add_hidden_world(&mut self, map: Map) -> Result<WorldId, Error> {
        let id = self.shared.runtime.add_world(map);
        let world = self.shared.runtime.world_mut(id)?;
        world.set_hidden(true);
        if let Some(instance) = &mut self.shared.instance {
            instance.world_added(self.context.id, world);
        }
        Ok(id)
    }

    fn prepare_destination(&mut self, map: Map) -> Result<(), Error> {
        let id = self.add_hidden_world(map)?;
        self.journey_mut().destination = Leg::Loading(id);
        let plan = self.journey_mut().plan.clone();
        if self.gets_mode(&plan) {
            let world = self.runtime().world(id)?;
            let named = plan.url.option("game").or(world.settings().game_mode());
            let (name, mode) = self.shared.registry.make_mode(named)?;
            let rules = mode.rules().with_options(&plan.url)?;
            for class in &rules.classes {
                let known = self.shared.registry.check_class(class, world);
                known.map_err(|error| error.about(format_args!("the mode {name:?}")))?;
            }
            self.journey_mut().mode = Some(NewMode { name, mode, rules });
        }
        if let Some(save) = &plan.save {
            self.journey_mut().restored = Some(self.runtime_mut().world_mut(id)?.restore(save)?);
        }
        Ok(())
    }

    fn approach_transition(&mut self) -> Result<Progress, Error> {
        let loaded = match &mut self.journey_mut().interlude {
            None => {
                let map = self.runtime().empty_map("transition")?;
                Ok(self.add_hidden_world(map)?)
            }
            Some(Leg::Reading(ticket)) => match ticket.poll() {
                None => return Ok(Progress::None),
                Some(Err(error)) => Err(error),
                Some(Ok(map)) => {
                    self.journey_mut().interlude = Some(Leg::Loading(self.add_hidden_world(map)?));
                    return Ok(Progress::Some);
                }
            },
            &mut Some(Leg::Loading(world)) => {
                match self.runtime().world(world)?.readiness(PERSISTENT) {
                    Readiness::Pending(_) => return Ok(Progress::None),
                    Readiness::Ready => Ok(world),
                    unavailable => {
                        self.retire(world);
                        Err(crate::error::why_not(unavailable))
                    }
                }
            }
        };
        self.journey_mut().interlude = None;
        match loaded {
            Ok(world) => self.enter_transition(world),
            Err(error) => self.emit(Event::Error(error.about("the transition map is left out"))),
        }
        Ok(Progress::Some)
    }

    /// Loads what lies around the starts, so that the players do not arrive in a void.
    fn preload_starts(&mut self, id: WorldId) -> Result<Progress, Error> {
        let coming = (self.players().len() + self.parked.len()).max(1);
        let journey = self.context.journey.as_mut().expect(GONE);
        let world = self.shared.runtime.world_mut(id)?;
        let (next, starts) = match &mut journey.search {
            Search::At(next, starts) => (next, starts),
            Search::Done(preloads) => {
                let is_pending = |&viewer| world.readiness(Area::Viewer(viewer)).is_pending();
                let ready = !preloads.iter().any(is_pending);
                return Ok(if ready { Progress::Arrived(id) } else { Progress::None });
            }
        };
        for _ in 0..SEARCH_SLICE {
            let Some(actor) = world.cooked_actor(WorldState::PERSISTENT, *next) else {
                Start::narrow(starts);
                let places = starts.iter().take(coming).map(|start| start.place.translation());
                let preloads = places.map(|place| world.preload(place));
                journey.search = Search::Done(preloads.collect::<Result<_, _>>()?);
                break;
            };
            *next += 1;
            if actor.class() == PLAYER_START {
                starts.push(Start::of(&actor, journey.plan.url.portal()));
            }
        }
        Ok(Progress::Some)
    }
}
