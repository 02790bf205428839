"""A deck of ordinary drills about a profile's top kernels, saved among the user's own decks."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping

from drillroof.decks.deck import Deck
from drillroof.decks.load import FORMAT
from drillroof.decks.load.library import user_decks_dir
from drillroof.decks.load.read import load_deck
from drillroof.errors import DrillroofError
from drillroof.files import read_text, write_whole
from drillroof.locations import bundled
from drillroof.operators.work import Work
from drillroof.profiles.profile import Profile
from drillroof.profiles.row import ProfileRow
from drillroof.roofs.roof import ceiling_name
from drillroof.text import printable

USUAL_DRILLS = 5
_LONGEST_NAME = 60
# What an operator's sizes mean, and the conventions without which its count is not settled.
_SIZES = {
    "gemm": "It multiplies an m x k matrix by a k x n one.",
    "conv2d": "It convolves n images of c channels and h x w pixels with k filters of r x s, "
    "into p x q pixels.",
    "attention": "It is fused attention of q queries over s keys, with heads of size d.",
}
_CONVENTIONS = {
    ("gemm", "read_c"): "It adds the product to a matrix that it reads.",
    ("conv2d", "backward"): "This is the backward pass. Each of its `grads` gradients costs the "
    "FLOPs and bytes of one forward pass.",
    ("attention", "causal"): "Count only the scores that the causal mask keeps.",
    ("attention", "backward"): "This is the backward pass: five products for the forward pass's "
    "two, and twice its bytes.",
}
# The sizes of these hide conventions that a prompt cannot fairly leave out.
_OBSCURE = re.compile("_foreach|_fused_adam|pool|gather|index|upsample|cat|dropout|triton|mse_")
_NOTES = (
    "These drills were made by `drillroof profile --drill`, from the kernels that lose the most "
    "time. Count a kernel, predict its floor, then compare that with the time that it really took."
)


def save_drills(profile: Profile, count: int = USUAL_DRILLS) -> Deck:
    """Write and load the deck. Ids come from kernels and sizes, so a new recording keeps them."""
    rows = [row for row in profile.rows if _can_be_asked(row)]
    if not (rows and profile.roof):
        lacks = "No kernel in it has a count, a time and a roof, so there is nothing to ask."
        raise DrillroofError("\n".join((f"{profile.path}: {lacks}", *profile.notes)))
    by_id = {_drill_id(row): row for row in rows}
    deck_id = f"profile-{_digest(profile.roof.name, *sorted(by_id))}"
    title = f"Profile: {printable(profile.path.resolve().name)[:_LONGEST_NAME]}"
    parts = [_toml({"format": FORMAT, "id": deck_id, "title": title, "notes": _NOTES})]
    for drill_id, row in list(by_id.items())[:count]:
        parts += _drill(drill_id, row)
    path = user_decks_dir() / f"{deck_id}.toml"
    write_whole(path, "\n\n".join(parts) + "\n")
    return load_deck(path)


def _can_be_asked(row: ProfileRow) -> bool:
    """Unknown FLOPs would make a wrong key, unless memory is seen to bind or it only streams."""
    has_floor = not row.is_half_counted or row.bound or row.kind in ("elementwise", "copy")
    return bool(row.placement and row.time_s and row.bytes and has_floor)


def _drill_id(row: ProfileRow) -> str:
    sizes = row.work.sizes if row.work else {}
    word = re.sub(r"[^a-z0-9]+", "-", row.label.partition("<")[0].lower())[:30].strip("-")
    return f"{word or 'kernel'}-{_digest(row.name, row.inputs, str(row.dtype), str(sizes))}"


def _digest(*texts: str) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:8]


def _drill(drill_id: str, row: ProfileRow) -> Iterator[str]:
    placed = row.placement
    assert placed and placed.time_s
    work, name = placed.work, printable(row.label)[:_LONGEST_NAME]
    is_countable = bool(work.derivation) and work.operator != "custom"
    asks = {"flops": work.operator in _SIZES, "bytes": is_countable and not _OBSCURE.search(name)}
    code = [name, *(["inputs: " + row.inputs] if row.inputs else [])]
    values = " ".join(f"{k}={v:.15g}" for k, v in work.sizes.items())
    if asks["flops"]:
        code.append(f"sizes:  {values}")
    yield "[[drill]]\n" + _toml(
        {
            "id": drill_id,
            "title": f"Your {name}",
            "prompt": " ".join(_prompt(row, work, asks)),
            "code": "\n".join(code),
        }
    )
    given: dict[str, float | str] = {
        "card": printable(placed.roof.name),
        "flop_count": work.flops,
        "byte_count": work.bytes,
        "peak": placed.peak_flops_per_s,
        "bandwidth": placed.bandwidth_bytes_per_s,
        "real": placed.time_s,
        "reach": row.share_in_practice,
    }
    if how := work.derivation:
        width = "e" if work.operator == "conv2d" else "w"
        given["flop_working"] = how.flops
        given["byte_working"] = f"With {values} and {width} bytes a value, {how.bytes}"
    given["in_practice"] = (
        f" That is {row.share_in_practice:.0%} of what tuned kernels are published to reach."
        if row.share_in_practice != row.share_of_roof
        else ""
    )
    yield "[drill.given]\n" + _toml(given)
    stated = {count: f"{count[:-1]}_count" for count, is_asked in asks.items() if not is_asked}
    floor = {"floor_s": "max(flop_count / peak, byte_count / bandwidth)"}
    yield "[drill.let]\n" + _toml({**stated, **floor, "true_share": "floor_s / real"})
    # Every drill has the same steps, less those for a count that its prompt states.
    steps = read_text(bundled("drills") / "common" / "profile.toml")
    for step in re.sub(r"(?m)^#.*\n", "", steps).split("[[drill.step]]")[1:]:
        if step.split('"')[1] not in stated:
            yield "[[drill.step]]" + step.rstrip()


def _prompt(row: ProfileRow, work: Work, asks: Mapping[str, bool]) -> Iterator[str]:
    assert row.placement
    yield (
        "This ran in your profile. The roof is {card}: {bandwidth:B/s}, and {peak:FLOP/s} in "
        f"{ceiling_name(row.placement.ceiling)}."
    )
    if asks["flops"]:
        yield _SIZES[work.operator]
        for (operator, size), words in _CONVENTIONS.items():
            if operator == work.operator and work.sizes.get(size):
                yield words
        if work.sizes.get("groups", 1) > 1:
            yield "The channels are in `groups` groups, so each filter sees c / groups of them."
        if "out_bytes" in work.sizes:
            yield "Each value of its output has `out_bytes` bytes."
    else:
        yield "A call does {flop_count:FLOP}." if work.flops else "Leave its arithmetic out."
    if not asks["bytes"]:
        source = "The counters show that it moves" if not row.inputs else "It must move"
        yield source + " {byte_count:B} a call."
    elif not asks["flops"] and "rows" in work.sizes:
        yield f"It works on {work.sizes['rows']:.0f} rows of {work.sizes['cols']:.0f} values."
        if work.sizes.get("backward"):
            yield "This backward pass reads two such arrays and writes a third."


def _toml(table: Mapping[str, float | str]) -> str:
    """JSON's strings and numbers are TOML's too, once controls are spelt out."""
    return "\n".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in table.items())
