"""Checks a JSON or YAML document against a pydantic model, and says where it does not fit."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError
from pydantic_core import ErrorDetails

from wayout.building.names import printable, quoted
from wayout.building.readers.place import Place
from wayout.building.readers.source import Source
from wayout.building.values import keyword, to_flag, to_number
from wayout_protocol.errors import WayoutError

Model = TypeVar("Model", bound=BaseModel)


def checked_by(convert: Any) -> BeforeValidator:
    """A validator from one of the converters in `values`."""

    def validate(value: object) -> Any:
        if value is None:
            raise ValueError("is empty")
        try:
            return convert(value, "this")
        except WayoutError as error:
            raise ValueError(str(error).removeprefix("this ")) from None

    return BeforeValidator(validate)


Number = Annotated[float, checked_by(to_number)]
Flag = Annotated[bool, checked_by(to_flag)]


class FaultyKey(ValueError):
    """A model's complaint about one of its keys, which is then the line to name."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


def validate(model: type[Model], source: Source, part: Any = None, path: Sequence[str | int] = ()) -> Model:
    """The whole document as `model`, or its `part` that is found at `path`."""
    try:
        return model.model_validate(part if path else source.document)
    except ValidationError as error:
        fault = error.errors(include_url=False)[0]
        cause = fault.get("ctx", {}).get("error")
        steps = [*path, *fault["loc"]]
        if isinstance(cause, FaultyKey):
            raise place_of(source, *steps, cause.key).error(cause) from None
        subject = next((repr(step) for step in reversed(steps) if isinstance(step, str)), "the file")
        if steps and isinstance(steps[-1], int):
            subject = f"entry {steps[-1] + 1} of {subject}"
        raise place_of(source, *steps).error(f"{subject} {cause or _complaint(fault)}") from None


def place_of(source: Source, *path: str | int) -> Place:
    """The line that `path` leads to. JSON keeps no lines, so there the path itself is named."""
    value: Any = source.document
    if not hasattr(value, "lines"):
        trail = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
        return Place(source.path, printable(trail[1:]))
    line = None
    for step in path:
        if isinstance(value, dict) and step not in value:
            step = next((key for key in value if keyword(key) == step), step)
        if step not in getattr(value, "lines", ()):
            break
        line, value = value.lines[step], value[step]
    return source.at(line)


def _complaint(fault: ErrorDetails) -> str:
    if fault["type"] == "missing":
        return "is missing"
    if fault["input"] is None:
        return "is empty"
    if fault["type"] in ("model_type", "dict_type"):
        return f"must be keys and values, not {quoted(fault['input'])}"
    if fault["type"] in ("list_type", "tuple_type"):
        return f"must be a list, not {quoted(fault['input'])}"
    if fault["msg"].startswith("Input should "):
        return f"{fault['msg'].replace('Input should', 'must')}, not {quoted(fault['input'])}"
    return f"does not fit: {fault['msg']}"
