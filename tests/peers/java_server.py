"""Runs a server from Maven Central on loopback, for the scripts beside this one. It needs java, mvn and openssl."""

import random
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

JAVA = ["java", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true"]
QUICK_START = "-XX:TieredStopAtLevel=1"


def class_path(*artifacts: str) -> str:
    return subprocess.check_output([Path(__file__).parents[2] / ".ci/maven", *artifacts], text=True).strip()


def free_ports(count: int) -> list[int]:
    """They are below those that outgoing connections get, which could take one while its server restarts."""
    ports: set[int] = set()
    while len(ports) < count:
        with suppress(OSError), socket.create_server(("127.0.0.1", random.randrange(20_000, 32_000))) as held:
            ports.add(held.getsockname()[1])
    return list(ports)


def make_certificates(folder: Path) -> None:
    """Makes ca.pem, which signs server.pem (for localhost) and client.pem, and other.pem, which signs nothing.

    Each has its key in NAME.key, and both together in NAME.both.
    """
    for name in ("ca", "other", "server", "client"):
        command = "openssl req -x509 -newkey rsa:2048 -nodes -days 2"
        command += f" -subj /CN={name} -keyout {name}.key -out {name}.pem"
        if name in ("server", "client"):
            command += (
                " -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost"
            )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        (folder / f"{name}.both").write_text(
            "".join((folder / f"{name}.{part}").read_text() for part in ("key", "pem"))
        )


class Server:
    """Runs within a `with` block."""

    def __init__(self, command: list[str], folder: Path, port: int) -> None:
        self.command = command
        self.folder = folder
        self.port = port

    def start(self) -> None:
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=output, stderr=output)
        deadline = time.monotonic() + 180
        while True:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                return
            except OSError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    self.stop()
                    raise RuntimeError(f"the server did not start:\n{log.read_text()[-3000:]}") from None
                time.sleep(0.1)

    def stop(self, is_orderly: bool = False) -> None:
        self.process.terminate() if is_orderly else self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def run_checks(checks: list[Callable[[], None]], chosen: list[str]) -> None:
    """Runs those whose names hold one of the words, or all if there are none."""
    for check in checks:
        if not chosen or any(word in check.__name__ for word in chosen):
            check()
            print("ok  ", check.__name__.replace("_", " "), flush=True)
