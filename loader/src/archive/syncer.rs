//! Syncs a large file while it is still being written, so that the disk works alongside the writer
//! and little is left to wait for at the end.

use std::fs::File;
use std::io;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

const STEP_BYTES: usize = 8 << 20;

#[derive(Debug, Default)]
pub(super) struct Syncer {
    unsynced: usize,
    thread: Option<(SyncSender<()>, JoinHandle<io::Result<()>>)>,
}

impl Syncer {
    pub fn wrote(&mut self, bytes: usize, file: &File) {
        self.unsynced += bytes;
        if self.unsynced < STEP_BYTES {
            return;
        }
        self.unsynced = 0;
        // With no thread, the last sync does it all.
        self.thread = self.thread.take().or_else(|| {
            let (file, (wake, woken)) = (file.try_clone().ok()?, sync_channel(1));
            let sync = move || woken.iter().try_for_each(|()| file.sync_data());
            Some((wake, thread::Builder::new().name("farfield-sync".into()).spawn(sync).ok()?))
        });
        self.thread.iter().for_each(|(wake, _)| _ = wake.try_send(()));
    }

    /// The system tells of a failed write only once, and it may have told the thread.
    pub fn finish(&mut self) -> io::Result<()> {
        let Some((wake, thread)) = self.thread.take() else { return Ok(()) };
        drop(wake);
        thread.join().expect("syncing does not panic")
    }
}

impl Drop for Syncer {
    fn drop(&mut self) {
        _ = self.finish();
    }
}
