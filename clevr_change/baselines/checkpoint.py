"""Saves and loads a training run as one safetensors file, which holds numbers and JSON only."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from clevr_change import schemas
from clevr_change._version import __version__
from clevr_change.baselines.backbone import BackboneId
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
    """The state of a training run: the model, and all that is needed to use it or to resume."""

    model: Model
    recipe: Recipe
    vocabulary: Vocabulary
    backbone_id: BackboneId
    data_hash: str
    """A hash of the pictures and captions that it is trained on."""
    train_identities: list[str]
    """The identity of each training sample, so that none is ever passed off as held out."""
    history: list[Json] = field(default_factory=list)
    """The `train_loss` and `val_loss` of each epoch so far."""
    optimizer_state: dict[str, dict[str, Tensor]] = field(default_factory=dict)
    """Adam's state, by parameter name."""

    @property
    def run_id(self) -> str:
        """A hash of the run's settings, backbone and data. It is the same for every epoch."""
        recipe = asdict(replace(self.recipe, epochs=1))
        return digest([recipe, self.backbone_id.weights, self.data_hash])

    def write(self, path: Path, with_optimizer: bool = False) -> None:
        """Saves the checkpoint atomically. Resuming needs one that is saved `with_optimizer`."""
        metadata = {
            "format_version": FORMAT_VERSION,
            "tool_version": __version__,
            "recipe": asdict(self.recipe),
            **asdict(self.vocabulary),
            **self.backbone_id._asdict(),
            "data": self.data_hash,
            "seen": self.train_identities,
            "history": self.history,
        }
        tensors = dict(self.model.state_dict())
        if with_optimizer:
            for name, state in self.optimizer_state.items():
                tensors |= {f"{_ADAM}{name}.{key}": values for key, values in state.items()}
        on_cpu = {name: values.cpu().contiguous() for name, values in tensors.items()}
        atomic.write_bytes(path, save(on_cpu, {_KEY: json.dumps(metadata)}))

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """Loads a checkpoint onto the CPU from the safetensors file that `write` saves.

        It refuses a file that is missing, damaged or of a later format.
        """
        if not path.is_file():
            raise UsageError(f"There is no checkpoint at {path}.")
        try:
            with safe_open(path, "pt") as file:
                metadata = json.loads((file.metadata() or {})[_KEY])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (SafetensorError, KeyError, ValueError, RecursionError):
            raise UsageError(f"{path} is damaged, or not from `clevr-change train`.") from None
        require_readable_version(metadata, path)
        schemas.require(metadata, "baselines#checkpoint", path)
        recipe = Recipe(**metadata["recipe"])
        vocabulary = Vocabulary(tuple(metadata["words"]), metadata["max_words"])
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
        backbone_id = BackboneId(metadata["backbone"], metadata["weights"])
        data_hash, identities, history = metadata["data"], metadata["seen"], metadata["history"]
        return cls(model, recipe, vocabulary, backbone_id, data_hash, identities, history, adam)
