#!/usr/bin/env python3
"""Times `felucca capture` as it copies a full topic from a real Kafka broker on loopback, from its start to its last line.

Usage: kafka_capture.py FELUCCA [EVENTS]

It needs what .ci/kafka needs. The broker and the folder are in TMPDIR, which should be on the disk that is to be measured.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "peers"))
from capturing import query
from kafka_server import Broker

PARTITIONS = 4
RUNS = 3


def fill(broker: Broker, topic: str, events: int, codec: str) -> None:
    broker.create(topic, PARTITIONS)
    producer = broker.producer({"compression.type": codec, "linger.ms": 50})
    for number in range(events):
        event = {
            "type": "track",
            "messageId": f"{number * 0x9E3779B97F4A7C15:032x}",
            "userId": f"user{number % 50_000}",
            "event": "Order Completed",
            "timestamp": "2026-01-05T10:00:00.000Z",
            "properties": {"amount": number % 100, "currency": "EUR", "plan": "pro"},
        }
        producer.produce(topic, json.dumps(event), partition=number % PARTITIONS)
        if number % 50_000 == 0:
            producer.flush()
    assert producer.flush(120) == 0


def seconds_to_copy(felucca: str, url: str, properties: Path, events: int) -> float:
    folder = properties.with_name("captured")
    environment = os.environ | {"FELUCCA_KAFKA_CONFIG": str(properties)}
    counted: dict[Path, int] = {}
    lines = 0
    start = time.perf_counter()
    with subprocess.Popen([felucca, "capture", "--from", url, "--into", folder], env=environment) as process:
        try:
            while lines < events:
                assert process.poll() is None
                time.sleep(0.02)
                for path in folder.glob("*.jsonl"):
                    with path.open("rb") as file:
                        file.seek(counted.get(path, 0))
                        lines += file.read().count(b"\n")
                        counted[path] = file.tell()
            seconds = time.perf_counter() - start
        finally:
            process.terminate()
    assert query(felucca, folder, "SELECT count(*), count(DISTINCT messageId) FROM logs") == [[str(events)] * 2]
    shutil.rmtree(folder)
    return seconds


def main(felucca: str, events: int) -> None:
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder), is_timed=True) as broker:
        properties = Path(folder, "client.properties")
        secure = (f"localhost:{broker.sasl_port}", broker.login(), "SASL over TLS")
        for codec, (host, login, security) in [
            ("none", (broker.plain, "", "plain text")),
            ("lz4", secure),
            ("zstd", secure),
        ]:
            fill(broker, codec, events, codec)
            properties.write_text(login)
            runs = [seconds_to_copy(felucca, f"kafka://{host}/{codec}", properties, events) for _ in range(RUNS)]
            rate = events / statistics.median(runs)
            print(f"{rate:>10,.0f} events a second: {events:,} by {security}, compression {codec}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 2_000_000)
