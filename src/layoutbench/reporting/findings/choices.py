"""What to choose: the best option, those that tie with it, its gain and how sure that is."""

from dataclasses import dataclass, replace

from ...measure.estimates import Estimate, geometric_mean, roughly
from ...units import format_ratio
from ..grid import Grid
from .wording import listed, sentences, shown


@dataclass(frozen=True)
class Choice:
    best: list[str]  # several if they tie
    rival: str  # what the gain is over; empty if every option ties
    gain: Estimate
    words: str  # as in "3× faster than CSV to average one column"
    rough: bool  # whether it rests on times from one process
    aside: str = ""

    @property
    def pick(self) -> str:
        names = listed(self.best, "or")
        return f"{names} (a tie)" if len(self.best) > 1 else names

    @property
    def sureness(self) -> str:
        if self.rough:
            return "rough: a quick run"
        low, high = self.gain.interval() or (0, 0)
        if low == high:
            return "exact size"
        return (
            f"{'clear' if self.rival else 'unclear'}: {format_ratio(low)} to {format_ratio(high)}"
        )


def fastest(times: Grid, task: str, usual: str = "", aside: str = "") -> Choice | None:
    """Among the first axis's labels, as a geometric mean over the engines that timed them all.

    The gain is over the `usual` option, or over the slowest where the usual one is among the best.
    """
    options = list(dict.fromkeys(key[0] for key in times.values))
    every = dict.fromkeys(key[1:] for key in times.values)
    engines = [e for e in every if all((option, *e) in times.values for option in options)]
    if len(options) < 2 or not engines:
        return None

    def ratios(a: str, b: str) -> list[Estimate]:
        return [times[a, *engine] / times[b, *engine] for engine in engines]

    def ratio(a: str, b: str) -> Estimate:
        return geometric_mean(list(map(roughly, ratios(a, b))))

    best, *others = sorted(options, key=lambda option: ratio(option, options[0]).value)
    beaten = [option for option in others if shown(ratio(option, best)) == "more"]
    rival = usual if usual in beaten else (beaten or others)[-1]
    gain, each = ratio(rival, best), ratios(rival, best)
    asides = [aside]
    if len(engines) > 1:
        asides.append(f"Mean of {len(engines)} engines.")
    if losers := [e[0] for e, r in zip(engines, each, strict=True) if e and shown(r) == "less"]:
        asides.append(f"In {listed(losers)}, {times.name(rival)} was the faster.")
    if untimed := [times.name(label) for label in times.labels() if label not in options]:
        asides.append(f"No time for {listed(untimed)}.")
    choice = Choice(
        best=[times.name(option) for option in (best, *others) if option not in beaten],
        rival=times.name(rival),
        gain=gain,
        words=f"{format_ratio(gain.value)} faster than {times.name(rival)} to {task}",
        rough=any(r.variance is None for r in each),
        aside=sentences(*asides),
    )
    return choice if beaten else replace(choice, rival="", words=f"no clear gain to {task}")
