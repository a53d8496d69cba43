//! A package and all that it needs.

use smallvec::{SmallVec, smallvec};

use crate::scheduler::BlobId;
use crate::{Bytes, Entry, Error, MountId, Package};

pub(crate) struct Closure {
    /// Dependencies before their dependents, so the package that was asked for is last.
    pub members: SmallVec<[Member; 1]>,
    /// For each member; `None` for a package alone.
    pub links: Option<Box<[Links]>>,
}

pub(crate) struct Member {
    pub entry: Entry,
    pub mount: MountId,
    /// The load that it waits for, until it has its bytes.
    pub blob: BlobId,
    pub bytes: Option<Bytes>,
}

pub(crate) struct Links {
    pub dependencies: Vec<u32>,
    /// The dependent on a shortest way to the last member.
    pub parent: Option<u32>,
}

impl Member {
    pub fn new(entry: Entry, mount: MountId) -> Member {
        Member { entry, mount, blob: BlobId::default(), bytes: None }
    }
}

impl Closure {
    pub fn alone(member: Member) -> Closure {
        Closure { members: smallvec![member], links: None }
    }

    /// Names a member in an error, with the chain that led to it.
    pub fn blame(&self, member: u32, error: Error) -> Error {
        let name = |member: u32| self.members[member as usize].entry.name();
        let parent = |member: &u32| self.links.as_ref()?[*member as usize].parent;
        let chain = std::iter::successors(parent(&member), parent);
        chain.fold(error.in_package(name(member)), |error, member| error.needed_by(name(member)))
    }

    /// Every member must have its bytes. No hold is dropped here, since the result reaches them all.
    pub fn into_package(mut self) -> Package {
        let package = |member: Member, needs| {
            Package::new(member.entry, member.bytes.expect("it is loaded"), needs)
        };
        let Some(links) = self.links else {
            return package(self.members.pop().expect("it has a member"), Vec::new());
        };
        let mut packages: Vec<Package> = Vec::with_capacity(links.len());
        for (member, links) in self.members.into_iter().zip(links) {
            let needs =
                links.dependencies.iter().map(|&index| packages[index as usize].clone()).collect();
            packages.push(package(member, needs));
        }
        packages.pop().expect("it has a member")
    }
}
