"""Turning a suite's lists of cases into functions that asv discovers."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..data.variants import Variant
from ..engines.queries import Query, ReadGuessing
from ..layouts.layout import Layout
from ..libraries import ENGINES
from .case import Case, Conditions
from .facts import Fact

# Raise it when a change makes new results incomparable with old ones.
METHOD_VERSION = 1
ROUNDS = 2  # that every case gets; harness/schedule.py adds more where they help

Part = Query | Layout | Variant | Conditions | str  # a string names an engine
# Labels, each with the parts that it stands for; or engines, which are their own labels.
Axis = Mapping[str, object] | Sequence[str]


@dataclass(frozen=True)
class Unknown:
    """Stands for something that today's suites name and this commit doesn't have."""

    name: str

    def __call__(self, *args: object, **kwargs: object) -> Unknown:
        return self


def timed(*parts: Part, **axes: Axis) -> Any:
    """A `time_` benchmark, with a case for each combination of the axes' labels."""
    return _benchmark(parts, axes, unit="seconds", rounds=ROUNDS)


def tracked(fact: Fact, *parts: Part, **axes: Axis) -> Any:
    """A `track_` benchmark for a fact about each layout's file."""
    return _benchmark((fact, *parts), axes, unit=getattr(fact, "unit", "unit"))


def peak_memory(*parts: Part, **axes: Axis) -> Any:
    """A `track_` benchmark for the memory that each case needs."""
    return _benchmark(parts, axes, unit="bytes")


def guessed(*parts: Part, **axes: Axis) -> Any:
    """A `track_` benchmark that is 1 where an engine's guess of the types fails or changes values."""
    return _benchmark((ReadGuessing(), *parts), axes, unit="misreads")


def tolerant[**P, T](make: Callable[P, T]) -> Callable[P, T]:
    """Make an `Unknown` of a call that this commit can't understand."""

    def attempt(*args: P.args, **kwargs: P.kwargs) -> Any:
        if unknown := _first_unknown([*args, *kwargs.values()]):
            return unknown
        try:
            return make(*args, **kwargs)
        except TypeError:
            return Unknown(f"{make.__name__} with these options")

    return attempt


def _benchmark(parts: tuple[Part, ...], axes: dict[str, Axis], **attributes: object) -> Any:
    choices = [
        axis if isinstance(axis, Mapping) else {engine: engine for engine in axis}
        for axis in axes.values()
    ]
    cases = {
        labels: _case([*parts, *(axis[label] for axis, label in zip(choices, labels, strict=True))])
        for labels in itertools.product(*choices)
    }

    def benchmark(*labels: object) -> None:
        raise NotImplementedError("harness/benchmark_types.py runs the cases")

    benchmark.__dict__.update(
        attributes,
        _cases=cases,
        params=[list(axis) for axis in choices],
        param_names=list(axes),
        version=METHOD_VERSION,
        pretty_source="\n".join(map(repr, parts)),
    )
    return benchmark


def _case(parts: list[Any]) -> Case | Unknown:
    if unknown := _first_unknown(parts):
        return unknown
    flat = [part for item in parts for part in (item if isinstance(item, tuple) else [item])]
    kinds = {"query": Query, "layout": Layout, "engine": str}
    fields: dict[str, Any] = {
        name: part for part in flat for name, kind in kinds.items() if isinstance(part, kind)
    }
    if fields.get("engine") not in (None, *ENGINES):
        return Unknown(f"the engine {fields['engine']}")
    return Case(
        **fields,
        variants=tuple(part for part in flat if isinstance(part, Variant)),
        conditions=Conditions.all_of([part for part in flat if isinstance(part, Conditions)]),
    )


def _first_unknown(values: Sequence[object]) -> Unknown | None:
    for value in values:
        found = _first_unknown(value) if isinstance(value, tuple) else value
        if isinstance(found, Unknown):
            return found
    return None
