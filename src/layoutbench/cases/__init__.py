"""A case is one query on one layout with one engine: declaring, preparing and running it."""
