//! Player starts, and which one a player gets.

use farfield_world::{Actor, ActorId, Transform};

use crate::url::same_name;
use crate::{Game, PlayerId};

/// The class of the actors that players start at. Their tags are their portals.
pub const PLAYER_START: &str = "PlayerStart";

/// A start is taken while another player is this near.
const ELBOW_ROOM_METRES: f64 = 1.0;

pub(crate) struct Start {
    order: (String, ActorId),
    at_portal: bool,
    pub(crate) place: Transform,
}

impl Start {
    pub(crate) fn of(actor: &Actor, portal: Option<&str>) -> Self {
        Self {
            order: (actor.name().into(), actor.id()),
            at_portal: portal.is_some_and(|portal| actor.tags().any(|tag| same_name(tag, portal))),
            place: actor.world_transform(),
        }
    }

    /// Leaves those at the portal, if there are any, in the order that players take them.
    pub(crate) fn narrow(starts: &mut Vec<Self>) {
        if starts.iter().any(|start| start.at_portal) {
            starts.retain(|start| start.at_portal);
        }
        starts.sort_unstable_by(|a, b| a.order.cmp(&b.order));
    }
}

impl Game<'_> {
    /// The start that a player gets by default. Of the spawned starts that are tagged with their
    /// portal, or else of all, it is the first by name where no other player stands or is about
    /// to. If none is free they are shared out in turn, and with none at all it is the origin.
    pub fn find_start(&self, player: PlayerId) -> Transform {
        let portal = self.player(player).and_then(|player| player.portal());
        let starts = self.actors_of_class(PLAYER_START).map(|actor| Start::of(&actor, portal));
        let mut starts = starts.collect();
        Start::narrow(&mut starts);

        let others = self.players().filter(|it| it.id != player && !it.login.is_spectator());
        let taken: Vec<_> = others
            .filter_map(|it| it.start.or_else(|| self.world().world_transform(it.pawn?)))
            .map(|place| place.translation())
            .collect();
        let is_free = |start: &&Start| {
            let here = start.place.translation();
            let squared = |to: &[f64; 3]| (0..3).map(|n| (to[n] - here[n]).powi(2)).sum::<f64>();
            taken.iter().all(|other| squared(other) > ELBOW_ROOM_METRES.powi(2))
        };
        let in_turn = || starts.get(taken.len().checked_rem(starts.len())?);
        starts.iter().find(is_free).or_else(in_turn).map_or(Transform::IDENTITY, |it| it.place)
    }
}
