"""Finds, from the parent process, the devices that exist and the one to use."""

import textwrap
import threading
from dataclasses import dataclass

from drillroof.bench.child import Child
from drillroof.bench.driver_faults import DriverFault, find_driver_faults
from drillroof.bench.messages import ChildError
from drillroof.bench.worker import calls
from drillroof.errors import DrillroofError
from drillroof.kernels.kernel import cpp_backend_for
from drillroof.roofs.device_info import DeviceInfo, candidates

_FAULT_LIMIT = 300
_FIX_DRIVER = "Update or reinstall its driver."
_FIX_POCL = (
    "Use the system's PoCL, not the wheel (`pip uninstall pocl-binary-distribution`), and check "
    "that `ld` is installed and that the cache folder is writable."
)


class UntimeableError(DrillroofError):
    """This machine cannot time a kernel. The message says what it lacks."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Survey:
    """Every listed device, the one that commands use by default, and what is wrong."""

    devices: tuple[DeviceInfo, ...]
    faults: dict[int, str]
    default: int | None
    findings: tuple[DriverFault, ...]


def survey(cancel: threading.Event | None = None) -> Survey:
    """List the devices, try a kernel on each, and explain any that are missing."""
    with Child(cancel) as child:
        devices, findings = _list(child)
        faults = {each.index: fault for each in devices if (fault := _fault(child, each))}
    working = (each.index for each in candidates(devices, None) if each.index not in faults)
    return Survey(devices=devices, faults=faults, default=next(working, None), findings=findings)


def pick_device(child: Child, wanted: str | None) -> DeviceInfo:
    """The best device that `--device` can mean and that runs a kernel."""
    devices, findings = _list(child)
    reasons = []
    for device in candidates(devices, wanted) if devices else ():
        if not (fault := _fault(child, device)):
            return device
        reasons.append(f"{device.name}: {fault}")
    reasons += [f"{each.problem} {each.fix}" for each in findings]
    raise UntimeableError("\n  ".join(["No OpenCL device works.", *reasons]))


def cpp_backend_on(child: Child, device: DeviceInfo) -> str:
    """The backend that times HIP and CUDA on this device, once it is known to have all it needs."""
    if not (backend := cpp_backend_for(device)):
        raise UntimeableError(
            "Timing HIP or CUDA needs an AMD or NVIDIA GPU under its maker's own driver, and "
            f"the device is {device.name}."
        )
    try:
        child.call(calls.try_backend, backend, device)
    except DrillroofError as error:
        raise UntimeableError(str(error)) from None
    return backend


def _list(child: Child) -> tuple[tuple[DeviceInfo, ...], tuple[DriverFault, ...]]:
    try:
        devices, empty_platforms = child.call(calls.list_devices)
    except ChildError as error:
        fix = "Update your drivers, or set OCL_ICD_VENDORS to a folder with one driver's .icd file."
        return (), (DriverFault(str(error), fix),)
    return devices, find_driver_faults(devices, empty_platforms)


def _fault(child: Child, device: DeviceInfo) -> str:
    try:
        child.call(calls.try_device, device.index)
    except DrillroofError as error:
        said = textwrap.shorten(str(error), _FAULT_LIMIT, placeholder=" [cut]").rstrip(".")
        fix = _FIX_POCL if device.platform == "Portable Computing Language" else _FIX_DRIVER
        return f"It is listed, but cannot run a kernel. {said}. {fix}"
    return ""
