"""Who may call, and how much they may send. Both are decided before the body is read."""

from vidsg_gateway.access.admission import Access, admit, is_loopback
from vidsg_gateway.access.middleware import AccessMiddleware

__all__ = ["Access", "AccessMiddleware", "admit", "is_loopback"]
