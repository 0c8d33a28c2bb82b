"""Which cases answer one question, and so are timed side by side."""

import itertools
from collections import defaultdict

from ..cases.case import BoundCase
from ..cases.needs import memory_needed
from ..engines.queries import Edit, Sql, Write
from .case_ids import benchmark_of

MOST_OPEN = 32  # cases at once. A larger question is cut into several


def name_questions(cases: dict[str, BoundCase], memory: int) -> dict[str, str]:
    """A question is one benchmark's cases in one engine. Where each engine has layouts of its own,
    as databases do, it is all of the benchmark's."""
    by_benchmark = defaultdict(list)
    for case_id in cases:
        by_benchmark[benchmark_of(case_id)].append(case_id)
    groups = defaultdict(list)
    for benchmark, ids in by_benchmark.items():
        read_by = {(cases[case_id].layout, cases[case_id].case.engine) for case_id in ids}
        shared = len({layout for layout, _ in read_by}) < len(read_by)
        for case_id in ids:
            case = cases[case_id]
            sql = case.query.text if isinstance(case.query, Sql) else ""
            groups[benchmark, case.case.engine if shared else "", sql].append(case_id)
    names: dict[str, str] = {}
    for ids in groups.values():
        # A case that writes holds its table for as long as it is open.
        held = sum(memory_needed(cases[c]) for c in ids if isinstance(cases[c].query, Write | Edit))
        size = MOST_OPEN if held <= memory else 1
        for question in itertools.batched(ids, size, strict=False):
            names |= dict.fromkeys(question, question[0])
    return names
