"""Close waitress's idle connections early when it has many. Its loop visits every one of them for each request."""

from typing import Any

#: With more connections than this, one that has been idle for `CROWDED_IDLE_SECONDS` is closed.
CROWDED, CROWDED_IDLE_SECONDS = 500, 2


def close_idle_when_crowded(server: Any) -> None:
    """Add to the server's periodic check. A request or response that is under way is never cut short by it."""
    close_timed_out = server.maintenance

    def maintenance(now: float) -> None:
        close_timed_out(now)
        if len(server.active_channels) <= CROWDED:
            return
        for channel in server.active_channels.values():
            is_in_use = channel.request or channel.requests or channel.total_outbufs_len
            if not is_in_use and now - channel.last_activity > CROWDED_IDLE_SECONDS:
                channel.will_close = True

    server.maintenance = maintenance
