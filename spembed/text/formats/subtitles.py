"""SubRip, WebVTT and SubStation subtitles: the speech, joined across cues."""

import html
import re
from collections.abc import Iterator

from spembed.errors import SpembedError
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.layout import SOFT_LINE_END
from spembed.text.formats.records import record_lines

_TIMING = re.compile(r"\s*(?:\d+:)?\d+:\d+[,.]\d+\s*-->\s*\d")
_SUBRIP = re.compile(r"(?:\d+\s*\n)?\s*\d+:\d+:\d+[,.]\d+\s*-->")
# Times within a cue, and the readings above Japanese words, which pysubs2 would keep.
_ASIDES = re.compile(r"<[\d:.]{5,20}>|<rt>[^<]{0,200}</rt>")
_SENTENCE_END = re.compile(r"(?<!\.\.)[.!?。！？♪][\"'”’»)\]]*$")
_ANY_CUE = "0:00:00,000 --> 0:00:01,000\n"


def can_read(file: InputFile) -> bool:
    return file.start.startswith(("WEBVTT", "[Script Info]")) or bool(_SUBRIP.match(file.start))


def _without_tags(cue: str, kind: str) -> str:
    import pysubs2

    events = pysubs2.SSAFile.from_string(cue, kind)
    return " ".join(" ".join(event.plaintext for event in events if not event.is_drawing).split())


def _substation_speech(file: InputFile) -> Iterator[str]:
    for number, line in enumerate(record_lines(file), 1):
        try:
            is_speech = line.startswith("Dialogue:")
            yield _without_tags(line.replace("Marked=", ""), "ass") if is_speech else ""
        except (ValueError, IndexError, TypeError) as error:
            raise SpembedError(
                f"{file.name}, line {number}, is no line of dialogue ({error}). Mend or remove it."
            ) from error


def _cue_speech(file: InputFile) -> Iterator[str]:
    """Yield the speech on each line of the file.

    A line's kind shows only once the next is known.
    """
    is_webvtt, is_speech, held = file.start.startswith("WEBVTT"), False, None
    for line in record_lines(file):
        is_timing = bool(_TIMING.match(line))
        if held is not None:
            yield "" if is_timing and held.isdigit() else held
        held = " ".join(line.split()) if is_speech and not is_timing else ""
        if "<" in held or "{" in held:
            held = _without_tags(f"{_ANY_CUE}{_ASIDES.sub('', held)}\n", "srt")
        held = html.unescape(held).replace("\n", " ") if "&" in held else held
        # In WebVTT, an empty line ends the cue, and a note, a style or a cue's name may follow.
        is_speech = is_timing or (is_speech and not (is_webvtt and line == "\n"))
    yield held or ""


def _text(file: InputFile) -> Iterator[str]:
    is_substation, last = file.start.startswith("[Script Info]"), ""
    for speech in (_substation_speech if is_substation else _cue_speech)(file):
        ends_sentence = bool(_SENTENCE_END.search(speech[-20:]))
        if not speech or (speech == last and not ends_sentence):  # Rolling captions repeat a line.
            yield SOFT_LINE_END
            continue
        last, new_speaker = speech, speech.startswith(("-", "–", ">>"))
        yield "\r" * new_speaker + speech.lstrip("-–> " * new_speaker)
        yield "\n" if ends_sentence else SOFT_LINE_END


def read(file: InputFile) -> Iterator[Document]:
    yield Document(_text(file))
