"""The report and the server's page, in a real browser."""

import csv
import io
import json
from pathlib import Path
from threading import Event
from urllib.request import urlopen

import pytest
from browsing import chromium
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from support import FIELD_TEXT, TINY, TINY_OPTIONS, run, serving, speech_files

import spembed
from spembed.analysis.sketch import Sketcher
from spembed.senses import inducer

pytestmark = pytest.mark.slow

RUSSIAN = ["Кошки и собаки, собаки и кошки.", "Ни свет ни тьма, ни тьма ни свет; коровы и кошки."]


@pytest.fixture(scope="module")
def page():
    with chromium() as opened:
        yield opened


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
    assert page.texts("#neighbours > li > .row > :first-child") == [word for word, _ in expected]
    assert {text.lower() for text in page.texts("#opposites mark")[:2]} == {"public", "private"}
    page.shows("#verdict", "Chance is 0")
    assert "speeches.txt" in page.texts("#corpus")[0]
    assert bool(page.texts("#needs-serve")[0]) == url.startswith("file")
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
    page.settle()
    first = page.all("#map a[tabindex='0']")[0]
    is_low = first.location["y"] > page.all("#map")[0].location["y"] + 100
    first.send_keys(Keys.ARROW_UP if is_low else Keys.ARROW_DOWN)
    word = page.focus.text
    assert word != first.text
    page.press(Keys.ENTER)
    page.until(lambda: page.focus.get_attribute("id") == "word" and page.focus.text == word)


def check_fit_and_access(page, url, word):
    page.check_fit_and_access(f"{url}#word={word}", "#word", word)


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
    entry = page.texts("#neighbours > li > .row > :first-child")[0]
    assert not page.all("#neighbours .reject")[0].is_displayed()
    page.all("#reviewing")[0].click()
    page.all("#neighbours .reject")[0].click()
    page.shows("#neighbours .outcome", "Saved in review.tsv")
    assert f"reject\tarmy\t{entry}" in review.read_text()
    page.browser.refresh()
    page.until(lambda: page.texts("#neighbours [aria-pressed=true]") == ["reject"])
    page.all("#other")[0].send_keys("navy", Keys.ENTER)
    page.shows("#explanation", "army and navy: similarity")
    page.look_up("armyzork")
    page.shows("#status a", "Guess a vector")
    page.all("#status a")[-1].click()
    page.shows("#forms.weak", "weak")
    assert "army" in page.texts("#neighbours > li > .row > :first-child")


def test_markup_in_the_text_a_word_and_a_files_name_stays_text(page):
    hostile, word = "</script><img src=x> gnus and dogs <!--", "<img/src=y>"
    file = Path("<img src=z>.jsonl")
    file.write_text(
        "".join(f'{{"text": "{line}", "by": "{word}"}}\n' for line in [hostile, *TINY.splitlines()])
    )
    workspace = spembed.Workspace()
    workspace.build(file, **TINY_OPTIONS)
    workspace.add([["gnus", "and", word]])
    spembed.write_report(workspace.build(name="m", recipe="sp", **TINY_OPTIONS), "report.html")
    with serving(Path("spembed-work/models/m"), Path("review.tsv")) as served:
        for url in (Path("report.html").absolute().as_uri(), served):
            page.open(f"{url}#word=gnus")
            page.shows("#neighbours blockquote", hostile)
            assert word in page.texts("#neighbours a") and file.name in page.texts("#corpus")[0]
            page.settle()
            assert not page.all("img")
        page.open(f"{served}#uses=gnus")
        page.shows("#concordance", file.name)
        assert not page.all("img")


@pytest.fixture(scope="module")
def dated(tmp_path_factory):
    """A server of every third speech, with their years."""
    folder, files = tmp_path_factory.mktemp("dated"), speech_files()
    metadata = files[0].parent.parent / "metadata.csv"
    spembed.Workspace(folder).build(files[::3], metadata=metadata, name="m")
    with serving(folder / "models" / "m", folder / "review.tsv") as url:
        yield url


