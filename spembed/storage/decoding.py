"""Bytes as people saved them, to text."""

import codecs
import io
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO

import chardet
import webencodings

from spembed.errors import SpembedError, shown
from spembed.progress import log
from spembed.storage.unpacking import UnpackLimit, unpacked

MAX_LIST_CHARACTERS = 1 << 27
_CONTROL = re.compile("[\0-\x08\x0e-\x19]")
_ERAS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO | chardet.EncodingEra.DOS
# The WHATWG Encoding Standard reads these so, and webencodings does not.
_SUPERSETS = {"gbk": "gb18030", "euc_jp": "euc_jis_2004"}
_faults = threading.local()
_GIVE_TEXT = (
    "Give plain text, Markdown, HTML, XML, subtitles, mail, JSONL, CSV, TSV, CoNLL-U or Parquet, "
    "packed or not; if it is text in an unusual encoding, name that with --encoding."
)
_AS_VECTORS = "For its vectors, load it with {} and write them with `save_word2vec_format`."
_NOT_TEXT = {
    rb"%PDF-": ("a PDF", "Extract its text first, as with pdftotext."),
    rb"%!PS": ("a PostScript file", "Extract its text first, as with ps2ascii."),
    rb"(%[^\n]*\n|\s)*+\\document(class|style)\b": ("LaTeX", "Convert it with `pandoc -t plain`."),
    rb"WARC/[01]": ("a web archive", "Extract its pages first, as with `warcio extract`."),
    rb"!BDN": ("an Outlook mailbox", "Convert it to mbox first, as with readpst."),
    rb"\{\\rtf": ("an RTF document", "Save it as plain text."),
    rb"\xd0\xcf\x11\xe0": ("an old Excel or Word file", "Save it as CSV or plain text."),
    rb"PK\x03\x04.*(xl/|opendocument.spreadsheet)": ("a spreadsheet", "Save it as CSV."),
    rb"PK\x03\x04": ("an archive or office document", "Unpack it, or save it as text."),
    rb"\x80[\x02-\x05]": ("a pickle, such as gensim's .model", _AS_VECTORS.format("gensim")),
    rb"\xba\x16\x4f\x2f": ("a fastText model", _AS_VECTORS.format("`load_facebook_vectors`")),
    rb"\x93NUMPY": ("a NumPy array without words", "Give text, or word2vec vectors."),
}


