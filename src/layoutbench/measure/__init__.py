"""The clock, counters, the page cache and statistics."""
