"""Compares Analogon with gensim, numpy and scipy, in a directory that contains the small example and its artifacts."""

import csv
import io
import subprocess

import numpy as np
import pandas as pd
import safetensors.numpy
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
import scipy.stats
from gensim.models import KeyedVectors


def run_analogon(*arguments):
    return subprocess.run(["analogon", *arguments], check=True, capture_output=True, text=True).stdout


def query_table(*arguments):
    return list(csv.DictReader(io.StringIO(run_analogon(*arguments, "--format=tsv")), delimiter="\t"))


def export_to_file(artifact, file, *flags):
    run_analogon("export", artifact, file, *flags)
    return file


def test_exports_load_to_the_same_values():
    for flags in ([], ["--context"]):
        rows = np.load(export_to_file("vectors", "v.npy", *flags))
        words = np.loadtxt("v.npy.vocab", dtype=str).tolist()
        assert (
            safetensors.numpy.load_file(export_to_file("vectors", "v.safetensors", *flags))["vectors"] == rows
        ).all()
        for file in ("v.bin", "v.txt"):
            loaded = KeyedVectors.load_word2vec_format(export_to_file("vectors", file, *flags), binary=file == "v.bin")
            assert loaded.index_to_key == words and (loaded.vectors == rows).all()
    for name in ("pairs", "triples", "pmi"):
        matrix = scipy.sparse.load_npz(export_to_file(name, "m.npz"))
        matrix_market = scipy.io.mmread(export_to_file(name, "m.mtx")).astype(matrix.dtype)
        assert matrix.nnz > 0 and (matrix_market != matrix).nnz == 0
    assert np.load(export_to_file("transform", "c.npy")).shape == (16, 16)


def test_singular_values_equal_scipy():
    expected = scipy.sparse.linalg.svds(scipy.sparse.load_npz(export_to_file("pmi", "m.npz")), 50, rng=1)[1][::-1]
    vectors = np.load(export_to_file(run_analogon("pmi", "svd", "pmi", "--dim=50", "--power=1").strip(), "u.npy"))
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), expected, rtol=0.01)


def test_scores_equal_gensim_for_mixed_case_vectors():
    svd_hash = run_analogon("pmi", "svd", "pmi", "--dim=60").strip()
    lower_case = KeyedVectors.load_word2vec_format(export_to_file(svd_hash, "s.txt"))
    mixed_case = KeyedVectors(60)
    rng = np.random.default_rng(1)
    forms = lower_case.index_to_key + [word.title() for word in lower_case.index_to_key]
    rows = np.vstack([lower_case.vectors, lower_case.vectors + rng.normal(0, 0.3, lower_case.vectors.shape)])
    order = rng.permutation(len(forms))
    mixed_case.add_vectors([forms[index] for index in order], rows[order])
    mixed_case.save_word2vec_format("mixed.bin", binary=True)
    for flags, ignores_case, limit in (
        ([], True, 300000),
        (["--keep-case"], False, 300000),
        (["--limit=1000"], True, 1000),
    ):
        settings = {"restrict_vocab": limit, "case_insensitive": ignores_case}
        expected = mixed_case.evaluate_word_analogies("questions.txt", **settings)[1][-1]
        actual = query_table("eval", "analogy", "mixed.bin", "questions.txt", *flags)[-1]
        assert int(actual["answerable"]) == len(expected["correct"]) + len(expected["incorrect"])
        assert int(actual["correct"]) == len(expected["correct"]) > 0
        pearson, spearman, _ = mixed_case.evaluate_word_pairs("similarity.tsv", **settings)
        [actual] = query_table("eval", "similarity", "mixed.bin", "similarity.tsv", *flags)
        np.testing.assert_allclose(
            [float(actual["pearson"]), float(actual["spearman"])], [pearson[0], spearman[0]], 1e-4
        )
    for row in query_table("eval", "analogy", "s.txt", "questions.txt", "--method=3cosmul", "--epsilon=1e-6", "--each"):
        assert row["answer"] == lower_case.most_similar_cosmul([row["a_star"], row["b"]], [row["a"]], topn=1)[0][0]


def test_grid_summary_equals_pandas_and_scipy():
    data = ["CORPUS=corpus.txt", "BATS=relations.txt", "EPOCHS=2", "RUN=peer-grid"]
    grid = ["GRID=DIM=8,16 EPSILON=1e-5,1e-20", "SEEDS=3", "TABLES=coverage offsets norms"]
    subprocess.run(["make", "grid", *grid, *data], check=True)
    results = pd.read_csv("reports/peer-grid/results.csv")
    assert results[["DIM", "SEED", "EPSILON", "value"]].dtypes.tolist() == ["int64", "int64", "float64", "float64"]
    np.testing.assert_allclose(results["EPSILON"].unique(), [1e-5, 1e-20], rtol=1e-12)

    keys = ["DIM", "EPSILON", "step", "metric"]
    expected = results.groupby(keys)["value"].agg(["mean", "sem", "count"])
    summary = pd.read_csv("reports/peer-grid/summary.csv").set_index(keys).sort_index()
    assert summary.index.equals(expected.index)
    assert summary["seed_count"].tolist() == expected["count"].tolist()
    assert set(summary.xs("coverage", level="step")["seed_count"]) == {1}
    assert set(summary.xs("offsets", level="step")["seed_count"]) == {3}
    np.testing.assert_allclose(summary["mean"], expected["mean"], rtol=1e-12)

    has_variance = expected["sem"] > 1e-12 * expected["mean"].abs()
    sampled = expected[has_variance]
    bounds = scipy.stats.t.interval(0.95, sampled["count"] - 1, loc=sampled["mean"], scale=sampled["sem"])
    is_signed = sampled.index.get_level_values("metric").str.contains("linearity|OCS")
    bounds = np.clip(bounds, np.where(is_signed, -1, 0), 1)
    np.testing.assert_allclose(summary.loc[has_variance, ["low", "high"]].T, bounds, rtol=1e-9)
    assert summary.loc[~has_variance, "low"].isna().all() and summary.loc[~has_variance, "note"].notna().all()
