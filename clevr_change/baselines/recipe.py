"""The hyperparameters of a training run."""

from dataclasses import asdict, dataclass

from clevr_change import schemas


@dataclass(frozen=True)
class Recipe:
    """The model and hyperparameters of a training run. The defaults are the paper's."""

    model: str = "duda"
    seed: int = 0
    epochs: int = 40
    batch_size: int = 128
    """The number of samples in a batch. Each has two pairs."""
    learning_rate: float = 0.001
    decay_every: int = 15
    """The number of epochs after which the learning rate falls tenfold."""
    l1_weight: float = 0.0025
    entropy_weight: float = 0.0001
    hidden_size: int = 512
    word_size: int = 300
    attention_size: int = 128
    dropout: float = 0.5
    both_orders: bool = False
    """Whether half of the changes are shown backwards, with their reverse captions."""

    def __post_init__(self) -> None:
        schemas.require(asdict(self), "baselines#recipe", "The training settings")

    def rate(self, epoch: int) -> float:
        """Returns the learning rate for an epoch, counted from 0."""
        return self.learning_rate * 0.1 ** (epoch // self.decay_every)
