//! Keeping the allocator's own reservations small.

/// glibc gives threads up to eight arenas for each core. Each reserves 64 MiB of address space, and
/// keeps freed memory from the others. This must be called before any thread is started.
pub(crate) fn limit_arenas() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if std::env::var_os("MALLOC_ARENA_MAX").is_none() {
        const ARENAS: libc::c_int = 4;
        // SAFETY: it takes no pointers, and no other thread is allocating yet.
        #[allow(unsafe_code, reason = "std has no way to tune the system's allocator")]
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, ARENAS);
        }
    }
}
