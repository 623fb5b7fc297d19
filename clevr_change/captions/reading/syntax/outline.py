"""Joins labels and headings to what stands under them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from clevr_change.captions.reading.markup import Line
from clevr_change.captions.reading.syntax.clauses import AUXILIARIES, Clause
from clevr_change.captions.reading.syntax.gaps import fill_gap
from clevr_change.captions.reading.syntax.lists import LONGEST_CLAUSE, is_item, with_lists_joined
from clevr_change.captions.reading.syntax.phrases import Mention, Phrase, borrowed

_TOPICS: tuple[str, ...] = (
    "event",
    "noun",
    "absent",
    "new",
    "same",
    "different",
    "scenery",
    "aspect",
    "only.there",
)
_TOPICS += ("trade_places.swap",)
_DEEPEST = 4  # headings that a line can be under
_SCOPES = ("object", "aspect", "scenery", "gleam")


@dataclass
class _Heading:
    """A title or label, under which further lines stand."""

    level: int
    label: Sequence[Phrase]
    """Its phrases, if they can be a predicate of those lines, as "Removed" can."""
    subjects: Sequence[Mention]
    """The objects that it names."""
    narrows: bool
    """Whether it names some objects or an aspect, to which "no change" under it is limited."""
    lines: int = 0


class Outline:
    """Gathers an answer's clauses line by line, and remembers the headings that they are under."""

    def __init__(self) -> None:
        self.clauses: list[Clause] = []
        self._headings: list[_Heading] = []

    def add(self, line: Line, sentences: Sequence[list[Clause]]) -> None:
        """Adds the clauses of one line, given sentence by sentence."""
        joined = (with_lists_joined(_with_labels_joined(each)) for each in sentences)
        clauses = [clause for each in joined for clause in each]
        if clauses or line.heading:
            self._leave_headings(line)
        if not clauses:
            return
        if line.heading:
            self._enter_heading(line, clauses)
        else:
            self._put_under_headings(clauses)
        for k, clause in enumerate(clauses):
            fill_gap(self.clauses, clause, clauses[k + 1] if k + 1 < len(clauses) else None)
            self.clauses.append(clause)

    def _leave_headings(self, line: Line) -> None:
        """Forgets the headings that a line is not under. The first line after one always is."""
        while self._headings and (heading := self._headings[-1]).level >= line.level:
            if not heading.lines and not line.heading:
                break
            self._headings.pop()
        for heading in self._headings[-_DEEPEST:]:
            heading.lines += 1

    def _enter_heading(self, line: Line, clauses: list[Clause]) -> None:
        """Makes a line's last clause a heading, and removes it unless it is a statement too."""
        last = clauses[-1]
        if len(clauses) > 1 and last.opener == "dash" and last.has_only("place"):
            last = clauses[-2]  # "Large cube (left):"
        is_title = last.verb_at is None and not last.has("time", "noun")
        subjects = last.mentions if is_title and last.names_an_object else []
        # With no colon, the end of "the cube that is red is gone" is no label.
        is_open = len(clauses) == 1 or line.text.rstrip("*_ ").endswith(":")
        label = (
            borrowed(last.phrases) if is_open and _is_label(last) and last is clauses[-1] else []
        )
        narrows = last.verb_at is None and last.has(*_SCOPES)
        self._headings.append(_Heading(line.level, label, subjects, narrows))
        last.is_title = len(subjects) == 1 and subjects[0].count == 1
        last.narrowed = last.has("same") and not last.has_subject  # "Same in both images:"
        asks = any(mention.article == "what" for mention in last.mentions)
        sets_time = last.has("time") and not last.has("event", "new", "absent", "only.there")
        states = sets_time or last.has("not", "none") or _says_no(last) or last.has_subject
        if label and (asks or not states):
            clauses.pop()

    def _put_under_headings(self, clauses: Sequence[Clause]) -> None:
        """Gives a line's clauses the predicate or the subject that its headings supply."""
        headings = self._headings[-_DEEPEST:]
        subjects = next((h.subjects for h in reversed(headings) if h.subjects), ())
        for clause in clauses:
            clause.narrowed = any(heading.narrows for heading in headings)
            clause.under_title = len(subjects) == 1 and subjects[0].count == 1
        if headings and headings[-1].label:
            _put_under(headings[-1].label, clauses)
        if subjects:
            _give_subject(subjects, clauses)