def test_a_words_page_is_an_entry_whose_parts_lead_to_the_concordance(page, dated):
    page.open(f"{dated}#word=public")
    page.shows("#collocates a", "debt")
    page.shows("#senses", "%")
    page.shows("#frequency", "per million")
    assert "public" in page.texts("#examples mark")[0].lower()
    next(link for link in page.all("#collocates a") if link.text == "debt").click()
    page.shows("#uses-title", "public with debt")
    page.settle()
    assert all("debt" in line.get_attribute("title").lower() for line in page.all(".kwic li"))
    everywhere = page.texts("#concordance .note")[0]
    page.all("#where")[0].send_keys("year>1945", Keys.ENTER)
    page.until(lambda: page.texts("#concordance .note")[0] not in (everywhere, "Asking …"))
    page.browser.back()
    page.shows("#concordance .note", everywhere)
    page.browser.back()
    page.until(lambda: page.focus.text == "debt")


def test_sentences_are_found_by_their_meaning(page, dated):
    page.open(f"{dated}#find=1")
    page.all("#sought")[0].send_keys("lower taxes", Keys.ENTER)
    page.shows("#matches blockquote", "tax")
    page.all("#sought-where")[0].send_keys("year<1900", Keys.ENTER)
    page.until(
        lambda: max(s.partition("· ")[2] for s in page.texts("#matches small") or ["· 2"]) < "1900"
    )
    page.browser.back()
    page.until(lambda: page.all("#sought-where")[0].get_attribute("value") == "")


def test_two_parts_stand_side_by_side(page, dated):
    page.open(f"{dated}#parts=1")
    page.shows("#parts-title", "Which words")
    page.all("#first")[0].send_keys("yaer<1900")
    page.all("#second")[0].send_keys("year>1945", Keys.ENTER)
    page.shows("#changes", "yaer")
    page.all("#first")[0].send_keys(Keys.CONTROL, "a", Keys.NULL, "year<1900", Keys.ENTER)
    page.shows("#changes h3", "SIDE BY SIDE")
    assert len(page.all("#changes .bar")) == len(page.all("#changes li")) > 10
    assert [text[:9] for text in page.texts("#changes li:first-child .columns > div")] == [
        "year<1900",
        "year>1945",
    ]


@pytest.mark.parametrize(
    ("view", "selector", "text"),
    [
        ("word=war", "#word", "war"),
        ("uses=war", "#concordance", "uses"),
        ("parts=1&first=year<1900&second=year>1945", "#changes", "SIDE BY SIDE"),
        ("review=1", "#left", "left"),
    ],
)
def test_each_view_fits_and_is_accessible(page, dated, view, selector, text):
    page.check_fit_and_access(f"{dated}#{view}", selector, text)


def test_the_review_is_worked_through_by_keyboard(page):
    spembed.Workspace().build(FIELD_TEXT, name="m", **TINY_OPTIONS)

    def rules():
        with urlopen(f"{url.replace('?', 'api/download?')}&format=tsv") as response:
            rows = csv.reader(io.TextIOWrapper(response), delimiter="\t")
            return {tuple(row[:2]) for row in rows}

    with serving(Path("spembed-work/models/m"), Path("review.tsv")) as url:
        page.open(f"{url}#review=1")
        page.shows("#left", "0 decided")
        Select(page.all("#fate")[0]).select_by_visible_text("kept")
        page.shows("#card", "it is kept")
        page.browser.execute_script("document.getElementById('review-title').focus()")
        pair, left = tuple(page.texts("#card .pair a")), int(page.texts("#left")[0].split()[0])
        assert pair in rules() and page.texts("#card blockquote")
        page.press("r")
        page.shows("#left", f"{left - 1} left; 1 decided")
        assert not {pair, pair[::-1]} & rules()
        page.press("u")
        page.shows("#left", f"{left} left; 0 decided")
        assert tuple(page.texts("#card .pair a")) == pair and pair in rules()
        page.press("s")
        page.shows("#left", "1 of them skipped")
        second = page.texts("#card .pair a")
        page.press("a")
        page.shows("#outcome", "Accepted")
    assert "\t".join(["accept", *second]) in Path("review.tsv").read_text()
    page.press("u")
    page.shows("#outcome", "Nothing was saved")


