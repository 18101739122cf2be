"""A bar on stderr, which a terminal and a notebook both redraw."""

from __future__ import annotations

import sys
import threading
import time

WIDTH = 30
SECONDS_BETWEEN = 0.2


class Progress:
    def __init__(self, total: int, shown: bool) -> None:
        self._total, self._shown, self._done = total, shown and total > 0, 0
        self._start = self._drawn = time.monotonic()
        self._lock = threading.Lock()
        self._draw()

    def advance(self) -> None:
        with self._lock:
            self._done += 1
            if time.monotonic() - self._drawn > SECONDS_BETWEEN:
                self._draw()

    def close(self) -> None:
        self._draw(end="\n")

    def _draw(self, end: str = "") -> None:
        if not self._shown:
            return
        self._drawn = time.monotonic()
        spent, left = self._drawn - self._start, self._total - self._done
        remaining = f", {spent / self._done * left:.0f} s left" if self._done and left else ""
        bar = ("#" * (WIDTH * self._done // self._total)).ljust(WIDTH)
        print(
            f"\r[{bar}] {self._done} of {self._total}, {spent:.0f} s{remaining:16}",
            end=end,
            file=sys.stderr,
            flush=True,
        )