def _says_no(clause: Clause) -> bool:
    """Tells whether a clause has a noun with "no" before it, or says "nothing"."""
    return clause.marked("no") or any(mention.article == "no" for mention in clause.mentions)


def _is_label(clause: Clause) -> bool:
    """Tells whether a clause names no particular object, so that what follows can supply one."""
    return not clause.has("value") and not clause.names_an_object


def _put_under(heading: Sequence[Phrase], clauses: Sequence[Clause]) -> None:
    """Makes a heading the predicate of a line that has none, and otherwise its topic."""
    clause = clauses[0]
    if any(phrase.tag == "act" for phrase in heading):
        return
    kept = [
        p
        for p in borrowed(heading)
        if p.is_a(*_TOPICS, "time", "not", "present") or (p.mention and p.mention.new)
    ]
    is_remark = any(phrase.tag == "scenery" for phrase in kept) and not clause.has("object")
    names_only = is_item(clause) and clause.has("object") and not clause.has("time")
    names_only &= all(each.has_only("object", "place", "value", "unknown") for each in clauses)
    if is_remark or names_only or clause.has_only("none", "no", "value"):
        clause.extend(kept, front=True)
    elif not clause.topic:
        clause.topic = kept


def _give_subject(subjects: Sequence[Mention], clauses: Sequence[Clause]) -> None:
    """Makes a line about the objects that head it: "No change", or "Gray: ..." under "Cubes"."""
    clause = next((each for each in clauses if not each.has_only("time")), None)
    if not clause or clause.has("object", "scenery", "picture", "there") or clause.marked("other"):
        return
    is_plural = len(subjects) > 1 or subjects[0].count > 1
    if is_plural and clause.has_only("value") and [c.opener for c in clauses[1:2]] == ["colon"]:
        label = clause.phrases[0]
        member = Mention(subjects[0].sense.merged(label.sense))
        clause.set_phrases([replace(label, tag="object", mention=member)])
        return
    pronoun = Mention(article="they", count=2) if is_plural else Mention(article="it")
    at = int(clause.phrases[0].tag == "time")
    subject = Phrase("object", 0, 0, mention=pronoun)
    clause.set_phrases([*clause.phrases[:at], subject, *clause.phrases[at:]])


def _with_labels_joined(clauses: Sequence[Clause]) -> list[Clause]:
    """Joins each label to what follows its colon: "Removed: the cube" is one clause."""
    joined: list[Clause] = []
    for clause in clauses:
        label = joined[-1] if joined else None
        if label is None or not _is_label_of(label, clause):
            joined.append(clause)
        elif _completes(label, clause):
            label.extend(clause.phrases)
            if clause.has_only("none", "no"):
                _negate_whole_label(joined, clause)
        elif label.has(*AUXILIARIES, "time", "scenery", "same") or _says_no(label):
            joined.append(clause)
        else:
            joined[-1] = replace(clause, opener=label.opener, topic=label.phrases)
    return joined


def _is_label_of(label: Clause, clause: Clause) -> bool:
    """Tells whether a clause stands after a colon or a dash, with a label before that."""
    follows = clause.opener == "colon" or (clause.opener == "dash" and not label.opener)
    return follows and _is_label(label) and len(label.phrases) <= LONGEST_CLAUSE


def _completes(label: Clause, clause: Clause) -> bool:
    """Tells whether a label and what follows it make one statement, and not two."""
    is_sentence = label.has(*AUXILIARIES)
    asks = any(mention.article == "what" for mention in label.mentions)
    denies = _says_no(label) or (is_sentence and label.has("same", "not") and not asks)
    denies |= label.has("same") and label.has_subject and not asks  # "they match: ..."
    if clause.has_subject or denies or (is_sentence and clause.has_only("time")):
        return False
    return not (is_sentence and clause.verb_at is not None)


def _negate_whole_label(joined: Sequence[Clause], none: Clause) -> None:
    """Lets the "none" of "Added or removed: none" reach each part of the label."""
    for k in range(len(joined) - 1, max(0, len(joined) - 6), -1):
        if joined[k].opener not in ("comma", "or", "and") or not _is_label(joined[k - 1]):
            break
        joined[k - 1].extend(borrowed(none.phrases))
