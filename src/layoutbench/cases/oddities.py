"""What a user's table may hold that not every engine and format can.

Which of them can hold what changes with every release, so it is found by experiment. A case that
goes wrong is tried again on a sample: with plain columns in place of all odd ones, and then
with each kind of odd column alone. A column is the cause only if the first works and it doesn't.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from .. import sql
from ..data import profile
from ..data.dataset import Dataset
from ..data.kinds import is_text, is_time, value_type
from ..data.variants import Variant
from ..errors import Failed, Unsupported, UserError, WrongAnswer, is_disk_full

USUAL_TYPES = (
    pa.int32(),
    pa.int64(),
    pa.float64(),
    pa.bool_(),
    pa.timestamp("us"),
    pa.date32(),
    pa.string(),
    pa.large_string(),
)
PLAIN_NAME = re.compile(r"\w[\w ]*")
NAMED = 3  # columns in a reason, at most
SAMPLE_ROWS = 20_000  # enough to split into the most files that a suite asks for
PLAIN_VALUES = 500
PLAIN_START = np.datetime64("2024-01-01T00", "us")


@dataclass(frozen=True)
class Oddity:
    column: str
    what: str
    rows: tuple[int, ...] = ()  # that show it, if not all do


@dataclass(frozen=True)
class Experiment(Variant):
    """The first rows and those that show an oddity, with plain columns in place of some."""

    odd_rows: tuple[int, ...]
    replaced: tuple[str, ...]

    def of(self, dataset: Dataset) -> Dataset:
        numbers = {name: number for number, name in enumerate(dataset.schema.names)}
        odd_names = (name for name in self.replaced if not PLAIN_NAME.fullmatch(name))
        renamed = {name: f"layoutbench_plain_{numbers[name]}" for name in odd_names}

        def batches() -> list[pa.RecordBatch]:
            sample = dataset.take(np.union1d(np.arange(SAMPLE_ROWS), np.array(self.odd_rows, int)))
            for name in self.replaced:
                sample = sample.set_column(
                    numbers[name], renamed.get(name, name), _plain(sample[name])
                )
            return sample.to_batches()

        roles = {role: renamed.get(name, name) for role, name in dataset.roles.items()}
        return replace(self._stored(dataset, batches), roles=roles)


@contextmanager
def allowing_for_oddities(
    dataset: Dataset, who: str, attempt: Callable[[Dataset], object]
) -> Iterator[None]:
    """`attempt` does the block's work on another table. With its cause shown, an error becomes a
    skip. A wrong answer stays one."""
    try:
        yield
    except KeyboardInterrupt, UserError, Unsupported, Failed:
        raise
    except BaseException as error:  # a Polars panic is no Exception
        of_the_machine = (
            getattr(error, "errno", None) or isinstance(error, MemoryError) or is_disk_full(error)
        )
        wrong = isinstance(error, WrongAnswer)
        if of_the_machine or not (causes := _causes(dataset, attempt, wrong)):
            raise
        named = ", ".join(f"{cause.column} ({cause.what})" for cause in causes[:NAMED])
        more = f" or {len(causes) - NAMED} more such columns" if causes[NAMED:] else ""
        if wrong:
            raise WrongAnswer(f"{error}, because of {named}{more}") from error
        raise Unsupported(f"{who} stops on {named}{more}") from error


def _causes(dataset: Dataset, attempt: Callable[[Dataset], object], wrong: bool) -> list[Oddity]:
    oddities = [found for field in dataset.schema if (found := _oddity(dataset, field))]
    odd_rows = tuple(sorted({row for oddity in oddities for row in oddity.rows}))

    def error_with(kept: Collection[Oddity]) -> BaseException | None:
        replaced = tuple(oddity.column for oddity in oddities if oddity not in kept)
        try:
            attempt(Experiment(odd_rows, replaced).of(dataset))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return error
        return None

    def recurs_with(kept: Collection[Oddity]) -> bool:
        error = error_with(kept)
        return not isinstance(error, Unsupported | None) and isinstance(error, WrongAnswer) == wrong

    if not oddities or error_with(()):
        return []
    kinds = defaultdict(list)
    for oddity in oddities:
        kinds[oddity.what].append(oddity)
    suspects = [oddity for alike in kinds.values() if recurs_with(alike) for oddity in alike]
    # Of many columns of one kind, a query may touch just one.
    in_roles = sorted(suspects, key=lambda oddity: oddity.column not in dataset.roles.values())
    return [oddity for oddity in in_roles[:NAMED] if recurs_with([oddity])] or suspects


def _oddity(dataset: Dataset, field: pa.Field) -> Oddity | None:
    odd_name = "" if PLAIN_NAME.fullmatch(field.name) else "its name"
    if field.type not in USUAL_TYPES:
        return Oddity(field.name, " or ".join(filter(None, [str(field.type), odd_name])))
    for what, test in _odd_values(dataset, field).items():
        if rows := profile.rows_with(dataset, test):
            return Oddity(field.name, " or ".join(filter(None, [what, odd_name])), tuple(rows))
    return Oddity(field.name, odd_name) if odd_name else None


def _odd_values(dataset: Dataset, field: pa.Field) -> dict[str, str]:
    name, tests = sql.name(field.name), {}
    if is_time(field.type):
        tests["times beyond the years 1678 to 2261"] = f"year({name}) NOT BETWEEN 1678 AND 2261"
    elif is_text(field.type):
        tests["empty text or control characters"] = rf"regexp_matches({name}, '^$|[\x00-\x1f]')"
    elif field.type == pa.float64():
        tests["NaN or infinity"] = f"NOT isfinite({name})"
    if len(dataset.schema) == 1:
        tests["nulls, which are blank lines in text"] = f"{name} IS NULL"
    return tests


def _plain(column: pa.ChunkedArray) -> pa.Array:
    """It can play the same roles."""
    numbers = np.arange(len(column))
    if is_time(column.type):
        return pa.array(PLAIN_START + numbers * np.timedelta64(1, "h"))
    values = pa.array(numbers % PLAIN_VALUES)
    return pa.array(f"v{n}" for n in values) if is_text(value_type(column.type)) else values
