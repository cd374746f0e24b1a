"""A field has one type, and a condition is understood whole or refused."""

import csv
import operator
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TINY_OPTIONS

import spembed
from spembed import SpembedError
from spembed.text.fields import subcorpora
from spembed.text.fields.column import typed_column


def table(**columns):
    """A model with a document for each row."""
    rows = [
        [f"cats and dogs {n}", *row] for n, row in enumerate(zip(*columns.values(), strict=True))
    ]
    with Path("a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["text", *columns], *rows])
    return spembed.build("a.csv", recipe="schwartz2015", language="en", **TINY_OPTIONS)


def kept(model, where):
    return [int(use.after.split()[-1]) for use in model.uses("cats", where=where)]


def groups(model, by):
    return [(group.value, group.count) for group in model.uses("cats", by=by).groups]


@pytest.mark.parametrize(
    "cells",
    [
        ["15/03/1850", "04/07/1950"],
        ["3/15/1850", "7/4/1950 2:30 PM"],
        ["15.03.1850", "4. 7. 1950"],
        ["15 March 1850", "July 4th, 1950"],
        ["15. März 1850", "4 июля 1950 г."],
        ["Fri, 15 Mar 1850 10:00:00 +0100 (CET)", "Tue Jul  4 10:00:00 1950"],
        ["1850-03-15T23:59:59.5Z", "1950/7/4"],
        ["18500315", "19500704"],
        ["1850年3月15日", "18448"],
    ],
)
def test_dates_compare_as_dates_however_they_are_written(cells):
    model = table(date=cells)
    for where in ("date<1900", "date=1850", "date=1850-03", "date<=1850-03-15", "date<1950-07-04"):
        assert kept(model, where) == [0], where
    assert kept(model, "date>1850-03-15") == kept(model, "date=4 July 1950") == [1]
    assert groups(model, "date/50") == [("1850-1899", 1), ("1950-1999", 1)]
    assert groups(model, "date/month") == [("1850-03", 1), ("1950-07", 1)]


@given(
    st.lists(st.dates(date(1000, 1, 1), date(2199, 1, 1)), min_size=1, max_size=5, unique=True),
    st.sampled_from(
        ["%d/%m/%Y", "%m-%d-%Y", "%d.%m.%Y %H:%M", "%b %d, %Y", "%A %d %B %Y", "%Y%m%d"]
    ),
)
def test_a_column_of_dates_is_read_rightly_or_refused(days, notation):
    try:
        column = typed_column("date", [day.strftime(notation) for day in days])
    except SpembedError:
        assert max(day.day for day in days) <= 12
    else:
        assert [date(*value[:3]) for value in column.typed] == days


@pytest.mark.parametrize(
    ("cells", "where", "settled", "causes"),
    [
        (["03/04/1850", "05/02/1850"], "x<1850-04", "x:month-first<1850-04", ["day first"]),
        (["13/04/1850", "05/22/1850"], "x<1900", "x:day-first<1900", ["two notations"]),
        (["15/03/50", "15/03/99"], "x<1960", "x:19xx<1960", ["century"]),
        (["1.250", "0"], "x>100", "x:decimal-comma>100", ["thousands or decimals"]),
    ],
)
def test_an_ambiguous_column_stops_only_what_needs_it(cells, where, settled, causes):
    model = table(x=cells, party=["Whig", "Tory"])
    with pytest.raises(SpembedError) as refusal:
        kept(model, where)
    assert all(part in str(refusal.value) for part in ["x ", *cells, *causes, ":"])
    assert kept(model, settled) == kept(model, "party=Whig") == kept(model, f"x={cells[0]}") == [0]


@pytest.mark.parametrize(
    "cells",
    [
        ["3,000", "999", "12,500.5"],
        ["3 000", ".5", "3.0E+04"],
        ["3.000", "1e-05", "12.500,5"],
        ["$3,000.00", "-$5", "$1,00,000"],
        ["3\u202f000,0 €", "12,5 €", "９０００ €"],
        ["3'000 kg", "n/a", "4000kg"],
    ],
)
def test_numbers_compare_as_numbers_however_they_are_written(cells):
    model = table(price=cells)
    assert kept(model, "price>1000") == [0, 2] and kept(model, "price=3000") == [0]
    assert groups(model, "price/1000")[-2][0] == "3000-3999"


def test_small_numbers_and_long_ids_are_exact():
    ids = [str(10**18 + n) for n in range(3)]
    model = table(x=[".5", "1e-05", "2"], id=ids)
    assert kept(model, "x<1") == [0, 1]
    assert kept(model, f"id={ids[1]}") == [1] and kept(model, f"id>{ids[1]}") == [2]


def test_groups_follow_the_type():
    model = table(
        month=["2021/10", "2021/2", "2021-02"], part=["p 10", "P 2", "p 2"], n=["1.0", "1", "?"]
    )
    assert groups(model, "month") == [("2021/2", 2), ("2021/10", 1)]
    assert groups(model, "part") == [("P 2", 2), ("p 10", 1)]
    assert groups(model, "n") == [("1.0", 2), ("?", 1)]
    with pytest.raises(SpembedError, match="no spans"):
        groups(model, "part/10")


def test_too_many_groups_are_refused(monkeypatch):
    monkeypatch.setattr(subcorpora, "MAX_GROUPS", 2)
    model = table(id=["a", "b", "c"])
    with pytest.raises(SpembedError, match="3 groups"):
        groups(model, "id")
    assert len(model.uses("cats", by="id", where="id!=a").groups) == 2


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("shelf"))
        return table(
            year=["1850", "1946", "1950", "c. 1900"],
            party=["Whig", "Republican", "Democratic (new)", ""],
            title=["War and Peace", "Athens, Georgia", "To be or not", "a=b"],
        )


