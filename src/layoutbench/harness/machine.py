"""A machine, described and named by its hardware and never by its host name."""

import ctypes
import platform
import re
import sys

from asv import util

from ..errors import UserError
from ..naming import slug
from ..resources import usable_cores

FILLER = re.compile(r"\((r|tm)\)|@.*|\b(cpu|processor|\d+-core|with radeon.*)\b", re.IGNORECASE)


def describe_machine(name: str | None) -> dict[str, str]:
    """In the form of asv's machine.json."""
    cpu, memory = _hardware()
    cpu = cpu or platform.processor() or platform.machine()
    ram = f"{round(memory / 2**30)} GiB"  # the exact figure changes with the kernel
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


def _hardware() -> tuple[str, int]:
    """The processor's name and the bytes of memory, neither of which asv finds on Windows."""
    if sys.platform == "win32":
        import winreg

        # MEMORYSTATUSEX starts with its own size, and has the memory in its second eight bytes.
        status = (ctypes.c_uint64 * 8)(64)
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        processor = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, processor) as key:
            return winreg.QueryValueEx(key, "ProcessorNameString")[0].strip(), status[1]
    return util.get_cpu_info(), int(util.get_memsize() or 0)
