"""Tell a pair, IMAGE+TEXT, from a single model. It needs no torch, so the web process may ask too."""

import os


def split_pair(name: str) -> tuple[str, str] | None:
    """Return the image model and the text model, or None if `name` is not a pair."""
    if _is_one_model(name):
        return None
    splits = ((name[:at], name[at + 1 :]) for at, sign in enumerate(name) if sign == "+")
    return next((pair for pair in splits if all(map(_is_one_model, pair))), None)


def _is_one_model(name: str) -> bool:
    # A folder may have + in its name. No name on the hub does.
    return os.path.isdir(name) or (bool(name) and "+" not in name)  # noqa: PTH112  (Path takes "" for ".")
