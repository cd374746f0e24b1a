"""The report and the server's page, in a real browser."""

import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait
from support import ROOT, TINY, TINY_OPTIONS, run, serving

import spembed

QUIET = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking "
    "disable-component-update disable-sync"
)
AXE = ROOT / ".venv" / "axe" / "node_modules" / "axe-core" / "axe.min.js"
PHONE, DESKTOP = 320, 1280
RUSSIAN = ["Кошки и собаки, собаки и кошки.", "Ни свет ни тьма, ни тьма ни свет; коровы и кошки."]
LAYOUT = """
const boxes = [...document.querySelectorAll(".map a:not([hidden])")];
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
        WebDriverWait(self.browser, 60, 0.02, ignored).until(lambda _: holds())

    def shows(self, selector, text):
        self.until(lambda: any(text in shown for shown in self.texts(selector)))

    def press(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def look_up(self, word):
        self.all("#search")[0].send_keys(Keys.CONTROL, "a", Keys.NULL, word, Keys.ENTER)

    @property
    def focus(self):
        return self.browser.switch_to.active_element


@pytest.fixture(scope="module")
def page():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in QUIET.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield Page(opened)


@pytest.fixture(scope="module")
def reports(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for recipe in ("sp", "hybrid"):
        run(f"report {folder}/{recipe}.html --words 400 -w {built.path} --name {recipe}")
    return {file.stem: file.as_uri() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def server(built, tmp_path_factory):
    review = tmp_path_factory.mktemp("served") / "review.tsv"
    with serving(built.path / "models" / "hybrid", review) as url:
        yield url, review


@pytest.fixture(params=["sp", "hybrid", "served"])
def url(request, reports, server):
    return reports.get(request.param, server[0])


def test_a_word_shows_its_neighbours_and_their_evidence(page, url, built):
    page.open(url)
    page.look_up("Public")
    page.until(lambda: page.focus.text == "public")
    expected = built.load("sp" if url.endswith("sp.html") else "hybrid").most_similar("public")
    assert page.texts("#neighbours .row > :first-child") == [word for word, _ in expected]
    assert {text.lower() for text in page.texts("#opposites mark")[:2]} == {"public", "private"}
    assert "Chance is 0" in page.texts("#verdict")[0] and "speeches.txt" in page.texts("#corpus")[0]
    assert "X and Y" in page.texts("#patterns td") and not page.browser.get_log("browser")


def test_back_reload_and_the_address_keep_the_word(page, url):
    page.open(f"{url}#word=public")
    page.shows("#word", "public")
    page.all("#opposites a")[0].click()
    page.shows("#word", "private")
    page.browser.refresh()
    page.shows("#word", "private")
    page.browser.back()
    page.shows("#word", "public")
    assert page.browser.current_url.endswith("#word=public")


@pytest.mark.parametrize(("typed", "meant"), [("recieve", "receive"), ("war.", "war")])
def test_a_slip_leads_to_the_word(page, url, typed, meant):
    page.open(url)
    page.look_up(typed)
    page.until(lambda: meant in page.texts("#status a, #word"))


def test_the_map_is_used_by_keyboard(page, url):
    page.open(url)
    first = page.all("#map a[tabindex='0']")[0]
    is_low = first.location["y"] > page.all("#map")[0].location["y"] + 100
    first.send_keys(Keys.ARROW_UP if is_low else Keys.ARROW_DOWN)
    word = page.focus.text
    assert word != first.text
    page.press(Keys.ENTER)
    page.until(lambda: page.focus.get_attribute("id") == "word" and page.focus.text == word)


def check_fit_and_access(page, url, word):
    for width, font in ((DESKTOP, 16), (PHONE, 16), (PHONE, 32)):
        page.browser.execute_cdp_cmd("Page.setFontSizes", {"fontSizes": {"standard": font}})
        page.open(f"{url}#word={word}", width)
        page.shows("#word", word)
        spill, labels, covered = page.browser.execute_script(LAYOUT)
        page.browser.execute_cdp_cmd("Page.setFontSizes", {"fontSizes": {"standard": 16}})
        assert (spill <= 0, labels > 2, covered) == (True, True, 0)
    if not AXE.exists():
        pytest.skip("needs `npm install --prefix .venv/axe axe-core`")
    page.open(f"{url}#word={word}", PHONE)
    page.shows("#word", word)
    page.browser.execute_script(AXE.read_text())
    found = page.browser.execute_async_script("axe.run().then(arguments[0])")
    assert len(found["passes"]) > 10
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in found["violations"]] == []


def test_it_fits_any_screen_and_passes_the_accessibility_checker(page, url):
    check_fit_and_access(page, url, "public")


def test_so_does_a_tiny_foreign_model(page):
    model = spembed.Workspace().build(RUSSIAN * 3, patterns=["X и Y"], language="ru", min_count=1)
    spembed.write_report(model, "report.html")
    check_fit_and_access(page, Path("report.html").absolute().as_uri(), "кошки")
    with serving(Path("spembed-work/models/hybrid-beta10"), Path("review.tsv")) as url:
        check_fit_and_access(page, url, "кошки")


def test_a_report_is_one_file_that_names_no_folder(page, reports, speeches):
    page.open(f"{reports['hybrid']}#word=public")
    assert page.browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert speeches.parent.name not in page.browser.page_source
    held = page.browser.execute_script("return [...held.values()].flatMap((e) => e.similar)")
    known = page.browser.execute_script("return [...held.keys()]")
    page.look_up(next(item["word"] for item in held if item["word"] not in known))
    page.shows("#status", "has a vector, but this file holds only the 400 commonest")


def test_the_server_explains_infers_and_takes_decisions(page, server):
    url, review = server
    page.open(f"{url}#word=army")
    page.shows("#variants", "None")
    entry = page.texts("#neighbours .row > :first-child")[0]
    page.all("#neighbours .reject")[0].click()
    page.shows("#status", "Saved in review.tsv")
    assert f"reject\tarmy\t{entry}" in review.read_text()
    page.browser.refresh()
    page.until(lambda: page.texts("#neighbours [aria-pressed=true]") == ["reject"])
    page.all("#other")[0].send_keys("navy", Keys.ENTER)
    page.shows("#explanation", "army and navy: similarity")
    page.look_up("armylike")
    page.shows("#status a", "Infer a vector")
    page.all("#status a")[-1].click()
    page.shows("#forms", "Inferred")
    assert "army" in page.texts("#neighbours .row > :first-child")


def test_markup_in_the_text_a_word_and_a_files_name_stays_text(page):
    hostile, word = "</script><img src=x> gnus and dogs <!--", "<img/src=y>"
    file = Path("<img src=z>.jsonl")
    file.write_text("".join(f'{{"text": "{line}"}}\n' for line in [hostile, *TINY.splitlines()]))
    workspace = spembed.Workspace()
    workspace.build(file, **TINY_OPTIONS)
    workspace.add([["gnus", "and", word]])
    spembed.write_report(workspace.build(name="m", recipe="sp", **TINY_OPTIONS), "report.html")
    with serving(Path("spembed-work/models/m"), Path("review.tsv")) as served:
        for url in (Path("report.html").absolute().as_uri(), served):
            page.open(f"{url}#word=gnus")
            page.shows("#neighbours blockquote", hostile)
            assert word in page.texts("#neighbours a") and file.name in page.texts("#corpus")[0]
            assert not page.all("img")
