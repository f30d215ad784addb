"""CPU time and peak memory of this process, or of a subprocess."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

MIN_TOTAL_SECONDS = 1.0  # short fits are repeated for this long, and the median is reported
# Without these, each version imports its installed code and caches bytecode, as on a user's machine.
IGNORED_VARIABLES = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")


def measure_cpu_time(function: Callable[[], Any]) -> tuple[float, Any]:
    """Return the median CPU seconds of `function` over repeated calls, and its last result."""
    times: list[float] = []
    while sum(times) < MIN_TOTAL_SECONDS:
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return statistics.median(times), result


def get_peak_megabytes() -> float:
    """Return this process's peak resident memory in MB. Linux only."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def time_python_process(arguments: list[str], checkout: str | list[str]) -> dict[str, float]:
    """Return the time and memory of Python with `arguments`, in the environment of `checkout` if any."""
    python = f"{checkout}/.venv/bin/python" if checkout else sys.executable
    environment = {name: value for name, value in os.environ.items() if name not in IGNORED_VARIABLES}
    start = time.perf_counter()
    process = subprocess.Popen([python, *arguments], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), arguments)
    return {
        "Wall (s)": time.perf_counter() - start,
        "CPU (s)": usage.ru_utime + usage.ru_stime,
        "Peak (MB)": usage.ru_maxrss / 1024,
    }
