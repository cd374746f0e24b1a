"""The object that users query. Heavy modules load on first use, to keep a cold query quick."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spembed.arrays import Array, unit_rows
from spembed.declaring import check_count, check_number, takes
from spembed.errors import SpembedError, UnknownWordError, shown
from spembed.model import listing
from spembed.model.interpolation import InterpolatedModel
from spembed.model.model import Model, open_model
from spembed.model.queries import Similarities, Words, model_of, word_list
from spembed.numeric.spaces import space_of
from spembed.options import Corpus, PathLike, ReadOptions, RuntimeOptions
from spembed.progress import log
from spembed.runner import Runner
from spembed.thesaurus.entries import Thesaurus, ThesaurusOptions

if TYPE_CHECKING:
    from spembed.analysis.axes import AxisProjection, Poles
    from spembed.analysis.change import Change
    from spembed.analysis.concordance import Concordance, Narrowing
    from spembed.analysis.explain import Explanation
    from spembed.analysis.indexed_text import IndexedText
    from spembed.analysis.nearest_sentences import Match, SentenceSearch
    from spembed.analysis.sketch import Collocate
    from spembed.analysis.trends import Trend
    from spembed.model.oov.inferring import Inference, Inferrer
    from spembed.senses.filtering import OneSense, SenseName
    from spembed.senses.inventory import SenseInventory
    from spembed.sentences.embedding import Embedded
    from spembed.sentences.encoder import TextEncoder
    from spembed.text.fields.subcorpora import Where

DEFAULT_GAMMA = 0.8


class Vectors(Similarities):
    """Word vectors of length 1. Get them from `build`, `load` or a `Workspace`.

    `vectors["war"]` is a word's vector, and a list of words or row numbers gives a matrix.
    `"war" in vectors` says whether a word has one, and `index_to_key` lists the words from the
    commonest down.
    """

    @cached_property
    def _text(self) -> "IndexedText":
        from spembed.analysis.indexed_text import IndexedText

        return IndexedText(self._model)

    @cached_property
    def _encoder(self) -> "Callable[[int | None], TextEncoder]":
        from spembed.sentences.table import encoder_of

        return lru_cache(2)(partial(encoder_of, self._model, runner=Runner.create()))

    @cached_property
    def _search(self) -> "SentenceSearch":
        from spembed.analysis.nearest_sentences import SentenceSearch

        return SentenceSearch(self._text, self._encoder(None))

    @cached_property
    def _inferrer(self) -> "Inferrer":
        from spembed.model.oov.inferring import Inferrer

        return Inferrer(self._model)

    def _scorer(self, words: Iterable[str], *, infer: bool | None) -> Model:
        model = self._model
        if infer:
            return self._inferrer.extended(words)
        unknown = (
            [w for w in words if not model.has(w)] if infer is None and model.has_prior else []
        )
        return self._inferrer.known_to_prior(unknown) if unknown else model

    def _sense(self, word: str, sense: "SenseName") -> "OneSense":
        from spembed.senses.filtering import OneSense

        return OneSense(self._model, word, sense)

    def _narrowing(
        self, word: Words, sense: "SenseName | None", *, sure: bool
    ) -> "Narrowing | None":
        if sense is None:
            return None
        return self._sense(",".join(word_list(word)), sense).narrowing(self._text, sure=sure)

    @property
    def name(self) -> str:
        """The name of the model's folder, or the path of its vector file."""
        return self._model.name

    def __repr__(self) -> str:
        return f"<Vectors {self.name!r}: {len(self):,} words, {self.vector_size:,} dimensions>"

    def __reduce__(self) -> tuple[object, ...]:
        return Vectors, (self._model,)

    def __deepcopy__(self, memo: object) -> "Vectors":
        return self  # Nothing changes a model, and scikit-learn's `clone` would copy it all.

    @property
    def vector_size(self) -> int:
        """The number of dimensions. A sparse model has at least one for each word."""
        return self._model.space.shape[1]

    @property
    def settings(self) -> dict[str, Any]:
        """The options that the model was built with. Vectors from a file have none."""
        return self._model.saved.settings if self._model.saved else {}

    @property
    def moved(self) -> float | None:
        """The median cosine with the model that this one was aligned to, if there was one."""
        return self._model.saved.record.moved if self._model.saved else None

    def __getitem__(self, words: Words | int | Iterable[int]) -> Array:
        """Return the vector of a word or a row's number, or a row for each of several."""
        is_one = isinstance(words, str) or not isinstance(words, Iterable)
        keys: Any = [words] if is_one else words
        rows = self._model.vectors(map(self._word, keys))
        return rows[0] if is_one else rows

    def _word(self, key: Any) -> str:
        if not isinstance(key, Integral):
            return key
        if not -len(self) <= int(key) < len(self):
            raise UnknownWordError(f"There is no row {key}. Give 0 to {len(self) - 1}, or a word.")
        return self.index_to_key[key]

    def antonyms(
        self,
        word: str,
        topn: int = 10,
        *,
        unfiltered: bool = False,
        sense: "SenseName | None" = None,
    ) -> list[tuple[str, float]]:
        """Return a word's opposites, best first. Most words have none.

        Parameters
        ----------
        word
            The word, in any of its forms.
        topn
            How many opposites at most.
        unfiltered
            Whether to list those that are only possible too. Many of them are wrong.
        sense
            One sense of the word, as for `uses`.

        Returns
        -------
        list of (str, float)
            The opposites, with scores from 0 to 1.

        Examples
        --------
        >>> vectors.antonyms("public")[0][0]
        'private'
        """
        if sense is not None:
            return self._sense(word, sense).opposites(word, topn, unfiltered=unfiltered)
        return listing.opposite_words(self._model, word, topn, unfiltered=unfiltered)

    def forms(self, word: str) -> list[tuple[str, int]]:
        """Return the spellings that are counted under a word's headword.

        Parameters
        ----------
        word
            The word, in any of its forms.

        Returns
        -------
        list of (str, int)
            The forms and their counts, commonest first.

        Examples
        --------
        >>> "armies" in dict(vectors.forms("army"))
        True
        """
        return self._model.pooled_under(self._model.lookup.row(word))

    def _known(self, words: list[str]) -> list[str]:
        """Return those of some words that have a vector, of which there must be one."""
        known, unknown = [w for w in words if w in self], [w for w in words if w not in self]
        if unknown and not known:
            self._model.lookup.row(unknown[0])
        if unknown:
            log.warning("Left out, for lack of a vector: %s.", ", ".join(map(shown, unknown)))
        return known

    def expand(
        self,
        seeds: Words,
        against: Words | None = None,
        topn: int = 50,
        *,
        unfiltered: bool = False,
    ) -> list[tuple[str, float]]:
        """Return more words for a lexicon: those like the seeds, and unlike some others.

        Parameters
        ----------
        seeds
            The words to start from.
        against
            Words to stay away from.
        topn
            How many words at most.
        unfiltered
            Whether to list other parts of speech, derivations and function words too.

        Returns
        -------
        list of (str, float)
            The words, by their mean cosine with the seeds less that with the others.

        Examples
        --------
        >>> len(vectors.expand(["good", "great"], against=["bad"], topn=5))
        5
        """
        liked, disliked = self._known(word_list(seeds)), self._known(word_list(against))
        if not liked:
            raise SpembedError("expand got no seed. Give at least one word.")
        return listing.expansion(self._model, liked, disliked, topn, unfiltered=unfiltered)

    def infer(self, word: str) -> Array:
        """Return the vector of any word or phrase: its own, or else a guess.

        Parameters
        ----------
        word
            The word. A guess comes from its spelling, its few uses and any prior.

        Returns
        -------
        numpy.ndarray
            A vector of length 1.

        Examples
        --------
        >>> vectors.infer("army doctor").shape
        (512,)
        """
        return self._inferrer.extended([word]).vectors([word])[0]

    def inference(self, word: str) -> "Inference | None":
        """Return what `infer` would rest on for a word.

        Parameters
        ----------
        word
            The word or phrase.

        Returns
        -------
        Inference or None
            The basis of the guess and whether it is weak, or None if the word has a vector.

        Examples
        --------
        >>> vectors.inference("goverment").basis
        'misspelling'
        """
        return None if word in self else self._inferrer.account(word)

    def explain(
        self, first: str, second: str, examples: int = 3, *, infer: bool | None = None
    ) -> "Explanation":
        """Return the counts, sentences and neighbours behind two words' similarity.

        Parameters
        ----------
        first, second
            The words.
        examples
            The most sentences for each pattern.
        infer
            Whether to guess a vector for a word that has none. By default, a prior's knowledge
            of the word serves.

        Returns
        -------
        Explanation
            The similarity and the evidence for it.

        Examples
        --------
        >>> vectors.explain("war", "peace").count > 0
        True
        """
        from spembed.analysis.explain import explain, explain_inferred

        examples = check_number("examples", examples, 0, 100, whole=True)
        scorer = self._scorer([first, second], infer=infer)
        if first not in self or second not in self:
            return explain_inferred(scorer, self._inferrer, (first, second))
        return explain(self._model, first, second, examples)

    def encode(self, texts: Iterable[Any], *, dim: int | None = None) -> Array:
        """Return a vector for each text, which takes account of negation.

        Parameters
        ----------
        texts
            Strings or lists of words. None and NaN stand for missing texts. One string gives one
            vector, as in sentence-transformers.
        dim
            The most dimensions. By default they are the model's, up to 512.

        Returns
        -------
        numpy.ndarray
            A row of length 1 for each text, or of zeros for one without words.

        Examples
        --------
        >>> asked, opposed, same = vectors.encode(["not strong", "weak", "strong"])
        >>> bool(asked @ opposed > asked @ same)
        True
        """
        from spembed.sentences.encoder import as_texts

        if isinstance(texts, str):
            return self.encode([texts], dim=dim)[0]
        vectors = self._encoder(dim).encode(as_texts(texts), Runner.create())
        if empty := len(vectors) - int(vectors.any(axis=1).sum()):
            log.warning("%d of %d texts have no words, and get zeros.", empty, len(vectors))
        return vectors

    @takes(ReadOptions, RuntimeOptions, only=["encoding", "field", "unwrap", "jobs"])
    def embed(
        self,
        corpus: Corpus,
        path: PathLike,
        *,
        dim: int | None = None,
        force: bool = False,
        **options: Any,
    ) -> "Embedded":
        """Write what `encode` gives for each document of a corpus, and return how many there were.

        Parameters
        ----------
        corpus
            Any input that `build` reads. A document is a record or a file, and one plain file has
            a document on each line.
        path
            The `.npy` or `.parquet` file to write.
        dim
            The most dimensions.
        force
            Whether to replace a file that is not spembed's own, untouched output.

        Returns
        -------
        Embedded
            The numbers of documents, of dimensions, and of documents without words.

        Examples
        --------
        >>> vectors.embed(["We are at peace.", ""], "texts.npy")
        Embedded(documents=2, dimensions=512, empty=1)
        """
        from spembed.sentences.embedding import check_output, embed
        from spembed.storage.gate import Output
        from spembed.text.rows import RowSources

        runner = Runner.create(options.pop("jobs", None))
        check_output(output := Output(Path(path), "text vectors", force))
        sources = RowSources(corpus, ReadOptions(**options))
        return embed(self._encoder(dim), sources, output, runner)

    def find(self, text: str, topn: int = 10, *, where: "Where" = None) -> "list[Match]":
        """Return the corpus's sentences that are nearest in meaning to a text.

        Parameters
        ----------
        text
            A few words or a sentence.
        topn
            How many sentences at most, up to 10,000.
        where
            Conditions on the documents' fields.

        Returns
        -------
        list of Match
            Distinct sentences, the nearest first.

        Examples
        --------
        >>> "tax" in vectors.find("lower taxes")[0].text.lower()
        True
        """
        top = check_number("top", topn, 1, 10_000, whole=True)
        return self._search.find(text, top, where, Runner.create())

    def uses(
        self,
        word: Words,
        other: str | None = None,
        *,
        topn: int | None = 20,
        good: bool = False,
        where: "Where" = None,
        by: str | None = None,
        sort: str | None = None,
        page: int | None = None,
        relation: str | None = None,
        sense: "SenseName | None" = None,
    ) -> "Concordance":
        """Return the sentences that hold a word in any form, or that match another query.

        Parameters
        ----------
        word
            A query, or a list of them. A query is one or more of these: a word, `"form"`,
            `wild*card` and `word/TAG`.
        other
            Another that the sentences must hold too.
        topn
            How many uses, from all over the text, or None for all.
        good
            Whether to choose the sentences that a dictionary would, best first.
        where
            Conditions on the documents' fields, such as "year>=1946,party=Republican".
        by
            A field or two to count the uses by, such as "year/10,party" for decades and parties.
        sort
            "left" or "right" for the order of the words on that side, or "text".
        page
            Which run of `topn` uses, from 1, in that order or the text's.
        relation
            That of a `Collocate`, to keep only the uses that were counted for `other` in it.
        sense
            One sense of the word: "FILE:NAME", or a `SenseInventory` with a name or a number.

        Returns
        -------
        Concordance
            A list of `Line`, with the whole `count` and the `groups` of `by`.

        Examples
        --------
        >>> vectors.uses("tariff", topn=1, where="year<1900")[0].word.lower()[:6]
        'tariff'
        """
        from spembed.analysis.concordance import UseOptions, concordance

        asked = UseOptions(other, topn, good, where, by, sort, page, relation)
        return concordance(self._text, word, asked, self._narrowing(word, sense, sure=good))

    def collocates(
        self,
        word: str,
        topn: int = 40,
        *,
        versus: str | None = None,
        where: "Where" = None,
        sense: "SenseName | None" = None,
    ) -> "list[Collocate]":
        """Return the words that go with a word, strongest first.

        Parameters
        ----------
        word
            The word, or any query that `uses` takes.
        topn
            How many collocates at most.
        versus
            Another word. The collocates are then those that tell the two apart.
        where
            Conditions on the documents' fields.
        sense
            One sense of the word, as for `uses`.

        Returns
        -------
        list of Collocate
            Each with its place, count, score and an example.

        Examples
        --------
        >>> "protective" in [found.word for found in vectors.collocates("tariff")]
        True
        """
        from spembed.analysis.concordance import collocates

        narrowing = self._narrowing(word, sense, sure=True)
        return collocates(self._text, word, check_count("top", topn), versus, where, narrowing)

    def changes(
        self,
        first: str,
        second: str,
        topn: int | None = 20,
        *,
        words: Words | None = None,
        where: "Where" = None,
        control: str | None = None,
    ) -> "list[Change]":
        """Return the words whose use differs most between two parts of the corpus.

        Parameters
        ----------
        first, second
            Each part, as conditions on the documents' fields.
        topn
            How many words at most, or None for every word that can be tested.
        words
            The only words to test.
        where
            Conditions that both parts must meet.
        control
            A field or two. Documents are then compared only with those that have the same values.

        Returns
        -------
        list of Change
            The words, the most changed first.

        Examples
        --------
        >>> vectors.changes("year<1900", "year>1945", words=["power"])[0].q < 0.05
        True
        """
        from spembed.analysis.change import changes

        text, listed = self._text, None if words is None else word_list(words)
        top = None if topn is None or listed else check_count("top", topn)
        return changes(text, [first, second], listed, top, text.fields.select(where), control)

    def trends(
        self, words: Words, by: str, *, where: "Where" = None, control: str | None = None
    ) -> "list[Trend]":
        """Return how far some words' use lies from that of their first period, in each period.

        Parameters
        ----------
        words
            The words to follow.
        by
            The periods, such as "year/10". A second field, as in "year/10,party", makes a line
            for each of its values.
        where, control
            As for `changes`.

        Returns
        -------
        list of Trend
            A row for each word and period in which the word is used.

        Examples
        --------
        >>> vectors.trends("power", "year/100")[-1].q < 0.05
        True
        """
        from spembed.analysis.trends import trends

        return trends(self._text, word_list(words), by, self._text.fields.select(where), control)

    def write_entry(
        self,
        word: str,
        path: PathLike,
        format: str | None = None,
        *,
        senses: "SenseInventory | PathLike | None" = None,
        force: bool = False,
    ) -> None:
        """Write a word's dictionary entry, which quotes the text and names its sources.

        Parameters
        ----------
        word
            The word.
        path
            The file to write.
        format
            markdown or tei, for TEI Lex-0. By default it is tei for a name that ends in `.xml`.
        senses
            The word's senses, or a file of them. Each then gets its own examples and words.
        force
            Whether to replace a file that is not spembed's own, untouched entry.

        Examples
        --------
        >>> vectors.write_entry("tariff", "tariff.md")
        """
        from spembed.senses.entry import write_entry
        from spembed.storage.gate import Output

        write_entry(self._text, word, senses, Output(Path(path), "entry", force), format)

    def axis(
        self, poles: "Poles", words: Words | None = None, *, topn: int = 10, where: "Where" = None
    ) -> "list[AxisProjection]":
        """Return the places of words between two poles.

        Parameters
        ----------
        poles
            A pair such as "rich:poor", or a list of pairs, which makes a steadier axis.
        words
            The words to place. By default they are the common ones at each end.
        topn
            How many words at each end.
        where
            Conditions on the documents' fields. Words are then placed as they are used there.

        Returns
        -------
        list of AxisProjection
            The words, from the first pole to the second.

        Examples
        --------
        >>> [found.word for found in vectors.axis("peace:war", ["battle", "friendship"])]
        ['friendship', 'battle']
        """
        from spembed.analysis.axes import place

        listed, text = None if words is None else word_list(words), self._text if where else None
        return place(self._model, poles, listed, check_count("top", topn), text, where)

    @takes(ThesaurusOptions, RuntimeOptions, without=["workdir", "scheduler", "device"])
    def thesaurus(
        self,
        words: Iterable[str] | Mapping[str, int] | None = None,
        *,
        review: PathLike | None = None,
        previous: PathLike | None = None,
        encoding: str | None = None,
        **options: Any,
    ) -> "Thesaurus":
        """Return abbreviations, spellings and confirmed synonyms for some words or all.

        Parameters
        ----------
        words
            The headwords, or people's queries, perhaps with their counts. By default they are all
            the model's words.
        review, encoding
            A review file, which is obeyed and updated, and its encoding.
        previous
            The file that this thesaurus will replace. Its entries stay unless the model refutes
            them.

        Returns
        -------
        Thesaurus
            A dictionary from each headword to a list of `Entry`.

        Examples
        --------
        >>> vectors.thesaurus(["army"], kinds="related")["army"][0].kind
        'related'
        """
        from spembed.thesaurus.reviewing import thesaurus_of

        runner = Runner.create(options.pop("jobs", None), options.pop("memory", None))
        listed = words if words is None or isinstance(words, Mapping) else word_list(words)
        counts = None if listed is None else dict(Counter(listed))
        chosen = ThesaurusOptions(counts, **options)
        return thesaurus_of(self._model, chosen, review, previous, encoding, runner)

    def export(
        self,
        path: PathLike,
        format: str | None = None,
        *,
        dim: int | None = None,
        headwords: bool = False,
        force: bool = False,
    ) -> tuple[int, int]:
        """Write the vectors for another tool, and return the size of what was written.

        Parameters
        ----------
        path
            The file or folder to write.
        format
            The name of a format that `spembed export --help` lists. By default it follows the
            suffix, and is otherwise word2vec's text.
        dim
            The number of dimensions to project to. A sparse model gets 300 by default.
        headwords
            Whether to leave out the inflected forms, which repeat their headwords' vectors.
        force
            Whether to replace a file that is not spembed's own, untouched export.

        Returns
        -------
        (int, int)
            The numbers of keys and of dimensions.

        Examples
        --------
        >>> vectors.export("vectors.bin", dim=100)[1]
        100
        """
        from spembed.exporting import export

        return export(self._model, Path(path), format, dim, headwords=headwords, force=force)

    def to_gensim(self, dim: int | None = None) -> Any:
        """Return the vectors as a gensim object. This needs gensim.

        Parameters
        ----------
        dim
            The number of dimensions to project to.

        Returns
        -------
        gensim.models.KeyedVectors
            It lists the headwords, and finds them by their forms too.

        Examples
        --------
        >>> vectors.to_gensim()["army"].shape
        (512,)
        """
        from spembed.exporting import to_gensim

        return to_gensim(self._model, dim)

    def save(self, path: PathLike, *, text: bool = False, force: bool = False) -> None:
        """Save the model as a folder that `load` opens.

        Parameters
        ----------
        path
            The folder.
        text
            Whether to put the whole corpus in, for `explain` and `uses` to quote.
        force
            Whether to replace another model that is there.

        Examples
        --------
        >>> vectors.save("for-a-colleague")
        """
        from spembed.sharing import save_copy

        save_copy(self._model, Path(path), text=text, force=force)


