"""What a release stored opens, whole. A file that has been damaged since hides no other."""

import json
import random
import shutil

import pyarrow.parquet as pq
import pytest
from support import ROOT, exported

import layoutbench
from layoutbench.layouts.plan import as_json, load_plan
from layoutbench.results.saved import read_results

RELEASES = sorted((ROOT / "tests/released").iterdir())


def copied(folder, to):
    # The default function calls CopyFile2, which Wine lacks.
    return shutil.copytree(folder, to, copy_function=shutil.copyfile, dirs_exist_ok=True)


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path_factory):
    """In a short folder: with a release's long names, a path nears Windows' 260 characters."""
    return copied(request.param, tmp_path_factory.mktemp("r"))


def test_results_export_as_they_did_and_give_a_report(release):
    then, now = json.loads((release / "export.json").read_bytes()), exported(release)
    numbers = ("value", "low", "high")
    for old, new in zip(then, now, strict=True):
        assert [new[key] for key in numbers] == pytest.approx([old[key] for key in numbers])
        assert all(new[key] == old[key] for key in old.keys() - set(numbers))
    page = layoutbench.report(workspace=release).read_text(encoding="utf-8")
    assert "Averaging one column from Parquet was" in page
    assert "was left out" not in page


def test_plans_open_whole_and_apply(release):
    trips = layoutbench.fetch("synthetic:50000", workspace=release).table()
    trips = trips.rename_columns([name.replace("tpep", "lpep") for name in trips.schema.names])
    pq.write_table(trips, release / "green.parquet")
    plans = sorted(release.glob("plans/*.json"))
    assert plans
    for plan in plans:
        stored, opened = json.loads(plan.read_bytes()), as_json(load_plan(plan))
        del stored["format"]
        assert json.loads(json.dumps({key: opened[key] for key in stored})) == stored
        assert not opened["no_statistics"]
        out = layoutbench.rewrite(
            release / "green.parquet", plan.with_suffix(".parquet"), plan=plan
        )
        assert out.rows == len(trips)
        assert pq.read_table(out.path) != trips


def places(value, path=()):
    yield path
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for key, item in items:
        yield from places(item, (*path, key))


def test_a_value_of_another_type_spoils_only_its_own_file(release):
    (machine,) = (path for path in (release / "results").iterdir() if path.is_dir())
    (sidecar,) = copied(machine, machine.with_name("spoiled")).glob("*.layoutbench")
    whole, rows = sidecar.read_bytes(), len(layoutbench.export(workspace=release)) // 2
    kinds = {
        tuple(k for k in path if isinstance(k, str)): path for path in places(json.loads(whole))
    }
    for *above, key in [path for path in kinds.values() if path]:
        holder = stored = json.loads(whole)
        for step in above:
            holder = holder[step]
        nullable = key in (
            "reason",
            "cpu_seconds",
            "bytes_read",
            "other_cores",
            "drift",
            "page_version",
        )
        holder[key] = random.Random(str(key)).choice([[[]], [[]] if nullable else None])
        sidecar.write_text(json.dumps(stored))
        saved = read_results(release / "results/spoiled")
        assert (saved.runs, len(saved.unreadable)) == ([], 1), (*above, key)
    assert len(layoutbench.export(workspace=release)) == rows
    assert "was left out" in layoutbench.report(workspace=release).read_text(encoding="utf-8")


def test_a_users_table_keeps_its_identity_in_history(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"n\n" + b"1\n2\n" * 20)
    only = r"track_file_bytes\('csv'"
    run = layoutbench.run(tmp_path / "t.csv", suites=["formats"], only=only, workspace=tmp_path).run
    assert (run.dataset.id, run.dataset.content) == (
        "table-2832fe42d39f",
        "table-77c6a858",
    )  # as at 8cd53a7
