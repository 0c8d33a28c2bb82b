"""Installed as `sitecustomize`, it makes every call to Polars really take 1.5 times as long."""

import sys
import time
from dataclasses import replace
from importlib import import_module
from types import SimpleNamespace

if "layoutbench.harness.worker" in sys.orig_argv:
    import layoutbench.engines
    from layoutbench.engines.operation import Operation

    def slowed(operation: Operation) -> Operation:
        def call() -> object:
            started = time.perf_counter()
            result = operation.call()
            end = started + 1.5 * (time.perf_counter() - started)
            while time.perf_counter() < end:
                pass
            return result

        return replace(operation, call=call)

    def import_adapter(name: str) -> object:
        """Only now, since Polars reads its number of threads as it is imported."""
        adapter = import_module(name)
        slow = SimpleNamespace(operation=lambda *case: slowed(adapter.operation(*case)))
        return slow if "polars" in name else adapter

    vars(layoutbench.engines)["import_module"] = import_adapter
