"""Scene graphs from video, learned from captions."""

from vidsg.async_client import AsyncClient
from vidsg.client import Client
from vidsg.graph import SceneGraph
from vidsg_core.errors import (
    Cancelled,
    Conflict,
    DiskFull,
    Forbidden,
    InvalidInput,
    NotFound,
    Stale,
    TooLarge,
    TooManyJobs,
    Unauthorized,
    Unavailable,
    UnreadableMedia,
    VidsgError,
)
from vidsg_core.schemas.api.corrections import BoxCorrection, EventCorrection, SpanCorrection, TripletCorrection
from vidsg_core.schemas.api.jobs import FailedVideo, Job
from vidsg_core.schemas.api.videos import Video
from vidsg_core.schemas.captions import Caption
from vidsg_core.schemas.given import GivenBoxes
from vidsg_core.schemas.vocabulary import Vocabulary

__all__ = [
    "AsyncClient",
    "BoxCorrection",
    "Cancelled",
    "Caption",
    "Client",
    "Conflict",
    "DiskFull",
    "EventCorrection",
    "FailedVideo",
    "Forbidden",
    "GivenBoxes",
    "InvalidInput",
    "Job",
    "NotFound",
    "SceneGraph",
    "SpanCorrection",
    "Stale",
    "TooLarge",
    "TooManyJobs",
    "TripletCorrection",
    "Unauthorized",
    "Unavailable",
    "UnreadableMedia",
    "Video",
    "VidsgError",
    "Vocabulary",
]
