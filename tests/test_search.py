"""The advisor's search, replayed on real files with a stand-in timer and a fake clock."""

import itertools
import re
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import FooterTimer, sales

import layoutbench
from layoutbench.advisor import search
from layoutbench.advisor.search import Search
from layoutbench.layouts.plan import load_plan

ONE_CUSTOMER = "SELECT sum(amount) FROM t WHERE customer_id = 432"
ROWS = 33_000  # enough for several of the smallest row groups that are tried
COMPACT = {
    "compression": "zstd",
    "use_dictionary": ["region", "shop"],
    "column_encoding": {"sold": "DELTA_BINARY_PACKED"},
}


@pytest.fixture
def advised(tmp_path, replay):
    """Advice on t.parquet."""
    pq.write_table(sales(ROWS), tmp_path / "t.parquet")

    def advise(timer_type=FooterTimer, queries=(ONE_CUSTOMER,), **options):
        replay(timer_type)
        return layoutbench.advise(
            tmp_path / "t.parquet",
            queries=queries,
            workspace=tmp_path,
            **{"engines": ["duckdb"], "goal": "speed", "budget": 60} | options,
        )

    return advise


def keys(advice):
    return [key["column"] if isinstance(key, dict) else key for key in advice.plan["order"]]


@pytest.mark.parametrize(
    ("where", "key"), [("customer_id = 432", "customer_id"), ("amount = 50.5", "amount")]
)
def test_it_picks_the_order_that_the_filter_needs(advised, where, key):
    advice = advised(queries=[f"SELECT sum(shop) FROM t WHERE {where}"])
    assert (advice.keep, keys(advice)) == (False, [key])
    assert advice.speedup.low > 1.5
    assert any("unsorted" in candidate.label for candidate in advice.candidates)
    assert all(candidate.predicted for candidate in advice.candidates)
    assert not [note for note in advice.notes if "busy" in note]


def test_two_filters_share_the_order_by_how_often_they_run(advised):
    amounts = [f"SELECT sum(shop) FROM t WHERE amount = {n}.5" for n in range(10, 60)]
    assert set(keys(advised(queries=[ONE_CUSTOMER, amounts[0]]))) == {"customer_id", "amount"}
    assert keys(advised(queries=[ONE_CUSTOMER, *amounts])) == ["amount"]


def test_balanced_is_no_larger_than_the_input_and_offers_what_is(advised, tmp_path):
    pq.write_table(sales(ROWS), tmp_path / "t.parquet", **COMPACT)
    fast, balanced = (advised(goal=goal) for goal in ("speed", "balanced"))
    assert (fast.keep, fast.after.bytes > fast.before.bytes, balanced.keep) == (False, True, True)
    (larger,) = balanced.alternatives
    assert re.search(r"faster than your file, but it is \d+% larger", larger.words)


def test_a_table_that_there_is_time_to_sort_once_gets_the_offer(advised, tmp_path, monkeypatch):
    pq.write_table(sales(ROWS), tmp_path / "t.parquet", **COMPACT)
    monkeypatch.setattr(Search, "write_seconds", 1_000)
    advice = advised(goal="balanced")
    assert (len(advice.candidates), [offer.name for offer in advice.alternatives]) == (
        1,
        ["larger"],
    )
    assert advice.alternatives[0].speedup.low > 1.5


def test_a_sample_shows_what_sorting_costs_a_column_that_neighbours_share(
    advised, tmp_path, monkeypatch
):
    draw, rows = np.random.default_rng(1), 600_000
    shared = draw.random(rows // 20).repeat(20)
    table = pa.table({"customer_id": draw.integers(0, 500, rows), "amount": shared})
    pq.write_table(table, tmp_path / "t.parquet")
    monkeypatch.setattr(search, "SAMPLE_ROWS", 8_000)
    monkeypatch.setattr(search, "SORTED_SHARE", 0.5)
    found, likely_groups = [], Search.likely_groups

    def recording(self, neighbours, layout):
        sample = likely_groups(self, neighbours, layout)
        found.extend([sample] if layout.order else [])
        return sample

    monkeypatch.setattr(Search, "likely_groups", recording)
    advised()
    assert (
        max(len(sample["amount"].unique()) / len(sample) for sample in found) > 0.5
    )  # not 1 in 20


def test_no_kind_is_slowed_and_a_trade_that_would_is_offered(advised, tmp_path):
    pq.write_table(sales(ROWS), tmp_path / "t.parquet", row_group_size=4_200)
    one_day = "SELECT sum(shop) FROM t WHERE sold BETWEEN '2025-01-01' AND '2025-01-02'"
    advice = advised(queries=[ONE_CUSTOMER] * 50 + [one_day])
    assert advice.keep or advice.worst.speedup.value > 1 / 1.1
    (trade,) = advice.alternatives
    assert re.search(r"faster than .*, but query 2 took [\d.]+× as long", trade.words)
    assert "customer_id" in load_plan(trade.plan_path).order.columns


def test_a_loss_outside_the_workload_is_a_figure(advised, tmp_path):
    pq.write_table(sales(ROWS), tmp_path / "t.parquet", row_group_size=4_200)
    advice = advised()
    served = advice.kinds[-1]
    assert (advice.keep, served.runs, "sold" in served.sql) == (False, 0, True)
    assert served.timings[0].speedup.high < 0.5


def test_the_proof_has_values_that_the_search_never_had(advised):
    asked = defaultdict(set)

    class Recording(FooterTimer):
        def time(self, files, rounds):
            asked[len(rounds)] |= {queries[0].sql for queries in rounds}
            return super().time(files, rounds)

    advised(Recording)
    assert (len(asked[2]), len(asked[1]), asked[1] & asked[2]) == (2, 5, set())


def test_a_budget_that_runs_out_gives_the_best_so_far_and_says_so(advised):
    class Slow(FooterTimer):
        seconds_a_file = 4

    assert advised().rounds == 5
    hurried = advised(Slow, budget=17)
    assert (hurried.rounds, len(hurried.candidates), keys(hurried)) == (2, 1, ["customer_id"])
    assert any("ran out before trying a layout (best unsorted" in note for note in hurried.notes)


def test_a_layout_with_a_fault_is_rejected(advised):
    class WrongIfSorted(FooterTimer):
        def time(self, files, rounds):
            for label, stored in files.items():
                if pq.read_table(stored.path)["sold"] != sales(ROWS)["sold"]:
                    self.faults[label] = "DuckDB gives another answer to query 1"
            return super().time(files, rounds)

    advice = advised(WrongIfSorted)
    assert advice.plan["order"] == []
    assert any("another answer" in note for note in advice.notes)


def test_a_default_that_wins_is_advised(advised):
    class QuickOnItsOwn(FooterTimer):
        def seconds(self, query, stored):
            own = "DuckDB" in pq.read_metadata(stored.path).created_by
            return 0.001 if own else super().seconds(query, stored)

    advice = advised(QuickOnItsOwn)
    assert advice.verdict.startswith("Rewrite your file with DuckDB’s defaults")
    out = advice.code_path.with_name("out.parquet")
    subprocess.run([sys.executable, *advice.command[1:-1], out], check=True)
    assert "DuckDB" in pq.read_metadata(out).created_by


def disturbed(shares):
    """In the fresh measurement, other programs take these shares of the CPU, round by round."""
    shares = iter(shares)

    class Disturbed(FooterTimer):
        def time(self, files, rounds):
            self.others_share = 0 if rounds[1:] else next(shares)
            return super().time(files, rounds)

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
