"""Giving a rewrite's output its name on S3, where nothing can be renamed.

The output is written and verified on disk. Each file is then uploaded in parts, which the server
checks and nobody can see. Only when all are there is each upload completed.
"""

import base64
import hashlib
import math
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from ..data.intake.table_logs import find_table
from ..data.s3_mirror import names_in_bucket
from ..errors import UserError
from ..layouts.uploads import AT_ONCE
from ..progress import Progress
from ..storage.files import files_in
from ..storage.permissions import Permissions
from ..storage.s3 import client_for, explained, open_url, split_url
from ..storage.workspace import Workspace

LEAST_PART_BYTES, MOST_PARTS = 16 << 20, 10_000


@dataclass
class _Upload:
    path: Path
    names: dict[str, str]  # the bucket, the key and the upload's id
    parts: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class BucketOutput:
    url: str
    one_file: bool
    force: bool
    workspace: Workspace
    progress: Progress

    def __post_init__(self) -> None:
        self._bucket, self._key = split_url(self.url)
        self._mark = uuid.uuid4().hex  # on each object, so that we never delete another job's
        if not self._key:
            raise UserError(f"{self.url} is a whole bucket. Name a file or a folder in it.")

    @property
    def location(self) -> str:
        return f"s3://{self._bucket}/{self._key}"

    @cached_property
    def _client(self) -> Any:
        return client_for(self.url)

    @contextmanager
    def staged(self, permissions: Permissions) -> Iterator[tuple[Path, Path]]:
        """A path to write, which is then uploaded; and a scratch folder. Both are private."""
        self._require_free()
        with self.workspace.exclusive(), self.workspace.temporary() as stage:
            (stage / "scratch").mkdir()
            yield stage / "output", stage / "scratch"
            self._publish(stage / "output")

    def _require_free(self) -> None:
        own = PurePosixPath(self._bucket, self._key)
        with explained(self.url):
            listing = partial(self._client.list_objects_v2, Bucket=self._bucket, MaxKeys=2)
            below, alike = (
                [found["Key"] for found in listing(Prefix=prefix).get("Contents", [])]
                for prefix in (f"{self._key}/", self._key)
            )
        if table := find_table(own.parents[:-1], partial(names_in_bucket, open_url(self.url)[0])):
            raise UserError(
                f"{self.url} would change {table}, whose files are for its own tools to add and "
                "delete. Choose another name."
            )
        if set(below) - {f"{self._key}/"}:
            raise UserError(
                f"{self.url} is a folder that holds files, and stays: S3 can't replace one in one "
                "step. Choose another name."
            )
        if self._key in alike and not (self.one_file and self.force):
            remedy = "Add --force to replace it, or choose" if self.one_file else "Choose"
            raise UserError(f"{self.url} exists. {remedy} another name.")

    def _publish(self, output: Path) -> None:
        # A table's log comes last, and in it the file that makes it a table.
        paths = sorted(
            files_in(output), key=lambda p: (p.suffix != ".parquet", p.suffix != ".avro", p)
        )
        uploads: list[_Upload] = []
        with explained(self.url):
            try:
                for done, path in enumerate(paths):
                    self.progress("Uploading", done / len(paths))
                    uploads.append(self._begun(path, path.relative_to(output)))
                    self._send(uploads[-1])
                self._require_free()
                condition = {} if self.one_file and self.force else {"IfNoneMatch": "*"}
                for upload in uploads:
                    self._client.complete_multipart_upload(
                        **upload.names, MultipartUpload={"Parts": upload.parts}, **condition
                    )
            except BaseException:
                self._take_back(uploads)
                raise

    def _begun(self, path: Path, name: Path) -> _Upload:
        names = {"Bucket": self._bucket, "Key": "/".join([self._key, *name.parts])}
        begun = self._client.create_multipart_upload(**names, Metadata={"rewrite": self._mark})
        return _Upload(path, names | {"UploadId": begun["UploadId"]})

    def _send(self, upload: _Upload) -> None:
        size = upload.path.stat().st_size
        step = max(LEAST_PART_BYTES, math.ceil(size / MOST_PARTS))

        def part(number: int) -> dict[str, Any]:
            with upload.path.open("rb") as file:
                file.seek((number - 1) * step)
                body = file.read(step)
            checksum = base64.b64encode(hashlib.md5(body, usedforsecurity=False).digest()).decode()
            sent = self._client.upload_part(
                **upload.names, PartNumber=number, Body=body, ContentMD5=checksum
            )
            return {"PartNumber": number, "ETag": sent["ETag"]}

        with ThreadPoolExecutor(AT_ONCE) as pool:
            upload.parts = list(pool.map(part, range(1, math.ceil(size / step) + 1)))

    def _take_back(self, uploads: list[_Upload]) -> None:
        """As far as the server still answers. It may have completed an upload without our hearing."""
        with suppress(BotoCoreError):
            for upload in reversed(uploads):
                with suppress(ClientError):
                    self._client.abort_multipart_upload(**upload.names)
                if not self.one_file:  # which is whole or absent, and may have replaced another
                    self._delete_if_ours(upload.names["Key"])

    def _delete_if_ours(self, key: str) -> None:
        with suppress(ClientError):
            found = self._client.head_object(Bucket=self._bucket, Key=key)
            if self._mark in found["Metadata"].values():
                self._client.delete_object(Bucket=self._bucket, Key=key)
