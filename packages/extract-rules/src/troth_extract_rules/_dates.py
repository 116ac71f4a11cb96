"""Dates in a text, resolved against the time at which it was said."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from troth_extract_rules._tokens import MONTHS, NUMBERS, WEEKDAYS

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept"
_WEEKDAY = "|".join(WEEKDAYS)
_NUMBER = "|".join(NUMBERS)
_UNIT = "day|week|month|year"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"""\b(?:(?P<preposition>on|in|since|from|as\ of|starting|effective|until)\ )?(?:
      (?P<near>yesterday|last\ night|today|tonight|tomorrow
        |this\ (?:morning|afternoon|evening|week|month|year))
    | (?P<count>\d{{1,3}}|an?|a\ few|a\ couple\ of|{_NUMBER})\ (?P<units>{_UNIT})s?\ ago
    | (?P<side>last|next)\ (?P<period>weekend|{_UNIT}|{_WEEKDAY}|{_MONTH})
    | (?P<iso>\d{{4}}-\d\d-\d\d)
    | (?(preposition)(?:
        (?P<weekday>{_WEEKDAY})
      | (?:(?:the\ )?(?P<day>{_DAY})\ (?:of\ )?)?(?P<month>{_MONTH})(?:\ (?P<day_after>{_DAY})\b)?
        (?:,?\ (?P<year>\d{{4}}))?
      | (?P<only_year>(?:19|20)\d\d)
      )|(?!))
    )\b(?!['’]s)""",
    re.VERBOSE | re.IGNORECASE,
)
_DAYS_AWAY = {"yesterday": -1, "last night": -1, "tomorrow": 1}
_COUNTS = NUMBERS | {"a": 1, "an": 1, "a couple of": 2, "a few": 3}
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
HINTS = frozenset({"yesterday", "today", "tonight", "tomorrow", "this", "ago", "last", "next"})
"""A clause with none of these words, and no date or number, has no date."""


class Dated(NamedTuple):
    when: datetime
    """The start of the period that is named. For one that is still going on, the time of speaking."""
    start: int
    end: int
    preposition: str


def find_date(text: str, span: tuple[int, int], said_at: datetime, *, past: bool) -> Dated | None:
    """`past` says whether "on Monday" or "in March" is the last one or the next."""
    match = _DATE.search(text, *span)
    if not match:
        return None
    parts = {name: value.lower() for name, value in match.groupdict().items() if value}
    preposition = parts.get("preposition", "")
    try:
        when = _resolve(parts, said_at, past or preposition in ("since", "as of"))
    except (ValueError, OverflowError):
        return None
    return Dated(when, *match.span(), preposition)


def _resolve(parts: dict[str, str], said_at: datetime, past: bool) -> datetime:
    today = said_at.replace(hour=0, minute=0, second=0, microsecond=0)
    if near := parts.get("near"):
        return today + timedelta(_DAYS_AWAY[near]) if near in _DAYS_AWAY else said_at
    if count := parts.get("count"):
        return _shift(today, parts["units"], -(_COUNTS[count] if count in _COUNTS else int(count)))
    if period := parts.get("period"):
        return _adjacent(today, period, -1 if parts["side"] == "last" else 1)
    if iso := parts.get("iso"):
        return datetime.fromisoformat(iso).replace(tzinfo=said_at.tzinfo)
    if weekday := parts.get("weekday"):
        is_today = WEEKDAYS[today.weekday()] == weekday
        return said_at if is_today else _adjacent(today, weekday, -1 if past else 1)
    if year := parts.get("only_year"):
        return today.replace(int(year), 1, 1)
    day = int((parts.get("day") or parts.get("day_after") or "1").rstrip("stndrh"))
    when = today.replace(int(parts.get("year", today.year)), _MONTH_NUMBERS[parts["month"][:3]], day)
    if "year" in parts or (when <= today) == past or (when.month == today.month and not past):
        return when
    return when.replace(when.year + (-1 if past else 1))


def _shift(day: datetime, unit: str, count: int) -> datetime:
    if unit in ("day", "week"):
        return day + timedelta(count * (7 if unit == "week" else 1))
    year, month = divmod(day.year * 12 + day.month - 1 + count * (12 if unit == "year" else 1), 12)
    return day.replace(year, month + 1, min(day.day, 28))


def _adjacent(today: datetime, period: str, step: int) -> datetime:
    """The start of the period of that name before today's, or after it."""
    if period in WEEKDAYS or period == "weekend":
        weekday = WEEKDAYS.index("saturday" if period == "weekend" else period)
        return today + timedelta(step * ((step * (weekday - today.weekday())) % 7 or 7))
    starts = {
        "day": today,
        "week": today - timedelta(today.weekday()),
        "month": today.replace(day=1),
        "year": today.replace(month=1, day=1),
    }
    if period in starts:
        return _shift(starts[period], period, step)
    months = (step * (_MONTH_NUMBERS[period[:3]] - today.month)) % 12 or 12
    return _shift(starts["month"], "month", step * months)
