"""The values that a batch's lanes hold, while they run in groups that part and meet."""

from collections.abc import Mapping

import numpy as np

from drillroof.waves.lanes.arithmetic import Array, Value


class Registers(dict[str, Value]):
    """The running group's values. The rest lie in a file that has an element for each slot."""

    def __init__(self, fixed: Mapping[str, Value], slot_count: int) -> None:
        self._file, self._slot_count = dict(fixed), slot_count
        self._owned: set[str] = set()  # arrays in the file that nothing else refers to
        self._slots: Array | None = None
        self.changed: set[str] = set()

    def __missing__(self, name: str) -> Value:
        value = self[name] = of_lanes(self._file[name], self._slots)
        return value

    def take_up(self, slots: Array) -> None:
        self.clear()
        self._slots = None if len(slots) == self._slot_count else slots
        if self._slots is None:
            self._owned.clear()

    def put_down(self, slots: Array, everyone: bool) -> None:
        for name in self.changed:
            self.put(name, self[name], slots, everyone)
        self.changed.clear()

    def put(self, name: str, value: Value, slots: Array, everyone: bool = False) -> None:
        """Write some lanes' value to the file. If they are `everyone`, no other lane needs one."""
        self._file[name] = self._merged(name, self._file.get(name), value, slots, everyone)

    def _merged(self, name: str, old: Value, new: Value, slots: Array, everyone: bool) -> Value:
        if isinstance(new, tuple):
            return tuple(
                self._merged(f"{name} {at}", old and old[at], part, slots, everyone)
                for at, part in enumerate(new)
            )
        uniform = new.shape[-1] == 1
        if len(slots) == self._slot_count or (uniform and (everyone or old is None)):
            self._owned.discard(name)
            return new
        if uniform and old.shape[-1] == 1 and old.tobytes() == new.tobytes():
            return old
        if name not in self._owned:
            whole = np.zeros((*new.shape[:-1], self._slot_count), new.dtype)
            whole[...] = 0 if old is None else old
            old = whole
            self._owned.add(name)
        old[..., slots] = new
        return old


def of_lanes(value: Value, lanes: Array | None) -> Value:
    """The part of a value that these lanes hold. None stands for all of them."""
    if isinstance(value, tuple):
        return tuple(of_lanes(part, lanes) for part in value)
    return value if lanes is None or value.shape[-1] == 1 else value.take(lanes, axis=-1)
