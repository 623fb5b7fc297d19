"""Makes the noun that captions call a model by, from the name of its file."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import PurePath

_FORMAT_WORDS = {"gltf", "glb", "obj", "fbx", "draco", "binary", "embedded", "quantized", "format"}
_FILLERS = {
    *_FORMAT_WORDS,
    *("model", "models", "scene", "mesh", "meshes", "object", "objects", "asset", "assets"),
    *("thing", "source", "src", "untitled", "default", "export", "exported", "final", "copy"),
    *("lod", "lowpoly", "highpoly", "poly", "hd", "hq", "lp", "hp", "sm", "sk", "geo", "pbr"),
    *("textured", "rigged", "animated", "normalized", "triangulated", "optimized", "compressed"),
    *("free", "the", "an", "medium", "huge", "little", "left", "right"),
}
_PREPOSITIONS = {"by", "with", "for", "from", "in", "on", "and"}


def noun_from(path: PurePath, parts: Sequence[str], attributes: Collection[str]) -> str:
    """Returns a noun of one or two words for the model at a path, or "" if nothing gives one.

    `path` starts with the folder of models. A file name such as `scene.gltf` says nothing, and then
    the nearest folder's name serves. `parts` are the names of the model's parts. Words that are
    among the `attributes`, such as colours, are left out, since a caption would seem to state them.
    """
    if words := _words(path.stem, attributes):
        return " ".join(words[-2:])
    for folder in reversed(path.parent.parts):
        if words := _words(folder, attributes):
            # A folder is often called after its maker too: acme_axe, whose one part is the Axe.
            named = any(_words(part, attributes) == words[-1:] for part in parts)
            return " ".join(words[-1:] if named else words[-2:])
    return ""


def shape_name(noun: str) -> str:
    """Returns the name of a noun's shape in records, or "" if the noun has no Latin letter."""
    plain = unicodedata.normalize("NFKD", noun.casefold()).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "_", plain).lstrip("_0123456789")[:30].rstrip("_")


def without_format(path: PurePath) -> tuple[str, ...]:
    """Returns a path without its suffix and such folders as `glTF-Binary` or `OBJ format`."""
    folders = (re.findall(r"[^\W_]+", name.lower()) for name in path.parent.parts)
    kept = (" ".join(word for word in words if word not in _FORMAT_WORDS) for words in folders)
    return (*filter(None, kept), path.stem.lower())


def _words(name: str, attributes: Collection[str]) -> list[str]:
    """Returns the words of a file's name that say what it is, in lower case."""
    name = unicodedata.normalize("NFC", name).replace("glTF", " ")
    name = re.sub(r"(?i)(low|high)[\W_]?poly|\b[0-9a-f-]{16,}\b", " ", name)
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    words: list[str] = []
    for word in re.findall(r"[^\W\d_]{2,20}", name.lower()):
        if word in _PREPOSITIONS and words:  # in "chair with arms", the noun comes first
            break
        if word not in _FILLERS | _PREPOSITIONS and word not in attributes:
            words.append(word)
    return words[: words.index("of")] if "of" in words[1:] else words
