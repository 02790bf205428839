import ctypes
import io
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from drillroof.bench.child import CancelledError, Child, ChildHungError
from drillroof.bench.messages import ChildError
from drillroof.bench.worker import serve
from drillroof.bench.worker.serve import step
from drillroof.errors import UsageError


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return bool(state.stdout.strip()) and not state.stdout.strip().startswith("Z")


def ends(pid):
    """Whether a process is gone, given all the time that a loaded machine could need."""
    give_up = time.monotonic() + 60
    while is_running(pid) and time.monotonic() < give_up:
        time.sleep(0.05)
    return not is_running(pid)


def chatter():
    step("first")
    print("from Python", flush=True)
    os.write(1, b"from a driver \xff\n")
    os.write(2, b"a warning\n")
    step("second")
    return sys.stdin.read()


def abort():
    step("Running the probe")
    os.write(2, b"Memory access fault by GPU node-1\n")
    os.abort()


def hang(deadline_s):
    step(f"Waiting in {os.getpid()}", deadline_s)
    time.sleep(600)


def hang_holding_the_gil():
    serve._ORPHAN_GRACE_S = 0
    step(f"Waiting in {os.getpid()}", 0.5)
    ctypes.PyDLL(None).sleep(600)


def refuse():
    raise UsageError("no such size")


def test_one_process_serves_many_calls_and_ends_with_the_block():
    with Child() as child:
        pid = child.call(os.getpid)
        assert child.call(divmod, 7, 2) == (3, 1)
        assert child.call(bytes, 3_000_000) == bytes(3_000_000)
        assert child.call(os.getpid) == pid != os.getpid()
    assert not is_running(pid)


def test_steps_arrive_and_nothing_printed_does(capfd):
    steps = []
    with Child(on_progress=lambda at: steps.append(at.text)) as child:
        assert child.call(chatter) == ""
    assert steps == ["first", "second"]
    assert capfd.readouterr() == ("", "")


def test_an_abort_costs_one_call():
    with Child() as child:
        with pytest.raises(ChildError, match=r"Running the probe: .*crashed \(Abort.*access fault"):
            child.call(abort)
        assert child.call(abs, -2) == 2


def test_a_hang_costs_one_call():
    with Child() as child:
        pid = child.call(os.getpid)
        with pytest.raises(ChildHungError, match=r"Waiting in \d+: no answer in 0.2 s"):
            child.call(hang, 0.2)
        assert not is_running(pid)
        assert child.call(abs, -2) == 2


def test_errors_come_back_without_a_traceback():
    with Child() as child:
        with pytest.raises(UsageError, match=r"^no such size$"):
            child.call(refuse)
        with pytest.raises(ChildError, match="ZeroDivisionError") as caught:
            child.call(divmod, 1, 0)
    assert "Traceback" not in str(caught.value)


def test_cancelling_stops_a_call_and_every_later_one():
    cancel = threading.Event()
    with Child(cancel) as child:
        pid = child.call(os.getpid)
        child.on_progress = lambda _: cancel.set()
        with pytest.raises(CancelledError):
            child.call(hang, 600)
        assert not is_running(pid)
        with pytest.raises(CancelledError):
            child.call(abs, 1)


def test_it_works_from_a_thread_with_no_real_streams(monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    monkeypatch.setattr(sys, "stdout", io.StringIO())
    with ThreadPoolExecutor() as pool, Child() as child:
        assert pool.submit(child.call, abs, -3).result() == 3


def test_a_module_in_the_users_folder_does_not_shadow_ours(tmp_path, monkeypatch):
    (tmp_path / "queue.py").write_text("raise SystemExit(9)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    with Child() as child:
        assert child.call(abs, -3) == 3


@pytest.mark.parametrize("call", ["hang, 600", "hang_holding_the_gil"])
def test_no_process_outlives_a_killed_parent(call):
    script = (
        "import os, sys, time; sys.path.append(os.getcwd())\n"
        "from tests.bench.test_child import Child, hang, hang_holding_the_gil\n"
        "child = Child()\n"
        "child.on_progress = lambda at: (print(at.text, flush=True), time.sleep(600))\n"
        f"child.call({call})"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]
    ) as parent:
        pid = int(parent.stdout.readline().split()[-1])
        parent.kill()
    assert ends(pid)
