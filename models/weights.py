"""Networks to and from weight files."""

from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import nn

from .cards import PATTERNS_KEY, Card, open_weights, pack_patterns, read_card
from .decoder import Decoder
from .dnn import CorrelationNetwork
from .hed import Hed
from .unrolled import Unrolled
from .unrolled_v1 import UnrolledV1

_CLASSES = {"hed": Hed, "dnn": CorrelationNetwork, "unrolled": Unrolled, "decoder": Decoder}


def build_network(card: Card) -> nn.Module:
    """The card's network, untrained."""
    if (card.network, card.format_version) == ("unrolled", 1):
        return UnrolledV1(**card.architecture)
    return _CLASSES[card.network](**card.architecture)


def serialize(network: nn.Module, card: Card, patterns: np.ndarray | None = None) -> bytes:
    """A weight file's content. Weights go in half precision; statistics keep their own."""
    weights = {name for name, _ in network.named_parameters()}
    tensors = {
        name: (value.half() if name in weights else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    if patterns is not None:
        tensors[PATTERNS_KEY] = torch.from_numpy(pack_patterns(patterns))
    return safetensors.torch.save(tensors, card.to_metadata())


def load_network(path: str | Path) -> nn.Module:
    """The network in a file, on the CPU and ready for inference."""
    card = read_card(path)
    with open_weights(path, "pt") as file:
        tensors = {name: file.get_tensor(name) for name in set(file.keys()) - {PATTERNS_KEY}}
    # Copies, so that the file is not kept mapped and can be replaced while the network is in use.
    tensors = {
        name: value.to(torch.float32 if value.dtype == torch.half else value.dtype, copy=True)
        for name, value in tensors.items()
    }
    try:
        # Built without memory: the card's sizes count only once the tensors bear them out.
        with torch.device("meta"):
            network = build_network(card)
        network.load_state_dict(tensors, assign=True)
    except TypeError, ValueError, RuntimeError:
        raise ValueError(
            f"The weights in {path} do not fit its card; copy or train the file again."
        ) from None
    return network.eval()


def channels_last(network: nn.Module) -> nn.Module:
    """Lay out the convolutions' weights in the order that runs fastest, on a CPU and a GPU."""
    for weight in network.parameters():
        if weight.ndim == 4:
            weight.data = weight.data.to(memory_format=torch.channels_last)
    return network
