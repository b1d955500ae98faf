"""Setting up the processes that are Rigline's own: the command, and the workers that it starts."""

import gc
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor


def usable_cores() -> int:
    """The number of cores on which this process may run."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def collect_garbage_seldom() -> None:
    """Make the garbage collector run less often.

    At Python's default threshold of 700 it takes an eighth of the time spent importing, and delays live
    trials.
    """
    gc.set_threshold(50_000)


def worker_pool(count: int) -> ProcessPoolExecutor:
    """A pool of processes that leave Ctrl-C to this one, and end when it does, even if it is killed."""
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)


def _start_worker() -> None:
    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
