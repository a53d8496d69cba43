//! Brings play that a worker has fitted to a recook up to date with what was played meanwhile.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::rebase::{anchor, home_of, refit, refresh, strand};
use super::{Loose, Place, Play, Rebased, Record};
use crate::data::ActorId;
use crate::format::Directory;
use crate::map::Cooked;

impl Rebased {
    /// Takes over the records of `live` that have changed since its [journal](Play::begin_journal)
    /// began. It costs those. Returns false if one of them holds a copy of an actor that only the
    /// package of its level could bring up to date.
    pub(crate) fn catch_up(&mut self, live: &Play, cooked: &Cooked, directory: &Directory) -> bool {
        let home_of = |id| home_of(&cooked.map, directory, id);
        let (play, mut orphans, mut whole) = (&mut self.play, BTreeMap::new(), true);
        let changed = live.journal.iter().flatten().copied();
        for id in changed.clone() {
            let mobile = cooked.mobiles.as_ref().and_then(|data| Some((data, data.find(id)?)));
            let mobile = mobile.map(|(data, index)| Loose::adopted(data, index));
            let record = match (live.get(id).filter(|ours| ours.needs_saving()), home_of(id)) {
                (Some(ours), _) if !matches!(ours.home, Some(Place::Map(_))) => Some(ours.clone()),
                (Some(ours), Some(home)) => {
                    let is_static = mobile.is_none();
                    let mut record = refit(ours, home, mobile);
                    if let Some(loose) = record.loose.as_mut().filter(|_| is_static) {
                        match play.loose(id) {
                            Some((_, new)) => {
                                (loose.data, loose.index) = (new.data.clone(), new.index)
                            }
                            None => whole = false,
                        }
                    }
                    Some(Arc::new(record))
                }
                (Some(ours), None) => {
                    orphans.insert(id, ours.clone());
                    None
                }
                (None, home) => home.zip(mobile).map(|(home, loose)| {
                    Arc::new(Record { loose: Some(loose), ..Record::at_home(&home) })
                }),
            };
            play.put(id, record);
            let is_adopted = play.loose(id).is_some_and(|(_, loose)| loose.adopted);
            if let Some(data) = cooked.mobiles.as_ref().filter(|_| is_adopted) {
                refresh(play, id, data).expect("nothing is copied for an adopted actor");
            }
        }

        changed.clone().for_each(|id| play.break_cycle(id));
        let loose = |id: ActorId| play.loose(id).map(|(_, loose)| (id, loose.parent));
        let top = |id| std::iter::successors(loose(id), |(_, parent)| loose((*parent)?)).last();
        let tops: BTreeSet<_> = changed.filter_map(top).map(|(top, _)| top).collect();
        for top in tops {
            if anchor(play, top, home_of, true, &mut self.unplaced).is_none() {
                for id in play.subtree(top) {
                    let record = strand(play, id).filter(|record| record.needs_saving());
                    orphans.extend(record.map(|record| (id, record)));
                }
            }
        }
        if !orphans.is_empty() {
            let mut all: BTreeMap<_, _> = play.orphans.iter().cloned().collect();
            all.append(&mut orphans);
            play.orphans = Arc::new(all.into_iter().collect());
        }
        whole
    }
}
