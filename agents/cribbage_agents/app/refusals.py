"""Bad requests that have an HTTP status of their own. Any other `CribbageError` is a 400."""

from cribbage_env.errors import CribbageError


class Refusal(CribbageError):
    status = 400


class NotFound(Refusal):
    status = 404


class OutOfDate(Refusal):
    """The page has not seen the latest move, which another tab may have made."""

    status = 409


class TooLarge(Refusal):
    status = 413


class Busy(Refusal):
    status = 429
