"""A training run, which trains and exports each network in turn."""

import shutil
from collections.abc import Callable
from pathlib import Path

import torch

from assistant.errors import InputError, MalformedError
from assistant.paths import get_resource_directory
from assistant.simulate.scenes.artwork import Artwork
from assistant.training.export import export_network
from assistant.training.networks import BUILDERS, ResNetTrunk, freeze_first_layers, migrate_weights
from assistant.training.trainer import train_network

# In training order: the orientation network trains on the detector's errors, and the classifier on those of both.
TIME_FRACTIONS = {"finder": 0.25, "turner": 0.1, "reader": 0.35, "card_classifier": 0.3}


def train_networks(
    artwork: Artwork,
    run_directory: Path,
    duration_seconds: float,
    *,
    network_names: list[str],
    checkpoint_directory: Path | None,
    backbone_path: Path | None,
    thread_count: int,
    log: Callable[[str], None],
) -> None:
    """Write models that `--model` accepts to `run_directory`. Networks that are not in `network_names` are copied."""
    if unknown_names := set(network_names) - set(TIME_FRACTIONS):
        raise InputError(
            "unknown network {name}; expected one of {names}", name=min(unknown_names), names=", ".join(TIME_FRACTIONS)
        )
    fractions = {name: value for name, value in TIME_FRACTIONS.items() if name in network_names or not network_names}
    models = {name: _create_initial_model(name, checkpoint_directory, backbone_path) for name in fractions}
    run_directory.mkdir(parents=True, exist_ok=True)
    for name in TIME_FRACTIONS:
        source = (checkpoint_directory or get_resource_directory("models")) / f"{name}.onnx"
        # The card classifier is optional: without it, cards are read by their indices alone.
        if not (run_directory / source.name).exists() and (name != "card_classifier" or source.exists()):
            shutil.copy(source, run_directory)
    for name, fraction in fractions.items():
        network_seconds = duration_seconds * fraction / sum(fractions.values())
        train_network(name, models[name], artwork, run_directory, network_seconds, thread_count, log)
        export_network(name, run_directory, artwork)
        log(f"{name}: wrote {run_directory / name}.onnx")


def _create_initial_model(name: str, checkpoint_directory: Path | None, backbone_path: Path | None) -> torch.nn.Module:
    model = BUILDERS[name]()
    try:
        if backbone_path and isinstance(model, ResNetTrunk):
            model.load_resnet_weights(torch.load(path := backbone_path))
        elif checkpoint_directory:
            path = checkpoint_directory / f"{name}.pt"
            if name == "card_classifier" and not path.exists():  # it has the same trunk as the classifier
                path = checkpoint_directory / "reader.pt"
            load_matching_weights(model, torch.load(path))
        else:
            return model
    except OSError:
        raise
    except Exception as error:  # torch, zipfile and pickle raise unrelated exception types
        raise MalformedError("{path}: not a checkpoint of the {name} network", path=path, name=name) from error
    if not torch.cuda.is_available():
        freeze_first_layers(name, model)
    return model


def load_matching_weights(model: torch.nn.Module, weights: dict[str, torch.Tensor]) -> None:
    """Copy `weights` into `model`. Heads and classes that the checkpoint lacks keep their initial values."""
    state, weights = model.state_dict(), migrate_weights(weights)
    keys = state.keys() & weights.keys()
    if len(keys) < len(state) / 2:
        raise ValueError(f"weights has {len(keys)} of the model's {len(state)} tensors")
    for key in keys:
        state[key][tuple(map(slice, weights[key].shape))] = weights[key]