def _replace_and_count(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    _faults.count = getattr(_faults, "count", 0) + 1
    return "\ufffd", error.end


codecs.register_error("spembed-replace", _replace_and_count)


class NotTextError(SpembedError):
    """A file that a folder's walk skips, and that is an error when it is named on its own."""

    def __init__(self, name: str, reason: str, way_out: str = _GIVE_TEXT) -> None:
        super().__init__(f"{name} is {reason}. {way_out}")
        self.reason = reason


def check_encoding(encoding: str) -> None:
    try:
        # Codecs that are no character set, such as idna, cannot replace a faulty byte.
        b"\xff\xfe\0\0".decode(encoding, "spembed-replace")
        io.TextIOWrapper(io.BytesIO(), encoding)
    except (LookupError, ValueError) as error:
        raise SpembedError(
            f"Unknown encoding {shown(encoding)}. Give a name such as utf-8, cp1251 or shift_jis."
        ) from error


def codec_for(label: str) -> str | None:
    """Return the codec for an encoding that a file declares, or None if it is unknown.

    Like a browser, it takes the usual superset: pages that say gb2312 or us-ascii often hold more.
    """
    known = webencodings.lookup(label)
    is_usable = known is not None and known.name not in ("replacement", "x-user-defined")
    name = known.codec_info.name if is_usable else label
    try:
        check_encoding(name)
    except SpembedError:
        return None
    return _SUPERSETS.get(name, name)


@dataclass
class EncodingDoubts:
    """The files whose encoding was guessed, and those with bytes that do not fit, by codec."""

    guessed: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    misfits: dict[str, Counter[str]] = field(default_factory=dict)

    def warnings(self) -> Iterator[tuple[str, list[str]]]:
        """Yield one message for each codec and kind of doubt, with the files that {} stands for."""
        for codec, (words, names) in self.guessed.items():
            yield (
                f"{{}} is not Unicode, and was read as {codec}, which gives: {words}. If those "
                "words look wrong, give the right --encoding, such as utf-8.",
                names,
            )
        for codec, counts in self.misfits.items():
            yield (
                f"{{}}: replaced {counts.total()} byte sequence(s) that are not {codec}. If the "
                "text has another encoding, give --encoding.",
                list(counts),
            )


@dataclass
class Decoded:
    """A file's text. `guess` names its encoding if that was only guessed."""

    sample: str
    raw: IO[bytes]
    codec: str
    guess: str
    is_read: bool = False

    def declare(self, label: str) -> None:
        """Take the file's own word for its encoding, before it is read."""
        if (codec := codec_for(label)) and not codec.startswith("utf"):
            self.codec, self.guess = codec, ""

    @cached_property
    def stream(self) -> io.TextIOWrapper:
        self.is_read = True
        return io.TextIOWrapper(self.raw, self.codec, "spembed-replace")


def _refuse_known_binary(head: bytes, name: str) -> None:
    for signature, (kind, way_out) in _NOT_TEXT.items():
        if re.match(signature, head, re.DOTALL):
            raise NotTextError(name, kind, way_out)


@contextmanager
def decoded(
    head: bytes,
    stream: IO[bytes],
    name: str,
    encoding: str | None,
    *,
    insist: bool = True,
    doubts: EncodingDoubts | None = None,
) -> Iterator[Decoded]:
    """Decode a stream, with every kind of line end as \\n.

    One --encoding serves all of a command's files, so it yields to Unicode unless told to insist.
    What is in doubt goes into `doubts`, or else into a warning.
    """
    _refuse_known_binary(head, name)
    if encoding is not None:
        check_encoding(encoding)
    detected = chardet.detect(head, encoding_era=_ERAS)["encoding"]
    is_unicode = not detected or head.isascii() or detected.lower().startswith("utf")
    guess = "utf-8" if not detected or (head.isascii() and b"\0" not in head) else detected
    guess = guess if is_unicode else codec_for(guess) or guess
    chosen = codecs.lookup(encoding if encoding and (insist or not is_unicode) else guess).name
    codec = "utf-8-sig" if chosen == "utf-8" else chosen
    sample = io.StringIO(head.decode(codec, "replace"), newline=None).read()
    if len(_CONTROL.findall(sample)) > max(1, len(sample) // 100):
        raise NotTextError(name, "binary data, not text")
    text = Decoded(sample, stream, codec, "" if encoding or is_unicode else str(detected))
    found, before = doubts or EncodingDoubts(), getattr(_faults, "count", 0)
    try:
        yield text
    except UnicodeError as error:
        raise SpembedError(f"{name} is not {chosen} ({error}). Give its --encoding.") from error
    finally:
        if text.guess and text.is_read:
            words = dict.fromkeys(word[:30] for word in sample.split() if not word.isascii())
            found.guessed.setdefault(text.guess, (" ".join(islice(words, 5)), []))[1].append(name)
        if replaced := getattr(_faults, "count", 0) - before:
            found.misfits.setdefault(text.codec.removesuffix("-sig"), Counter())[name] = replaced
        for message, _ in () if doubts else found.warnings():
            log.warning("%s", message.replace("{}", name, 1))


@contextmanager
def opened(path: Path, kind: str) -> Iterator[tuple[bytes, IO[bytes]]]:
    """Yield what `unpacked` does, for a file that the user named as a `kind`."""
    if path.is_dir() or not path.exists():
        problem = "is a folder" if path.is_dir() else "does not exist"
        raise SpembedError(f"The {kind} {path} {problem}. Give the path of a file.")
    limit = UnpackLimit(str(path), path.stat().st_size)
    with (
        path.open("rb") as raw,
        unpacked(raw, str(path), limit.count_packed, limit.count_unpacked) as found,
    ):
        yield found


def read_lines(path: Path, kind: str, encoding: str | None = None) -> list[str]:
    """Return the lines of a file that is small enough to hold: ratings, patterns, a word list."""
    with (
        opened(path, kind) as (head, stream),
        decoded(head, stream, str(path), encoding, insist=False) as text,
    ):
        content = text.stream.read(MAX_LIST_CHARACTERS + 1)
    if len(content) > MAX_LIST_CHARACTERS:
        raise SpembedError(
            f"{path} has more than {MAX_LIST_CHARACTERS:,} characters, the limit for a {kind}. "
            "Check that it is the right file."
        )
    return content.split("\n")
