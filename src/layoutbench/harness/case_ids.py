"""The parts of a case's id, which asv_runner spells SUITE.CLASS.BENCHMARK-INDEX."""


def suite_of(case_id: str) -> str:
    return case_id.partition(".")[0]


def benchmark_of(case_id: str) -> str:
    """Its full name, with the suite and the class."""
    return case_id.rpartition("-")[0]


def index_of(case_id: str) -> int:
    """Its place among the combinations of its benchmark's labels."""
    return int(case_id.rpartition("-")[2])
