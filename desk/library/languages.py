"""Tells the language of a text, for stemming and for choosing between rankers."""

import re
from collections import Counter

import kreuzberg

from desk.text import fold
from desk.words import COMMON_WORDS

_SAMPLE = 600
_DETECT = kreuzberg.ExtractionConfig(
    use_cache=False,
    enable_quality_processing=False,
    language_detection=kreuzberg.LanguageDetectionConfig(enabled=True, min_confidence=0.5),
)
_TWO_LETTERS = dict(
    pair.split(":")
    for pair in """
    afr:af ara:ar bel:be ben:bn bul:bg cat:ca ces:cs cmn:zh dan:da deu:de ell:el eng:en est:et
    fin:fi fra:fr heb:he hin:hi hrv:hr hun:hu hye:hy ind:id ita:it jpn:ja kat:ka kor:ko lav:lv
    lit:lt mkd:mk nld:nl nob:no pes:fa pol:pl por:pt ron:ro rus:ru slk:sk slv:sl spa:es srp:sr
    swe:sv tam:ta tha:th tur:tr ukr:uk urd:ur vie:vi zho:zh
    """.split()  # noqa: SIM905
)


def language_of(text: str) -> str:
    """The ISO 639-1 code, or nothing when the text does not tell."""
    if len(text) > 5 * _SAMPLE:
        # A book's two ends are often a licence or a title page in another language.
        starts = (len(text) * sixth // 6 for sixth in range(1, 6))
        text = " ".join(text[start : start + _SAMPLE] for start in starts)
    if not text.strip():
        return ""
    found = kreuzberg.extract_bytes_sync(text.encode(), "text/plain", _DETECT).detected_languages
    return _TWO_LETTERS.get(found[0], "") if found else _by_common_words(text)


def _by_common_words(text: str) -> str:
    """For a line or two, which is too little for letter statistics."""
    words = {*re.findall(r"\b[a-z]{2,}\b", fold(text))}
    counts = Counter({code: len(words & common) for code, common in COMMON_WORDS.items()})
    (best, most), (_, next_most) = counts.most_common(2)
    return best if most > max(1, next_most) else ""
