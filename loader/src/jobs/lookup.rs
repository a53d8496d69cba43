//! From a name to its closure, through the mounts' indexes.
//!
//! A request knows all that it needs before any payload is read. So the scheduler keeps no graph:
//! missing names and cycles are found here, and progress has a fixed total.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::closure::{Closure, Links, Member};
use crate::archive::index::{Index, Miss};
use crate::archive::pages::PageSet;
use crate::entry::Record;
use crate::error::guard;
use crate::memory::ALIGN;
use crate::mount::{Access, IndexPart, Mount, Mounts};
use crate::name::{self, Name};
use crate::scheduler::AskId;
use crate::{Entry, Error, ErrorKind, Limits, MountId, Request};

/// The most index pages that one read joins.
const JOINED_PAGES: u64 = 64;

/// A request on its way through the index.
pub(crate) struct Query {
    pub request: Request,
    pub describe: bool,
    /// Kept while it waits for a source.
    walk: Option<Box<Walk>>,
}

/// A part of an index that a source must supply.
pub(crate) type Need = (Arc<Mount>, IndexPart);

pub(crate) enum Answer {
    Found(Closure),
    Needs(Vec<Need>),
    Failed(Error),
}

/// The answers to a batch of queries.
pub(crate) struct Lookups {
    pub answers: Vec<(AskId, Query, Answer)>,
    /// The mounts that the answers refer to, in the lists that they were looked up in.
    pub mounts: Vec<Mounts>,
    pub index_reads: u64,
    pub index_bytes: u64,
    /// The record after the last one that was found by name.
    next: Option<(MountId, u64)>,
}

/// A breadth-first search, so that one round asks for every page that it lacks.
struct Walk {
    /// A query sees one list of mounts from start to end.
    mounts: Mounts,
    nodes: Vec<Node>,
    by_name: FxHashMap<Name, u32>,
    open: Vec<u32>,
    /// Pages read for this query, which the cache may have dropped again.
    pages: FxHashMap<MountId, PageSet>,
}

struct Node {
    name: Name,
    parent: Option<u32>,
    /// Where the parent's archive has its record.
    hint: Option<(MountId, u64)>,
    /// `None` until it is found, and for good if the request filters it out.
    member: Option<Member>,
    dependencies: Vec<u32>,
}

enum Stop {
    Need(Need),
    Failed(Error),
}

impl Query {
    pub fn load(request: Request) -> Query {
        Query { request, describe: false, walk: None }
    }

    pub fn describe(request: Request) -> Query {
        Query { request, describe: true, walk: None }
    }

    pub fn supply(&mut self, mount: MountId, pages: &PageSet) {
        if let Some(walk) = &mut self.walk {
            walk.pages.entry(mount).or_default().extend(pages.clone());
        }
    }

    fn check_kind(
        &self,
        entry: &Entry,
        mounts: &[Arc<Mount>],
        mount: MountId,
    ) -> Result<(), Error> {
        let Some(kind) = self.request.kind.filter(|&kind| kind != entry.kind()) else {
            return Ok(());
        };
        let error =
            Error::new(ErrorKind::WrongKind, format!("it is of kind {}, not {kind}", entry.kind()));
        let file = mounts.iter().find(|each| each.id == mount).map_or("", |mount| &mount.name);
        Err(error.in_package(entry.name()).in_file(file))
    }
}

impl Lookups {
    pub fn run(queries: Vec<(AskId, Query)>, mounts: Mounts) -> Lookups {
        let answers = Vec::with_capacity(queries.len());
        let mut lookups = Lookups {
            answers,
            mounts: vec![mounts.clone()],
            index_reads: 0,
            index_bytes: 0,
            next: None,
        };
        for (ask, mut query) in queries {
            let within = query.request.hooks.as_ref().and_then(|hooks| hooks.edition.clone());
            let mounts = within.as_ref().map_or(&mounts, |edition| &edition.0);
            lookups.refer_to(mounts);
            let answer = lookups.answer(&mut query, mounts).unwrap_or_else(Answer::Failed);
            if let Answer::Found(closure) = &answer
                && (query.describe || closure.links.is_some())
            {
                crate::disk::note_use(mounts, closure);
            }
            lookups.answers.push((ask, query, answer));
        }
        lookups
    }

