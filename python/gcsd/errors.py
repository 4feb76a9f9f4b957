"""An exception for each status code. Unless one says otherwise, the write has not happened."""


class Error(Exception):
    """Any failure of a call. `code` is gRPC's number for it."""

    code = 13


class Cancelled(Error):
    """The client was closed. A write may or may not have happened."""

    code = 1


class Unknown(Error):
    """A write may or may not have happened."""

    code = 2


class InvalidArgument(Error):
    """The request is wrong, whatever the state."""

    code = 3


class DeadlineExceeded(Error):
    """No answer came in time. A write may or may not have happened."""

    code = 4


class NotFound(Error):
    """The id, name or key is unknown."""

    code = 5


class AlreadyExists(Error):
    """The id, name or key is taken."""

    code = 6


class PermissionDenied(Error):
    """The token's rights do not allow it."""

    code = 7


class ResourceExhausted(Error):
    """A limit or a quota was reached."""

    code = 8


class FailedPrecondition(Error):
    """The state forbids it: an illegal move, a dead node, an old token or fence."""

    code = 9


class Aborted(Error):
    """A condition did not hold. Read again and retry."""

    code = 10


class OutOfRange(Error):
    """The history does not reach the instant."""

    code = 11


class Unimplemented(Error):
    """The server is older than the call."""

    code = 12


class Unavailable(Error):
    """No server can be reached."""

    code = 14


class Unauthenticated(Error):
    """The servers refuse the token."""

    code = 16


_BY_CODE = {kind.code: kind for kind in Error.__subclasses__()}


def from_code(code: int, message: str) -> Error:
    error = _BY_CODE.get(code, Error)(message)
    error.code = code
    return error
