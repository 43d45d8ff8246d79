"""Copies a topic of librdkafka's built-in cluster, killing the copier as it goes. Usage: kafka_topic.py FELUCCA"""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

from capturing import capture, query
from confluent_kafka import Producer

TOPIC = "events"
KILLS = 100
EVENTS_A_ROUND = 200


def lines_in(folder: Path) -> int:
    return sum(file.read_bytes().count(b"\n") for file in folder.glob("*.jsonl"))


def wait_for(lines: int, folder: Path) -> None:
    deadline = time.monotonic() + 60
    while lines_in(folder) < lines:
        assert time.monotonic() < deadline, f"only {lines_in(folder)} of {lines} lines arrived"
        time.sleep(0.002)


def main(felucca: str) -> None:
    chance = random.Random(8)
    producer = Producer({"test.mock.num.brokers": 3, "compression.type": "lz4", "log_level": 3})
    metadata = producer.list_topics(TOPIC, timeout=10)
    partitions = len(metadata.topics[TOPIC].partitions)
    broker = next(iter(metadata.brokers.values()))
    flags = ["--from", f"kafka://{broker.host}:{broker.port}/{TOPIC}", "--file-size", "200KB"]

    with tempfile.TemporaryDirectory() as name:
        folder, sent = Path(name), 0
        for _ in range(KILLS):
            for number in range(sent, sent + EVENTS_A_ROUND):
                event = {"time": "2026-01-05T10:00:00Z", "user": f"user{number % 7}", "event": "pay", "n": number}
                producer.produce(TOPIC, json.dumps(event, indent=1).encode(), partition=number % partitions)
            sent += EVENTS_A_ROUND
            assert producer.flush(10) == 0
            stored = lines_in(folder)
            with capture(felucca, folder, *flags):
                # Some kills come while it starts, and the others once it is writing.
                wait_for(stored + chance.randrange(2), folder)
                time.sleep(chance.uniform(0, 0.01))

        with capture(felucca, folder, *flags):
            for odd in (b"plain\ntext", None, b"\xff\xfe"):
                producer.produce(TOPIC, odd, partition=0)
            assert producer.flush(10) == 0
            wait_for(sent + 2, folder)

        rows = query(felucca, folder, "SELECT count(*), count(DISTINCT n), sum(n), max(text), max(base64) FROM logs")
        assert rows == [[str(sent + 2), str(sent), str(sum(range(sent))), "plain\ntext", "//4="]], rows
        assert query(felucca, folder, "SEGMENT 'pay' UNIQUE") == [["2026-01-05", "7"]]
    print(f"Kafka: ok, {sent} events from {partitions} partitions through {KILLS} kills")


if __name__ == "__main__":
    main(sys.argv[1])
