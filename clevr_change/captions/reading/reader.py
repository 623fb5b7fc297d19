"""The reader of prose: from the text of an answer to a `Reading`."""

from collections.abc import Iterator, Sequence

from clevr_change.captions.reading.markup import lines_of
from clevr_change.captions.reading.meaning.description import is_a_description
from clevr_change.captions.reading.meaning.doubts import has_unknown_predicate
from clevr_change.captions.reading.meaning.interpreter import Interpreter
from clevr_change.captions.reading.meaning.selection import claims_of
from clevr_change.captions.reading.syntax.chunker import phrases_of
from clevr_change.captions.reading.syntax.clauses import Clause
from clevr_change.captions.reading.syntax.outline import Outline
from clevr_change.captions.reading.syntax.own_objects import with_own_objects_settled
from clevr_change.captions.reading.syntax.scope import mark_question, mark_scopes
from clevr_change.captions.reading.syntax.senses import with_senses_settled
from clevr_change.captions.reading.syntax.splitting import clauses_of
from clevr_change.captions.reading.told import Reading
from clevr_change.captions.reading.vocabulary import Vocabulary, Word

VERSION = 1
"""Goes up whenever a release's reader or its judge would give some answer another verdict."""
QUOTED = 200
"""The most characters of a passage that are quoted."""

_SMALL_WORDS = frozenset(["the", "a", "that", "be", "have", "do", "link", "at", "of", "to", "it"])
_SMALL_WORDS |= {"someone", "not", "no", "none", "with"}
_OF_THE_PICTURES = frozenset(["shape", "picture", "scenery", "time"])


def read_prose(text: str, vocabulary: Vocabulary, *, is_whole: bool = True) -> Reading:
    """Returns what a text in free English claims. Markdown is allowed, and tags are not.

    A text that `is_whole` is unread if it has unknown words, and nothing about the pictures.
    """
    clauses, foreign, tags = _clauses(text, vocabulary)
    if "blind" in tags:  # whatever else it says is a guess
        return Reading()
    if not foreign and is_a_description(clauses):
        return Reading(unread=tuple(c.text[:QUOTED] for c in clauses if has_unknown_predicate(c)))
    interpreter = Interpreter(vocabulary.tag("shiny")[0].sense, graded=vocabulary.graded)
    interpreter.read(clauses)
    changes, unread = claims_of(interpreter)
    no_change = interpreter.denials.no_change(bool(interpreter.remarks.told))
    unread += foreign
    is_strange = "unknown" in tags and tags.isdisjoint(_OF_THE_PICTURES)
    if is_whole and is_strange and not (changes or no_change or unread):
        unread = [text.strip()]
    return Reading(
        changes=(*changes, *interpreter.remarks.told),
        denials=tuple(interpreter.denials.firm),
        no_change=no_change,
        hedges=tuple(interpreter.hedges) if changes else (),
        unread=tuple(dict.fromkeys(passage[:QUOTED] for passage in unread)),
    )


def words_of(text: str, vocabulary: Vocabulary) -> list[Word]:
    """Returns the words of a line, each with the meaning that it has where it stands."""
    words = vocabulary.tag(text)
    if vocabulary.has_own_shapes:
        words = with_own_objects_settled(words, vocabulary)
    return with_senses_settled(words, text) if vocabulary.graded else words


def _clauses(text: str, vocabulary: Vocabulary) -> tuple[list[Clause], list[str], set[str]]:
    """Returns a text's clauses, its sentences that are not English, and the tags of its words."""
    outline, number = Outline(), 1
    foreign: list[str] = []
    tags: set[str] = set()
    for line in lines_of(text):
        sentences = []
        for words, asked in _sentences(words_of(line.text, vocabulary)):
            tags.update(word.tag for word in words)
            if _is_foreign(words):
                foreign.append(line.text[words[0].start : words[-1].end])
                continue
            sentences.append(clauses_of(phrases_of(words), line.text, number))
            number += bool(sentences[-1])
            if asked:
                mark_question(sentences[-1])
        outline.add(line, sentences)
    mark_scopes(outline.clauses)
    return outline.clauses, foreign, tags


def _sentences(words: Sequence[Word]) -> Iterator[tuple[Sequence[Word], bool]]:
    """Yields the words of each sentence of a line, and whether it is a question."""
    start = 0
    for k, word in enumerate(words):
        if word.tag == "mark" and word.text != "/":
            if k > start:
                yield words[start:k], word.text == "?"
            start = k + 1
    if start < len(words):
        yield words[start:], False


def _is_foreign(words: Sequence[Word]) -> bool:
    """Tells whether a sentence is in another script, or mostly unknown and without small words."""
    unknown = [word.text for word in words if word.tag == "unknown"]
    if any(len(word) > 3 and not any(map(str.isascii, word)) for word in unknown):
        return True
    if len(unknown) >= 3 and all(word.tag == "unknown" or len(word.text) < 3 for word in words):
        return True
    small = sum(word.tag in _SMALL_WORDS and word.text[0].isalpha() for word in words)
    return len(unknown) >= 3 and 2 * len(unknown) > len(words) and 6 * small < len(words)
