"""Many videos in one request: archives, manifests and caption files."""

from vidsg_gateway.batches.storing import add_batch

__all__ = ["add_batch"]
