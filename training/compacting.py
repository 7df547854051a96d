"""Making a graph's file smaller, while it still works in floats."""

import onnx
from onnx import helper, numpy_helper

_FEW_WEIGHTS = 4000  # Smaller layers are stored exactly.


def compacted(graph: bytes) -> bytes:
    """Each filter becomes bytes and a scale, which ONNX Runtime multiplies once, as it loads."""
    model = onnx.load_from_string(graph)
    for weights in list(model.graph.initializer):
        name, values = weights.name, numpy_helper.to_array(weights)
        if values.size < _FEW_WEIGHTS:
            continue
        scales = abs(values).max(tuple(range(1, values.ndim)), keepdims=True) / 127 + 1e-30
        steps = (values / scales).round().astype("int8")
        weights.CopyFrom(numpy_helper.from_array(steps, f"{name}.bytes"))
        model.graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
        for node in (
            helper.make_node("Mul", [f"{name}.floats", f"{name}.scales"], [name]),
            helper.make_node("Cast", [weights.name], [f"{name}.floats"], to=onnx.TensorProto.FLOAT),
        ):
            model.graph.node.insert(0, node)
    return model.SerializeToString()
