"""The progress bar."""

import sys
from collections.abc import Iterator
from typing import NoReturn

from tqdm import tqdm

from ._protos import Message
from ._rows import Rows

_DELAY_SECONDS = 1


def new_bar(wanted: bool | None, description: str, total: int | None, unit: str) -> "tqdm[NoReturn]":
    """Returns a bar that appears if the work takes a second. Unless told, it needs a terminal or a notebook."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(
        desc=description, total=total, unit=unit, disable=not wanted, delay=_DELAY_SECONDS, leave=False, miniters=0
    )


def shown_batches(wanted: bool | None, description: str, rows: Rows) -> Iterator[tuple[range, Message]]:
    with new_bar(wanted, description, len(rows), " rows") as bar:
        for batch, packed in rows.batches():
            yield batch, packed
            bar.update(len(batch))
