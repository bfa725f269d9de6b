"""A SIMD value for numba kernels: ``LANES`` floats side by side, which stay in registers.

numba vectorises only an innermost loop over memory, which sends every running value of a recurrence
through a load and a store. LLVM lowers these operations to whatever the processor has.
"""

from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.extending import intrinsic, models, register_model

# What numba compiles for, and files its cached kernels under.
_CHOSEN = config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = binding.get_host_cpu_features().flatten() if _CHOSEN is None else _CHOSEN

LANES = 32 if "+avx512f" in _FEATURES else 16
"""At least two registers of float32, so that one can work while the other waits for a result."""

_NO_NAN = ("nnan", "nsz")  # Makes a minimum one instruction on every processor.
_FUSE = ("contract", "nsz")  # Lets a product and a sum be one instruction, and adding zero none.
_intrinsic: Any = intrinsic  # numba's stubs take the typing context for an argument that callers pass.


class _Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _row_pointer(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(_Lanes(array_type.dtype))
    return builder.bitcast(builder.gep(data, [builder.mul(row, row.type(LANES))]), vector.as_pointer())


@_intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """``array[row]`` of a C-ordered array of ``LANES`` columns."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_row_pointer(context, builder, array, *args), align=4)

    return _Lanes(array.dtype)(array, types.intp), build


@_intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """``array[row] = value``."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _row_pointer(context, builder, array, *args[:2]), align=4)

    return types.none(array, types.intp, _Lanes(array.dtype)), build


@_intrinsic
def spread(_: Any, number: Any, like: Any) -> Any:
    """One number in every lane, in the precision of the array or lanes ``like``."""
    lanes = _Lanes(like.dtype)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        empty, index = context.get_value_type(lanes)(ir.Undefined), ir.IntType(32)
        first = builder.insert_element(empty, args[0], index(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(index, LANES)(None))

    return lanes(like.dtype, like), build


@_intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """``np.where(a < b, then, otherwise)``, for values that are not NaN."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *args[:2], flags=_NO_NAN), *args[2:], flags=_NO_NAN)

    return a(a, a, a, a), build


@_intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    """``a + b``."""
    return a(a, a), lambda context, builder, _, args: builder.fadd(*args, flags=_FUSE)


@_intrinsic
def add_squared_difference(_: Any, total: Any, a: Any, b: Any) -> Any:
    """``total + (a - b) ** 2``."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        difference = builder.fsub(*args[1:])
        square = builder.fmul(difference, difference, flags=_FUSE)
        return builder.fadd(args[0], square, flags=_FUSE)

    return a(a, a, a), build
