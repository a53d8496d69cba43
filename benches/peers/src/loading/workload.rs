//! A workload on disk in every contender's format, and one run's view of it.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use farfield_benches::packages::{Packages, shuffled};
use farfield_loader::Codec;
use twox_hash::XxHash3_64;

use super::THREADS;
use crate::Result;
use crate::session::progress;

/// The unit in which the limits read and check the plain concatenation.
pub const CHUNK: usize = 256 << 10;

pub struct Workload {
    /// Its last part names the packages.
    pub folder: PathBuf,
    pub packages: Packages,
}

fn write_hashes(path: &Path, hashes: impl Iterator<Item = u64>) -> Result<()> {
    Ok(fs::write(path, hashes.flat_map(u64::to_le_bytes).collect::<Vec<_>>())?)
}

impl Workload {
    pub fn at(folder: PathBuf) -> Result<Workload> {
        let packages = match folder.file_name().and_then(|name| name.to_str()) {
            Some("small") => Packages::small(),
            Some("mixed") => Packages::mixed(),
            Some("thousand") => Packages::uniform(1000, 64),
            Some("million") => Packages::uniform(1_000_000, 64),
            _ => return Err(format!("{} is no workload", folder.display()).into()),
        };
        Ok(Workload { folder, packages })
    }

    /// Writes it unless it is there. The hashes come last, and mark it as whole.
    pub fn write(folder: PathBuf) -> Result<Workload> {
        let workload = Workload::at(folder)?;
        let Workload { folder, packages } = &workload;
        if !folder.join("hashes").exists() {
            progress(&format!("writing {}", folder.display()));
            fs::create_dir_all(folder)?;
            packages.write_archive(&folder.join("none.pack"), Codec::None)?;
            if folder.ends_with("small") || folder.ends_with("mixed") {
                packages.write_archive(&folder.join("lz4.pack"), Codec::Lz4)?;
                workload.write_for_peers()?;
            }
            let hashes = (0..packages.sizes().len())
                .map(|index| XxHash3_64::oneshot(&packages.bytes(index)));
            write_hashes(&folder.join("hashes"), hashes)?;
            // SAFETY: it takes nothing. Write-back must not go on while runs are timed.
            unsafe { libc::sync() };
        }
        Ok(workload)
    }

    fn write_for_peers(&self) -> Result<()> {
        // The buffer that farfield's writer has, so that the page cache holds every file alike.
        let create = |name: &str| {
            File::create(self.folder.join(name)).map(|file| BufWriter::with_capacity(1 << 20, file))
        };
        let (mut plain, mut tar) = (create("plain")?, tar::Builder::new(create("all.tar")?));
        let mut zip = zip::ZipWriter::new_stream(create("all.zip")?);
        let stored = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        for index in 0..self.packages.sizes().len() {
            let (name, bytes) = (Packages::name(index), self.packages.bytes(index));
            let path = self.folder.join("loose").join(&name);
            fs::create_dir_all(path.parent().ok_or("a name has a folder")?)?;
            fs::write(path, &bytes)?;
            plain.write_all(&bytes)?;
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            tar.append_data(&mut header, &name, &bytes[..])?;
            zip.start_file(name, stored)?;
            zip.write_all(&bytes)?;
        }
        plain.flush()?;
        tar.into_inner()?.flush()?;
        zip.finish()?.flush()?;
        let plain = fs::read(self.folder.join("plain"))?;
        write_hashes(
            &self.folder.join("chunk-hashes"),
            plain.chunks(CHUNK).map(XxHash3_64::oneshot),
        )
    }
}

/// One run.
pub struct Case {
    pub workload: Workload,
    /// The packages in the order that they are asked for, by index and by name.
    pub order: Vec<usize>,
    pub names: Vec<String>,
    pub hashes: Vec<u64>,
    cold: bool,
}

impl Case {
    pub fn new(workload: Workload, mode: &str) -> Result<Case> {
        let count = workload.packages.sizes().len();
        let order = if mode == "shuffled" { shuffled(count, 7) } else { (0..count).collect() };
        let names = order.iter().map(|&index| Packages::name(index)).collect();
        let mut case = Case { workload, order, names, hashes: Vec::new(), cold: mode == "cold" };
        case.hashes = case.read_hashes("hashes")?;
        Ok(case)
    }

