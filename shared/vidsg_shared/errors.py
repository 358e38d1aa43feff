"""Failures that a user can act on. Each becomes an RFC 9457 problem document."""


class VidsgError(Exception):
    """The message names the file or value and the cause, and is shown to the user as it is."""

    status = 500
    title = "Internal error"


class InvalidInput(VidsgError):
    status = 422
    title = "Invalid input"


class UnreadableMedia(InvalidInput):
    title = "Unreadable media"


class NotFound(VidsgError):
    status = 404
    title = "Not found"


class Conflict(VidsgError):
    status = 409
    title = "Conflict"


class TooLarge(VidsgError):
    status = 413
    title = "Too large"


class Unavailable(VidsgError):
    """Something that the work depends on, such as a model server or the model hub, cannot be used."""

    status = 503
    title = "Unavailable"
