//! The game's own components on actors' entities.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::prelude::*;
use farfield::{Actor, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::messages::{self, StreamingError};
use crate::persist::{self, Persisted};
use crate::properties::{self, Properties};

/// Gives actors your own components, and keeps them. Call these before or after adding the plugin;
/// they apply to the actors that spawn from then on.
///
/// An entity gets what its class maps to, then its tags, then its properties, and last what was
/// persisted, so the later wins.
///
/// Only `App` has this trait, so that it can gain methods.
pub trait FarfieldAppExt: sealed::Sealed {
    /// Gives each actor of a class a bundle.
    fn map_class<B: Bundle>(
        &mut self,
        class: &str,
        make: impl Fn(&Actor) -> B + Send + Sync + 'static,
    ) -> &mut Self;

    /// Gives each actor with a tag a bundle.
    fn map_tag<B: Bundle>(
        &mut self,
        tag: &str,
        make: impl Fn(&Actor) -> B + Send + Sync + 'static,
    ) -> &mut Self;

    /// Gives each actor with a property the component that serde reads from it, as from JSON. A
    /// reference to an actor reads as the [bits](farfield::ActorId::to_bits) of its id.
    ///
    /// The component is replaced when the property changes, and removed with it. A value that does
    /// not fit is a [`StreamingError`], and the actor goes without.
    fn map_property<C: Component + DeserializeOwned>(&mut self, key: &str) -> &mut Self {
        self.map_property_with(key, |value| serde_json::from_value::<C>(properties::to_json(value)))
    }

    /// Like [`map_property`](Self::map_property), with a function of your own.
    fn map_property_with<B: Bundle, E: Display>(
        &mut self,
        key: &str,
        make: impl Fn(ValueRef<'_>) -> Result<B, E> + Send + Sync + 'static,
    ) -> &mut Self;

    /// Keeps a component of actors' entities through unloading, saves and seamless travel, if play
    /// has inserted, changed or removed it. `key` is its name in saves.
    ///
    /// # Panics
    ///
    /// If another component has that key.
    fn persist<C: Component + Serialize + DeserializeOwned>(&mut self, key: &str) -> &mut Self;
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for super::App {}
}

/// Each has one effect on an entity, which an observer may answer by despawning it.
type FromActor = Arc<dyn Fn(&mut EntityWorldMut<'_>, &Actor) + Send + Sync>;
type FromValue =
    Arc<dyn Fn(&mut EntityWorldMut<'_>, Option<ValueRef<'_>>) -> Result<(), String> + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Tables {
    classes: BTreeMap<Box<str>, Vec<FromActor>>,
    tags: BTreeMap<Box<str>, Vec<FromActor>>,
    properties: BTreeMap<Box<str>, Vec<FromValue>>,
    pub(crate) persisted: Vec<Persisted>,
}

/// Shared, so that it can be read while the world changes.
#[derive(Resource, Default)]
pub(crate) struct Mappings(Arc<Tables>);

impl Mappings {
    pub(crate) fn of(world: &World) -> Arc<Tables> {
        world.resource::<Self>().0.clone()
    }
}

fn tables(app: &mut App) -> &mut Tables {
    Arc::make_mut(&mut app.world_mut().get_resource_or_init::<Mappings>().into_inner().0)
}

fn inserting<B: Bundle>(make: impl Fn(&Actor) -> B + Send + Sync + 'static) -> FromActor {
    Arc::new(move |entity, actor| _ = entity.insert(make(actor)))
}

impl FarfieldAppExt for App {
    fn map_class<B: Bundle>(
        &mut self,
        class: &str,
        make: impl Fn(&Actor) -> B + Send + Sync + 'static,
    ) -> &mut Self {
        tables(self).classes.entry(class.into()).or_default().push(inserting(make));
        self
    }

    fn map_tag<B: Bundle>(
        &mut self,
        tag: &str,
        make: impl Fn(&Actor) -> B + Send + Sync + 'static,
    ) -> &mut Self {
        tables(self).tags.entry(tag.into()).or_default().push(inserting(make));
        self
    }

    fn map_property_with<B: Bundle, E: Display>(
        &mut self,
        key: &str,
        make: impl Fn(ValueRef<'_>) -> Result<B, E> + Send + Sync + 'static,
    ) -> &mut Self {
        let apply: FromValue = Arc::new(move |entity, value| {
            match value {
                Some(value) => entity.insert(make(value).map_err(|cause| cause.to_string())?),
                None => entity.remove::<B>(),
            };
            Ok(())
        });
        tables(self).properties.entry(key.into()).or_default().push(apply);
        self
    }

    fn persist<C: Component + Serialize + DeserializeOwned>(&mut self, key: &str) -> &mut Self {
        let persisted = &mut tables(self).persisted;
        if let Some(other) = persisted.iter().find(|other| other.key() == key) {
            assert!(other.is::<C>(), "two components are persisted as {key:?}");
            return self;
        }
        persisted.push(Persisted::new::<C>(key));
        self.add_observer(persist::removal_observer::<C>(key))
    }
}

impl Tables {
    /// Gives a new entity all that its actor maps to.
    pub(crate) fn dress(&self, world: &mut World, entity: Entity, actor: &Actor) {
        if !(self.classes.is_empty() && self.tags.is_empty()) {
            let by_tag = actor.tags().filter_map(|tag| self.tags.get(tag));
            for apply in self.classes.get(actor.class()).into_iter().chain(by_tag).flatten() {
                let Ok(mut entity) = world.get_entity_mut(entity) else { return };
                apply(&mut entity, actor);
            }
        }
        if !self.properties.is_empty() {
            for (key, value) in actor.properties() {
                self.map(world, entity, actor, key, Some(value));
            }
        }
    }

    /// Brings an entity's [`Properties`] up to date, with what those that changed map to.
    /// Returns whether any had.
    pub(crate) fn follow_properties(
        &self,
        world: &mut World,
        entity: Entity,
        actor: &Actor,
    ) -> bool {
        let new = Properties::of(actor);
        let component = world.get_mut::<Properties>(entity);
        let Some(old) = component.and_then(|mut it| it.replace_if_neq(new)) else { return false };
        for key in self.properties.keys() {
            let value = actor.property(key);
            if value != old.get(key) {
                self.map(world, entity, actor, key, value);
            }
        }
        true
    }

    fn map(
        &self,
        world: &mut World,
        entity: Entity,
        actor: &Actor,
        key: &str,
        value: Option<ValueRef<'_>>,
    ) {
        for apply in self.properties.get(key).into_iter().flatten() {
            let Ok(mut entity) = world.get_entity_mut(entity) else { return };
            if let Err(cause) = apply(&mut entity, value) {
                messages::report(world, StreamingError::component(actor, key, cause));
            }
        }
    }
}
