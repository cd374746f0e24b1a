"""The report, in a real browser."""

import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from support import TINY, TINY_OPTIONS, run

import spembed

QUIET = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking "
    "disable-component-update disable-sync"
)


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in QUIET.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def look_up(browser, word):
    browser.get(Path("report.html").absolute().as_uri())
    browser.find_element("id", "search").send_keys(word)


def texts(browser, selector):
    return [element.text for element in browser.find_elements("css selector", selector)]


@pytest.mark.parametrize("recipe", ["sp", "hybrid"])
def test_typing_a_word_shows_its_neighbours(browser, built, recipe):
    run(f"report report.html --words 200 -w {built.path} --name {recipe}")
    look_up(browser, "Public")
    expected = [word for word, _ in built.load(recipe).most_similar("public")]
    assert texts(browser, "#neighbours li > :first-child") == expected
    assert texts(browser, "#opposites li > :first-child")[0] == "private"
    assert "private" in texts(browser, "#sentences mark")
    assert "simlex999" in texts(browser, "#scores td") and "X and Y" in texts(
        browser, "#patterns td"
    )
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert len(browser.find_elements("css selector", "#map g")) == 200 and not browser.get_log(
        "browser"
    )


def test_markup_in_the_corpus_stays_text(browser):
    hostile = "</script><script>document.title=1</script><img src=x> gnus and dogs <!--"
    spembed.write_report(
        spembed.build([hostile, "gnus and cats", TINY], **TINY_OPTIONS), "report.html"
    )
    look_up(browser, "gnus")
    assert any(hostile in text for text in texts(browser, "#sentences li"))
    assert browser.title.endswith("spembed report") and not texts(browser, "img")
