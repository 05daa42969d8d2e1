"""Threads. All parallel work goes through here, so that it never exceeds the allocation."""

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import joblib
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

from anchorscreen.machine import usable_cpus

Item = TypeVar("Item")
Result = TypeVar("Result")
_thread = threading.local()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def worker_count(n_jobs: int | None) -> int:
    """Workers for joblib's `n_jobs` convention, and at most the CPUs this process may use."""
    return min(joblib.effective_n_jobs(n_jobs or 1), usable_cpus())


def serial_blas() -> AbstractContextManager[object]:
    """One BLAS thread a worker: no N×N threads, and rounding that does not depend on cores."""
    return _controller().limit(limits=1, user_api="blas")


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> list[Result]:
    """`function` of each item, in order. After an error, no thread is still at work.

    Called from one of its own threads, it starts no more of them.
    """
    items = list(items)
    if min(workers, len(items)) <= 1 or getattr(_thread, "is_worker", False):
        return [function(item) for item in items]
    errors: list[BaseException] = []
    ended = threading.Semaphore(0)

    def attempt(item: Item) -> Any:
        _thread.is_worker = True
        try:
            return None if errors else function(item)
        except BaseException as error:  # joblib would raise it at once, with the others running
            errors.append(error)
        finally:
            ended.release()

    # Threads, whatever backend the caller has set: they share the Gram, and kernels free the GIL.
    parallel = joblib.Parallel(workers, "threading", return_as="generator", pre_dispatch="all")
    pending = parallel(map(joblib.delayed(attempt), items))
    try:  # asked for a result too soon, joblib sleeps for longer than much of this work takes
        for _ in items:
            ended.acquire()
    except BaseException as interrupt:
        errors.append(interrupt)
    results = list(pending)
    if errors:
        raise errors[0]
    return results
