"""The choices in which runtimes fairly differ. `runtimes/roundings.py` has those of each."""

from onert_py.base.records import record


@record(eq=True, kw_only=True)
class Roundings:
    """Each tuple names operators. With none named, the integers are those of docs/exactness.md."""

    float32_factors: tuple[str, ...] = ()
    """They work out their real factor in float32, not in double, before it becomes a multiplier."""
    float32_products: tuple[str, ...] = ()
    """They round the input's scale times the weights' to float32. A dense layer with several does not."""
    int8_in_float: tuple[str, ...] = ()
    """They compute int8 in float32, one value after another, and have no fixed-point kernel."""
    quantizes_hybrid_input: bool = True
    """A .tflite layer with float activations and integer weights first rounds its input to 8 bits."""


DEFAULT_ROUNDINGS = Roundings()
