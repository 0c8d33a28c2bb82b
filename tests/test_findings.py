"""What the report says of a run: its choices, sentences and verdicts."""

import random
import re
import shutil
from dataclasses import replace

import pytest
from support import DATA, ONE_CASE, command, invented_run, quick_run, save_run

import layoutbench
from layoutbench.reporting.findings import answer_all
from layoutbench.results.saved import read_results


def answers(run):
    return {answered.finding.name: answered.answer for answered in answer_all([run])}


def with_values(run, suite, benchmark, values, **changes):
    """Give the cases of each label a value, with 1% of noise if it is a time."""

    def changed(case):
        labels = values.keys() & set(case.params.values())
        if (case.suite, case.benchmark) != (suite, benchmark) or not labels:
            return case
        noise = [0.99, 1, 1.01][: len(case.rounds)] if case.unit == "seconds" else [1]
        return replace(case, rounds=[values[min(labels)] * n for n in noise], **changes)

    return replace(run, cases=list(map(changed, run.cases)))


@pytest.mark.parametrize(
    ("csv_time", "words", "verdict", "pick"),
    [
        (27, "was 27× faster than from CSV", "holds", "Parquet"),
        (6, "was 6.0× faster than from CSV", "same direction, smaller here", "Parquet"),
        (60, "was 60× faster than from CSV", "same direction, larger here", "Parquet"),
        (0.5, "was 2.0× slower than from CSV", "doesn't hold", "CSV"),
        (1.001, "was about as fast as from CSV", "doesn't hold", "Parquet or CSV (a tie)"),
    ],
)
def test_the_wording_follows_the_data(workspace, csv_time, words, verdict, pick):
    run = invented_run(workspace)
    run = with_values(run, "formats", "time_mean", {"parquet": 1, "csv": csv_time})
    answer = answers(run)["formats-mean"]
    assert words in answer.text
    assert (answer.claims[0].verdict, answer.choice.pick) == (verdict, pick)


@pytest.mark.parametrize(
    ("pandas_time", "verdict"), [(1.4, "same direction, smaller here"), (12, "holds")]
)
def test_a_bound_holds_only_above_it(workspace, pandas_time, verdict):
    times = {"polars": 1, "pandas": pandas_time}
    run = with_values(invented_run(workspace), "formats", "time_mean", times)
    claim = answers(run)["formats-format-or-library"].claims[1]
    assert ("over 10×" in claim.text, claim.verdict) == (True, verdict)
    assert "for pandas against 995 ms for Polars" in claim.why


@pytest.mark.parametrize(("zstd_3_time", "pick"), [(1.1, "zstd-3"), (3, "zstd-1")])
def test_the_codec_is_the_smallest_that_is_quick_enough(workspace, zstd_3_time, pick):
    run = invented_run(workspace)
    codecs = {case.params["codec"] for case in run.cases if case.suite == "codecs"}
    sizes = dict.fromkeys(codecs, 100) | {"zstd-1": 90, "zstd-3": 80}
    run = with_values(run, "codecs", "track_file_bytes", sizes)
    for task in ("time_read", "time_write"):
        run = with_values(run, "codecs", task, dict.fromkeys(codecs, 1) | {"zstd-3": zstd_3_time})
    assert answers(run)["codecs-frontier"].choice.pick == pick


def test_row_groups_are_chosen_in_rows_and_a_win_by_noise_is_a_tie(workspace):
    run = invented_run(workspace)
    timed = [c for c in run.cases if (c.suite, c.benchmark) == ("row_groups", "time_one_day")]
    times = {next(iter(case.params.values())): 9.0 for case in timed}
    times |= {"Polars default": 2.82, "DuckDB default": 2.84}
    choice = answers(with_values(run, "row_groups", "time_one_day", times))[
        "row-groups-group-size"
    ].choice
    assert choice.pick == "131,072 rows or 122,880 rows (a tie)"


