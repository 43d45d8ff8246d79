"""Reads from and writes to a real Cassandra node, with its Python driver as the other client.

Usage: cassandra_node.py FELUCCA
"""

import csv
import io
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cassandra.concurrent import execute_concurrent_with_args
from cassandra_server import Node
from java_server import run_checks

PASSWORD = "s3cret#word"
# For each type, a value as CQL writes it, and as Felucca then does.
TYPES = {
    "ascii": ("'a'", "a"),
    "text": ("'007'", "007"),
    "boolean": ("true", "true"),
    "tinyint": ("-128", "-128"),
    "smallint": ("300", "300"),
    "int": ("70000", "70000"),
    "bigint": ("9223372036854775807", "9223372036854775807"),
    "varint": ("-123456789012345678901234567890", "-123456789012345678901234567890"),
    "decimal": ("0.012345678901234567890", "0.012345678901234567890"),
    "float": ("1.1", "1.1"),
    "double": ("0.30000000000000004", "0.30000000000000004"),
    "timestamp": ("'2026-01-05 10:00:00.123+0100'", "2026-01-05T09:00:00.123Z"),
    "date": ("'1969-12-31'", "1969-12-31"),
    "time": ("'10:00:00.000000001'", "10:00:00.000000001"),
    "duration": ("-1y2d90m", "-12mo2d1h30m"),
    "uuid": ("f47ac10b-58cc-4372-a567-0e02b2c3d479", "f47ac10b-58cc-4372-a567-0e02b2c3d479"),
    "timeuuid": ("50554d6e-29bb-11e5-b345-feff819cdc9f", "50554d6e-29bb-11e5-b345-feff819cdc9f"),
    "inet": ("'2001:db8::1'", "2001:db8::1"),
    "blob": ("0x00ff41", "0x00ff41"),
    "list<double>": ("[2.5, NaN]", '[2.5,"NaN"]'),
    "set<text>": ("{'b', 'a\"'}", '["a\\"","b"]'),
    "map<int, frozen<list<date>>>": ("{10: ['2026-01-05'], 9: []}", '{"9":[],"10":["2026-01-05"]}'),
    "tuple<int, text>": ("(null, '1')", '[null,"1"]'),
    "place": ("{city: 'İzmir'}", '{"city":"İzmir","zip":null}'),
    "vector<float, 2>": ("[0.5, 1.1]", "[0.5,1.1]"),
}


