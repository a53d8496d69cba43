//! What the loader is asked for one asset, and what becomes of its answer.

use std::any::Any;
use std::sync::Arc;

use farfield_loader::{Entry, Kind, Output, Priority, Request};
use xxhash_rust::xxh3::xxh3_128;

use super::asset::State;
use super::{AssetKey, EditionId, Preparer, Residency};
use crate::error::Error;
use crate::format::{DIRECTORY_KIND, LEVEL_KIND};
use crate::io::{Exclusive, JobKey, Route, boxed, made};
use crate::rank::Rank;

/// The hash of a loose file's content, which its entry lacks, and what a preparer made of it.
struct Hashed(u128, Option<Box<dyn Any + Send>>);

impl Residency {
    fn preparer_of(&self, kind: Kind) -> Option<Preparer> {
        self.policy.preparers.iter().find(|(of, _)| *of == kind).map(|(_, it)| it.clone())
    }

    fn request_for(&self, edition: EditionId, entry: &Entry, priority: Priority) -> Request {
        let request = self.editions.request(edition, entry.name());
        let request = request.kind(entry.kind()).priority(priority).own_buffer();
        let inputs = self.policy.inputs_of(entry.kind()).filter(|_| entry.dependencies().len() > 0);
        // Whoever reserved the asset has reserved its inputs, and reads or holds them already.
        match inputs.cloned() {
            Some(kinds) => request.filter_dependencies(move |entry| kinds.contains(&entry.kind())),
            None => request.without_dependencies(),
        }
    }

    pub(super) fn read(&mut self, key: AssetKey, rank: Rank) {
        let slot = &self.assets[key];
        if !matches!(slot.state, State::Absent) {
            return self.rerank_read(key, rank);
        }
        let edition = self.editions.having(&slot.name, key).next().unwrap_or(self.edition());
        self.assets[key].first_read_in = Some(edition);
        self.read_in(edition, key, rank);
    }

    fn read_in(&mut self, edition: EditionId, key: AssetKey, rank: Rank) {
        let entry = &self.assets[key].entry;
        let request = self.request_for(edition, entry, rank.priority());
        let request = match self.preparer_of(entry.kind()) {
            preparer if entry.is_loose() => request.prepare(Arc::new(move |package| {
                let value = preparer.as_ref().map(|prepare| prepare(package)).transpose()?;
                Ok(boxed(Hashed(xxh3_128(package.bytes()), value)))
            })),
            Some(preparer) => request.prepare(preparer),
            None => request,
        };
        let job = self.io.load(Route::Asset(key), request);
        self.edit(key, |slot| slot.state = State::Loading(job, rank));
    }

    pub(crate) fn on_loaded(&mut self, key: AssetKey, result: Result<Output, Error>) {
        if result.is_err() && self.read_elsewhere(key) {
            return;
        }
        let slot = &mut self.assets[key];
        let kind = slot.entry.kind();
        if let Ok(Output::Loaded(package) | Output::Prepared(package, _)) = &result
            && self.policy.is_input(kind)
        {
            slot.input = Some(package.bytes().clone());
        }
        let state = result.and_then(|output| match output {
            output if kind == LEVEL_KIND => made(output).map(State::Level),
            Output::Loaded(package) if kind == DIRECTORY_KIND => {
                Ok(State::Directory(package.bytes().clone()))
            }
            Output::Prepared(package, value) => {
                let value = value.downcast().map_or_else(Some, |hashed: Box<Hashed>| {
                    slot.content = Some(hashed.0);
                    hashed.1
                });
                Ok(match value {
                    Some(value) => State::Prepared(Exclusive::new(value)),
                    None => State::Arrived(package.bytes().clone()),
                })
            }
            Output::Loaded(package) => Ok(State::Arrived(package.bytes().clone())),
            _ => unreachable!("a load is answered with a package"),
        });
        self.set_state(key, state.unwrap_or_else(State::Failed));
    }

    /// An asset that two editions share fails only if neither can be read: the old file may have
    /// been overwritten, and the new may be broken. Returns whether there was another to try.
    fn read_elsewhere(&mut self, key: AssetKey) -> bool {
        let slot = &mut self.assets[key];
        let (Some(tried), State::Loading(_, rank)) = (slot.first_read_in.take(), &slot.state)
        else {
            return false;
        };
        let rank = *rank;
        let other = self.editions.having(&slot.name, key).find(|&edition| edition != tried);
        other.map(|edition| self.read_in(edition, key, rank)).is_some()
    }

    /// The kinds that are loaded, and that a preparer could refuse.
    pub(crate) fn prepared_kinds(&self) -> Vec<Kind> {
        let kinds = self.policy.preparers.iter().map(|(kind, _)| *kind);
        kinds.filter(|&kind| self.policy.loads(kind)).collect()
    }

    /// Reads and prepares a package of the next edition only to see that it can be done. The job
    /// makes the hash of its content.
    pub(crate) fn try_out(&mut self, entry: &Entry) -> JobKey {
        let preparer = self.preparer_of(entry.kind()).filter(|_| self.policy.loads(entry.kind()));
        let request = self.request_for(self.next_edition(), entry, Rank::requested().priority());
        let request = request.prepare(Arc::new(move |package| {
            preparer.as_ref().map(|prepare| prepare(package)).transpose()?;
            Ok(boxed(xxh3_128(package.bytes())))
        }));
        self.io.load(Route::Kept, request)
    }
}
