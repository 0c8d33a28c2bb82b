"""Progress on standard error: a bar on a terminal, lines in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..progress import Progress, line_by_line, paced

REDRAW_EVERY = 0.2


@contextmanager
def shown_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield line_by_line(lambda line: print(line, file=sys.stderr))
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        "{task.description}",
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        "{task.fields[left]}",
    )
    # Drawn only between cases: a thread that redraws would compete with what is being timed.
    with rich.Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True
    ) as bar:
        task = bar.add_task("Starting", total=1, left="")

        def draw(stage: str, done: float, left: str) -> None:
            bar.update(task, description=stage, completed=done, left=left, refresh=True)

        bar.refresh()
        yield paced(draw, REDRAW_EVERY)
