"""The peers: gensim, fastText, and the stages as a numpy programmer would write them.

`python peers.py NAME ARGUMENT...` runs one, and prints its seconds and a check value of its result. Only the
work is timed: not imports, not loading what an earlier stage made, and not saving.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg
from gensim.models import KeyedVectors, Word2Vec
from numpy.typing import NDArray

Array = NDArray[Any]
CORE_COUNT = len(os.sched_getaffinity(0))
measured_seconds: list[float] = []


@contextmanager
def measure_time(scale: float = 1) -> Iterator[None]:
    """`scale` extrapolates from an even sample of the work."""
    start_time = time.perf_counter()
    yield
    measured_seconds.append(scale * (time.perf_counter() - start_time))


def load_vectors(file: str) -> KeyedVectors:
    return KeyedVectors.load_word2vec_format(file, binary=".bin" in file)


def tokenize_corpus(corpus: str) -> tuple[Array, Array, int]:
    """Each token's id, with -1 for rare words; its line; and the size of the vocabulary."""
    text = Path(corpus).read_bytes()
    tokens = text.replace(b"\n", b" \0 ").split()
    index = {word: word_id for word_id, word in enumerate(dict.fromkeys(tokens))}
    raw_ids = np.fromiter(map(index.__getitem__, tokens), np.int32, len(tokens))
    is_line_end = raw_ids == index[b"\0"]
    counts = np.bincount(raw_ids[~is_line_end], minlength=len(index))
    kept = np.flatnonzero(counts >= 5)
    ids = np.full(len(index), -1, np.int32)
    ids[kept[np.lexsort((np.array(list(index), dtype=object)[kept], -counts[kept]))]] = np.arange(len(kept))
    return ids[raw_ids], np.cumsum(is_line_end, dtype=np.int32), len(kept)


def count_pairs(corpus: str, window: str) -> float:
    with measure_time():
        ids, lines, word_count = tokenize_corpus(corpus)
        forward_counts = sp.csr_array((word_count, word_count), dtype=np.int32)
        for distance in range(1, int(window) + 1):
            left, right = ids[:-distance], ids[distance:]
            mask = (left >= 0) & (right >= 0) & (lines[:-distance] == lines[distance:])
            forward_counts += sp.csr_array(
                (np.ones(mask.sum(), np.int32), (left[mask], right[mask])), shape=forward_counts.shape
            )
        return float((forward_counts + forward_counts.T).nnz)


def count_triples(corpus: str, window: str, top: str) -> float:
    ids, lines, word_count = tokenize_corpus(corpus)
    radius, top_count = int(window), int(top)
    with measure_time():
        padded, padded_lines = (np.pad(array, radius, constant_values=-1) for array in (ids, lines))
        offset_slices = [
            slice(position, position + len(ids)) for position in range(2 * radius + 1) if position != radius
        ]
        paired = (padded >= 0) & (padded < top_count)
        usable = [paired[position] & (padded_lines[position] == lines) & (ids >= 0) for position in offset_slices]
        keys, key_count = np.empty(len(ids) * radius * (2 * radius - 1), np.int64), 0
        for j, second in enumerate(offset_slices):
            for i, first in enumerate(offset_slices[:j]):
                mask = usable[i] & usable[j]
                x, y = padded[first][mask], padded[second][mask]
                pair = np.maximum(x, y).astype(np.int64) * top_count + np.minimum(x, y)
                keys[key_count : key_count + len(x)] = pair * word_count + ids[mask]
                key_count += len(x)
        keys = keys[:key_count]
        keys.sort()
        starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
        cells, _counts = keys[starts], np.diff(starts, append=key_count)
        return float(len(cells))


def compute_pmi(counts: str) -> float:
    """The arithmetic is so light that loading and saving are timed too."""
    with measure_time():
        matrix = sp.load_npz(counts)
        totals = np.asarray(matrix.sum(axis=1), float).ravel()
        expected = np.repeat(totals / totals.sum(), np.diff(matrix.indptr)) * totals[matrix.indices]
        matrix.data = np.log(matrix.data / expected).astype(np.float32)
        sp.save_npz("peer.npz", matrix, compressed=False)
    return float(matrix.nnz)