def test_a_bloom_filter_gets_no_credit_where_the_same_bytes_were_read(workspace):
    times = {"Bloom filter": 1, "no filter": 1.78}
    run = with_values(quick_run(workspace), "pages", "time_one_id", times, bytes_read=10**6)
    text = answers(run)["pages-bloom-filter"].text
    assert "no engine read clearly fewer bytes" in text
    assert "1.78" not in text


def test_a_quick_run_gives_times_no_verdict_and_rough_choices(workspace):
    answer = answers(quick_run(workspace))["formats-mean"]
    assert answer.claims[0].verdict == "not comparable"
    assert (answer.choice.pick, answer.choice.sureness) == ("Parquet", "rough: a quick run")


def test_synthetic_sizes_give_no_verdict(workspace):
    run = invented_run(workspace)
    real = replace(run, dataset=replace(run.dataset, synthetic=False))
    assert answers(run)["formats-file-size"].claims[0].verdict == "not comparable"
    real = with_values(real, "formats", "track_file_bytes", {"parquet": 158e6, "csv": 990e6})
    assert answers(real)["formats-file-size"].claims[0].verdict == "holds"


def test_a_finding_on_a_failed_case_says_so(workspace):
    run = invented_run(workspace)
    cases = [
        replace(c, status="wrong", reason="It lied") if c.engine == "polars" else c
        for c in run.cases
    ]
    assert "It lied" in answers(replace(run, cases=cases))["formats-mean"].text


def test_an_unreadable_file_is_named_and_hides_no_other(workspace):
    for machine, pattern in (
        ("cut", "*.json"),
        ("sidecar", "*.layoutbench"),
        ("newer", "*.layoutbench"),
    ):
        invented_run(workspace, machine=machine)
        (path,) = (workspace / "results" / machine).glob(pattern)
        text = path.read_text()
        path.write_text(
            text.replace('"format":1', '"format":99') if machine == "newer" else text[:99]
        )
    said = command(workspace, "report").stderr
    page = (workspace / "reports/index.html").read_text()
    assert said.count("was left out") == page.count("was left out") == 3
    assert "newer layoutbench" in page
    assert "Averaging one column from Parquet" in page


def test_a_copied_folder_is_another_machine(workspace):
    shutil.copytree(workspace / "results/first", workspace / "results/second")
    assert {row.machine for row in layoutbench.export(workspace=workspace)} == {"first", "second"}


@pytest.mark.parametrize("seed", range(12))
def test_any_part_of_a_run_with_any_failures_gives_findings(workspace, seed):
    run, rng = invented_run(workspace), random.Random(seed)
    labels = sorted({label for case in run.cases for label in case.params.values()})
    for _ in range(40):
        absent, failed = (set(rng.sample(labels, rng.choice([0, 2, 10, 40]))) for _ in range(2))
        rounds, share = rng.choice([1, 5]), rng.choice([1, 0.9])
        cases = [
            replace(case, status="failed", reason="It broke", details={})
            if failed & set(case.params.values())
            else replace(
                case, rounds=case.rounds[:rounds], bytes_read=rng.choice([case.bytes_read, None])
            )
            for case in run.cases
            if not absent & set(case.params.values()) and rng.random() < share
        ]
        found = list(answer_all([replace(run, cases=cases)]))
        assert not [a.answer.text for a in found if re.search(r"\b(nan|inf|None)\b", a.answer.text)]
    shutil.rmtree(workspace / "results")
    save_run(workspace, replace(run, cases=cases))
    assert layoutbench.report(workspace=workspace).read_text().count("<article") == len(found)


def test_history_shows_a_count_that_leaves_zero(workspace):
    run = invented_run(workspace, date=1)
    cases = [replace(case, rounds=[1]) if case.unit == "misreads" else case for case in run.cases]
    save_run(workspace, replace(run, commit="b" * 40, date=2, cases=cases))
    assert "from 0 to 1" in layoutbench.report(workspace=workspace).read_text()


