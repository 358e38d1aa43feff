from vidsg_shared.schemas.base import Options


class ParsingOptions(Options):
    """How captions become sentences and triplets."""

    segment: bool = True
