"""A grammar that lets a model write only one of a passage's own names or numbers."""

import re
from itertools import pairwise

from desk.agent.terms import keys_of, names_and_numbers

# None of these characters needs escaping in a grammar's string.
_WORD = re.compile(r"(?:(?:Mrs?|Ms|Dr|St|MM?)\. |O['’])?\w+(?:[-.,:]\w+)*")
_MOST_WORDS = 4


def grammar_of_names(question: str, text: str) -> str | None:
    """A space, a name or number that the question lacks, and any few words that follow it there.

    >>> print(grammar_of_names("Who met Ada?", "At noon, Ada met Boyd Hale."))
    root ::= " Boyd" (" Hale")? | " Hale"
    """
    asked = keys_of(question)
    names = {term.written for term in names_and_numbers(text)}

    def is_new(word: str) -> bool:
        untitled = word.rpartition(" ")[2]
        terms = [term.written for term in names_and_numbers(untitled) if not term.is_in(asked)]
        # A spelled-out "one" is mostly an article or a pronoun.
        return any(term in names or (term[0].isdigit() and term != "1") for term in terms)

    words = list(_WORD.finditer(text))
    phrases = [
        _phrase(words[at : at + _MOST_WORDS]) for at, word in enumerate(words) if is_new(word[0])
    ]
    return "root ::= " + " | ".join(dict.fromkeys(phrases)) if phrases else None


def _phrase(words: list[re.Match[str]]) -> str:
    """The first word; and each next one as an option, up to a mark of punctuation."""
    kept = [words[0][0]]
    for word, following in pairwise(words):
        is_elided = following.string.startswith(("'", "’"), following.end())
        if is_elided or word.string[word.end() : following.start()] != " ":
            break
        kept.append(following[0])
    return " (".join(f'" {word}"' for word in kept) + ")?" * (len(kept) - 1)
