"""The advisor's search, replayed on real files with a stand-in timer and a fake clock."""

import itertools

import pyarrow.parquet as pq
import pytest
from support import FooterTimer, sales

import layoutbench

ONE_CUSTOMER = "SELECT sum(amount) FROM t WHERE customer_id = 432"
ROWS = 33_000  # enough for several of the smallest row groups that are tried


@pytest.fixture
def advised(tmp_path, replay):
    """Advice on t.parquet. `advised.stages` are those of the last search."""
    pq.write_table(sales(ROWS), tmp_path / "t.parquet")

    def advise(timer_type=FooterTimer, query=ONE_CUSTOMER, **options):
        replay(timer_type)
        advise.stages = set()
        return layoutbench.advise(
            tmp_path / "t.parquet",
            queries=[query],
            workspace=tmp_path,
            progress=lambda stage, done: advise.stages.add(stage),
            **{"engines": ["duckdb"], "goal": "speed", "budget": 60} | options,
        )

    return advise


@pytest.mark.parametrize(
    ("where", "key"), [("customer_id = 432", "customer_id"), ("amount = 50.5", "amount")]
)
def test_it_picks_the_order_that_the_filter_needs(advised, where, key):
    advice = advised(query=f"SELECT sum(shop) FROM t WHERE {where}")
    assert (advice.keep, advice.plan["order"][0]) == (False, key)
    assert advice.speedup.low > 1.5
    assert not [note for note in advice.notes if "busy" in note]


def test_only_the_goal_of_speed_may_pass_the_size_limit(advised):
    class SlowToUnpack(FooterTimer):
        def seconds(self, query, stored):
            amounts = pq.read_metadata(stored.path).row_group(0).column(1)
            return super().seconds(query, stored) * (
                1 if amounts.compression == "UNCOMPRESSED" else 1.5
            )

    fast, balanced = (advised(SlowToUnpack, goal=goal) for goal in ("speed", "balanced"))
    limit = min(file.bytes for file in (balanced.before, *balanced.defaults))
    assert balanced.after.bytes <= limit < fast.after.bytes
    assert fast.after.seconds.value < balanced.after.seconds.value


def test_steps_are_dropped_when_the_clock_runs_out(advised):
    class Slow(FooterTimer):
        seconds_a_file = 4

    variations = "Timing variations on the best"
    unhurried = advised()
    assert (variations in advised.stages, unhurried.rounds) == (True, 5)
    hurried = advised(Slow, budget=17)
    assert (variations in advised.stages, hurried.rounds, hurried.candidates) == (False, 2, [])
    assert hurried.plan["order"][0] == "customer_id"


def test_a_layout_with_a_fault_is_rejected(advised):
    class WrongIfSorted(FooterTimer):
        def round(self, files):
            for label, stored in files.items():
                if pq.read_table(stored.path)["sold"] != sales(ROWS)["sold"]:
                    self.faults[label] = "DuckDB gives another answer to query 1"
            return super().round(files)

    advice = advised(WrongIfSorted)
    assert advice.plan["order"] == []
    assert any("another answer" in note for note in advice.notes)


def disturbed(shares):
    """In the fresh measurement, other programs take these shares of the CPU, round by round."""
    shares = iter(shares)

    class Disturbed(FooterTimer):
        def round(self, files):
            self.others_share = next(shares) if "best layout" in files else 0
            return super().round(files)

        def seconds(self, query, stored):
            return super().seconds(query, stored) * (1 + 100 * self.others_share)

    return Disturbed


def test_disturbed_rounds_are_done_again_and_left_out(advised):
    shares = iter([0.5, 0, 0.5, 0.5, 0, 0, 0, 0, "unused"])
    advice = advised(disturbed(shares))
    assert (advice.rounds, list(shares)) == (5, ["unused"])
    assert advice.before.seconds.high == pytest.approx(0.001 + 1e-6 * ROWS, rel=0.05)
    assert not [note for note in advice.notes if "busy" in note]


def test_a_busy_machine_is_named(advised):
    (note,) = (note for note in advised(disturbed(itertools.repeat(0.5))).notes if "busy" in note)
    assert note.startswith("The machine was busy")
    assert "50% of the CPU" in note


def test_an_input_that_is_already_best_is_kept(advised, tmp_path):
    exec(advised().code, names := {})
    names["write"](sales(ROWS), tmp_path / "t.parquet")
    advice = advised()
    assert advice.keep
    assert advice.verdict.startswith("Keep your file")
