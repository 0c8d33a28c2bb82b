"""Engines' own S3 clients, over the simulated link and against a real server."""

import random
import subprocess
import time
from contextlib import suppress
from dataclasses import replace

import httpx
import psutil
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
from servers import keys, served
from support import DATA, LAYOUTBENCH, cli, command, exported, gone, sales, wait_for

import layoutbench
from layoutbench import UserError, sql
from layoutbench.cases.case import Case, Conditions
from layoutbench.cluster.setup import Setup
from layoutbench.data.filters import one_day
from layoutbench.data.roles import Role
from layoutbench.engines.queries import Mean
from layoutbench.layouts.folders import ByMonth, Folder
from layoutbench.layouts.layout import Stored
from layoutbench.layouts.parquet import Parquet
from layoutbench.layouts.text import Csv
from layoutbench.measure import remote
from layoutbench.storage.link import Link
from layoutbench.storage.location import Location

pytestmark = pytest.mark.xdist_group("remote")
ENGINES = ["pyarrow", "polars", "datafusion", *(["duckdb"] if sql.has_extension("httpfs") else [])]
ONE_DAY = Mean(Role.MEASURE, where=one_day(Role.TIME))


@pytest.mark.parametrize(
    ("text", "link"),
    [
        ("30ms,80MB/s", Link(0.03, 80e6)),
        (" 0.1 S, 1 GiB/s", Link(0.1, 2**30)),
        ("0ms,2000kb/s", Link(0, 2e6)),
        ("S3", Link(0.035, 60e6)),
    ],
)
def test_a_link_is_read_as_people_write_it(text, link):
    assert Link.parse(text) == link


@pytest.mark.parametrize(
    "text", ["30ms", "30,80", "30ms,80Mb/s", "-1ms,80MB/s", "9s,80MB/s", "1ms,0MB/s"]
)
def test_a_link_that_is_unclear_or_endless_is_refused(text, tmp_path):
    assert "--link" in command(tmp_path, "run", DATA, f"--link={text}", status=2).stderr


def test_the_server_gives_the_asked_bytes_of_mounted_files_alone_and_no_sooner_than_the_link(
    tmp_path,
):
    draw = random.Random(1)
    (tmp_path / "t").mkdir()
    (tmp_path / "t/a&b c").write_bytes(content := draw.randbytes(600_000))
    (tmp_path / "t/private").touch()
    stored = remote._mounted(Stored("csv", Location.of(tmp_path / "t"), True, ("a&b c",)))
    folder = stored.location.url.replace("s3:/", stored.location.endpoint)
    with httpx.Client(trust_env=False) as client:
        for _ in range(20):
            first, last = sorted(draw.sample(range(len(content)), 2))
            asked = {
                f"{first}-{last}": content[first : last + 1],
                f"{first}-": content[first:],
                f"-{last}": content[-last:],
            }
            for span, part in asked.items():
                assert (
                    client.get(f"{folder}/a&b c", headers={"Range": f"bytes={span}"}).content
                    == part
                )
        for url in (
            f"{folder}/private",
            f"{stored.location.endpoint}/t/a&b c",
            stored.location.endpoint,
        ):
            assert client.get(url).status_code == 404
        remote._meter(stored, Link(0.05, 6e6))
        started = time.perf_counter()
        assert client.get(f"{folder}/a&b c").content == content
        assert time.perf_counter() - started >= 0.05 + 0.1
    assert remote._meter(stored, None) == remote.link_server.Traffic(1, 0, len(content))


def test_a_listing_of_many_pages_names_every_file(tmp_path):
    for number in range(1_005):
        (tmp_path / f"{number}").touch()
    files, folder = remote._mounted(Stored("csv", Location.of(tmp_path), True)).location.resolve()
    assert len(files.get_file_info(pyarrow.fs.FileSelector(folder, recursive=True))) == 1_005


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("layout", [Csv(), Parquet(groups=10), Folder(3), ByMonth()], ids=repr)
def test_a_real_server_sees_the_requests_and_bytes_that_are_recorded(
    s3_server, dataset, tmp_path, engine, layout
):
    case = Case(ONE_DAY, layout, engine, conditions=Conditions(remote=True))
    case = case.on(replace(dataset, cluster=Setup(storage="s3://data/counted")))
    for need in case.needs(2):
        need.build(case)

    def served_for_a_call():
        time.sleep(0.5)  # the server counts a request once it has ended
        before = served(s3_server[1])
        operation.call()
        wait_for(lambda: served(s3_server[1])[0] >= before[0] + details["requests"], 10)
        time.sleep(0.3)
        return [b - a for a, b in zip(before, served(s3_server[1]), strict=True)]

    with case.open(2, tmp_path) as operation:
        case.warm_up(operation)
        details, fetched = operation.evidence()
        recorded, seen = [details["requests"], fetched], []
        # On a loaded machine, one call's count can hold a retry, or a late request of the last.
        while recorded not in seen and len(seen) < 3:
            seen.append(served_for_a_call())
    assert recorded in seen


