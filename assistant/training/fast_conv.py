"""Convolution in bfloat16 for Arm CPUs.

On Arm, torch's forward convolution is three times as fast in bfloat16, but the backward pass has no fast kernel. This
module expresses the backward pass as a forward convolution and a matrix product.
"""

import platform
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def is_supported() -> bool:
    return platform.machine() == "aarch64" and bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def replace_convolutions(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is nn.Conv2d and module.groups == 1:
            module.__class__ = FastConv


class FastConv(nn.Conv2d):
    """Supports only square, odd kernels with a padding of half the kernel size."""

    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = _Convolve.apply(input, self.weight, self.stride[0])  # type: ignore[no-untyped-call]
        return output if self.bias is None else output + self.bias[:, None, None]


def _to_bfloat16(tensor: Tensor) -> Tensor:
    return tensor.to(torch.bfloat16, memory_format=torch.channels_last)


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, image: Tensor, weight: Tensor, stride: int) -> Tensor:
        image, weight, ctx.stride = _to_bfloat16(image), _to_bfloat16(weight), stride
        ctx.save_for_backward(image, weight)
        return functional.conv2d(image, weight, None, stride, weight.shape[-1] // 2).float()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        (image, weight), gradient = ctx.saved_tensors, _to_bfloat16(gradients[0])
        return (
            _compute_input_gradient(image, weight, gradient, ctx.stride) if ctx.needs_input_grad[0] else None,
            _compute_weight_gradient(image, weight, gradient, ctx.stride) if ctx.needs_input_grad[1] else None,
            None,
        )


def _compute_input_gradient(image: Tensor, weight: Tensor, gradient: Tensor, stride: int) -> Tensor:
    kernel_size, padding = weight.shape[-1], weight.shape[-1] // 2
    if stride == 1:
        return functional.conv2d(gradient, _to_bfloat16(weight.flip(2, 3).transpose(0, 1)), None, 1, padding).float()
    batch_size, channels, height, width = image.shape
    tap_gradients = gradient.permute(0, 2, 3, 1) @ weight.permute(0, 2, 3, 1).flatten(1)
    rows, columns = tap_gradients.shape[1:3]
    total = torch.zeros(batch_size, height + 2 * padding, width + 2 * padding, channels)
    for tap, tap_gradient in enumerate(torch.split(tap_gradients.float(), channels, 3)):
        y, x = divmod(tap, kernel_size)
        total[:, y : y + rows * stride : stride, x : x + columns * stride : stride] += tap_gradient
    return total[:, padding : padding + height, padding : padding + width].permute(0, 3, 1, 2)


def _compute_weight_gradient(image: Tensor, weight: Tensor, gradient: Tensor, stride: int) -> Tensor:
    output_channels, channels, kernel_size, _ = weight.shape
    # With the batch dimension innermost, gathering the patches copies long contiguous runs.
    padded = functional.pad(image.permute(1, 2, 3, 0).contiguous(), (0, 0, *[kernel_size // 2] * 4))
    patches = padded.unfold(1, kernel_size, stride).unfold(2, kernel_size, stride).permute(4, 5, 0, 1, 2, 3)
    product = patches.reshape(kernel_size * kernel_size * channels, -1) @ gradient.permute(2, 3, 0, 1).reshape(
        -1, output_channels
    )
    return product.T.contiguous().float().view(output_channels, kernel_size, kernel_size, channels).permute(0, 3, 1, 2)
