"""One method for each registered stage. `_stage_methods.pyi` has their types."""

from collections.abc import Callable
from typing import Any

from analogon._errors import ParameterError
from analogon._signatures import STAGES, StageSpec


class StageMethods:
    """The base class of `Store`, which implements `_run_stage`."""


def _create_method(stage: StageSpec) -> Callable[..., Any]:
    def call_stage(self: Any, *args: Any, **kwargs: Any) -> Any:
        for keyword in kwargs.keys() - stage.signature.parameters.keys():
            keywords = ", ".join(list(stage.signature.parameters)[1:])
            raise ParameterError(keyword, f"unknown keyword; {stage.function_name} takes {keywords}")
        arguments = stage.signature.bind(self, *args, **kwargs).arguments
        del arguments["self"]
        return self._run_stage(stage, arguments)

    call_stage.__name__ = stage.function_name
    call_stage.__qualname__ = f"Store.{stage.function_name}"
    call_stage.__doc__ = stage.docstring
    call_stage.__dict__["__signature__"] = stage.signature
    return call_stage


def _add_methods() -> None:
    for stage in STAGES.values():
        setattr(StageMethods, stage.function_name, _create_method(stage))


_add_methods()
