"""The largest input that is accepted. Each limit is checked before the memory is spent."""

from sequela.core.errors import InputError

MOST_BYTES = 1_000_000_000
MOST_ROWS = 2_000_000
MOST_COLUMNS = 50_000
MOST_CELLS = 100_000_000
MOST_LEVELS = 1_000


def check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"The data takes {size / 1e6:,.0f} MB, and the limit is {MOST_BYTES / 1e6:,.0f} MB. "
            "Save only the rows and columns that the study needs."
        )


def check_shape(rows: int = 0, columns: int = 0) -> None:
    for count, limit, what in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"The data has at least {count:,} {what}, and the limit is {limit:,}. "
                "Save only the rows and columns that the study needs."
            )
