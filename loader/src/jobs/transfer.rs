//! The payload blocks that one read covers, and the buffers that they end in.

use std::sync::Arc;

use crate::memory::{Buffer, Memory, Window};
use crate::mount::Mount;
use crate::platform::turns::offer_core;
use crate::scheduler::BlobId;
use crate::{Entry, Error};

/// The bytes land in `staging` if there is one, or are in a mapping already, or else land straight
/// in the only target.
pub(crate) struct Transfer {
    pub parts: Vec<Part>,
    pub targets: Vec<Target>,
    pub staging: Option<Window>,
    pub mapped: bool,
    pub bulk: bool,
}

/// One block of one package.
pub(crate) struct Part {
    pub blob: BlobId,
    pub entry: Entry,
    pub block: usize,
    pub target: usize,
    /// Where it starts in the target's window.
    pub at: usize,
    pub error: Option<Error>,
}

pub(crate) struct Target {
    pub buffer: Arc<Buffer>,
    /// `None` for a view of a mapping, and once the bytes are unpacked.
    pub window: Option<Window>,
}

impl Part {
    pub fn block(&self) -> (Entry, usize) {
        (self.entry.clone(), self.block)
    }
}

impl Transfer {
    pub fn allocate(&mut self, memory: &Memory) -> Result<(), Error> {
        let windows =
            self.targets.iter_mut().map(|target| &mut target.window).chain([&mut self.staging]);
        let allocated = windows.flatten().try_for_each(|window| window.bytes().map(drop));
        memory.trim(self.bulk);
        allocated
    }

    pub fn landing(&mut self) -> Result<&mut [u8], Error> {
        self.staging
            .as_mut()
            .or(self.targets[0].window.as_mut())
            .expect("a mapping is not read")
            .bytes()
    }

    pub fn read_now(&mut self, mount: &Mount, offset: u64) -> Result<(), Error> {
        if self.mapped {
            return Ok(());
        }
        let entry = self.parts[0].entry.clone();
        mount.read_now(Some(&entry.0), offset, self.landing()?)
    }

    /// Checks each part and puts it in place. `offset` is where the read started in the file.
    pub fn unpack(&mut self, mount: &Mount, offset: u64) {
        let mut staging = self.staging.take();
        let apart = match (&mut staging, mount.mapping()) {
            (Some(window), _) => Some(&*window.bytes().expect("it was read into")),
            (None, mapping) => mapping.map(|mapping| &mapping.bytes()[offset as usize..]),
        };
        for part in &mut self.parts {
            let payload = &part.entry.0.payload;
            let range = payload.stored_range(part.block);
            let stored = apart.map(|bytes| {
                &bytes[(range.start - offset) as usize..(range.end - offset) as usize]
            });
            let window = self.targets[part.target].window.as_mut();
            let len = payload.decoded_range(part.block).len();
            let out = window.map(|window| {
                &mut window.bytes().expect("it was allocated")[part.at..part.at + len]
            });
            let checked = match (stored, out) {
                _ if mount.is_folder() => Ok(()),
                (Some(stored), Some(out)) => payload.unpack(part.block, stored, out),
                (Some(bytes), None) => payload.check_mapped(part.block, bytes),
                (None, Some(bytes)) => payload.check(part.block, bytes),
                (None, None) => unreachable!("only a view has no window"),
            };
            part.error = checked.err();
            offer_core();
        }
        self.targets.iter_mut().for_each(|target| target.window = None);
    }
}
