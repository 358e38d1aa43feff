"""The pretrained networks, each loaded lazily and once per process."""
