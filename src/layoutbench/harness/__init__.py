"""Everything that knows asv.

Two sides meet here. `plugin` and what it imports run in asv's own process, from the working tree,
and need only asv and the standard library. `worker`, `prepare` and `benchmark_types` run in the
environment under test, which may hold an older commit: so `messages` never lose or rename a field.
"""
