"""Object storage. AWS's own libraries find the credentials."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from ..errors import UserError

OWN_FOLDER = r"layoutbench-[0-9a-f]{32}"
DEFAULT_REGION = "us-east-1"
CONNECT_SECONDS = 3
SILENT_SECONDS = 10  # that a request may go without a byte
LOOPBACK_KEYS = DEFAULT_REGION, "none", "none"  # so that requests are signed, as they would be


class Access(NamedTuple):
    """What an engine's S3 client needs."""

    endpoint: str | None
    region: str
    key: str
    secret: str
    token: str | None = None


def is_url(place: object) -> bool:
    return isinstance(place, str) and place.startswith("s3://")


def require_apart(data: str, out: str) -> None:
    first, second = (PurePosixPath(*split_url(url)) for url in (data, out))
    if first.is_relative_to(second) or second.is_relative_to(first):
        raise UserError(f"{out} would change {data}, which is only ever read. Choose another name.")


def split_url(url: str) -> tuple[str, str]:
    """The bucket and the prefix. A bad URL isn't repeated, as it may hold a key."""
    found = re.fullmatch(r"s3://([A-Za-z0-9][\w.-]*)(?:/([^?]*))?", url)
    if not found or {".", ".."} & set((found[2] or "").split("/")):
        raise UserError(
            "Write the S3 location as s3://BUCKET/PREFIX. Keys, the region and the endpoint go in "
            "the environment: AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION, AWS_ENDPOINT_URL."
        )
    return found[1], (found[2] or "").strip("/")


def open_url(url: str, loopback: str | None = None) -> tuple[Any, str]:
    """pyarrow's file system, and the path in it. `loopback` is the endpoint of our own server."""
    bucket, prefix = split_url(url)
    if loopback:
        filesystem = _connect(loopback, *LOOPBACK_KEYS)
    else:
        endpoint = configured_endpoint()
        filesystem = _connect(endpoint, _region(endpoint, bucket))
    return filesystem, f"{bucket}/{prefix}".rstrip("/")


def access_to(url: str) -> Access:
    """Found once for all engines, since not each knows profiles, roles and single sign-on."""
    import botocore.session

    session, bucket = botocore.session.get_session(), split_url(url)[0]
    with explained(url):
        if not (found := session.get_credentials()):
            raise UserError(
                f"Can't use {url}: there are no credentials. Set AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
            )
        keys = found.get_frozen_credentials()
    endpoint = configured_endpoint()
    region = _region(endpoint, bucket) or open_url(url)[0].region or DEFAULT_REGION
    return Access(endpoint, region, keys.access_key, keys.secret_key, keys.token)


def client_for(url: str) -> Any:
    """botocore's, for what pyarrow can't do: an upload that is finished later, and on a condition."""
    import botocore.config
    import botocore.session

    access = access_to(url)
    settings = botocore.config.Config(
        connect_timeout=CONNECT_SECONDS,
        retries={"mode": "standard"},
        request_checksum_calculation="when_required",  # not every server knows the newer kinds
    )
    return botocore.session.get_session().create_client(
        "s3", access.region, endpoint_url=access.endpoint, config=settings
    )


def configured_endpoint() -> str | None:
    return os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")


def _connect(
    endpoint: str | None, region: str | None, key: str | None = None, secret: str | None = None
) -> Any:
    import pyarrow.fs  # late: asv's plugin uses this module without it

    return pyarrow.fs.S3FileSystem(
        endpoint_override=endpoint,
        region=region,
        access_key=key,
        secret_key=secret,
        connect_timeout=CONNECT_SECONDS,
        request_timeout=SILENT_SECONDS,
        retry_strategy=pyarrow.fs.AwsStandardS3RetryStrategy(max_attempts=2),
    )


@cache
def _region(endpoint: str | None, bucket: str) -> str | None:
    """None for the one that is configured. Asked in another, S3 names the right one."""
    try:
        _connect(endpoint, None).get_file_info(bucket)
    except OSError as error:
        if found := re.search(r"bucket is located in '([a-z0-9-]+)'", str(error)):
            return found[1]
    return None


@contextmanager
def explained(url: str) -> Iterator[None]:
    """In our own words: a server's reply may repeat a key."""
    from botocore import exceptions

    try:
        yield
    except exceptions.ClientError as error:
        raise _refusal(url, error.response["Error"].get("Code")) from None
    except exceptions.ConnectionError, exceptions.HTTPClientError:
        raise _refusal(url, "NETWORK_CONNECTION") from None
    except exceptions.BotoCoreError as error:
        raise _refusal(url, type(error).__name__) from None
    except OSError as error:
        if error.filename:  # a local file's
            raise
        code = re.search(r"AWS Error ([A-Z_]+)", str(error))
        raise _refusal(url, code and code[1]) from None


def _refusal(url: str, code: str | None) -> UserError:
    match code:
        case "NETWORK_CONNECTION" | "REQUEST_TIMEOUT":
            cause = "the server doesn't answer. Check the network and AWS_ENDPOINT_URL"
        case "NO_SUCH_BUCKET" | "NoSuchBucket" | "RESOURCE_NOT_FOUND" | "404" | None:
            cause = "it doesn't exist. Check the name"
        case "PreconditionFailed" | "ConditionalRequestConflict":
            cause = "another job has just written there. Choose another name"
        case _:
            cause = f"the server refused ({code}). Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and their permissions"
    return UserError(f"Can't use {url}: {cause}.")


@cache
def require_writable(url: str) -> None:
    """By writing the note that marks the folder as ours: once in a process, for all its uploads."""
    filesystem, path = open_url(url)
    with explained(url.rpartition("/")[0]):
        # Some servers would make a bucket of a mistyped name.
        if filesystem.get_file_info(path.partition("/")[0]).type.name == "NotFound":
            raise FileNotFoundError
        with filesystem.open_output_stream(f"{path}/README") as file:
            file.write(b"Files that layoutbench times. `layoutbench clean` deletes them.\n")


def delete_own_folder(url: str) -> None:
    filesystem, path = open_url(url)
    if not re.fullmatch(OWN_FOLDER, path.rpartition("/")[2]):
        raise UserError(
            f"{url} is no folder of layoutbench's, and stays. Delete datasets/derived by hand."
        )
    require_writable.cache_clear()  # the note goes too
    with explained(url):
        # Not `delete_dir`, which would write a marker for the folder above. That isn't ours.
        if filesystem.get_file_info(f"{path}/README").is_file:
            filesystem.delete_dir_contents(path)
