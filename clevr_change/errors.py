"""The errors that the toolkit raises on purpose. Each message names the cause and the remedy."""

import re

_CONTROLS = re.compile(
    "[\0-\t\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def escape_controls(text: str) -> str:
    """Returns text in which all that could steer a terminal is spelt out, as in `\\x1b`.

    That is the control characters except the line feed, those that set the direction of writing,
    and the surrogates that stand for the bytes of a file name that is not UTF-8.
    """
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


class ClevrChangeError(Exception):
    """The base class of every error that the toolkit raises on purpose.

    Raised as it is, it means that the data or the run is at fault, and the command line exits
    with status 1. Its message names the cause and the remedy.

    Example:
        >>> from clevr_change import ClevrChangeError, dataset_status
        >>> try:
        ...     dataset_status("no-such-folder")
        ... except ClevrChangeError:
        ...     print("That is no dataset.")
        That is no dataset.
    """

    def __str__(self) -> str:
        """Returns the message, safe to print whatever file name or text of a user's it quotes."""
        return escape_controls(super().__str__())


class UsageError(ClevrChangeError):
    """An error in the call: an option, a setting or an input file is wrong.

    The command line exits with status 2.

    Example:
        >>> from clevr_change import UsageError, plan_dataset
        >>> try:
        ...     plan_dataset("new", min_objects=8, max_objects=5)
        ... except UsageError as error:
        ...     print(error)
        min_objects (8) is above max_objects (5).
    """


class TemplateError(UsageError):
    """A caption template or the lexicon is wrong, or has no word for something in a scene."""


class CaptionError(ClevrChangeError):
    """No true and unambiguous caption can be written, or judged, for a pair of scenes."""


class StorageError(ClevrChangeError):
    """A file cannot be written, or a stored one cannot be used.

    Trying again will not help until the user has acted.
    """


def with_remedy(error: ClevrChangeError, remedy: str) -> ClevrChangeError:
    """Returns an error of the same class, with the sentence `remedy` after its message."""
    cause = str(error)
    return type(error)(f"{cause}{'' if cause.endswith(('.', '?')) else '.'} {remedy}")
