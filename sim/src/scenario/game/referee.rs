//! Holds an engine's events to their promises, as a host that knows only the stream would.

use std::collections::{BTreeMap, BTreeSet};

use farfield_game::{
    Context, ContextId, Engine, ErrorKind, Event, Game, MatchState, Output, PlayerId, Url,
};
use farfield_world::{ActorId, Change, WorldId};

use crate::coverage::{Count, Coverage};
use crate::error::{Checked, Violation, ensure};

#[derive(Default)]
struct Seat {
    pawn: Option<ActorId>,
    score: i64,
}

/// What the events have said of one context.
#[derive(Default)]
struct Table {
    /// The current one last.
    worlds: Vec<WorldId>,
    /// The travel that has started and has no world yet, and the one that led to the current world.
    under_way: Option<Url>,
    entered: Option<Url>,
    match_state: Option<MatchState>,
    before_leaving: Option<MatchState>,
    seats: BTreeMap<PlayerId, Seat>,
}

#[derive(Default)]
pub(super) struct Referee {
    pub coverage: Coverage,
    pub events: u64,
    pub unanswered: BTreeSet<PlayerId>,
    tables: BTreeMap<ContextId, Table>,
    actors: BTreeSet<(WorldId, ActorId)>,
    broken: Option<String>,
}

impl Referee {
    pub fn on_added(&mut self, context: &Context) {
        let table = Table { worlds: vec![context.world_id()], ..Table::default() };
        self.tables.insert(context.id(), table);
    }

    /// Gives a player a point, which must then last until they log out.
    pub fn score(&mut self, game: &mut Game<'_>, player: PlayerId) {
        let seat = self.tables.get_mut(&game.id()).and_then(|table| table.seats.get_mut(&player));
        if let (Some(seat), Ok(state)) = (seat, game.player_state_mut(player)) {
            state.score += 1;
            seat.score = state.score;
        }
    }

    /// The first promise that has been broken.
    pub fn verdict(&self) -> Checked {
        self.broken.clone().map_or(Ok(()), |why| Err(Violation(why)))
    }

    /// `None` is the end of a frame.
    pub fn observe(&mut self, output: Option<&Output>, engine: &Engine) {
        let judged = match output {
            Some(Output::Change(change)) => self.on_change(change),
            Some(Output::Event(id, event)) => self
                .on_event(*id, event, engine)
                .map_err(|Violation(why)| Violation(format!("{id}, at `{event}`: {why}"))),
            None => engine.contexts().try_for_each(|context| self.compare(context)),
        };
        self.broken = self.broken.take().or(judged.err().map(|violation| violation.0));
    }

    fn on_change(&mut self, change: &Change) -> Checked {
        match change {
            Change::Spawn(batch) => {
                let world = batch.world();
                let table = self.tables.values().find(|table| table.worlds.contains(&world));
                ensure!(table.is_some(), "{:?} spawns in a world that is not entered", batch[0]);
                let is_shown = |&other: &WorldId| {
                    let first = self.actors.range((other, ActorId::from_bits(0))..).next();
                    other != world && first.is_some_and(|&(of, _)| of == other)
                };
                let overlaps = table.is_some_and(|table| table.worlds.iter().any(is_shown));
                ensure!(!overlaps, "{:?} spawns beside another world of its context", batch[0]);
                self.actors.extend(batch.iter().map(|actor| (world, actor.id())));
            }
            Change::Despawn(batch) => {
                batch.iter().for_each(|actor| _ = self.actors.remove(&(batch.world(), actor.id())));
            }
            _ => {}
        }
        Ok(())
    }

