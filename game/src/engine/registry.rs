//! Modes, scripts and actor classes by name.

use farfield_world::{ActorDef, WorldState};

use crate::url::same_name;
use crate::{BaseMode, Error, ErrorKind, GameMode, LevelScript, MatchMode, Role};

type Maker<T> = Box<dyn Fn() -> Box<T> + Send + Sync>;
type Dresser = Box<dyn Fn(ActorDef) -> ActorDef + Send + Sync>;

/// Names ignore case, and a later entry replaces an earlier one.
pub(crate) struct Table<T>(Vec<(String, T)>);

impl<T> Table<T> {
    pub(super) fn insert(&mut self, name: &str, value: T) {
        self.0.retain(|(other, _)| !same_name(other, name));
        self.0.push((name.into(), value));
    }

    fn get(&self, name: &str) -> Option<&(String, T)> {
        self.0.iter().find(|(other, _)| same_name(other, name))
    }

    fn find(&self, name: &str, what: &str) -> Result<&(String, T), Error> {
        self.get(name).ok_or_else(|| {
            let known: Vec<_> = self.0.iter().take(20).map(|(name, _)| name).collect();
            let why = format!("there is no {what} {name:?}; registered are {known:?}");
            Error::new(ErrorKind::NotFound, why)
        })
    }
}

pub(crate) struct Registry {
    pub(super) modes: Table<Maker<dyn GameMode>>,
    pub(super) scripts: Table<Maker<dyn LevelScript>>,
    pub(super) classes: Table<Dresser>,
    pub(super) default_mode: String,
}

impl Default for Registry {
    fn default() -> Self {
        let mut modes: Table<Maker<dyn GameMode>> = Table(Vec::new());
        modes.insert("base", Box::new(|| Box::new(BaseMode)));
        modes.insert("match", Box::new(|| Box::new(MatchMode)));
        Self { modes, scripts: Table(vec![]), classes: Table(vec![]), default_mode: "base".into() }
    }
}

impl Registry {
    fn mode(&self, name: &str) -> Result<&(String, Maker<dyn GameMode>), Error> {
        self.modes.find(name, "game mode")
    }

    pub(crate) fn check_mode(&self, name: &str) -> Result<(), Error> {
        self.mode(name).map(drop)
    }

    /// The named mode or else the default, with the name that it is registered under.
    pub(crate) fn make_mode(
        &self,
        name: Option<&str>,
    ) -> Result<(String, Box<dyn GameMode>), Error> {
        self.mode(name.unwrap_or(&self.default_mode)).map(|(name, make)| (name.clone(), make()))
    }

    pub(crate) fn make_script(&self, class: &str) -> Result<Box<dyn LevelScript>, Error> {
        self.scripts.find(class, "level script").map(|(_, make)| make())
    }

    pub(crate) fn check_class(&self, class: &str, world: &WorldState) -> Result<(), Error> {
        if Role::is_default_class(class) || world.has_template(class) {
            return Ok(());
        }
        self.classes.find(class, "template or class").map(drop)
    }

    pub(crate) fn dress(&self, class: &str, actor: ActorDef) -> Result<ActorDef, Error> {
        let Some((_, dress)) = self.classes.get(class) else { return Ok(actor) };
        let id = actor.id();
        let changed = || Error::invalid(format_args!("the class {class:?} changed its actor's id"));
        Some(dress(actor)).filter(|actor| actor.id() == id).ok_or_else(changed)
    }
}
