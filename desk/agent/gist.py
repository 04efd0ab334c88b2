"""Finds what a one-sentence answer adds to the question that it restates."""

import re
from dataclasses import dataclass

from desk.agent.terms import Term, keys_of, language_of, names_and_numbers, stems
from desk.text import fold

NAMING = stems("name named called known titled nom nomme appelle")
_BECAUSE = stems("because parce")
_LINKS = ("is", "are", "was", "were", "by", "as", "of", "est", "etait", "sont", "de", "du")
_MOST_QUALIFIERS = 2
_EXPLAINS = re.compile(r"\b(why|pourquoi)\b|^\W*how (did|do|does|is|was|were|are)\b")
_ASIDE = re.compile(r", (?:which|who|an?|qui|une?) ")
_DENIAL = re.compile(r"\b(no|not|never|neither|nor|without|ne|pas|aucune?|sans|non)\b|n't|\bn'")
_SILENCE = re.compile(
    r"\b(text|passage|excerpt|story|information|texte)\b.*\b(not|no|pas)\b"
    r"|\b(in the (given )?(text|passage)|dans le texte)\W*$|\bno (information|mention)"
    r"|(\bnot|n't|\bpas|\bnever) (\w+ )?(mention|specif|provided|stated|known|precis|indiqu)"
    r"|\bunknown\W*$|\binconnue?\W*$"
)


@dataclass(frozen=True)
class Gist:
    text: str
    """The sentence; or, if it comes down to a name or a number, only that."""
    start: int
    end: int
    """The span of the sentence in which the model had to choose."""


def asks_to_explain(question: str) -> bool:
    return bool(_EXPLAINS.search(fold(question)))


def offers_a_choice(question: str) -> bool:
    """
    >>> offers_a_choice("Is it red or blue?"), offers_a_choice("Où est l'or de la flotte ?")
    (True, False)
    """
    conjunction = "ou" if language_of(question) == "fr" else "or"
    return f" {conjunction} " in question.lower()


def is_silence(sentence: str) -> bool:
    """It says that the text does not say."""
    return bool(_SILENCE.search(fold(sentence)))


def gist_of(question: str, sentence: str) -> Gist | None:
    """None if the sentence only repeats the question, or says that the text is silent.

    >>> gist_of("What is the pirates' brig called?", "The pirates' brig is called the Speedy.").text
    'the Speedy'
    >>> gist_of("Who built it?", "The text does not say who built it.") is None
    True
    """
    if is_silence(sentence):
        return None
    asked = keys_of(question) | NAMING | _BECAUSE
    # What a small model adds after its answer is mostly from memory.
    answer = _ASIDE.split(sentence)[0]
    if not asks_to_explain(question) and stems(question) & stems(answer):
        sentence = answer if _new_terms(answer, asked) else sentence
    words = list(re.finditer(r"\S+", sentence))
    terms = _new_terms(sentence, asked)
    fresh = [at for at, word in enumerate(words) if stems(word[0]) - asked]
    named = [at for at, word in enumerate(words) if any(t.is_in(keys_of(word[0])) for t in terms)]
    # Only a choice can be answered in its own words.
    core = named or fresh or ([0] if words and offers_a_choice(question) else [])
    if not core:
        return None
    # Without its subject or its verb, a denial or a reason could read as something else.
    is_whole = _DENIAL.search(fold(sentence)) or asks_to_explain(question)
    short = None if is_whole or not named else _around(named, [word[0] for word in words], asked)
    choice = re.compile(r"\w[\w.,]*\b").search(sentence, *words[core[0]].span())
    return Gist(short or sentence.strip(), *(choice or words[core[0]]).span())


def _new_terms(text: str, asked: frozenset[str]) -> list[Term]:
    return [term for term in names_and_numbers(text) if not term.is_in(asked)]


def _around(named: list[int], words: list[str], asked: frozenset[str]) -> str | None:
    """The new names and numbers with what qualifies them, if that makes a phrase."""
    repeated = [at for at, word in enumerate(words) if stems(word) & asked and at not in named]
    first = max((at + 1 for at in repeated if at < named[0]), default=0)
    last = min((at for at in repeated if at > named[-1]), default=len(words))
    for at in range(first, named[0]):
        if stems(words[at]):
            break
        first = at + 1 if fold(words[at]) in _LINKS else first
    while last - 1 > named[-1] and not stems(words[last - 1]):
        last -= 1
    phrase = " ".join(words[first:last])
    if named[0] - first > _MOST_QUALIFIERS or phrase.count('"') % 2:
        return None
    return re.sub(r"[.,;:]+([\"”]?)$", r"\1", phrase)
