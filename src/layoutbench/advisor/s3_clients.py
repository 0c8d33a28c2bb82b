"""How each engine's S3 client asks for a Parquet file, for the cost model."""

import math
from typing import NamedTuple

import numpy as np

from .sketch import FOOTER_ENTRY_BYTES, INDEXED_PAGE_BYTES, Sketch


class Client(NamedTuple):
    opening_trips: int  # to learn a file's size and read its tail
    tail_bytes: int  # a footer that is longer takes another trip
    merged_gap: int  # bytes between two chunks, that it fetches to save a request
    at_once: int | None  # requests. None for a group in each thread, with all of its chunks
    rows_ahead: float = math.inf  # past which it asks for no further group


# From the requests and the times that the simulated link has seen. DuckDB's are estimates.
CLIENTS = {
    "duckdb": Client(2, 1 << 18, 1 << 14, None),
    "datafusion": Client(3, 1 << 19, 1 << 20, None),
    "polars": Client(1, 1 << 18, 1 << 20, 64),
    "pyarrow": Client(5, 1 << 16, 1 << 13, 16, 1 << 21),
}
FILE_TRIPS = 2  # for each further file


class Requests:
    """Arrays have an entry for each scan."""

    def __init__(self, reads: np.ndarray, threads: int) -> None:
        """`reads` tells for each scan and column whether that is read."""
        self._reads, self._threads = reads, threads
        scans, columns = np.nonzero(reads)
        same = scans[1:] == scans[:-1]
        # Between two neighbouring columns that a scan reads lie those that it doesn't.
        self._gaps = scans[1:][same], columns[:-1][same], columns[1:][same] - 1

    def of(
        self,
        client: Client,
        sketch: Sketch,
        chunk_bytes: np.ndarray,
        files: np.ndarray | float,
        described: np.ndarray,
        opened: np.ndarray,
        probed: np.ndarray,
        indexed: bool,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The trips to open the files, those to read the groups, and the bytes that come in turn.
        `described` groups are in the files' footers, and `probed` counts Bloom filters."""
        scans, last_read, last_skipped = self._gaps
        ends, count = chunk_bytes.cumsum(), len(self._reads)
        gaps = ends[last_skipped] - ends[last_read]
        merged = gaps <= client.merged_gap
        requests = 1 + np.bincount(scans, ~merged, count)  # for a group
        group_bytes = self._reads @ chunk_bytes + np.bincount(scans, gaps * merged, count)

        lanes = client.at_once or self._threads
        footer = described / files * len(sketch.columns) * FOOTER_ENTRY_BYTES
        if indexed:  # the page index lies before the footer
            footer += (
                sketch.rows
                / sketch.files
                / sketch.layout.page_rows
                * len(sketch.columns)
                * INDEXED_PAGE_BYTES
            )
        file_waves = 1 + (files - 1) / lanes
        opening = client.opening_trips + FILE_TRIPS * (file_waves - 1)
        opening += file_waves * (footer > client.tail_bytes)
        # Each thread has a stretch of the table, and the few groups that a filter leaves lie together.
        busy = 1 + (lanes - 1) * np.minimum(opened / described, 1)
        if client.at_once:
            busy = np.minimum(
                lanes / requests, max(client.rows_ahead / sketch.layout.group_rows, 1)
            )
        waves = np.maximum(opened / busy, 1)
        in_turn = waves * group_bytes / requests + file_waves * np.maximum(
            footer, client.tail_bytes
        )
        return opening, waves + probed / lanes, in_turn
