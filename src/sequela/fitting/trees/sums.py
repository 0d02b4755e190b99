"""The four sums that describe any set of rows, and the one processor instruction that adds them."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sequela.core.arrays import Floats

PULL, WEIGHT, SIZE, SQUARE = range(4)
"""The negative gradient g, the second derivative h, the count of rows, and g²/h, which bounds any gain."""


def zero_sums(count: int) -> Floats:
    """count × 4 zeros, placed so that no row straddles two cache lines."""
    memory = np.zeros(4 * count + 4)
    skip = -memory.ctypes.data % 32 // 8
    return memory[skip : skip + 4 * count].reshape(count, 4)


def _add_sums(_: Any, target: Any, to_row: Any, source: Any, from_row: Any) -> Any:
    """target[to_row] += source[from_row]. Numba would add the four numbers one by one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointers = []
        for k in (0, 2):
            array = context.make_array(signature.args[k])(context, builder, arguments[k])
            rows = builder.bitcast(array.data, ir.VectorType(ir.DoubleType(), 4).as_pointer())
            pointers.append(builder.gep(rows, [arguments[k + 1]]))
        total = builder.fadd(*(builder.load(pointer, align=8) for pointer in pointers))
        builder.store(total, pointers[0], align=8)

    table = types.float64[:, ::1]
    return types.none(table, types.int64, table, types.int64), generate


add_sums: Any = intrinsic(_add_sums)
