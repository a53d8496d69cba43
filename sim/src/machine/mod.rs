//! What a runtime runs on: a clock, a disk and a loader. They are either virtual, in one thread,
//! or real.

mod disk;
mod faults;
mod time;

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use farfield_loader::{Loader, LoaderBuilder, MountId};
use fastrand::Rng;

pub(crate) use self::disk::Medium;
use self::disk::{Device, Disk};
use self::time::Ticking;
pub(crate) use self::time::Time;
use crate::rig::Dice;
use crate::{Coverage, Error};

/// The real pause between frames. It is shorter than a game's, to fit more into a run.
const PAUSE: Duration = Duration::from_millis(2);
const DISK_THREADS: usize = 2;

pub(crate) struct Machine {
    pub time: Time,
    pub loader: Loader,
    /// Whether reads and uploads may go wrong.
    pub has_faults: bool,
    medium: Medium,
    disk: Disk,
    mount: MountId,
    /// The faults of earlier disks.
    struck: Coverage,
    threads: Vec<JoinHandle<()>>,
    ticking: Option<Arc<Ticking>>,
    /// Jobs that the virtual workers get through in one turn.
    jobs_per_turn: usize,
}

fn loader(rng: &mut Rng) -> LoaderBuilder {
    Loader::builder()
        .cache_bytes(rng.pick(&[0, 20_000, 64 << 20, 64 << 20]))
        .pool_bytes(rng.pick(&[0, 8 << 20, 8 << 20]))
        .retries(rng.u32(..5), Duration::from_millis(rng.u64(1..60)))
}

impl Machine {
    pub fn simulated(medium: Medium, rng: &mut Rng) -> Result<Self, Error> {
        let time = Time::Virtual(Arc::default());
        let device = Device {
            latency: Duration::from_micros(rng.pick(&[0, 300, 5_000, 20_000, 60_000])),
            longest_stall: Duration::from_secs(3),
            blocks: rng.one_in(8),
        };
        let disk = Disk::new(medium.clone(), time.clone(), device, rng);
        let tick = Duration::from_nanos(rng.pick(&[100, 2_000, 40_000]));
        let ticking = Arc::new(Ticking::new(time.clone(), tick, disk.clone()));
        let mut machine =
            Self::new(loader(rng).workers(0).clock(ticking.clone()), time, medium, disk)?;
        machine.has_faults = !rng.one_in(6);
        machine.ticking = Some(ticking);
        machine.jobs_per_turn = rng.pick(&[2, 8, usize::MAX, usize::MAX]);
        Ok(machine)
    }

    pub fn real(medium: Medium, has_faults: bool, rng: &mut Rng) -> Result<Self, Error> {
        let time = Time::Real(Instant::now());
        let disk = Self::real_disk(&medium, &time, true, rng);
        let mut machine = Self::new(loader(rng).workers(rng.usize(2..=4)), time, medium, disk)?;
        machine.has_faults = has_faults;
        Ok(machine)
    }

    fn new(loader: LoaderBuilder, time: Time, medium: Medium, disk: Disk) -> Result<Self, Error> {
        let loader = loader.build().map_err(Error::new)?;
        Ok(Self {
            mount: loader.mount_source(disk.clone()).map_err(Error::new)?,
            time,
            loader,
            has_faults: false,
            medium,
            disk,
            struck: Coverage::default(),
            threads: Vec::new(),
            ticking: None,
            jobs_per_turn: 0,
        })
    }

    fn real_disk(medium: &Medium, time: &Time, blocks: bool, rng: &mut Rng) -> Disk {
        let latency = Duration::from_micros(rng.pick(&[0, 500, 3_000]));
        let device = Device { latency, longest_stall: Duration::from_millis(250), blocks };
        Disk::new(medium.clone(), time.clone(), device, rng)
    }

    /// In real time, with nothing under way: mounts the file afresh, so that its index is read
    /// again. Unless the disk `blocks` the workers, threads of its own end the reads.
    pub fn swap_disk(&mut self, blocks: bool, rng: &mut Rng) -> Result<(), Error> {
        self.unplug();
        self.struck = self.struck();
        self.loader.unmount(self.mount);
        self.disk = Self::real_disk(&self.medium, &self.time, blocks, rng);
        self.mount = self.loader.mount_source(self.disk.clone()).map_err(Error::new)?;
        for _ in 0..if blocks { 0 } else { DISK_THREADS } {
            let disk = self.disk.clone();
            let thread = std::thread::Builder::new().spawn(move || disk.serve());
            self.threads.push(thread.map_err(Error::new)?);
        }
        Ok(())
    }

    fn unplug(&mut self) {
        self.disk.unplug();
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }

    /// Picks the faults of the next while, if there are to be any.
    pub fn change_weather(&self, rng: &mut Rng) {
        if self.has_faults {
            self.disk.change_weather(rng);
        }
    }

    pub fn stop_faults(&self) {
        self.disk.calm();
    }

    pub fn struck(&self) -> Coverage {
        let mut struck = self.disk.struck();
        struck.merge(&self.struck);
        struck
    }

    pub fn is_reading(&self) -> bool {
        self.disk.next_due().is_some()
    }

    /// Gives the virtual disk and workers a turn. Real ones need none.
    pub fn work(&self) {
        let Some(ticking) = &self.ticking else { return };
        ticking.on_return();
        while self.disk.complete_one(self.time.now()) {}
        (0..self.jobs_per_turn).take_while(|_| self.loader.run_job()).for_each(drop);
    }

    /// Lets the time between two frames pass, and calls `look` at moments of it.
    pub fn idle<E>(
        &self,
        time: Duration,
        mut look: impl FnMut() -> Result<(), E>,
    ) -> Result<(), E> {
        if self.time.is_real() {
            std::thread::sleep(PAUSE);
            return look();
        }
        const TURNS: u32 = 3;
        for _ in 0..TURNS {
            self.work();
            look()?;
            self.time.spend(time / TURNS);
        }
        self.work();
        Ok(())
    }

    /// Says that a call into the runtime has returned.
    pub fn on_return(&self) {
        self.ticking.iter().for_each(|ticking| ticking.on_return());
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.unplug();
    }
}
