"""Times each stage and its peer alternately on the same cores, and prints Markdown tables."""

import argparse
import contextlib
import math
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import NamedTuple

from cases import COLD_MAKE, COLD_MAKE_PEERS, MAIN_CASES, QUESTIONS, WIDTH_CASES, Case
from python_interface import measure_python_interface
from workspace import Measurement, Workspace

# A peer that takes longer than this runs once, and its result is reused by every case that has it.
SLOW_PEER_SECONDS = 8


class ScalingSample(NamedTuple):
    all_threads_seconds: float
    one_thread_seconds: float
    # With a one-thread copy on each core at once.
    concurrent_copies_seconds: float


@dataclass
class PeerResult:
    measurements: list[Measurement] = field(default_factory=list)
    check_value: float = 0
    accuracy: str = ""
    is_slow: bool = False


def choose_repeat_count(seconds: float) -> int:
    if seconds < 2:
        return 7
    return 3 if seconds < 12 else 1


def format_seconds(measurement: Measurement) -> str:
    return f"{measurement.seconds:.{3 if measurement.seconds < 0.1 else 2}f}"


def summarize_measurements(measurements: list[Measurement]) -> Measurement:
    """The median time and the largest peak memory."""
    return Measurement(
        median(measurement.seconds for measurement in measurements),
        max(measurement.peak_megabytes for measurement in measurements),
    )


def format_scaling_row(case: Case, core_count: int, samples: list[ScalingSample]) -> str:
    speedup = median(sample.one_thread_seconds / sample.all_threads_seconds for sample in samples)
    # Copies share no work, so their loss is due to the machine: its caches, memory, disk and host.
    copies_speedup = median(
        core_count * sample.one_thread_seconds / sample.concurrent_copies_seconds for sample in samples
    )
    serial_fraction = min(max((core_count / speedup - 1) / (core_count - 1), 0), 1)
    predictions = " | ".join(
        f"{1 / (serial_fraction + (1 - serial_fraction) / min(count, case.max_threads)):.1f}×" for count in (8, 32)
    )
    return f"| {case.name} | {speedup:.2f}× | {copies_speedup:.2f}× | {serial_fraction:.0%} | {predictions} |"


class BenchmarkRunner:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.core_count = int(workspace.run_script("nproc").stdout)
        self.peer_results: dict[str, PeerResult] = {}
        self.scaling_rows: list[str] = []

    def measure_accuracy(self, vectors: str) -> str:
        return f"{self.workspace.read_column(f'eval analogy {vectors} {QUESTIONS}', 'accuracy')[-1]:.3f}"

    def run_peer(self, case: Case) -> None:
        result = self.peer_results.setdefault(case.peer, PeerResult())
        if result.is_slow:
            return
        start_time = time.perf_counter()
        measurement, result.check_value = self.workspace.run_peer(case.peer)
        result.is_slow = time.perf_counter() - start_time > SLOW_PEER_SECONDS
        result.measurements.append(measurement)
        result.accuracy = case.peer_vectors and self.measure_accuracy(case.peer_vectors)

    def measure_case(self, case: Case) -> Measurement:
        """Alternates our command and its peer."""
        workspace = self.workspace
        workspace.build_inputs(case.inputs)
        measurements: list[Measurement] = []
        scaling_samples: list[ScalingSample] = []
        repeat_count = 1
        while len(measurements) < repeat_count:
            measurements.append(workspace.run_uncached(case.script, case.setup_script))
            if "make" not in case.setup_script:
                repeat_count = choose_repeat_count(measurements[0].seconds)
            if case.max_threads and self.core_count > 1:
                one_thread = workspace.run_uncached(case.script, case.setup_script, 1)
                copies = workspace.run_concurrent_copies(case.script, case.setup_script, self.core_count)
                scaling_samples.append(ScalingSample(measurements[-1].seconds, one_thread.seconds, copies.seconds))
            if case.peer:
                self.run_peer(case)
        if scaling_samples:
            self.scaling_rows.append(format_scaling_row(case, self.core_count, scaling_samples))
        return summarize_measurements(measurements)

    def summarize_peer(self, case: Case) -> Measurement | None:
        if case.peer:
            return summarize_measurements(self.peer_results[case.peer].measurements)
        if case is not COLD_MAKE or any(part.peer not in self.peer_results for part in COLD_MAKE_PEERS):
            return None
        total = Measurement(0, 0)
        for part, multiplier in COLD_MAKE_PEERS.items():
            measurement = summarize_measurements(self.peer_results[part.peer].measurements)
            total.seconds += multiplier * measurement.seconds
            total.peak_megabytes = max(total.peak_megabytes, measurement.peak_megabytes)
        return total

    def check_agreement(self, case: Case) -> None:
        if case.read_check_value:
            actual = case.read_check_value(self.workspace)
            expected = self.peer_results[case.peer].check_value
            if not math.isclose(actual, expected, rel_tol=case.tolerance):
                sys.exit(f"{case.name}: our check value is {actual}, and the peer's is {expected}")

    def run_case(self, case: Case) -> str:
        """Returns the case's row of the results table."""
        ours = self.measure_case(case)
        peer = self.summarize_peer(case)
        if peer is None:
            return f"| {case.name} | {format_seconds(ours)} | | | | {ours.peak_megabytes:.0f} | | |"
        self.check_agreement(case)
        accuracies = case.peer_vectors and f"{self.measure_accuracy('ours')} / {self.peer_results[case.peer].accuracy}"
        return (
            f"| {case.name} | {format_seconds(ours)} | {format_seconds(peer)} | {peer.seconds / ours.seconds:.1f}× "
            f"| {case.target_ratio:g}× | {ours.peak_megabytes:.0f} | {peer.peak_megabytes:.0f} | {accuracies} |"
        )


def print_case_tables(workspace: Workspace, cases: list[Case]) -> None:
    runner = BenchmarkRunner(workspace)
    print("| Work | Our s | Peer's s | Ratio | Target | Our MB | Peer's MB | Google, ours / peer's |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    try:
        for case in cases:
            print(runner.run_case(case), flush=True)
    finally:
        if runner.scaling_rows:
            predictions = "8 cores, predicted | 32 cores, predicted"
            print(f"\n| Work | {runner.core_count} threads | Separate runs | Serial | {predictions} |")
            print("|---|--:|--:|--:|--:|--:|", *runner.scaling_rows, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("filters", nargs="*", help="main, width, python, or words in the names of cases")
    arguments = parser.parse_args()
    cases = [
        case
        for group, group_cases in (("main", MAIN_CASES), ("width", WIDTH_CASES))
        for case in group_cases
        if not arguments.filters or any(word == group or word in case.name for word in arguments.filters)
    ]
    includes_python = not arguments.filters or "python" in arguments.filters
    if not cases and not includes_python:
        sys.exit(f"no case matches {arguments.filters}")
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "real").symlink_to(arguments.data.resolve(strict=True))
        workspace = Workspace(arguments.tool.resolve(), Path(directory))
        if cases:
            print_case_tables(workspace, cases)
        if includes_python:
            with contextlib.chdir(directory):
                print("", *measure_python_interface(workspace), sep="\n")


if __name__ == "__main__":
    main()
