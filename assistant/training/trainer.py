"""The training loop for one network. It saves a checkpoint every minute, from which an interrupted run resumes."""

import copy
import os
import random
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from assistant.simulate.scenes.artwork import Artwork
from assistant.simulate.scenes.rng import SceneRandom
from assistant.training import fast_conv
from assistant.training.card_batches import generate_card_batches
from assistant.training.crop_batches import generate_classifier_batches, generate_orientation_batches
from assistant.training.detector_batches import generate_detector_batches
from assistant.training.networks import migrate_weights
from assistant.training.pool import Batch

REPORT_INTERVAL_SECONDS = 60
WARMUP_STEP_COUNT = 60
ECHO_COUNT = 3
ECHO_HISTORY_LENGTH = 300  # batches; up to 4 GB of GPU memory


def _compute_detector_loss(model: Any, images: Tensor, rows: Tensor, class_masks: Tensor) -> Tensor:
    if getattr(model, "criterion", None) is None:
        model.criterion = model.init_criterion()
    model.criterion.class_weights = class_masks[:, None]
    image_index, kind, top_left, bottom_right = rows.split([1, 1, 2, 2], 1)  # type: ignore[no-untyped-call]
    boxes = torch.cat([(top_left + bottom_right) / 2, bottom_right - top_left], 1)
    loss: Tensor = model({"img": images, "batch_idx": image_index, "cls": kind, "bboxes": boxes})[0].sum() / len(images)
    return loss


def _compute_crop_loss(model: nn.Module, images: Tensor, classes: Tensor, directions: Tensor, *poses: Tensor) -> Tensor:
    class_logits, direction_logits, last_output = model(images)
    loss = functional.cross_entropy(class_logits.float(), classes, label_smoothing=0.005)
    for pose in poses:
        loss = loss + ((last_output.float() - pose[:, :4]).abs() * pose[:, 4:]).sum(1).mean()
    return loss + 0.5 * functional.cross_entropy(direction_logits.float(), directions)


def _compute_card_loss(model: nn.Module, images: Tensor, classes: Tensor, poses: Tensor) -> Tensor:
    logits, predicted_poses = model(images)
    errors = (predicted_poses.float() - poses).abs()
    is_card = poses[:, -1] > 0
    pose_loss = (errors[:, :2].sum(1) + 0.25 * errors[:, 2:-1].sum(1)) * is_card + errors[:, -1]
    return functional.cross_entropy(logits.float(), classes, label_smoothing=0.005) + torch.mean(pose_loss)


@dataclass(frozen=True)
class TrainingConfig:
    generate_batches: Callable[[Artwork, SceneRandom, int, Path], Iterator[Batch]]
    compute_loss: Callable[..., Tensor]
    batch_size: int  # on a CPU; four times as large on a GPU
    learning_rate: float


TRAINING_CONFIGS = {
    "finder": TrainingConfig(generate_detector_batches, _compute_detector_loss, 16, 1.3e-3),
    "turner": TrainingConfig(generate_orientation_batches, _compute_crop_loss, 96, 2e-3),
    "reader": TrainingConfig(generate_classifier_batches, _compute_crop_loss, 160, 8e-4),
    "card_classifier": TrainingConfig(generate_card_batches, _compute_card_loss, 96, 1.2e-3),
}


class _BatchDataset(IterableDataset[Batch]):
    def __init__(self, config: TrainingConfig, artwork: Artwork, batch_size: int, model_directory: Path) -> None:
        self.config, self.artwork, self.batch_size, self.model_directory = config, artwork, batch_size, model_directory

    def __iter__(self) -> Iterator[Batch]:
        cv2.setNumThreads(0)
        return self.config.generate_batches(
            self.artwork, SceneRandom(torch.initial_seed()), self.batch_size, self.model_directory
        )


