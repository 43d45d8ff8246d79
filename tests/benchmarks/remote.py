#!/usr/bin/env python3
"""Times a plain log over HTTP and S3 on loopback, against the same log on disk.

usage: remote.py FELUCCA ACCESS_LOG

It needs nginx, curl and what .ci/s3-server does. S3 is timed twice: from SeaweedFS, and from nginx, which answers the
same requests for less of the processors' time. The time that curl takes to fetch the log shows what each server costs.
Each time is the best of several, of the whole process with the cache off. Exit status 1: a wrong answer or a missed goal.

TCP's congestion control matters on loopback, since BBR sets a timer for each packet. Where that is the system's choice,
root can time the usual CUBIC in a network namespace:
  unshare -n sh -c 'ip link set lo up && ip route change local 127.0.0.1 dev lo table local congctl cubic && remote.py …'
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

GOAL = 2.0
MOST_ROUNDS = 9
SECONDS_EACH = 5
QUESTION = "SEGMENT * UNIQUE"
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
  access_log off; sendfile on; tcp_nopush on; server {{ listen 127.0.0.1:{port}; root .; }}
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
}}
"""
CURL = ["curl", "-fs", "--noproxy", "*", "-o", os.devnull]
PATIENTLY = ["--retry", "300", "--retry-delay", "1", "--retry-all-errors"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as held:
        return held.getsockname()[1]


@contextmanager
def serving(*command: str | Path) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            yield
        finally:
            server.kill()


def best(command: list[str], endpoint: str = "") -> tuple[float, str]:
    env = {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
    times: list[float] = []
    while len(times) < 2 or (len(times) < MOST_ROUNDS and sum(times) < SECONDS_EACH):
        start = time.perf_counter()
        done = subprocess.run(command, env={"PATH": os.environ["PATH"], **env}, capture_output=True, check=False)
        times.append(time.perf_counter() - start)
        if done.returncode:
            sys.exit(done.stderr.decode())
    return min(times), done.stdout.decode()


def main(felucca: str, log: Path, folder: Path) -> bool:
    ask = [felucca, "query", QUESTION, "--no-cache"]
    from_disk, answer = best([*ask, str(log)])
    print(f"{'disk':18} {from_disk:6.3f} s")

    def meets_goal(name: str, url: str, endpoint: str) -> bool:
        seconds, rows = best([*ask, url], endpoint)
        fetching, _ = best([*CURL, f"{endpoint}/logs/access.log"])
        verdict = "WRONG" if rows != answer else "ok" if seconds <= GOAL * from_disk else "missed"
        print(f"{name:18} {seconds:6.3f} s  {seconds / from_disk:4.1f} times  {verdict:6}  (curl: {fetching:.3f} s)")
        return verdict == "ok"

    port = free_port()
    server = f"http://127.0.0.1:{port}"
    (folder / "logs").mkdir()
    (folder / "logs/access.log").symlink_to(log)
    (folder / "nginx.conf").write_text(NGINX.format(port=port))
    with serving(shutil.which("nginx") or "/usr/sbin/nginx", "-p", f"{folder}/", "-e", "stderr", "-c", "nginx.conf"):
        subprocess.run([*CURL, *PATIENTLY, "-I", f"{server}/logs/access.log"], check=True)
        met = [
            meets_goal("HTTP from nginx", f"{server}/logs/access.log", server),
            meets_goal("S3 from nginx", "s3://logs/access.log", server),
        ]

    port = free_port()
    server = f"http://127.0.0.1:{port}"
    signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "-u", "test:test", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
    (folder / "users.json").write_text(
        '{"identities": [{"name": "anonymous", "actions": ["Read"]},'
        '{"name": "test", "actions": ["Admin"], "credentials": [{"accessKey": "test", "secretKey": "test"}]}]}'
    )
    script = Path(__file__).parents[2] / ".ci/s3-server"
    with serving(script, folder / "data", str(port), f"-s3.config={folder}/users.json"):
        subprocess.run([*CURL, *PATIENTLY, *signed, "-X", "PUT", f"{server}/logs"], check=True)
        subprocess.run([*CURL, "--retry", "5", *signed, "-T", log, f"{server}/logs/access.log"], check=True)
        met.append(meets_goal("S3 from SeaweedFS", "s3://logs/access.log", server))
    return all(met)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(scratch)))
