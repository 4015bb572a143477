"""Python objects converted to the plain forms that the native importers take. Validation of values is native."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analogon._errors import ParameterError


# The native module reads these by their fields.
@dataclass(frozen=True)
class DenseVectors:
    words: list[bytes]
    matrix: NDArray[np.float32]
    context: NDArray[np.float32] | None


@dataclass(frozen=True)
class SparseVectors:
    words: list[bytes]
    row_starts: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    values: NDArray[np.float32]


@dataclass(frozen=True)
class RelationList:
    # Each relation's name, and each of its words with their answers.
    relations: list[tuple[str, list[tuple[bytes, list[bytes]]]]]


@dataclass(frozen=True)
class TableCells:
    columns: list[str]
    rows: list[list[Any]]


@dataclass(frozen=True)
class DocumentStream:
    documents: Iterator[list[bytes]]


@dataclass(frozen=True)
class ImportRequest:
    # The keyword that held the object, for error messages.
    keyword: str
    content: DenseVectors | SparseVectors | RelationList | TableCells | DocumentStream


@dataclass(frozen=True)
class ObjectImporter:
    """Lets an import stage take a Python object in place of a file."""

    # The objects that it takes, for the docstring.
    description: str
    # Takes the keyword that holds the object, the object, and the call's other keywords, from which it
    # removes those that it uses.
    create_request: Callable[[str, Any, dict[str, Any]], ImportRequest]


def encode_word(keyword: str, word: object) -> bytes:
    if isinstance(word, str):
        return word.encode(errors="surrogateescape")
    if isinstance(word, bytes):
        return word
    raise ParameterError(keyword, f"expected words as str or bytes, found {word!r}")


def is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def encode_words(keyword: str, words: Any) -> list[bytes]:
    # The iteration order of a dict or a set need not be the order of the rows or tokens.
    if not is_collection(words) or isinstance(words, Mapping | set | frozenset):
        raise ParameterError(keyword, f"expected a list of words, in order, found {reprlib.repr(words)}")
    return [encode_word(keyword, word) for word in words]


def convert_to_float32(keyword: str, values: Any) -> NDArray[np.float32]:
    """A value that overflows becomes infinite, which the native importer rejects with its position."""
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise ParameterError(keyword, f"cannot convert {type(values).__name__} to an array: {error}") from None
    if not np.can_cast(array.dtype, np.float32, "same_kind"):
        raise ParameterError(keyword, f"expected real numbers, found dtype {array.dtype}")
    with np.errstate(over="ignore"):
        return np.require(array, np.float32, ["C_CONTIGUOUS", "ALIGNED"])


def convert_dense_matrix(keyword: str, matrix: Any) -> NDArray[np.float32]:
    if hasattr(matrix, "index_to_key"):
        matrix = matrix.vectors
    if hasattr(matrix, "detach"):
        if matrix.device.type != "cpu":
            raise ParameterError(keyword, f"expected a CPU tensor, found one on {matrix.device}; call .cpu()")
        # numpy has no bfloat16 or float8.
        matrix = matrix.detach().float() if matrix.is_floating_point() else matrix.detach()
    array = convert_to_float32(keyword, matrix)
    if array.ndim != 2:
        raise ParameterError(keyword, f"expected a matrix with a row per word, found shape {array.shape}")
    return array


def create_vectors_request(keyword: str, matrix: Any, options: dict[str, Any]) -> ImportRequest:
    own_words = getattr(matrix, "index_to_key", None)
    given_words = options.pop("words", own_words)
    if given_words is None:
        raise ParameterError("words", "an array needs the word of each row")
    words = encode_words("words", given_words)
    if hasattr(matrix, "tocsr"):
        return create_sparse_request(keyword, matrix, words)
    context = options.pop("context", None)
    if hasattr(context, "index_to_key") and encode_words("context", context.index_to_key) != words:
        raise ParameterError("context", "expected the same words in the same order as the word vectors")
    context_matrix = None if context is None else convert_dense_matrix("context", context)
    return ImportRequest(keyword, DenseVectors(words, convert_dense_matrix(keyword, matrix), context_matrix))


def create_sparse_request(keyword: str, matrix: Any, words: list[bytes]) -> ImportRequest:
    if matrix.shape != (len(words), len(words)):
        reason = f"expected a row and a column for each of {len(words)} words, found shape {matrix.shape}"
        raise ParameterError(keyword, reason)
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    values = convert_to_float32(keyword, rows.data)
    return ImportRequest(
        keyword, SparseVectors(words, rows.indptr.astype(np.uint64), rows.indices.astype(np.uint32), values)
    )


def encode_pair(keyword: str, pair: Any) -> tuple[bytes, list[bytes]]:
    items = list(pair) if is_collection(pair) else []
    if len(items) != 2:
        raise ParameterError(keyword, f"expected a pair (word, answer or answers), found {pair!r}")
    word, answers = items
    return encode_word(keyword, word), encode_words(keyword, answers if is_collection(answers) else [answers])


def create_relations_request(keyword: str, relations: Any, _options: dict[str, Any]) -> ImportRequest:
    if not isinstance(relations, Mapping) or not all(map(is_collection, relations.values())):
        raise ParameterError(keyword, "expected a dict from each relation's name to its pairs")
    encoded = []
    for name, pairs in relations.items():
        items = pairs.items() if isinstance(pairs, Mapping) else pairs
        encoded.append((str(name), [encode_pair(keyword, pair) for pair in items]))
    return ImportRequest(keyword, RelationList(encoded))


def create_table_request(keyword: str, frame: Any, _options: dict[str, Any]) -> ImportRequest:
    if not hasattr(frame, "reset_index") or frame.ndim != 2:
        raise ParameterError(keyword, f"expected a pandas DataFrame, found {type(frame).__name__}")
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index()
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return ImportRequest(keyword, TableCells([str(column) for column in frame.columns], rows))


def encode_documents(keyword: str, documents: Iterable[Any]) -> Iterator[list[bytes]]:
    for document in documents:
        yield encode_words(keyword, document)


def create_corpus_request(keyword: str, documents: Any, _options: dict[str, Any]) -> ImportRequest:
    if not is_collection(documents):
        raise ParameterError(keyword, f"expected an iterable of token lists, found {type(documents).__name__}")
    return ImportRequest(keyword, DocumentStream(encode_documents(keyword, documents)))


# By the name of the stage that imports the same kind of artifact from a file.
OBJECT_IMPORTERS = {
    "import vectors": ObjectImporter(
        "a dense array, a CPU torch tensor or a square scipy sparse matrix, with `words` as a list; or KeyedVectors",
        create_vectors_request,
    ),
    "import relations": ObjectImporter("a dict from each relation's name to its pairs", create_relations_request),
    "import table": ObjectImporter("a pandas DataFrame", create_table_request),
    "count corpus": ObjectImporter("an iterable of token lists, one per document", create_corpus_request),
}
