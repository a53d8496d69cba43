//! A game state as bytes: the envelope of a save around one list, encoded as properties are.
//! `docs/save-format.md` specifies them.

use std::collections::BTreeMap;
use std::time::Duration;

use farfield_world::{Envelope, Value, ValueRef};

use super::{Cinematic, GameState, MatchState, PlayerState};
use crate::{Error, ErrorKind, PlayerId};

const ENVELOPE: Envelope = Envelope { magic: *b"FFGS", version: 1, noun: "game state" };

/// By their numbers in a message.
const MATCH_STATES: [MatchState; 6] = {
    use MatchState::*;
    [EnteringMap, WaitingToStart, InProgress, WaitingPostMatch, LeavingMap, Aborted]
};

fn list<const N: usize>(items: [Value; N]) -> Value {
    Value::List(items.into())
}

/// The items of a list that has exactly `N`.
fn items<const N: usize>(value: ValueRef<'_>) -> Option<[ValueRef<'_>; N]> {
    let ValueRef::List(list) = value else { return None };
    list.iter().take(N + 1).collect::<Vec<_>>().try_into().ok()
}

fn optional<'a, T>(
    value: ValueRef<'a>,
    read: impl FnOnce(ValueRef<'a>) -> Option<T>,
) -> Option<Option<T>> {
    if value == ValueRef::Null { Some(None) } else { read(value).map(Some) }
}

fn properties(value: ValueRef<'_>) -> Option<BTreeMap<String, Value>> {
    if let Value::Map(properties) = value.to_value() { Some(properties) } else { None }
}

fn check_size(bytes: usize) -> Result<(), Error> {
    let most = GameState::MAX_BYTES;
    let why = || format!("a game state of {bytes} bytes is over the limit of {most}");
    (bytes <= most).then_some(()).ok_or_else(|| Error::invalid(why()))
}

impl GameState {
    /// The largest message that is written or read.
    pub const MAX_BYTES: usize = 16 << 20;

    /// Its bytes, which are versioned and checksummed as a save's are. Fails if a property holds
    /// a number that is not finite, or the whole is too large.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let number = |state| (0..).zip(MATCH_STATES).find(|&(_, it)| it == state).map(|(n, _)| n);
        let match_state: Option<i64> = self.match_state.and_then(number);
        let value = list([
            self.mode.as_str().into(),
            match_state.into(),
            i64::try_from(self.elapsed.as_nanos()).unwrap_or(i64::MAX).into(),
            self.paused.into(),
            self.cinematic.map(Cinematic::to_value).into(),
            self.properties.clone().into(),
            Value::List(self.players().map(PlayerState::to_value).collect()),
        ]);
        let bytes = value.to_bytes().and_then(|body| ENVELOPE.seal(&body));
        let bytes = bytes.map_err(|why| Error::invalid(why).about("the game state"))?;
        check_size(bytes.len()).map(|()| bytes)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. Any bytes are safe to give it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        check_size(bytes.len())?;
        let value = ENVELOPE.unseal(bytes).and_then(ValueRef::from_bytes);
        let value = value.map_err(|cause| Error::unreadable(ErrorKind::Invalid, cause));
        let state = value.and_then(|value| {
            Self::from_value(value).ok_or_else(|| Error::invalid("a field of it is damaged"))
        });
        state.map_err(|error| error.about("the game state"))
    }

    fn from_value(value: ValueRef<'_>) -> Option<Self> {
        let [mode, match_state, elapsed, paused, cinematic, own, players] = items(value)?;
        let ValueRef::List(list) = players else { return None };
        let players = list.iter().map(|it| PlayerState::from_value(it).map(|it| (it.id, it)));
        let numbered =
            |it: ValueRef| MATCH_STATES.get(usize::try_from(it.as_i64()?).ok()?).copied();
        let state = Self {
            mode: mode.as_str()?.into(),
            match_state: optional(match_state, numbered)?,
            elapsed: Duration::from_nanos(elapsed.as_i64()?.try_into().ok()?),
            paused: paused.as_bool()?,
            cinematic: optional(cinematic, Cinematic::from_value)?,
            properties: properties(own)?,
            players: players.collect::<Option<_>>()?,
        };
        (state.players.len() == list.len()).then_some(state)
    }
}

impl Cinematic {
    fn to_value(self) -> Value {
        let Self { hides_pawns, hides_hud, blocks_movement, blocks_turning } = self;
        list([hides_pawns, hides_hud, blocks_movement, blocks_turning].map(Value::Bool))
    }

    fn from_value(value: ValueRef<'_>) -> Option<Self> {
        let [pawns, hud, movement, turning] = items(value)?.map(ValueRef::as_bool);
        Some(Self {
            hides_pawns: pawns?,
            hides_hud: hud?,
            blocks_movement: movement?,
            blocks_turning: turning?,
        })
    }
}

impl PlayerState {
    fn to_value(&self) -> Value {
        list([
            self.id.to_bits().cast_signed().into(),
            self.name.as_str().into(),
            self.score.into(),
            self.spectator.into(),
            self.bot.into(),
            self.properties.clone().into(),
        ])
    }

    fn from_value(value: ValueRef<'_>) -> Option<Self> {
        let [id, name, score, spectator, bot, own] = items(value)?;
        Some(Self {
            id: PlayerId::from_bits(id.as_i64()?.cast_unsigned()),
            name: name.as_str()?.into(),
            score: score.as_i64()?,
            spectator: spectator.as_bool()?,
            bot: bot.as_bool()?,
            properties: properties(own)?,
        })
    }
}
