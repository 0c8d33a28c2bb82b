"""What does it cost to let a CSV reader guess the types, in time and in wrong values?"""

from layoutbench.suite import FILE_ENGINES, Csv, Head, Read, ReadGuessing, Trap, guessed, timed

SLICE = Head(131_072)
TABLES = {
    "dataset": SLICE,
    **{trap: Trap(trap) for trap in ("late decimal", "leading zeros", "long ids")},
}


class TypeInference:
    quick_slice = "time_read"

    time_read = timed(
        Csv(), SLICE, types={"told": Read(), "guessed": ReadGuessing()}, engine=FILE_ENGINES
    )
    track_misreads = guessed(Csv(), table=TABLES, engine=FILE_ENGINES)
