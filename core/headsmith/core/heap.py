"""Setting up the C heap for a process that allocates and frees images on many threads."""

import ctypes
import platform

# From glibc's malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
LARGEST_REUSED_BYTES = 32 * 2**20
"""The most that every glibc accepts."""
SPARE_BYTES = 256 * 2**20


def tune_heap() -> None:
    """Have all threads share one heap, which keeps its pages between heads. Call it before any thread starts.

    As it comes, glibc gives threads heaps of their own, and the holes that images leave in each add up like a leak.
    It also hands freed pages back, and each costs a fault when the next head needs it.
    """
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(M_ARENA_MAX, 1)
        set_option(M_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
        set_option(M_TRIM_THRESHOLD, SPARE_BYTES)
