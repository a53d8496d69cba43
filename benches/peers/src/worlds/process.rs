//! What the kernel knows of this process.

use std::fs;
use std::path::Path;
use std::time::Duration;

use crate::Result;

fn status_field(status: &str, name: &str) -> Result<f64> {
    let value = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    let number = value.and_then(|value| value.split_whitespace().next());
    Ok(number.ok_or(format!("the kernel reports no {name}"))?.parse()?)
}

fn own_bytes(name: &str) -> Result<f64> {
    Ok(status_field(&fs::read_to_string("/proc/self/status")?, name)? * 1024.0)
}

pub fn resident_bytes() -> Result<f64> {
    own_bytes("VmRSS")
}

/// The kernel's own high-water mark, so no peak falls between samples.
pub fn peak_resident_bytes() -> Result<f64> {
    own_bytes("VmHWM")
}

/// How long the calling thread has run, which leaves out the time that it waited for a core.
pub fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes one `timespec`, to which it is given a pointer.
    let result = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    assert_eq!(result, 0, "Linux has a clock for each thread");
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The sums over the loader's threads, since they began.
#[derive(Default)]
pub struct Workers {
    pub context_switches: f64,
    pub cpu_nanos: f64,
}

impl Workers {
    /// Fails if there are none, lest they seem asleep for not being found.
    pub fn now() -> Result<Workers> {
        let (mut workers, mut found) = (Workers::default(), false);
        for task in fs::read_dir("/proc/self/task")? {
            let task = task?.path();
            let name = fs::read_to_string(task.join("comm"))?;
            if name.strip_prefix("farfield-").is_some_and(|n| n.trim().parse::<u32>().is_ok()) {
                workers.add(&task)?;
                found = true;
            }
        }
        if found { Ok(workers) } else { Err("no thread is named as a worker".into()) }
    }

    fn add(&mut self, task: &Path) -> Result<()> {
        let status = fs::read_to_string(task.join("status"))?;
        self.context_switches += status_field(&status, "voluntary_ctxt_switches")?
            + status_field(&status, "nonvoluntary_ctxt_switches")?;
        let schedule = fs::read_to_string(task.join("schedstat"))?;
        self.cpu_nanos += schedule.split(' ').next().unwrap_or_default().parse::<f64>()?;
        Ok(())
    }
}