    /// Whether the answers are single packages that follow each other in local archives.
    pub fn in_file_order(&self) -> bool {
        let mut end = None;
        let mut follows = |answer: &Answer| {
            let Answer::Found(Closure { members, links: None }) = answer else { return false };
            let payload = &members[0].entry.0.payload;
            let next = (payload.offset + payload.stored).next_multiple_of(ALIGN as u64);
            end.replace(next).is_none_or(|end| end == payload.offset)
        };
        self.answers.len() > 1
            && self.mounts[0].iter().all(|mount| mount.is_local())
            && self.answers.iter().all(|(_, _, answer)| follows(answer))
    }

    fn answer(&mut self, query: &mut Query, mounts: &Mounts) -> Result<Answer, Error> {
        let name = &query.request.name;
        let mut walk = match query.walk.take() {
            Some(walk) => walk,
            None => match self.find(mounts, name, None, &FxHashMap::default()) {
                Ok(root) => {
                    query.check_kind(&root.entry, mounts, root.mount)?;
                    if !query.request.dependencies || root.entry.0.dependencies.is_empty() {
                        return Ok(Answer::Found(Closure::alone(root)));
                    }
                    let mut walk = Walk::new(mounts, name);
                    walk.open.clear();
                    walk.expand(0, root, true);
                    walk
                }
                Err(Stop::Need(need)) => {
                    query.walk = Some(Walk::new(mounts, name));
                    // Headers are read together, and not a round trip each.
                    let unread = mounts.iter().filter(|mount| mount.lacks_header());
                    let headers = unread.filter(|_| need.1 == IndexPart::Header);
                    let mut needs: Vec<_> =
                        headers.map(|mount| (mount.clone(), IndexPart::Header)).collect();
                    needs.push(need);
                    return Ok(Answer::Needs(join(needs)));
                }
                Err(Stop::Failed(error)) => return Err(error.in_package(name)),
            },
        };
        let needs = self.advance(&mut walk, query)?;
        if !needs.is_empty() {
            query.walk = Some(walk);
            return Ok(Answer::Needs(join(needs)));
        }
        self.refer_to(&walk.mounts);
        walk.into_closure().map(Answer::Found)
    }

    fn refer_to(&mut self, mounts: &Mounts) {
        if !self.mounts.iter().any(|known| Arc::ptr_eq(known, mounts)) {
            self.mounts.push(mounts.clone());
        }
    }

    /// Finds every node that it can, and returns what the others need.
    fn advance(&mut self, walk: &mut Walk, query: &Query) -> Result<Vec<Need>, Error> {
        let filter = query.request.hooks.as_ref().and_then(|hooks| hooks.filter.as_ref());
        let (mut needs, mut waiting, mut next) = (Vec::new(), Vec::new(), 0);
        while let Some(&index) = walk.open.get(next) {
            next += 1;
            let node = &walk.nodes[index as usize];
            match self.find(&walk.mounts, &node.name, node.hint, &walk.pages) {
                Ok(member) if index == 0 => {
                    query.check_kind(&member.entry, &walk.mounts, member.mount)?;
                    walk.expand(index, member, query.request.dependencies);
                }
                Ok(member) => {
                    let keep =
                        filter.map_or(Ok(true), |keep| guard("the filter", || keep(&member.entry)));
                    if keep.map_err(|error| walk.blame(index, error))? {
                        walk.expand(index, member, true);
                    }
                }
                Err(Stop::Need(need)) => {
                    needs.push(need);
                    waiting.push(index);
                }
                Err(Stop::Failed(error)) => return Err(walk.blame(index, error)),
            }
        }
        walk.open = waiting;
        Ok(needs)
    }

