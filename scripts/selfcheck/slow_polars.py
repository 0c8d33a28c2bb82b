"""Installed as `sitecustomize`, it makes every call to Polars really take 1.5 times as long."""

import sys
import time
from dataclasses import replace

if "layoutbench.harness.worker" in sys.orig_argv:
    import layoutbench.engines
    from layoutbench.engines.operation import Adapter, Operation

    load_engine = layoutbench.engines.load_engine

    def slowed(operation: Operation) -> Operation:
        def call() -> object:
            started = time.perf_counter()
            result = operation.call()
            end = started + 1.5 * (time.perf_counter() - started)
            while time.perf_counter() < end:
                pass
            return result

        return replace(operation, call=call)

    def load_slow_engine(name: str, threads: int) -> Adapter:
        adapter = load_engine(name, threads)
        return (lambda *case: slowed(adapter(*case))) if name == "polars" else adapter

    layoutbench.engines.load_engine = load_slow_engine
