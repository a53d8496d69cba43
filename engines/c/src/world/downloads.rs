//! Fetching a region to the disk cache ahead of play.

use farfield::Region;
use farfield::loader::Download;

use self::farfield_region_kind::*;
use super::{farfield_level, farfield_world, level_in};
use crate::abi::*;
use crate::library::{FARFIELD_FEATURE_REMOTE, require_feature};

/// A region on its way to the disk cache.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_download {
    /// Opaque. Zero is no download.
    pub id: u64,
}

static DOWNLOADS: Registry<Download> = Registry::new("download");

/// Which part of a map a region is, and which of its fields are read.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_region_kind {
    /// Every level.
    FARFIELD_REGION_ALL = 0,
    /// All that a viewer could load within `radius` of `position`, whatever the data layers.
    FARFIELD_REGION_AROUND = 1,
    /// The one `level`.
    FARFIELD_REGION_LEVEL = 2,
}

choices!(farfield_region_kind: FARFIELD_REGION_ALL, FARFIELD_REGION_AROUND, FARFIELD_REGION_LEVEL);

/// The part of a map to download.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_region_desc {
    /// `sizeof(farfield_region_desc)`.
    pub size: usize,
    /// Which other fields are read.
    pub kind: MaybeUninit<farfield_region_kind>,
    /// A level.
    pub level: farfield_level,
    /// A place in the world.
    pub position: [f64; 3],
    /// In metres.
    pub radius: f64,
}

sized!(farfield_region_desc, radius);

/// Starts to fetch a region to the disk cache, so that the world opens and streams there offline.
/// It needs no frames, and gives way to streaming. Release it when you are done. It needs
/// `FARFIELD_FEATURE_REMOTE`.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_download_start(
    world: farfield_world,
    region: *const farfield_region_desc,
    out_download: *mut farfield_download,
) -> farfield_status {
    guard(|| {
        let (out, desc) = (output(out_download, "out_download")?, descriptor(region)?);
        require_feature(FARFIELD_FEATURE_REMOTE)?;
        let download = world.runtime()?.with(|running| {
            let (id, runtime) = (running.worlds.id_of(world)?, running.engine.runtime());
            let region = match choice(desc.kind, "kind")? {
                FARFIELD_REGION_ALL => Region::All,
                FARFIELD_REGION_AROUND => Region::around(desc.position, desc.radius),
                FARFIELD_REGION_LEVEL => Region::Level(level_in(runtime.world(id)?, desc.level)?),
            };
            Ok(runtime.download(id, region)?)
        })?;
        out.id = DOWNLOADS.insert(download);
        Ok(())
    })
}

/// How far a download has come.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_download_progress {
    /// Set it to `sizeof(farfield_download_progress)`.
    pub size: usize,
    /// What is on the disk, whether or not this download fetched it.
    pub done_bytes: u64,
    /// What it needs in all; zero until the index has been read.
    pub total_bytes: u64,
    /// From 0 to exactly 1 once all of it is on the disk.
    pub fraction: f32,
}

sized!(farfield_download_progress, fraction);

/// How far a download has come. It fails if the download has.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_download_poll(
    download: farfield_download,
    out_progress: *mut farfield_download_progress,
) -> farfield_status {
    guard(|| {
        let out = sized_output(out_progress, "out_progress")?;
        let download = DOWNLOADS.get(download.id)?;
        download.poll().transpose()?;
        let progress = download.progress();
        out.fill(farfield_download_progress {
            size: 0,
            done_bytes: progress.done_bytes(),
            total_bytes: progress.total_bytes().unwrap_or(0),
            fraction: progress.fraction(),
        });
        Ok(())
    })
}

/// Frees a download, and cancels it if it has not ended. What it has fetched stays.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_download_release(download: farfield_download) -> farfield_status {
    guard(|| DOWNLOADS.remove(download.id).map(drop))
}
