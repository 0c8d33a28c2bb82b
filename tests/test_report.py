"""Findings, and the page in a real browser."""

import csv
import random
import re
import shutil
from contextlib import contextmanager
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect, sync_playwright
from support import command, invented_run, quick_run, sales, save_run

import layoutbench
from layoutbench import sql
from layoutbench.reporting.findings import answer_all

HOSTILE = '</script><img src=x onerror="alert(1)">$a$'


def answers(run):
    return {answered.finding.name: answered.answer for answered in answer_all([run])}


def with_times(run, times):
    """Set the headline case's rounds, by format."""
    cases = [
        replace(case, rounds=times[case.params["format"]])
        if (case.suite, case.benchmark) == ("formats", "time_mean")
        and case.params["format"] in times
        else case
        for case in run.cases
    ]
    return replace(run, cases=cases)


@pytest.mark.parametrize(
    ("csv_time", "words", "verdict"),
    [
        (29, "was 29× faster than from CSV", "holds"),
        (0.5, "was 2.0× slower than from CSV", "doesn't hold"),
        (1.001, "was about as fast as from CSV", "doesn't hold"),
    ],
)
def test_the_wording_follows_the_data(workspace, csv_time, words, verdict):
    rounds = [0.99, 1, 1.01]
    run = with_times(
        invented_run(workspace), {"parquet": rounds, "csv": [csv_time * r for r in rounds]}
    )
    answer = answers(run)["formats-mean"]
    assert words in answer.text
    assert answer.claims[0].verdict == verdict


def test_synthetic_sizes_give_no_verdict(workspace):
    run = invented_run(workspace)
    real = replace(run, dataset=replace(run.dataset, synthetic=False))
    assert answers(run)["formats-file-size"].claims[0].verdict == "not comparable"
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


@pytest.fixture(scope="module")
def site(example, tmp_path_factory):
    """Three machines, of which `first` has a second dataset and a history with one step."""
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(example / "results", folder / "results")

    def slow_polars(case):
        return 1000 if case.engine == "polars" else 1

    real = quick_run(folder)
    save_run(folder, replace(real, dataset=replace(real.dataset, notes=["On so few rows"])))
    base = invented_run(folder, commit="a" * 40, date=1)
    invented_run(folder, commit="b" * 40, date=2)
    upgraded = base.libraries | {"duckdb": "99.0"}
    invented_run(
        folder,
        commit="c" * 40,
        date=3,
        libraries=upgraded,
        scale=lambda c: 2 if c.engine == "duckdb" else 1,
    )
    invented_run(folder, machine="second", scale=slow_polars, finished="2020")
    invented_run(folder, machine="third", finished="2019")
    other = replace(base.dataset, id="other", label=HOSTILE)
    broken = replace(base.cases[0], status="failed", reason=f"={HOSTILE}", rounds=[])
    save_run(folder, replace(base, dataset=other, cases=[broken, *base.cases[1:]], finished="2021"))
    return layoutbench.report(workspace=folder).as_uri()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium isn't installed; on Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@contextmanager
def opened(browser, url):
    """Fails the test on any console message, script error, dialog or request."""
    page, trouble = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, trouble.append)
    page.on(
        "request", lambda request: request.url.startswith((url, "blob:")) or trouble.append(request)
    )
    page.goto(url)
    yield page
    page.close()
    assert trouble == []


@pytest.fixture
def page(browser, site):
    with opened(browser, site) as page:
        yield page


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    clipped_or_covered = page.evaluate("""() => [...document.querySelectorAll("svg")].filter(svg => svg.checkVisibility()).flatMap(svg => {
        const frame = svg.getBoundingClientRect();
        const texts = [...svg.querySelectorAll("text")].map(t => [t.textContent, t.getBoundingClientRect()]);
        const clipped = b => b.left < frame.left - 1 || b.right > frame.right + 1 || b.bottom > frame.bottom + 1;
        const touch = (a, b) => a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
        return texts.filter(([, b], i) => clipped(b) || texts.slice(0, i).some(([, a]) => touch(a, b))).map(([t]) => t);
    })""")
    assert clipped_or_covered == []


def shown(page, selector):
    return page.locator(f"{selector} >> visible=true")


