"""Opening a Parquet file, or saying what else it is."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import UserError

MAGIC, ENCRYPTED_MAGIC = b"PAR1", b"PARE"
TAIL_BYTES = 8  # the footer's length, and the magic bytes again
SIGNATURE_BYTES = 28  # after the readable footer of a file with encrypted columns


def open_parquet(path: Path) -> pq.ParquetFile:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name one Parquet file in it.")
    try:
        with path.open("rb") as file:
            head = file.read(len(MAGIC))
            file.seek(max(0, path.stat().st_size - TAIL_BYTES))
            tail = file.read()
    except OSError as error:
        raise UserError(f"Can't open {path}: {error.strerror}. Check the path.") from error
    encrypted = UserError(f"{path} is encrypted. Write a decrypted copy, and use that.")
    if ENCRYPTED_MAGIC in (head, tail[4:]):
        raise encrypted
    if head != MAGIC:
        found = f"it starts with {head!r}, not {MAGIC!r}" if head else "it is empty"
        raise UserError(f"{path} is not a Parquet file: {found}. Check what wrote it.")
    if tail[4:] != MAGIC:
        raise UserError(
            f"{path} is cut off: it starts as Parquet but has no footer. Copy it again, or wait "
            "for its writer to finish."
        )
    try:
        # In microseconds, INT96 times can't wrap round.
        parquet = pq.ParquetFile(path, coerce_int96_timestamp_unit="us", pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"The footer of {path} is damaged ({error}). Write the file again."
        ) from error
    if int.from_bytes(tail[:4], "little") == parquet.metadata.serialized_size + SIGNATURE_BYTES:
        raise encrypted
    return parquet