    /// The latest mount that knows the name decides.
    fn find(
        &mut self,
        mounts: &[Arc<Mount>],
        name: &str,
        hint: Option<(MountId, u64)>,
        pages: &FxHashMap<MountId, PageSet>,
    ) -> Result<Member, Stop> {
        for (depth, mount) in mounts.iter().enumerate().rev() {
            if let Some(unread) = mount.check_base(&mounts[..depth]).map_err(Stop::Failed)? {
                return Err(Stop::Need((unread.clone(), IndexPart::Header)));
            }
            let position = hint.filter(|hint| hint.0 == mount.id).map(|hint| hint.1);
            let failed = |error: Error| Stop::Failed(error.in_file(&mount.name));
            match self.find_in(mount, name, position, pages.get(&mount.id)) {
                Ok(None) => {}
                Ok(Some(record)) if record.tombstone => {
                    return Err(failed(Error::new(
                        ErrorKind::NotFound,
                        "this archive removes the package",
                    )));
                }
                Ok(Some(record)) => return Ok(Member::new(Entry(Arc::new(record)), mount.id)),
                Err(Stop::Failed(error)) => return Err(failed(error)),
                Err(need) => return Err(need),
            }
        }
        Err(Stop::Failed(not_found(mounts, name)))
    }

    fn find_in(
        &mut self,
        mount: &Arc<Mount>,
        name: &str,
        position: Option<u64>,
        supplied: Option<&PageSet>,
    ) -> Result<Option<Record>, Stop> {
        if let Access::Folder(folder) = &mount.access {
            return folder.find(name, &mount.limits).map_err(Stop::Failed);
        }
        let Some(header) = mount.header.get() else {
            return Err(Stop::Need((mount.clone(), IndexPart::Header)));
        };
        let mut read = PageSet::default();
        loop {
            let cache = mount.cache();
            let fresh = supplied.filter(|_| read.is_empty()).unwrap_or(&read);
            let index = Index { header, limits: &mount.limits, cached: cache.pages(), fresh };
            let found = match position {
                Some(position) => index.named_at(position, name).map(Some),
                None => {
                    let guess = self.next.filter(|next| next.0 == mount.id).map(|next| next.1);
                    let found = index.find_near(name, guess);
                    // A guess skips a page of the table, which a run offline might then lack.
                    if let (Ok(Some((_, next))), None) = (&found, &mount.disk) {
                        self.next = Some((mount.id, *next));
                    }
                    found.map(|found| found.map(|(record, _)| record))
                }
            };
            drop(cache);
            let part = match found {
                Ok(record) => return Ok(record),
                Err(Miss::Failed(error)) => return Err(Stop::Failed(error)),
                Err(Miss::Pages(pages)) => IndexPart::Pages { start: pages.start, end: pages.end },
            };
            // A local read that fails is done again by the scheduler, which retries and reports it.
            let pages =
                self.read_now(mount, part).ok_or_else(|| Stop::Need((mount.clone(), part)))?;
            if read.is_empty() {
                read.extend(supplied.cloned().unwrap_or_default());
            }
            read.extend(pages);
        }
    }

    fn read_now(&mut self, mount: &Mount, part: IndexPart) -> Option<PageSet> {
        if !mount.is_local() {
            return None;
        }
        let range = mount.range_of(part);
        let mut bytes = vec![0; (range.end - range.start) as usize];
        mount.read_now(None, range.start, &mut bytes).ok()?;
        self.index_reads += 1;
        self.index_bytes += bytes.len() as u64;
        mount.accept(part, &bytes).ok()
    }
}

#[cold]
fn not_found(mounts: &[Arc<Mount>], name: &str) -> Error {
    let limits = mounts.first().map_or_else(Limits::default, |mount| mount.limits.clone());
    let check = if mounts.iter().any(|mount| mount.is_folder()) {
        name::check_for_folder
    } else {
        name::check
    };
    let error = check(name, &limits).err().unwrap_or_else(|| match mounts {
        [] => Error::new(ErrorKind::NotFound, "there is no such package: nothing is mounted"),
        _ => Error::new(ErrorKind::NotFound, "there is no such package"),
    });
    let names: Vec<_> = mounts.iter().map(|mount| mount.name.as_str()).collect();
    if names.is_empty() { error } else { error.in_file(names.join(", ")) }
}

