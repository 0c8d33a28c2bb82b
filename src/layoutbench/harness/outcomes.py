"""What one attempt at one case gives, as JSON.

Every outcome has a `status`. Any but `ok` has a `reason`, which is published and so is in our own
words, and may have a `detail` for the terminal.
"""

import traceback
from collections.abc import Callable
from typing import Any

from ..errors import Failed, Unsupported, UserError, WrongAnswer, is_disk_full

Outcome = dict[str, Any]
OUTCOME_FILE = "outcome.json"


def outcome_of(attempt: Callable[[], Outcome]) -> Outcome:
    try:
        return {"status": "ok", **attempt()}
    except Unsupported as error:
        return {"status": "skipped", "reason": str(error)}
    except WrongAnswer as error:
        return {"status": "wrong", "reason": str(error)}
    except Failed as error:
        return failure(str(error), "")
    except (KeyboardInterrupt, UserError):
        raise
    except BaseException as error:  # a Polars panic is no Exception
        if is_disk_full(error):
            raise
        return failure(f"The case raised {type(error).__name__}", traceback.format_exc())


def failure(reason: str, detail: str) -> Outcome:
    return {"status": "failed", "reason": reason, "detail": detail}
