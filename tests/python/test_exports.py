"""Artifacts as numpy, scipy, pandas and gensim objects."""

import gc
import tracemalloc
from pathlib import Path

import analogon
import numpy as np
import pandas as pd
import pytest
import scipy.sparse


def test_vectors_are_read_only_views_of_the_exported_values(vectors):
    for context in (False, True):
        vectors.export("v.npy", context=context)
        view = vectors.to_numpy(context=context)
        assert np.array_equal(view, np.load("v.npy"))
        assert np.shares_memory(view, vectors.to_numpy(context=context))
        with pytest.raises(ValueError, match="WRITEABLE"):
            view.flags.writeable = True
    assert vectors.words == Path("v.npy.vocab").read_text().split()


def test_a_view_allocates_nothing(store):
    stored = store.import_vectors(np.ones((2000, 1000), np.float32), words=map(str, range(2000)))
    tracemalloc.start()
    view = stored.to_numpy()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < view.nbytes / 100


def test_a_view_outlives_its_store_and_its_file(store, run_shell):
    with analogon.Store("temporary") as temporary:
        expected = np.arange(12, dtype=np.float32).reshape(3, 4)
        view = temporary.import_vectors(expected, words=["a", "b", "c"]).to_numpy()
    with pytest.raises(analogon.StoreError, match="closed"):
        temporary.get_artifact("a")
    del temporary
    gc.collect()
    run_shell("rm -rf temporary")
    assert np.array_equal(view, expected)


def test_sparse_matrices_equal_their_exports(store, corpus):
    pairs, triples = store.count_pairs(corpus), store.count_triples(corpus)
    pmi = store.compute_pmi(pairs)
    for artifact in (pairs, pmi, triples):
        artifact.export("m.npz")
        matrix = artifact.to_scipy()
        assert matrix.nnz > 0 and (matrix != scipy.sparse.load_npz("m.npz")).nnz == 0
    assert np.array(triples.words)[triples.row_pairs].ravel().tolist() == Path("m.npz.rows").read_text().split()
    first, second = pmi.to_scipy(), pmi.to_scipy()
    assert np.shares_memory(first.data, second.data) and np.shares_memory(first.indices, second.indices)
    assert np.allclose((first @ first.T).toarray(), first.toarray() @ first.toarray().T, atol=0.01)


def test_a_corpus_gives_its_token_ids(corpus):
    tokens = corpus.to_numpy()
    first_document = tokens[: np.argmax(tokens == corpus.DOCUMENT_END)]
    assert [corpus.words[token] for token in first_document] == Path("corpus.txt").read_text().split("\n")[0].split()
    assert corpus.counts[0] == np.count_nonzero(tokens == 0)


def test_a_table_equals_its_csv_export(store, vectors):
    table = store.evaluate_analogy(vectors, "questions.txt", each=True)
    table.export("t.csv")
    pd.testing.assert_frame_equal(table.to_pandas(), pd.read_csv("t.csv"))
    assert "60 of " in table._repr_html_() and table.columns[0] in str(table)


def test_words_stay_text_in_a_notebook(store):
    stored = store.import_vectors(np.eye(2), words=["a", "<b>&"])
    html = store.find_neighbours(stored, "a")._repr_html_()
    assert "&lt;b&gt;&amp;" in html and "<b>" not in html


def test_gensim_finds_the_same_neighbours(store, vectors):
    expected = [row["word"] for row in store.find_neighbours(vectors, "king - man + woman").to_dicts()]
    assert [word for word, _ in vectors.to_gensim().most_similar(["king", "woman"], ["man"])] == expected


def test_a_transform_maps_vectors_as_the_stage_does(store, vectors):
    transform = store.fit_transform(vectors, "questions.txt", relation="past")
    expected = store.apply_transform(vectors, transform).to_numpy()
    np.testing.assert_allclose(vectors.to_numpy() @ transform.to_numpy()[0], expected, atol=1e-5)


def test_error_vectors_have_the_norms_of_table_1(store, corpus):
    pairs, triples = store.count_pairs(corpus), store.count_triples(corpus)
    analogy = store.measure_error_norms(pairs, triples, "relations.txt", each=True).to_dicts()[0]
    errors = store.compute_error_vectors(
        triples, *(analogy[word] for word in ("a", "a_star", "b", "b_star"))
    ).to_pandas()
    assert len(errors) == len(triples.words)
    for term in ("paraphrase", "dependence", "total"):
        assert np.linalg.norm(errors[term]) == pytest.approx(analogy[term], rel=1e-6)
