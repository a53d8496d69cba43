//! What play did to one actor.

use std::collections::BTreeMap;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::data::{ActorDef, ActorId, Transform, Value};
use crate::format::{ActorRecord, FormatError, LevelData, LevelEncoder, WorldLimits};
use crate::residency::EditionId;

/// A level by name, which unlike its id means the same after it is removed and added again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Map(Arc<str>),
    Added(Arc<str>),
}

impl Place {
    pub(crate) fn name(&self) -> &Arc<str> {
        let (Self::Map(name) | Self::Added(name)) = self;
        name
    }

    pub(super) fn key(&self) -> u64 {
        xxh3_64_with_seed(self.name().as_bytes(), u64::from(matches!(self, Self::Added(_))))
    }
}

/// An actor that the world keeps itself, so that it does not depend on any level's package: one
/// that is mobile, was spawned in play or was given a new parent. All below it are loose too. To
/// the level that it belongs to, it is a *guest*.
#[derive(Clone)]
pub(crate) struct Loose {
    pub(crate) data: Arc<LevelData>,
    pub(crate) index: u32,
    pub(crate) parent: Option<ActorId>,
    /// A template whose actors are still to be put below it.
    pub(crate) template: Option<Arc<str>>,
    /// It is loose only because it was cooked as, or below, a mobile actor, and has that parent.
    pub(crate) adopted: bool,
    /// The template that has been put below it. It is in no saved file.
    pub(crate) expansion: Option<Arc<Expansion>>,
}

/// What a reload needs to bring a template's copy up to date.
#[derive(Debug)]
pub(crate) struct Expansion {
    pub(crate) template: Arc<str>,
    pub(crate) edition: EditionId,
    /// Each actor that it gave, with the parent that it gave it.
    pub(crate) parts: BTreeMap<ActorId, ActorId>,
}

impl Loose {
    /// A level for the world's own keeping, which rounds nothing. The actors have passed the
    /// user's limits already, or are one.
    pub(crate) fn level_of(actors: &[ActorDef]) -> Result<LevelData, FormatError> {
        let limits = WorldLimits::default().max_actors(u32::MAX).max_depth(u32::MAX);
        LevelEncoder::new(&limits).exact().encode(actors)
    }

    /// Copies one actor into a level of its own.
    pub(crate) fn copy(mut def: ActorDef) -> Result<Self, FormatError> {
        let parent = def.parent.take();
        let data = Arc::new(Self::level_of(&[def])?);
        Ok(Self { data, index: 0, parent, template: None, adopted: false, expansion: None })
    }

    /// A mobile actor, or one below it, read in place.
    pub(crate) fn adopted(data: &Arc<LevelData>, index: u32) -> Self {
        let parent = data.actor(index).parent().map(|parent| data.actor(parent).id());
        Self { data: data.clone(), index, parent, template: None, adopted: true, expansion: None }
    }

    pub(crate) fn record(&self) -> ActorRecord<'_> {
        self.data.actor(self.index)
    }

    pub(crate) fn asset_names(&self) -> impl Iterator<Item = &str> {
        self.record().assets().map(|index| self.data.asset_name(index))
    }
}

impl PartialEq for Loose {
    fn eq(&self, other: &Self) -> bool {
        let def = |loose: &Self| ActorDef { parent: None, ..loose.record().to_def() };
        (self.parent, &self.template, self.adopted)
            == (other.parent, &other.template, other.adopted)
            && def(self) == def(other)
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Record {
    /// Where it was cooked; `None` if it was spawned in play.
    pub(crate) home: Option<Place>,
    /// Where it belongs now.
    pub(crate) place: Place,
    /// False for a mobile actor that is as it was cooked.
    pub(crate) touched: bool,
    pub(crate) destroyed: bool,
    pub(crate) transform: Option<Transform>,
    /// The cooked parent that `transform` is relative to, and that one's transform to the world at
    /// the time. A recook may give the actor another.
    pub(crate) moved_under: Option<Box<(ActorId, Transform)>>,
    /// `None` removes a cooked property.
    pub(crate) properties: BTreeMap<String, Option<Value>>,
    pub(crate) state: Option<Arc<[u8]>>,
    pub(crate) loose: Option<Loose>,
}

impl Record {
    /// For an actor that is as it was cooked.
    pub(crate) fn at_home(home: &Place) -> Self {
        Self {
            home: Some(home.clone()),
            place: home.clone(),
            touched: false,
            destroyed: false,
            transform: None,
            moved_under: None,
            properties: BTreeMap::new(),
            state: None,
            loose: None,
        }
    }

    pub(crate) fn spawned(place: &Place, loose: Loose) -> Self {
        Self { home: None, touched: true, loose: Some(loose), ..Self::at_home(place) }
    }

    /// Records for a mobile actor and all below it.
    pub(crate) fn adopt<'a>(
        data: &'a Arc<LevelData>,
        root: u32,
        home: &'a Place,
    ) -> impl Iterator<Item = (ActorId, Self)> + 'a {
        (root..data.actor(root).subtree_end()).map(move |index| {
            let loose = Some(Loose::adopted(data, index));
            (data.actor(index).id(), Self { loose, ..Self::at_home(home) })
        })
    }

    /// What is left once the actor is destroyed: for a cooked one, the fact that it is.
    pub(crate) fn remains(&self) -> Option<Self> {
        Some(Self { touched: true, destroyed: true, ..Self::at_home(self.home.as_ref()?) })
    }

    /// What is left once all play is undone.
    pub(crate) fn undone(&self) -> Option<Self> {
        let loose = self.loose.clone().filter(|loose| loose.adopted)?;
        Some(Self { loose: Some(loose), ..Self::at_home(self.home.as_ref()?) })
    }

    /// A mobile actor of the map that nothing has touched is in the archive already.
    pub(crate) fn needs_saving(&self) -> bool {
        self.touched || !matches!(self.home, Some(Place::Map(_)))
    }

    pub(crate) fn parent(&self) -> Option<ActorId> {
        self.loose.as_ref()?.parent
    }

    pub(super) fn listings(&self) -> impl Iterator<Item = (u64, bool)> + use<> {
        let away = self.home.as_ref().filter(|home| **home != self.place);
        std::iter::once((self.place.key(), self.loose.is_some()))
            .chain(away.map(|home| (home.key(), false)))
    }
}
