"""Put sizes and durations into words."""

_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60))


def size_in_words(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.{int(0 < count < 1e7)}f} MB"


def duration_in_words(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= 2 * length:
            return f"about {seconds / length:.{int(seconds < 5 * length)}f} {unit}".replace(".0 ", " ")
    return f"about {max(10, round(seconds, -1)):.0f} seconds"
