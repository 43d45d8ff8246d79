"""Measures how many events a second `felucca capture` acknowledges. Usage: capture_speed.py FELUCCA [EVENTS]

The folder is made in TMPDIR, which should be on the disk that is to be measured.
"""

import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

from capturing import listening, query

BATCH = 100
CLIENTS = 8


def batch(first: int) -> bytes:
    events = [
        {
            "type": "track",
            "messageId": f"{number:032x}",
            "userId": f"user{number % 50_000}",
            "event": "Order Completed",
            "timestamp": "2026-01-05T10:00:00.000+00:00",
            "properties": {"amount": number % 100, "currency": "EUR", "plan": "pro"},
            "context": {"library": {"name": "capture_speed", "version": "1"}},
        }
        for number in range(first, first + BATCH)
    ]
    return json.dumps({"batch": events}).encode()


def post_all(url: str, bodies: list[bytes]) -> None:
    connection = HTTPConnection(url.removeprefix("http://"))
    for body in bodies:
        connection.request("POST", "/v1/batch", body)
        response = connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer


def main(felucca: str, events: int) -> None:
    bodies = [batch(first) for first in range(0, events, BATCH)]
    sent = len(bodies) * BATCH
    with tempfile.TemporaryDirectory() as name:
        with listening(felucca, Path(name)) as url, ThreadPoolExecutor(CLIENTS) as clients:
            start = time.perf_counter()
            list(clients.map(post_all, [url] * CLIENTS, [bodies[client::CLIENTS] for client in range(CLIENTS)]))
            seconds = time.perf_counter() - start
        assert query(felucca, Path(name), "SELECT count(*) FROM logs") == [[str(sent)]]
    print(f"{sent / seconds:,.0f} events a second: {sent:,} in batches of {BATCH} from {CLIENTS} clients")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 500_000)
