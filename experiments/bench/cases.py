"""What is timed: our command, its peer, and the check value on which the two must agree."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import mean

import numpy as np
from workspace import FIRST_PAPER_FLAGS, Workspace

QUESTIONS = "real/questions-words.txt"
PARAPHRASE_INPUTS = "pairs triples real/BATS_3.0"
SUBSPACE_INPUTS = f"real/googlenews-44k.bin.gz {QUESTIONS}"
PARAPHRASE_FILES = "CORPUS=wiki8.txt BATS=real/BATS_3.0"
DATA_VARIABLES = f"{PARAPHRASE_FILES} VECTORS=real/googlenews-44k.bin.gz QUESTIONS={QUESTIONS}"


@dataclass(frozen=True)
class Case:
    name: str
    # Names of the inputs to build first.
    inputs: str
    # Arguments of analogon, or a shell script after the prefix "sh ". A result is saved as `ours`.
    command: str
    # Arguments of peers.py.
    peer: str = ""
    read_check_value: Callable[[Workspace], float] | None = None
    tolerance: float = 1e-4
    # Its results are cached before timing starts.
    setup_script: str = ":"
    target_ratio: float = 1
    # If not 0, the case is also timed on one thread.
    max_threads: int = 0
    # For training, the file to which the peer writes its vectors.
    peer_vectors: str = ""

    @property
    def script(self) -> str:
        return self.command.removeprefix("sh ") if self.command.startswith("sh ") else f"analogon {self.command}"


def create_metadata_reader(field: str) -> Callable[[Workspace], float]:
    return lambda workspace: float(workspace.read_metadata("ours")[field])


def create_training_case(name: str, corpus: str, flags: str = "", epochs: int = 1) -> Case:
    flags = f"--epochs {epochs} {flags}"
    return Case(
        f"training, {name}",
        corpus,
        f"sgns train {corpus} {flags} --save ours",
        f"train_gensim {corpus} {flags}",
        create_metadata_reader("words"),
        setup_script=f"analogon count corpus {corpus}",
    )


def create_pairs_case(name: str, corpus: str, window: int = 5) -> Case:
    return Case(
        f"vocabulary and pairs{name}",
        corpus,
        f"count pairs {corpus} --window {window} --save ours",
        f"count_pairs {corpus} {window}",
        create_metadata_reader("cells"),
        tolerance=0,
    )


def create_triples_case(name: str, corpus: str, window: int = 5, top: int = 10000) -> Case:
    return Case(
        f"triples{name}",
        corpus,
        f"count triples {corpus} --window {window} --top {top} --save ours",
        f"count_triples {corpus} {window} {top}",
        create_metadata_reader("cells"),
        tolerance=0,
        setup_script=f"analogon count corpus {corpus}",
    )


def create_import_case(file: str, inputs: str = "sgns", peer_file: str = "") -> Case:
    return Case(
        f"reading {file}",
        inputs,
        f"import vectors {file} --save ours",
        f"read_vectors {peer_file or file}",
        create_metadata_reader("words"),
    )


def create_avx2_case(case: Case) -> Case:
    command = f"sh export ANALOGON_SIMD=avx2; {case.script}"
    return replace(case, name=f"{case.name}, AVX2", command=command, target_ratio=1, max_threads=0)


def read_projected_norm(workspace: Workspace) -> float:
    workspace.run_script("analogon export ours ours.npy")
    return float(np.linalg.norm(np.load(workspace.directory / "ours.npy").astype(float)))


UNLIMITED_THREADS = 1000
STANDARD_TRAINING = replace(
    create_training_case("standard", "lines.txt", epochs=5), target_ratio=10, max_threads=8, peer_vectors="peer.bin"
)
PER_PAIR_TRAINING = replace(
    create_training_case(
        "first paper, negatives per pair", "lines.txt", f"{FIRST_PAPER_FLAGS} --negative-sharing none", 3
    ),
    target_ratio=2.5,
    max_threads=8,
    peer_vectors="peer.bin",
)
PAIRS = replace(create_pairs_case("", "wiki8.txt"), target_ratio=6, max_threads=UNLIMITED_THREADS)
TRIPLES = replace(create_triples_case("", "wiki8.txt"), target_ratio=4, max_threads=UNLIMITED_THREADS)
PMI = Case(
    "PMI",
    "pairs",
    "pmi matrix pairs --save ours",
    "compute_pmi pairs.npz",
    create_metadata_reader("cells"),
    target_ratio=2,
    max_threads=UNLIMITED_THREADS,
)
PROJECTION = Case(
    "pseudo-inverse and projection",
    "paper pmi",
    "sh analogon pinv project $(analogon pinv invert paper) pmi --save ours",
    "project_pmi context.npy pmi.npz",
    read_projected_norm,
    target_ratio=5,
    max_threads=UNLIMITED_THREADS,
)
NORMS = Case(
    "norms",
    "study",
    f"paraerr norms {PARAPHRASE_INPUTS}",
    "compute_norms",
    lambda workspace: workspace.read_column(f"paraerr norms {PARAPHRASE_INPUTS}", "total_mean")[-1],
    target_ratio=20,
)
RANKS = Case(
    "ranks",
    "study",
    f"paraerr ranks {PARAPHRASE_INPUTS}",
    "compute_ranks 27",
    lambda workspace: mean(workspace.read_column(f"paraerr ranks {PARAPHRASE_INPUTS} --each", "rank")[::27]),
    target_ratio=20,
    max_threads=UNLIMITED_THREADS,
)
GOOGLE_ANALOGIES = Case(
    "Google analogies",
    "sgns",
    f"eval analogy sgns {QUESTIONS}",
    f"evaluate_analogy sgns.bin {QUESTIONS}",
    lambda workspace: workspace.read_column(f"eval analogy sgns {QUESTIONS}", "accuracy")[-1],
    1e-3,
    target_ratio=100,
    max_threads=UNLIMITED_THREADS,
)
SWEEP_COMMAND = (
    f"reltransform sweep 150k.bin {QUESTIONS} --relation city-in-state --holdout 4,6,8,10,12,14,16 --repeats 20"
)
COLD_MAKE = Case(
    "cold make paraphrase", "wiki8.txt", f"sh analogon init .; make paraphrase {PARAPHRASE_FILES}", target_ratio=5
)
# The same study in Python: each peer, and the multiple of its time.
COLD_MAKE_PEERS = {PER_PAIR_TRAINING: 5, PAIRS: 1, TRIPLES: 1, PMI: 1, PROJECTION: 1, NORMS: 2, RANKS: 1}
ONE_EPOCH_MAKE_PAPER = f"make paper {DATA_VARIABLES} EPOCHS=1 RUN=paper"

MAIN_CASES = [
    STANDARD_TRAINING,
    replace(
        create_training_case("a tenth, against fastText", "tenth.txt"),
        peer="train_fasttext tenth.txt",
        peer_vectors="peer.vec",
        target_ratio=2,
    ),
    PER_PAIR_TRAINING,
    replace(
        PER_PAIR_TRAINING,
        name="training, first paper, shared negatives",
        command=PER_PAIR_TRAINING.command.replace("none", "window"),
        target_ratio=4.5,
        max_threads=0,
    ),
    PAIRS,
    TRIPLES,
    PMI,
    PROJECTION,
    NORMS,
    RANKS,
    GOOGLE_ANALOGIES,
    Case(
        "SVD",
        "pmi",
        "pmi svd pmi --dim 300 --save ours",
        "compute_svd pmi.npz 300",
        lambda workspace: float(workspace.read_metadata("ours")["singular_values"][-1]),
        0.01,
        target_ratio=3,
        max_threads=UNLIMITED_THREADS,
    ),
    Case(
        "Table 2, 20 repeats",
        "150k.bin",
        SWEEP_COMMAND,
        f"sweep_transforms 150k.bin {QUESTIONS}  20 2",
        lambda workspace: mean(workspace.read_column(SWEEP_COMMAND, "after")),
        0.15,
        "analogon import vectors 150k.bin --limit 150000",
        target_ratio=5,
        max_threads=UNLIMITED_THREADS,
    ),
    replace(create_import_case("sgns.txt"), target_ratio=10),
    *map(create_avx2_case, (STANDARD_TRAINING, PER_PAIR_TRAINING, TRIPLES, PROJECTION, RANKS, GOOGLE_ANALOGIES)),
    COLD_MAKE,
    Case(
        "warm make paper",
        "wiki8.txt",
        f"sh {ONE_EPOCH_MAKE_PAPER}",
        setup_script=f"analogon init .; {ONE_EPOCH_MAKE_PAPER}",
    ),
    Case(
        "report",
        "wiki8.txt",
        "report paper --out report",
        setup_script=f"analogon init .; analogon why paper/rivals || {ONE_EPOCH_MAKE_PAPER}",
    ),
]

WIDTH_CASES = [
    *(
        create_training_case(flags, "tenth.txt", flags)
        for flags in ("--dim 50", "--dim 100", "--dim 768", "--negatives 15")
    ),
    *(create_training_case(f"--window {window}", "tenth.txt", f"--window {window}") for window in (2, 10)),
    *(
        create_case(f", --window {window}", "tenth.txt", window)
        for create_case in (create_pairs_case, create_triples_case)
        for window in (2, 10)
    ),
    create_triples_case(", --top 30000", "wiki8.txt", top=30000),
    *(
        case
        for name, corpus in (
            ("five-word lines", "short.txt"),
            ("100kB", "100kB.txt"),
            ("a million words", "million.txt"),
        )
        for case in (
            create_pairs_case(f", {name}", corpus),
            create_triples_case(f", {name}", corpus),
            create_training_case(name, corpus, "--dim 100"),
        )
    ),
    create_import_case("sgns.bin"),
    create_import_case("sgns.bin.gz", "sgns.bin.gz"),
    *(create_import_case(file, peer_file="sgns.bin") for file in ("sgns.npy", "sgns.safetensors")),
    *(
        Case(f"writing {file}", "sgns", f"export sgns {file}", f"write_vectors sgns.bin peer-{file}")
        for file in ("out.bin", "out.txt")
    ),
    Case(
        "similarity",
        "sgns",
        "eval similarity sgns real/simlex999.txt",
        "evaluate_similarity sgns.bin real/simlex999.txt",
    ),
    *(
        Case(" ".join(word for word in command.split() if "/" not in word), inputs, command)
        for inputs, command in (
            *(("sgns", f"eval analogy sgns real/BATS_3.0 --method {name}") for name in ("3cosadd", "3cosmul", "lrcos")),
            ("sgns", "eval analogy sgns real/BATS_3.0 --each"),
            ("pmi", f"eval analogy pmi {QUESTIONS}"),
            ("sgns", "eval offsets sgns real/BATS_3.0"),
            ("sgns", "eval neighbours sgns king-man+woman"),
            ("pairs", "paraerr coverage pairs real/BATS_3.0"),
            ("pairs triples paper", f"paraerr residual {PARAPHRASE_INPUTS} --vectors paper"),
            ("pairs triples paper", f"paraerr controls {PARAPHRASE_INPUTS} --vectors paper"),
            ("triples", "paraerr explain triples man king woman queen"),
            *(
                ("", f"reltransform {command} {SUBSPACE_INPUTS}")
                for command in ("baseline", "fit", "rosette", "controls")
            ),
            ("pmi", "export pmi out.npz"),
            ("pmi", "export pmi out.mtx"),
        )
    ),
]
