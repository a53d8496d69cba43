//! The actors that stand for the game's own parts, so that the host gets them like any other.
//!
//! Their ids follow from role, class and player. So a save or a travel that brings one back brings
//! the very same, and one that belongs to nobody here is known for what it is.

use farfield_world::{ActorDef, ActorId, Actors, Transform, ValueRef, WorldState};

use crate::requests::Request;
use crate::{Error, Game, Login, Phase, PlayerId, Role, Rules};

const TAG: &str = "@game";
/// The property that holds the number of an actor's player.
const OWNER: &str = "player";

fn actor_id(role: Role, class: &str, owner: Option<PlayerId>) -> ActorId {
    let id = ActorId::from_key(TAG).child(role.default_class()).child(class);
    owner.map_or(id, |owner| id.distinguished(&owner.to_bits().to_le_bytes()))
}

/// It is the same in each life, and whatever the class.
pub(crate) fn pawn_id(owner: PlayerId) -> ActorId {
    actor_id(Role::Pawn, "", Some(owner))
}

/// The managers of a player, or with none those of the mode.
fn manager_roles(login: Option<&Login>) -> &'static [Role] {
    match login {
        None => &[Role::GameState, Role::Session],
        Some(login) if login.is_bot() => &[Role::Controller, Role::PlayerState],
        Some(_) => &[Role::Controller, Role::PlayerState, Role::Hud],
    }
}

impl Rules {
    pub(crate) fn manager_id(&self, role: Role, owner: Option<PlayerId>) -> ActorId {
        actor_id(role, self.class_of(role), owner)
    }
}

impl Game<'_> {
    fn roles_of(&self, owner: Option<PlayerId>) -> &'static [Role] {
        match owner {
            Some(id) => self.player(id).map_or(&[], |player| manager_roles(Some(&player.login))),
            None => manager_roles(None),
        }
    }

    /// The managers that a player, or the mode, has under these rules.
    pub(crate) fn managers_under(&self, rules: &Rules, owner: Option<PlayerId>) -> Vec<ActorId> {
        self.roles_of(owner).iter().map(|&role| rules.manager_id(role, owner)).collect()
    }

    pub(crate) fn managers(&self, owner: Option<PlayerId>) -> Vec<ActorId> {
        self.rules().map(|rules| self.managers_under(rules, owner)).unwrap_or_default()
    }

    /// Spawns those that the world lacks.
    pub(super) fn spawn_managers(&mut self, owner: Option<PlayerId>) {
        for &role in self.roles_of(owner) {
            let Some(rules) = self.rules() else { return };
            let (id, class) = (rules.manager_id(role, owner), rules.class_of(role).to_owned());
            if self.world().world_transform(id).is_none() {
                let replicates = matches!(role, Role::GameState | Role::PlayerState);
                let actor = ActorDef::new(id, &class).manager(true).replicates(replicates);
                let spawned = self.spawn_as(&class, actor, owner);
                self.report(spawned);
            }
        }
    }

    pub(super) fn spawn_pawn(
        &mut self,
        owner: PlayerId,
        class: &str,
        place: Transform,
    ) -> Result<(), Error> {
        self.shared.registry.check_class(class, self.world())?;
        let actor = ActorDef::new(pawn_id(owner), class).transform(place);
        self.spawn_as(class, actor.mobile(true).replicates(true), Some(owner))
    }

    fn spawn_as(
        &mut self,
        class: &str,
        actor: ActorDef,
        owner: Option<PlayerId>,
    ) -> Result<(), Error> {
        let mut actor = actor.class(class).tag(TAG);
        if let Some(owner) = owner {
            actor = actor.property(OWNER, owner.to_bits().cast_signed());
        }
        let actor = self.shared.registry.dress(class, actor)?;
        let world = self.world_mut();
        let current = world.current_level();
        world.set_current_level(WorldState::PERSISTENT)?;
        let spawned = if world.has_template(class) {
            world.spawn_from(class, actor)
        } else {
            world.spawn(actor)
        };
        world.set_current_level(current)?;
        spawned.map(drop)
    }

    /// Destroys an actor, unless game code or the host has done so already.
    pub(super) fn discard(&mut self, actor: ActorId) {
        _ = self.world_mut().destroy(actor);
    }

    pub(super) fn note_spawns(&mut self, actors: &Actors) {
        if !self.has_authority() {
            return;
        }
        for actor in actors.iter().filter(|actor| actor.tags().any(|tag| tag == TAG)) {
            let owner = actor.property(OWNER).and_then(ValueRef::as_i64);
            let owner = owner.map(|bits| PlayerId::from_bits(bits.cast_unsigned()));
            let request = Request::Spawned(actor.id(), owner);
            // An unknown owner may yet be among the logins that wait. A known one need not wait.
            match owner.and_then(|id| self.player(id)) {
                Some(_) if self.phase() == Phase::Playing => {
                    self.context.requests.push_front(request)
                }
                _ => self.context.requests.push_back(request),
            }
        }
    }

    pub(crate) fn on_spawned(&mut self, actor: ActorId, owner: Option<PlayerId>) {
        match owner.filter(|&id| actor == pawn_id(id) && self.player(id).is_some()) {
            Some(id) => self.advance_pawn(id),
            None if self.managers(owner).contains(&actor) => {}
            // It is left over from a save, or from a player who has gone.
            None => self.discard(actor),
        }
    }
}
