//! Players.

use farfield::ActorId;
use farfield::game::{Game, Login, PlayerId};

use super::farfield_context;
use crate::abi::*;
use crate::runtime::{Salt, farfield_runtime};
use crate::world::farfield_viewer;

/// One login. It lasts through every travel, and a player who returns gets another.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_player {
    /// Zero is no player. Its low 32 bits are the property `player` of that player's actors.
    pub id: u64,
}

impl farfield_runtime {
    pub(crate) fn player(self, id: PlayerId) -> farfield_player {
        farfield_player { id: Salt::of(self.id).add(id.to_bits()) }
    }

    fn player_id(self, player: farfield_player) -> Result<PlayerId, Failure> {
        Salt::of(self.id).remove(player.id, "player").map(PlayerId::from_bits)
    }
}

fn not_logged_in() -> Failure {
    Failure::stale("the player is not logged in")
}

impl farfield_context {
    fn request(
        self,
        player: farfield_player,
        ask: impl FnOnce(&mut Game<'_>, PlayerId),
    ) -> Result<(), Failure> {
        self.with(|game, runtime| {
            let id = game.player(runtime.player_id(player)?).ok_or_else(not_logged_in)?.id();
            ask(game, id);
            Ok(())
        })
    }
}

/// A wish to join.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_login_desc {
    /// `sizeof(farfield_login_desc)`.
    pub size: usize,
    /// Such as `?Name=Ann?SpectatorOnly#north`.
    pub url: *const c_char,
    /// Who this is, as your networking has established it. An account can be in only once.
    pub account: *const c_char,
    /// It takes no place in the session, and is left behind by a hard travel.
    pub bot: MaybeUninit<bool>,
}

sized!(farfield_login_desc, bot);

/// Queues a login, which ends as `FARFIELD_EVENT_LOGGED_IN` or `FARFIELD_EVENT_LOGIN_REFUSED`. The
/// player gets a viewer at a start and, once that place is there, a pawn.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_player_login(
    context: farfield_context,
    desc: *const farfield_login_desc,
    out_player: *mut farfield_player,
) -> farfield_status {
    guard(|| {
        let (out, desc) = (output(out_player, "out_player")?, descriptor(desc)?);
        let login = Login::new(optional_text(desc.url, "url")?.unwrap_or_default().parse()?)
            .given(optional_text(desc.account, "account")?, Login::with_account)
            .with_bot(flag(desc.bot));
        *out = context.with(|game, runtime| Ok(runtime.player(game.login_with(login)?)))?;
        Ok(())
    })
}

/// Queues a player's leaving, with their pawn. One who has gone already is ignored.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_player_logout(
    context: farfield_context,
    player: farfield_player,
) -> farfield_status {
    guard(|| context.with(|game, runtime| runtime.player_id(player).map(|id| game.logout(id))))
}

/// Queues a new pawn for a player, in place of any that they have.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_player_restart(
    context: farfield_context,
    player: farfield_player,
) -> farfield_status {
    guard(|| context.request(player, |game, id| game.restart_player(id)))
}

/// Queues a player's taking control of the actor with this id, or of none if it is zero.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_player_possess(
    context: farfield_context,
    player: farfield_player,
    actor_id: u64,
) -> farfield_status {
    let actor = non_zero(actor_id).map(ActorId::from_bits);
    guard(|| context.request(player, |game, id| game.possess(id, actor)))
}

/// A player who is logged in. Later versions may add fields at the end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_player_info {
    /// Their name.
    pub name: *const c_char,
    /// The id of the actor that they control, or zero.
    pub pawn_id: u64,
    /// The id of their controller's actor.
    pub controller_id: u64,
    /// The viewer that follows their pawn in the context's current world, or zero.
    pub viewer: farfield_viewer,
    /// They only watch.
    pub is_spectator: bool,
    /// They are a bot.
    pub is_bot: bool,
}

/// Describes a player. The answer is lent.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_player_describe(
    context: farfield_context,
    player: farfield_player,
    out_info: *mut *const farfield_player_info,
) -> farfield_status {
    guard(|| {
        let out = output(out_info, "out_info")?;
        *out = answer("farfield_player_describe", |arena| {
            context.with_running(|running, runtime, id| {
                let (context, id) = (running.engine.context(id)?, runtime.player_id(player)?);
                let found = context.player(id).zip(context.state().player(id));
                let (player, state) = found.ok_or_else(not_logged_in)?;
                let world = running.worlds.handle_of(context.world_id(), runtime);
                Ok(arena.one(farfield_player_info {
                    name: arena.text(&state.name),
                    pawn_id: player.pawn().map_or(0, ActorId::to_bits),
                    controller_id: player.controller().to_bits(),
                    viewer: player.viewer().map(|id| world.viewer(id)).unwrap_or_default(),
                    is_spectator: state.is_spectator(),
                    is_bot: state.is_bot(),
                }))
            })
        })?;
        Ok(())
    })
}
