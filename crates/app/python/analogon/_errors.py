"""Exception classes. The native module raises them by name."""


class AnalogonError(Exception):
    """The base class of Analogon's exceptions."""


class ParameterError(AnalogonError, ValueError):
    """An argument of the wrong type or shape, out of range, or in conflict with another."""

    def __init__(self, parameter: str, reason: str) -> None:
        super().__init__(parameter, reason)
        self.parameter = parameter
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.parameter}=: {self.reason}"


class InputError(AnalogonError, ValueError):
    """A malformed file, an unknown name, or artifacts that are of the wrong kind or incompatible."""


class ComputationError(AnalogonError, ArithmeticError):
    """A computation on valid input diverged or did not converge."""


class StoreError(AnalogonError, OSError):
    """A damaged or missing artifact, a full disk, or a directory that is not a usable store."""


class FileError(AnalogonError, OSError):
    """A file could not be read or written."""
