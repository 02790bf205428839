"""Cut-off, foreign, outsized and scrambled files."""

import csv
import gzip
import json
import random
import re

import pytest

from drillroof.errors import DrillroofError
from drillroof.profiles import reading
from drillroof.profiles.profile import read_profile
from drillroof.views.markdown import as_markdown
from drillroof.views.profile import report, row_working

KERNEL = b'{"traceEvents": [{"cat": "kernel", "name": "k", "ts": 1, "dur": 2}]}'
HEADER = b"Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.json", KERNEL[:-9], "the trace is cut off"),
        ("a.json.gz", gzip.compress(KERNEL)[:-9], "the file is cut off"),
        ("a.json", KERNEL.replace(b"2", b"inf"), "damaged"),
        ("a.json", KERNEL.replace(b"2", b"-2"), "not a PyTorch trace"),
        ("a.json", KERNEL.replace(b"kernel", b"cpu_op"), "no GPU kernels"),
        ("a.json", b'{"format": 1}', "not a PyTorch trace"),
        ("a.json", b'{"traceEvents": ' + b"[" * 100_000, "damaged|cut off"),
        ("a.json", b"", "empty"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0", "not JSON, nor a UTF-8 table"),
        ("a.csv", b"name,price\nbolt,3\n", "Give a PyTorch trace"),
        ("a.csv", HEADER, "lists no kernels"),
        ("a.csv", HEADER + b"1,k,5,9\n2,k", "a.csv:3: the file is cut off"),
        ("a.csv", HEADER + b'1,"k', "cut off"),
        ("a.csv", HEADER + b"1,k,5000,50", "ends before it starts"),
        ("a.csv", HEADER + b"1,k,5,soon\n", '"soon" is not a count'),
        ("a.ncu-rep", b"NVR", "ncu --import"),
        ("a.db", b"SQLite format 3", "--output-format csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DrillroofError, match=words) as caught:
        read_profile(tmp_path / name)
    assert name in str(caught.value)


def test_a_folder_must_hold_one_profile(tmp_path):
    with pytest.raises(DrillroofError, match="no profile in this folder"):
        read_profile(tmp_path)
    (tmp_path / "rank0.json").write_bytes(b"\xef\xbb\xbf" + KERNEL)
    assert read_profile(tmp_path).kernel_time_s == 2e-6
    (tmp_path / "rank1.json").write_bytes(KERNEL)
    with pytest.raises(DrillroofError, match=r"rank0.json, rank1.json"):
        read_profile(tmp_path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_outsized_file_is_refused_before_it_is_read(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(reading, "TRACE_LIMIT_BYTES", 5_000_000)
    (tmp_path / "big").write_bytes(pack(KERNEL + b" " * 30_000_000))
    shares = []
    with pytest.raises(DrillroofError, match="over the limit of 5 MB"):
        read_profile(tmp_path / "big", on_read=shares.append)
    assert len(shares) < 3  # Of 15 pieces.


@pytest.mark.parametrize("layout", ["as exported", "devices last", "bare list"])
def test_a_trace_read_in_pieces_is_the_same(recorded, recorded_path, tmp_path, monkeypatch, layout):
    whole, content = recorded("layers"), gzip.decompress(recorded_path("layers").read_bytes())
    if layout != "as exported":
        trace = json.loads(content)
        decoy = {"cat": "x", "args": [{"name": 1}, {"name": 2}]}  # It looks like two events.
        events = [each for event in trace["traceEvents"] for each in (event, decoy)]
        trace = {"traceEvents": events, "deviceProperties": trace["deviceProperties"] * 8}
        content = json.dumps(events if layout == "bare list" else trace, indent=1).encode()
    (tmp_path / "a.json").write_bytes(content)
    monkeypatch.setattr(reading, "_CHUNK_BYTES", 5000)
    shares = []
    profile = read_profile(tmp_path / "a.json", whole.roof, shares.append)
    assert profile.rows == whole.rows
    assert layout == "bare list" or profile.recording.gpu == whole.recording.gpu
    assert shares == sorted(shares) and len(shares) > 50 and shares[-1] == 1
    (tmp_path / "a.json").write_bytes(content[:90_000] + b"\0" + content[90_000:])
    with pytest.raises(DrillroofError, match="damaged"):
        read_profile(tmp_path / "a.json")


def is_read_or_refused(path):
    try:
        profile = read_profile(path)
    except DrillroofError:
        return False
    assert as_markdown(report(profile))
    assert all(as_markdown(row_working(profile, row)) for row in profile.rows)
    assert 0 <= (profile.counted_share or 0) <= 1 and 0 <= (profile.idle_share or 0) <= 1
    return True


def test_a_trace_with_odd_values(recorded_path, tmp_path, seed=1):
    generator = random.Random(seed)
    odd = [None, 0, -1, 2**62, 1e300, "", "nan", "[0]", "1e999", [], [0], [[]], [[0, 2**62]], {}]
    events = json.loads(gzip.decompress(recorded_path("layers").read_bytes()))["traceEvents"]
    by_id = {}
    for event in events:
        by_id.setdefault(event.get("args", {}).get("External id"), []).append(event)
    calls = [each for each in by_id.values() if any(e.get("cat") == "kernel" for e in each)]
    outcomes = set()
    for _ in range(150):
        call = json.loads(json.dumps(generator.choice(calls)))
        holder = generator.choice([call[0]["args"]] * 3 + call)
        key = generator.choice(list(holder))
        while isinstance(holder[key], list) and holder[key] and generator.random() < 0.85:
            holder, key = holder[key], generator.randrange(len(holder[key]))
        holder[key] = generator.choice(odd)
        devices = [{"name": "NVIDIA H200"}]
        path = tmp_path / "a.json"
        path.write_text(json.dumps({"traceEvents": call, "deviceProperties": devices}))
        outcomes.add(is_read_or_refused(path))
    assert outcomes == {True, False}


@pytest.mark.parametrize("layout", ["wide", "long", "trace", "system", "nsight", "raw", "roofline"])
def test_a_table_with_odd_cells(recorded_path, table, flop_counters, layout, seed=2):
    generator = random.Random(seed)
    odd = ["", "0", "-1", "1e99", "1E-99", "nan", "inf", "x", '"', "1,5", "\0", "9" * 70, "\n"]
    counters = dict.fromkeys(flop_counters, 5) | {"FETCH_SIZE": 2, "WRITE_SIZE": 3}
    named = {"Kernel_Name": "k", "Dispatch_Id": 1, "Start_Timestamp": 10, "End_Timestamp": 90}
    ceilings = table("roofline.csv", [{"device": 0, "HBMBw": 1000, "FP32Flops": 9000}])
    path = changed = table("pmc_perf.csv", [named | counters])
    if layout == "long":
        rows = [named | {"Counter_Name": k, "Counter_Value": v} for k, v in counters.items()]
        table("pmc_perf.csv", rows)
    elif layout == "nsight":
        lines = gzip.decompress(recorded_path("ncu-details").read_bytes()).decode().splitlines()
        used = ("Duration", "Frequency", "Theoretical", "Predicated", "Src:fp16", "DRAM Band")
        kept = {tuple(x.split('","')[-3:-1]): x for x in lines[999:] if any(u in x for u in used)}
        path.write_text("\n".join([lines[0], *(x for x in kept.values() if x[1] == "3")]))
    elif layout == "raw":
        lines = gzip.decompress(recorded_path("ncu-raw").read_bytes()).decode().splitlines()
        units, first = [*csv.DictReader(line for line in lines if line.startswith('"'))][:2]
        used = re.compile(
            r"ID|Kernel N|CC|gpu__time_d|dram__(by|cy)|.*(op_f\w+_pred|cycles_elapsed)"
        )
        table(
            "pmc_perf.csv", [{k: row[k] for k in filter(used.match, row)} for row in (units, first)]
        )
    elif layout == "trace":
        table("pmc_perf.csv", [{"Kind": "KERNEL_DISPATCH", "Agent_Id": "Agent 1"} | named] * 2)
    elif layout == "system":
        facts = {"gpu_model": "MI300X_A1", "gpu_arch": "gfx942", "cu_per_gpu": 304}
        changed = table("sysinfo.csv", [{"workload_name": "copy", **facts}])
    elif layout == "roofline":
        changed = ceilings
    cells, outcomes = changed.read_text().split(","), set()
    assert is_read_or_refused(path)
    for _ in range(50):
        copy = list(cells)
        copy[generator.randrange(len(copy))] = generator.choice(odd)
        text = ",".join(copy)
        changed.write_text(text[: generator.choice([None, generator.randrange(len(text))])])
        outcomes.add(is_read_or_refused(path))
    assert outcomes == ({True} if layout == "roofline" else {True, False})
