"""Prints `_stage_methods.pyi` for the registry of the installed package."""

import textwrap

from analogon._signatures import STAGES, StageSpec

HEADER = """\
# Generated from the stage registry by `make generated-files`.

from collections.abc import Mapping, Sequence
from typing import Literal

from analogon._artifacts import {classes}
from analogon._types import FilePath, Reference, RelationPairs

class StageMethods:"""


def render_method(stage: StageSpec) -> str:
    parameters = str(stage.signature.replace(return_annotation=stage.signature.empty))
    docstring = textwrap.indent(f'"""{stage.docstring.replace(chr(92), chr(92) * 2)}\n"""', " " * 8)
    return f"    def {stage.function_name}{parameters} -> {stage.signature.return_annotation}:\n{docstring}"


def main() -> None:
    classes = sorted({stage.signature.return_annotation for stage in STAGES.values()})
    print(HEADER.format(classes=", ".join(classes)), *map(render_method, STAGES.values()), sep="\n")


if __name__ == "__main__":
    main()
