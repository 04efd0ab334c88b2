"""What a question's wording says of the work that it needs. English and French are recognized."""

import re
from dataclasses import dataclass
from typing import Any

from desk.agent.gist import asks_to_explain, offers_a_choice
from desk.agent.terms import language_of, stems
from desk.errors import DeskError
from desk.text import fold

LONGEST_QUESTION = 8_000

_COUNTS = r"how many|how often|(?<!serial )(?<!phone )number of|count|combien|nombre d[e']"
_AGGREGATES = (
    r"total|sum of|add up|average|mean|median|most|least|fewest|highest|lowest|largest|smallest"
    r"|biggest|longest|shortest|busiest|cheapest|commonest|rarest|oldest|newest|earliest|latest"
    r"|best|worst|top \d+|max(imum)?|min(imum)?|list|all|any|ever|every|each|per|distinct|unique"
    r"|how much|percent(age)?|share|proportion|fraction|compare"
    r"|(more|fewer|less)\b.*\bthan|more\b.*\bor"
    r"|l(e|a|es) (plus|moins)|moyen(ne)?|somme des|tou(te)?s les|chaque|pourcentage|liste[rz]?"
)
_NOT_A_TALLY = r"(distinct|different|percent)\w*|unique|each|per|most|least|average|chaque"
_ABOUT_THE_TEXT = (
    r"words?|phrase|string|occur\w*|appears?|mention\w*|lines|paragraphs|documents|files"
    r"|of (these|them)|mots?|apparai\w+|lignes|fichiers"
)
_ABOUT_RECORDS = r"rows?|entry|entries|records?|lines?|columns?|table|logged|lignes?|entrees?"
_LITERAL = r"contains?|containing|mentions?|says?|words?|starts?|ends?|has|have|with|contien\w+"
_COUNTED = r"\b(how many|number of|count|combien|share of)( (of|these|the|all|de|ces|des))* \w+"
_SIZE_WORDS = stems("many number count rows entries records lines table file log total contain")
_AUXILIARY = re.compile(
    r"(^|[,:;.] )\W*((and|but|so) )?(can't|won't|(is|are|was|were|did|do|does|has|have|had|can"
    r"|could|will|would|shall|should|may|might|must)(n't)?) (?!you\b|i (get|have|see|know)\b|\d)"
)
_INVERSION = re.compile(r"\best-ce qu|-(il|elle|on|je|nous)s?\b")
_OPEN = re.compile(
    r"\b(whom?|whose|what|when|where|which|why|how|ou|qui|que?|quoi|\w*quel(le)?s?|quand|comment"
    r"|combien|pourquoi)\b"
)
_INDIRECT = re.compile(rf"\b(say|state|show|specify|mention|dit-(il|elle)) {_OPEN.pattern}(?<!que)")
_SUMMARY = r"summari[sz]e|summary|overview|resume[rz]?|what is (this|the) \w+ about"


@dataclass(frozen=True)
class Question:
    text: str
    referent: str = ""
    """What its pronouns may stand for, in a chat."""
    continues: str = ""
    """The earlier question that "And in May?" asks again."""

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise DeskError("bad_question", "The question is empty.")
        if len(self.text) > LONGEST_QUESTION:
            message = f"A question has at most {LONGEST_QUESTION:,} characters."
            raise DeskError("bad_question", f"{message} Put a long text in with `desk add`.")

    @property
    def in_full(self) -> str:
        return f"{self.text} ({self.referent})" if self.referent else self.text

    @property
    def in_context(self) -> str:
        """With the question that it asks again, if any."""
        return f"{self.continues} {self.in_full}"

    @property
    def counts(self) -> bool:
        return self._says(_COUNTS)

    @property
    def counts_plainly(self) -> bool:
        """It asks for one tally, and not for distinct values or a breakdown."""
        return self.counts and not self._says(_NOT_A_TALLY)

    @property
    def counts_every_row(self) -> bool:
        """It states no condition at all."""
        has_more = self.referent or re.search(r"""["'“«`\d]|\b[A-Z]+\b""", self.text)
        return self.counts_plainly and not has_more and stems(self.text) <= _SIZE_WORDS

    @property
    def counts_occurrences(self) -> bool:
        return self.counts_plainly and self._says("how many times|how often|combien de fois")

    @property
    def ranks(self) -> bool:
        """It asks which one is commonest, or rarest."""
        return not self.counts and self._says(
            "most(?! recent)|least|fewest|commonest|rarest|busiest"
        )

    @property
    def aggregates(self) -> bool:
        return self.counts or self._says(_AGGREGATES)

    @property
    def is_about_the_text(self) -> bool:
        """It asks how the text is made, not what it says."""
        return self._says(f"{_COUNTS}|most|least|plus|moins") and self._says(_ABOUT_THE_TEXT)

    @property
    def is_about_records(self) -> bool:
        return self._says(_ABOUT_RECORDS)

    @property
    def quality(self) -> str:
        """What "How many of these are rude?" says of the things counted, if not a spelling."""
        counted = re.search(_COUNTED, fold(self.text))
        is_literal = self._says(_LITERAL) or re.search(r"""["“«`\d]|\W'""", self.text)
        return fold(self.text)[counted.end() :] if counted and not is_literal else ""

    @property
    def judges_lines(self) -> bool:
        """It counts the items of a plain list by what they mean."""
        return self._says("of (these|them)|ces") and bool(stems(self.quality))

    @property
    def is_yes_or_no(self) -> bool:
        return _is_closed(self._wording) and not offers_a_choice(self._wording)

    @property
    def takes_a_sentence(self) -> bool:
        """It asks for a reason, a way or a choice: a few words would not do."""
        is_choice = _is_closed(self._wording) and offers_a_choice(self._wording)
        return is_choice or asks_to_explain(self._wording)

    @property
    def wants_summary(self) -> bool:
        return self._says(_SUMMARY)

    @property
    def subject(self) -> str:
        """What to summarize."""
        generic = r"this|whole|entire|short|brief|give|please|book|documents?|files?|library|texts?"
        return re.sub(rf"\b({_SUMMARY}|{generic}|novel|livre|roman)\b", " ", fold(self.in_full))

    def misfit(self, value: Any) -> str | None:
        """Why a computed value cannot be the answer, if it cannot."""
        if value is None or value == "" or re.match(r"<.* object\b", str(value)):
            return "it is empty"
        wants_one_number = re.match(r"\W*(how many|combien)\b", fold(self.text)) and not self._says(
            "each|per|by|and|chaque|par|et"
        )
        is_number = not isinstance(value, list | dict | bool) and re.search(r"\d", str(value))
        if wants_one_number and not is_number and not (isinstance(value, str) and " " in value):
            return "the question asks for one number"
        return None

    @property
    def _wording(self) -> str:
        """ "And in May?" has the form of the question that it asks again."""
        return self.text if _is_closed(self.text) else self.continues or self.text

    def _says(self, words: str) -> bool:
        return bool(re.search(rf"\b({words})(?!\w(?<!'\w))", fold(f"{self.continues} {self.text}")))


def _is_closed(question: str) -> bool:
    """Its verb comes before its subject, and no word such as "who" comes before that."""
    text = fold(question)
    verb = _AUXILIARY.search(text) or (language_of(text) != "en" and _INVERSION.search(text))
    return bool(verb and not _OPEN.search(text[: verb.start()]) and not _INDIRECT.search(text))
