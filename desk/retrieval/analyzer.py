"""Turns text into the terms of the keyword index."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from desk.text import UNSPACED, fold

STEMMERS = {
    "ar": "arabic", "da": "danish", "de": "german", "el": "greek", "en": "english",
    "es": "spanish", "fi": "finnish", "fr": "french", "hu": "hungarian", "it": "italian",
    "nl": "dutch", "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian",
    "sv": "swedish", "tr": "turkish",
}  # fmt: skip

# Each unspaced character is a term, and queries look for them side by side.
_WORD = re.compile(f"[^\\W_{UNSPACED}]{{1,128}}|[{UNSPACED}]")
_REMEMBERED = 2**17


def words(text: str) -> list[str]:
    """The words of `text`, without case or accents.

    >>> words("L’Île: sys_err 1.0, 東京")
    ['l', 'ile', 'sys', 'err', '1', '0', '東', '京']
    """
    return _WORD.findall(fold(text))


def stemming_language(language: str) -> str:
    """Logs, code and short rows have no known language, and are mostly English."""
    return language if language in STEMMERS else "en"


def terms(text: str, language: str) -> str:
    """The stems of a document's words, in order, between spaces.

    >>> terms("Les îles réservées", "fr")
    'le ile reserv'
    """
    return " ".join(map(_token_analyzer(stemming_language(language)), text.split()))


@cache
def stemmer(language: str) -> Callable[[str], str]:
    analyzer = filtered_by(Filter.stemmer(STEMMERS[language]))

    @lru_cache(_REMEMBERED)
    def stem(word: str) -> str:
        found = analyzer.analyze(word)[0] or word
        # The French stemmer knows -ée as an ending, but not the -ee that folding leaves.
        return found.rstrip("e") if language == "fr" and len(found) > 3 else found

    return lambda word: stem(word) or word


def filtered_by(token_filter: Filter) -> TextAnalyzer:
    """Applies one of Tantivy's filters to a single word."""
    return TextAnalyzerBuilder(Tokenizer.raw()).filter(token_filter).build()


@cache
def _token_analyzer(language: str) -> Callable[[str], str]:
    # Most tokens repeat, punctuation and all, so most cost one look-up.
    stem = stemmer(language)
    return lru_cache(_REMEMBERED)(lambda token: " ".join(map(stem, words(token))))
