"""Finding the best layout for a workload, by measurement."""
