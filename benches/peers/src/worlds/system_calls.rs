//! Counts one thread's system calls: a seccomp filter stops each, and another thread counts it and
//! lets it go on.

use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU64};

use crate::Result;

static CALLS: AtomicU64 = AtomicU64::new(0);
static LISTENER: AtomicI32 = AtomicI32::new(-1);

pub fn count() -> u64 {
    CALLS.load(SeqCst)
}

/// Counts the calling thread's from now until the process ends, and checks that one is noticed.
pub fn start_counting() -> Result<()> {
    // It starts first, or it would inherit the filter. It is told where to listen through an
    // atomic, as any other way would take a system call that nobody could yet let through.
    std::thread::spawn(|| {
        while LISTENER.load(SeqCst) < 0 {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        loop {
            if let Err(error) = pass_one(LISTENER.load(SeqCst))
                && error.kind() != io::ErrorKind::Interrupted
                && error.kind() != io::ErrorKind::NotFound
            {
                eprintln!("cannot count system calls: {error}");
                std::process::exit(1);
            }
        }
    });
    let listener = stop_every_call().map_err(|error| format!("cannot use seccomp: {error}"))?;
    LISTENER.store(listener, SeqCst);

    let before = count();
    std::thread::yield_now();
    if count() == before + 1 { Ok(()) } else { Err("a system call went uncounted".into()) }
}

fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Returns the descriptor at which the calls wait.
fn stop_every_call() -> io::Result<libc::c_int> {
    let code = (libc::BPF_RET | libc::BPF_K) as u16;
    let mut notify = libc::sock_filter { code, jt: 0, jf: 0, k: libc::SECCOMP_RET_USER_NOTIF };
    let program = libc::sock_fprog { len: 1, filter: &mut notify };
    let (mode, flags) = (libc::SECCOMP_SET_MODE_FILTER, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
    // SAFETY: the first takes only numbers; the second copies a program of the length that it says.
    unsafe {
        checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize))?;
        checked(libc::syscall(libc::SYS_seccomp, mode, flags, &program) as libc::c_int)
    }
}

fn pass_one(listener: libc::c_int) -> io::Result<()> {
    // SAFETY: the structure is all integers, and each request is given the type that it names.
    unsafe {
        let mut call: libc::seccomp_notif = std::mem::zeroed();
        checked(libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call))?;
        CALLS.fetch_add(1, SeqCst);
        let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
        let mut reply = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags };
        checked(libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut reply)).map(drop)
    }
}
