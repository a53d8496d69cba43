//! The bytes of a save and of one level's changes. `docs/save-format.md` specifies them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use farfield_loader::Bytes;

use super::{LevelChanges, Snapshot};
use crate::collections::IdMap;
use crate::data::{ActorId, AddedContent, AddedLevel};
use crate::format::wire::{Reader, Writer};
use crate::format::{Envelope, FormatError, LevelData, WorldLimits, names, parts, require};
use crate::play::{Loose, Place, Record};

const SAVE: Envelope = Envelope { magic: *b"FFSV", version: 1, noun: "save" };
const CHANGES: Envelope = Envelope { magic: *b"FFLC", version: 1, noun: "set of level changes" };

/// How many bytes follow a save's header.
pub(super) fn save_length(header: &[u8]) -> Result<u64, FormatError> {
    SAVE.body_length(&mut Reader::new(header))
}

pub(super) fn encode_save(snapshot: &Snapshot) -> Result<Vec<u8>, FormatError> {
    let mut out = Writer::new();
    out.str(&snapshot.map);
    out.u64(snapshot.map_hash);
    out.u64(snapshot.ids_made);
    out.count(snapshot.layers.len());
    snapshot.layers.iter().for_each(|(name, state)| parts::write_layer(&mut out, name, *state));
    let mut added: Vec<_> = snapshot.added.iter().collect();
    added.sort_by_key(|level| &level.name);
    out.count(added.len());
    added.into_iter().for_each(|level| write_added(&mut out, level));
    write_records(&mut out, snapshot.entries())?;
    SAVE.seal(&out.finish()?)
}

pub(super) fn decode_save(bytes: &[u8]) -> Result<Snapshot, FormatError> {
    let reader = &mut Reader::new(SAVE.unseal(bytes)?);
    let (map, map_hash, ids_made) = (reader.str()?.into(), reader.u64()?, reader.u64()?);
    let layers =
        (0..reader.count(5)?).map(|_| parts::read_layer(reader)).collect::<Result<Vec<_>, _>>()?;
    let added = (0..reader.count(9)?)
        .map(|_| read_added(reader, layers.len()))
        .collect::<Result<Vec<_>, _>>()?;
    let distinct: BTreeSet<_> = added.iter().map(|level| names::folded(&level.name)).collect();
    require(distinct.len() == added.len(), "two added levels have one name")?;
    let mut records = IdMap::default();
    read_records(reader)?.into_iter().for_each(|(id, record)| _ = records.insert(id, record));
    reader.clone().finish()?;
    Ok(Snapshot { map, map_hash, ids_made, layers, added, records, orphans: Arc::default() })
}

pub(super) fn encode_changes(changes: &LevelChanges) -> Result<Vec<u8>, FormatError> {
    let mut out = Writer::new();
    out.str(&changes.map);
    out.u64(changes.map_hash);
    write_place(&mut out, &changes.place);
    write_records(&mut out, changes.records.iter().map(|(id, record)| (*id, record)))?;
    CHANGES.seal(&out.finish()?)
}

pub(super) fn decode_changes(bytes: &[u8]) -> Result<LevelChanges, FormatError> {
    let mut reader = Reader::new(CHANGES.unseal(bytes)?);
    let (map, map_hash) = (reader.str()?.into(), reader.u64()?);
    let (place, records) = (read_place(&mut reader)?, read_records(&mut reader)?);
    reader.finish()?;
    Ok(LevelChanges { map, map_hash, place, records })
}

fn write_added(out: &mut Writer, level: &AddedLevel) {
    out.str(&level.name);
    parts::write_rule(out, &level.rule);
    out.bool(matches!(level.content, AddedContent::Generated { .. }));
    match &level.content {
        AddedContent::Instance { source, transform } => {
            out.str(source);
            out.transform(transform);
        }
        AddedContent::Generated { generator, bounds } => {
            out.str(generator);
            out.bounds(bounds);
        }
    }
}

