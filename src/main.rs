fn main() -> std::process::ExitCode {
    keep_freed_memory();
    survive_file_size_limit();
    felucca::main()
}

/// Makes a write past `ulimit -f` fail like any other, which the cache shrugs off, instead of ending the process.
fn survive_file_size_limit() {
    #[cfg(unix)]
    // SAFETY: it installs no handler, and no other thread exists yet.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

/// Each task frees tables that the next one needs again. By default glibc hands those back to the system at once,
/// and faulting them in anew is slow.
fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets two of the allocator's thresholds, before any other thread exists.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
    }
}
