"""What becomes of a read when the engine guesses the types. Here a failure is the observation."""

from ..data.kinds import is_text
from ..engines.operation import Operation
from ..errors import WrongAnswer
from .case import BoundCase


def try_guess(case: BoundCase, operation: Operation) -> str:
    try:
        result = operation.call()
    except Exception:  # each engine has errors of its own for a value that doesn't fit
        return "fails"
    try:
        case.check(operation, result)
    except WrongAnswer:
        return "changes values"
    # Text converts to the true type without loss, but the reader left that work undone.
    found = zip(case.dataset.schema.types, operation.answer(result).columns, strict=True)  # type: ignore[union-attr]
    for kind, column in found:
        if is_text(column.type) and not is_text(kind) and column.null_count < len(column):
            return "leaves text"
    return "right"