fn read_added(reader: &mut Reader, layers: usize) -> Result<Arc<AddedLevel>, FormatError> {
    let (name, rule) = (reader.str()?.into(), parts::read_rule(reader, layers)?);
    let content = if reader.bool()? {
        AddedContent::Generated { generator: reader.str()?.into(), bounds: reader.bounds()? }
    } else {
        AddedContent::Instance { source: reader.str()?.into(), transform: reader.transform()? }
    };
    Ok(Arc::new(AddedLevel { name, content, rule }))
}

fn write_place(out: &mut Writer, place: &Place) {
    out.bool(matches!(place, Place::Added(_)));
    out.str(place.name());
}

fn read_place(reader: &mut Reader) -> Result<Place, FormatError> {
    Ok(if reader.bool()? {
        Place::Added(reader.str()?.into())
    } else {
        Place::Map(reader.str()?.into())
    })
}

fn write_records<'a>(
    out: &mut Writer,
    records: impl Iterator<Item = (ActorId, &'a Arc<Record>)>,
) -> Result<(), FormatError> {
    let records: BTreeMap<_, _> = records.collect();
    out.count(records.len());
    for (id, record) in records {
        out.id(id);
        out.option(record.home.as_ref(), write_place);
        write_place(out, &record.place);
        out.bool(record.touched);
        out.bool(record.destroyed);
        out.option(record.transform.as_ref(), Writer::transform);
        out.option(record.moved_under.as_deref(), |out, (parent, above)| {
            out.id(*parent);
            out.transform(above);
        });
        out.count(record.properties.len());
        for (key, value) in &record.properties {
            out.str(key);
            out.option(value.as_ref(), Writer::value);
        }
        out.option(record.state.as_deref(), Writer::bytes);
        out.bool(record.loose.is_some());
        if let Some(loose) = &record.loose {
            out.option(loose.parent, Writer::id);
            out.option(loose.template.as_deref(), Writer::str);
            out.bool(loose.adopted);
            let alone = if loose.data.len() == 1 {
                loose.clone()
            } else {
                Loose::copy(loose.record().to_def())?
            };
            out.bytes(alone.data.bytes());
        }
    }
    Ok(())
}

fn read_records(reader: &mut Reader) -> Result<Vec<(ActorId, Arc<Record>)>, FormatError> {
    let mut records: Vec<(ActorId, Arc<Record>)> = Vec::new();
    for _ in 0..reader.count(20)? {
        let id = reader.id()?;
        require(
            records.last().is_none_or(|(last, _)| *last < id),
            "actors are repeated or out of order",
        )?;
        let (home, place) = (reader.option(read_place)?, read_place(reader)?);
        let (touched, destroyed, transform) =
            (reader.bool()?, reader.bool()?, reader.option(Reader::transform)?);
        let moved_under =
            reader.option(|reader| Ok(Box::new((reader.id()?, reader.transform()?))))?;
        let mut properties = BTreeMap::new();
        for _ in 0..reader.count(5)? {
            properties.insert(
                reader.str()?.into(),
                reader.option(Reader::value)?.map(|value| value.to_value()),
            );
        }
        let state = reader.option(Reader::bytes)?.map(Arc::from);
        let loose = reader.option(|reader| read_loose(reader, id))?;
        require(
            if loose.is_some() { !destroyed } else { home.is_some() },
            "an actor is neither cooked nor whole",
        )?;
        records.push((
            id,
            Arc::new(Record {
                home,
                place,
                touched,
                destroyed,
                transform,
                moved_under,
                properties,
                state,
                loose,
            }),
        ));
    }
    Ok(records)
}

fn read_loose(reader: &mut Reader, id: ActorId) -> Result<Loose, FormatError> {
    let (parent, template) =
        (reader.option(Reader::id)?, reader.option(Reader::str)?.map(Arc::from));
    let adopted = reader.bool()?;
    let data = LevelData::parse(Bytes::copy_from(reader.bytes()?), &WorldLimits::default())?;
    require(data.len() == 1 && data.actor(0).id() == id, "an actor's record is of another")?;
    Ok(Loose { data: Arc::new(data), index: 0, parent, template, adopted, expansion: None })
}
