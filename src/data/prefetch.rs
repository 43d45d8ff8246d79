//! Asking for memory before it is needed, so that several waits for it overlap.

#[inline(always)]
pub fn prefetch<T>(_place: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it only hints at a load, which never faults, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_place.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: it only hints at a load, which never faults.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _place, options(nostack, readonly, preserves_flags));
    }
}
