"""Returning freed memory to the system."""

import ctypes
import platform


def release_freed_memory() -> None:
    """glibc keeps what a thread freed for that thread's arena, and each request has a thread of its own.

    So large reports in turn would take the sum of their peaks.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
