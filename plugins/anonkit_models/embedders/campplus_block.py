"""The last dense block of CAM++ as a trainable network, read from an ONNX export and written back.

Exports differ in their names, so layers are found by their kinds and shapes alone.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn
from torch.nn import functional

from anonkit_models.runtime import onnx_session

FRAMES = 100
"""The block's input length, two seconds. It is one pooling segment, so no padding is involved."""
_LAYERS = 16
_DILATION = 2
_TOLERANCE = 1e-3


class _Convolution(nn.Module):
    """Learns a change, relative to each filter's size, that leaves the mean output as it was.

    The network was trained with batch normalization, which undoes any drift of the means. Exports
    fold it into the filters, so nothing else would stop a drift from silencing the next ReLU.
    """

    def __init__(self, name: str, weight: torch.Tensor, bias: torch.Tensor | None = None) -> None:
        super().__init__()
        self.name, self._width, self._bias = name, weight.shape[2], bias
        self._start = weight.mT.flatten(1)
        self._size = self._start.square().mean(1, keepdim=True).sqrt()
        self._mean_input = torch.zeros(self._start.shape[1])
        self.change = nn.Parameter(torch.zeros_like(self._start))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Channels come last, since a matrix product is faster than a convolution on a CPU."""
        if self._width > 1:
            x = functional.pad(x, (0, 0, *[_DILATION * (self._width // 2)] * 2))
            x = torch.cat([x[:, _DILATION * tap :][:, :FRAMES] for tap in range(self._width)], 2)
        if self.training and not self._mean_input.any():
            self._mean_input = functional.normalize(
                x.detach().float().flatten(0, -2).mean(0), dim=0
            )
        return functional.linear(x, self._matrix(), self._bias)

    def filters(self) -> torch.Tensor:
        return self._matrix().detach().reshape(len(self._start), self._width, -1).mT

    def _matrix(self) -> torch.Tensor:
        drift = (self.change * self._mean_input).sum(1, keepdim=True) * self._mean_input
        return self._start + self._size * (self.change - drift)


class _Stage(nn.Module):
    """A frozen batch normalization, and the convolutions up to the next one, narrowest first."""

    def __init__(self, nodes: Sequence[onnx.NodeProto], values: dict[str, torch.Tensor]) -> None:
        super().__init__()
        norm, *others = nodes
        gain, bias, mean, variance = (values[name] for name in norm.input[1:])
        epsilon = next((each.f for each in norm.attribute if each.name == "epsilon"), 1e-5)
        self._scale = gain / (variance + epsilon).sqrt()
        self._shift = bias - mean * self._scale
        others.sort(key=lambda node: values[node.input[1]].shape[2])
        self.convolutions: Any = nn.ModuleList(
            _Convolution(node.input[1], *(values[name] for name in node.input[1:]))
            for node in others
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.addcmul(self._shift.to(x.dtype), x, self._scale.to(x.dtype))


class LastBlock(nn.Module):
    """From the frozen layers' output, (batch, FRAMES, channels), to embeddings.

    Raises an exception unless it reproduces the output of `model`.
    """

    def __init__(self, model: onnx.ModelProto) -> None:
        super().__init__()
        self._model = model
        stages: list[list[onnx.NodeProto]] = [[]]
        for node in model.graph.node:
            if node.op_type == "BatchNormalization":
                stages.append([node])
            elif node.op_type == "Conv":
                stages[-1].append(node)
        dense = [index for index, nodes in enumerate(stages) if len(nodes) == 5]
        if len(dense) < _LAYERS:
            raise ValueError("it lacks the dense layers of CAM++")
        stages = stages[dense[-_LAYERS] :]
        self._input = stages[0][0].input[0]
        names = {name for nodes in stages for node in nodes for name in node.input[1:]}
        # Running the export resolves its weights, however it stores them.
        wanted = [model.graph.output[-1].name, self._input, *names]
        noise = np.random.default_rng(0).normal(size=(1, 2 * FRAMES, 80)).astype(np.float32)
        session = onnx_session(self._until(wanted))
        found = session.run(None, {session.get_inputs()[0].name: noise})
        values = dict(zip(wanted, map(torch.tensor, found), strict=True))
        self.stages: Any = nn.ModuleList(_Stage(nodes, values) for nodes in stages)
        self.eval()
        expected = values[wanted[0]]
        if not (self(values[self._input].mT) - expected).norm() <= _TOLERANCE * expected.norm():
            raise ValueError("its output differs from that of CAM++ with the same weights")

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for stage in self.stages[:_LAYERS]:
            bottleneck, squeeze, excite, local = stage.convolutions
            hidden = bottleneck(stage(x).relu_()).relu_()
            # The context is the sum of the means of the utterance and of the segment.
            gate = excite(squeeze(2 * hidden.mean(1, keepdim=True)).relu_()).sigmoid()
            x = torch.cat([x, local(hidden) * gate], 2)
        pooling, *final = self.stages[_LAYERS:]
        transit, projection = pooling.convolutions
        x = transit(pooling(x).relu_()).relu_().float()
        with torch.autocast("cpu", enabled=False):
            x = projection(torch.cat([x.mean(1), (x.var(1) + 1e-10).sqrt()], 1))
        embeddings: torch.Tensor = final[0](x) if final else x
        return embeddings

    def frozen_layers(self) -> bytes:
        """Return an ONNX network from filterbanks to this block's input, with frames last."""
        return self._until([self._input])

    def export(self) -> bytes:
        """Return the whole ONNX network with this block's present weights."""
        model = onnx.ModelProto()
        model.CopyFrom(self._model)
        weights = {each.name: each for each in model.graph.initializer}
        for layer in self.modules():
            if isinstance(layer, _Convolution):
                array = layer.filters().numpy()
                weights[layer.name].CopyFrom(numpy_helper.from_array(array, layer.name))
        return bytes(model.SerializeToString())

    def _until(self, outputs: Sequence[str]) -> bytes:
        model = onnx.ModelProto()
        model.CopyFrom(self._model)
        graph = model.graph
        last = max(n for n, node in enumerate(graph.node) if {*node.output} & {*outputs})
        del graph.node[last + 1 :], graph.output[:]
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
        used = {name for node in graph.node for name in node.input} | {*outputs}
        for index in reversed(range(len(graph.initializer))):
            if graph.initializer[index].name not in used:
                del graph.initializer[index]
        return bytes(model.SerializeToString())