class Checks:
    def __init__(self, felucca: str, node: Node) -> None:
        self.felucca = felucca
        self.node = node
        self.folder = node.folder
        self.keyspace = f"cassandra://localhost:{node.port}/shop"
        self.session = node.connect()
        self.cql = self.session.execute
        self.cql("CREATE KEYSPACE shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
        self.cql("USE shop")
        self.cql(f"CREATE ROLE ana WITH LOGIN = true AND PASSWORD = '{PASSWORD}'")
        self.configure()

    def configure(self, password: str | None = PASSWORD, cqlshrc: str = "") -> None:
        folder = self.folder / ".cassandra"
        folder.mkdir(exist_ok=True)
        login = f"[PlainTextAuthProvider]\nusername = ana\npassword = {password}\n"
        (folder / "credentials").write_text(login if password else "")
        (folder / "cqlshrc").write_text(cqlshrc)

    def start(self, *arguments: object) -> subprocess.Popen:
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder)}
        command = [self.felucca, *map(str, arguments)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=self.folder, env=environment, stdout=pipe, stderr=pipe, text=True)

    def run(self, *arguments: object, status: int = 0) -> tuple[str, str]:
        process = self.start(*arguments)
        output, said = process.communicate(timeout=120)
        assert process.returncode == status and PASSWORD not in said, (arguments, process.returncode, said)
        return output, said

    def query(self, text: str, path: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(self.run("query", text, path, "--verbatim")[0])))[1:]

    def copying(self, source: str, target: str) -> list[str]:
        cells = f'[[cell]]\nid = "in"\nop = "read"\npath = "{source}"\n'
        cells += f'[[cell]]\nid = "out"\nop = "write"\nfrom = "in"\npath = "{target}"\n'
        (self.folder / "copy.felucca").write_text(f"felucca = 1\n{cells}")
        return ["run", "copy.felucca", "--strict"]

    def count(self, table: str) -> int:
        return self.cql(f"SELECT count(*) FROM {table}").one()[0]

    def every_type_is_read_and_written_without_loss(self) -> None:
        self.cql("CREATE TYPE place (city text, zip int)")
        names = [f'"Of ""{index:02}"", x"' for index in range(len(TYPES))]
        columns = ", ".join(f"{name} {kind}" for name, kind in zip(names, TYPES, strict=True))
        for table in ('"Types"', "copied"):
            self.cql(f"CREATE TABLE {table} (id int PRIMARY KEY, {columns})")
        literals = ", ".join(literal for literal, _ in TYPES.values())
        self.cql(f'INSERT INTO "Types" (id, {", ".join(names)}) VALUES (1, {literals})')
        self.cql('INSERT INTO "Types" (id) VALUES (2)')
        rows = self.query("SELECT * FROM logs ORDER BY id", f"{self.keyspace}/Types")
        assert rows == [["1", *(text for _, text in TYPES.values())], ["2", *[""] * len(TYPES)]], rows
        self.run(*self.copying(f"{self.keyspace}/Types", f"{self.keyspace}/copied"))
        original, copied = (list(self.cql(f"SELECT JSON * FROM {table}")) for table in ('"Types"', "copied"))
        assert original == copied, copied

        self.cql("CREATE TABLE hits (page text PRIMARY KEY, hits counter)")
        self.cql("UPDATE hits SET hits = hits + 3 WHERE page = '/'")
        assert self.query("SELECT * FROM logs", f"{self.keyspace}/hits") == [["/", "3"]]

    def a_table_gives_the_same_answers_as_a_file(self) -> None:
        self.cql("""CREATE TABLE events (user_id text, shard int, time timestamp, event text, amount decimal,
            PRIMARY KEY ((user_id, shard), time))""")
        table = f"{self.keyspace}/events"
        assert self.query("SELECT count(*) FROM logs", table) == [["0"]]
        # One user has more rows than a page.
        rows = [
            (
                f"u{n * n % 499 if n % 2 else 0}",
                1,
                1_767_225_600_000 + n * 200_000,
                ("view", "cart", "pay")[n % 3],
                n % 50,
            )
            for n in range(10_000)
        ]
        insert = self.session.prepare("INSERT INTO events (user_id, shard, time, event, amount) VALUES (?, ?, ?, ?, ?)")
        execute_concurrent_with_args(self.session, insert, rows)
        with (self.folder / "events.csv").open("w") as file:
            csv.writer(file).writerows([("user_id", "shard", "time", "event", "amount"), *rows])
        questions = [
            "SEGMENT * UNIQUE",
            "FUNNEL 'view', 'cart', 'pay'",
            "RETENTION 'view' RETURN 'pay'",
            "SELECT user, count(*), sum(amount), max(time) FROM logs WHERE event <> 'cart' GROUP BY user ORDER BY user",
            "SELECT count(*) FROM logs a JOIN logs b ON a.time = b.time",
        ]
        for question in questions:
            assert self.query(question, table) == self.query(question, "events.csv") != [], question
        notebook = 'felucca = 1\n[[cell]]\nid = "logs"\nop = "read"\npath = "${from}"\n'
        notebook += '[[cell]]\nid = "visits"\nop = "sessions"\nfrom = "logs"\n'
        notebook += '[[cell]]\nid = "answer"\nop = "aggregate"\nfrom = "visits"\nby = ["user"]\ncompute = ["count(*)", "max(session)"]\n'
        shown = []
        for path in (table, "events.csv"):
            (self.folder / "same.felucca").write_text(notebook.replace("${from}", path))
            shown.append(self.run("run", "same.felucca", "--show", "answer")[0])
        assert shown[0] == shown[1] and shown[0].count("\n") > 100
        described = json.loads(self.run("describe", table, "--json")[0])
        assert (described["format"], described["records"], described["roles"]["user"]) == (
            "cassandra",
            10_000,
            "user_id",
        )

        def bytes_read(question: str) -> int:
            self.run("query", question, table, "--report", "report.json")
            return json.loads((self.folder / "report.json").read_text())["bytes_read"]

        assert 0 < 3 * bytes_read("SELECT sum(shard) FROM logs") < bytes_read("SELECT * FROM logs")
        self.cql("DELETE FROM events WHERE user_id = 'u0' AND shard = 1")
        left = sum(user != "u0" for user, *_ in rows)
        assert self.query("SELECT count(*) FROM logs", table) == [[str(left)]]

    def bad_rows_stop_a_write_before_it_starts(self) -> None:
        self.cql("CREATE TABLE orders (id int PRIMARY KEY, n tinyint)")
        good = "".join(f"{number},1\n" for number in range(10_000))
        for text, words in [
            (f"id,n\n{good}-1,128\n", '"128" does not fit `n`, which is tinyint'),
            (f"id,n\n{good}07,1\n", "two rows have the primary key id"),
            (f"id,n\n{good},1\n", "a row has no `id`"),
            (f"id,n\n{good}1,2,3\n", "rejected"),
            (f"id,nn\n{good}", "did you mean `n`"),
            ("n\n1\n", "lack `id`"),
        ]:
            (self.folder / "orders.csv").write_text(text)
            said = self.run(*self.copying("orders.csv", f"{self.keyspace}/orders"), status=1)[1]
            assert words in said, said
        assert self.count("orders") == 0

    def a_crash_leaves_whole_rows_and_another_run_completes_them(self) -> None:
        rows = 30_000
        self.cql("CREATE TABLE many (id int PRIMARY KEY, twice int, note text)")
        lines = "".join(f"{number},{2 * number},n{number}\n" for number in range(rows))
        (self.folder / "many.csv").write_text(f"id,twice,note\n{lines}")
        command = self.copying("many.csv", f"{self.keyspace}/many")

        def writing() -> subprocess.Popen:
            self.cql("DELETE FROM many WHERE id = 200")
            process = self.start(*command)
            while not self.cql("SELECT id FROM many WHERE id = 200").one():
                assert process.poll() is None, process.communicate()
            return process

        for ending in (signal.SIGKILL, signal.SIGINT):
            process = writing()
            process.send_signal(ending)
            assert process.wait(5) != 0
            found = list(self.cql("SELECT id, twice, note FROM many"))
            assert 0 < len(found) < rows and all((twice, note) == (2 * id_, f"n{id_}") for id_, twice, note in found)

        # The node goes away during a write and during a read, and both wait for it.
        process = writing()
        self.node.stop(is_orderly=True)
        self.node.start()
        assert process.wait(120) == 0, process.communicate()
        self.session = self.node.connect()
        self.cql = self.session.execute
        self.cql("USE shop")
        assert sorted(self.cql("SELECT id, twice, note FROM many")) == [(n, 2 * n, f"n{n}") for n in range(rows)]

        process = self.start("read", f"{self.keyspace}/many", "--fields", "id,twice,note", "--threads", "1")
        first = process.stdout.readline()
        self.node.stop(is_orderly=True)
        self.node.start()
        printed = [first, *process.stdout]
        assert process.wait(10) == 0, process.stderr.read()
        assert sorted(printed) == sorted(["id,twice,note\n", *lines.splitlines(keepends=True)]), len(printed)

    def mistakes_are_named_quickly(self) -> None:
        self.cql("CREATE TABLE plain (id int PRIMARY KEY)")
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            for password, path, words in [
                ("wrong", f"{self.keyspace}/plain", "the password is wrong"),
                (None, f"{self.keyspace}/plain", "needs a user name"),
                (PASSWORD, f"{self.keyspace}/plian", "did you mean `plain`"),
                (PASSWORD, f"{self.keyspace}s/plain", "did you mean `shop`"),
                (PASSWORD, f"cassandra://127.0.0.1:{closed.getsockname()[1]}/shop/plain", "refused"),
            ]:
                self.configure(password)
                start = time.monotonic()
                said = self.run("read", path, status=1)[1]
                assert words in said and time.monotonic() - start < 15, said
        with socket.create_server(("127.0.0.1", 0)) as silent:
            process = self.start("read", f"cassandra://127.0.0.1:{silent.getsockname()[1]}/shop/plain")
            with silent.accept()[0]:
                process.send_signal(signal.SIGINT)
                assert process.wait(3) == 130

    def tls_checks_the_certificate(self) -> None:
        def read(host: str, authority: str) -> str:
            self.configure(cqlshrc=f"[connection]\nssl = true\n[ssl]\ncertfile = {authority}\n")
            return "".join(self.start("read", f"cassandra://{host}:{self.node.port}/system/local").communicate())

        if "cassandra-tls" in read("localhost", "ca.pem"):
            print("this build has no TLS for Cassandra, and says so")
        else:
            assert "Murmur3Partitioner" in read("localhost", "ca.pem")
            assert "Murmur3Partitioner" in read("127.0.0.1", "server.pem")
            assert "UnknownIssuer" in read("localhost", "other.pem")
            assert "not valid for name" in read("127.0.0.1", "ca.pem")
        self.configure()


def main(felucca: str, chosen: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, Node(Path(folder)) as node:
        checks = Checks(felucca, node)
        every = [
            checks.every_type_is_read_and_written_without_loss,
            checks.a_table_gives_the_same_answers_as_a_file,
            checks.bad_rows_stop_a_write_before_it_starts,
            checks.mistakes_are_named_quickly,
            checks.tls_checks_the_certificate,
            checks.a_crash_leaves_whole_rows_and_another_run_completes_them,
        ]
        run_checks(every, chosen)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
