"""What encodings save, with and without a codec."""

from ..charts import Bars
from ..grid import SuiteResults
from .claims import claim, observed
from .finding import Answer, finding
from .wording import faster, size, smaller


@finding("Is it the encoding or the codec that makes a column small?")
def encoding_or_codec(results: SuiteResults) -> Answer:
    sizes = results["track_file_bytes"].of("category")
    sizes = sizes.only("plain", "plain + zstd", "dictionary", "dictionary + zstd")
    plain, packed, both = sizes["plain"], sizes["dictionary"], sizes["dictionary + zstd"]
    bits = 8 * packed.value / sizes.details("dictionary")["rows"]
    return Answer(
        f"The category column took {size(plain)} plain and {size(packed)} with a dictionary, or "
        f"{bits:.1f} bits a row. zstd on top left {size(both)}; zstd alone, "
        f"{size(sizes['plain + zstd'])}.",
        [Bars(f"Size of {results.run.dataset.roles['category']}", sizes)],
        [
            claim(
                "A",
                "The encoding alone shrinks 76 MB to 2.2 MB: about 35×.",
                sizes,
                "plain",
                "dictionary",
            ),
            claim(
                "A",
                "zstd on top leaves 1.2 MB: about 1.8× smaller.",
                sizes,
                "dictionary",
                "dictionary + zstd",
            ),
            observed(
                "A",
                "Packing the dictionary’s indices into a few bits is what saves.",
                bits < 8,
                f"a row takes {bits:.1f} bits",
            ),
        ],
    )


@finding("Which encoding suits which column?")
def by_column(results: SuiteResults) -> Answer:
    packed = "plain + zstd", "dictionary + zstd", "delta + zstd", "split + zstd"
    sizes, times = results["track_file_bytes"].only(*packed), results["time_read"].of("pyarrow")
    best = {column: sizes.of(column).least() for column in sizes.labels(1)}
    choices = ", ".join(f"{name.split()[0]} for the {column}" for column, name in best.items())
    time_sizes, time_reads = sizes.of("time"), times.of("time").only(*packed)
    return Answer(
        f"Under zstd, the smallest encoding was {choices}. For the time column, delta was "
        f"{smaller(time_sizes['delta + zstd'], time_sizes['dictionary + zstd'])} the dictionary, and "
        f"pyarrow read it {faster(time_reads['delta + zstd'], time_reads['dictionary + zstd'])} that.",
        [
            Bars("Size of a column of each role", sizes),
            Bars("Time to read the time column", time_reads),
        ],
        [],
    )


@finding("What do a dictionary and run lengths do for repeated text?")
def three_names(results: SuiteResults) -> Answer:
    sizes, times = results["track_names_bytes"], results["time_names"].of("pyarrow")
    plain, packed, ordered = sizes["plain"], sizes["dictionary"], sizes["sorted"]
    return Answer(
        f"Random draws from three names took {size(plain)} plain, {size(packed)} with a dictionary, "
        f"and {size(ordered)} once sorted into runs. pyarrow read the dictionary "
        f"{faster(times['dictionary'], times['plain'])} the plain text.",
        [Bars("File size, with snappy", sizes)],
        [
            claim(
                "B",
                "On 100 million draws, a dictionary shrinks 172 MB to 26 MB: 6.6×.",
                sizes,
                "plain",
                "dictionary",
            ),
            claim(
                "B", "Sorting leaves 20 kB: about 1,300× smaller.", sizes, "dictionary", "sorted"
            ),
        ],
    )


@finding("What does delta encoding do for a clock’s readings?")
def clock(results: SuiteResults) -> Answer:
    sizes, times = results["track_clock_bytes"], results["time_clock"].of("pyarrow")
    plain, delta = sizes["plain"], sizes["delta"]
    return Answer(
        f"Stored as differences, the readings were {smaller(delta, plain)} plain ones: {size(delta)} "
        f"against {size(plain)}. pyarrow read them {faster(times['delta'], times['plain'])} plain ones.",
        [Bars("File size, with no codec", sizes)],
        [
            claim(
                "B",
                "A million readings shrink from 8.1 MB to 262 kB: 31×.",
                sizes,
                "plain",
                "delta",
            )
        ],
    )
