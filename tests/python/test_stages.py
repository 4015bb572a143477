"""The stage methods, beside the native binary and make."""

import inspect
import os
import subprocess
import sys
from pathlib import Path

import analogon
import numpy as np
import pytest

BINARY = os.environ["ANALOGON_BINARY"]


def run_both_studies(store):
    """The result of each step of `make paper`, by its name there."""
    corpus = store.count_corpus("corpus.txt", chunk=10_000)
    pairs, triples = store.count_pairs(corpus), store.count_triples(corpus)
    pmi = store.compute_pmi(pairs)
    vectors = store.train_sgns(
        corpus, dim=16, epochs=2, negatives=1, noise_exponent=1, subsample=0, negative_sharing="none"
    )
    pinv = store.invert_contexts(vectors)
    projected = store.project_pmi(pinv, pmi)
    paraphrase_inputs = pairs, triples, "relations.txt"
    subspace_inputs = vectors, "questions.txt"
    return {
        "corpus": corpus,
        "pairs": pairs,
        "triples": triples,
        "pmi": pmi,
        "vectors": vectors,
        "pinv": pinv,
        "projected": projected,
        "linearity": store.evaluate_linearity(vectors, projected),
        "linearity-each": store.evaluate_linearity(vectors, projected, each=True),
        "linearity-word": store.evaluate_linearity(vectors, projected, word=""),
        "analogy": store.evaluate_analogy(vectors, "relations.txt"),
        "google": store.evaluate_analogy(vectors, "questions.txt"),
        "offsets": store.evaluate_offsets(vectors, "relations.txt"),
        "wordsim": store.evaluate_similarity(vectors, "similarity.tsv"),
        "coverage": store.measure_coverage(pairs, "relations.txt"),
        "norms": store.measure_error_norms(*paraphrase_inputs, vectors=vectors),
        "norms-authors": store.measure_error_norms(*paraphrase_inputs, vectors=vectors, convention="authors"),
        "ranks": store.rank_paraphrases(*paraphrase_inputs, vectors=vectors),
        "ranks-authors": store.rank_paraphrases(*paraphrase_inputs, vectors=vectors, convention="authors"),
        "residual": store.measure_residuals(*paraphrase_inputs, vectors=vectors),
        "controls": store.compute_paraphrase_controls(*paraphrase_inputs, vectors=vectors, rivals=10),
        "baseline": store.score_baseline(*subspace_inputs),
        "fit": store.fit_transform(*subspace_inputs),
        "fit-second": store.fit_transform(*subspace_inputs, penalty=5),
        "sweep": store.sweep_transform(*subspace_inputs, repeats=2, holdout=[4], pins=np.array([10])),
        "rosette": store.project_offsets(*subspace_inputs),
        "rivals": store.compare_maps(*subspace_inputs, repeats=2, witnesses=10),
    }


def test_python_and_the_binary_give_the_same_hashes_and_share_their_keys(store, run_shell):
    expected = {f"run/{step}": artifact.digest for step, artifact in run_both_studies(store).items()}
    make = (
        f"make paper RUN=run ANALOGON='{BINARY}' CORPUS=corpus.txt BATS=relations.txt QUESTIONS=questions.txt "
        "WORDSIM=similarity.tsv VECTORS=trained DIM=16 EPOCHS=2 REPEATS=2 RIVALS=10 SWEEP_HOLDOUT=4 SWEEP_PINS=10 "
        "WITNESSES=10"
    )
    assert ": computed" in run_shell(f"analogon init .; {make} STORE=separate").stderr
    assert analogon.Store("separate").list_names("run/").items() >= expected.items()
    assert ": computed" not in run_shell(make).stderr


def test_each_stage_is_a_method_with_keywords_and_a_docstring(store):
    commands = [
        line[3:]
        for line in subprocess.check_output([BINARY, "parameters"], text=True).splitlines()
        if line.startswith("## ")
    ]
    docstrings = "".join(getattr(store, name).__doc__ or "" for name in dir(store) if callable(getattr(store, name)))
    assert len(commands) > 20
    assert [command for command in commands if f"`analogon {command}`" not in docstrings] == []
    assert inspect.signature(store.train_sgns).parameters["dim"].default == 300


def test_the_stubs_match_the_registry():
    generated = subprocess.check_output([sys.executable, "-m", "analogon._generate_stubs"], text=True)
    installed = Path(analogon.__file__).with_name("_stage_methods.pyi").read_text()
    assert generated == installed, "run `make generated-files`"


@pytest.mark.parametrize("value", [0, -1, 2.5, "many", None, True, float("nan"), [1, 2], object(), 2**80])
def test_a_bad_value_names_its_keyword_and_stores_nothing(store, list_objects, value):
    with pytest.raises(analogon.ParameterError, match=r"^dim=") as caught:
        store.train_sgns("corpus.txt", dim=value)
    assert caught.value.parameter == "dim"
    assert list_objects() == []


def test_each_kind_of_failure_has_its_exception_class(store, corpus, list_objects):
    Path("broken.txt").write_text("2 2\nking 1 2\nqueen 1\n")
    stored = list_objects()
    for call, exception_class, message in [
        (lambda: store.train_sgns(corpus, dimension=5), analogon.ParameterError, "dimension=: unknown keyword"),
        (lambda: store.train_sgns(corpus, save="-x"), analogon.ParameterError, "save="),
        (lambda: store.compute_pmi(3), analogon.ParameterError, "pairs="),
        (lambda: store.compute_pmi(corpus), analogon.InputError, "kind pairs"),
        (lambda: store.get_artifact("nothing"), analogon.InputError, "no such file, name or hash"),
        (lambda: store.import_vectors("broken.txt"), analogon.InputError, "broken.txt:3"),
        (lambda: store.import_vectors("missing.txt"), analogon.FileError, "missing.txt"),
        (lambda: store.count_corpus("corpus.txt", min_count=10**9), analogon.InputError, "min_count="),
        (lambda: store.train_sgns(corpus, dim=16, rate=1e6), analogon.ComputationError, "diverged"),
        (lambda: analogon.Store("."), analogon.StoreError, "store"),
    ]:
        with pytest.raises(exception_class, match=message):
            call()
    assert list_objects() == stored


def test_several_sets_of_vectors_are_labelled_by_a_dict(store, corpus, vectors):
    pmi = store.compute_pmi(store.count_pairs(corpus), save="pmi")
    frame = store.evaluate_analogy({"trained": vectors, "explicit": "pmi"}, "relations.txt").to_pandas()
    expected = store.evaluate_analogy(pmi, "relations.txt").to_dicts()[-1]["correct"]
    assert frame.set_index(["vectors", "relation"]).loc[("explicit", "all"), "correct"] == expected
