"""The four networks. Each takes BGR values from 0 to 1."""

from typing import Any

import torch
from torch import Tensor, nn
from torchvision.models import resnet18  # type: ignore[import-untyped]
from ultralytics.cfg import get_cfg
from ultralytics.nn.tasks import DetectionModel

from assistant.paths import get_resource_directory
from assistant.vision.recognition.crops import EMBEDDING_SIZE, HEADING_BIN_COUNT
from assistant.vision.recognition.types import CARD_CLASSES, CARDS, CLASSES, TILES


def create_detector() -> nn.Module:
    model: Any = DetectionModel(str(get_resource_directory("models") / "finder.yaml"), verbose=False)  # type: ignore[no-untyped-call]
    model.args = get_cfg(overrides={"cls": 1.5})  # recall matters more than box accuracy
    module: nn.Module = model
    return module


def _create_conv_block(input_channels: int, output_channels: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(input_channels, output_channels, 3, stride, 1, bias=False),
        nn.BatchNorm2d(output_channels),
        nn.ReLU(True),
    )


class _ResidualBlock(nn.Sequential):
    def __init__(self, feature_count: int) -> None:
        super().__init__(
            _create_conv_block(feature_count, feature_count), _create_conv_block(feature_count, feature_count)
        )

    def forward(self, input: Tensor) -> Tensor:
        residual: Tensor = self[1](self[0](input))
        return input + residual


def _get_attributes(name: str) -> set[str]:
    if name in CARDS:
        return {name, f"rank {name[:-1]}", f"suit {name[-1]}"}
    return (
        {name, f"shape {name.replace('0', '5')}", f"suit {name[-1]}", f"number {name[0]}"} if name in TILES else {name}
    )


class _AttributeHead(nn.Module):
    """Computes each class logit as a sum of attribute logits, so that classes of one rank or suit share weights."""

    membership: Tensor

    def __init__(self, feature_count: int, classes: tuple[str, ...] = CLASSES) -> None:
        super().__init__()
        attributes = sorted(set().union(*map(_get_attributes, classes)))
        self.attribute_head = nn.Linear(feature_count, len(attributes))
        membership = torch.tensor(
            [[attribute in _get_attributes(name) for name in classes] for attribute in attributes]
        )
        self.register_buffer("membership", membership.float(), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.attribute_head(features) @ self.membership
        return logits


class OrientationNet(nn.Module):
    """Maps a square crop at any angle to class logits, heading logits and a pose."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *(_create_conv_block(3, 24, 2), _create_conv_block(24, 48, 2), _ResidualBlock(48)),
            *(_create_conv_block(48, 96, 2), _ResidualBlock(96), _create_conv_block(96, 160, 2), _ResidualBlock(160)),
        )
        self.class_head, self.heading_head = _AttributeHead(160), nn.Linear(160, HEADING_BIN_COUNT)
        self.pose_head = nn.Linear(160, 4)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.body(crops / (crops.amax((1, 2, 3), keepdim=True) + 0.02) - 0.5).mean((2, 3))
        return self.class_head(features), self.heading_head(features), self.pose_head(features)


class ResNetTrunk(nn.Module):
    """The first three stages of a ResNet-18. Layers that were pretrained on real photos transfer to real pieces."""

    def __init__(self) -> None:
        super().__init__()
        resnet = resnet18()
        self.stem = nn.Sequential(resnet.conv1, resnet.bn1, resnet.relu, resnet.maxpool, resnet.layer1)
        self.body = nn.Sequential(resnet.layer2, resnet.layer3)

    def load_resnet_weights(self, weights: dict[str, Tensor]) -> None:
        """Load the `weights` of an RGB ResNet-18 with torchvision or timm key names, converting them to BGR."""
        resnet = resnet18()
        resnet.load_state_dict(weights | {"conv1.weight": weights["conv1.weight"].flip(1)})
        source_layers = list(resnet.children())[:7]
        for target_layer, layer in zip((*self.stem, *self.body), source_layers, strict=True):
            target_layer.load_state_dict(layer.state_dict())

    def extract_features(self, crops: Tensor) -> Tensor:
        # Standardize each crop. The terms added to the divisor keep a blank tile's noise from becoming a pattern.
        mean = crops.mean((1, 2, 3), keepdim=True)
        centered = crops - mean
        deviation = centered.square().mean((1, 2, 3), keepdim=True).sqrt()
        features: Tensor = self.body(self.stem(centered / (deviation + 0.06 * mean + 0.004)))
        return features


class Classifier(ResNetTrunk):
    """Maps an upright crop to class logits, logits of its remaining quarter turns, and an embedding."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Sequential(
            *(nn.Conv2d(256, 96, 1, bias=False), nn.BatchNorm2d(96), nn.ReLU(True), nn.Flatten()),
            *(nn.Linear(96 * 4 * 3, EMBEDDING_SIZE, bias=False), nn.BatchNorm1d(EMBEDDING_SIZE)),
        )
        self.class_head, self.rotation_head = _AttributeHead(EMBEDDING_SIZE), nn.Linear(EMBEDDING_SIZE, 4)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        embedding = self.embedding(self.extract_features(crops))
        return self.class_head(embedding.relu()), self.rotation_head(embedding.relu()), embedding


class CardClassifier(ResNetTrunk):
    """Maps a crop of a whole card to class logits, and to the encoded outline followed by the visible fraction."""

    def __init__(self) -> None:
        super().__init__()
        self.neck = _create_conv_block(256, 256, 2)
        self.embedding = nn.Sequential(nn.Flatten(), nn.Linear(256 * 9, 256), nn.BatchNorm1d(256), nn.ReLU(True))
        self.class_head, self.pose_head = _AttributeHead(256, CARD_CLASSES), nn.Linear(256, 19)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        features = self.embedding(self.neck(self.extract_features(crops)))
        return self.class_head(features), self.pose_head(features)


BUILDERS = {
    "finder": create_detector,
    "turner": OrientationNet,
    "reader": Classifier,
    "card_classifier": CardClassifier,
}
# The first layers are the most expensive to train, and change the least in fine-tuning.
_FROZEN_LAYERS = {
    "finder": ("model.0", "model.1", "model.2"),
    "turner": ("body.0", "body.1"),
    "reader": ("stem",),
    "card_classifier": ("stem",),
}
_RENAMED_LAYERS = {
    "naming": "class_head",
    "traits": "attribute_head",
    "heading": "heading_head",
    "turns": "rotation_head",
    "pose": "pose_head",
    "likeness": "embedding",
}


def migrate_weights(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return `weights` with the layer names of earlier checkpoints replaced by the current ones."""
    return {".".join(_RENAMED_LAYERS.get(part, part) for part in key.split(".")): weights[key] for key in weights}


def freeze_first_layers(name: str, model: nn.Module) -> None:
    for layer in _FROZEN_LAYERS[name]:
        model.get_submodule(layer).requires_grad_(False).eval()
