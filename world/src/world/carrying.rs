//! Copies of actors, to carry from one world to another.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::WorldState;
use crate::actors::ActorKey;
use crate::data::{ActorDef, ActorId};
use crate::error::{Error, ErrorKind};
use crate::play::Expansion;

#[derive(Clone, Debug)]
struct Part {
    def: ActorDef,
    /// A template that had yet to be put below it.
    template: Option<Arc<str>>,
    expansion: Option<Arc<Expansion>>,
    state: Option<Box<[u8]>>,
}

/// An actor and all below it, as they were when [copied](WorldState::copy_tree). It keeps no level
/// in memory.
#[derive(Clone, Debug)]
pub struct ActorTree {
    /// Parents first.
    parts: Vec<Part>,
    ids_made: u64,
}

impl ActorTree {
    /// The id of its root.
    pub fn root(&self) -> ActorId {
        self.parts[0].def.id
    }

    /// The ids of all its actors, parents first.
    pub fn ids(&self) -> impl Iterator<Item = ActorId> {
        self.parts.iter().map(|part| part.def.id)
    }
}

impl WorldState {
    /// Copies an actor and all below it, with their ids, properties and state. The copy's root has
    /// no parent, and stands where the actor does in the world.
    pub fn copy_tree(&self, root: impl Into<ActorKey>) -> Result<ActorTree, Error> {
        let root = self.find_present(root.into())?.id();
        // Static actors are known to the store alone, and those that wait to play alone.
        let mut spawned: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for slot in self.store.alive(root).into_iter().flat_map(|slot| self.store.subtree(slot)) {
            let id = self.store[slot].id;
            spawned.entry(self.parent_of(id)).or_default().push(id);
        }
        let (mut parts, mut stack, mut seen) = (Vec::new(), vec![root], BTreeSet::new());
        while let Some(id) = stack.pop() {
            let Some(actor) = self.actor(id).filter(|_| seen.insert(id)) else { continue };
            let mut def = actor.body.data.actor(actor.index).to_def();
            def.properties = actor.properties().map(|(key, it)| (key.into(), it.into())).collect();
            (def.parent, def.transform) = match id == root {
                true => (None, actor.world_transform()),
                false => (self.parent_of(id), actor.transform()),
            };
            let template = self.play.loose(id).and_then(|(_, loose)| loose.template.clone());
            let expansion = self.play.loose(id).and_then(|(_, loose)| loose.expansion.clone());
            parts.push(Part { def, template, expansion, state: actor.state().map(Into::into) });
            stack.extend(self.play.children(id));
            stack.extend(spawned.remove(&Some(id)).into_iter().flatten().rev());
        }
        Ok(ActorTree { parts, ids_made: self.ids_made })
    }

    /// [Spawns](Self::spawn) a copy that was made in any world with the same archives. Fails, and
    /// changes nothing, if one of its ids is in use. From here on,
    /// [`new_actor_id`](Self::new_actor_id) gives no id that the other world had given.
    pub fn spawn_tree(&mut self, tree: &ActorTree) -> Result<ActorId, Error> {
        let in_use = |id| self.store.spawned(id).is_some() || self.play.get(id).is_some();
        if let Some(Part { def, .. }) = tree.parts.iter().find(|part| in_use(part.def.id)) {
            let why =
                format!("there is an actor {} already, so {:?} cannot come", def.id, def.name);
            return Err(Error::new(ErrorKind::Duplicate, why));
        }
        self.ids_made = self.ids_made.max(tree.ids_made);
        for Part { def, template, expansion, state } in &tree.parts {
            let id = self.spawn_loose(def.clone(), template.clone())?;
            let loose = self.play.get_mut(id).and_then(|record| record.loose.as_mut());
            loose.expect("it has just been spawned").expansion = expansion.clone();
            state.as_ref().map_or(Ok(()), |state| self.set_state(id, state))?;
        }
        Ok(tree.root())
    }
}
