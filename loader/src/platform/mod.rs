//! Every call that differs between operating systems.

pub(crate) mod pages;
pub(crate) mod turns;

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// Fills `out` from `offset`. Many threads may read one file at once.
pub(crate) fn read_exact_at(file: &File, mut out: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !out.is_empty() {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(file, out, offset);
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(file, out, offset);
        match read {
            Ok(0) => {
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the file is cut short"));
            }
            Ok(count) => {
                out = &mut out[count..];
                offset += count as u64;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Whether the system is short of something for now, or another process has the file locked.
pub(crate) fn is_passing(error: &io::Error) -> bool {
    // ENFILE and EMFILE, which have these numbers on every Unix.
    #[cfg(unix)]
    const CODES: [i32; 2] = [23, 24];
    // ERROR_TOO_MANY_OPEN_FILES, ERROR_SHARING_VIOLATION and ERROR_LOCK_VIOLATION.
    #[cfg(windows)]
    const CODES: [i32; 3] = [4, 32, 33];
    error.raw_os_error().is_some_and(|code| CODES.contains(&code))
}

/// Makes a rename inside `folder` survive a power cut. Windows has no such call.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// Lets `file` be read and written by the same people as the one at `old`, which it will replace.
/// On Windows it has its folder's rights. Some file systems have none, so a refusal is no error.
pub(crate) fn take_permissions(file: &File, old: &Path) {
    #[cfg(unix)]
    if let Ok(old) = std::fs::metadata(old) {
        use std::os::unix::fs::PermissionsExt;
        _ = file.set_permissions(PermissionsExt::from_mode(old.permissions().mode() & 0o777));
    }
    let _ = (file, old);
}

/// Numbers that change whenever a file is rewritten or replaced.
pub(crate) fn file_version(metadata: &Metadata) -> [u64; 4] {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let changed = (metadata.ctime() as u64) << 30 ^ metadata.ctime_nsec() as u64;
        [
            metadata.len(),
            metadata.ino(),
            changed,
            (metadata.mtime() as u64) << 30 ^ metadata.mtime_nsec() as u64,
        ]
    }
    #[cfg(windows)]
    {
        use std::os::windows::fs::MetadataExt;
        [metadata.len(), 0, metadata.creation_time(), metadata.last_write_time()]
    }
}

/// What a file or folder occupies on its disk. Windows tells only the length.
pub(crate) fn occupied_bytes(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    return metadata.len().max(std::os::unix::fs::MetadataExt::blocks(metadata) * 512);
    #[cfg(windows)]
    metadata.len()
}

/// Whether a file may open under another case than its own, which would work here and fail on Linux.
pub(crate) const MAY_IGNORE_CASE: bool = cfg!(any(windows, target_vendor = "apple"));

/// Asks the processor to start loading these bytes, where it has a way to be asked.
#[inline]
pub(crate) fn prefetch(bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    for line in bytes.chunks(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        #[allow(unsafe_code)]
        // SAFETY: every x86-64 has SSE, and a prefetch reads nothing that the program can see.
        unsafe {
            _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast())
        };
    }
    let _ = bytes;
}

/// Whether a pass over memory is quicker with [`prefetch`]. Intel's processors stop their own
/// prefetching at each page; AMD's do better when left alone.
pub(crate) fn gains_by_prefetch() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        // The vendor's name, "GenuineIntel", starts in this register.
        static INTEL: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
            std::arch::x86_64::__cpuid(0).ebx.to_le_bytes() == *b"Genu"
        });
        *INTEL
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}
