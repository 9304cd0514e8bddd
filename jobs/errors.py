class UserError(Exception):
    """A mistake that the user can mend. Its text is shown as it is, never with a traceback."""


def listed(problems: list[str], most: int = 50) -> str:
    """Join several mistakes into one message, so that they can all be mended in one go."""
    rest = [f"… and {len(problems) - most:,} more."] if len(problems) > most else []
    return "\n".join(problems[:most] + rest)
