"""What a user's table may hold that not every engine and format can.

Which of them can hold what changes with every release, so it is found by trying. A case that goes
wrong on such a column is skipped, with the column named. On any other it has failed.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from .. import sql
from ..data import profile
from ..data.dataset import Dataset
from ..data.kinds import is_text, is_time
from ..errors import Failed, Unsupported, UserError, WrongAnswer, is_disk_full

USUAL_TYPES = (
    *(pa.int32(), pa.int64(), pa.float64(), pa.bool_(), pa.timestamp("us"), pa.date32()),
    *(pa.string(), pa.large_string()),
)
NAMED = 3


@contextmanager
def allowing_for_oddities(dataset: Dataset, columns: Sequence[str], who: str) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, UserError, Unsupported, Failed):
        raise
    except BaseException as error:  # a Polars panic is no Exception
        of_the_machine = (
            getattr(error, "errno", None) or isinstance(error, MemoryError) or is_disk_full(error)
        )
        if dataset.generated or of_the_machine or not (odd := _oddities(dataset, columns)):
            raise
        fault = "changes values" if isinstance(error, WrongAnswer) else "stops"
        more = f" and {len(odd) - NAMED} more such columns" * (len(odd) > NAMED)
        raise Unsupported(
            f"{who} {fault} on a table with {', '.join(odd[:NAMED])}{more}"
        ) from error


def _oddities(dataset: Dataset, columns: Sequence[str]) -> list[str]:
    """The rarest kinds first."""
    found = []
    for field in sorted(map(dataset.schema.field, columns), key=lambda f: not f.type.num_fields):
        if field.type not in USUAL_TYPES:
            found.append(f"{field.name} ({field.type})")
        elif not re.fullmatch(r"\w[\w ]*", field.name):
            found.append(f"the name {field.name}")
        elif what := _odd_values(dataset, field):
            found.append(f"{field.name} ({what})")
    return found


def _odd_values(dataset: Dataset, field: pa.Field) -> str | None:
    name, tests = sql.name(field.name), {}
    if is_time(field.type):
        tests["times beyond the years 1678 to 2261"] = f"year({name}) NOT BETWEEN 1678 AND 2261"
    elif is_text(field.type):
        tests["empty text or control characters"] = rf"regexp_matches({name}, '^$|[\x00-\x1f]')"
    elif field.type == pa.float64():
        tests["NaN or infinity"] = f"NOT isfinite({name})"
    if len(dataset.schema) == 1:
        tests["nulls, which are blank lines in text"] = f"{name} IS NULL"
    return next((what for what, test in tests.items() if profile.holds(dataset, test)), None)
