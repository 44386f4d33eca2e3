"""Gives a layer's matrix products to the vector units, or to the matrix unit where that is faster."""

from itertools import chain

from onert_py.base.arrays import INT8, Shape
from onert_py.base.processor import is_refused_amx
from onert_py.cores.host.gemm import Product, gemm
from onert_py.cores.host.layer import VectorLayer
from onert_py.cores.host.staging import Staged
from onert_py.kernels.form import Lowered

# What the matrix unit takes, in the time of a vector's dot product. Measured on Sapphire Rapids.
_PER_CALL, _PER_GATHERED_VECTOR, _PER_STORED_VECTOR, _PER_MULTIPLICATION = 1800, 6, 5, 32
_MATRIX_ROWS = 16


def suits_amx(layer: VectorLayer, rows: int, weights: Shape) -> bool:
    if layer.isa.name != "amx" or layer.format.weight_type != INT8:
        return False
    (columns, segments, length), line = weights, layer.isa.vector_bytes
    vectors = -(-columns // layer.isa.lanes)
    per_row = _PER_GATHERED_VECTOR * segments * -(-length // line) + _PER_STORED_VECTOR * vectors
    multiplications = -(-rows // _MATRIX_ROWS) * vectors * -(-segments * length // line)
    dot_products = rows * vectors * segments * -(-length // 4)
    pays = _PER_CALL + rows * per_row + _PER_MULTIPLICATION * multiplications < dot_products
    return pays and not is_refused_amx()


def multiply(layer: VectorLayer, staged: Staged, products: list[Product]) -> Lowered:
    """The staging, and then each product."""
    parts = [_multiply(layer, staged, product) for product in products]
    calls = chain(staged.calls, *(part.calls for part in parts))
    return Lowered(tuple(calls), max(part.scratch_bytes for part in parts))


def _multiply(layer: VectorLayer, staged: Staged, product: Product) -> Lowered:
    if not product.takes_amx:
        return gemm(layer, staged, product)
    from onert_py.cores.host.amx_gemm import amx_gemm

    return amx_gemm(layer, staged, product)