def test_a_table_keeps_the_name_that_its_user_gave_it(start_with_a_run, tmp_path):
    start_with_a_run()
    command(tmp_path, "run", DATA, *ONE_CASE, "--name", "Orders <2024>", "--threads", "1")
    assert {run.dataset.title for run in read_results(tmp_path / "results").runs} == {
        "Orders <2024>"
    }
    assert "Orders &lt;2024&gt;" in (tmp_path / "reports/index.html").read_text("utf-8")
    assert "one line" in command(tmp_path, "run", DATA, "--name", "a\nb", status=2).stderr


def with_times(run, suite, benchmark, times, noisy=()):
    """Give each case its time by its labels, or 1 s. Those in `noisy` vary wildly between rounds."""

    def changed(case):
        if (case.suite, case.benchmark, case.status) != (suite, benchmark, "ok"):
            return case
        labels = tuple(case.params.values())
        noise = [0.02, 0.2, 1, 5, 50] if labels in noisy else [0.99, 1, 1, 1, 1.01]
        rounds = [times.get(labels, 1) * n for n in noise]
        return replace(case, rounds=rounds, together="", pairing_factor=1)

    return replace(run, cases=list(map(changed, run.cases)))


def test_engines_that_clearly_disagree_are_both_named(workspace):
    times = {("parquet", "polars"): 0.5, ("parquet", "duckdb"): 2, ("parquet", "pandas"): 20}
    noisy = [("parquet", "pandas")]
    run = with_times(invented_run(workspace), "formats", "time_mean", times, noisy)
    text = answers(run)["formats-mean"].text
    assert "2.0× faster than from CSV in Polars, and 2.0× slower in DuckDB" in text


def test_a_noisy_gap_between_writers_hides_no_clear_one(workspace):
    times = {("pandas", "duckdb"): 2, ("pandas", "polars"): 20}
    noisy = [("pandas", "polars")]
    run = with_times(invented_run(workspace), "writers", "time_one_day", times, noisy)
    text = answers(run)["writers-readers"].text
    assert text.startswith("It can. For one day, DuckDB read")


def test_parquet_wins_no_change_by_noise(workspace):
    times = {("parquet", "add a row"): 0.999}
    run = with_times(invented_run(workspace), "updates", "time_change", times)
    assert "To add a row, nothing was clearly faster" in answers(run)["updates-changes"].text


def test_one_thread_is_not_compared_with_itself(workspace):
    text = answers(invented_run(workspace, threads=1))["row-groups-parallelism"].text
    assert text == "This run had one thread, and it takes several to tell."


def test_a_table_of_three_columns_compares_one_with_two(workspace):
    run = with_values(invented_run(workspace), "formats", "time_width", {"1": 1, "2": 2})
    cases = [
        replace(case, status="skipped", reason="The table is narrower")
        if case.benchmark == "time_width" and int(case.params["columns"]) > 3
        else case
        for case in run.cases
    ]
    answer = answers(replace(run, cases=cases))["formats-fewer-columns"]
    assert "the first column of Parquet was 2.0× faster than reading 2" in answer.text
    assert answer.claims[0].verdict == "holds"


def test_parquet_is_not_said_to_win_even_where_it_lost(workspace):
    times = {("parquet", "pandas"): 3}
    run = with_times(invented_run(workspace), "formats", "time_mean", times)
    text = answers(run)["formats-format-or-library"].text
    assert "In pandas, where it took longest, Parquet was 3.0× slower" in text


def test_a_page_index_is_judged_by_time_where_no_bytes_are_counted(workspace):
    times = {"page index": 1, "no index": 4}
    run = with_values(invented_run(workspace), "pages", "time_one_day", times, bytes_read=None)
    answer = answers(run)["pages-page-index"]
    assert "the file with a page index was 4.0× faster" in answer.text
    assert [chart.title for chart in answer.charts] == ["Time to average one day"]
    assert answer.claims[0].verdict == "not comparable"
