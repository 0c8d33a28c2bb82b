"""What a layout costs on object storage, in time and in money."""

from ...libraries import display
from ...measure.estimates import Estimate
from ...results.records import CaseRecord
from ...units import format_bytes, format_value
from ..charts import Bars
from ..grid import Grid, SuiteResults
from .claims import claim
from .finding import Answer, finding
from .wording import across_engines, size

# S3 Standard in us-east-1, in dollars. Bytes cost nothing within the region.
READ_PRICE, LISTING_PRICE, BYTE_OUT_PRICE = 0.40e-6, 5e-6, 0.09 / 2**30
PRICES = "At S3’s list prices: $0.40 for a million reads, $5 for a million listings, and $0.09 a GiB that leaves AWS."
QUERIES = 1_000_000


@finding("On object storage, what does the format cost?")
def formats(results: SuiteResults) -> Answer:
    times = results["time_format_mean"]
    engine = _most_requests(times, "parquet")
    read = times.bytes_read().of(engine)
    return Answer(
        f"Averaging a column of Parquet was {across_engines(times, 'parquet', 'csv', 'of CSV')}. "
        f"{display(engine)} fetched {size(read['parquet'])} against {size(read['csv'])}, so a million "
        f"such queries from outside AWS would cost {_bill(times, 'parquet', engine, outside=True)} against "
        f"{_bill(times, 'csv', engine, outside=True)}.",
        [
            Bars("Time to average one column", times),
            Bars("Bytes fetched", times.bytes_read()),
            Bars(
                "Cost of a million queries from outside AWS",
                _costs(times, outside=True),
                key=PRICES,
            ),
        ],
        [
            claim(
                "E",
                "On S3, Parquet gains where few of the bytes are needed.",
                times.of(engine),
                "csv",
                "parquet",
            )
        ],
    )


@finding("On object storage, how large should a row group be?")
def row_groups(results: SuiteResults) -> Answer:
    whole, day = results["time_groups_mean"], results["time_groups_day"]
    engine = _most_requests(whole, "50 groups")
    return Answer(
        f"Averaging a column in 50 row groups was {across_engines(whole, '50 groups', '2 groups', 'in 2')}. "
        f"{_requested(whole, '50 groups', '2 groups', engine)} For one day, 50 groups were "
        f"{across_engines(day, '50 groups', '2 groups', '2')}.",
        [
            Bars("Time to average one column", whole),
            Bars("Time to average one day", day),
            *_priced(whole),
        ],
        [
            claim(
                "C",
                "Large row groups suit a scan of large data.",
                whole.of(engine),
                "50 groups",
                "2 groups",
            )
        ],
    )


@finding("On object storage, what do many files cost?")
def files(results: SuiteResults) -> Answer:
    times = results["time_files_mean"]
    return Answer(
        f"Averaging a column of 100 files was {across_engines(times, '100 files', '1 file', 'of one')}. "
        + _requested(times, "100 files", "1 file", _most_requests(times, "100 files")),
        [Bars("Time to average one column", times), *_priced(times)],
        [],
    )


@finding("On object storage, what does sorting save?")
def order(results: SuiteResults) -> Answer:
    times = results["time_order_day"]
    return Answer(
        f"One day of a file in order of time was {across_engines(times, 'by time', 'shuffled', 'of a shuffled one')}. "
        + _requested(times, "by time", "shuffled", _most_requests(times, "shuffled")),
        [
            Bars("Time to average one day", times),
            Bars("Bytes fetched", times.bytes_read()),
            *_priced(times),
        ],
        [],
    )


@finding("On object storage, what does a large footer cost?")
def footers(results: SuiteResults) -> Answer:
    times, sizes = results["time_open"], results["track_footer_bytes"]
    large, small = (format_bytes(sizes[label].value) for label in ("1000 groups", "10 groups"))
    return Answer(
        f"Opening a file with a footer of {large} was "
        f"{across_engines(times, '1000 groups', '10 groups', f'with one of {small}')}.",
        [
            Bars("Time to open the file and count its rows", times),
            Bars("Requests", _requests(times)),
        ],
        [],
    )


def _most_requests(times: Grid, label: str) -> str:
    """The engine."""
    return _requests(times).flipped().of(label).greatest()


def _requested(times: Grid, a: str, b: str, engine: str) -> str:
    requests = _requests(times).of(engine)
    return (
        f"{display(engine)} made {requests[a].value:,.0f} requests against {requests[b].value:,.0f}, which "
        f"for a million queries cost {_bill(times, a, engine)} against {_bill(times, b, engine)}."
    )


def _priced(times: Grid) -> list[Bars]:
    return [
        Bars("Requests", _requests(times)),
        Bars("Cost of a million queries within the region", _costs(times), key=PRICES),
    ]


def _requests(times: Grid) -> Grid:
    return times.derive("requests", lambda case, _: Estimate.exactly(case.details["requests"]))


def _costs(times: Grid, *, outside: bool = False) -> Grid:
    def cost(case: CaseRecord, _: Estimate) -> Estimate:
        listings = case.details["listings"]
        each = READ_PRICE * (case.details["requests"] - listings) + LISTING_PRICE * listings
        if outside:
            each += BYTE_OUT_PRICE * (case.bytes_read or 0)
        return Estimate.exactly(QUERIES * each)

    return times.derive("$", cost)


def _bill(times: Grid, label: str, engine: str, *, outside: bool = False) -> str:
    return format_value(_costs(times, outside=outside)[label, engine].value, "$")
