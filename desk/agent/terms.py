"""The names, numbers and words of a text, spelled so that equal things compare equal."""

import re
from dataclasses import dataclass
from functools import lru_cache

from text_to_num import alpha2digit

from desk.text import UNSPACED, fold
from desk.words import COMMON_WORDS

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]\w*")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:[ \u00a0\u202f']\d{3})+(?!\d)")
_ISO_MONTH = re.compile(r"\d{4}-(\d\d)-\d\d")
_REFERENCE_MARKS = re.compile(r"\[\d+(?:, ?\d+)*\]|^\s*\d{1,2}[.)] (?=\S)", re.MULTILINE)
_SENTENCE_START = re.compile(r"(?:\A|[.!?:\n])[\s\"'“‘«*(-]*\Z")
_NOT_A_NAME = re.compile(
    r"...(?:ly|ing|ed|tions?|ments?|ness|ity|ures?|wards?)\Z|\A(?:later|earlier|first|second|third"
    r"|next|last|meanwhile|instead|overall|yet|still|one|two|three|several|many|most|no|none|nobody"
    r"|nothing|due|despite|around|roughly|here|hence|ensuite|puis|enfin|cependant|environ)\Z"
)
_UNSPACED_SCRIPT = re.compile(f"[{UNSPACED}]+")
_STEM_LETTERS = 5
_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "jan feb mar apr may jun jul aug sep oct nov dec",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
)
_MONTHS = {name: n for names in _MONTH_NAMES for n, name in enumerate(names.split(), 1)}
_NUMBER_LANGUAGES = ("en", "fr", "de", "es", "it", "nl", "pt")
_ALL_COMMON = frozenset().union(*COMMON_WORDS.values())
VERDICTS = frozenset(["yes", "no", "oui", "non"])
_NEVER_NAMES = _ALL_COMMON | VERDICTS


@dataclass(frozen=True)
class Term:
    """A name or number as it is written, and the keys of which a text must hold one."""

    written: str
    keys: frozenset[str]
    opens_sentence: bool = False
    """Its capital letter may be grammar, and not the mark of a name."""

    def is_in(self, keys: frozenset[str]) -> bool:
        return not self.keys.isdisjoint(keys)


def language_of(text: str) -> str | None:
    """The language whose common words the text uses most, if it uses any."""
    words = _TOKEN.findall(fold(text[:2000]))
    counts = {code: sum(word in common for word in words) for code, common in COMMON_WORDS.items()}
    best = max(counts, key=lambda code: counts[code])
    return best if counts[best] else None


def differ_in_language(one: str, other: str) -> bool:
    languages = {language_of(one), language_of(other)}
    return len(languages - {None}) == 2


def stems(text: str) -> frozenset[str]:
    """The words that carry meaning, cut so that their inflections agree.

    >>> sorted(stems("Why did the certificates expire?"))
    ['certi~', 'expir~']
    """
    folded = fold(text).replace("_", " ")
    runs = _UNSPACED_SCRIPT.findall(folded)
    pairs = {run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1))}
    words = _TOKEN.findall(_UNSPACED_SCRIPT.sub(" ", folded))
    kept = [word for word in words if word not in _ALL_COMMON and not word[0].isdigit()]
    return frozenset(pairs | {f"{word.removesuffix('s')[:_STEM_LETTERS]}~" for word in kept})


@lru_cache(maxsize=4096)
def keys_of(text: str) -> frozenset[str]:
    """All that a text can vouch for: its words, their stems, and its numbers in any spelling."""
    keys = set(stems(text)) | {f"month {int(month)}" for month in _ISO_MONTH.findall(text)}
    spaced = fold(_UNSPACED_SCRIPT.sub(" ", text))
    for token in set(
        _TOKEN.findall(f"{spaced} {_in_digits(spaced, 0)} {spaced.replace('_', ' ')}")
    ):
        if token[0].isdigit():
            keys |= _number_keys(token)
            if not re.fullmatch(r"\d{1,3}(,\d{3})+(\.\d+)?", token):
                keys.update(*map(_number_keys, token.split(",")))
        else:
            keys |= {token, token.removesuffix("s")}
        if token in _MONTHS:
            keys |= {f"month {_MONTHS[token]}", str(_MONTHS[token])}
    for clock in re.findall(r"\d\dt(\d\d):", spaced):
        keys |= _number_keys(clock)
    return frozenset(keys)


def names_and_numbers(answer: str) -> list[Term]:
    """
    >>> [term.written for term in names_and_numbers("It cost Ned Land seven thousand dollars [1].")]
    ['Ned', 'Land', '7000']
    """
    answer = _UNSPACED_SCRIPT.sub(" ", _REFERENCE_MARKS.sub("", answer))
    length = len(answer.split())
    # In a sentence "one" is a pronoun, and an explanation may count its own "three reasons".
    text = _in_digits(answer, 0 if length <= 2 else 2 if length <= 15 else 10)
    terms = []
    for found in _TOKEN.finditer(text):
        written, word = found[0], fold(found[0])
        opens = bool(_SENTENCE_START.search(text[max(0, found.start() - 8) : found.start()]))
        if word[0].isdigit():
            terms.append(Term(written, _number_keys(word)))
        elif word in _MONTHS and written != "may":
            terms.append(Term(written, frozenset([f"month {_MONTHS[word]}"])))
        elif word in _NEVER_NAMES or text[found.start() - 1 : found.start()].isdigit():
            continue
        elif not (written.isalpha() and written.islower()):
            plain = opens and length > 2 and written.istitle() and written.isalpha()
            if not (plain and _NOT_A_NAME.search(word)):
                terms.append(Term(written, frozenset([word, word.removesuffix("s")]), plain))
    return list(dict.fromkeys(terms))


def _in_digits(text: str, smallest: int) -> str:
    text = _SPACED_THOUSANDS.sub(lambda found: re.sub(r"\D", "", found[0]), text)
    language = language_of(text)
    text = text.encode(errors="replace").decode()
    for code in [language] if language in _NUMBER_LANGUAGES else ["en", "fr"]:
        text = alpha2digit(text, code, smallest)
    return text


def _number_keys(number: str) -> frozenset[str]:
    """
    >>> sorted(_number_keys("1.500")), sorted(_number_keys("1,250.50")), sorted(_number_keys("07"))
    (['1.5', '1500'], ['1250.5'], ['7'])
    """
    readings = []
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", number):
        readings.append(number.replace(",", ""))
    elif re.fullmatch(r"\d+([.,]\d+)?", number):
        readings.append(number.replace(",", "."))
    if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?", number):
        readings.append(number.replace(".", "").replace(",", "."))
    return frozenset(map(_without_idle_zeros, readings)) or frozenset([number])


def _without_idle_zeros(number: str) -> str:
    whole, _, fraction = number.partition(".")
    return f"{whole.lstrip('0') or '0'}.{fraction.rstrip('0')}".removesuffix(".")
