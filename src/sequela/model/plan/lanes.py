"""A stretch of an array as one value in a kernel, which the processor keeps in its vector registers.

Numba vectorises only whole loops, and spends longer preparing a short one than in it.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

WORDS, FLOATS = 8, 32
"""The length of a stretch of uint64, and of float64. Nothing checks that it ends within its array."""


class _Lanes(types.Type):
    def __init__(self, vector: ir.VectorType) -> None:
        super().__init__(str(vector))
        self.vector = vector


_WORDS, _FLOATS = _Lanes(ir.VectorType(ir.IntType(64), WORDS)), _Lanes(ir.VectorType(ir.DoubleType(), FLOATS))
_IN_TABLE = {types.uint64[:, ::1]: _WORDS, types.float64[:, ::1]: _FLOATS}
register_model(_Lanes)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, lanes.vector))


def no_rows(sets: int, words: int) -> np.ndarray:
    """Empty sets, placed so that no load straddles two cache lines."""
    memory = np.zeros(sets * words + WORDS, dtype=np.uint64)
    skip = -memory.ctypes.data % 64 // 8
    return memory[skip : skip + sets * words].reshape(sets, words)


def _pointer(context: Any, builder: Any, kind: Any, table: Any, row: Any, first: Any) -> Any:
    array = context.make_array(kind)(context, builder, table)
    place = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), first)
    return builder.bitcast(builder.gep(array.data, [place]), _IN_TABLE[kind].vector.as_pointer())


def _load(_: Any, table: Any, row: Any, first: Any) -> Any:
    """The stretch that starts at table[row, first]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, table, *arguments), align=8)

    return _IN_TABLE[table](table, types.int64, types.int64), generate


def _store(_: Any, table: Any, row: Any, first: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _pointer(context, builder, table, *arguments[:3]), align=8)

    return types.none(table, types.int64, types.int64, _IN_TABLE[table]), generate


def _repeated(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), FLOATS), None)
        one = builder.insert_element(ir.Constant(_FLOATS.vector, None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(one, one, zeros)

    return _FLOATS(types.float64), generate


def _define(operation: Any, lanes: _Lanes, instruction: str, **options: Any) -> None:
    def typed(_: Any, first: Any, second: Any) -> Any:
        return lanes(lanes, lanes), lambda _, builder, __, pair: getattr(builder, instruction)(
            *pair, **options
        )

    apply: Any = intrinsic(typed)
    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == lanes else None)


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
repeated: Any = intrinsic(_repeated)
_define(operator.xor, _WORDS, "xor")
_define(operator.and_, _WORDS, "and_")
_define(operator.add, _FLOATS, "fadd", flags=["contract"])
_define(operator.mul, _FLOATS, "fmul", flags=["contract"])
