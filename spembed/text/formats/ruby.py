"""Japanese as Aozora Bunko writes it: readings in 《》, and the editor's notes in ［＃］."""

import re

from spembed.text.formats.accounting import InputAccount
from spembed.text.formats.layout import HAN

# Chinese has titles in the same brackets, and those are not all kana.
_READING = rf"(?<=[{HAN}ヶ〆］Ａ-ｚ])《[ぁ-ヿ／″＼ ]{{1,60}}》"
RUBY = re.compile(rf"{_READING}|※?［＃(?:[^［］\n]|［[^［］\n]*］){{1,300}}］")
_START_OF_BASE = re.compile("｜(?=[^｜《\n]{1,40}《)")


def without_ruby(text: str, account: InputAccount) -> str:
    """Return Japanese text without its readings and notes, which the account counts."""
    if "《" not in text and "［＃" not in text:
        return text
    bare, count = RUBY.subn("", _START_OF_BASE.sub("", text))
    if count:
        account.left_out["reading(s) in 《》 and note(s) in ［＃］"] += count
    return bare if count else text
