//! What the machine allows: the packages end to end in one file, checked with XXH3, with no names,
//! queue, tickets or cache.

use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::Mutex;
use std::time::Instant;

use memmap2::{Advice, Mmap, MmapMut};
use twox_hash::XxHash3_64;

use super::workload::{CHUNK, Case, in_parallel, milliseconds};
use crate::Result;

const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

/// Where each package lies, in the order asked for.
fn ranges(case: &Case) -> Vec<Range<usize>> {
    let mut starts = vec![0];
    case.workload
        .packages
        .sizes()
        .iter()
        .for_each(|size| starts.push(starts[starts.len() - 1] + size));
    case.order.iter().map(|&index| starts[index]..starts[index + 1]).collect()
}

fn check_chunk(bytes: &[u8], hash: u64) -> Result<()> {
    if XxHash3_64::oneshot(bytes) == hash {
        Ok(())
    } else {
        Err("a chunk has the wrong bytes".into())
    }
}

pub fn fresh(case: &Case) -> Result<Vec<f64>> {
    let (ranges, path) = (ranges(case), case.input("plain")?);
    let start = Instant::now();
    let file = File::open(path)?;
    let held = in_parallel(ranges.len(), |(), position| {
        let range = &ranges[position];
        let mut bytes = Vec::<u8>::with_capacity(range.len());
        // SAFETY: the vector has room, and its length is set only once the system has filled it.
        // Zeroing it first would be work that the limit need not do.
        unsafe {
            let read = libc::pread(
                file.as_raw_fd(),
                bytes.as_mut_ptr().cast(),
                range.len(),
                range.start as _,
            );
            bytes.set_len(usize::try_from(read)?);
        }
        case.check(position, &bytes).map(|()| bytes)
    })?;
    case.verdict(milliseconds(start), held)
}

pub fn huge(case: &Case) -> Result<Vec<f64>> {
    let (hashes, total) =
        (case.read_hashes("chunk-hashes")?, case.workload.packages.total_bytes() as usize);
    let path = case.input("plain")?;
    let start = Instant::now();
    let file = File::open(path)?;
    let mut memory = MmapMut::map_anon(total + HUGE_PAGE)?;
    memory.advise(Advice::HugePage)?;
    let skip = memory.as_ptr().align_offset(HUGE_PAGE);
    let memory = &mut memory[skip..skip + total];
    // A thread fills a whole huge page, so no two fault on the same one.
    let pages: Vec<_> = memory.chunks_mut(HUGE_PAGE).map(Mutex::new).collect();
    let filled = in_parallel(pages.len(), |(), page| {
        let mut bytes = pages[page].lock().expect("no thread panicked");
        (page * HUGE_PAGE / CHUNK..).zip(bytes.chunks_mut(CHUNK)).try_for_each(|(chunk, bytes)| {
            file.read_exact_at(bytes, (chunk * CHUNK) as u64)?;
            check_chunk(bytes, hashes[chunk])
        })
    });
    let time = milliseconds(start);
    drop(filled?);
    case.verdict(time, ranges(case).into_iter().map(|range| &memory[range]).enumerate())
}

pub fn floor(case: &Case) -> Result<Vec<f64>> {
    let (hashes, total) =
        (case.read_hashes("chunk-hashes")?, case.workload.packages.total_bytes() as usize);
    let path = case.input("plain")?;
    let start = Instant::now();
    let file = File::open(path)?;
    let checked = in_parallel(hashes.len(), |buffer: &mut Vec<u8>, chunk| {
        // Some processors copy five times slower to 16 bytes past a page, where `malloc` puts it.
        buffer.resize(CHUNK + PAGE, 0);
        let skip = buffer.as_ptr().align_offset(PAGE);
        let buffer = &mut buffer[skip..][..CHUNK.min(total - chunk * CHUNK)];
        file.read_exact_at(buffer, (chunk * CHUNK) as u64)?;
        check_chunk(buffer, hashes[chunk])
    });
    checked.map(|_| vec![milliseconds(start)])
}

pub fn mapped(case: &Case) -> Result<Vec<f64>> {
    let (ranges, path) = (ranges(case), case.input("plain")?);
    let start = Instant::now();
    // SAFETY: nothing changes a workload once it is written.
    let map = unsafe { Mmap::map(&File::open(path)?) }?;
    let held = in_parallel(ranges.len(), |(), position| {
        let bytes = &map[ranges[position].clone()];
        case.check(position, bytes).map(|()| bytes)
    })?;
    case.verdict(milliseconds(start), held)
}
