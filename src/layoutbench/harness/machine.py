"""A machine, described and named by its hardware and never by its host name."""

import platform
import re

from asv import util

from ..errors import UserError
from ..measure.cores import usable_cores
from ..naming import slug

FILLER = re.compile(r"\((r|tm)\)|@.*|\b(cpu|processor|\d+-core|with radeon.*)\b", re.IGNORECASE)


def describe_machine(name: str | None) -> dict[str, str]:
    """In the form of asv's machine.json."""
    cpu = util.get_cpu_info() or platform.processor() or platform.machine()
    # In whole GiB: the exact figure changes with the kernel.
    ram = f"{round(int(util.get_memsize() or 0) / 2**30)} GiB"
    cores = usable_cores()
    if name is None:
        name = slug(f"{FILLER.sub('', cpu)} {cores}c {ram.replace(' GiB', 'g')}")
    elif not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise UserError(
            f"{name!r} can't name a machine's folder. Use up to 64 letters, digits, dots, "
            "dashes and underscores."
        )
    return {
        "machine": name,
        "cpu": cpu,
        "num_cpu": str(cores),
        "ram": ram,
        "arch": platform.machine(),
        # A kernel's own suffix may name whoever built it.
        "os": f"{platform.system()} {re.split(r'[-+_]', platform.release())[0]}",
    }
