"""The signature and docstring of each stage's method, derived from the native registry."""

import json
from dataclasses import dataclass
from inspect import Parameter, Signature
from typing import Any

from analogon._artifacts import get_artifact_class
from analogon._conversion import OBJECT_IMPORTERS
from analogon._native import describe_stages


class Annotation(str):
    """A type as source text, which a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Argument:
    name: str
    help: str
    annotation: str
    is_positional: bool = False
    default: Any = Parameter.empty


@dataclass(frozen=True)
class InputSpec:
    role: str
    # "one", "optional", "many" or "labeled".
    cardinality: str
    # The stage that imports a file or an object given for this input.
    importer: str | None


@dataclass(frozen=True)
class StageSpec:
    name: str
    function_name: str
    inputs: list[InputSpec]
    signature: Signature
    docstring: str


def describe_input(spec: dict[str, Any], takes_objects: bool) -> Argument:
    item_type = "FilePath" if spec["is_file"] else "Reference"
    annotation = {
        "one": item_type,
        "optional": f"{item_type} | None",
        "many": f"{item_type} | Sequence[{item_type}] | Mapping[str, {item_type}]",
        "labeled": f"Mapping[str, {item_type}] | None",
    }[spec["cardinality"]]
    if takes_objects:
        annotation = "object"
    elif spec["importer"] == "import relations":
        annotation += " | RelationPairs"
    is_positional = spec["is_positional"] and spec["cardinality"] != "optional"
    if is_positional or spec["cardinality"] == "one":
        return Argument(spec["role"], spec["help"], annotation, is_positional)
    return Argument(spec["role"], spec["help"], annotation.removesuffix(" | None") + " | None", default=None)


def describe_param(spec: dict[str, Any]) -> Argument:
    annotation = {"boolean": "bool", "integer": "int", "real": "float", "text": "str"}.get(spec["kind"])
    annotation = annotation or f"Literal[{', '.join(map(repr, spec['choices']))}]"
    default = spec["default"]
    if spec["is_list"]:
        annotation, default = f"{annotation} | Sequence[{annotation}]", tuple(default or ())
    if spec["is_optional"]:
        annotation += " | None"
    help_text = f"{spec['help']} ({spec['range']})" if spec["range"] else spec["help"]
    if spec["is_positional"]:
        return Argument(spec["name"], help_text, annotation, is_positional=True)
    return Argument(spec["name"], help_text, annotation, default=default)


def list_arguments(stage: dict[str, Any]) -> list[Argument]:
    importer = OBJECT_IMPORTERS.get(stage["name"])
    arguments = [describe_input(spec, importer is not None) for spec in stage["inputs"]]
    arguments += map(describe_param, stage["params"])
    if importer:
        source = arguments[0]
        arguments[0] = Argument(source.name, f"{source.help}; or {importer.description}", "object", is_positional=True)
        parents_help = "The artifacts that a Python object was derived from, for its ancestry"
        arguments.append(Argument("parents", parents_help, "Sequence[Reference]", default=()))
    arguments.append(Argument("save", "A name for the result, which keeps it from gc", "str | None", default=None))
    return sorted(arguments, key=lambda argument: not argument.is_positional)


def create_stage_spec(stage: dict[str, Any]) -> StageSpec:
    arguments = list_arguments(stage)
    parameters = [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)]
    docstring = f"{stage['description']}.\n\nThe command is `analogon {stage['name']}`.\n\nArgs:"
    for argument in arguments:
        kind = Parameter.POSITIONAL_OR_KEYWORD if argument.is_positional else Parameter.KEYWORD_ONLY
        annotation = Annotation(argument.annotation)
        parameters.append(Parameter(argument.name, kind, default=argument.default, annotation=annotation))
        docstring += f"\n    {argument.name}: {argument.help}"
    return StageSpec(
        name=stage["name"],
        function_name=stage["function_name"],
        inputs=[InputSpec(spec["role"], spec["cardinality"], spec["importer"]) for spec in stage["inputs"]],
        signature=Signature(parameters, return_annotation=Annotation(get_artifact_class(stage["output"]).__name__)),
        docstring=docstring,
    )


STAGES = {stage["name"]: create_stage_spec(stage) for stage in json.loads(describe_stages())}
