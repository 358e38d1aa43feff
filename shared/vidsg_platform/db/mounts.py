"""Whether a file lies on this machine."""

from pathlib import Path

import psutil

# Beginnings of file systems' names. A virtual machine's shared folders and FUSE mounts count too.
_NETWORK_TYPES = (
    *("nfs", "cifs", "smb", "afp", "afs", "webdav", "davfs"),
    *("lustre", "gpfs", "ceph", "gluster", "beegfs", "wekafs", "panfs", "gfs", "ocfs"),
    *("9p", "drvfs", "virtiofs", "vboxsf", "prl_fs", "fakeowner", "fuse.", "macfuse"),
)


def is_on_network(path: Path) -> bool:
    path = path.resolve()
    types = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    return next((types[folder] for folder in (path, *path.parents) if folder in types), "").startswith(_NETWORK_TYPES)