def test_a_slow_answer_shows_that_it_waits_and_holds_up_no_other(page, tiny, monkeypatch):
    release = Event()

    def stalled(*arguments, **options):
        release.wait(60)
        raise spembed.SpembedError("The sketch failed.")

    monkeypatch.setattr(Sketcher, "collocates", stalled)
    with serving(Path("spembed-work/models/hybrid-beta10"), Path("review.tsv")) as url:
        try:
            page.open(f"{url}#word=cat")
            page.shows("#examples", "dog")
            page.look_up("horse")
            page.shows("#examples", "road")
            assert page.all("#collocates .waiting")
        finally:
            release.set()
        page.shows("#collocates", "The sketch failed.")
    page.look_up("cow")
    page.shows("#status", "The server does not answer")


def test_a_model_without_its_text_says_what_it_lacks(page, tiny):
    tiny.save("bare")
    with serving(Path("bare"), Path("review.tsv")) as url:
        check_fit_and_access(page, url, "cat")
        assert page.texts("#needs-text")[0] and not page.texts("#collocates")[0]
        page.check_fit_and_access(f"{url}#uses=cat", "#concordance", "without its text")


def test_chinese_is_quoted_as_it_was_written(page):
    pytest.importorskip("rjieba", reason="needs the extra segment")
    lines = ["我喜欢苹果和香蕉，也喜欢香蕉和苹果。", "他买了苹果和葡萄，还买了葡萄和香蕉。"]
    Path("zh.jsonl").write_text("".join(json.dumps({"text": line}) + "\n" for line in lines * 3))
    spembed.Workspace().build("zh.jsonl", patterns=["X 和 Y"], language="zh", min_count=1, name="m")
    with serving(Path("spembed-work/models/m"), Path("review.tsv")) as url:
        check_fit_and_access(page, url, "苹果")
        page.check_fit_and_access(f"{url}#uses=苹果", "#concordance", "我喜欢")
        assert page.all(".kwic li")[0].get_attribute("title") == lines[0]


def test_what_is_typed_without_enter_is_one_step_of_the_history(page, dated):
    page.open(f"{dated}#word=war")
    page.shows("#word", "war")
    search = page.all("#search")[0]
    for keys, word in (((Keys.CONTROL, "a", Keys.NULL, "pub"), "pub"), (("lic",), "public")):
        search.send_keys(*keys)
        page.until(lambda word=word: page.browser.current_url.endswith(f"#word={word}"))
    page.shows("#opposites a", "private")
    page.all("#opposites a")[0].click()
    page.shows("#word", "private")
    for word in ("public", "war"):
        page.browser.back()
        page.until(lambda word=word: page.texts("#word") == [word])
        assert search.get_attribute("value") == word


def test_back_and_the_tab_return_to_the_same_place_and_comparison(page, dated):
    def place():
        return page.browser.execute_script("return scrollY")

    page.open(f"{dated}#parts=1&first=party=Democratic&second=party=Republican&control=year/50")
    page.shows("#changes", "beyond chance")
    assert page.all("#changes .bar.chance") and "from 1790 to" in page.texts("#about")[0]
    far = page.all("#changes li a")[-1]
    page.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", far)
    left = place()
    far.click()
    page.until(lambda: page.all("#result")[0].is_displayed())
    page.browser.back()
    page.until(lambda: left > 500 and abs(place() - left) < 5)
    for tab in (0, 3):
        page.browser.execute_script("arguments[0].click()", page.all("nav a")[tab])
    page.shows("#changes", "beyond chance")


def test_a_concordance_is_read_whole_to_its_last_page(page, dated):
    page.open(f"{dated}#uses=government&other=people")
    page.shows("#concordance .other", "people")
    clipped = "return arguments[0].filter((side) => side.scrollWidth > side.clientWidth + 1).length"
    assert page.browser.execute_script(clipped, page.all(".kwic span")) == 0
    page.all("#query")[0].send_keys(Keys.CONTROL, "a", Keys.NULL, "gover*", Keys.ENTER)
    Select(page.all("#sort")[0]).select_by_value("right")
    page.shows(".pager", "Page 1 of")
    count = int(page.texts("#concordance .note")[0].split()[0].replace(",", ""))
    page.all(".pager a")[1].click()
    page.until(lambda: len(page.all(".kwic li")) == (count - 1) % 100 + 1)
    assert "sort=right" in page.browser.current_url and "Next" not in page.texts(".pager a")


