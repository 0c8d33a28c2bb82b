"""Between JSON and annotated values. asv's own process has no library that does this."""

import dataclasses
import json
import types
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import (
    Any,
    ClassVar,
    Literal,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)


def encode(message: object) -> str:
    return json.dumps(message, default=dataclasses.asdict)


def decode[T](kind: type[T], value: object) -> T:
    """Raises `ValueError` where the value doesn't fit. Keys that a class lacks are passed over."""
    try:
        return _decoder(kind)(value)  # type: ignore[arg-type]
    except TypeError as error:  # a key is missing
        raise ValueError(str(error)) from error


@cache
def _decoder(hint: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if hint is Any:
        return lambda value: value
    if origin is Literal:
        return lambda value: value if value in arguments else _refuse(value, hint)
    if origin in (Union, types.UnionType):  # only ever X | None
        some = _decoder(arguments[0])
        return lambda value: None if value is None else some(value)
    origin = {Mapping: dict, Iterable: list}.get(origin, origin)
    if origin in (list, tuple):  # of any length
        item = _decoder(arguments[0])
        return lambda value: origin(map(item, _checked(value, list)))
    if origin is dict:
        item = _decoder(arguments[1])
        return lambda value: {k: item(v) for k, v in _checked(value, dict).items()}
    if dataclasses.is_dataclass(hint) or is_typeddict(hint):
        hints = get_type_hints(hint).items()
        fields = {name: _decoder(kind) for name, kind in hints if get_origin(kind) is not ClassVar}
        return lambda value: origin(
            **{k: fields[k](v) for k, v in _checked(value, dict).items() if k in fields}
        )
    return lambda value: _checked(value, *((float, int) if hint is float else (hint,)))


def _checked(value: Any, *kinds: type) -> Any:
    return value if type(value) in kinds else _refuse(value, kinds[0].__name__)


def _refuse(value: object, hint: object) -> None:
    raise ValueError(f"{value!r:.40} is no {hint}")