    fn on_event(&mut self, id: ContextId, event: &Event, engine: &Engine) -> Checked {
        self.events += 1;
        let table = self.tables.entry(id).or_default();
        let score = |player| Some(engine.context(id).ok()?.state().player(player)?.score);
        let count = match event {
            Event::LoggedIn { player, .. } => {
                self.unanswered.remove(player);
                let seat = Seat { pawn: None, score: score(*player).unwrap_or(0) };
                ensure!(table.seats.insert(*player, seat).is_none(), "they are in already");
                Count::Login
            }
            Event::LoginRefused { player, .. } => {
                self.unanswered.remove(player);
                ensure!(!table.seats.contains_key(player), "they are in");
                Count::Refused
            }
            Event::Returned { .. } => Count::Return,
            Event::Rejoined { player, .. } => {
                let kept = table.seat(*player)?.score;
                ensure!(score(*player).is_none_or(|now| now == kept), "the score was {kept}");
                Count::Rejoin
            }
            Event::LoggedOut { player, .. } => {
                ensure!(table.seat(*player)?.pawn.is_none(), "they still have a pawn");
                table.seats.remove(player);
                Count::Logout
            }
            Event::Possessed { player, pawn, .. } => {
                let world = *table.worlds.last().expect("a context starts with one");
                ensure!(self.actors.contains(&(world, *pawn)), "the host does not have the pawn");
                ensure!(table.seat(*player)?.pawn.replace(*pawn).is_none(), "they have one");
                Count::Possession
            }
            Event::Unpossessed { player, pawn, .. } => {
                ensure!(table.seat(*player)?.pawn.take() == Some(*pawn), "it was not theirs");
                return Ok(());
            }
            Event::MatchState(state) => return table.on_match_state(*state),
            Event::LevelReset => Count::LevelReset,
            Event::Error(error) => {
                let is_uncalled_for =
                    matches!(error.kind(), ErrorKind::Duplicate | ErrorKind::Hook);
                ensure!(!is_uncalled_for, "play gave no cause for it");
                return Ok(());
            }
            other => match table.on_travel(other)? {
                Some(count) => count,
                None => return Ok(()),
            },
        };
        self.coverage.note(count);
        Ok(())
    }

    /// Once a frame has given all its events, they add up to what the context says of itself.
    fn compare(&self, context: &Context) -> Checked {
        let (id, table) = (context.id(), &self.tables[&context.id()]);
        let theirs = context.players().map(|player| (player.id(), player.pawn()));
        let ours = table.seats.iter().map(|(&id, seat)| (id, seat.pawn));
        ensure!(theirs.eq(ours), "the players of {id} are not those that its events add up to");
        let (counts, states) = (context.counts(), context.state().players().len());
        let counted = counts.players + counts.spectators + counts.bots + counts.travelling;
        let seats = table.seats.len();
        ensure!(
            [counted, states] == [seats; 2],
            "{id} has {seats} players, {states} states, {counts:?}"
        );
        ensure!(table.worlds.last() == Some(&context.world_id()), "{id} changed its world unsaid");
        Ok(())
    }

    pub fn check_closed(&self) -> Checked {
        ensure!(self.unanswered.is_empty(), "a login is never answered");
        ensure!(
            self.tables.values().all(|table| table.seats.is_empty()),
            "a player never logs out"
        );
        Ok(())
    }
}

impl Table {
    fn seat(&mut self, player: PlayerId) -> Checked<&mut Seat> {
        self.seats.get_mut(&player).ok_or_else(|| Violation("they are not logged in".into()))
    }

    /// Each travel that starts ends once, and only the latest arrives.
    fn on_travel(&mut self, event: &Event) -> Checked<Option<Count>> {
        Ok(Some(match event {
            Event::TravelStarted { url, .. } => {
                ensure!(self.under_way.replace(url.clone()).is_none(), "another is under way");
                return Ok(None);
            }
            Event::TravelReplaced { url, .. } => {
                ensure!(self.under_way.take().as_ref() == Some(url), "it is not under way");
                Count::ReplacedTravel
            }
            Event::TravelFailed { url, .. } => {
                let ended = self.under_way.take().map_or(self.entered.is_some(), |it| it == *url);
                ensure!(ended, "it is not under way");
                Count::FailedTravel
            }
            Event::WorldChanged { world, .. } => {
                self.worlds.push(*world);
                self.entered = self.under_way.take();
                ensure!(self.entered.is_some(), "no travel is under way");
                ensure!(self.seats.values().all(|seat| seat.pawn.is_none()), "a pawn is left");
                return Ok(None);
            }
            Event::InTransition => {
                self.under_way = self.entered.take();
                Count::Transition
            }
            Event::Arrived { url, .. } => {
                let asked = self.entered.take();
                let leads_here = |asked: &Url| ["", url.map()].contains(&asked.map());
                ensure!(asked.as_ref().is_some_and(leads_here), "the travel was to {asked:?}");
                Count::Arrival
            }
            _ => return Ok(None),
        }))
    }

    fn on_match_state(&mut self, to: MatchState) -> Checked {
        use MatchState::*;

        let from = self.match_state.replace(to);
        let allowed = match (from, to) {
            (_, EnteringMap) | (Some(_), LeavingMap | Aborted) => true,
            (Some(EnteringMap), WaitingToStart)
            | (Some(WaitingToStart), InProgress)
            | (Some(InProgress), WaitingPostMatch) => true,
            (Some(LeavingMap), _) => {
                self.before_leaving == Some(to)
                    || (self.before_leaving, to) == (Some(EnteringMap), WaitingToStart)
            }
            _ => false,
        };
        ensure!(allowed, "it was {from:?}");
        self.before_leaving = from;
        Ok(())
    }
}