def test_a_form_a_guess_and_an_unknown_word_are_each_told_once(page, dated):
    page.open(f"{dated}#word=goverment&other=natoin")
    page.shows("#forms", "taken for a misspelling")
    page.shows("#explanation", "similarity")
    assert page.texts("#explanation .weak")
    page.look_up("warr")
    page.shows("#status", "Did you mean")
    assert not page.all("#result")[0].is_displayed()
    page.open(f"{dated}#word=protect&other=preserve")
    page.shows("#explanation", "They are alike")


def test_senses_are_named_split_chosen_and_exported(page, dated, tmp_path, monkeypatch):
    monkeypatch.setattr(inducer, "DEFAULT_MODEL", "no-such-owner/no-such-model")
    saving = {"behavior": "allow", "downloadPath": str(tmp_path)}
    page.open(f"{dated}#word=power")
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    page.shows("#senses", "%")
    labels = page.texts("#senses .row")
    page.all("#induce")[0].click()
    page.shows("#sense-status", "no-such-model")
    assert page.texts("#senses .row") == labels
    page.all("#senses input")[0].click()
    page.all("#sense-editor summary")[0].click()
    page.all("#sense-name")[0].send_keys("of Congress")
    page.all("#sense-words")[0].send_keys("congress", Keys.ENTER)
    page.shows("#sense-status", "saved in senses/power.json")
    page.all("#senses .row a")[-1].click()
    page.shows("#one-sense", "of Congress")
    page.settle()
    assert all("congress" in text.lower() for text in page.texts("#examples blockquote"))
    page.all("#export-tei")[0].click()
    page.until((tmp_path / "power.xml").exists)
    assert "<def>of Congress</def>" in (tmp_path / "power.xml").read_text("utf-8")


@pytest.fixture
def reviewing(page):
    spembed.Workspace().build(FIELD_TEXT, name="m", **TINY_OPTIONS)
    with serving(Path("spembed-work/models/m"), Path("review.tsv")) as url:
        page.open(f"{url}#review=1")
        page.shows("#left", "0 decided")
        yield url


def test_a_double_click_is_one_decision_and_back_keeps_the_card(page, reviewing):
    first = page.texts("#card .pair a")
    page.all("#accept")[0].click()
    page.shows("#outcome", "Accepted")
    second = page.texts("#card .pair a")
    page.click_again("#accept")
    page.all("#card .pair a")[0].click()
    page.browser.back()
    page.until(lambda: page.texts("#card .pair a") == second)
    assert "1 decided" in page.texts("#left")[0]
    page.all("#undo")[0].click()
    page.shows("#left", "0 decided")
    assert page.texts("#card .pair a") == first


def test_a_card_shows_its_rules_and_one_way_writes_only_those(page, reviewing):
    Select(page.all("#kind")[0]).select_by_visible_text("spelling")
    page.shows("#card", "spelling")
    (word, entry), rules = page.texts("#card .pair a"), page.texts("#card .rules li")
    assert rules == [f"{word} → {word}, {entry}", f"{entry} → {entry}, {word}"]
    page.all("#kind")[0].send_keys("2")
    page.shows("#outcome", "the other way")
    run("thesaurus out.txt --review review.tsv")
    written = Path("out.txt").read_text().splitlines()
    assert [rule.replace("→", "=>") in written for rule in rules] == [False, True]
    page.all("#holding")[0].send_keys(entry, Keys.ENTER)
    page.until(lambda: entry in " ".join(page.texts("#card .pair a, #next li")))


def test_a_stop_word_is_told_on_the_card_and_skipped_cards_come_round(page, reviewing):
    page.all("#holding")[0].send_keys("lof", Keys.ENTER)
    page.shows("#card", "Accepting writes no rule")
    page.press("s")
    page.shows("#outcome", "another round")
    page.shows("#card", "Accepting writes no rule")
    page.press("a")
    page.shows("#card", "Accepted earlier")
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "deny"})
    page.all("#download")[0].click()
    page.shows("#downloading", "loss of function")


def test_a_stale_tab_is_told_and_overwrites_nothing(page, reviewing):
    first = page.browser.current_window_handle
    page.browser.switch_to.new_window("tab")
    page.open(f"{reviewing}#review=1")
    page.shows("#left", "0 decided")
    page.all("#reject")[0].click()
    page.shows("#outcome", "Rejected")
    page.browser.close()
    page.browser.switch_to.window(first)
    page.all("#accept")[0].click()
    page.shows("#outcome", "is now rejected")
    assert "accept" not in Path("review.tsv").read_text()
