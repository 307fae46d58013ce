"""What a background process tells the one that started it, over a pipe that only those two hold."""

import pickle
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..models.model import Base, Model

STOP = b"s"
"""The one thing that is said the other way, after the task: stop and keep."""


@dataclass(frozen=True)
class Progressed:
    stage: str
    done: int
    total: int


@dataclass(frozen=True, eq=False)
class Growth:
    """The state of a training after eight more trees."""

    stage: str
    trees: int
    loss: float
    accuracy: float | None
    model: "Model"

    def on(self, base: "Base | None") -> "Growth":
        return replace(self, model=replace(self.model, base=base))


@dataclass(frozen=True)
class Compiling:
    pass


@dataclass(frozen=True)
class Finished:
    result: Any


@dataclass(frozen=True)
class Failed:
    message: str
    lacked_memory: bool = False
    trace: str = ""
    """Of an unexpected error."""


class _FieldsOnly(pickle.Pickler):
    """Leaves out what a dataclass has cached, such as a forest's laid-out tests."""

    def reducer_override(self, value: Any) -> Any:
        if is_dataclass(value) and not isinstance(value, type):
            return type(value), tuple(getattr(value, field.name) for field in fields(value) if field.init)
        return NotImplemented


def send(message: object, pipe: IO[bytes]) -> None:
    _FieldsOnly(pipe).dump(message)
    pipe.flush()
