"""Analogon's stages and artifacts, over the same store as the `analogon` command and make."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from analogon._artifacts import Artifact, Corpus, Counts, Pinv, Relations, Table, Transform, Vectors
    from analogon._errors import AnalogonError, ComputationError, FileError, InputError, ParameterError, StoreError
    from analogon._store import Store

__all__ = [
    "AnalogonError",
    "Artifact",
    "ComputationError",
    "Corpus",
    "Counts",
    "FileError",
    "InputError",
    "ParameterError",
    "Pinv",
    "Relations",
    "Store",
    "StoreError",
    "Table",
    "Transform",
    "Vectors",
]

if not TYPE_CHECKING:
    # The `analogon` command imports this package once per stage, so numpy is loaded only on first use.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'analogon' has no attribute {name!r}")
        for module_name in ("_store", "_artifacts", "_errors"):
            exports = vars(import_module(f"analogon.{module_name}"))
            globals().update({export: exports[export] for export in __all__ if export in exports})
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
