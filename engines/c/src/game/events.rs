//! What has happened in a context.

use farfield::game::{Event, MatchState, PlayerId, Url};

use self::farfield_event::*;
use self::farfield_match_state::*;
use crate::abi::*;
use crate::runtime::{farfield_change, farfield_runtime};

/// Something that has happened in a context, and which fields of its change are set. `world` is
/// always the context's current one.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum farfield_event {
    /// There is only the `message`, or the change is no event.
    #[default]
    FARFIELD_EVENT_OTHER = 0,
    /// The map of the URL `name` is being read, while the present world plays on.
    FARFIELD_EVENT_TRAVEL_STARTED = 1,
    /// A later travel has taken the place of that to the URL `name`.
    FARFIELD_EVENT_TRAVEL_REPLACED = 2,
    /// The travel to the URL `name` has failed, for the reason in `status`.
    FARFIELD_EVENT_TRAVEL_FAILED = 3,
    /// The URL `name` has a host, so it is for your networking. The world goes on.
    FARFIELD_EVENT_CONNECT = 4,
    /// `world` is the context's from here on: add your viewers to it. The one before despawns
    /// first, and is gone in the frame after its `FARFIELD_NOTICE_CLOSED`.
    FARFIELD_EVENT_WORLD_CHANGED = 5,
    /// The new world is the transition map.
    FARFIELD_EVENT_IN_TRANSITION = 6,
    /// The persistent level of the URL `name` is spawned, and play begins.
    FARFIELD_EVENT_ARRIVED = 7,
    /// The match is now in `match_state`.
    FARFIELD_EVENT_MATCH_STATE = 8,
    /// `player` is logged in.
    FARFIELD_EVENT_LOGGED_IN = 9,
    /// `player` has got back the state that they left with.
    FARFIELD_EVENT_RETURNED = 10,
    /// The login of `player` has been turned down.
    FARFIELD_EVENT_LOGIN_REFUSED = 11,
    /// `player` has come through a seamless travel.
    FARFIELD_EVENT_REJOINED = 12,
    /// `player` has left, or a hard travel is about to log them in again.
    FARFIELD_EVENT_LOGGED_OUT = 13,
    /// `player` controls the one actor of `actor_ids`, whose spawn you have had.
    FARFIELD_EVENT_POSSESSED = 14,
    /// `player` no longer controls the one actor of `actor_ids`.
    FARFIELD_EVENT_UNPOSSESSED = 15,
    /// Play has been paused.
    FARFIELD_EVENT_PAUSED = 16,
    /// Play goes on.
    FARFIELD_EVENT_RESUMED = 17,
    /// The world is again as it was when play began.
    FARFIELD_EVENT_LEVEL_RESET = 18,
    /// Something that was queued has failed, for the reason in `status`. Play goes on.
    FARFIELD_EVENT_ERROR = 19,
}

/// How far a match has come.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum farfield_match_state {
    /// There is no match.
    #[default]
    FARFIELD_MATCH_NONE = 0,
    /// Play has not begun.
    FARFIELD_MATCH_ENTERING_MAP = 1,
    /// Players may log in, and get no pawns yet.
    FARFIELD_MATCH_WAITING_TO_START = 2,
    /// It is being played.
    FARFIELD_MATCH_IN_PROGRESS = 3,
    /// It has ended.
    FARFIELD_MATCH_WAITING_POST_MATCH = 4,
    /// A travel has started. If that fails, the match is as it was before.
    FARFIELD_MATCH_LEAVING_MAP = 5,
    /// It has been given up.
    FARFIELD_MATCH_ABORTED = 6,
}

impl From<MatchState> for farfield_match_state {
    fn from(state: MatchState) -> Self {
        match state {
            MatchState::EnteringMap => FARFIELD_MATCH_ENTERING_MAP,
            MatchState::WaitingToStart => FARFIELD_MATCH_WAITING_TO_START,
            MatchState::InProgress => FARFIELD_MATCH_IN_PROGRESS,
            MatchState::WaitingPostMatch => FARFIELD_MATCH_WAITING_POST_MATCH,
            MatchState::LeavingMap => FARFIELD_MATCH_LEAVING_MAP,
            MatchState::Aborted => FARFIELD_MATCH_ABORTED,
            _ => FARFIELD_MATCH_NONE,
        }
    }
}

impl Arena {
    /// The fields that are particular to an event.
    pub(crate) fn event(&self, event: &Event, runtime: farfield_runtime) -> farfield_change {
        let plain = |event| farfield_change { event, ..Default::default() };
        let to = |event, url: &Url| farfield_change {
            name: self.text(&url.to_string()),
            ..plain(event)
        };
        let of =
            |event, id: &PlayerId| farfield_change { player: runtime.player(*id), ..plain(event) };
        let with_pawn = |change, pawn: u64| {
            let (actor_ids, actor_id_count) = self.array([pawn]);
            farfield_change { actor_ids, actor_id_count, ..change }
        };
        match event {
            Event::TravelStarted { url, .. } => to(FARFIELD_EVENT_TRAVEL_STARTED, url),
            Event::TravelReplaced { url, .. } => to(FARFIELD_EVENT_TRAVEL_REPLACED, url),
            Event::TravelFailed { url, error, .. } => farfield_change {
                status: status_for(error),
                ..to(FARFIELD_EVENT_TRAVEL_FAILED, url)
            },
            Event::Connect { url, .. } => to(FARFIELD_EVENT_CONNECT, url),
            Event::WorldChanged { .. } => plain(FARFIELD_EVENT_WORLD_CHANGED),
            Event::InTransition => plain(FARFIELD_EVENT_IN_TRANSITION),
            Event::Arrived { url, .. } => to(FARFIELD_EVENT_ARRIVED, url),
            Event::MatchState(state) => farfield_change {
                match_state: (*state).into(),
                ..plain(FARFIELD_EVENT_MATCH_STATE)
            },
            Event::LoggedIn { player, .. } => of(FARFIELD_EVENT_LOGGED_IN, player),
            Event::Returned { player, .. } => of(FARFIELD_EVENT_RETURNED, player),
            Event::LoginRefused { player, .. } => of(FARFIELD_EVENT_LOGIN_REFUSED, player),
            Event::Rejoined { player, .. } => of(FARFIELD_EVENT_REJOINED, player),
            Event::LoggedOut { player, .. } => of(FARFIELD_EVENT_LOGGED_OUT, player),
            Event::Possessed { player, pawn, .. } => {
                with_pawn(of(FARFIELD_EVENT_POSSESSED, player), pawn.to_bits())
            }
            Event::Unpossessed { player, pawn, .. } => {
                with_pawn(of(FARFIELD_EVENT_UNPOSSESSED, player), pawn.to_bits())
            }
            Event::Paused(true) => plain(FARFIELD_EVENT_PAUSED),
            Event::Paused(false) => plain(FARFIELD_EVENT_RESUMED),
            Event::LevelReset => plain(FARFIELD_EVENT_LEVEL_RESET),
            Event::Error(error) => {
                farfield_change { status: status_for(error), ..plain(FARFIELD_EVENT_ERROR) }
            }
            _ => plain(FARFIELD_EVENT_OTHER),
        }
    }
}
