"""Files that people take for a model that we can run, and what to do about each."""

import re
from collections.abc import Collection

from onert_py.errors import ModelError, UnsupportedError
from onert_py.graph import Model

_KERAS = "a Keras model. Convert it with tf.lite.TFLiteConverter."
_PYTORCH = "a PyTorch file. Convert the model with TICO (to Circle) or ai-edge-torch (to TFLite)."
_SAVED_MODEL = "a TensorFlow SavedModel. Convert it with tf.lite.TFLiteConverter."

_FROM_EDGE_IMPULSE = (
    "In the Studio, download the TensorFlow Lite model from the project's Dashboard; or build the library "
    "again with TensorFlow Lite in place of the EON Compiler, and pass the model in its tflite-model folder."
)
_EON = (
    "from Edge Impulse's EON Compiler, which turns a model into C++ and keeps no model file. "
    f"{_FROM_EDGE_IMPULSE}"
)

_BY_FIRST_BYTES = {
    rb"version https://git-lfs": "a Git LFS pointer, not the model itself. Run `git lfs pull`.",
    rb"(?i)\s*<(!doctype html|html)": "a web page, not the model itself. Download the raw file.",
    rb"\x89HDF": f"an HDF5 file, probably {_KERAS}",
    rb"\x80[\x02-\x05]": f"a Python pickle, probably {_PYTORCH}",
    rb"....ET\d\d": "an ExecuTorch program, compiled from PyTorch. Convert the PyTorch model with TICO.",
    rb'.{4}\0{4}\{"': f"a safetensors file of weights, probably {_PYTORCH}",
    # Both are protocol buffers that start with a version: SavedModel's is 1, ONNX's is 3 or more.
    rb"\x08\x01\x12": _SAVED_MODEL,
    rb"\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a]": (
        "an ONNX model. Convert it with onnx2tf (to TFLite) or one-import-onnx (to Circle)."
    ),
    rb"GGUF": "a GGUF file, for llama.cpp. onert-py runs Circle and TFLite models.",
    rb"\x93NUMPY": "a NumPy array, not a model.",
    rb"\x89PNG|\xff\xd8\xff": "a picture, not a model.",
    rb"\x1f\x8b\x08": "compressed with gzip. Unpack it first.",
    rb"\xff\xfe.\0|\xfe\xff\0": "UTF-16 text. If it is C source, save it as UTF-8.",
}
_BY_MEMBER = {
    "model.weights.h5": _KERAS,
    "data.pkl": _PYTORCH,
    "serialized_exported_program.json": _PYTORCH,
    "archive_format": _PYTORCH,
    "saved_model.pb": _SAVED_MODEL,
}
# An NPU's compiler replaces the network with one custom operator that holds its machine code.
_NPU_BY_OPERATOR = {
    "ethos-u": "an Arm Ethos-U NPU, by Vela",
    "edgetpu-custom-op": "a Coral Edge TPU (an NPU)",
    "NeutronGraph": "an NXP Neutron NPU",
    "NeutronOp": "an NXP Neutron NPU",
    "vsi-npu": "a VeriSilicon NPU",
    "DISPATCH_OP": "an NPU, by LiteRT's compiler",
}


def refuse_foreign_file(content: bytes, name: str) -> None:
    for pattern, what in _BY_FIRST_BYTES.items():
        if re.match(pattern, content, re.DOTALL):
            raise ModelError(f"{name} is {what}")


def refuse_foreign_source(code: bytes, name: str) -> None:
    """Recognise C source that holds no model."""
    if re.search(rb"TfLiteStatus\s+\w{1,200}_init\s*\(\s*void\s*\*\s*\(\s*\*\s*alloc_fnc", code):
        raise ModelError(f"{name} is source {_EON}")


def refuse_foreign_package(members: Collection[str], name: str) -> None:
    """Recognise a folder or a zip file by the names of the files in it."""
    for member in members:
        if what := _BY_MEMBER.get(member.rpartition("/")[2]):
            raise ModelError(f"{name} is {what}")
    sources = [member for member in members if re.search(r"(^|/)tflite-model/[^/]+\.(h|cpp|tflite)$", member)]
    models = [x for x in sources if x.endswith(".tflite")] or [
        x for x in sources if re.search(r"/(tflite-trained|tflite_learn_[\d_]+)\.h$", x)
    ]
    # Of a header and a source file of one name, the header only declares the array.
    models = [twin if (twin := x.removesuffix(".h") + ".cpp") in sources else x for x in models]
    if models:
        raise ModelError(f"{name} is an Edge Impulse library. Unpack it, and pass {', '.join(models[:10])}")
    if any("_compiled." in member for member in sources):
        raise ModelError(f"{name} is a library {_EON}")
    if any(member.rpartition("/")[2] == "trained.tflite" for member in members):
        raise ModelError(f"{name} is an export from Edge Impulse. Unpack it, and pass trained.tflite")


def refuse_npu_model(model: Model) -> None:
    """Such a model can be read and inspected, but only its chip can run it."""
    for subgraph in model.subgraphs:
        for node in subgraph.nodes:
            if node.is_custom and node.op in _NPU_BY_OPERATOR:
                raise UnsupportedError(
                    f"the model was compiled for {_NPU_BY_OPERATOR[node.op]}: {subgraph.locate(node)} "
                    "holds that chip's machine code. Use the model from before it was compiled."
                )
