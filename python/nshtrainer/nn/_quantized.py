"""Linear layers that compute with bitsandbytes.

They use its functions, not its layers. Those keep their scales outside the module's buffers, where
loading, moving and broadcasting miss them, and can go on using a weight from before an update.
"""

import warnings
from typing import Any

import torch
from torch import Tensor, nn

from nshtrainer._config.optional import import_optional

bnb = import_optional("bitsandbytes", "bitsandbytes")
# It looks for a gradient on every weight, and a Conv1D's reaches it as a transposed view.
warnings.filterwarnings("ignore", "The .grad attribute of a Tensor", module="bitsandbytes")

_BLOCK = 64
_SCALE_BLOCK = 256
_OUTLIER_THRESHOLD = 6.0  # Larger activations stay in floating point, as in the LLM.int8() paper.


def quantize_layer(layer: Any, mode: str) -> None:
    """Changes a `Linear` or `Conv1D` in place, so that its hooks and references stay valid."""
    transposed = not isinstance(layer, nn.Linear)
    layer.__class__ = {"int8": Int8Linear, "int8-training": Int8TrainingLinear}.get(
        mode, FourBitLinear
    )
    layer._set_up(mode, transposed)


class QuantizedLinear(nn.Module):
    """What `quantize_layer` makes of a layer."""

    weight: nn.Parameter
    bias: nn.Parameter | None

    def _set_up(self, mode: str, transposed: bool) -> None:
        self.mode = mode
        self._transposed = transposed
        self.out_features, self.in_features = self._as_rows(self.weight).shape
        # A hook also turns off TransformerEncoderLayer's fused path, which reads `weight` itself.
        self.register_forward_pre_hook(_check_input)

    def forward(self, x: Tensor) -> Tensor:
        bias = None if self.bias is None else self.bias.to(x.dtype)
        product: Tensor = self._multiply(x.reshape(-1, self.in_features), bias)
        return product.reshape(*x.shape[:-1], self.out_features)

    def extra_repr(self) -> str:
        return f"{self.in_features}, {self.out_features}, mode={self.mode}"

    def _as_rows(self, weight: Tensor) -> Tensor:
        return weight.t() if self._transposed else weight

    def _multiply(self, x: Tensor, bias: Tensor | None) -> Any:
        raise NotImplementedError


class Int8TrainingLinear(QuantizedLinear):
    """Keeps its floating weight, which trains, and rounds it to 8 bits in each call."""

    def _multiply(self, x: Tensor, bias: Tensor | None) -> Any:
        # Even under `no_grad` it would prepare a weight's gradient, with a kernel that CPUs lack.
        weight = self.weight if torch.is_grad_enabled() else self.weight.detach()
        return bnb.matmul(x, self._as_rows(weight), bias=bias, state=_int8_state())


class _FrozenLinear(QuantizedLinear):
    """Holds an integer weight, and its scales as buffers. The first one's name gives the mode."""

    def _set_up(self, mode: str, transposed: bool) -> None:
        super()._set_up(mode, transposed)
        self._scales_name = f"{mode}_scales"
        self._original_shape = self.weight.shape
        state = self._quantized_state(self.weight)
        self.weight = nn.Parameter(state.pop("weight"), requires_grad=False)
        for name, tensor in state.items():
            self.register_buffer(name, tensor)

    def _quantize(self, rows: Tensor) -> dict[str, Tensor]:
        raise NotImplementedError

    def _quantized_state(self, weight: Tensor) -> dict[str, Tensor]:
        rows = self._as_rows(weight.detach()).to(self.weight.device).contiguous()
        # Floats are held as their bits, which `Module.to(dtype)` does not round.
        return {
            name: tensor.view(torch.int32) if tensor.is_floating_point() else tensor
            for name, tensor in self._quantize(rows).items()
        }

    def _floats(self, name: str) -> Tensor:
        return self.get_buffer(name).view(torch.float32)

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *rest: Any) -> None:
        weight, errors = state_dict.get(f"{prefix}weight"), rest[-1]
        if weight is not None and prefix + self._scales_name not in state_dict:
            if not weight.is_floating_point() or weight.shape != self._original_shape:
                errors.append(
                    f"{prefix}weight is neither in the mode {self.mode} nor a floating weight of "
                    f"shape {tuple(self._original_shape)}"
                )
                return
            for name, tensor in self._quantized_state(weight).items():
                state_dict[prefix + name] = tensor
        super()._load_from_state_dict(state_dict, prefix, *rest)


class Int8Linear(_FrozenLinear):
    """A frozen weight in 8 bits, with a scale for each row."""

    def _quantize(self, rows: Tensor) -> dict[str, Tensor]:
        weight, scales, _ = bnb.functional.int8_vectorwise_quant(rows.half())
        return {"weight": weight, self._scales_name: scales}

    def _multiply(self, x: Tensor, bias: Tensor | None) -> Any:
        state = _int8_state()
        state.has_fp16_weights = False
        state.CB, state.SCB = self.weight, self._floats(self._scales_name)
        return bnb.matmul(x, self.weight, bias=bias, state=state)


class FourBitLinear(_FrozenLinear):
    """A frozen weight in 4 bits, with a scale for each block. `-dq` quantizes the scales too."""

    def _quantize(self, rows: Tensor) -> dict[str, Tensor]:
        weight, state = bnb.functional.quantize_4bit(
            rows,
            blocksize=_BLOCK,
            compress_statistics=self.mode.endswith("-dq"),
            quant_type=self.mode.removesuffix("-dq"),
        )
        parts = {"weight": weight, self._scales_name: state.absmax, "levels": state.code}
        if state.nested:
            parts["scale_offset"] = state.offset
            parts["scale_scales"] = state.state2.absmax
            parts["scale_levels"] = state.state2.code
        return parts

    def _multiply(self, x: Tensor, bias: Tensor | None) -> Any:
        state = bnb.functional.QuantState(
            shape=torch.Size((self.out_features, self.in_features)),
            code=self._floats("levels"),
            blocksize=_BLOCK,
            quant_type=self.mode.removesuffix("-dq"),
            dtype=x.dtype,
            **self._scales(),
        )
        return bnb.matmul_4bit(x, self.weight, quant_state=state, bias=bias)

    def _scales(self) -> dict[str, Any]:
        if not self.mode.endswith("-dq"):
            return {"absmax": self._floats(self._scales_name)}
        return {
            "absmax": self.get_buffer(self._scales_name),
            "offset": self._floats("scale_offset"),
            "state2": bnb.functional.QuantState(
                absmax=self._floats("scale_scales"),
                code=self._floats("scale_levels"),
                blocksize=_SCALE_BLOCK,
                dtype=torch.float32,
            ),
        }


def _int8_state() -> Any:
    state = bnb.MatmulLtState()
    state.threshold = _OUTLIER_THRESHOLD
    state.is_training = torch.is_grad_enabled()
    return state


def _check_input(layer: Any, inputs: tuple[Tensor, ...]) -> None:
    for x in inputs:
        if not x.is_floating_point():
            raise TypeError(
                f"a quantized layer got an input of type {x.dtype}; if the model casts inputs to "
                "the type of this layer's weight, name the layer in ignore_modules"
            )
        if x.shape[-1] != layer.in_features:
            raise ValueError(f"expected {layer.in_features} input features, got {x.shape[-1]}")