class JointModel(Similarities):
    """Two models as one. Its similarity is γ·cos(ours) + (1 − γ)·cos(other)."""

    def __init__(self, ours: Vectors, other: Vectors, gamma: float = DEFAULT_GAMMA) -> None:
        """Join two models. One that lacks a word adds 0 to its similarities.

        Parameters
        ----------
        ours, other
            The models. Only words of the first are listed.
        gamma
            γ, the first one's share, from 0 to 1.

        Examples
        --------
        >>> spembed.JointModel(vectors, vectors, gamma=0.5).doesnt_match(["war", "wheat", "battle"])
        'wheat'
        """
        super().__init__(model_of(ours))
        self._both, self.gamma = (ours, other), gamma

    def _scorer(self, words: Iterable[str], *, infer: bool | None) -> InterpolatedModel:
        listed = list(words)
        ours, other = (one._scorer(listed, infer=infer) for one in self._both)  # noqa: SLF001
        return InterpolatedModel(ours, other, self.gamma)

    @property
    def gamma(self) -> float:
        """γ, the first model's share. It may be set."""
        return self._gamma

    @gamma.setter
    def gamma(self, gamma: float) -> None:
        self._gamma = check_number("gamma", gamma, 0, 1)


def is_surely_inferred(vectors: Vectors, word: str) -> bool:
    """Return whether a word lacks a vector, and one can be inferred that is no mere guess."""
    return word not in vectors and vectors._inferrer.is_sure(word)  # noqa: SLF001


def load(path: PathLike, *, encoding: str | None = None) -> Vectors:
    """Return the vectors in a model's folder, or in anyone's word2vec, GloVe or fastText file.

    Parameters
    ----------
    path
        The folder or file. Vectors from a file have no opposites, counts or text to show.
    encoding
        A file's encoding. By default it is detected.

    Returns
    -------
    Vectors
        The model.

    Examples
    --------
    >>> vectors.save("my-model")
    >>> len(spembed.load("my-model")) == len(vectors)
    True
    """
    if Path(path).is_dir():
        return Vectors(open_model(Path(path)))
    from spembed.model.vector_files import read_vector_file

    words, matrix = read_vector_file(Path(path), encoding)
    return Vectors(Model(words, space_of(unit_rows(matrix)), name=str(path)))
