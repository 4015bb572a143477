"""The store: argument handling around the native registry."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from analogon._artifacts import Artifact, get_artifact_class
from analogon._conversion import OBJECT_IMPORTERS, is_collection
from analogon._errors import ParameterError, StoreError
from analogon._native import NativeArtifact, NativeStore
from analogon._progress import ProgressPrinter
from analogon._signatures import STAGES, InputSpec, StageSpec
from analogon._stage_methods import StageMethods
from analogon._types import FilePath, Reference


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_path_or_paths(value: object) -> bool:
    return is_path(value) or (isinstance(value, list | tuple) and len(value) > 0 and all(map(is_path, value)))


def convert_param(keyword: str, value: Any) -> Any:
    """A keyword's value as JSON data. The registry checks its type and range."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if is_collection(value):
        return [convert_param(keyword, item) for item in value]
    if isinstance(value, float):
        # JSON has no NaN or infinity. As text they get the registry's error.
        return value if abs(value) < float("inf") else str(value)
    if value is None or isinstance(value, int | str):
        return value
    raise ParameterError(keyword, f"expected a number, a string or a list, found {type(value).__name__}")


class Store(StageMethods):
    """A store of artifacts, with a method for each stage.

    Args:
        path: The store's directory. The default is `ANALOGON_STORE`, or else `artifacts`.
        shared_store: A second store, which is searched and never written. The default is `ANALOGON_SHARED_STORE`.
        threads: Threads for each call; it never changes a result. The default is one per core.
        quiet: Whether to print no progress or notes on standard error.
    """

    def __init__(
        self,
        path: FilePath | None = None,
        shared_store: FilePath | None = None,
        threads: int | None = None,
        quiet: bool = False,
    ) -> None:
        if threads is not None and not (isinstance(threads, int) and 1 <= threads <= 4096):
            raise ParameterError("threads", f"expected a whole number from 1 to 4096, found {threads!r}")
        shared_store = shared_store or os.environ.get("ANALOGON_SHARED_STORE")
        self.path = Path(path or os.environ.get("ANALOGON_STORE") or "artifacts").absolute()
        self.shared_store = Path(shared_store).absolute() if shared_store else None
        self.threads = threads
        self.quiet = quiet
        self._native: NativeStore | None = NativeStore(self.path, self.shared_store, threads)

    def get_artifact(self, reference: Reference) -> Any:
        """The artifact with this name, hash or hash prefix, as the subclass of `Artifact` for its kind."""
        return self._wrap_artifact(self._require_open().open_artifact(self._get_target("reference", reference)))

    def list_names(self, prefix: str = "") -> dict[str, str]:
        """The hash of each saved name that starts with `prefix`."""
        return {name: digest for name, digest in self._require_open().list_names() if name.startswith(prefix)}

    def close(self) -> None:
        """Lets `analogon gc` free what this session used. Artifacts and their views stay readable."""
        self._native = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self.shared_store, self.threads, self.quiet)

    def __repr__(self) -> str:
        return f"analogon.Store({str(self.path)!r})"

    def _require_open(self) -> NativeStore:
        if self._native is None:
            raise StoreError(f"{self!r} is closed")
        return self._native

    def _wrap_artifact(self, native: NativeArtifact) -> Artifact:
        return get_artifact_class(native.kind)(self, native)

    def _create_printer(self) -> ProgressPrinter | None:
        return None if self.quiet else ProgressPrinter()

    def _get_target(self, keyword: str, value: Any, importer: str | None = None) -> FilePath:
        """The hash or path that stands for `value`. A Python object is imported if the input has an importer."""
        if isinstance(value, Artifact):
            return value.digest
        if isinstance(value, str | os.PathLike):
            return value
        if importer in OBJECT_IMPORTERS:
            return self._import_object(STAGES[importer], keyword, value, {}, None).digest
        raise ParameterError(keyword, f"expected an artifact, a name, a hash or a path, found {type(value).__name__}")

    def _list_references(self, spec: InputSpec, value: Any) -> list[tuple[FilePath, str | None]]:
        """Each argument of an input, with its label."""
        labeled_values: list[tuple[Any, str | None]]
        if value is None:
            return []
        if spec.cardinality in ("many", "labeled") and isinstance(value, Mapping):
            labeled_values = [(item, str(label)) for label, item in value.items()]
        elif spec.cardinality == "many" and isinstance(value, list | tuple):
            labeled_values = [(item, item.digest[:12] if isinstance(item, Artifact) else None) for item in value]
        else:
            labeled_values = [(value, None)]
        return [(self._get_target(spec.role, item, spec.importer), label) for item, label in labeled_values]

    def _import_object(
        self, stage: StageSpec, keyword: str, value: Any, options: dict[str, Any], save: str | None
    ) -> Artifact:
        parents = options.pop("parents", ())
        parents = parents if is_collection(parents) else [parents]
        targets = [self._get_target("parents", parent) for parent in parents]
        options = {name: option for name, option in options.items() if option is not None}
        request = OBJECT_IMPORTERS[stage.name].create_request(keyword, value, options)
        params = json.dumps({name: convert_param(name, option) for name, option in options.items()})
        return self._wrap_artifact(
            self._require_open().import_object(request, params, targets, save, self._create_printer())
        )

    def _run_stage(self, stage: StageSpec, arguments: dict[str, Any]) -> Artifact:
        save = arguments.pop("save", None)
        if save is not None and not isinstance(save, str):
            raise ParameterError("save", f"expected a name, found {save!r}")
        if stage.name in OBJECT_IMPORTERS:
            keyword = stage.inputs[0].role
            if not is_path_or_paths(arguments[keyword]):
                return self._import_object(stage, keyword, arguments.pop(keyword), arguments, save)
            if arguments.pop("parents", None):
                raise ParameterError("parents", "applies to a Python object; a file's ancestry is its content")
        inputs = {spec.role: self._list_references(spec, arguments.pop(spec.role, None)) for spec in stage.inputs}
        params = json.dumps({name: convert_param(name, value) for name, value in arguments.items()})
        return self._wrap_artifact(
            self._require_open().run_stage(stage.name, inputs, params, save, self._create_printer())
        )
