"""Standard output and error, when they are pipes or files."""

import errno
import io
from typing import Any, TextIO

READER_GONE = (errno.EPIPE, errno.EINVAL)  # the second on Windows


class _Sink(io.FileIO):
    """A reader that has seen enough, as `head` does, is no reason to drop the job or its status."""

    _failed = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self._failed else super().write(data)
        except OSError as error:
            self._failed = True  # or Python would report it again as it exits
            if error.errno not in READER_GONE:
                raise
            return len(data)


def forgiving(stream: TextIO) -> TextIO:
    """What its encoding lacks is escaped: on Windows, a pipe's is often cp1252."""
    if stream.isatty():
        return stream
    sink = io.BufferedWriter(_Sink(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(sink, stream.encoding, "backslashreplace", line_buffering=True)
