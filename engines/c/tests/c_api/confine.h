// Runs a part of a test in a process that the kernel kills if it starts a thread or opens a file.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

enum Ban { BAN_NOTHING = 0, BAN_THREADS = 1, BAN_FILES = 2, BAN_BOTH = 3 };

// From here on, for every thread of this process.
inline void confine(Ban ban) {
    if (ban == BAN_NOTHING) return;
    std::vector<unsigned> calls;
    if (ban & BAN_THREADS) calls.insert(calls.end(), {SYS_clone, SYS_clone3, SYS_io_uring_setup});
    if (ban & BAN_FILES) {
        calls.insert(calls.end(), {SYS_openat, SYS_openat2, SYS_open_by_handle_at, SYS_socket});
    }
#ifdef SYS_open
    if (ban & BAN_THREADS) calls.insert(calls.end(), {SYS_fork, SYS_vfork});
    if (ban & BAN_FILES) calls.insert(calls.end(), {SYS_open, SYS_creat});
#endif
    std::vector<sock_filter> code{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
    for (unsigned call : calls) {
        code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
        code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS));
    }
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
    sock_fprog filter{static_cast<unsigned short>(code.size()), code.data()};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0);
}

// Runs `body` in a child, and gives the signal that ended it, or 0 if it returned. The caller has
// no other threads.
template <class Body> int signal_that_ends(Body body) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        // No core dump; and no search for leaks at the exit, which would start a thread.
        CHECK(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0);
#ifdef M_ARENA_MAX
        // When a thread's own arena shrinks, glibc's `free` opens a file in /proc.
        mallopt(M_ARENA_MAX, 1);
#endif
        body();
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(WIFSIGNALED(status) || WEXITSTATUS(status) == 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}
