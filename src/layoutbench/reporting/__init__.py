"""From saved results to tables, comparisons and the report. Nothing here measures."""
