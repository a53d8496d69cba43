//! Components that outlive their entities, in their actors' state.
//!
//! The state is a farfield map. Under each key is the component as RON, or null if it was removed.
//! Keys that no component has are kept. Saves hold this, so `docs/save-format.md` specifies it.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

use bevy_ecs::change_detection::{MAX_CHANGE_AGE, Tick};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_platform::hash::FixedHasher;
use farfield::{Actor, Value, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::actors::StreamedActor;
use crate::mapping::{Mappings, Tables};
use crate::messages::{self, StreamingError};
use crate::streaming::Streaming;

/// Its change tick is when the entity's components were last as farfield would bring them back.
#[derive(Component)]
pub(crate) struct Stored;

type Written = Result<String, ron::Error>;

/// One type of component.
#[derive(Clone)]
pub(crate) struct Persisted {
    key: Box<str>,
    component: TypeId,
    find_changed: fn(&mut World) -> Vec<Entity>,
    write_if_changed: fn(EntityRef<'_>, Tick) -> Option<Written>,
    read: fn(&mut EntityWorldMut<'_>, Option<&str>) -> Result<(), String>,
}

impl Persisted {
    pub(crate) fn new<C: Component + Serialize + DeserializeOwned>(key: &str) -> Self {
        Self {
            key: key.into(),
            component: TypeId::of::<C>(),
            find_changed: |world| {
                let now = world.change_tick();
                let mut query =
                    world.query_filtered::<(Entity, Ref<C>, Ref<Stored>), Allow<Disabled>>();
                let changed = query.iter(world).filter(|(_, it, stored)| is_newer(it, stored, now));
                changed.map(|(entity, ..)| entity).collect()
            },
            write_if_changed: |entity, now| {
                let component = entity.get_ref::<C>()?;
                is_newer(&component, &entity.get_ref()?, now).then(|| ron::to_string(&*component))
            },
            read: |entity, text| {
                match text.map(ron::from_str::<C>) {
                    Some(component) => entity.insert(component.map_err(|why| why.to_string())?),
                    None => entity.remove::<C>(),
                };
                Ok(())
            },
        }
    }

    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    pub(crate) fn is<C: Component>(&self) -> bool {
        self.component == TypeId::of::<C>()
    }
}

fn is_newer<C>(component: &Ref<'_, C>, stored: &Ref<'_, Stored>, now: Tick) -> bool {
    let stored = stored.last_changed();
    // Bevy cannot tell which of two ticks is newer once both are hours old.
    let is_too_old = now.get().wrapping_sub(stored.get()) >= MAX_CHANGE_AGE;
    is_too_old || component.last_changed().is_newer_than(stored, now)
}

/// Counts only what happens to the entity from here on as a change.
pub(crate) fn mark_stored(world: &mut World, entity: Entity) {
    if let Some(mut stored) = world.get_mut::<Stored>(entity) {
        stored.set_changed();
    }
    world.increment_change_tick();
}

fn hash(state: &[u8]) -> u64 {
    FixedHasher.hash_one(state)
}

/// Remembers the state that an entity has been given. Returns whether it is news.
pub(crate) fn note_state(world: &mut World, entity: Entity, actor: &Actor) -> bool {
    let Some(state) = actor.state().map(hash) else { return false };
    let Some(key) = world.get::<StreamedActor>(entity).map(StreamedActor::key) else {
        return false;
    };
    world.resource_mut::<Streaming>().spawned.states.insert(key, state) != Some(state)
}

/// Gives an entity a state that has come from elsewhere, as from a server.
pub(crate) fn follow_state(world: &mut World, tables: &Tables, entity: Entity, actor: &Actor) {
    if !note_state(world, entity, actor) {
        return;
    }
    // The game's changes to components that the state does not name still have to be stored.
    let mut unstored = changes(world, tables, entity);
    if let Some(Ok(ValueRef::Map(state))) = actor.state().map(ValueRef::from_bytes) {
        unstored.retain(|(key, _)| state.get(key).is_none());
    }
    bring_back(world, tables, entity, actor);
    store_changes(world, entity, unstored);
}

/// Gives a new entity what was stored for its actor.
pub(crate) fn bring_back(world: &mut World, tables: &Tables, entity: Entity, actor: &Actor) {
    if tables.persisted.is_empty() {
        return;
    }
    note_state(world, entity, actor);
    if let Some(Ok(ValueRef::Map(state))) = actor.state().map(ValueRef::from_bytes) {
        for persisted in &tables.persisted {
            let Some(value) = state.get(&persisted.key) else { continue };
            let Ok(mut entity) = world.get_entity_mut(entity) else { return };
            let read = match value {
                ValueRef::Null | ValueRef::Text(_) => (persisted.read)(&mut entity, value.as_str()),
                _ => Err("it is stored in a way that needs a newer farfield".into()),
            };
            if let Err(cause) = read {
                messages::report(world, StreamingError::component(actor, &persisted.key, cause));
            }
        }
    }
    mark_stored(world, entity);
}

/// Stores the components of one entity that have changed.
pub(crate) fn store(world: &mut World, tables: &Tables, entity: Entity) {
    if !tables.persisted.is_empty() {
        let changes = changes(world, tables, entity);
        store_changes(world, entity, changes);
    }
}

type Changes<'a> = Vec<(&'a str, Result<Value, ron::Error>)>;

fn changes<'a>(world: &World, tables: &'a Tables, entity: Entity) -> Changes<'a> {
    let now = world.read_change_tick();
    let Ok(found) = world.get_entity(entity) else { return Vec::new() };
    let written = tables.persisted.iter().filter_map(|persisted| {
        Some((persisted.key(), (persisted.write_if_changed)(found, now)?.map(Value::Text)))
    });
    written.collect()
}

