"""Writing an ONNX graph one operation at a time. A tensor is known by its name."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from cribbage_env.kernel.state import Array

_OPSETS = [helper.make_opsetid("", 18)]
Operand = str | Array | float | list[int]  # A tensor's name, or a constant.


class Graph:
    def __init__(self, name: str) -> None:
        self._name = name
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def input(self, name: str, kind: int, shape: list[int | str] | None = None) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def _tensor(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        value = np.asarray(operand, np.float32 if isinstance(operand, float) else None)
        name = f"{self._name}/constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name

    def op_outputs(self, count: int, kind: str, *operands: Operand, **attributes: Any) -> list[str]:
        inputs = [self._tensor(operand) for operand in operands]
        outputs = [f"{self._name}/{kind}_{len(self._nodes)}_{n}" for n in range(count)]
        self._nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        return self.op_outputs(1, kind, *operands, **attributes)[0]

    def floats(self, tensor: Operand) -> str:
        return self.op("Cast", tensor, to=TensorProto.FLOAT)

    def integers(self, tensor: Operand) -> str:
        return self.op("Cast", tensor, to=TensorProto.INT64)

    def times(self, tensor: str, matrix: Array) -> str:
        return self.op("MatMul", tensor, matrix.astype(np.float32))

    def columns(self, tensor: str, part: slice) -> str:
        return self.op("Slice", tensor, [part.start], [part.stop], [1])

    def one_hot(self, column: Operand, choices: int) -> str:
        """A row for each number of a column. It is all zeros if the number is out of range."""
        return self.floats(self.op("Equal", self.integers(column), np.arange(choices)))

    def finished(
        self, tensor: str, name: str, shape: list[int | str] | None = None
    ) -> onnx.GraphProto:
        """The graph, with this tensor of floats as its output."""
        nodes = [*self._nodes, helper.make_node("Identity", [tensor], [name])]
        output = helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
        return helper.make_graph(nodes, self._name, self._inputs, [output], self._constants)


def model_bytes(graph: onnx.GraphProto, metadata: dict[str, str]) -> bytes:
    model = helper.make_model_gen_version(graph, opset_imports=_OPSETS, producer_name="cribbage-rl")
    helper.set_model_props(model, metadata)
    onnx.checker.check_model(model, full_check=True)
    return model.SerializeToString()
