"""Handles of stored artifacts, and their conversion to numpy, scipy, pandas and gensim."""

from __future__ import annotations

import json
import os
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, Final

import numpy as np
from numpy.typing import NDArray

from analogon._errors import InputError
from analogon._native import ArrayBuffer, NativeArtifact

if TYPE_CHECKING:
    import pandas as pd
    from gensim.models import KeyedVectors
    from scipy.sparse import csr_array

    from analogon._store import Store

PREVIEW_ROW_COUNT = 60


def decode_word(word: bytes) -> str:
    """Words are byte strings. Invalid UTF-8 survives a round trip, as in file names."""
    return word.decode(errors="surrogateescape")


def create_csr_array(buffers: list[ArrayBuffer], column_count: int) -> csr_array:
    """`buffers` holds the values, the column indices and the row starts."""
    from scipy.sparse import csr_array

    values, columns, row_starts = map(np.asarray, buffers)
    # scipy needs signed indices of one width. With 32 bits, only the row starts are copied.
    row_starts = row_starts.astype(np.int32 if len(values) < 2**31 else np.int64)
    matrix = csr_array((values, columns.view(np.int32), row_starts), shape=(len(row_starts) - 1, column_count))
    # Otherwise scipy would try to sort the read-only indices in place.
    matrix.has_canonical_format = True
    return matrix


def format_cell(cell: object) -> str:
    if cell is None:
        return "-"
    return f"{cell:.4g}" if isinstance(cell, float) else str(cell)


def render_html_table(columns: list[str], rows: list[list[Any]]) -> str:
    header = "".join(f"<th>{escape(column)}</th>" for column in columns)
    body = "".join(f"<tr>{''.join(f'<td>{escape(format_cell(cell))}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>"


class Artifact:
    """An immutable result in a store. It stays readable after the store is closed."""

    def __init__(self, store: Store, native: NativeArtifact) -> None:
        self.store = store
        self._native = native

    @property
    def digest(self) -> str:
        """The SHA-256 hash that names the artifact."""
        return self._native.digest

    @property
    def kind(self) -> str:
        return self._native.kind

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """The header's fields, such as `words` and `dim`."""
        return dict(json.loads(self._native.metadata_json))

    @property
    def ancestry(self) -> list[dict[str, Any]]:
        """The record of each stage behind the artifact, inputs first, as `analogon show` lists them."""
        return list(json.loads(self.store._require_open().read_ancestry_json(self._native)))

    def save(self, name: str) -> None:
        """Names the artifact, which keeps it from `analogon gc`."""
        self.store._require_open().save_name(name, self._native)

    def export(
        self, path: str | os.PathLike[str], *, context: bool = False, relation: str | None = None, force: bool = False
    ) -> None:
        """Writes a file in the format that the extension names, as `analogon export` does."""
        self.store._require_open().export_artifact(self._native, path, context, relation, force)

    def _read_array(self, name: str) -> NDArray[Any]:
        return np.asarray(self._native.read_array(name))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Artifact) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.store.get_artifact, (self.digest,)

    def __repr__(self) -> str:
        sizes = "".join(f" {name}={value}" for name, value in self.metadata.items() if type(value) is int)
        return f"<analogon.{type(self).__name__} {self.digest[:12]}{sizes}>"

    def _repr_html_(self) -> str:
        fields = {name: value for name, value in self.metadata.items() if isinstance(value, int | float | str)}
        return render_html_table(["kind", "digest", *fields], [[self.kind, self.digest[:12], *fields.values()]])


class WordIndexedArtifact(Artifact):
    @cached_property
    def words(self) -> list[str]:
        """The word of each row, or of each token id."""
        return [decode_word(word) for word in self._native.read_words()]


class Corpus(WordIndexedArtifact):
    """Token ids. `words` lists every distinct word by falling count; the vocabulary is a prefix of it."""

    DOCUMENT_END: Final = 2**32 - 1

    @property
    def counts(self) -> NDArray[np.uint64]:
        """The count of each word of the vocabulary."""
        return self._read_array("counts")

    def to_numpy(self) -> NDArray[np.uint32]:
        """A read-only view of the token ids, with `DOCUMENT_END` after each document."""
        return self._read_array("tokens")


class Counts(WordIndexedArtifact):
    """Pair counts, with a row per word, or triple counts, with a row per attested pair of words."""

    @property
    def row_pairs(self) -> NDArray[np.uint32]:
        """For triples, the two word ids of each row."""
        if self.kind != "triples":
            raise InputError(f"only triples have row_pairs, and {self!r} is of kind {self.kind}")
        return np.asarray(self._native.list_attested_pairs()).reshape(-1, 2)

    def to_scipy(self) -> csr_array:
        """Counts are stored packed, so this decodes them into memory."""
        return create_csr_array(self._native.unpack_counts(), self.metadata["words"])


