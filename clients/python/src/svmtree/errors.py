"""What the package raises and warns of."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import grpc
import pandas as pd

from ._protos import Message, message_class


class Error(Exception):
    """A failed call.

    Attributes:
        row: The position of the row at fault, from 0, for iloc.
        index: That row's entry in the frame's index, for loc.
        column: The name of the column at fault.
        option: The argument, or the server's limit, to change.
    """

    row: int | None = None
    index: Hashable = None
    column: str | None = None
    option: str | None = None
    # The server's message in pieces: each has its text and the row, from 1, that the text names.
    _parts: tuple[tuple[str, int], ...] = ()
    _held_out = False


class InputError(Error, ValueError):
    """The rows or the arguments are at fault."""


class NotFoundError(Error, LookupError):
    """There is no such model, version or alias."""


class ConflictError(Error):
    """The call does not suit the model as it stands, or a gate or an alias refused the new version."""


class LimitError(Error):
    """The call is over one of the server's limits."""


class DeniedError(Error, PermissionError):
    """The token is missing or wrong, or may not make this call."""


class UnavailableError(Error, ConnectionError):
    """The server cannot be reached, or is overloaded."""


class DeadlineError(Error, TimeoutError):
    """A request took longer than the timeout."""


class TrainingWarning(UserWarning):
    """Something that training noticed, such as a column that gives the label away."""


_KINDS: dict[int, type[Error]] = {
    code.value[0]: kind
    for code, kind in {
        grpc.StatusCode.INVALID_ARGUMENT: InputError,
        grpc.StatusCode.NOT_FOUND: NotFoundError,
        grpc.StatusCode.FAILED_PRECONDITION: ConflictError,
        grpc.StatusCode.RESOURCE_EXHAUSTED: LimitError,
        grpc.StatusCode.UNAUTHENTICATED: DeniedError,
        grpc.StatusCode.PERMISSION_DENIED: DeniedError,
        grpc.StatusCode.UNAVAILABLE: UnavailableError,
        grpc.StatusCode.DEADLINE_EXCEEDED: DeadlineError,
    }.items()
}


def input_error(message: str, *, column: str | None = None, option: str | None = None) -> InputError:
    error = InputError(message)
    error.column, error.option = column, option
    return error


def server_error(code: int, message: str, problem: Message) -> Error:
    error = _KINDS.get(code, Error)(message)
    error.column, error.option = problem.column or None, problem.option or None
    error._parts, error._held_out = tuple((part.text, part.row) for part in problem.parts), problem.held_out
    return error


def call_error(call: grpc.RpcError) -> Error:
    problem = message_class("svmtree.v1.Problem")()
    status = dict(call.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
    for detail in message_class("google.rpc.Status").FromString(status).details:
        if detail.type_url.endswith("/svmtree.v1.Problem"):
            problem.ParseFromString(detail.value)
    return server_error(call.code().value[0], call.details(), problem)


@contextmanager
def locating(index: pd.Index, start: int = 0, *, of: str = "", held_out: bool = False) -> Iterator[None]:
    """Makes errors name rows as a frame does. The server's first row is the frame's row at start.

    held_out picks a job's errors about its gate's rows, and not the others.
    """

    def describe(row: int) -> str:
        entry = index[row : row + 1].tolist()[0]
        place = f"row {row} of {of}" if of else f"row {row}"
        return place if isinstance(entry, int) and entry == row else f"{place} (index {entry!r})"

    try:
        yield
    except Error as error:
        rows = [start + row - 1 for _, row in error._parts if row]
        if rows and error.row is None and error._held_out == held_out and max(rows) < len(index):
            error.row, error.index = rows[0], index[rows[0]]
            error.args = ("".join(describe(start + row - 1) if row else text for text, row in error._parts),)
        raise
