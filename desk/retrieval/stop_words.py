"""The words of a question that say nothing about its subject."""

from collections.abc import Sequence
from functools import cache

from tantivy import Filter, TextAnalyzer

from desk.retrieval.analyzer import STEMMERS, filtered_by
from desk.words import COMMON_WORDS

_TANTIVY_LISTS = {"da", "fi", "hu", "it", "nl", "no", "pt", "ru", "sv"}


def stop_words(words: Sequence[str], languages: Sequence[str]) -> set[str]:
    """The stop words among `words`, in the language that they seem to be in.

    `languages` are the library's, the commonest first. Another than the first needs two stop words
    to be believed: "son" is one in French, and a subject in English.

    >>> stop_words(["son", "of", "nemo"], ["en", "fr"])
    {'of'}
    """
    usual, *others = ({word for word in words if _stops(word, language)}
                      for language in dict.fromkeys([*languages, *COMMON_WORDS]))  # fmt: skip
    return max([usual, *(found for found in others if len(found) > 1)], key=len)


def _stops(word: str, language: str) -> bool:
    if language in _TANTIVY_LISTS:
        return not _tantivy_list(language).analyze(word)
    return word in COMMON_WORDS.get(language, ())


@cache
def _tantivy_list(language: str) -> TextAnalyzer:
    return filtered_by(Filter.stopword(STEMMERS[language]))
