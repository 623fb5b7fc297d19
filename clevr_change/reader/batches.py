"""Lets PyTorch's default `DataLoader` batch pairs, without this package importing torch."""

import sys
from collections.abc import Sequence
from typing import Any

from clevr_change.reader.pair import Pair, labels_of

_COLLATE = "torch.utils.data._utils.collate"


def register_collate() -> None:
    """Makes PyTorch's `default_collate` able to batch `Pair`s, if torch has been imported.

    It uses the table that `default_collate` documents for custom types.
    """
    if module := sys.modules.get(_COLLATE):
        module.default_collate_fn_map.setdefault(Pair, _collate)


def _collate(pairs: Sequence[Pair], **_: Any) -> dict[str, Any]:
    """Returns a batch of pairs as a dict, with the arrays stacked into tensors.

    Labels stay lists, since captions vary in number and boxes can be None.
    """
    stack, labels = sys.modules[_COLLATE].default_collate, [labels_of(pair) for pair in pairs]
    batch = {key: [row[key] for row in labels] for key in labels[0]}
    for side in ("before", "after"):
        views = [getattr(pair, side) for pair in pairs]
        batch[side] = stack([view.image for view in views])
        if views[0].mask is not None:
            for name in ("mask", "change_mask", "camera"):
                batch[f"{side}_{name}"] = stack([getattr(view, name) for view in views])
    return batch
