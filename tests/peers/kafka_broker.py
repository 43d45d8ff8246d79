"""Captures from and writes to a real Kafka broker, with librdkafka as the other client. Usage: kafka_broker.py FELUCCA"""

import json
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from confluent_kafka import TopicPartition
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    NewPartitions,
    ResourcePatternType,
    ResourceType,
)
from java_server import run_checks
from kafka_server import PASSWORD, Broker

KILLS = 50
RESTARTS = 5
COMPACTED = {"cleanup.policy": "compact", "segment.ms": "300", "min.cleanable.dirty.ratio": "0.01"}


def wait_until(holds: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 90
    while not holds():
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.01)


class Checks:
    def __init__(self, felucca: str, broker: Broker) -> None:
        self.felucca = felucca
        self.broker = broker
        self.folder = broker.folder
        self.host = f"localhost:{broker.sasl_port}"
        self.said = self.folder / "stderr"

    @contextmanager
    def running(self, *arguments: object, properties: str | None = None) -> Iterator[subprocess.Popen]:
        """It is killed on leaving the block."""
        file = self.folder / "client.properties"
        file.write_text(self.broker.login() if properties is None else properties)
        environment = os.environ | {"FELUCCA_KAFKA_CONFIG": str(file), "XDG_CACHE_HOME": str(self.folder / "cache")}
        command = [self.felucca, *map(str, arguments)]
        with self.said.open("w") as said, subprocess.Popen(command, env=environment, stderr=said) as process:
            try:
                yield process
            except BaseException:
                print(self.said.read_text(), file=sys.stderr)
                raise
            finally:
                process.kill()
        assert PASSWORD not in self.said.read_text()

    def capture(self, topic: str, host: str | None = None, properties: str | None = None, into: str | None = None):
        flags = ["--from", f"kafka://{host or self.host}/{topic}", "--into", self.folder / (into or topic)]
        return self.running("capture", *flags, "--file-size", "100KB", properties=properties)

    def events(self, folder: str) -> list[dict]:
        files = sorted((self.folder / folder).glob("*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_bytes().split(b"\n")[:-1]]

    def expect(self, folder: str, numbers: list[int] | range) -> None:
        wait_until(lambda: len(self.events(folder)) >= len(numbers), f"{len(numbers)} events in {folder}")
        assert sorted(event["n"] for event in self.events(folder)) == list(numbers), self.events(folder)

    def expect_words(self, words: str) -> None:
        wait_until(lambda: words in self.said.read_text(), f"the words {words!r}")

    def send(self, topic: str, numbers: range, settings: dict | None = None, **options: object) -> None:
        producer = self.broker.producer(settings)
        for number in numbers:
            producer.produce(topic, json.dumps({"n": number, "note": "a" * 200}), **options)
        assert producer.flush(60) == 0

    def every_codec_and_null_headers_are_read(self) -> None:
        self.broker.create("codecs")
        for index, codec in enumerate(["none", "gzip", "snappy", "lz4", "zstd"]):
            numbers = range(50 * index, 50 * index + 50)
            self.send("codecs", numbers, {"compression.type": codec, "linger.ms": 100}, headers=[("trace", None)])
        with self.capture("codecs"):
            self.expect("codecs", range(250))

    def every_login_works(self) -> None:
        folder = self.folder
        key = (folder / "client.key").read_text().strip().replace("\n", " \\\n  ")
        chain = (folder / "client.pem").read_text().strip().replace("\n", "\\n")
        trust = f"ssl.truststore.type=PEM\nssl.truststore.location={folder}/ca.pem\n"
        jaas = f'sasl.jaas.config=a.ScramLoginModule required \\\n username="ana" \\\n password="{PASSWORD}";'
        mutual = f"localhost:{self.broker.tls_port}"
        logins = [
            (self.broker.plain, ""),
            (self.host, self.broker.login("PLAIN")),
            (self.host, f"security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-256\n{trust}{jaas}"),
            (mutual, f"security.protocol=SSL\n{trust}ssl.keystore.location={folder}/client.both"),
            (mutual, f"security.protocol=SSL\n{trust}ssl.keystore.key={key}\nssl.keystore.certificate.chain={chain}"),
        ]
        self.broker.create("logins")
        self.send("logins", range(3))
        for index, (host, properties) in enumerate(logins):
            with self.capture("logins", host, properties, into=f"login{index}"):
                self.expect(f"login{index}", range(3))

    def mistakes_are_named_quickly(self) -> None:
        login = self.broker.login
        self.broker.create("orders")
        for topic, host, properties, words in [
            ("orders", self.host, login(password="wrong"), "the password"),
            ("orders", self.host, login("PLAIN", password="wrong"), "the password"),
            ("orders", self.host, login(authority="other.pem"), "ssl.ca.location"),
            ("orders", f"127.0.0.1:{self.broker.sasl_port}", login(), "not valid for name"),
            ("orders", f"localhost:{self.broker.tls_port}", login().replace("sasl_ssl", "ssl"), "ssl.key.location"),
            ("orders", self.host, "", "security.protocol"),
            ("orders", self.broker.plain, login(), "security.protocol"),
            ("ordres", self.host, login(), "did you mean `orders`"),
        ]:
            with self.capture(topic, host, properties) as process:
                assert process.wait(20) == 1
            assert words in self.said.read_text(), (words, self.said.read_text())

    def a_refused_topic_is_not_waited_for_in_silence(self) -> None:
        self.broker.create("private")
        topic = (ResourceType.TOPIC, "private", ResourcePatternType.LITERAL)
        rule = AclBinding(*topic, "User:ana", "*", AclOperation.DESCRIBE, AclPermissionType.ALLOW)
        self.broker.admin.create_acls([rule])[rule].result()
        with self.capture("private"):
            self.expect_words("ACLs")

    def an_interrupt_ends_a_wait_for_a_silent_server(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as silent:
            host = f"127.0.0.1:{silent.getsockname()[1]}"
            for command in (self.capture("silent", host, ""), self.running("run", self.notebook(1, "silent", host))):
                with command as process, silent.accept()[0]:
                    process.send_signal(signal.SIGINT)
                    assert process.wait(4) in (0, 130)

    def new_partitions_are_found_and_deleted_offsets_are_named(self) -> None:
        admin = self.broker.admin
        self.broker.create("grows")
        self.send("grows", range(5))
        with self.capture("grows"):
            self.expect("grows", range(5))
            admin.create_partitions([NewPartitions("grows", 2)])["grows"].result()
            wait_until(lambda: len(admin.list_topics("grows").topics["grows"].partitions) == 2, "a partition")
            self.send("grows", range(5, 8), partition=1)
            self.expect("grows", range(8))
        self.send("grows", range(8, 12), partition=0)
        for deletion in admin.delete_records([TopicPartition("grows", 0, 7)]).values():
            deletion.result()
        with self.capture("grows"):
            self.expect("grows", [*range(8), 10, 11])
            self.expect_words("deleted offsets 5 to 6 of partition 0")

    def a_topic_that_is_made_again_is_copied_from_its_start(self) -> None:
        def make_again(numbers: range) -> None:
            self.broker.admin.delete_topics(["again"])["again"].result()
            self.broker.create("again")
            self.send("again", numbers)

        self.broker.create("again")
        self.send("again", range(5))
        with self.capture("again"):
            self.expect("again", range(5))
        make_again(range(5, 20))
        with self.capture("again") as process:
            self.expect("again", range(20))
            self.expect_words("made again")
            # The new topic is past the old offset by the time that capture fetches again.
            process.send_signal(signal.SIGSTOP)
            make_again(range(20, 60))
            process.send_signal(signal.SIGCONT)
            self.expect("again", range(60))
        make_again(range(60, 62))
        with self.capture("again"):
            self.expect("again", range(62))

    def kills_and_restarts_lose_and_double_nothing(self) -> None:
        chance = random.Random(18)
        self.broker.create("events", 3, COMPACTED)
        producer = self.broker.producer({"transactional.id": "events", "compression.type": "zstd"})
        producer.init_transactions(60)
        committed: list[int] = []

        def send_round() -> None:
            """Compaction keeps each event that has `n`, and removes most of the others."""
            for is_committed in chance.sample([True, False], 2):
                producer.begin_transaction()
                numbers = range(len(committed), len(committed) + 100)
                for number in numbers:
                    key = f"{number}" if is_committed else f"aborted {number}"
                    producer.produce("events", json.dumps({"n": number if is_committed else -1}), key)
                    producer.produce("events", "{}" if number % 3 else None, f"often {number % 5}")
                assert producer.flush(90) == 0
                producer.commit_transaction(90) if is_committed else producer.abort_transaction(90)
                committed.extend(numbers if is_committed else [])

        def numbers() -> list[int]:
            return sorted(event["n"] for event in self.events("events") if "n" in event)

        def size() -> int:
            return sum(file.stat().st_size for file in (self.folder / "events").glob("*.jsonl"))

        for kill in range(KILLS):
            send_round()
            before = size()
            with self.capture("events") as process:
                # Some kills come while it starts, and the others once it is writing.
                if kill % 5 != 1:
                    wait_until(lambda before=before: size() > before, "a line")
                if kill % (KILLS // RESTARTS) == 5:
                    self.broker.stop(is_orderly=kill % 20 == 15)
                    self.broker.start()
                    send_round()
                    wait_until(lambda: len(numbers()) >= len(committed), "capture to carry on by itself")
                time.sleep(chance.uniform(0, 0.03))
                assert process.poll() is None, self.said.read_text()
        send_round()
        for folder in ("events", "compacted"):
            with self.capture("events", into=folder):
                wait_until(lambda at=folder: sum("n" in event for event in self.events(at)) >= len(committed), "all")
            events = self.events(folder)
            assert sorted(event["n"] for event in events if "n" in event) == committed
            places = Counter((event["_kafka"]["partition"], event["_kafka"]["offset"]) for event in events)
            assert max(places.values()) == 1
        assert len(self.events("compacted")) < len(self.events("events")) - len(committed) // 4, "nothing was compacted"

    def notebook(self, rows: int, topic: str, host: str | None = None, last_line: str = "") -> Path:
        lines = "".join(f"{number},user{number % 7},{'é' * 50}\n" for number in range(rows))
        (self.folder / "rows.csv").write_text(f"n,user,note\n{lines}{last_line}")
        notebook = self.folder / "write.felucca"
        notebook.write_text(f"""felucca = 1
            [[cell]]
            id = "rows"
            op = "read"
            path = "rows.csv"
            [[cell]]
            id = "out"
            op = "write"
            from = "rows"
            path = "kafka://{host or self.host}/{topic}"
            key = "user"
        """)
        return notebook

    def rows_are_written_all_or_not_at_all(self) -> None:
        rows = 60_000
        self.broker.create("out", 3)
        log = self.folder / "data/out-0/00000000000000000000.log"
        with self.running("run", self.notebook(10, "out", last_line="1,2,3,4\n"), "--strict") as process:
            assert process.wait(60) == 1
        assert self.broker.messages("out", "read_uncommitted") == []

        notebook = self.notebook(rows, "out")
        for ending in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
            size = log.stat().st_size
            with self.running("run", notebook) as process:
                wait_until(lambda size=size: log.stat().st_size > size + 1000, "the first messages")
                process.send_signal(ending)
                assert process.wait(10) != 0
            assert self.broker.messages("out") == []
        assert self.broker.messages("out", "read_uncommitted")

        with self.running("run", notebook) as process:
            assert process.wait(120) == 0, self.said.read_text()
        wait_until(lambda: len(self.broker.messages("out")) >= rows, "the commit")
        messages = self.broker.messages("out")
        for user in range(7):
            own = [message for message in messages if message.key() == f"user{user}".encode()]
            wanted = [{"n": number, "user": f"user{user}", "note": "é" * 50} for number in range(user, rows, 7)]
            assert [json.loads(message.value()) for message in own] == wanted
        assert len(messages) == rows

        # Java's client chooses a key's partition in this way, so its messages and these go together.
        self.broker.create("java", 3)
        producer = self.broker.producer({"partitioner": "murmur2"})
        for user in range(7):
            producer.produce("java", "{}", f"user{user}")
        assert producer.flush(60) == 0
        places = [{(one.key(), one.partition()) for one in all_} for all_ in (messages, self.broker.messages("java"))]
        assert places[0] == places[1]

    def two_cells_write_to_one_topic(self) -> None:
        self.broker.create("twice")
        notebook = self.notebook(100, "twice")
        second = f'[[cell]]\nid = "again"\nop = "write"\nfrom = "rows"\npath = "kafka://{self.host}/twice"\n'
        notebook.write_text(notebook.read_text() + second)
        with self.running("run", notebook, properties=f"{self.broker.login()}\ntransactional.id=own\n") as process:
            assert process.wait(60) == 0, self.said.read_text()
        wait_until(lambda: len(self.broker.messages("twice")) >= 200, "the commits")
        assert len(self.broker.messages("twice")) == 200

    def a_refused_write_leaves_nothing(self) -> None:
        self.broker.create("small", config={"max.message.bytes": "100000"})
        huge = f"1,user,{random.Random(1).randbytes(200_000).hex()}\n"
        for topic, words in [("small", "MessageTooLarge"), ("smal", "did you mean `small`")]:
            with self.running("run", self.notebook(100, topic, last_line=huge)) as process:
                assert process.wait(30) == 1
            assert words in self.said.read_text(), self.said.read_text()
        assert self.broker.messages("small") == []


def main(felucca: str, chosen: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder)) as broker:
        checks = Checks(felucca, broker)
        every = [
            checks.every_codec_and_null_headers_are_read,
            checks.every_login_works,
            checks.mistakes_are_named_quickly,
            checks.a_refused_topic_is_not_waited_for_in_silence,
            checks.an_interrupt_ends_a_wait_for_a_silent_server,
            checks.new_partitions_are_found_and_deleted_offsets_are_named,
            checks.a_topic_that_is_made_again_is_copied_from_its_start,
            checks.rows_are_written_all_or_not_at_all,
            checks.two_cells_write_to_one_topic,
            checks.a_refused_write_leaves_nothing,
            checks.kills_and_restarts_lose_and_double_nothing,
        ]
        run_checks(every, chosen)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