class _Muon(torch.optim.SGD):
    """Momentum SGD with orthogonalized convolution updates, which is more sample-efficient than AdamW.

    `torch.optim.Muon` accepts only matrices, and its bfloat16 sums are very slow on a CPU.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight)).lerp_(weight.grad, 0.1)
            update = weight.grad.lerp(momentum, 0.9).flatten(1)
            update = update / (update.norm() + 1e-7)
            for _ in range(4):  # Newton-Schulz, with the coefficients of Keller Jordan's Muon
                gram = _multiply_matrices(update, update.T)
                update = 3.4445 * update + _multiply_matrices(-4.775 * gram + 2.0315 * gram @ gram, update)
            weight.mul_(1 - 0.05 * group["lr"])
            weight.sub_(update.view(weight.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)


def _multiply_matrices(left: Tensor, right: Tensor) -> Tensor:
    return (left.bfloat16() @ right.bfloat16()).float() if len(left) > 64 and fast_conv.is_supported() else left @ right


def _create_optimizers(model: nn.Module) -> tuple[torch.optim.Optimizer, ...]:
    trainable = [weight for weight in model.parameters() if weight.requires_grad]
    conv_weights = [weight for weight in trainable if weight.ndim == 4 and min(weight.shape[:2]) >= 8]
    other_weights = [weight for weight in trainable if all(weight is not other for other in conv_weights)]
    return _Muon(conv_weights), torch.optim.AdamW(other_weights, weight_decay=0.005)


def _echo_batches(batches: Iterator[list[Tensor]]) -> Iterator[list[Tensor]]:
    """Follow each new batch with `ECHO_COUNT` earlier ones. A GPU trains much faster than scenes are rendered."""
    history: deque[list[Tensor]] = deque(maxlen=ECHO_HISTORY_LENGTH)
    for batch in batches:
        yield batch
        if len(history) > 10 * ECHO_COUNT:
            yield from random.sample(history, ECHO_COUNT)
        history.append(batch)


def train_network(
    name: str,
    model: nn.Module,
    artwork: Artwork,
    run_directory: Path,
    duration_seconds: float,
    thread_count: int,
    log: Callable[[str], None],
) -> None:
    """Train for `duration_seconds` in total, including earlier runs, and write `name`.pt to `run_directory`."""
    config, has_gpu = TRAINING_CONFIGS[name], torch.cuda.is_available()
    device, worker_count = ("cuda", thread_count - 1) if has_gpu else ("cpu", thread_count // 4)
    torch.set_num_threads(thread_count - worker_count)
    torch.backends.cudnn.benchmark = True
    if not has_gpu and fast_conv.is_supported():
        fast_conv.replace_convolutions(model)
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    ema_model, optimizers, step, elapsed_seconds = copy.deepcopy(model), _create_optimizers(model), 0, 0.0
    state_path = run_directory / f"{name}.state"
    components: list[nn.Module | torch.optim.Optimizer] = [model, ema_model, *optimizers]
    if state_path.exists():
        step, elapsed_seconds, *states = torch.load(state_path, map_location=device)
        for component, state in zip(components, states, strict=True):
            component.load_state_dict(migrate_weights(state) if isinstance(component, nn.Module) else state)
    torch.manual_seed(int.from_bytes(os.urandom(7)))  # new scenes on every run
    model_tensors, ema_tensors = (
        [value for value in m.state_dict().values() if value.is_floating_point()] for m in (model, ema_model)
    )

    def save_checkpoint() -> None:
        weights = {
            key: value.cpu().half() if value.is_floating_point() else value.cpu()
            for key, value in ema_model.state_dict().items()
        }
        _save_atomically(weights, run_directory / f"{name}.pt")
        _save_atomically([step, elapsed_seconds, *(component.state_dict() for component in components)], state_path)

    dataset = _BatchDataset(config, artwork, config.batch_size * (4 if has_gpu else 1), run_directory)
    start_time, last_report_seconds, losses = time.monotonic() - elapsed_seconds, elapsed_seconds, []
    loader = DataLoader(dataset, batch_size=None, num_workers=worker_count)
    batches = ([tensor.to(device) for tensor in batch] for batch in loader)
    for images, *targets in _echo_batches(batches) if has_gpu else batches:
        if step and elapsed_seconds >= duration_seconds:
            break
        inputs = images.permute(0, 3, 1, 2) / 255
        with torch.autocast(device, torch.bfloat16, enabled=has_gpu):
            loss = config.compute_loss(model, inputs, *targets)
        model.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(model.parameters(), 5)
        step += 1
        learning_rate = (
            config.learning_rate
            * min(1, step / WARMUP_STEP_COUNT)
            * min(1, 0.02 + (1 - elapsed_seconds / duration_seconds) / 0.8)
        )
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = learning_rate
            optimizer.step()
        torch._foreach_lerp_(ema_tensors, model_tensors, max(0.005, 10 / (10 + step)))
        losses.append(loss.item())
        elapsed_seconds = time.monotonic() - start_time
        if elapsed_seconds - last_report_seconds > REPORT_INTERVAL_SECONDS:
            save_checkpoint()
            mean_loss = sum(losses) / len(losses)
            log(f"{name}: {elapsed_seconds:.0f} of {duration_seconds:.0f} s, step {step}, loss {mean_loss:.3f}")
            last_report_seconds, losses = elapsed_seconds, []
    save_checkpoint()


def _save_atomically(value: object, path: Path) -> None:
    torch.save(value, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)
