"""Whatever happens around `rewrite`, the earlier output stays and the new one is its own."""

import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from support import cli, sales

import layoutbench
from layoutbench import UserError

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and modes")


@pytest.fixture(autouse=True)
def lakes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, rows in {"old/day=1": 30, "new/day=1": 20, "other/day=2": 10}.items():
        Path(folder).mkdir(parents=True)
        pq.write_table(sales(rows), f"{folder}/a.parquet")


def killed_at_rename(target, *arguments):
    """With the same process id at each start, as in a container."""
    code = f"""
import os, pathlib, layoutbench
os.getpid, honest = lambda: {os.getpid()}, pathlib.Path.replace
pathlib.Path.replace = lambda a, b: os._exit(9) if str(b) == {target!r} else honest(a, b)
layoutbench.rewrite(*{arguments}, force=True)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9


def test_a_killed_rewrites_partitions_are_never_published():
    killed_at_rename("out", "other", "out")
    layoutbench.rewrite("new", "out")
    assert pq.read_table("out")["day"].to_pylist() == [1] * 20
    assert not list(Path().glob(".*"))


def test_a_kill_between_the_two_renames_loses_no_output():
    layoutbench.rewrite("old", "out")
    killed_at_rename("out", "new", "out")
    with pytest.raises(UserError, match="out exists"):
        layoutbench.rewrite("new", "out")
    assert len(pq.read_table("out")) == 30


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), PermissionError(13, "Denied", "out")])
def test_a_failed_second_rename_puts_the_earlier_output_back(monkeypatch, fault):
    def replace(source, target):
        if target == Path("out"):
            raise fault
        return os.replace(source, target)  # noqa: PTH105

    layoutbench.rewrite("old", "out")
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises((KeyboardInterrupt, UserError)):
        layoutbench.rewrite("new", "out", force=True)
    assert (len(pq.read_table("out")), list(Path().glob(".*"))) == (30, [])


def test_a_rewrite_under_way_is_left_alone_by_another():
    def meanwhile(stage, done):
        if stage == "Verifying":
            pool.submit(layoutbench.rewrite, "new", "out.parquet").result()
            assert len(pq.read_table("out.parquet")) == 20

    with ThreadPoolExecutor(1) as pool:
        layoutbench.rewrite("old", "out.parquet", force=True, progress=meanwhile)
    assert len(pq.read_table("out.parquet")) == 30


def test_what_a_file_browser_leaves_blocks_nothing():
    layoutbench.rewrite("old", "out")
    for name in ("out/.DS_Store", "out/day=1/Thumbs.db"):
        Path(name).write_text("litter")
    assert layoutbench.rewrite("new", "out", force=True).rows == len(pq.read_table("out")) == 20


@posix_only
def test_a_loop_of_links_as_the_output_is_refused():
    Path("loop").symlink_to("loop")
    for out in ("loop", "loop/below.parquet"):
        assert "loop" in cli(".", "rewrite", "old", out, "--force", status=2).stderr


@posix_only
@pytest.mark.parametrize(
    ("private", "mode", "opened"),
    [
        ("old/day=1/a.parquet", 0o600, 0),
        ("old", 0o700, 0),
        ("old/day=1", 0o750, 0o040),
        ("new", 0o700, 0o044),
    ],
)
def test_a_copy_is_as_private_as_its_table(private, mode, opened):
    def readers(path):
        return path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH)

    def while_writing(stage, done):
        assert {readers(path) for path in Path().glob(".out*")} == {opened}

    Path(private).chmod(mode)
    umask = os.umask(0o022)
    try:
        for out in ("out", "out.parquet"):
            layoutbench.rewrite("old", out, progress=while_writing)
        prepared = layoutbench.fetch("old").path.parent
    finally:
        os.umask(umask)
    copies = [prepared, *Path().glob("out*"), *Path("out").rglob("*")]
    assert set(map(readers, copies)) == {opened}


@posix_only
def test_replacing_a_private_file_leaves_it_private():
    Path("out.parquet").touch(0o600)
    layoutbench.rewrite("old", "out.parquet", force=True)
    assert stat.S_IMODE(Path("out.parquet").stat().st_mode) == 0o600
