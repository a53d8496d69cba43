use std::array::from_fn;

use farfield_streaming::Aabb;
use zerocopy::little_endian::{F32, U32};

use super::{LevelData, NO_PARENT, Row, read_indices};
use crate::data::{ActorDef, ActorFlags, ActorId, MapRef, Transform, ValueRef};
use crate::format::wire::Reader;

const VALID: &str = "the level was validated";

/// One actor of a level, read in place.
#[derive(Clone, Copy)]
pub(crate) struct ActorRecord<'a> {
    level: &'a LevelData,
    row: &'a Row,
}

impl<'a> ActorRecord<'a> {
    #[inline]
    pub(super) fn new(level: &'a LevelData, row: &'a Row) -> Self {
        Self { level, row }
    }

    #[inline]
    pub fn id(self) -> ActorId {
        ActorId::from_bits(self.row.id.get())
    }

    pub fn name(self) -> &'a str {
        self.level.string(self.row.name.get())
    }

    pub fn class(self) -> &'a str {
        self.level.string(self.row.class.get())
    }

    #[inline]
    pub fn parent(self) -> Option<u32> {
        Some(self.row.parent.get()).filter(|&parent| parent != NO_PARENT)
    }

    /// The index after its last descendant.
    #[inline]
    pub fn subtree_end(self) -> u32 {
        self.row.subtree_end.get()
    }

    #[inline]
    pub fn flags(self) -> ActorFlags {
        ActorFlags::from_bits(self.row.flags).expect(VALID)
    }

    /// Relative to its parent; for a root, to the world.
    pub fn transform(self) -> Transform {
        if self.row.is(Row::WIDE) {
            return self.data().transform().expect(VALID);
        }
        let mut cols = self.row.transform.map(|column| column.map(|value| value.get().into()));
        if self.parent().is_none() {
            cols[3] = self.place(&self.row.transform[3]);
        }
        Transform::from_cols(cols)
    }

    /// Those of its own geometry, in the world.
    pub fn bounds(self) -> Option<Aabb> {
        if !self.row.is(Row::HAS_BOUNDS) {
            return None;
        }
        if self.row.is(Row::WIDE) {
            let mut data = self.data();
            return Some(data.transform().and_then(|_| data.bounds()).expect(VALID));
        }
        Some(Aabb::new(self.place(&self.row.bounds[0]), self.place(&self.row.bounds[1])))
    }

    /// Indices for [`LevelData::asset_name`], as they were given: one may be repeated.
    pub fn assets(self) -> impl ExactSizeIterator<Item = u32> + Clone + use<'a> {
        self.lists().0.iter().map(|asset| asset.get())
    }

    pub fn tags(self) -> impl ExactSizeIterator<Item = &'a str> + Clone + use<'a> {
        self.lists().1.iter().map(move |tag| self.level.string(tag.get()))
    }

    /// In the order of their keys.
    pub fn properties(self) -> impl Iterator<Item = (&'a str, ValueRef<'a>)> + use<'a> {
        self.property_map().iter()
    }

    pub fn property(self, key: &str) -> Option<ValueRef<'a>> {
        self.property_map().get(key)
    }

    /// A settings actor becomes a plain manager, which may stand anywhere in another level.
    pub fn to_def(self) -> ActorDef {
        ActorDef {
            id: self.id(),
            name: self.name().into(),
            class: self.class().into(),
            transform: self.transform(),
            parent: self.parent().map(|parent| self.level.actor(parent).id()),
            assets: self.assets().map(|asset| self.level.asset_name(asset).into()).collect(),
            tags: self.tags().map(String::from).collect(),
            properties: self.properties().map(|(key, value)| (key.into(), value.into())).collect(),
            bounds: self.bounds(),
            flags: self.flags().with(ActorFlags::SETTINGS, false),
            placement: None,
        }
    }

    fn place(self, offset: &[F32; 3]) -> [f64; 3] {
        from_fn(|axis| self.level.origin[axis] + f64::from(offset[axis].get()))
    }

    fn data(self) -> Reader<'a> {
        Reader::new(&self.level.bytes[self.level.data.clone()][self.row.data.get() as usize..])
    }

    /// Its assets, its tags, and a reader at its properties.
    fn lists(self) -> (&'a [U32], &'a [U32], Reader<'a>) {
        let mut data = self.data();
        if self.row.is(Row::WIDE) {
            let numbers = if self.row.is(Row::HAS_BOUNDS) { 12 + 6 } else { 12 };
            data.raw(numbers * 8).expect(VALID);
        }
        (read_indices(&mut data).expect(VALID), read_indices(&mut data).expect(VALID), data)
    }

    fn property_map(self) -> MapRef<'a> {
        self.lists().2.trusted_properties().expect(VALID)
    }
}
