//! Travel, level scripts and game modes, on top of the worlds that `farfield-world` streams.
//!
//! An [`Engine`] owns a runtime and any number of [`Context`]s, each with a current world. A
//! [`Game`] is the way into one of them, for the host and for every hook of a [`GameMode`], a
//! [`LevelScript`] or the [`GameInstance`]. All that follows comes out of one [`Frame`].

#![forbid(unsafe_code)]

mod context;
mod engine;
mod error;
mod event;
mod facade;
mod hooks;
mod id;
mod play;
mod player;
mod requests;
mod rules;
mod state;
mod travel;
mod url;

pub use context::{Context, ContextKind, Phase};
pub use engine::{Engine, EngineBuilder, Frame, Output};
pub use error::HookResult;
pub use event::Event;
pub use facade::Game;
#[doc(no_inline)]
pub use farfield_world::{Error, ErrorKind};
pub use hooks::{BaseMode, GameInstance, GameMode, LevelScript, MatchMode};
pub use id::{ContextId, PlayerId};
pub use play::{PLAYER_START, Script, script_actor};
pub use player::{Counts, Departure, Login, Player, PlayerStatus};
pub use rules::{Role, Rules, Session};
pub use state::{Cinematic, GameState, MatchState, PlayerState};
pub use travel::Travel;
pub use url::{TravelType, Url};

// Hosts keep the engine among their shared resources.
const _: () = {
    const fn shareable<T: Send + Sync>() {}
    shareable::<(Engine, EngineBuilder, Output, Travel)>();
};