def compute_svd(matrix: str, dim: str) -> float:
    rows = sp.load_npz(matrix)
    with measure_time():
        return float(scipy.sparse.linalg.svds(rows, int(dim), rng=1)[1].min())


def project_pmi(context: str, matrix: str) -> float:
    vectors, rows = np.load(context), sp.load_npz(matrix)
    with measure_time():
        return float(np.linalg.norm(rows[:10000] @ scipy.linalg.pinv(vectors.astype(float)).T))


def load_paraphrase_inputs() -> tuple[Any, Array, Array, Array]:
    """The triples, each row's two words, and each analogy's words and the rows of its W and W*."""
    counts = sp.csr_array(sp.load_npz("triples.npz"))
    index = {word: word_id for word_id, word in enumerate(Path("triples.npz.vocab").read_text().split())}
    sets = np.array([index[word] for word in Path("triples.npz.rows").read_text().split()]).reshape(-1, 2)
    lines = Path("analogies.tsv").read_text().splitlines()[1:]
    words = np.array([[index[word] for word in line.split("\t")[1:5]] for line in lines])[:, [[0, 3], [1, 2]]]
    rows = np.searchsorted(sets @ [1, len(index)], np.sort(words) @ [1, len(index)])
    return counts, sets, words, rows


def compute_log_ratio(numerator: Array, denominator: Array) -> Array:
    both_positive = (numerator > 0) & (denominator > 0)
    out: Array = np.log(1e-15) * ((denominator > 0).astype(float) - (numerator > 0))
    out[both_positive] = np.log(numerator[both_positive] / denominator[both_positive])
    return out


def compute_norms() -> float:
    counts, sets, words, rows = load_paraphrase_inputs()
    analogy_words, results = np.unique(words), []
    # The peer that counts triples leaves out their marginals, so they are timed here.
    with measure_time():
        row, side = np.nonzero(np.isin(sets, analogy_words))
        incidence = sp.csr_array(
            (np.ones(len(row), bool), (np.searchsorted(analogy_words, sets[row, side]), row)),
            (len(analogy_words), len(sets)),
        )
        context_totals, marginals = (
            counts.sum(axis=0),
            dict(zip(analogy_words, (incidence @ counts).toarray(), strict=True)),
        )
        totals = {word: marginal.sum() for word, marginal in marginals.items()}
        for word_pairs, row_indices in zip(words, rows, strict=True):
            pair_counts = counts[row_indices].toarray().astype(float)
            rho = compute_log_ratio(pair_counts[1] / pair_counts[1].sum(), pair_counts[0] / pair_counts[0].sum())
            first, second = (
                compute_log_ratio(row * context_totals, marginals[x] * marginals[y])
                - np.log(row.sum() / totals[x] / totals[y])
                for row, (x, y) in zip(pair_counts, word_pairs, strict=True)
            )
            results.append([np.linalg.norm(term) for term in (rho, first - second, rho + first - second)])
    return float(np.mean(results, axis=0)[2])


def compute_ranks(stride: str) -> float:
    counts, _, _, rows = load_paraphrase_inputs()
    counts.data = np.log(counts.data / np.repeat(counts.sum(axis=1), np.diff(counts.indptr)))
    by_context, squares, results = counts.tocsc(), counts.power(2).sum(axis=1), []
    sample = rows[:: int(stride)]
    with measure_time(len(rows) / len(sample)):
        for query_row, target_row in sample:
            query = counts[[query_row]]
            distances = squares[query_row] + squares - 2 * (by_context[:, query.indices] @ query.data)
            results.append(np.count_nonzero(distances < distances[target_row] * (1 - 1e-9) - 1e-9))
    return float(np.mean(results))


