"""Dates as people type them."""

import re
from contextlib import suppress
from datetime import date, timedelta

from drillroof.errors import UsageError

_MONTHS = tuple(f"{date(2001, month, 1):%B}" for month in range(1, 13))
# 2001 began on a Monday.
_WEEKDAYS = tuple(f"{date(2001, 1, day):%A}" for day in range(1, 8))
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SPAN_DAYS = {"d": 1, "day": 1, "w": 7, "wk": 7, "week": 7, "fortnight": 14}
_FILLERS = ("the", "of", "on", "in", "st", "nd", "rd", "th", "from", "now", "this", "coming")
FURTHEST_DAYS = 5 * 365
_JUST_GONE_DAYS = 14
_LIMIT_CHARACTERS = 60


def write_date(day: date) -> str:
    """`Friday 8 January 2027`."""
    return f"{day:%A} {day.day} {day:%B} {day.year}"


def read_date(text: str, today: date) -> date:
    """The coming day that this text means. If it could mean two, the error names both."""
    shown = f'"{text.strip()[:_LIMIT_CHARACTERS]}"'
    words = [w for w in re.findall(r"\d+|[^\W\d]+", text.lower()) if w not in _FILLERS]
    readings = []
    # A bare number could be a count of days or a day of the month.
    if len(text) <= _LIMIT_CHARACTERS and not re.fullmatch(r"-.*|(in |\+)?\d\d?", text.strip()):
        with suppress(OverflowError, ValueError):
            readings = _relative(words, today) or _absolute(words, today)
    if not readings:
        example = today + timedelta(21)
        raise UsageError(
            f'{shown} is not a date. Give one such as {example}, "{example.day} '
            f'{example:%B}", "friday" or "in 3 weeks".'
        )
    coming = sorted({day for day in readings if day >= today})
    if not coming:
        raise UsageError(f"{write_date(max(readings))} is past. Give a date that is to come.")
    if len(coming) > 1:
        first, second = coming[:2]
        raise UsageError(
            f"{shown} is ambiguous: it could be {write_date(first)} or {write_date(second)}. "
            f"Give {first} or {second}."
        )
    if (coming[0] - today).days > FURTHEST_DAYS:
        raise UsageError(f"{write_date(coming[0])} is over five years away. Check the year.")
    return coming[0]


def _relative(words: list[str], today: date) -> list[date]:
    match words:
        case ["today" | "tomorrow" | "yesterday" as word]:
            return [today + timedelta(("yesterday", "today", "tomorrow").index(word) - 1)]
        case [word] if weekday := _named(word, _WEEKDAYS):
            return [today + timedelta((weekday - today.isoweekday() - 1) % 7 + 1)]
        case ["next", word] if weekday := _named(word, _WEEKDAYS):
            # To some that is the first to come, and to others the one in next week.
            next_week = today + timedelta(7 + weekday - today.isoweekday())
            return [*_relative([word], today), next_week]
        case [amount, unit] if count := _count(amount):
            if days := _SPAN_DAYS.get(unit.removesuffix("s")):
                return [today + timedelta(count * days)]
            if unit.removesuffix("s") == "month":
                years, month = divmod(today.month - 1 + count, 12)
                days_back = range(today.day, today.day - 4, -1)
                return [d for day in days_back for d in _on(today.year + years, month + 1, day)][:1]
    return []


def _absolute(words: list[str], today: date) -> list[date]:
    weekdays = [day for word in words if (day := _named(word, _WEEKDAYS))]
    months = [str(month) for word in words if (month := _named(word, _MONTHS))]
    numbers = [word for word in words if word.isdecimal()]
    if len(weekdays) + len(months) + len(numbers) < len(words):
        return []
    found = [
        each
        for year, month, day in _orders(months, numbers, today)
        for each in _dated(year, int(month), int(day), today)
    ]
    agreeing = [day for day in found if all(day.isoweekday() == named for named in weekdays)]
    if found and not agreeing:
        raise UsageError(f"That date is {write_date(found[0])}. Check the day of the week.")
    return agreeing


def _orders(months: list[str], numbers: list[str], today: date) -> list[tuple[str, str, str]]:
    """Each way to read a year (which may be empty), a month and a day."""
    match months, numbers:
        case [], [packed] if len(packed) == len("YYYYMMDD"):
            return [(packed[:4], packed[4:6], packed[6:])]
        case ([], [year, month, day]) | ([month], [year, day]) if len(year) == len("YYYY"):
            return [(year, month, day)]
        case [], [first, second, *rest] if len(rest) <= 1:
            return [("".join(rest), first, second), ("".join(rest), second, first)]
        case [], [day]:
            months_on = today.month - 1 + (int(day) < today.day)
            return [("", str(months_on % 12 + 1), day)]
        case [month], [day, *rest] if len(rest) <= 1:
            return [("".join(rest), month, day)]
    return []


def _dated(year: str, month: int, day: int, today: date) -> list[date]:
    """With no year, the next such day. One that has only just gone is a slip, not next year's."""
    if year:
        return _on(int(year) + (2000 if len(year) == len("YY") else 0), month, day)
    days = (each for step in (-1, 0, 1) for each in _on(today.year + step, month, day))
    return [each for each in days if (today - each).days <= _JUST_GONE_DAYS][:1]


def _on(year: int, month: int, day: int) -> list[date]:
    try:
        return [date(year, month, day)]
    except ValueError:
        return []


def _named(word: str, names: tuple[str, ...]) -> int | None:
    """The place, from 1, of the name that this word of three or more letters begins."""
    starts = (at for at, name in enumerate(names, 1) if name.lower().startswith(word))
    return next(starts, None) if len(word) >= 3 else None


def _count(word: str) -> int | None:
    if word in ("a", "next"):
        return 1
    return int(word) if word.isdecimal() else _COUNTS.index(word) + 1 if word in _COUNTS else None