def test_the_page_opens_with_findings_from_the_full_run(page, example):
    expect(shown(page, ".headlines li").first).to_contain_text("Averaging one column from Parquet")
    expect(shown(page, "article")).to_have_count(len(answers(quick_run(example))))
    expect(shown(page, ".warning")).to_contain_text(["On so few rows"])
    expect(shown(page, ".warning")).to_have_count(1)
    shown(page, ".headlines a").last.click()
    expect(page.locator("article:focus")).to_be_in_viewport()


def test_choosers_work_and_the_url_keeps_the_view(page):
    page.select_option("#dataset", "other")
    expect(shown(page, ".context").first).to_contain_text(HOSTILE)
    page.select_option("#machine", "second")
    page.get_by_role("link", name="Machine", exact=True).press("Enter")
    page.reload()
    expect(shown(page, "h2")).to_have_text("second")
    page.go_back()
    expect(shown(page, "h2")).to_have_text("What this machine showed")


def test_side_by_side(page):
    page.get_by_role("link", name="Side by side").click()
    shown(page, "input[type=search]").fill("formats time_mean parquet, polars")
    cells = page.locator("#ratios tr:nth-child(2) td")
    expect(cells.nth(2)).to_contain_text(re.compile(r"(9\d\d|10\d\d)\.\d+× worse"))
    expect(cells.nth(3)).to_contain_text("same")
    ranking = page.locator("#rankings tr", has_text="formats time_mean csv").first
    expect(ranking.locator("td").nth(2)).to_have_text(re.compile("< polars$"))
    expect(page.locator("#differences")).to_contain_text("duckdb")
    page.get_by_role("checkbox", name="second").press("Space")
    expect(page.locator("#ratios th")).to_have_text(["Case", "first", "third"])
    page.select_option("#machine", "second")
    page.get_by_role("checkbox", name="first").check()
    expect(cells.nth(2)).to_contain_text("better")


def test_history_marks_the_step_and_says_what_changed(page):
    page.get_by_role("link", name="History").click()
    expect(shown(page, ".step summary")).to_have_text(
        re.compile(r"cccccccc:\s+\d+ worse, 0 better.*duckdb \S+ → 99.0", re.S)
    )
    expect(shown(page, ".one-case tbody tr")).to_have_count(3)


def test_the_table_filters_sorts_and_downloads(page, site):
    page.goto(f"{site}#tab=cases&dataset=other")
    rows = shown(page, ".cases tbody tr")
    everything = rows.count()
    shown(page, "input[type=search]").fill("databases lookup")
    expect(rows).to_have_count(2)
    shown(page, "button:text('Value')").click()
    expect(rows.first).to_contain_text("sqlite")
    shown(page, "button:text('Value')").click()
    page.reload()
    expect(rows.first).to_contain_text("duckdb")
    shown(page, "input[type=search]").fill("")
    shown(page, "select[data-key=status]").select_option("broken")
    expect(rows).to_have_text([re.compile(re.escape(HOSTILE))])
    with page.expect_download() as download:
        shown(page, ".download").click()
    table = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert len(table) == everything
    assert table[0]["reason"] == f"'={HOSTILE}"


@pytest.mark.parametrize("tab", ["findings", "machine", "compare", "history", "cases"])
def test_nothing_overflows_a_phone_and_no_chart_text_is_clipped_or_covered(page, site, tab):
    page.goto(f"{site}#tab={tab}")
    assert_fits_a_phone(page)


def test_the_advice_page_fits_a_phone_and_keeps_names_as_text(browser, tmp_path, replay):
    pq.write_table(sales(20_000).rename_columns({"amount": HOSTILE}), tmp_path / "t.parquet")
    query = f"SELECT sum({sql.name(HOSTILE)}) FROM t WHERE customer_id = 7"
    replay()
    advice = layoutbench.advise(
        tmp_path / "t.parquet", queries=[query], engines=["duckdb"], budget=5, workspace=tmp_path
    )
    with opened(browser, advice.page.as_uri()) as page:
        expect(page.locator("h2")).to_have_text(advice.verdict)
        expect(page.locator("ol code")).to_contain_text(sql.name(HOSTILE))
        expect(page.get_by_role("img", name="size and time")).to_be_visible()
        assert_fits_a_phone(page)


def test_charts_follow_the_dark_theme(page):
    ink = "getComputedStyle(document.querySelector('svg text[style*=ink]')).fill"
    light = page.evaluate(ink)
    page.emulate_media(color_scheme="dark")
    assert (light, page.evaluate(ink)) == ("rgb(27, 31, 36)", "rgb(230, 237, 243)")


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
