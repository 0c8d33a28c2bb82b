"""From a source to a dataset. `sources` imports only the standard library."""