@pytest.mark.parametrize(
    ("where", "documents"),
    [
        ("year>=1946 and party=Republican", [1]),
        ("year>=1946,party=republican", [1]),
        ("party=Whig OR year>1946", [0, 2]),
        ("party=Whig or year>1900 and year<1950", [0, 1]),
        ("(party=Whig or year>1900) and (year<1950)", [0, 1]),
        ("((party=Democratic (new)))", [2]),
        ("title=War and Peace and year<1900", [0]),
        ("title=Athens, Georgia or title='To be or not'", [1, 2]),
        ("title=a=b", [3]),
        ("party!=Whig", [1, 2, 3]),
        ("party = Whig|Rep*", [0, 1]),
        ("title<U", [1, 2, 3]),
    ],
)
def test_conditions_join(shelf, where, documents):
    assert kept(shelf, where) == documents


@pytest.mark.parametrize(
    "where",
    [
        *(
            "year>=1946 party=Republican",
            "year>=1946 and",
            "year>=1946 and party",
            "1900<year<1950",
        ),
        *("(year>1900", "year>1900)", "year>1900 && party=Whig", "party=Whig or Republican"),
        *("title<U and more", "title>5", "year<", "not party=Whig", "(" * 900 + "year>1", ""),
    ],
)
def test_a_condition_that_is_not_understood_whole_is_refused(shelf, where):
    with pytest.raises(SpembedError):
        kept(shelf, where)


def test_documents_without_a_value_to_compare_are_counted(shelf, caplog):
    assert kept(shelf, "year>1000") == [0, 1, 2]
    assert "1 document(s)" in caplog.text and "'c. 1900'" in caplog.text


_SIGNS = {"<": operator.lt, ">=": operator.ge, "!=": operator.ne}
_comparisons = st.builds(
    lambda sign, year: (
        f"year{sign}{year}",
        {n for n, y in enumerate((1850, 1946, 1950)) if _SIGNS[sign](y, year)},
    ),
    st.sampled_from(list(_SIGNS)),
    st.sampled_from([1850, 1946, 1950]),
)


def _joined(parts):
    return st.builds(
        lambda a, b, word: (
            f"({a[0]} {word} {b[0]})",
            a[1] | b[1] if word == "or" else a[1] & b[1],
        ),
        *(parts, parts, st.sampled_from(["and", "or", ","])),
    )


@given(st.recursive(_comparisons, _joined, max_leaves=6))
def test_brackets_agree_with_sets(shelf, condition):
    assert set(kept(shelf, f"{condition[0]} or title=a=b")) == condition[1] | {3}
