"""Failures that a user can act on. Each becomes an RFC 9457 problem document."""

from vidsg_core.schemas.api.common import Problem


class VidsgError(Exception):
    """The message names the file or value and the cause, and is shown to the user as it is."""

    status = 500
    title = "Internal error"

    def to_problem(self) -> Problem:
        slug = self.title.lower().replace(" ", "-")
        return Problem(type=f"urn:vidsg:problem:{slug}", title=self.title, status=self.status, detail=str(self))

    @classmethod
    def from_problem(cls, problem: Problem) -> "VidsgError":
        """The error of the class that made this problem."""
        classes = [cls]
        for known in classes:
            classes.extend(known.__subclasses__())
        return next((known for known in classes if known.title == problem.title), cls)(problem.detail)


class InvalidInput(VidsgError):
    status = 422
    title = "Invalid input"


class UnreadableMedia(InvalidInput):
    title = "Unreadable media"


class Unauthorized(VidsgError):
    status = 401
    title = "Unauthorized"


class Forbidden(VidsgError):
    status = 403
    title = "Forbidden"


class NotFound(VidsgError):
    status = 404
    title = "Not found"


class Conflict(VidsgError):
    status = 409
    title = "Conflict"


class Cancelled(Conflict):
    title = "Cancelled"


class Stale(Conflict):
    """What the request would change has changed since the caller read it."""

    status = 412
    title = "Stale"


class TooLarge(VidsgError):
    status = 413
    title = "Too large"


class TooManyJobs(VidsgError):
    status = 429
    title = "Too many jobs"


class Unavailable(VidsgError):
    """Something that the work depends on, such as a model server or the model hub, cannot be used."""

    status = 503
    title = "Unavailable"


class DiskFull(VidsgError):
    status = 507
    title = "Disk full"
