"""Progress on standard error, which notebooks display as terminals do."""

import sys

BAR_WIDTH = 30


class ProgressPrinter:
    """Receives one call's events from the native module, on the calling thread."""

    def __init__(self) -> None:
        self._bar_length = 0

    def show_progress(self, phase: str, fraction: float) -> None:
        if "ipykernel" in sys.modules or sys.stderr.isatty():
            bar = f"{phase} [{'#' * round(BAR_WIDTH * fraction):<{BAR_WIDTH}}] {fraction:4.0%}"
            print(f"\r{bar:<{self._bar_length}}", end="", file=sys.stderr, flush=True)
            self._bar_length = len(bar)

    def clear_progress(self) -> None:
        if self._bar_length:
            print(f"\r{'':<{self._bar_length}}\r", end="", file=sys.stderr, flush=True)
            self._bar_length = 0

    def show_message(self, message: str) -> None:
        self.clear_progress()
        print(message, file=sys.stderr, flush=True)
