"""Sends events to `felucca capture` with Segment's own client. Usage: segment_client.py FELUCCA"""

import logging
import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from capturing import listening, query
from segment.analytics.client import Client  # type: ignore[import-untyped]

KEY = "example"
PAYMENTS = 1000
WHEN = datetime(2026, 1, 5, 10, tzinfo=UTC)


def send(url: str, key: str, gzip: bool) -> list[Exception]:
    """Sends the same events each time, and gives the errors that the client reports."""
    errors: list[Exception] = []
    client = Client(key, host=url, gzip=gzip, max_retries=1, on_error=lambda error, _: errors.append(error))
    client.page(anonymous_id="device", name="Home", timestamp=WHEN, message_id="page")
    client.identify("Zoë", {"plan": "pro"}, anonymous_id="device", timestamp=WHEN, message_id="identify")
    for number in range(PAYMENTS):
        client.track(f"user{number % 10}", "pay", {"amount": number}, timestamp=WHEN, message_id=f"pay{number}")
    client.shutdown()
    return errors


def main(felucca: str) -> None:
    os.environ["no_proxy"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # The second round repeats the first after a kill, so it must add nothing.
        for gzip in (True, False):
            with listening(felucca, folder, "--key", KEY) as url:
                assert send(url, KEY, gzip) == []
        logging.disable(logging.ERROR)
        with listening(felucca, folder, "--key", "another") as url:
            refusals = send(url, KEY, gzip=False)
            assert refusals and all("401" in str(error) for error in refusals), refusals

        totals = "count(*), count(DISTINCT user), sum(properties.amount), min(time)"
        rows = query(felucca, folder, f"SELECT event, {totals} FROM logs GROUP BY event ORDER BY event")
        when = "2026-01-05T10:00:00Z"
        assert rows == [
            ["identify", "1", "1", "", when],
            ["page", "1", "1", "", when],
            ["pay", str(PAYMENTS), "10", str(sum(range(PAYMENTS))), when],
        ], rows
    print("Segment's client: ok")


if __name__ == "__main__":
    main(sys.argv[1])
