"""What lies between an engine and object storage."""

import re
from dataclasses import dataclass

from ..errors import UserError

SECONDS = {"ms": 1e-3, "s": 1.0}
BYTES_A_SECOND = {"kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 2**10, "mib": 2**20, "gib": 2**30}
MOST_DELAY, LEAST_RATE = 2.0, 1e6


@dataclass(frozen=True)
class Link:
    delay: float  # seconds to a request's first byte
    rate: float  # bytes a second, for each request

    @classmethod
    def parse(cls, text: str) -> Link:
        if (plain := "".join(text.split())).lower() == "s3":
            return LIKE_S3
        number = r"(\d{1,9}(?:\.\d{1,9})?)"
        # A lower-case b after a capital would be bits.
        found = re.fullmatch(rf"{number}(?i:(ms|s)),{number}([kmgKMG]i?B|[kmg]i?b)/[sS]", plain)
        if not found:
            raise UserError(
                f"--link can't be {text!r}. Give s3, or the delay to a request's first byte and "
                "its rate in bytes, as in 30ms,80MB/s."
            )
        delay = float(found[1]) * SECONDS[found[2].lower()]
        rate = float(found[3]) * BYTES_A_SECOND[found[4].lower()]
        if delay > MOST_DELAY or rate < LEAST_RATE:
            raise UserError(f"--link {text} would take too long. Keep within 2s and 1MB/s.")
        return cls(delay, rate)

    def __str__(self) -> str:
        return f"{self.delay * 1e3:g}ms,{self.rate / 1e6:g}MB/s"


# Published measurements of S3 give 30 to 40 ms, and 55 to 60 MiB/s.
LIKE_S3 = Link(0.035, 60e6)
