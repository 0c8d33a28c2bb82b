"""What columns are used for."""

from enum import StrEnum


class Role(StrEnum):
    """Stands for a column wherever a column's name is expected."""

    TIME = "time"  # range filters, sorting
    MEASURE = "measure"  # averaged
    KEY = "key"  # many values; equality filters
    CATEGORY = "category"  # few values
