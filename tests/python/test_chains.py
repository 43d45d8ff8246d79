"""Chains, their parameters and the notebooks that they make."""

import inspect
import re
import shutil
import subprocess
import sys
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import felucca
import pyarrow
import pytest
from felucca._commands import ReadOptions
from felucca._process import RunOptions


def column(rows, name="user"):
    return rows.to_arrow()[name].to_pylist()


def test_every_cell_of_the_manual_is_a_method_with_its_settings(project):
    sections = re.split(r"^## ", (project / "docs/cells.md").read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]
    assert len(sections) > 30
    for section in sections:
        method = getattr(felucca.Chain, section.split("`")[1])
        arguments = {name.rstrip("_") for name in inspect.signature(method).parameters}
        keys = set(re.findall(r"^\| `(\w+)` \|", section, flags=re.MULTILINE))
        assert arguments - {"self", "right", "others", "tables", "params"} == keys


def test_query_takes_every_setting_of_read():
    settings = ReadOptions.__annotations__.keys() - RunOptions.__annotations__.keys()
    assert settings == inspect.signature(felucca.read).parameters.keys() - {"path", "params"}


def test_the_examples_of_the_manual_run(project):
    shutil.copytree(project / "sample_data", "sample_data")
    page = (project / "docs/python.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, flags=re.DOTALL)
    assert len(examples) > 5
    subprocess.run([sys.executable, "-c", "\n".join(examples)], check=True)


def test_a_chain_branches_and_meets_again():
    paid, others = felucca.read("events.csv").split("event = 'pay'")
    assert column(paid.concat(others)) == ["ana", "cy", "ana", "bo"]
    assert column(others.join(paid, "user", how="anti")) == ["bo"]
    assert column(felucca.values(["user"], ["'di'"]).concat(paid.take(1))) == ["di", "ana"]
    assert column(paid.present(sort="user DESC")) == ["cy", "ana"]


def test_settings_take_the_values_of_python():
    events = felucca.read(Path("events.csv"))
    daily = events.segment(step=timedelta(days=1), since=date(2026, 1, 6), annotations={date(2026, 1, 6): "Launch"})
    assert column(daily, "value") == [1, 1]
    assert column(events.funnel(("view", "pay"), within=timedelta(hours=35)), "users") == [2, 1]
    assert column(events.funnel(("view", "pay"), within=timedelta(hours=33)), "users") == [2, 0]
    assert column(events.retention("view", return_="pay"), "users")[1] == 1


@pytest.mark.parametrize("value", ["x' OR 'a' = 'a", "${other}", "$${x}", "12", "1e3", "", "\\", 'é"\n', 7, -0.5, True])
def test_a_parameter_is_only_a_value(value):
    rows = felucca.query("SELECT ${x} AS x FROM logs LIMIT 1", "events.csv", params={"x": value}).to_dicts()
    assert rows == [{"x": value}] and type(rows[0]["x"]) is type(value)


def test_parameters_may_be_lists_dates_and_null():
    def users(where, **params):
        return column(felucca.read("events.csv").filter(where, params=params))

    assert users("plan IN (${plans})", plans=["free", "team", "'pro'"]) == ["bo", "cy"]
    assert users("time >= ${day}", day=date(2026, 1, 7)) == ["cy"]
    assert users("time = ${time}", time=datetime(2026, 1, 5, 11, tzinfo=timezone.utc)) == ["bo"]
    assert users("plan LIKE '${start}%' AND ${nothing} IS NULL", start="te", nothing=None) == ["cy"]
    with pytest.raises(felucca.UsageError, match="empty list"):
        users("plan NOT IN (${plans})", plans=[])


def test_each_cell_keeps_its_own_value_of_a_parameter():
    events = felucca.read("events.csv")
    free, team = (events.filter("plan = ${plan}", params={"plan": plan}) for plan in ["free", "team"])
    assert column(free.concat(team)) == ["bo", "cy"]
    with pytest.raises(felucca.UsageError, match="no parameter `plan`"):
        free.concat(events.filter("plan = '${plan}'")).collect()


def test_paths_and_events_are_never_searched_for_parameters():
    Path("${a}.csv").write_text("time,user,event\n2026-01-05T10:00:00Z,ana,${b}\n")
    chain = felucca.read("${a}.csv").segment("${b}")
    assert column(chain, "value") == column(felucca.run(chain.save("in/n.felucca")), "value") == [1]


def test_a_saved_notebook_gives_the_same_rows_from_elsewhere(folder):
    prices = pyarrow.table({"plan": ["pro"], "price": [9]})
    chain = felucca.read("events.csv").note("Prices").filter("plan = ${plan}", params={"plan": "pro"})
    chain = chain.join(prices, "plan").project(["hour(time) AS hour", "price"]).options(tz="Asia/Tokyo")
    chain.save("books/n.felucca")
    with pytest.raises(felucca.UsageError, match="replace=True"):
        chain.save("books/n.felucca")
    chain.save("books/n.felucca", replace=True)
    Path("moved").mkdir()
    for name in ["books", "events.csv"]:
        shutil.move(name, "moved")
    command = [sys.executable, "-m", "felucca", "run", "moved/books/n.felucca"]
    assert subprocess.check_output(command, text=True) == "hour,price\n9,9\n19,9\n"
    assert len(felucca.run("moved/books/n.felucca", params={"plan": "free"})) == 0


def test_sinks_run_at_once_and_only_once():
    written = felucca.read("events.csv").project("user").write("out.csv.gz")
    assert column(felucca.read("out.csv.gz")) == ["ana", "bo", "ana", "cy"]
    Path("out.csv.gz").unlink()
    assert len(written.collect()) == 4 and not Path("out.csv.gz").exists()
    assert felucca.run(written.save("n.felucca")).written == ["out.csv.gz"]
    felucca.read("events.csv").rollup("store", by="plan", compute="count(*) AS n")
    assert felucca.recall("store").to_dicts() == [{"n": 4}]


def test_pig_takes_parameters_and_tables():
    script = "rows = FILTER logs BY plan == '$plan';"
    assert column(felucca.read("events.csv").pig(script, params={"plan": "team"})) == ["cy"]


def test_a_chart_is_saved():
    felucca.read("events.csv").segment(unique=True).save_chart("daily.png")
    assert Path("daily.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
def test_a_window_that_cannot_open_is_an_error(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    for name in ["untitled.felucca", "untitled-2.felucca"]:
        with pytest.raises(felucca.RunError, match=f"no display.*{name}"):
            felucca.read("events.csv").open()
