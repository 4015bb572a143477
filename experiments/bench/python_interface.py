"""The cost of the Python interface: views, cache hits, and each stage beside the same command."""

import resource
import shutil
import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any, NamedTuple

import analogon
import numpy as np
from workspace import Workspace

REPEAT_COUNT = 5
QUESTIONS = "real/questions-words.txt"


class StageCall(NamedTuple):
    inputs: str
    command: str
    call: Callable[[analogon.Store], Any]


STAGE_CALLS = [
    StageCall("wiki8.txt", "count corpus wiki8.txt", lambda store: store.count_corpus("wiki8.txt")),
    StageCall("wiki8.txt", "count pairs wiki8.txt", lambda store: store.count_pairs("wiki8.txt")),
    StageCall("tenth.txt", "count triples tenth.txt", lambda store: store.count_triples("tenth.txt")),
    StageCall("pairs", "pmi matrix pairs", lambda store: store.compute_pmi("pairs")),
    StageCall("tenth.txt", "sgns train tenth.txt --epochs 1", lambda store: store.train_sgns("tenth.txt", epochs=1)),
    StageCall("sgns", "pinv invert sgns", lambda store: store.invert_contexts("sgns")),
    StageCall("sgns", f"eval analogy sgns {QUESTIONS}", lambda store: store.evaluate_analogy("sgns", QUESTIONS)),
    StageCall(
        "pairs triples",
        "paraerr norms pairs triples real/BATS_3.0",
        lambda store: store.measure_error_norms("pairs", "triples", "real/BATS_3.0"),
    ),
    StageCall("sgns", f"reltransform fit sgns {QUESTIONS}", lambda store: store.fit_transform("sgns", QUESTIONS)),
]


def measure_seconds(function: Callable[..., Any], *arguments: Any) -> float:
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def read_anonymous_bytes() -> int:
    """The resident memory of this process that is not backed by a file."""
    with open("/proc/self/statm") as statm:
        resident_pages, shared_pages = map(int, statm.read().split()[1:3])
    return (resident_pages - shared_pages) * resource.getpagesize()


def measure_view(store: analogon.Store) -> str:
    row_count = 250_000
    matrix = np.random.default_rng(1).random((row_count, 1000), np.float32)
    vectors = store.import_vectors(matrix, words=map(str, range(row_count)))
    verification_seconds = measure_seconds(vectors.to_numpy)
    bytes_before = read_anonymous_bytes()
    view_seconds = median(measure_seconds(vectors.to_numpy) for _ in range(21))
    views = [vectors.to_numpy() for _ in range(10)]
    allocated_bytes = (read_anonymous_bytes() - bytes_before) / len(views)
    assert np.array_equal(views[0], matrix)
    return (
        f"A view of a generated 1 GB matrix: {verification_seconds:.2f} s to verify, "
        f"then {1000 * view_seconds:.2f} ms and {allocated_bytes / 1000:.0f} kB each."
    )


def measure_python_interface(workspace: Workspace) -> Iterator[str]:
    """Yields the lines of a Markdown table. The working directory must be the workspace's."""
    store = analogon.Store("store", quiet=True)
    yield "| Stage | Command, s | Python, s | Ratio | Python's cache hit, ms |\n|---|--:|--:|--:|--:|"
    for inputs, command, call in STAGE_CALLS:
        workspace.build_inputs(inputs)
        command_times, python_times = [], []
        for _ in range(REPEAT_COUNT):
            command_times.append(workspace.run_uncached(f"analogon {command}", ":").seconds)
            shutil.rmtree("store/actions")
            workspace.run_script("analogon ls; sync")
            python_times.append(measure_seconds(call, store))
        command_seconds, python_seconds = median(command_times), median(python_times)
        hit_seconds = median(measure_seconds(call, store) for _ in range(51))
        yield (
            f"| {' '.join(command.split()[:2])} | {command_seconds:.2f} | {python_seconds:.2f} "
            f"| {python_seconds / command_seconds:.2f} | {1000 * hit_seconds:.1f} |"
        )
    yield f"\n{measure_view(store)}"
