"""Takes one core for 0.1 to 10 s, leaves it for as long, and so on until it is ended."""

import random
import time

while True:
    end = time.monotonic() + 10 ** random.uniform(-1, 1)
    while time.monotonic() < end:
        pass
    time.sleep(10 ** random.uniform(-1, 1))