def test_the_suite_runs_in_a_bucket_and_is_then_not_called_simulated(bucket, tmp_path):
    before = keys(bucket)
    asked = (
        "run",
        DATA,
        "--quick",
        "--suite=remote",
        "--only=order.*polars",
        "--storage=s3://data/own",
    )
    assert "imulated" not in cli(tmp_path, *asked).stdout
    assert [(row["status"], row["simulated"]) for row in exported(tmp_path)] == [("ok", None)] * 2
    assert (
        len([key for key in keys(bucket) if key.startswith("own/") and key.endswith(".parquet")])
        == 2
    )
    cli(tmp_path, "clean")
    assert keys(bucket) == before


@pytest.mark.slow
def test_simulated_figures_say_so_everywhere_and_two_links_are_not_compared(tmp_path):
    asked = "run", DATA, "--quick", "--suite=remote", "--only=order.*(polars|duckdb)"
    assert "Simulated: 20ms,80MB/s" in " ".join(
        cli(tmp_path, *asked, "--link=20ms,80MB/s", "--machine=a").stdout.split()
    )
    rows = exported(tmp_path)
    assert all(
        row["value"] > 0.02 and row["requests"] and row["simulated"] for row in rows if row["value"]
    )
    assert ("duckdb" in ENGINES) != any("httpfs" in (row["reason"] or "") for row in rows)
    assert "Simulated: 20ms,80MB/s" in (
        page := (tmp_path / "reports/index.html").read_text("utf-8")
    )
    assert "$0.40 for a million" in page
    assert "simulated" in command(tmp_path, "compare", "a", "a", "--all").stdout
    cli(tmp_path, *asked, "--link=1ms,80MB/s", "--machine=b")
    assert [compared.changes for compared in layoutbench.compare("a", "b", workspace=tmp_path)] == [
        []
    ]


@pytest.mark.slow
def test_advice_over_a_link_times_a_partitioned_folder_in_every_client(tmp_path):
    pq.write_to_dataset(sales(3_000), tmp_path / "lake [1] 100%", ["region"])
    asked = {
        "queries": ["SELECT sum(amount) FROM t WHERE region = 'west'"],
        "budget": 1,
        "workspace": tmp_path,
    }
    advice = layoutbench.advise(
        tmp_path / "lake [1] 100%", link="5ms,80MB/s", engines=[*ENGINES, "spark"], **asked
    )
    assert (advice.before.label, {t.engine for t in advice.timings}) == (
        "your table as it is",
        {*ENGINES},
    )
    assert min(timing.after.value for timing in advice.timings) > 0.005
    assert "simulated link of 5ms,80MB/s" in advice.verdict
    assert "Spark has no reader of its own for S3" in advice.notes[0]
    with pytest.raises(UserError, match="Choose another --engine"):
        layoutbench.advise(tmp_path / "lake [1] 100%", link="s3", engines=["spark"], **asked)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "helper"),
    [
        (["--suite=remote"], "link_server"),
        (["--suite=spark", "--master=local-cluster[2,1,1024]"], "CoarseGrainedExecutorBackend"),
    ],
)
def test_a_killed_job_leaves_no_server_or_jvm(tmp_path, options, helper):
    started = []

    def has_started():
        started[:] = psutil.Process(job.pid).children(recursive=True)
        for child in started:
            with suppress(psutil.Error):  # Spark's launcher may leave a zombie
                if helper in " ".join(child.cmdline()):
                    return True
        return False

    with subprocess.Popen([*LAYOUTBENCH, "run", DATA, *options], cwd=tmp_path) as job:
        try:
            wait_for(has_started)
        finally:
            job.kill()
    wait_for(lambda: all(map(gone, started)), 60)
