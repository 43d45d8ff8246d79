"""Errors, warnings, Ctrl-C, threads and Jupyter."""

import _thread
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import felucca
import psutil
import pyarrow
import pytest
from jupyter_client.manager import start_new_kernel

needs_unix = pytest.mark.skipif(sys.platform == "win32", reason="it needs sh or signals")
ENDLESS = (
    f'"{sys.executable}" -c "import os, time; '
    "print(os.getpid(), file=open('part', 'w')); os.rename('part', 'pid'); time.sleep(600)\""
)


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_an_error_says_where_and_what_to_do():
    with pytest.raises(felucca.UsageError, match="usr = 1") as caught:
        felucca.read("events.csv").filter("usr = 1").collect()
    assert (caught.value.cell, caught.value.setting, caught.value.help) == ("filter", "where", "did you mean `user`?")
    with pytest.raises(felucca.RunError, match="absent.log"):
        felucca.describe("absent.log")
    with pytest.raises(felucca.UsageError, match="16MB"):
        felucca.query("SEGMENT *", "events.csv", memory="1kB")
    with pytest.raises(felucca.UsageError, match="standard input"):
        felucca.read("-").collect()
    with pytest.raises(TypeError, match="timezone"):
        felucca.read("events.csv").options(timezone="UTC")


def test_every_warning_of_the_command_is_issued_every_time():
    with open("events.csv", "a") as file:
        file.write("2026-01-08T10:00:00Z,di,pay,pro,much,1,\n1,2,3,4,5,6,7,8,9\n")
    text = "SEGMENT * MEASURE sum(amount) STEP 1 week"
    command = [sys.executable, "-m", "felucca", "query", text, "events.csv"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        results = [felucca.query(text, "events.csv") for _ in range(2)]
    assert len(results[0].warnings) >= 3
    assert "".join(f"warning: {warning.message}\n" for warning in caught) == printed * 2
    assert {(warning.category, warning.filename) for warning in caught} == {(felucca.FeluccaWarning, __file__)}
    assert results[0].report["rejected"] == felucca.describe("events.csv")["rejected"] == 1
    with pytest.raises(felucca.RunError, match="rejected"):
        felucca.query(text, "events.csv", strict=True)


@needs_unix
def test_a_notebook_runs_no_command_until_it_is_trusted():
    chain = felucca.read("events.csv").take(1).reduce("echo ${x}", "line", params={"x": "$(touch ran); '"})
    with pytest.raises(felucca.UsageError, match="trust=True"):
        felucca.run(chain.save("n.felucca"))
    assert felucca.run("n.felucca", trust=True).to_dicts() == [{"line": "$(touch ran); '"}]
    assert not Path("ran").exists()


def test_another_thread_runs_meanwhile_and_an_interrupt_leaves_nothing():
    def interrupt():
        wait_until(Path("pid").exists)
        _thread.interrupt_main()

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        felucca.read(pyarrow.table({"n": [1]})).map(ENDLESS, "n").write("out/n.csv")
    assert [child for child in psutil.Process().children() if "felucca" in child.name()] == []
    assert has_ended(int(Path("pid").read_text()))
    assert list(Path().glob("out/*")) == []


@pytest.mark.parametrize(
    "stop",
    [pytest.param(lambda pid: os.killpg(pid, signal.SIGINT), marks=needs_unix), lambda pid: psutil.Process(pid).kill()],
)
def test_the_run_ends_with_python(stop):
    code = f"import felucca; felucca.read('events.csv').map({ENDLESS!r}, 'n').collect()"
    with subprocess.Popen([sys.executable, "-c", code], start_new_session=True, stderr=subprocess.PIPE) as python:
        wait_until(Path("pid").exists)
        family = psutil.Process(python.pid).children(recursive=True)
        stop(python.pid)
        assert b"felucca.RunError" not in python.communicate()[1]
    assert len(family) >= 2
    wait_until(lambda: all(has_ended(member.pid) for member in family))


@needs_unix
def test_jupyter_shows_charts_and_survives_an_interrupt(monkeypatch, folder):
    monkeypatch.setenv("IPYTHONDIR", str(folder / "ipython"))
    kernel, client = start_new_kernel()

    def outputs(code):
        messages = []
        client.execute_interactive(code, output_hook=messages.append, timeout=60)
        return {message["msg_type"]: message["content"] for message in messages}

    try:
        outputs("import felucca")
        for code in ["felucca.read('events.csv').retention()", "felucca.query('RETENTION *', 'events.csv')"]:
            html = outputs(code)["execute_result"]["data"]["text/html"]
            assert "<svg" in html and "<table" in html
        threading.Thread(target=lambda: (wait_until(Path("pid").exists), kernel.interrupt_kernel())).start()
        stopped = outputs(f"felucca.read('events.csv').map({ENDLESS!r}, 'n').collect()")
        assert stopped["error"]["ename"] == "KeyboardInterrupt"
        assert has_ended(int(Path("pid").read_text()))
    finally:
        client.stop_channels()
        kernel.shutdown_kernel()
