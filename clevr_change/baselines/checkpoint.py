"""A model with all that it needs, in one safetensors file: numbers and JSON, and no code."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from clevr_change import schemas
from clevr_change._version import __version__
from clevr_change.baselines.backbone import Origin
from clevr_change.baselines.models import Model
from clevr_change.baselines.recipe import Recipe
from clevr_change.baselines.vocabulary import Vocabulary
from clevr_change.core.scene import Json
from clevr_change.errors import UsageError
from clevr_change.storage import atomic
from clevr_change.storage.folder import FORMAT_VERSION, require_readable_version
from clevr_change.storage.manifest import digest

BEST, LAST = "best.safetensors", "last.safetensors"
_KEY, _ADAM = "clevr-change", "adam."


@dataclass
class Checkpoint:
    model: Model
    recipe: Recipe
    vocabulary: Vocabulary
    origin: Origin
    data: str
    """A hash of the pictures and captions that it is trained on."""
    seen: list[str]
    """The identity of each training sample, so that none is ever passed off as held out."""
    history: list[Json] = field(default_factory=list)
    """An entry for each epoch so far."""
    adam: dict[str, dict[str, Tensor]] = field(default_factory=dict)
    """The optimiser's state, by parameter."""

    @property
    def run_id(self) -> str:
        """The same for every epoch of a run."""
        return digest([asdict(replace(self.recipe, epochs=1)), self.origin.weights, self.data])

    def write(self, path: Path, to_resume: bool = False) -> None:
        about = {
            "format_version": FORMAT_VERSION,
            "tool_version": __version__,
            "recipe": asdict(self.recipe),
            **asdict(self.vocabulary),
            **self.origin._asdict(),
            "data": self.data,
            "seen": self.seen,
            "history": self.history,
        }
        tensors = dict(self.model.state_dict())
        for name, state in self.adam.items() if to_resume else ():
            tensors |= {f"{_ADAM}{name}.{key}": values for key, values in state.items()}
        plain = {name: values.cpu().contiguous() for name, values in tensors.items()}
        atomic.write_bytes(path, save(plain, {_KEY: json.dumps(about)}))

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        if not path.is_file():
            raise UsageError(f"There is no checkpoint at {path}.")
        try:
            with safe_open(path, "pt") as file:
                about = json.loads((file.metadata() or {})[_KEY])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, KeyError, ValueError, RecursionError):
            raise UsageError(f"{path} is damaged, or not from `clevr-change train`.") from None
        require_readable_version(about, path)
        schemas.require(about, "baselines#checkpoint", path)
        recipe = Recipe(**about["recipe"])
        vocabulary = Vocabulary(tuple(about["words"]), about["max_words"])
        adam: dict[str, dict[str, Tensor]] = {}
        for key in [key for key in tensors if key.startswith(_ADAM)]:
            name, _, part = key.removeprefix(_ADAM).rpartition(".")
            adam.setdefault(name, {})[part] = tensors.pop(key).clone()
        with torch.random.fork_rng(devices=[]):
            model = Model(recipe, len(vocabulary))
        try:
            model.load_state_dict(tensors)
        except RuntimeError:
            raise UsageError(f"{path} is damaged: its weights do not fit its settings.") from None
        origin = Origin(about["backbone"], about["weights"])
        return cls(
            model, recipe, vocabulary, origin, about["data"], about["seen"], about["history"], adam
        )
