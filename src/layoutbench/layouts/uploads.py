"""Our own folder in a user's bucket, and copies of stored tables in it."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.fs

from ..data.dataset import Dataset
from ..naming import short_hash
from ..storage import s3
from ..storage.location import Location
from .layout import Stored

AT_ONCE = 8


def own_folder(dataset: Dataset, storage: str, purpose: str = "") -> str:
    """All that we write goes below it. It is noted first, so that `clean` always finds it."""
    return dataset.remember(
        f"storage-{short_hash(storage)}{purpose}",
        lambda: f"{storage.rstrip('/')}/layoutbench-{uuid.uuid4().hex}",
    )


def upload(stored: Stored, folder: Location) -> None:
    """Only the files that aren't there yet."""
    filesystem, root = folder.resolve()

    def copy(key: str, path: Path) -> None:
        if filesystem.get_file_info(f"{root}/{key}").size != path.stat().st_size:
            pyarrow.fs.copy_files(str(path), f"{root}/{key}", destination_filesystem=filesystem)

    with s3.explained(folder.url), ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(copy, objects := stored.objects, objects.values()))