def sweep_transforms(file: str, questions: str, repeats: str, sampled: str) -> float:
    """Table 2 on city-in-state, less the degenerate column. Returns the mean accuracy after the map."""
    vectors, rng, scores = load_vectors(file), np.random.default_rng(1), []
    section = Path(questions).read_text().split(": city-in-state\n")[1].split(":")[0].split()
    listed = list(dict.fromkeys(zip(section[::2], section[1::2], strict=True)))[:40]
    known = np.array([[vectors.get_index(w) for w in pair] for pair in listed if all(w in vectors for w in pair)])
    rows = vectors.vectors
    identity = np.eye(rows.shape[1], dtype=np.float32)
    with measure_time(int(repeats) / int(sampled)):
        for holdout in [*range(4, 17, 2)] * int(sampled):
            for pins in (10, 50, 100, 200, 500):
                held_out, trained = np.split(rng.permutation(known), [holdout])
                offsets, pinned = rows[trained[:, 1]] - rows[trained[:, 0]], rows[rng.integers(1000, 40000, pins)]
                design, target = (
                    np.vstack([offsets, pinned]),
                    np.vstack([[offsets.mean(axis=0)] * len(offsets), pinned]),
                )
                mapped = rows @ np.linalg.solve(design.T @ design + 0.5 * identity, design.T @ target)
                i, j = np.nonzero(~np.eye(holdout, dtype=bool))
                cosines = (mapped[held_out[i, 1]] - mapped[held_out[i, 0]] + mapped[held_out[j, 0]]) @ mapped.T
                cosines /= np.sqrt(np.einsum("ij,ij->i", mapped, mapped))
                scores.append(np.mean(cosines.argmax(axis=1) == held_out[j, 1]))
    return float(np.mean(scores))


def evaluate_analogy(file: str, questions: str) -> float:
    vectors = load_vectors(file)
    with measure_time():
        return float(vectors.evaluate_word_analogies(questions)[0])


def evaluate_similarity(file: str, ratings: str) -> float:
    vectors = load_vectors(file)
    with measure_time():
        return float(vectors.evaluate_word_pairs(ratings)[1][0])


def read_vectors(file: str) -> float:
    with measure_time():
        return float(len(load_vectors(file)))


def write_vectors(file: str, out: str) -> float:
    vectors = load_vectors(file)
    with measure_time():
        vectors.save_word2vec_format(out, binary=".bin" in out)
    return float(len(vectors))


def train_gensim(corpus: str, *flags: str) -> float:
    """Training in `corpus_file` mode, from flags of `sgns train`. Writes the vectors to peer.bin."""
    flag_values = dict(zip(flags[::2], flags[1::2], strict=True))
    model = Word2Vec(
        sg=1,
        workers=CORE_COUNT,
        vector_size=int(flag_values.get("--dim", 300)),
        window=int(flag_values.get("--window", 5)),
        negative=int(flag_values.get("--negatives", 5)),
        ns_exponent=float(flag_values.get("--noise-exponent", 0.75)),
        sample=float(flag_values.get("--subsample", 1e-3)),
    )
    model.build_vocab(corpus_file=corpus)
    with measure_time():
        model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=int(flag_values["--epochs"]))
    model.wv.save_word2vec_format("peer.bin", binary=True)
    return float(len(model.wv))


def train_fasttext(corpus: str) -> float:
    """One epoch in the standard setting, with no subwords, as a whole command. Writes peer.vec."""
    settings = f"-dim 300 -epoch 1 -maxn 0 -t 1e-3 -lr 0.025 -thread {CORE_COUNT} -verbose 0".split()
    with measure_time():
        subprocess.run(["fasttext", "skipgram", "-input", corpus, "-output", "peer", *settings], check=True)
    return float(Path("peer.vec").read_bytes().split(maxsplit=1)[0])


if __name__ == "__main__":
    check_value = globals()[sys.argv[1]](*sys.argv[2:])
    print(json.dumps([sum(measured_seconds), check_value]))
