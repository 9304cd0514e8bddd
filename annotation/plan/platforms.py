"""Crowd platforms: the link to give them, and the way back."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from annotation.plan.settings import Plan

_PROLIFIC_QUERY = "={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
_PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc="


def platform_link(link: str, plan: Plan) -> str:
    """Add Prolific's placeholders to the link. Other platforms add their parameter themselves."""
    return f"{link}?{plan.participant_parameter}{_PROLIFIC_QUERY}" if plan.platform == "prolific" else link


def completion(plan: Plan) -> dict[str, str]:
    usual = _PROLIFIC_RETURN + plan.completion_code if plan.platform == "prolific" else ""
    return {"code": plan.completion_code, "url": plan.completion_url or usual}


def reach_warning(link: str) -> str:
    """Say why strangers could not open this link, or "" if nothing is known against it."""
    host = urlsplit(link).hostname or ""
    internet = (
        "For the internet, put an HTTPS proxy or tunnel in front and set CAPTIONJURY_URL to its address."
    )
    try:
        address = ip_address(host)
        own, private = address.is_loopback or address.is_unspecified, address.is_private
    except ValueError:
        own, private = f".{host}".endswith(".localhost"), "." not in host or host.endswith(".local")
    if own:
        return (
            f"This link works only on this computer. For your network, serve with --host 0.0.0.0. {internet}"
        )
    return f"This link works only on your own network. {internet}" if private else ""
