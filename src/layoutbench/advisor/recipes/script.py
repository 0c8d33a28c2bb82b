"""What the recipes share: the frame of a script, and what a writer with fewer settings gives up."""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from ...data.intake.metadata import SPARK
from ...data.kinds import is_inside
from ...layouts.layout import Codec
from ...layouts.parquet import PART, Parquet

TITLE = "The layout that layoutbench advised"
VALUE_BYTES, LEAST_PAGE_BYTES = 4, 1 << 12
SCRIPT = '''\
"""{title}. Run it with two paths: the table, and where to write it."""

import os
import sys
{imports}


def write(table, path):
{body}


if __name__ == "__main__":
    source, out = sys.argv[1:]
    if os.path.lexists(out):
        sys.exit(f"{{out}} exists. Choose another name.")
{main}
'''
ON_DISK = """\
if "://" in source + out:
    sys.exit("Give paths on a disk. `layoutbench rewrite` takes s3://.")
import pyarrow.dataset

"""
ONE_FILE = """\
table = pyarrow.dataset.dataset(source).to_table()
{times}write({table}, out)"""
EACH_PARTITION = """\
files = list(pyarrow.dataset.dataset(source).get_fragments())
schema = pyarrow.unify_schemas([file.physical_schema for file in files], promote_options="permissive")
for folder in sorted({{os.path.dirname(file.path) for file in files}}):
    own = [file.path for file in files if os.path.dirname(file.path) == folder]
    os.makedirs(to := os.path.normpath(os.path.join(out, os.path.relpath(folder, source))))
    table = pyarrow.dataset.dataset(own, schema).to_table()
{times}    write({table}, {to})"""
SPARK_TIMES = """\
for name in {names}:  # from INT96, which pyarrow reads without its zone
    times = table[name].cast(pyarrow.timestamp("us", "UTC"))
    table = table.set_column(table.schema.get_field_index(name), name, times)
"""
UNREADABLE = 'sys.exit("Your table is no plain Parquet. Call write() in the job that makes it.")'


class Script(NamedTuple):
    code: str
    loses: list[str]


@dataclass(frozen=True)
class Wanted:
    layout: Parquet
    schema: pa.Schema  # of one file
    is_plain: bool = True  # whether a library reads the input rightly without being told how
    in_folder: bool = False
    queried: Collection[str] = ()
    row_bytes: float = 0  # in a file, roughly

    @property
    def one_codec(self) -> Codec:
        """For a writer that has one for all columns: most queried ones', unless that would leave
        the others uncompressed too."""
        codecs = {column.codec for column in self.layout.columns}
        own = [
            c.codec for c in self.layout.columns if any(is_inside(c.path, n) for n in self.queried)
        ]
        ((codec, _),) = Counter(own or sorted(codecs) or [self.layout.codec]).most_common(1)
        return "snappy" if codec == "none" and len(codecs) > 1 else codec

    @property
    def page_bytes(self) -> int:
        """For a writer that can't count a page's rows."""
        small = max(self.layout.page_rows * VALUE_BYTES, LEAST_PAGE_BYTES)
        return small if self.layout.page_index else self.layout.page_bytes

    def losses(self, *settings: str) -> list[str]:
        """Those of the settings that the layout has, in words."""
        return [words for setting, words in self._settings() if setting in settings]

    def _settings(self) -> Iterator[tuple[str, str]]:
        layout, codec = self.layout, self.one_codec
        if others := sum(column.codec != codec for column in layout.columns):
            yield (
                "codecs",
                f"each column’s codec ({others} of {len(layout.columns)} change to {codec})",
            )
        encodings = {column.encoding for column in layout.columns}
        if encodings - {"dictionary"}:
            yield "encodings", "each column’s encoding"
        if encodings & {"delta", "split"}:
            yield "newer encodings", "delta and byte-stream-split encodings"
        if layout.bloom_filters:
            yield "bloom_filters", f"Bloom filters on {', '.join(layout.bloom_filters)}"
            yield "chosen bloom_filters", "which columns get Bloom filters"
        if layout.no_statistics:
            yield "no_statistics", "leaving out statistics"
        if layout.file_rows:
            yield "file_rows", "the size of files"
        if layout.int96:
            yield "int96", "INT96 times"


def framed(imports: Sequence[str], body: Sequence[str], main: str) -> str:
    return SCRIPT.format(
        title=TITLE,
        imports="\n".join(imports),
        body=textwrap.indent("\n".join(body), "    "),
        main=textwrap.indent(main, "    "),
    )


def reading_with_pyarrow(wanted: Wanted, table: str = "table", *, to_folder: bool = False) -> str:
    """A script's main part. `table` makes the writer's own kind of table from pyarrow's."""
    if not wanted.is_plain:
        return UNREADABLE
    names = [field.name for field in wanted.schema if field.type == pa.timestamp("us", "UTC")]
    from_spark = names and SPARK in (wanted.schema.metadata or {}) and table != "table"
    times = SPARK_TIMES.format(names=names) if from_spark else ""
    return ON_DISK + (EACH_PARTITION if wanted.in_folder else ONE_FILE).format(
        table=table,
        times=textwrap.indent(times, "    " if wanted.in_folder else ""),
        to="to" if to_folder else f"os.path.join(to, {PART!r})",
    )


def field_path(name: str, schema: pa.Schema) -> list[str]:
    """A key may be a struct's field."""
    return [name] if name in schema.names else name.split(".")
