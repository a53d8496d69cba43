//! Fits a save's records to the map as it is now, which may have been cooked again since.

use std::collections::BTreeMap;
use std::sync::Arc;

use farfield_streaming::LevelId;

use super::{Loose, Place, Play, Record};
use crate::collections::WorkList;
use crate::data::{ActorId, Transform};
use crate::format::{Directory, FormatError, LevelData, MapData};

#[derive(Default)]
pub(crate) struct Rebased {
    /// After a recook, by home level, the actors to [`refresh`].
    pub(crate) outdated: BTreeMap<LevelId, Vec<ActorId>>,
    pub(crate) play: Play,
    /// Loose roots whose level must be found again from where they stand.
    pub(crate) unplaced: WorkList<ActorId>,
}

/// `play` is the map before any play. `recooked` says that its levels may have moved or gone.
pub(crate) fn rebase<'a>(
    mut play: Play,
    saved: impl Iterator<Item = (ActorId, &'a Arc<Record>)>,
    map: &MapData,
    directory: &Directory,
    recooked: bool,
) -> Rebased {
    let home_of = |id| home_of(map, directory, id);
    let saved: BTreeMap<ActorId, &Arc<Record>> = saved.collect();
    let (mut orphans, mut outdated) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (&id, &record) in &saved {
        let relies_on_cook =
            record.transform.is_some() || record.loose.as_ref().is_some_and(|loose| !loose.adopted);
        if let Some(home) =
            directory.level_of(id).filter(|_| recooked && relies_on_cook && record.home.is_some())
        {
            outdated.entry(map.id_of(home.index())).or_default().push(id);
        }
        let fitted = match &record.home {
            Some(Place::Map(_)) => home_of(id).map(|home| {
                Arc::new(refit(record, home, play.loose(id).map(|(_, loose)| loose.clone())))
            }),
            _ => Some(record.clone()),
        };
        match fitted {
            Some(fitted) => _ = play.put(id, Some(fitted)),
            None => _ = orphans.insert(id, record.clone()),
        }
    }

    let mut unplaced = WorkList::default();
    let mut reached = std::collections::BTreeSet::new();
    let mut tops: Vec<ActorId> = play
        .records
        .iter()
        .filter(|(_, record)| record.loose.is_some())
        .map(|(id, _)| id)
        .collect();
    tops.sort_unstable();
    let all_loose = tops.clone();
    tops.retain(|&id| play.loose(id).and_then(|(_, loose)| play.loose(loose.parent?)).is_none());
    for top in tops {
        reached
            .extend(anchor(&mut play, top, home_of, recooked, &mut unplaced).unwrap_or_default());
    }

    // The rest hang from an actor that has gone. They are kept for a cook that brings it back.
    for id in all_loose.into_iter().filter(|id| !reached.contains(id)) {
        strand(&mut play, id);
        orphans.extend(saved.get(&id).map(|&record| (id, record.clone())));
    }
    play.orphans = Arc::new(orphans.into_iter().collect());
    Rebased { play, unplaced, outdated }
}

pub(super) fn home_of(map: &MapData, directory: &Directory, id: ActorId) -> Option<Place> {
    directory.level_of(id).map(|row| Place::of_map(map, map.id_of(row.index())))
}

/// A loose actor belongs where the top of its loose ancestors does. Gives the tree below `top`,
/// unless that hangs from an actor that has gone.
pub(super) fn anchor(
    play: &mut Play,
    top: ActorId,
    home_of: impl Fn(ActorId) -> Option<Place>,
    recooked: bool,
    unplaced: &mut WorkList<ActorId>,
) -> Option<Vec<ActorId>> {
    let (record, loose) = play.loose(top)?;
    let place = match loose.parent {
        None => {
            let has_left = !loose.adopted || record.transform.is_some();
            let travelled = loose.record().flags().is_mobile()
                && (record.transform.is_some() || record.home.is_none());
            if record.touched && ((recooked && has_left) || travelled) {
                unplaced.push(top);
            }
            record.place.clone()
        }
        Some(parent) if play.get(parent).is_some_and(|parent| parent.destroyed) => return None,
        Some(_) if matches!(record.place, Place::Added(_)) => record.place.clone(),
        Some(parent) => home_of(parent)?,
    };
    let tree = play.subtree(top);
    for &id in &tree {
        if let Some(record) = play.get(id).filter(|record| record.place != place) {
            play.put(id, Some(Arc::new(Record { place: place.clone(), ..Record::clone(record) })));
        }
    }
    Some(tree)
}

