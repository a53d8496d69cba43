//! Fits a save's records to the map as it is now, which may have been cooked again since.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Loose, Place, Play, Record};
use crate::collections::WorkList;
use crate::data::ActorId;
use crate::format::{Directory, MapData};

pub(crate) struct Rebased {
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
    let home_of = |id| directory.level_of(id).map(|level| Place::of_map(map, level));
    let saved: BTreeMap<ActorId, &Arc<Record>> =
        saved.filter(|(_, record)| record.needs_saving()).collect();
    let mut orphans = BTreeMap::new();
    for (&id, &record) in &saved {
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

    // A loose actor belongs where the top of its loose ancestors does.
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
        let Some((record, loose)) = play.loose(top) else { continue };
        let place = match loose.parent {
            None => {
                let travelled = loose.record().flags().is_mobile()
                    && (record.transform.is_some() || record.home.is_none());
                if record.touched && (recooked || travelled) {
                    unplaced.push(top);
                }
                Some(record.place.clone())
            }
            Some(parent) if play.get(parent).is_some_and(|parent| parent.destroyed) => None,
            Some(_) if matches!(record.place, Place::Added(_)) => Some(record.place.clone()),
            Some(parent) => home_of(parent),
        };
        let Some(place) = place else { continue };
        for id in play.subtree(top) {
            reached.insert(id);
            if let Some(record) = play.get(id).filter(|record| record.place != place) {
                play.put(
                    id,
                    Some(Arc::new(Record { place: place.clone(), ..Record::clone(record) })),
                );
            }
        }
    }

    // The rest hang from an actor that has gone. They are kept for a cook that brings it back.
    for id in all_loose.into_iter().filter(|id| !reached.contains(id)) {
        let remains = play.get(id).and_then(|record| record.remains());
        // Not touched, so that a save holds the orphan and not this.
        play.put(id, remains.map(|remains| Arc::new(Record { touched: false, ..remains })));
        orphans.extend(saved.get(&id).map(|&record| (id, record.clone())));
    }
    play.orphans = Arc::new(orphans.into_iter().collect());
    Rebased { play, unplaced }
}

/// A cooked actor's record, given its home now and its body if it is mobile now.
fn refit(saved: &Record, home: Place, mobile: Option<Loose>) -> Record {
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
