"""Which elements of HTML and of each kind of XML hold running text, and which end a line."""

from dataclasses import dataclass


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


@dataclass(frozen=True)
class Dialect:
    """A `block` ends a line, and so does any element outside running text if it is not `inline`.

    Text is left out inside what is `skipped`, except inside what is `kept`. An element is named
    as `name`, `parent/name` or `name.type`.
    """

    skipped: frozenset[str] = frozenset()
    kept: frozenset[str] = frozenset()
    blocks: frozenset[str] = _names("p title head div sec section item list-item l caption")
    inline: frozenset[str] | None = _names(
        "a b i u em strong sub sup span italic bold sc underline monospace hi emph emphasis q "
        "foreign name persname placename orgname rs term date num seg choice corr reg expan abbr "
        "said quote ref xref ext-link link named-content styled-content inline-formula w c pc lb pb"
    )
    spaced: frozenset[str] = _names("lb pb cb w break")
    # Whether an element's text may itself be HTML, as in a feed.
    holds_html: bool = False
    # Elements whose children are readings of one passage. The first that is not skipped is read.
    alternatives: frozenset[str] = frozenset()
    # The element of each document, in a file that holds several.
    document: str = ""


OTHER_XML = Dialect(holds_html=True)
FEED = Dialect(
    skipped=_names(
        "link guid id pubdate lastbuilddate updated published generator language author creator "
        "category comments docs ttl image icon logo updateperiod updatefrequency commentrss"
    ),
    holds_html=True,
)
HTML = Dialect(
    # Not the head itself: in a page without <body>, the parser puts an <article> there.
    skipped=_names("title script style template noscript nav footer svg math select iframe rt rp"),
    blocks=_names(
        "address article aside blockquote body br button caption center dd details dialog dir div "
        "dl dt fieldset figcaption figure form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main "
        "menu ol option p pre section summary table td textarea th tr ul"
    ),
    inline=None,
    spaced=_names("img input label"),
)
JATS = Dialect(
    skipped=_names(
        "front front-stub back ref-list table table-wrap xref disp-formula inline-formula math "
        "tex-math label object-id permissions supplementary-material processing-meta fn"
    ),
    kept=_names("abstract"),
    document="article",
)
TEI = Dialect(
    skipped=_names(
        "teiheader titlepage facsimile standoff note fw table formula listbibl bibl biblstruct del "
        "choice/sic choice/orig choice/abbr choice/am ref.bibr ref.figure ref.table ref.foot "
        "witdetail wit surplus figdesc gap/desc incident vocal kinesic spangrp linkgrp fs"
    ),
    blocks=_names(
        "ab address addrline argument back body byline castitem closer dateline div div1 div2 div3 "
        "entry epigraph figure front head item l label lg list opener p postscript salute sense "
        "signed sp speaker stage text trailer u"
    ),
    inline=None,
    spaced=_names("lb pb cb w s gap space milestone"),
    alternatives=_names("app rdggrp choice"),
    document="tei",
)
