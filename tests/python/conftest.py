"""The tests run on the installed wheel, each in an empty folder with a cache of its own. `.ci/python` runs them."""

import tempfile
from pathlib import Path

import pytest

EVENTS = """\
time,user,event,plan,amount,zip,joined
2026-01-05T00:00:00Z,ana,view,pro,,01234,2025-12-01
2026-01-05T11:00:00Z,bo,view,free,,98765,2025-12-02
2026-01-06T10:00:00Z,ana,pay,pro,9.50,01234,2025-12-01
2026-01-07T23:59:59Z,cy,pay,team,20,55555,
"""


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore::felucca.FeluccaWarning")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """It has `events.csv`. No test may leave a temporary file."""
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    Path("events.csv").write_text(EVENTS)
    yield tmp_path
    assert list(temporary.iterdir()) == []


@pytest.fixture
def project():
    return Path(__file__).resolve().parents[2]