class Vectors(WordIndexedArtifact):
    """Dense word vectors, or sparse rows such as PMI."""

    @property
    def is_sparse(self) -> bool:
        return "cells" in self.metadata

    @property
    def shape(self) -> tuple[int, int]:
        return self.metadata["words"], self.metadata["dim"]

    def to_numpy(self, *, context: bool = False) -> NDArray[np.float32]:
        """A read-only view of the word vectors, or of the context vectors."""
        if self.is_sparse:
            raise InputError(f"{self!r} is sparse; use to_scipy()")
        if context and not self.metadata["context"]:
            raise InputError(f"{self!r} has no context vectors")
        return self._read_array("context" if context else "vectors").reshape(self.shape)

    def to_scipy(self) -> csr_array:
        """A sparse array whose values and column indices are read-only views."""
        if not self.is_sparse:
            raise InputError(f"{self!r} is dense; use to_numpy()")
        buffers = [self._native.read_array(name) for name in ("values", "columns", "row_starts")]
        return create_csr_array(buffers, self.shape[1])

    def to_gensim(self, *, context: bool = False) -> KeyedVectors:
        """`KeyedVectors` whose `vectors` is the read-only view."""
        from gensim.models import KeyedVectors

        keyed_vectors = KeyedVectors(self.shape[1])
        keyed_vectors.vectors = self.to_numpy(context=context)
        keyed_vectors.index_to_key = list(self.words)
        keyed_vectors.key_to_index = {word: index for index, word in enumerate(self.words)}
        return keyed_vectors


class Pinv(WordIndexedArtifact):
    """The pseudo-inverse C† of a context matrix."""

    def to_numpy(self) -> NDArray[np.float32]:
        """A read-only view of the transpose of C†, with a row per word, as `export` writes it."""
        return self._read_array("transposed").reshape(-1, self.metadata["dim"])


class Relations(Artifact):
    def to_dict(self) -> dict[str, list[tuple[str, list[str]]]]:
        """For each relation, each word with its accepted answers."""
        return {
            name: [(decode_word(word), list(map(decode_word, answers))) for word, answers in pairs]
            for name, pairs in self._native.read_relations()
        }


class Table(Artifact):
    @cached_property
    def _content(self) -> dict[str, Any]:
        return dict(json.loads(self._native.read_table_json()))

    @property
    def columns(self) -> list[str]:
        return list(self._content["columns"])

    @property
    def notes(self) -> list[str]:
        """The rules that were applied, and what was skipped and why."""
        return list(self._content["notes"])

    @property
    def metrics(self) -> dict[str, float | None]:
        """The summary metrics by which runs are compared."""
        return {metric["name"]: metric["value"] for metric in self._content["metrics"]}

    def to_dicts(self) -> list[dict[str, Any]]:
        """One dict per row. A missing cell is `None`."""
        return [dict(zip(self._content["columns"], row, strict=True)) for row in self._content["rows"]]

    def to_pandas(self) -> pd.DataFrame:
        """A missing cell is NaN. The notes are in `attrs["notes"]`."""
        import pandas as pd

        frame = pd.DataFrame(self._content["rows"], columns=self.columns)
        frame = frame.astype({column: float for column in frame if frame[column].isna().all()})
        frame.attrs["notes"] = self.notes
        return frame

    def __str__(self) -> str:
        return self._native.render_table()

    def _repr_html_(self) -> str:
        rows, notes = self._content["rows"], self.notes
        if len(rows) > PREVIEW_ROW_COUNT:
            notes = [f"{PREVIEW_ROW_COUNT} of {len(rows)} rows are shown.", *notes]
            rows = rows[: PREVIEW_ROW_COUNT // 2] + rows[-PREVIEW_ROW_COUNT // 2 :]
        paragraphs = "".join(f"<p><small>{escape(note)}</small></p>" for note in notes)
        return render_html_table(self.columns, rows) + paragraphs


class Transform(Table):
    """A fitted map for each relation, and the table of their scores."""

    def to_numpy(self) -> NDArray[np.float32]:
        """A read-only view of one matrix C for each of `metadata["relations"]`. A row vector v maps to v @ C."""
        return self._read_array("maps").reshape(-1, self.metadata["dim"], self.metadata["dim"])


CLASSES_BY_KIND: dict[str, type[Artifact]] = {
    "corpus": Corpus,
    "pairs": Counts,
    "triples": Counts,
    "vectors": Vectors,
    "pinv": Pinv,
    "relations": Relations,
    "table": Table,
    "transform": Transform,
}


def get_artifact_class(kind: str | None) -> type[Artifact]:
    return CLASSES_BY_KIND.get(kind or "", Artifact)