fn store_changes(world: &mut World, entity: Entity, written: Changes<'_>) {
    if !written.is_empty()
        && let Some(&marker) = world.get::<StreamedActor>(entity)
    {
        let errors = write(&mut world.resource_mut::<Streaming>(), &marker, written);
        messages::report_all(world, errors);
        mark_stored(world, entity);
    }
}

pub(crate) fn store_all(world: &mut World) {
    let tables = Mappings::of(world);
    for persisted in &tables.persisted {
        for entity in (persisted.find_changed)(world) {
            store(world, &tables, entity);
        }
    }
}

fn write<'a>(
    streaming: &mut Streaming,
    marker: &StreamedActor,
    entries: impl IntoIterator<Item = (&'a str, Result<Value, ron::Error>)>,
) -> Vec<StreamingError> {
    let mut errors = Vec::new();
    let Some(world) = streaming.world_of_mut(marker) else { return errors };
    let Some(actor) = world.actor(marker.handle()) else { return errors };
    let mut state = match actor.state().map(|bytes| ValueRef::from_bytes(bytes).map(Value::from)) {
        Some(Ok(Value::Map(state))) => state,
        _ => BTreeMap::new(),
    };
    for (key, value) in entries {
        match value {
            Ok(value) => _ = state.insert(key.into(), value),
            Err(cause) => errors.push(StreamingError::component(&actor, key, cause)),
        }
    }
    match Value::Map(state).to_bytes() {
        Ok(bytes) => {
            errors.extend(world.set_state(marker.handle(), &bytes).err().map(Into::into));
            streaming.spawned.states.insert(marker.key(), hash(&bytes));
        }
        Err(cause) => errors.push(StreamingError::component(&actor, "state", cause)),
    }
    errors
}

type Actors<'w, 's> = Query<'w, 's, &'static StreamedActor, Allow<Disabled>>;

/// A removal leaves nothing to find later, so it is stored at once.
pub(crate) fn removal_observer<C: Component>(
    key: &str,
) -> impl Fn(On<Remove, C>, Actors, Option<ResMut<Streaming>>, Commands) + use<C> {
    let key = key.to_owned();
    move |removed, actors, streaming, mut commands| {
        // One that is being despawned is off the record by now.
        if let (Ok(actor), Some(mut streaming)) = (actors.get(removed.entity), streaming)
            && streaming.spawned.get(actor.key()) == Some(removed.entity)
        {
            for error in write(&mut streaming, actor, [(&*key, Ok(Value::Null))]) {
                commands.queue(|world: &mut World| messages::report(world, error));
            }
        }
    }
}
