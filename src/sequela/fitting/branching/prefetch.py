"""A hint to the processor, for kernels that visit rows in an order that it cannot foresee."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _prefetch(typing_context: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = context.make_array(array)(context, builder, arguments[0]).data
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_every_cache, data = word(0), word(3), word(1)
        builder.call(hint, [builder.bitcast(first, cgutils.voidptr_t), for_reading, into_every_cache, data])

    return types.void(array), emit


prefetch: Any = intrinsic(_prefetch)
"""Start to fetch an array's first element from memory. It changes no result."""