/// Merges repeated and neighbouring pages into few reads.
fn join(mut needs: Vec<Need>) -> Vec<Need> {
    needs.sort_by_key(|(mount, part)| (mount.id, *part));
    needs.dedup_by(|next, last| match (next.1, &mut last.1) {
        _ if next.0.id != last.0.id => false,
        (IndexPart::Pages { start, end }, IndexPart::Pages { start: first, end: reach }) => {
            let joins = end <= *reach || (start <= *reach && end - *first <= JOINED_PAGES);
            if joins {
                *reach = end.max(*reach);
            }
            joins
        }
        (next, last) => next == *last,
    });
    needs
}

impl Walk {
    fn new(mounts: &Mounts, name: &Name) -> Box<Walk> {
        Box::new(Walk {
            mounts: mounts.clone(),
            nodes: vec![Node {
                name: name.clone(),
                parent: None,
                hint: None,
                member: None,
                dependencies: Vec::new(),
            }],
            by_name: [(name.clone(), 0)].into_iter().collect(),
            open: vec![0],
            pages: FxHashMap::default(),
        })
    }

    fn expand(&mut self, index: u32, member: Member, follow: bool) {
        for dependency in member.entry.0.dependencies.iter().filter(|_| follow) {
            let name = &dependency.name;
            let node = *self.by_name.entry(name.clone()).or_insert_with(|| {
                let hint =
                    (dependency.position != 0).then_some((member.mount, dependency.position));
                self.open.push(self.nodes.len() as u32);
                self.nodes.push(Node {
                    name: name.clone(),
                    parent: Some(index),
                    hint,
                    member: None,
                    dependencies: Vec::new(),
                });
                self.nodes.len() as u32 - 1
            });
            self.nodes[index as usize].dependencies.push(node);
        }
        self.nodes[index as usize].member = Some(member);
    }

    fn blame(&self, index: u32, error: Error) -> Error {
        let node = |index: u32| &self.nodes[index as usize];
        let chain = std::iter::successors(node(index).parent, |&index| node(index).parent);
        chain.fold(error.in_package(&node(index).name), |error, index| {
            error.needed_by(&node(index).name)
        })
    }

    /// Orders the nodes depth first, with a stack of its own since chains may be long.
    fn into_closure(mut self) -> Result<Closure, Error> {
        let mut places = vec![None; self.nodes.len()];
        let mut on_path = vec![false; self.nodes.len()];
        let (mut order, mut path) = (Vec::with_capacity(self.nodes.len()), vec![(0, 0)]);
        on_path[0] = true;
        while let Some((index, visited)) = path.last_mut() {
            let Some(next) =
                self.nodes[*index].dependencies.get(*visited).map(|&next| next as usize)
            else {
                (on_path[*index], places[*index]) = (false, Some(order.len() as u32));
                order.push(*index);
                path.pop();
                continue;
            };
            *visited += 1;
            let Node { name, member: Some(member), .. } = &self.nodes[next] else { continue };
            if on_path[next] {
                let file = self
                    .mounts
                    .iter()
                    .find(|mount| mount.id == member.mount)
                    .map_or("", |mount| &mount.name);
                let chain = path.iter().rev().map(|(index, _)| &self.nodes[*index].name);
                return Err(chain
                    .fold(Error::cycle().in_package(name).in_file(file), |error, name| {
                        error.needed_by(name)
                    }));
            }
            if places[next].is_none() {
                on_path[next] = true;
                path.push((next, 0));
            }
        }
        let place = |index: &u32| places[*index as usize];
        let links = order.iter().map(|&index| &self.nodes[index]).map(|node| Links {
            dependencies: node.dependencies.iter().filter_map(place).collect(),
            parent: node.parent.as_ref().and_then(place),
        });
        let links = Some(links.collect());
        Ok(Closure {
            members: order.iter().filter_map(|&index| self.nodes[index].member.take()).collect(),
            links,
        })
    }
}