    pub fn read_hashes(&self, name: &str) -> Result<Vec<u64>> {
        let bytes = fs::read(self.workload.folder.join(name))?;
        Ok(bytes.as_chunks().0.iter().map(|&chunk| u64::from_le_bytes(chunk)).collect())
    }

    /// The path of the file or folder that the run is about to read, wholly in the page cache or,
    /// for a cold run, wholly out of it.
    pub fn input(&self, name: &str) -> Result<PathBuf> {
        let path = self.workload.folder.join(name);
        let files = if path.is_dir() {
            self.names.iter().map(|name| path.join(name)).collect()
        } else {
            vec![path.clone()]
        };
        for file in files {
            let mut file = File::open(file)?;
            if self.cold {
                // SAFETY: the descriptor is open, and advice changes no contents.
                let code = unsafe {
                    libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED)
                };
                assert_eq!(code, 0, "the system refused to empty its cache");
            } else {
                std::io::copy(&mut file, &mut File::create("/dev/null")?)?;
            }
        }
        if !self.cold && self.workload.packages.total_bytes() > 1 << 20 {
            warm_free_memory(self.workload.packages.total_bytes() as usize * 3 / 2)?;
        }
        Ok(path)
    }

    /// Checks the package that was asked for in place `position`.
    pub fn check(&self, position: usize, bytes: &[u8]) -> Result<()> {
        if XxHash3_64::oneshot(bytes) == self.hashes[self.order[position]] {
            return Ok(());
        }
        Err(format!("{} has the wrong bytes", self.names[position]).into())
    }

    /// Checks that every position is there once, with its bytes, and returns the time as a run's result.
    pub fn verdict<B: AsRef<[u8]>>(
        &self,
        time: f64,
        held: impl IntoIterator<Item = (usize, B)>,
    ) -> Result<Vec<f64>> {
        let mut seen = vec![0; self.order.len()];
        for (position, bytes) in held {
            self.check(position, bytes.as_ref())?;
            seen[position] += 1;
        }
        if seen.iter().all(|&times| times == 1) {
            Ok(vec![time])
        } else {
            Err("packages are missing".into())
        }
    }
}

/// A virtual machine may hand its free memory back to the host, and whoever touches it next pays
/// several times the usual price. This pays it before the clock starts, for every contender alike.
/// The memory is freed again, so the run still gets fresh pages.
fn warm_free_memory(bytes: usize) -> Result<()> {
    let mut maps = Vec::new();
    for advice in [memmap2::Advice::HugePage, memmap2::Advice::NoHugePage] {
        let map = memmap2::MmapMut::map_anon(bytes)?;
        // Without huge pages there is nothing of that kind to warm.
        _ = map.advise(advice);
        map.advise(memmap2::Advice::PopulateWrite)?;
        maps.push(map);
    }
    Ok(())
}

pub fn milliseconds(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// Calls `load` for every position, on threads that each take the next few. Each has a `S` of its own.
pub fn in_parallel<S: Default, T: Send>(
    count: usize,
    load: impl Fn(&mut S, usize) -> Result<T> + Sync,
) -> Result<impl Iterator<Item = (usize, T)>> {
    let (next, step) = (AtomicUsize::new(0), (count / 256).max(1));
    let work = || {
        let (mut state, mut held) = (S::default(), Vec::with_capacity(count));
        loop {
            let first = next.fetch_add(step, Ordering::Relaxed);
            if first >= count {
                return Ok(held);
            }
            for position in first..count.min(first + step) {
                held.push((position, load(&mut state, position)?));
            }
        }
    };
    let parts: Result<Vec<_>> = std::thread::scope(|scope| {
        let others: Vec<_> = (1..THREADS).map(|_| scope.spawn(work)).collect();
        [work()]
            .into_iter()
            .chain(others.into_iter().map(|thread| thread.join().expect("it panicked")))
            .collect()
    });
    Ok(parts?.into_iter().flatten())
}
