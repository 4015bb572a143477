"""Python objects as artifacts."""

from pathlib import Path

import analogon
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import torch

WORDS = ["a", "é", "new york"]
MATRIX = np.array([[1, 0, 2], [0, 0.5, 0], [-4, 0, 8]], np.float32)


def test_every_layout_gives_the_artifact_of_the_file(store):
    np.save("m.npy", MATRIX)
    Path("m.npy.vocab").write_text("\n".join(WORDS))
    expected = store.import_vectors("m.npy")
    for matrix in [
        MATRIX.astype(np.float16),
        MATRIX.astype(">f8"),
        MATRIX.astype(np.longdouble),
        np.asfortranarray(MATRIX),
        np.repeat(MATRIX[::-1], 2, axis=1)[::-1, ::2],
        MATRIX.tolist(),
        torch.tensor(MATRIX, requires_grad=True),
        torch.tensor(MATRIX.T).to(torch.bfloat16).T,
    ]:
        assert store.import_vectors(matrix, words=WORDS) == expected
    assert store.import_vectors(expected.to_gensim()) == expected


def test_words_that_are_not_utf_8_round_trip(store):
    stored = store.import_vectors(np.eye(2), words=[b"caf\xe9", "b"])
    assert store.import_vectors(stored.to_numpy(), words=stored.words) == stored


def test_an_edited_matrix_records_its_parents_and_later_stages_are_cached(store, vectors, capsys):
    def import_centred():
        matrix = vectors.to_numpy()
        context = vectors.to_numpy(context=True)
        return store.import_vectors(matrix - matrix.mean(0), words=vectors.words, context=context, parents=[vectors])

    edited = import_centred()
    assert [record["action"]["stage"] for record in edited.ancestry][:2] == ["count corpus", "sgns train"]
    assert np.array_equal(edited.to_numpy(context=True), vectors.to_numpy(context=True))
    store.evaluate_analogy(edited, "relations.txt")
    assert "eval analogy: computed" in capsys.readouterr().err
    store.evaluate_analogy(import_centred(), "relations.txt")
    assert "eval analogy: computed" not in capsys.readouterr().err


def test_a_sparse_matrix_round_trips_in_any_format(store, corpus):
    pmi = store.compute_pmi(store.count_pairs(corpus))
    matrix = pmi.to_scipy()
    for converted in (matrix, matrix.tocsc().astype(float), scipy.sparse.coo_matrix(matrix)):
        assert store.import_vectors(converted, words=pmi.words, parents=pmi) == pmi
    duplicated = scipy.sparse.csr_array(([1.0, 2.0, 4.0], [1, 0, 1], [0, 3, 3]), shape=(2, 2))
    assert store.import_vectors(duplicated, words=["a", "b"]).to_scipy().toarray().tolist() == [[2, 5], [0, 0]]


def test_relations_from_a_dict_equal_those_of_the_file(store, vectors):
    from_file = store.import_relations("relations.txt")
    relations = from_file.to_dict()
    assert store.import_relations(relations) == from_file
    by_word = {name: {word: answers[0] for word, answers in pairs} for name, pairs in relations.items()}
    assert store.evaluate_analogy(vectors, by_word) == store.evaluate_analogy(vectors, from_file)


def test_token_lists_give_the_corpus_of_the_file(store):
    with open("corpus.txt") as lines:
        from_tokens = store.count_corpus((line.split() for line in lines), min_count=2, chunk=4)
    assert from_tokens == store.count_corpus("corpus.txt", min_count=2, chunk=4)


def test_a_data_frame_round_trips(store):
    frame = pd.DataFrame({"word": ["a", "7", None], "count": [1, 2, 3], "score": [0.5, np.nan, 2.0]})
    pd.testing.assert_frame_equal(store.import_table(frame).to_pandas(), frame)
    assert store.import_table(frame.set_index("count")).columns == ["count", "word", "score"]
    assert store.import_table(frame.set_axis(["x", "y", "z"])).to_dicts()[0]["index"] == "x"


def with_value(value):
    matrix = MATRIX.astype(float)
    matrix[1, 2] = value
    return matrix


def fail_midway():
    yield ["a"] * 5
    raise KeyError("from the generator")


@pytest.mark.parametrize(
    ("method", "source", "options", "message"),
    [
        ("import_vectors", MATRIX, {}, "words="),
        ("import_vectors", MATRIX, {"words": WORDS[:2]}, "2 words.*3 rows"),
        ("import_vectors", MATRIX, {"words": ["a", "b", "a"]}, '"a".*twice'),
        ("import_vectors", MATRIX, {"words": ["a", "", "c"]}, "words="),
        ("import_vectors", MATRIX, {"words": {"b": 1, "a": 0, "c": 2}}, "in order"),
        ("import_vectors", MATRIX, {"words": set(WORDS)}, "in order"),
        ("import_vectors", MATRIX, {"words": [1, 2, 3]}, "words="),
        ("import_vectors", MATRIX, {"words": WORDS, "context": MATRIX[:, :2]}, "context="),
        ("import_vectors", MATRIX, {"words": WORDS, "context": with_value(np.nan)}, "context=.*NaN"),
        ("import_vectors", MATRIX, {"words": WORDS, "tensor": "x"}, "tensor="),
        ("import_vectors", MATRIX[0], {"words": WORDS}, "shape"),
        ("import_vectors", MATRIX[None], {"words": WORDS}, "shape"),
        ("import_vectors", MATRIX[:, :0], {"words": WORDS}, "columns"),
        ("import_vectors", MATRIX[:0], {"words": []}, "words="),
        ("import_vectors", MATRIX.astype(complex), {"words": WORDS}, "real numbers"),
        ("import_vectors", [[1.0], [1.0, 2.0]], {"words": WORDS[:2]}, "cannot convert"),
        ("import_vectors", with_value(np.nan), {"words": WORDS}, 'row 1 \\("é"\\), column 2 is NaN'),
        ("import_vectors", with_value(1e300), {"words": WORDS}, "row 1.*inf"),
        ("import_vectors", scipy.sparse.csr_array(with_value(np.nan)), {"words": WORDS}, "row 1.*column 2 is NaN"),
        ("import_vectors", scipy.sparse.csr_array(MATRIX[:2]), {"words": WORDS}, "shape"),
        ("import_relations", {"r": [("a", "b", "c")]}, {}, "expected a pair"),
        ("import_relations", {"r": [("a", [])]}, {}, "answer"),
        ("import_relations", {"r": []}, {}, "no pairs"),
        ("import_relations", {"r": [(str(n), "b") for n in range(2001)]}, {}, "2000"),
        ("import_table", pd.DataFrame({"a": [[1]]}), {}, 'column "a"'),
        ("import_table", pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "two columns"),
        ("count_corpus", iter(["a b c"]), {}, "list of words"),
        ("count_corpus", [["a"] * 5], {"min_count": 0}, "min_count="),
    ],
)
def test_bad_objects_raise_and_store_nothing(store, list_objects, method, source, options, message):
    with pytest.raises(analogon.ParameterError, match=message):
        getattr(store, method)(source, **options)
    assert list_objects() == []


def test_an_iterator_that_fails_stores_nothing(store, list_objects):
    with pytest.raises(KeyError, match="from the generator"):
        store.count_corpus(fail_midway())
    assert list_objects() == []
