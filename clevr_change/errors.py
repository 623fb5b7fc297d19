"""The errors that the toolkit raises on purpose. Each message names the cause and the remedy."""


class ClevrChangeError(Exception):
    """The data or the run is at fault. The command line exits with status 1."""


class UsageError(ClevrChangeError):
    """The call is at fault: an option, a setting or an input file. The exit status is 2."""


class TemplateError(UsageError):
    """A caption template or the lexicon is wrong, or has no word for something in a scene."""


class CaptionError(ClevrChangeError):
    """No true and unambiguous caption can be written, or judged, for a pair of scenes."""


class StorageError(ClevrChangeError):
    """A file cannot be written. Trying again will not help until the user has acted."""
