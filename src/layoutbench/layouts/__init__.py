"""From a dataset and a layout to a file."""
