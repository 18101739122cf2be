"""Long calls run on threads of their own, so that the main one is free to notice Ctrl-C."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from . import _core
from ._errors import ArgumentError

Item = TypeVar("Item")
Value = TypeVar("Value")


def thread_count(threads: int | None) -> int:
    if threads is not None and threads < 1:
        raise ArgumentError(f"threads must be 1 or more, but is {threads}")
    return threads or _core.Allowance().threads


def run_each(
    work: Callable[[Item, _core.Allowance], Value], items: Iterable[Item], threads: int | None, jobs: int = 1
) -> list[Value]:
    """`jobs` items at a time share the threads. Any exception, Ctrl-C included, stops them all before it is raised."""
    allowance = _core.Allowance()
    allowance.threads = max(thread_count(threads) // jobs, 1)
    pool = ThreadPoolExecutor(jobs)
    try:
        return list(pool.map(lambda item: work(item, allowance), items))
    finally:
        allowance.stop()
        pool.shutdown(cancel_futures=True)


def run(work: Callable[[_core.Allowance], Value], threads: int | None = None) -> Value:
    return run_each(lambda _, allowance: work(allowance), [None], threads)[0]
