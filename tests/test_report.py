"""The pages, in a real browser."""

import csv
import itertools
import re
import shutil
from contextlib import contextmanager
from dataclasses import replace
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect, sync_playwright
from support import ROOT, invented_run, quick_run, sales, save_run

import layoutbench
from layoutbench import sql
from layoutbench.cli.advice import print_text
from layoutbench.reporting.findings import answer_all
from layoutbench.reporting.script_data import run_id
from layoutbench.results.comparison import compare_runs
from layoutbench.results.saved import read_results

HOSTILE = '</script><img src=x onerror="alert(1)">$a$'


@pytest.fixture(scope="module")
def site(example, tmp_path_factory):
    """Three machines, of which `first` has a second dataset and a history with one step."""
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(example / "results", folder / "results")

    def slow_polars(case):
        return 1000 if case.engine == "polars" and case.unit == "seconds" else 1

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
    page, trouble = browser.new_page(permissions=["clipboard-read"]), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, trouble.append)
    page.on(
        "request",
        lambda request: request.url.startswith((url, "blob:", "data:")) or trouble.append(request),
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


def copied(page, button):
    button.press("Enter")
    return page.evaluate("navigator.clipboard.readText()")


def downloaded(page, button):
    with page.expect_download() as download:
        button.press("Enter")
    return download.value.path().read_bytes()


def test_the_page_opens_with_choices_from_the_full_run(page, example):
    first = shown(page, ".choices tbody tr").first
    expect(first).to_contain_text(re.compile(r"Format\s+Parquet.*faster than CSV.*clear: ", re.S))
    expect(shown(page, "article h3 a")).to_have_count(len(list(answer_all([quick_run(example)]))))
    expect(shown(page, ".warning")).to_contain_text(["On so few rows"])
    expect(shown(page, ".warning")).to_have_count(1)
    shown(page, ".choices a").last.press("Enter")
    expect(page.locator("article:focus")).to_be_in_viewport()
    expect(page.locator("#machine")).to_be_in_viewport()
    assert re.search("machine=first&dataset=synthetic", page.url)


def test_choosers_work_and_the_url_keeps_the_view(page):
    page.select_option("#dataset", "other")
    expect(shown(page, ".context").first).to_contain_text(HOSTILE)
    page.select_option("#machine", "second")
    page.get_by_role("link", name="Machine", exact=True).press("Enter")
    page.reload()
    expect(shown(page, "h2")).to_have_text("second")
    page.go_back()
    expect(shown(page, "h2")).to_have_text("What to choose")


def test_a_link_to_what_is_gone_says_so(page, site):
    page.goto(f"{site}#machine=gone")
    expect(page.get_by_role("alert")).to_contain_text("no machine “gone”. It shows first")
    page.goto(f"{site}#machine=first&run=12345678")
    expect(page.get_by_role("alert")).to_contain_text("made for an earlier run")


def test_commands_tables_and_charts_can_be_taken_away(page):
    rerun = copied(page, shown(page, ".command button").first)
    assert re.fullmatch(r"layoutbench run synthetic --suite formats --machine first", rerun)
    table = copied(page, shown(page, "[data-share=markdown]").first)
    assert table.startswith("| Question | Choose | Gain | How sure |\n| --- |")
    svg = downloaded(page, shown(page, "article [data-share=svg]").first)
    assert "Time to average one column" in ElementTree.fromstring(svg).itertext()
    assert b"var(--" not in svg
    assert downloaded(page, shown(page, "[data-share=png]").first).startswith(b"\x89PNG")


def test_side_by_side(page):
    page.get_by_role("link", name="Side by side").click()
    expect(shown(page, ".lead").first).to_contain_text("second was slower than first")
    expect(shown(page, ".summary .context").first).to_contain_text("DuckDB")
    search = shown(page, "input[type=search]")
    search.fill("formats time_mean parquet polars")
    cells = shown(page, ".ratios tbody tr").first.locator("td")
    expect(cells.nth(1)).to_contain_text(re.compile(r"(9\d\d|1,0\d\d)× worse"))
    ranking = page.locator("#rankings tr", has_text="average one column: CSV (formats)").first
    expect(ranking.locator("td").nth(2)).to_have_text(re.compile("< Polars$"))
    search.fill("third")
    expect(search).to_be_focused()
    page.get_by_role("checkbox", name="third").press("Space")
    expect(shown(page, ".summary svg")).not_to_contain_text("third")
    search.fill("polars better")
    expect(shown(page, "output")).to_contain_text(re.compile(r"^\d of"))
    page.select_option("#machine", "second")
    expect(shown(page, ".lead")).to_contain_text("first was faster than second")
    expect(shown(page, "output")).to_contain_text(re.compile(r"^\d{3} of"))


def test_history_gives_a_steps_size_and_movers_and_one_cases_chart(page):
    page.get_by_role("link", name="History").click()
    expect(shown(page, ".step summary")).to_have_text(
        re.compile(r"cccccccc:\s+DuckDB 2.0× slower;\s+\d+ cases worse, 0 better.*→ 99.0", re.S)
    )
    expect(shown(page, ".step tbody tr")).to_have_count(9)
    shown(page, "input[type=search]").fill("databases lookup duckdb")
    expect(shown(page, ".picker option")).to_have_count(1)
    expect(shown(page, ".one-case circle")).to_have_count(3)
    page.get_by_role("link", name="Compare every case of these two runs").press("Enter")
    expect(shown(page, ".summary .context").first).to_contain_text("DuckDB 99.0, not")


def test_the_page_compares_two_runs_as_the_command_does(browser, tmp_path):
    (a,) = (r for r in read_results(ROOT / "examples/results").runs if r.dataset.synthetic)
    factors = {"polars": 1.5, "duckdb": 0.9, "sqlite": 0.3}
    cases = [
        replace(c, rounds=[r * factors.get(c.engine, 1 + n % 9 / 10) for r in c.rounds])
        for n, c in enumerate(a.cases)
    ]
    cases = [replace(case, together="") for case in cases]  # as another run's rounds are no pairs
    cases[0] = replace(cases[0], status="wrong", reason="It lied", rounds=[])
    b = replace(a, commit="b" * 40, cases=cases)
    for run in (a, b):
        save_run(tmp_path, run)
    url = layoutbench.report(workspace=tmp_path).as_uri()
    with opened(browser, url) as page:
        page.goto(f"{url}#tab=runs&a={run_id(a)}&b={run_id(b)}")
        seen = shown(page, ".ratios tbody td:nth-child(2)").all_text_contents()
        means = shown(page, ".summary .two tbody td:nth-child(2)").all_text_contents()

    def require_same(cell, change):
        """To the digits that are shown, from values that the page holds rounded."""
        assert re.search("[a-z]+", cell)[0] == change.verdict
        figures = re.findall(r"([\d.]+)×", cell)
        assert len(figures) == (0 if not change.ratio else 1 if change.low == change.high else 3)
        for text, right in zip(figures, (change.ratio, change.low, change.high), strict=False):
            assert abs(float(text) - right) < 0.5 / 10 ** len(text.partition(".")[2]) + right / 1000

    compared = compare_runs(a, b)
    assert {change.verdict for change in compared.changes} == {"better", "worse", "same", "unsure"}
    for pair in zip(seen + means, compared.changes + compared.overall, strict=True):
        require_same(*pair)


def test_the_table_filters_sorts_and_downloads(page, site):
    page.goto(f"{site}#tab=cases&dataset=other")
    rows, search = shown(page, ".cases tbody tr"), shown(page, "input[type=search]")

    def exported():
        return list(
            csv.DictReader(downloaded(page, shown(page, ".download")).decode().splitlines())
        )

    search.fill("databases lookup")
    expect(rows).to_have_count(2)
    shown(page, "button:text('Value')").click()
    expect(rows.first).to_contain_text("SQLite")
    assert ["sqlite" in row["params"] for row in exported()] == [True, False]
    shown(page, "button:text('Value')").click()
    page.reload()
    expect(rows.first).to_contain_text("DuckDB")
    search.fill("by time")
    assert {"by time" in row["params"] for row in exported()} == {True}
    search.fill("")
    units = [row["unit"] for row in exported() if row["status"] == "ok"]
    assert len(list(itertools.groupby(units))) == len(set(units))
    shown(page, "select[data-key=status]").select_option("broken")
    expect(rows).to_have_text([re.compile(re.escape(HOSTILE))])
    assert [row["reason"] for row in exported()] == [f"'={HOSTILE}"]


@pytest.mark.parametrize("tab", ["findings", "machine", "compare", "history", "runs", "cases"])
def test_nothing_is_cut_off_and_no_chart_text_is_clipped_or_covered(page, site, tab):
    page.goto(f"{site}#tab={tab}")
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    cut_off = "frames => frames.filter(f => f.scrollWidth > f.clientWidth).map(f => f.textContent)"
    assert shown(page, ".scroll").evaluate_all(cut_off) == []
    assert_fits_a_phone(page)


def test_the_inspection_page_says_why_a_group_is_read(browser, tmp_path):
    pq.write_table(sales(4_000), tmp_path / "t.parquet", row_group_size=1_000)
    html = tmp_path / "t.html"
    layoutbench.inspect(tmp_path / "t.parquet", where="sold < '2024-01-02'", html=html)
    with opened(browser, html.as_uri()) as page:
        expect(page.locator(".marked")).to_contain_text([re.compile("2024-01-01.*2024-02-11")])
        expect(page.locator("main")).to_contain_text("Groups to read: 0.")
        assert copied(page, page.locator(".command button").first).startswith(
            "layoutbench rewrite t."
        )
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
        expect(page.locator(".kinds code").first).to_contain_text(sql.name(HOSTILE))
        assert copied(page, page.locator("details .command button").first) == advice.code
        expect(page.get_by_role("img", name="size and time")).to_be_visible()
        assert_fits_a_phone(page)
        assert page.locator(".kinds").evaluate("table => table.scrollWidth") < 390


def test_the_terminal_names_the_recipes_and_leaves_their_losses_to_the_page(
    tmp_path, replay, capsys
):
    pq.write_table(sales(20_000), tmp_path / "t.parquet")
    query = "SELECT sum(amount) FROM t WHERE customer_id = 7"
    replay()
    advice = layoutbench.advise(
        tmp_path / "t.parquet", queries=[query], engines=["duckdb"], budget=5, workspace=tmp_path
    )
    print_text(advice)
    assert capsys.readouterr().out.splitlines()[-2:] == [
        f"Code: {advice.code_path}",
        "Beside it are recipes for Spark, DuckDB, Polars, Delta Lake and Iceberg.",
    ]
    assert "can’t express" in advice.page.read_text("utf-8")


def test_charts_follow_the_dark_theme(page):
    ink = "getComputedStyle(document.querySelector('svg text[style*=ink]')).fill"
    light = page.evaluate(ink)
    page.emulate_media(color_scheme="dark")
    assert (light, page.evaluate(ink)) == ("rgb(27, 31, 36)", "rgb(230, 237, 243)")


@pytest.mark.filterwarnings("error:Glyph")
def test_a_chart_takes_any_column_name_quietly_and_stays_valid_svg(tmp_path):
    table = sales(100).rename_columns({"amount": "\x1b[2J", "shop": "金額"})
    pq.write_table(table, tmp_path / "t.parquet")
    layoutbench.inspect(tmp_path / "t.parquet", html=tmp_path / "t.html")
    chart = re.search("<svg .*?</svg>", (tmp_path / "t.html").read_text("utf-8"), re.S)[0]
    assert {"�[2J", "金額"} <= set(ElementTree.fromstring(chart).itertext())