/// Takes a loose actor out of the world, and gives its record.
pub(super) fn strand(play: &mut Play, id: ActorId) -> Option<Arc<Record>> {
    let remains = play.get(id).and_then(|record| record.remains());
    // Not touched, so that a save holds the orphan and not this.
    play.put(id, remains.map(|remains| Arc::new(Record { touched: false, ..remains })))
}

/// A cooked actor's record, given its home now and its body if it is mobile now.
pub(super) fn refit(saved: &Record, home: Place, mobile: Option<Loose>) -> Record {
    let reparented = saved.loose.clone().filter(|loose| !loose.adopted);
    let loose = match (reparented, mobile) {
        _ if saved.destroyed => None,
        (Some(old), Some(new)) => Some(Loose { data: new.data, index: new.index, ..old }),
        (reparented, mobile) => reparented.or(mobile),
    };
    let has_left = loose.as_ref().is_some_and(|loose| !loose.adopted || saved.transform.is_some());
    let place = if has_left { saved.place.clone() } else { home.clone() };
    Record { home: Some(home), place, loose, ..saved.clone() }
}

/// Brings a moved or reparented actor up to date with `data`, its home level as it is now cooked.
pub(crate) fn refresh(play: &mut Play, id: ActorId, data: &LevelData) -> Result<(), FormatError> {
    let (Some(index), Some(record)) = (data.find(id), play.get(id)) else { return Ok(()) };
    let (actor, mut record) = (data.actor(index), Record::clone(record));
    if let Some(old) = record.loose.take_if(|loose| !loose.adopted) {
        record.loose = Some(Loose { parent: old.parent, ..Loose::copy(actor.to_def())? });
        // What the recook has put below it goes with it.
        let mut below = index + 1;
        while below < actor.subtree_end() {
            let part = data.actor(below);
            let known = play.get(part.id()).map(|known| Record::clone(known));
            if known.as_ref().is_some_and(|known| known.destroyed || known.loose.is_some()) {
                below = part.subtree_end();
                continue;
            }
            let (place, loose) = (record.place.clone(), Some(Loose::copy(part.to_def())?));
            let unchanged = || Record { home: record.home.clone(), ..Record::at_home(&place) };
            let part_record = Record {
                place: place.clone(),
                loose,
                touched: true,
                ..known.unwrap_or_else(unchanged)
            };
            play.put(part.id(), Some(Arc::new(part_record)));
            below += 1;
        }
    } else if let Some(transform) = record.transform {
        // Under another parent, or none, it keeps its place in the world.
        let ancestors = std::iter::successors(actor.parent(), |&above| data.actor(above).parent());
        let above = ancestors
            .map(|above| data.actor(above).transform())
            .reduce(|below, above| above * below);
        let under = actor.parent().map(|parent| data.actor(parent).id()).zip(above);
        if under.map(|(parent, _)| parent) != record.moved_under.as_ref().map(|under| under.0) {
            let world = record.moved_under.as_ref().map_or(transform, |under| under.1 * transform);
            let local = above.map_or(Some(world), |above| Some(above.inverse()? * world));
            (record.transform, record.moved_under) =
                (local.filter(Transform::is_finite), under.map(Box::new));
        }
    }
    play.put(id, Some(Arc::new(record)));
    play.break_cycle(id);
    Ok(())
}
