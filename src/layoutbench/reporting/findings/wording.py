"""Wording that follows the data whichever way it points, and says nothing that noise could."""

from collections.abc import Sequence

from ...libraries import display
from ...measure.estimates import Estimate, roughly
from ...measure.verdicts import Shown, shows
from ...units import format_bytes, format_ratio, format_seconds
from ..grid import Grid

AS_PERCENT_WITHIN = 2  # sizes further apart than this factor are given as a ratio


def bounds(ratio: Estimate) -> tuple[float, float]:
    interval = roughly(ratio).interval()
    assert interval
    return interval


def shown(ratio: Estimate) -> Shown:
    return shows(*bounds(ratio))


def faster(a: Estimate, b: Estimate) -> str:
    """As in "A was ... B"."""
    return _compared(a, b, "faster than", "slower than", "about as fast as")


def smaller(a: Estimate, b: Estimate) -> str:
    if a.value == b.value:
        return "the same size as"
    ratio = a.value / b.value
    if 1 / AS_PERCENT_WITHIN < ratio < AS_PERCENT_WITHIN:
        share = abs(ratio - 1)
        amount = f"{share:.0%}" if share >= 0.01 else "under 1%"
        return f"{amount} {'smaller' if ratio < 1 else 'larger'} than"
    return _compared(a, b, "smaller than", "larger than", "about as large as")


def across_engines(times: Grid, a: str, b: str, name_of_b: str, among: Sequence[str] = ()) -> str:
    """`faster` for two labels, in the engines where `a` does best and worst."""
    among = among or times.labels(1)
    engines = [e for e in among if (a, e) in times.values and (b, e) in times.values]
    ranked = sorted(engines or among, key=lambda e: times[a, e].value / times[b, e].value)
    words = {e: faster(times[a, e], times[b, e]) for e in ranked}
    if len(set(words.values())) == 1:
        return f"{words[ranked[0]]} {name_of_b} in {listed(engines)}"
    shown_in = {e: shown(times[a, e] / times[b, e]) for e in ranked}
    wins = [e for e in ranked if shown_in[e] == "less"]
    losses = [e for e in ranked if shown_in[e] == "more"]
    clear = wins + losses
    if not clear:
        return f"not clearly faster or slower than {name_of_b} in any engine"
    if wins and losses:
        first, second = wins[0], losses[-1]
    elif clear[0] == ranked[0]:  # a clear case comes first, and the one furthest from it second
        first, second = ranked[0], ranked[-1]
    else:
        first, second = clear[-1], ranked[0]
    return (
        f"{words[first]} {name_of_b} in {display(first)}, "
        f"and {alone(words[second])} in {display(second)}"
    )


def alone(comparison: str) -> str:
    """For a sentence that has already said what it is compared with."""
    return comparison.removesuffix(" than").removesuffix(" as")


def listed(labels: Sequence[str], last: str = "and") -> str:
    names = list(map(display, labels))
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if names[1:] else "".join(names)


def sentences(*parts: str) -> str:
    """Those that aren't empty."""
    return " ".join(filter(None, parts))


def seconds(estimate: Estimate) -> str:
    return format_seconds(estimate.value)


def size(estimate: Estimate) -> str:
    return format_bytes(estimate.value)


def _compared(a: Estimate, b: Estimate, less: str, more: str, equal: str) -> str:
    ratio = a / b
    match shown(ratio):
        case "less":
            return f"{format_ratio(1 / ratio.value)} {less}"
        case "more":
            return f"{format_ratio(ratio.value)} {more}"
        case "same":
            return equal
    return f"not clearly {less if ratio.value < 1 else more}"
