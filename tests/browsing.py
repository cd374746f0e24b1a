"""Drive a page in Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException, TimeoutException
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait
from support import ROOT

QUIET = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking "
    "disable-component-update disable-sync"
)
AXE = ROOT / ".venv" / "axe" / "node_modules" / "axe-core" / "axe.min.js"
PHONE, DESKTOP = 320, 1280
LAYOUT = """
const boxes = [...document.querySelectorAll(".map a:not([hidden])")].filter((a) => a.offsetParent);
const covered = boxes.filter((link) => {
  link.scrollIntoView({ block: "center" });
  const { x, y, width, height } = link.getBoundingClientRect();
  return document.elementFromPoint(x + width / 2, y + height / 2) !== link;
});
return [document.documentElement.scrollWidth - innerWidth, boxes.length, covered.length];
"""


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, url, width=DESKTOP):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.browser.get("about:blank")
        self.browser.get_log("browser")
        self.browser.get(url)
        self.shows("#title", "words of")

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        return [element.text for element in self.all(selector)]

    def until(self, holds):
        ignored = [StaleElementReferenceException]
        WebDriverWait(self.browser, 30, 0.02, ignored).until(lambda _: holds())

    def shows(self, selector, text):
        try:
            self.until(lambda: any(text in shown for shown in self.texts(selector)))
        except TimeoutException:
            pytest.fail(f"{selector} has {self.texts(selector)} at {self.browser.current_url}")

    def click_again(self, selector):
        """The second click of a double click. The driver would count clicks by the clock."""
        box = self.browser.execute_script(
            "return arguments[0].getBoundingClientRect()", self.all(selector)[0]
        )
        where = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            click = {"type": kind, "button": "left", "clickCount": 2}
            self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", click | where)

    def press(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def look_up(self, word):
        self.all("#search")[0].send_keys(Keys.CONTROL, "a", Keys.NULL, word, Keys.ENTER)

    @property
    def focus(self):
        return self.browser.switch_to.active_element

    def settle(self):
        self.until(lambda: not self.all(".waiting"))

    def check_fit_and_access(self, url, selector, text):
        """Nothing spills over or is covered, at any width, and axe-core finds no fault."""
        for width, font in ((DESKTOP, 16), (PHONE, 32), (PHONE, 16)):
            self.browser.execute_cdp_cmd("Page.setFontSizes", {"fontSizes": {"standard": font}})
            self.open(url, width)
            self.shows(selector, text)
            self.settle()
            spill, labels, covered = self.browser.execute_script(LAYOUT)
            assert (spill <= 0, labels > 2 or selector != "#word", covered) == (True, True, 0)
        if not AXE.exists():
            pytest.skip("needs `npm install --prefix .venv/axe axe-core`")
        self.browser.execute_script(AXE.read_text())
        found = self.browser.execute_async_script("axe.run().then(arguments[0])")
        assert len(found["passes"]) > 10
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in found["violations"]] == []


@contextmanager
def chromium():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in QUIET.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield Page(opened)
