"""512 bits as one value in a kernel. Numba spends longer preparing a short loop over words than in it."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

WORDS = 8
_VECTOR = ir.VectorType(ir.IntType(64), WORDS)
_TABLE = types.uint64[:, ::1]


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def no_rows(sets: int, words: int) -> np.ndarray:
    """Empty sets, placed so that no load straddles two cache lines."""
    memory = np.zeros(sets * words + WORDS, dtype=np.uint64)
    skip = -memory.ctypes.data % 64 // 8
    return memory[skip : skip + sets * words].reshape(sets, words)


def _pointer(context: Any, builder: Any, table: Any, row: Any, word: Any) -> Any:
    array = context.make_array(_TABLE)(context, builder, table)
    place = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), word)
    return builder.bitcast(builder.gep(array.data, [place]), _VECTOR.as_pointer())


def _load(_: Any, table: Any, row: Any, word: Any) -> Any:
    """table[row, word : word + WORDS]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, *arguments), align=8)

    return _LANES(_TABLE, types.int64, types.int64), generate


def _store(_: Any, table: Any, row: Any, word: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _pointer(context, builder, *arguments[:3]), align=8)

    return types.none(_TABLE, types.int64, types.int64, _LANES), generate


def _define(operation: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, first: Any, second: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda _, builder, __, pair: getattr(builder, instruction)(*pair)

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None)


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
_define(operator.xor, "xor")
_define(operator.and_, "and_")
