"""Type aliases of the stage methods' arguments."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from analogon._artifacts import Artifact

FilePath: TypeAlias = str | os.PathLike[str]
# An artifact, its hash, a unique prefix of that, its name, or a file to import.
Reference: TypeAlias = Artifact | FilePath
Answers: TypeAlias = str | Sequence[str]
# By the name of each relation.
RelationPairs: TypeAlias = Mapping[str, Iterable[tuple[str, Answers]] | Mapping[str, Answers]]
