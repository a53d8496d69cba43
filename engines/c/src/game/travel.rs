//! Travel, and the course of a match.

use farfield::game::{Travel, TravelType};

use self::farfield_command::*;
use self::farfield_travel_type::*;
use super::farfield_context;
use crate::abi::*;
use crate::world::farfield_save;

/// What a travel keeps from the last URL.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_travel_type {
    /// Nothing.
    FARFIELD_TRAVEL_ABSOLUTE = 0,
    /// The options, but for any `?-key`.
    FARFIELD_TRAVEL_PARTIAL = 1,
    /// Everything that it does not state.
    FARFIELD_TRAVEL_RELATIVE = 2,
}

choices!(farfield_travel_type:
    FARFIELD_TRAVEL_ABSOLUTE, FARFIELD_TRAVEL_PARTIAL, FARFIELD_TRAVEL_RELATIVE
);

/// Where to go, and how.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_travel_desc {
    /// `sizeof(farfield_travel_desc)`.
    pub size: usize,
    /// Such as `arena?game=match#north`; by default the archive's first map.
    pub url: *const c_char,
    /// A save to restore before play begins; by default none. You may destroy it at once.
    pub save: farfield_save,
    /// What it keeps from the last URL.
    pub keeps: MaybeUninit<farfield_travel_type>,
    /// Passes through the transition map, and keeps the players with their states.
    pub seamless: MaybeUninit<bool>,
    /// Opens the map with no mode, though the URL may have a host: the answer to
    /// `FARFIELD_EVENT_CONNECT`.
    pub client: MaybeUninit<bool>,
}

sized!(farfield_travel_desc, client);

/// Records a travel, which starts with the next frame and never blocks. It replaces one that is
/// under way. A malformed URL fails here; a missing or broken map comes as
/// `FARFIELD_EVENT_TRAVEL_FAILED`, and the old world goes on.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_travel(
    context: farfield_context,
    desc: *const farfield_travel_desc,
) -> farfield_status {
    guard(|| {
        let desc = descriptor(desc)?;
        let save = non_zero(desc.save.id).map(|_| desc.save.get()).transpose()?;
        let travel = Travel::to(optional_text(desc.url, "url")?.unwrap_or_default())?
            .kind(match choice(desc.keeps, "keeps")? {
                FARFIELD_TRAVEL_ABSOLUTE => TravelType::Absolute,
                FARFIELD_TRAVEL_PARTIAL => TravelType::Partial,
                FARFIELD_TRAVEL_RELATIVE => TravelType::Relative,
            })
            .given(save, Travel::restore)
            .when(flag(desc.seamless), Travel::seamless)
            .when(flag(desc.client), Travel::client);
        context.with(|game, _| Ok(game.travel(travel)?))
    })
}

/// Something to ask of a context's game.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_command {
    /// Travel to the current map again, with the same options.
    FARFIELD_COMMAND_RESTART_GAME = 1,
    /// Put the world back as it was when play began, and restart the players.
    FARFIELD_COMMAND_RESET_LEVEL = 2,
    /// Stop the elapsed time and the match's checks. Streaming and travel go on.
    FARFIELD_COMMAND_PAUSE = 3,
    /// End the pause.
    FARFIELD_COMMAND_RESUME = 4,
    /// Start the waiting match as soon as streaming is ready.
    FARFIELD_COMMAND_START_MATCH = 5,
    /// End the match in progress.
    FARFIELD_COMMAND_END_MATCH = 6,
    /// Give the match up, whatever its state.
    FARFIELD_COMMAND_ABORT_MATCH = 7,
}

choices!(farfield_command:
    FARFIELD_COMMAND_RESTART_GAME, FARFIELD_COMMAND_RESET_LEVEL, FARFIELD_COMMAND_PAUSE,
    FARFIELD_COMMAND_RESUME, FARFIELD_COMMAND_START_MATCH, FARFIELD_COMMAND_END_MATCH,
    FARFIELD_COMMAND_ABORT_MATCH
);

/// Queues a command for a frame to carry out. One that cannot be gives `FARFIELD_EVENT_ERROR`.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_context_command(
    context: farfield_context,
    command: MaybeUninit<farfield_command>,
) -> farfield_status {
    guard(|| {
        let command = choice(command, "command")?;
        context.with(|game, _| {
            match command {
                FARFIELD_COMMAND_RESTART_GAME => game.restart_game()?,
                FARFIELD_COMMAND_RESET_LEVEL => game.reset_level(),
                FARFIELD_COMMAND_PAUSE => game.pause(true),
                FARFIELD_COMMAND_RESUME => game.pause(false),
                FARFIELD_COMMAND_START_MATCH => game.start_match(),
                FARFIELD_COMMAND_END_MATCH => game.end_match(),
                FARFIELD_COMMAND_ABORT_MATCH => game.abort_match(),
            }
            Ok(())
        })
    })
}
