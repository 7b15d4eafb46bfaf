# SPDX-License-Identifier: Apache-2.0
"""Opens pages in headless Chromium. Any console error or request fails the test."""
import json
import shutil
from pathlib import Path

import pytest

from harness import quern


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, *arguments, settings="", width=1280):
        """Has quern write a page with these arguments."""
        result = quern(*arguments, "--html", "page.html")
        assert result.returncode in (0, 1) and "Wrote page.html" in result.stderr, result.stderr
        self.resize(width)
        self.visit(f"{Path('page.html').resolve().as_uri()}#{settings}")
        return self

    def resize(self, width):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def visit(self, address):
        self.driver.get("about:blank")
        self.driver.get(address)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def settle(self):
        self.driver.execute_async_script("setTimeout(arguments[0], 20)")

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)", selector
        )

    def rows(self, table=0):
        """Each row of a table, by its column's titles."""
        titles, *rows = self.run(
            "return [...document.querySelectorAll('table')[arguments[0]].rows]"
            ".map(r => [...r.cells].map(c => c.textContent))",
            table,
        )
        return [dict(zip(titles, row)) for row in rows]

    def figures(self):
        return dict(zip(self.texts("dt"), self.texts("dd")))

    def click(self, text):
        self.driver.find_element(
            "xpath", f"//main//*[text()='{text}'] | //header//*[text()='{text}']"
        ).click()
        self.settle()

    def press(self, *keys, on=None):
        if on:
            self.run("document.querySelector(arguments[0]).focus()", on)
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)
            self.settle()

    def reload(self):
        self.visit(self.driver.current_url)

    def complaints(self):
        events = [
            json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")
        ]
        asked = [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]
        strangers = [url for url in asked if not url.endswith("/page.html") and url != "data:,"]
        return self.driver.get_log("browser") + strangers


@pytest.fixture(scope="session")
def driver():
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as made:
        made.get("about:blank")
        Browser(made).complaints()
        yield made


@pytest.fixture
def browser(driver):
    made = Browser(driver)
    yield made
    assert made.complaints() == []
