"""Take the README's picture of the examples' report: `python scripts/report_picture.py`."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

EXAMPLES = Path(__file__).parents[1] / "examples"

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1200, "height": 790})
    page.goto((EXAMPLES / "reports/index.html").as_uri())
    page.screenshot(path=EXAMPLES / "report.png")
