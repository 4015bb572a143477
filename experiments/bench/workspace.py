"""A directory in which commands are timed, and their inputs, which are built on demand."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gensim.models import KeyedVectors

FIRST_PAPER_FLAGS = "--dim 500 --negatives 1 --noise-exponent 1 --subsample 0"


class InputRule(NamedTuple):
    prerequisites: str
    script: str


INPUT_RULES = {
    "wiki8.txt": InputRule("", "analogon export $(analogon count corpus real/wiki8.xz --chunk 10000) wiki8.txt"),
    "lines.txt": InputRule("", "analogon export $(analogon count corpus real/wiki8.xz --chunk 1000) lines.txt"),
    "tenth.txt": InputRule("lines.txt", "head -n 1700 lines.txt > tenth.txt"),
    "100kB.txt": InputRule("lines.txt", "head -n 17 lines.txt > 100kB.txt"),
    "short.txt": InputRule("tenth.txt", "analogon export $(analogon count corpus tenth.txt --chunk 5) short.txt"),
    "pairs": InputRule("wiki8.txt", "analogon count pairs wiki8.txt --save pairs; analogon export pairs pairs.npz"),
    "triples": InputRule("wiki8.txt", "analogon count triples wiki8.txt --save triples"),
    "study": InputRule(
        "pairs triples",
        "analogon export triples triples.npz;"
        "analogon paraerr norms pairs triples real/BATS_3.0 --each --format tsv > analogies.tsv",
    ),
    "pmi": InputRule("pairs", "analogon pmi matrix pairs --save pmi; analogon export pmi pmi.npz"),
    "paper": InputRule(
        "lines.txt",
        f"analogon sgns train lines.txt --epochs 1 {FIRST_PAPER_FLAGS} --save paper;"
        "analogon export paper context.npy --context",
    ),
    "sgns": InputRule(
        "lines.txt",
        "analogon sgns train lines.txt --epochs 1 --save sgns;"
        "for file in sgns.bin sgns.txt sgns.npy sgns.safetensors; do analogon export sgns $file; done",
    ),
    "sgns.bin.gz": InputRule("sgns", "gzip -1 < sgns.bin > sgns.bin.gz"),
}


@dataclass
class Measurement:
    seconds: float
    peak_megabytes: float
    stdout: str = ""


@dataclass
class Workspace:
    binary: Path
    directory: Path
    built_inputs: set[str] = field(default_factory=set)
    # The time that an empty script takes, which is subtracted from every measurement.
    overhead_seconds: float = 0

    def __post_init__(self) -> None:
        self.overhead_seconds = min(self.run_script(":").seconds for _ in range(10))

    def run_script(self, script: str, thread_count: int = 0) -> Measurement:
        """A `thread_count` of 0 means one thread per core."""
        environment = os.environ | {
            "PATH": f"{self.binary.parent}{os.pathsep}{os.environ['PATH']}",
            "ANALOGON_STORE": "store",
            "RAYON_NUM_THREADS": str(thread_count),
            "MAKEFLAGS": "",
        }
        # A child's peak memory is only visible from a parent that is smaller than it.
        command = ["time", "--format=%M", "--output=peak", "sh", "-ec", script]
        start_time = time.perf_counter()
        process = subprocess.run(
            command, cwd=self.directory, env=environment, capture_output=True, text=True, check=False
        )
        seconds = time.perf_counter() - start_time - self.overhead_seconds
        if process.returncode:
            sys.exit(f"{script}\n{process.stderr}")
        peak_kibibytes = int((self.directory / "peak").read_text())
        return Measurement(seconds, peak_kibibytes * 1024 / 1e6, process.stdout)

    def run_uncached(self, script: str, setup_script: str, thread_count: int = 0) -> Measurement:
        """Runs `script` with nothing cached but the results of `setup_script`."""
        shutil.rmtree(self.directory / "store/actions", ignore_errors=True)
        self.run_script(f"{setup_script}\nsync")
        return self.run_script(script, thread_count)

    def run_concurrent_copies(self, script: str, setup_script: str, copy_count: int) -> Measurement:
        """Like `run_uncached`, for copies of `script` that each have one thread and a separate store."""
        start_copy = f'(export ANALOGON_SHARED_STORE=store ANALOGON_STORE=copies/$n; {script}) & pids="$pids $!"'
        run_copies = f"for n in $(seq {copy_count}); do {start_copy}; done; for pid in $pids; do wait $pid; done"
        # As in a single run, each copy already knows the hashes of its input files.
        create_store = "mkdir -p copies/$n; cp -R store/format store/files copies/$n"
        create_stores = f"for n in $(seq {copy_count}); do {create_store}; done"
        measurement = self.run_uncached(run_copies, f"{setup_script}\n{create_stores}", 1)
        shutil.rmtree(self.directory / "copies")
        return measurement

    def run_peer(self, arguments: str) -> tuple[Measurement, float]:
        """Returns the measurement that peers.py reports, and its check value."""
        os.sync()
        peers_path = Path(__file__).resolve().with_name("peers.py")
        measurement = self.run_script(f"'{sys.executable}' '{peers_path}' {arguments}")
        measurement.seconds, check_value = json.loads(measurement.stdout)
        return measurement, check_value

    def read_metadata(self, artifact: str) -> Any:
        return json.loads(self.run_script(f"analogon show {artifact} --format json").stdout)["meta"]

    def read_column(self, arguments: str, column: str) -> list[float]:
        tsv = self.run_script(f"analogon {arguments} --format tsv").stdout
        return [float(row[column]) for row in csv.DictReader(io.StringIO(tsv), delimiter="\t") if row[column]]

    def build_inputs(self, names: str) -> None:
        for name in names.split():
            if name in self.built_inputs:
                continue
            self.built_inputs.add(name)
            if name == "million.txt":
                self.write_million_word_corpus()
            elif name == "150k.bin":
                self.write_padded_vectors()
            else:
                self.build_inputs(INPUT_RULES[name].prerequisites)
                self.run_script(INPUT_RULES[name].script)

    def write_million_word_corpus(self) -> None:
        """A generated corpus in which a million words occur five times or more."""
        rng = np.random.default_rng(1)
        tokens = np.r_[np.arange(5_000_000) // 5, (1e6 ** rng.random(3_000_000)).astype(int)]
        np.savetxt(self.directory / "million.txt", rng.permutation(tokens).reshape(-1, 1000), "w%d")

    def write_padded_vectors(self) -> None:
        """The GoogleNews sample, followed by generated vectors up to 150,000."""
        sample = KeyedVectors.load_word2vec_format(str(self.directory / "real/googlenews-44k.bin.gz"), binary=True)
        generated = np.random.default_rng(1).normal(0, 300**-0.5, (150_000 - len(sample), 300))
        words = sample.index_to_key + [f"generated_{index}" for index in range(len(generated))]
        padded = KeyedVectors(300)
        padded.add_vectors(words, np.vstack([sample.vectors, generated]))
        padded.save_word2vec_format(str(self.directory / "150k.bin"), binary=True)
