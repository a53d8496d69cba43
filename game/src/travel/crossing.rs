//! The moments at which a context's world gives way to the next.

use std::collections::BTreeSet;

use farfield_world::{
    ActorId, ActorTree, Area, LevelState, Readiness, ViewerId, WorldId, WorldState,
};

use super::Plan;
use super::journey::NewMode;
use crate::play::{Play, pawn_id};
use crate::requests::Request;
use crate::{ContextKind, Event, Game, GameState, MatchState, Phase, PlayerStatus};

impl Game<'_> {
    /// The mode, its state and its session come along.
    pub(super) fn enter_transition(&mut self, world: WorldId) {
        self.end_scripts();
        let owners = self.player_ids().into_iter().map(Some).chain([None]);
        let luggage = self.pack(owners.flat_map(|owner| self.managers(owner)).collect());
        for id in self.player_ids() {
            self.withdraw(id);
            self.player_mut(id).status = PlayerStatus::Travelling;
        }
        self.change_world(world, luggage);
        let play = &mut self.context.play;
        (play.phase, play.baseline, play.reset) = (Phase::InTransition, None, None);
        play.settling = false;
        self.emit(Event::InTransition);
    }

    pub(super) fn enter_destination(
        &mut self,
        world: WorldId,
        mut plan: Plan,
        mode: Option<NewMode>,
        preloads: Vec<ViewerId>,
    ) {
        let mut luggage = Vec::new();
        match &mode {
            Some(NewMode { rules, .. }) if plan.seamless && self.has_authority() => {
                self.end_scripts();
                // A manager whose class the new mode does not name is left behind, and made anew.
                let owners = self.player_ids().into_iter().map(Some);
                luggage = self.pack(owners.flat_map(|it| self.managers_under(rules, it)).collect());
                self.end_mode();
            }
            _ => {
                let people = self.end_play(mode.is_some());
                self.context.play.state.players.clear();
                self.context.parked.splice(..0, people);
            }
        }
        if plan.save.is_some() {
            self.defer_to_save(world, &mut luggage);
        }
        self.change_world(world, luggage);

        let named = plan.url.clone().with_map(self.world().map_name());
        plan.url = named.unwrap_or(plan.url);
        self.context.last_url = plan.url.clone();
        let Play { players, absentees, state, .. } = std::mem::take(&mut self.context.play);
        self.context.play = Play {
            phase: Phase::Entering,
            plan: Some(plan),
            state: GameState { players: state.players, ..GameState::default() },
            settling: true,
            players,
            absentees,
            preloads,
            ..Play::default()
        };
        if let Some(mode) = mode {
            self.install(mode);
        }
    }

    /// What the destination has from its save stays as it was saved, and a pawn where it stood.
    fn defer_to_save(&mut self, world: WorldId, luggage: &mut Vec<ActorTree>) {
        let Ok(world) = self.shared.runtime.world(world) else { return };
        luggage.retain(|tree| world.world_transform(tree.root()).is_none());
        for player in self.context.play.players.values_mut() {
            player.start = world.world_transform(pawn_id(player.id));
        }
    }

    fn install(&mut self, NewMode { name, mode, rules }: NewMode) {
        let match_state = rules.has_match.then_some(MatchState::EnteringMap);
        let play = &mut self.context.play;
        (play.state.mode, play.state.match_state) = (name, match_state);
        (play.mode, play.rules) = (Some(mode), Some(rules));
        match_state.into_iter().for_each(|state| self.emit(Event::MatchState(state)));
        self.tell_mode("init", |mode, game| mode.init(game));
    }

    /// Copies these managers, and whatever the mode lists.
    fn pack(&mut self, mut actors: Vec<ActorId>) -> Vec<ActorTree> {
        actors.extend(self.ask_mode(|mode, game| mode.kept_actors(game)).unwrap_or_default());
        let mut listed = BTreeSet::new();
        actors.retain(|&actor| listed.insert(actor));
        // One that is gone by now is simply not kept.
        let copies = actors.into_iter().filter_map(|actor| self.world().copy_tree(actor).ok());
        let mut trees: Vec<_> = copies.collect();
        let below: BTreeSet<_> = trees.iter().flat_map(|tree| tree.ids().skip(1)).collect();
        trees.retain(|tree| !below.contains(&tree.root()));
        trees
    }

    fn change_world(&mut self, world: WorldId, luggage: Vec<ActorTree>) {
        // What was asked of one map means nothing in the next. A travel can only have been asked
        // for by the hooks that have just ended this one.
        self.context.pending = None;
        if self.phase() != Phase::Empty {
            let lasts = |it: &Request| matches!(it, Request::Login(..) | Request::Logout(_));
            self.context.requests.retain(lasts);
        }
        self.retire(self.world);
        (self.context.world, self.context.veiled) = (world, true);
        self.emit(Event::WorldChanged { world });
        for tree in luggage {
            let spawned = self.world_mut().spawn_tree(&tree);
            self.report(spawned.map_err(|it| it.about("an actor cannot be kept")));
        }
    }

    /// Shows the new world once those before it have gone, so that the host never has two at once.
    pub(crate) fn unveil_if_due(&mut self) {
        if self.veiled && !self.shared.has_retired(self.id) {
            self.context.veiled = false;
            self.update_visibility();
        }
    }

    /// Begins play if the persistent level is there, or gives up on it. Returns whether it did.
    pub(crate) fn advance_entry(&mut self) -> bool {
        if self.phase() != Phase::Entering || self.veiled {
            return false;
        }
        let inactive = self.kind == ContextKind::Inactive;
        let goal = if inactive { LevelState::LoadedNotVisible } else { LevelState::LoadedVisible };
        if self.world().level_state(WorldState::PERSISTENT) == goal {
            self.begin_play();
            return true;
        }
        // A failure told now would pass for that of the travel which is under way.
        if self.play.stranded || self.journey.is_some() {
            return false;
        }
        match self.world().readiness(Area::Level(WorldState::PERSISTENT)) {
            Readiness::Ready | Readiness::Pending(_) => false,
            unavailable => {
                self.context.play.stranded = true;
                let plan = self.play.plan.clone().unwrap_or_default();
                self.emit(Event::TravelFailed {
                    url: plan.url.clone(),
                    error: crate::error::why_not(unavailable),
                });
                self.retreat_from(&plan);
                true
            }
        }
    }

    /// The old world has gone and the new one cannot be had, so the last that was played is opened
    /// again, unless the context has somewhere else to go.
    pub(super) fn retreat_from(&mut self, failed: &Plan) {
        if !failed.retreat && self.pending_travel().is_none() {
            let back = |plan| Plan { seamless: failed.seamless, retreat: true, ..plan };
            self.context.pending = self.arrived.clone().map(back);
        }
    }
}
