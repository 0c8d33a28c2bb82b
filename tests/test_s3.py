"""A real S3 server as DATA, and as the place that `rewrite` writes to."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import deltalake
import polars as pl
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
from pyiceberg.table import StaticTable
from servers import KEY, SECRET, free_ports, keys
from support import DATA, cli, sales
from test_table_formats import LIVE, delta, iceberg

import layoutbench
from layoutbench import UserError
from layoutbench.rewriting import bucket_output, job
from layoutbench.storage.s3 import client_for, delete_own_folder, require_writable

pytestmark = pytest.mark.xdist_group("s3")


def test_s3_works_as_data_and_follows_changes(bucket, tmp_path):
    pq.write_table(sales(30), "in/day=1/a.parquet", filesystem=bucket)
    pq.write_table(sales(20), "in/day=2/b.parquet", filesystem=bucket)
    assert (
        layoutbench.fetch("s3://data/in", workspace=tmp_path).table()["day"].to_pylist()
        == [1] * 30 + [2] * 20
    )
    bucket.delete_file("in/day=1/a.parquet")
    assert layoutbench.fetch("s3://data/in/", workspace=tmp_path).rows == 20
    cli(tmp_path, "rewrite", "s3://data/in/day=2/b.parquet", "b.parquet")
    assert pq.read_table(tmp_path / "b.parquet") == sales(20)


def test_each_server_has_its_own_copy(bucket, tmp_path, monkeypatch):
    pq.write_table(sales(30), "served/a.parquet", filesystem=bucket)
    endpoint = os.environ["AWS_ENDPOINT_URL"]
    for spelling in (endpoint, f"{endpoint}/"):
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", spelling)
        layoutbench.fetch("s3://data/served", workspace=tmp_path)
    assert len(list(tmp_path.glob("datasets/downloads/s3-*"))) == 2


def test_our_folders_note_is_written_once_and_again_after_it_is_deleted(bucket):
    url = f"s3://data/{(folder := 'noted/layoutbench-' + '0' * 32)}"
    require_writable(url)
    bucket.open_output_stream(note := f"{folder}/README").close()
    require_writable(url)
    assert bucket.get_file_info(note).size == 0
    delete_own_folder(url)
    require_writable(url)
    assert bucket.get_file_info(note).size > 0
    delete_own_folder(url)


def test_no_object_is_taken_for_our_own_leftover(bucket, tmp_path):
    for name in ("2024-02.parquet", "2024-03.partial.parquet"):
        pq.write_table(sales(30), f"months/{name}", filesystem=bucket)
    assert layoutbench.fetch("s3://data/months", workspace=tmp_path).rows == 60


def test_a_delta_table_on_s3_gives_its_live_rows(bucket, tmp_path):
    deltalake.write_deltalake(local := tmp_path / "local", sales(300), partition_by=["region"])
    deltalake.DeltaTable(local).delete("shop < 5")
    pyarrow.fs.copy_files(str(local), "live", destination_filesystem=bucket)
    rows = layoutbench.fetch("s3://data/live", workspace=tmp_path / "workspace").table()
    assert sorted(rows["shop"].to_pylist()) == sorted(
        n for n in sales(300)["shop"].to_pylist() if n >= 5
    )


def test_a_part_of_a_delta_table_on_s3_is_refused(bucket, tmp_path):
    pq.write_table(sales(30), "delta/month=1/a.parquet", filesystem=bucket)
    bucket.open_output_stream("delta/_delta_log/00000000000000000000.json").close()
    for data in ("delta/month=1", "delta/month=1/a.parquet"):
        with pytest.raises(layoutbench.UserError, match="data/delta, a Delta Lake table"):
            layoutbench.fetch(f"s3://data/{data}", workspace=tmp_path)


def test_one_partition_on_s3_takes_a_plan_that_sorts_by_its_key(bucket, tmp_path):
    pq.write_table(sales(30), "lake/month=4/a.parquet", filesystem=bucket)
    (tmp_path / "plan.json").write_text('{"format": 1, "order": ["month", "amount"]}')
    cli(tmp_path, "rewrite", "s3://data/lake/month=4", "fast/month=4", "--plan", "plan.json")
    assert pq.read_table(tmp_path / "fast").drop_columns("month") == sales(30).sort_by("amount")


def test_keys_that_differ_by_case_are_both_read_or_refused(bucket, tmp_path):
    for country in ("us", "US"):
        pq.write_table(sales(30), f"cased/country={country}/a.parquet", filesystem=bucket)
    (tmp_path / "datasets/downloads").mkdir(parents=True)
    (tmp_path / "datasets/downloads/.GITIGNORE").touch()  # as a laptop's disk would answer
    with pytest.raises(layoutbench.UserError, match="both country=US and country=us"):
        layoutbench.fetch("s3://data/cased", workspace=tmp_path)
    if sys.platform == "linux":
        assert layoutbench.fetch("s3://data/cased", workspace=tmp_path / "other").rows == 60


def test_a_bucket_in_another_region_is_found(tmp_path):
    pq.write_table(sales(30), sink := pyarrow.BufferOutputStream())
    content = sink.getvalue().to_pybytes()

    class Elsewhere(BaseHTTPRequestHandler):
        def do_HEAD(self):
            right = "/eu-west-1/s3/" in self.headers["Authorization"]
            self.send_response(301 if not right else 404 if "?" in self.path else 200)
            self.send_header("x-amz-bucket-region", "eu-west-1")
            self.send_header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
            body = content if right and self.path == "/far/t.parquet" else b""
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_REGION": "us-east-1"}
        env["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{server.server_port}"
        cli(tmp_path, "rewrite", "s3://far/t.parquet", "t.parquet", env=env)
        server.shutdown()
    assert pq.read_table(tmp_path / "t.parquet") == sales(30)


def test_bad_storage_gets_a_clear_error_that_holds_no_key(bucket, tmp_path):
    (closed,) = free_ports(1)
    for data, env, cause in [
        ("s3://data/in", {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{closed}"}, "doesn't answer"),
        ("s3://missing/in", {}, "doesn't exist"),
        ("s3://data/missing", {}, "doesn't exist"),
        ("s3://data/in", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "refused"),
        (f"s3://{KEY}:{SECRET}@data/in", {}, "go in the environment"),
    ]:
        said = cli(tmp_path, "fetch", data, status=2, env=env).stderr
        assert cause in said
        assert not [word for word in (KEY, SECRET) if word in said]
    said = cli(
        tmp_path, "run", DATA, "--suite", "cluster", "--storage", "s3://missing/x", status=2
    ).stderr
    assert "s3://missing/x: it doesn't exist" in said


@pytest.fixture
def to_s3(bucket, tmp_path):
    pq.write_table(sales(300), tmp_path / "in.parquet")
    pq.write_to_dataset(sales(300), tmp_path / "lake", ["region"])

    def rewritten(data, key, **options):
        data = data if str(data).startswith("s3://") else tmp_path / data
        return layoutbench.rewrite(data, f"s3://data/{key}", workspace=tmp_path / "w", **options)

    return rewritten


def unfinished_uploads():
    return client_for("s3://data").list_multipart_uploads(Bucket="data").get("Uploads", [])


def test_rewrite_writes_a_file_of_many_parts_and_replaces_it_only_by_force(
    bucket, to_s3, tmp_path, monkeypatch
):
    monkeypatch.setattr(bucket_output, "LEAST_PART_BYTES", 5 << 20)
    pq.write_table(large := sales(1_200_000), tmp_path / "large.parquet")
    before = keys(bucket)
    assert (
        cli(tmp_path, "rewrite", "in.parquet", "s3://data/one/a b.parquet").stdout
        == "s3://data/one/a b.parquet\n"
    )
    with pytest.raises(UserError, match="Add --force"):
        to_s3("large.parquet", "one/a b.parquet")
    assert pq.read_table("one/a b.parquet", filesystem=bucket) == sales(300)
    assert to_s3("large.parquet", "one/a b.parquet", force=True).bytes > 5 << 20
    assert pq.read_table("one/a b.parquet", filesystem=bucket) == large
    assert keys(bucket) == sorted([*before, "one/a b.parquet"])


def test_rewrite_writes_a_folder_and_never_replaces_one(bucket, to_s3):
    assert to_s3("lake", "folders/new/").files == 4
    found = pl.read_parquet("s3://data/folders/new/", hive_partitioning=True).sort("sold")
    assert found.select(sales(1).schema.names).rows() == pl.DataFrame(sales(300)).rows()
    before = keys(bucket)
    for data, key, cause in [
        ("lake", "folders/new", "holds files, and stays"),
        ("in.parquet", "folders", "holds files, and stays"),
        ("lake", "bench/theirs", "exists"),
        ("lake", "", "whole bucket"),
        ("s3://data/folders/new", "folders/new/x.parquet", "only ever read"),
        ("s3://data/folders/new", "folders", "only ever read"),
    ]:
        with pytest.raises(UserError, match=cause):
            to_s3(data, key, force=True)
    assert keys(bucket) == before


def test_new_tables_on_s3_are_read_by_their_own_libraries(bucket, to_s3, tmp_path):
    to_s3(delta(tmp_path / "delta"), "tables/delta")
    to_s3(iceberg(tmp_path / "iceberg"), "tables/iceberg")
    access = {"s3.endpoint": client_for("s3://data").meta.endpoint_url, "s3.region": "us-east-1"}
    for rows in (
        pyarrow.table(
            deltalake.DeltaTable(
                "s3://data/tables/delta", storage_options={"allow_http": "true"}
            ).scan()
        ),
        StaticTable.from_metadata("s3://data/tables/iceberg", access).scan().to_arrow(),
    ):
        assert sorted(rows.to_pylist(), key=lambda row: row["sold"]) == LIVE
    with pytest.raises(UserError, match="a Delta Lake table"):
        to_s3("in.parquet", "tables/delta/region=north/more.parquet")


def test_nothing_is_visible_before_all_is_verified_and_uploaded(bucket, to_s3, monkeypatch):
    before, seen, send = keys(bucket), [], bucket_output.BucketOutput._send

    def interrupted(output, upload):
        send(output, upload)
        seen.append(keys(bucket))
        if len(seen) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(bucket_output.BucketOutput, "_send", interrupted)
    with pytest.raises(KeyboardInterrupt):
        to_s3("lake", "interrupted")
    monkeypatch.setattr(job, "fingerprint", lambda rows: {"rows": 1})
    with pytest.raises(UserError, match="differ"):
        to_s3("in.parquet", "wrong.parquet")
    assert (*seen, keys(bucket), unfinished_uploads()) == (*[before] * 4, [])


def test_a_folder_is_taken_back_when_the_reply_to_a_completion_is_lost(bucket, to_s3, monkeypatch):
    def lose(**_):
        raise KeyboardInterrupt

    (client := client_for("s3://data")).meta.events.register(
        "after-call.s3.CompleteMultipartUpload", lose
    )
    monkeypatch.setattr(bucket_output, "client_for", lambda url: client)
    before = keys(bucket)
    with pytest.raises(KeyboardInterrupt):
        to_s3("lake", "lost")
    assert (keys(bucket), unfinished_uploads()) == (before, [])


def test_what_another_job_writes_at_the_last_moment_stays(bucket, to_s3, monkeypatch):
    theirs, looks = "raced/region=south/part-0.parquet", []

    def look_and_be_overtaken(output):
        looks.append(output)
        if len(looks) == 2:
            client_for("s3://data").put_object(Bucket="data", Key=theirs, Body=b"theirs")

    monkeypatch.setattr(bucket_output.BucketOutput, "_require_free", look_and_be_overtaken)
    with pytest.raises(UserError, match="another job"):
        to_s3("lake", "raced")
    assert [key for key in keys(bucket) if key.startswith("raced")] == [theirs]
    assert bucket.open_input_stream(theirs).read() == b"theirs"


def test_advice_on_s3_is_over_a_link_and_writes_to_a_bucket_only_when_told(bucket, tmp_path):
    pq.write_table(sales(3_000), "advised/t.parquet", filesystem=bucket)
    before, query = keys(bucket), "SELECT sum(amount) FROM t WHERE shop = 3"
    asked = (
        "advise",
        "s3://data/advised/t.parquet",
        "--query",
        query,
        "--engine=polars",
        "--budget=1",
        "--json",
    )
    advice = json.loads(cli(tmp_path, *asked).stdout)
    assert (advice["link"], keys(bucket)) == ("35ms,60MB/s", before)
    assert advice["before"]["seconds"]["value"] > 0.035
    assert json.loads(cli(tmp_path, *asked, "--link=none").stdout)["link"] is None
    engines = "--engine=pyarrow", "--engine=datafusion"
    advice = json.loads(cli(tmp_path, *asked, *engines, "--storage=s3://data/work").stdout)
    assert (advice["link"], "in your bucket" in advice["verdict"], keys(bucket)) == (
        None,
        True,
        before,
    )
    assert {timing["engine"] for timing in advice["timings"]} == {"polars", "pyarrow", "datafusion"}
    assert not [note for note in advice["notes"] if "left out" in note]
