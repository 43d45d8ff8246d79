"""Types on the way out and on the way in."""

from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import duckdb
import felucca
import pandas
import polars
import pyarrow
import pytest

TYPES = {
    "time": "timestamp[us, tz=UTC]",
    "user": "string",
    "event": "string",
    "plan": "string",
    "amount": "double",
    "zip": "string",
    "joined": "date32[day]",
}


def types(rows):
    return {field.name: str(field.type) for field in rows.to_arrow().schema}


def test_relay_foods_gives_the_published_cohorts(project):
    shared = project.parent / "shared"
    if not shared.exists():
        pytest.skip("there is no ../shared")
    orders = felucca.read(shared / "data/relay-foods/relay-foods.csv", time="OrderDate")
    table = orders.retention(step="1 month", periods=4).to_polars()
    published = polars.read_csv(shared / "cases/expected/relay-foods.csv", try_parse_dates=True)
    assert table.select(published.columns).equals(published)


def test_the_fields_of_a_text_file_get_their_types():
    events = felucca.read("events.csv").collect()
    assert types(events) == TYPES
    assert events.to_dicts()[2] == {
        "time": datetime(2026, 1, 6, 10, tzinfo=timezone.utc),
        "user": "ana",
        "event": "pay",
        "plan": "pro",
        "amount": 9.5,
        "zip": "01234",
        "joined": date(2025, 12, 1),
    }


@pytest.mark.parametrize("odd", ["n/a", "007", "$5", "+15551234", "123456789012345678901"])
def test_a_column_stays_text_if_a_number_would_lose_something(odd):
    Path("a.csv").write_text("k,n\n" + "".join(f"k,{n}\n" for n in range(50)) + f"k,{odd}\n")
    assert felucca.read("a.csv").to_arrow()["n"].to_pylist()[-2:] == ["49", odd]


@pytest.mark.parametrize(
    ("texts", "values"), [(["1.9", "1.10"], ["1.9", "1.10"]), (["9.50", "20"], [9.5, 20]), (["2.0", "1.25"], [2, 1.25])]
)
def test_versions_stay_text_and_prices_do_not(texts, values):
    Path("a.csv").write_text("k,n\n" + "".join(f"k,{text}\n" for text in texts))
    assert felucca.read("a.csv").to_arrow()["n"].to_pylist() == values


def test_durations_are_seconds_and_wide_types_are_numbers_where_they_fit():
    source = duckdb.sql(
        "SELECT 5::UBIGINT AS small, 18446744073709551615::UBIGINT AS large, 1.25::DECIMAL(38, 2) AS price"
    )
    assert felucca.read(source).to_dicts() == [{"small": 5, "large": "18446744073709551615", "price": 1.25}]
    assert felucca.read(polars.DataFrame({"wait": [timedelta(milliseconds=1500)]})).to_dicts() == [{"wait": 1.5}]


def test_an_empty_result_has_its_columns():
    nothing = felucca.read("events.csv").filter("user = 'nobody'").collect()
    assert len(nothing) == 0
    assert types(nothing) == TYPES | {"amount": "int64", "zip": "int64"}
    assert list(nothing.to_pandas().columns) == nothing.to_polars().columns == list(TYPES)


def test_times_are_in_the_zone_of_the_run():
    time = felucca.query("SELECT min(time) AS t FROM logs", "events.csv", tz="Asia/Tokyo").to_dicts()[0]["t"]
    assert time.isoformat() == "2026-01-05T09:00:00+09:00"


def test_whole_numbers_stay_exact_beside_nulls():
    large = 2**62 + 1
    source = pyarrow.table({"n": [large, None], "flag": [True, None]})
    frame = felucca.read(source).to_pandas()
    assert [str(dtype) for dtype in frame.dtypes] == ["Int64", "boolean"]
    assert frame.n[0] == large and frame.n[1] is pandas.NA


def test_other_libraries_take_a_result_as_it_is():
    daily = felucca.query("SEGMENT * UNIQUE", "events.csv")
    expected = [(date(2026, 1, 5), 2), (date(2026, 1, 6), 1), (date(2026, 1, 7), 1)]
    assert polars.DataFrame(daily).rows() == expected
    assert duckdb.sql("SELECT * FROM daily").fetchall() == expected
    assert duckdb.sql("SELECT count(*) FROM daily a, daily b").fetchall() == [(9,)]
    assert daily.to_duckdb(duckdb.connect()).fetchall() == expected


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: table.to_reader(),
        polars.from_arrow,
        lambda table: polars.from_arrow(table).with_columns(polars.col("user").cast(polars.Categorical)),
        lambda table: table.to_pandas().set_axis([7, 3, 4]),
        duckdb.from_arrow,
    ],
)
def test_a_data_frame_comes_back_as_it_went_in(convert):
    times = [datetime(2026, 1, day, 1, 2, 3, 4, timezone.utc) for day in (5, 5, 6)]
    columns = {
        "time": times,
        "user": ["1", "2", "1"],
        "text": ["=1+1", "", None],
        "day": [date(2026, 1, 1), None, date(1969, 1, 1)],
        "share": [0.1 + 0.2, None, -1e300],
    }
    events = felucca.read(convert(pyarrow.table(columns)))
    assert events.to_arrow().to_pydict() == columns
    assert events.segment(unique=True).to_arrow()["value"].to_pylist() == [2, 1]


def test_a_data_frame_joins_a_log():
    prices = pandas.DataFrame({"plan": ["pro", "team"], "price": [9, 20]})
    joined = felucca.read("events.csv").join(prices, "plan").aggregate(compute="sum(price) AS total")
    text = "SELECT sum(price) AS total FROM logs JOIN prices USING (plan)"
    assert (
        joined.to_dicts() == felucca.query(text, "events.csv", tables={"prices": prices}).to_dicts() == [{"total": 38}]
    )


def test_text_from_a_log_stays_text_when_shown():
    source = pyarrow.table({"name": ["<script>alert(1)</script>", "\x1b[2J"], "n": [1, 2]})
    for shown in [felucca.read(source).collect(), felucca.read(source).chart()]:
        html = shown._repr_html_()
        assert "<svg" in html and "&lt;script&gt;" in html and "<script" not in html
        assert "\x1b" not in html + repr(shown)
