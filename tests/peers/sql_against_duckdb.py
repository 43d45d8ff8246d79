#!/usr/bin/env python3
"""Runs generated SELECT statements in Felucca and in DuckDB, and fails if their rows differ."""

import argparse
import csv
import datetime
import io
import json
import math
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb

Cell = str | float | None
Row = list[Cell]

WORDS = ["ana", "Bo", "cy", "dee", "a_b", "çay"]
COLUMNS = {
    "id": "BIGINT",
    "n": "BIGINT",
    "k": "BIGINT",
    "word": "VARCHAR",
    "tag": "VARCHAR",
    "day": "DATE",
    "seen": "TIMESTAMP",
}
TABLES = {"a": 40, "b": 12}
FLAGS = [[], ["--threads", "1"], ["--memory", "16MB"], ["--without", "fusion"]]


@dataclass
class Source:
    """What follows FROM, and the columns that it offers."""

    text: str
    numbers: list[str]
    words: list[str]
    days: list[str]
    # Together they tell any two rows apart, if the source has such columns.
    ids: list[str]


def table(name: str, alias: str) -> Source:
    def own(*columns: str) -> list[str]:
        return [f"{alias}.{column}" for column in columns]

    return Source(f"{name} {alias}", own("id", "n", "k"), own("word", "tag"), own("day"), own("id"))


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def pick(self, *choices: Callable[[], str]) -> str:
        return self.random.choice(choices)()

    def one_of(self, choices: str) -> str:
        return self.random.choice(choices.split("|"))

    def maybe(self, text: str) -> str:
        return text if self.random.random() < 0.5 else ""

    def rows(self, count: int) -> list[list[object]]:
        def sometimes(value: object) -> object:
            return None if self.random.random() < 0.15 else value

        def row(number: int) -> list[object]:
            day = datetime.date(2025, 12, 20) + datetime.timedelta(self.random.randrange(60))
            words = [self.random.choice(WORDS), self.random.choice(WORDS[:3])]
            seen = datetime.datetime.fromisoformat("2026-01-01") + datetime.timedelta(
                minutes=self.random.randrange(9000)
            )
            return [
                number,
                *map(sometimes, [self.random.randint(-20, 120), self.random.randrange(4), *words, day, seen]),
            ]

        return [row(number) for number in range(count)]

    def number(self, source: Source, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.3:
            return self.random.choice(source.numbers)

        def inner() -> str:
            return self.number(source, depth - 1)

        def days() -> str:
            if not source.days:
                return inner()
            unit = self.one_of("day|month|year")
            return f"date_diff('{unit}', {self.random.choice(source.days)}, DATE '2026-01-15')"

        def date_part() -> str:
            if not source.days:
                return inner()
            day = self.random.choice(source.days)
            day = self.one_of(
                f"{day}|last_day({day})|time_bucket(INTERVAL 3 DAYS, {day})|time_bucket(INTERVAL 2 MONTHS, {day})"
            )
            return self.one_of(
                "day(#)|quarter(#)|dayofweek(#)|dayofyear(#)|weekofyear(#)|extract(isoyear FROM #)"
            ).replace("#", day)

        def duration() -> str:
            if not source.days:
                return inner()
            part = self.one_of("epoch|day|hour|minute")
            return f"CAST(extract({part} FROM {self.time(source)} - {self.time(source)}) AS BIGINT)"

        def of_list() -> str:
            items, word = self.words(source), self.word(source, 0)
            return self.one_of(
                f"len({items})|length(list_distinct({items}))|list_position({items}, coalesce({word}, 'n'))"
            )

        return self.pick(
            duration,
            of_list,
            lambda: f"({inner()} {self.one_of('+|-|*')} {inner()} {self.one_of('+|-|*')} {self.random.randint(-3, 9)})",
            lambda: f"({inner()} {self.one_of('%|//')} {self.random.randint(2, 7)})",
            lambda: f"{self.one_of('coalesce|nullif|least|greatest')}({inner()}, {inner()} + 0)",
            lambda: f"abs({inner()})",
            lambda: f"CAST(round({inner()} / 4) AS BIGINT)",
            lambda: f"length({self.word(source, depth - 1)})",
            lambda: f"CASE WHEN {self.condition(source, depth - 1)} THEN {inner()} {self.maybe(f'ELSE {inner()}')} END",
            days,
            lambda: f"{self.one_of('sign|abs')}(mod({inner()}, {self.random.randint(2, 7)}))",
            lambda: f"{self.one_of('strlen|ascii')}({self.word(source, depth - 1)})",
            lambda: f"position('a' IN {self.word(source, depth - 1)})",
            lambda: f"levenshtein(replace({self.word(source, 0)}, 'ç', 'c'), 'any')",
            date_part,
        )

    def time(self, source: Source) -> str:
        seen, count = self.random.choice(source.days).replace(".day", ".seen"), self.number(source, 0)
        moves = f"INTERVAL '1 day 90 minutes'|INTERVAL ({count}) HOUR|{count} * INTERVAL 2 DAYS|'1.5 hours'::interval"
        return "(" + seen + self.maybe(f" {self.one_of('+|-')} {self.one_of(moves)}") + ")"

    def words(self, source: Source) -> str:
        """A list."""
        word = self.word(source, 0)
        return self.pick(
            lambda: f"[{word}, {self.word(source, 0)}, 'cy']",
            lambda: f"str_split('x' || {word} || 'x', 'a')",
            lambda: f"list_sort(regexp_extract_all({word}, '[a-z]'))",
        )

    def word(self, source: Source, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.5:
            return self.random.choice(source.words)

        def inner() -> str:
            return self.word(source, depth - 1)

        return self.pick(
            lambda: f"{self.one_of('lower|upper')}({inner()})",
            lambda: f"({inner()} || '.' || {inner()})",
            lambda: f"concat('x', substr({inner()}, {self.random.randint(-2, 3)}, 2))",
            lambda: f"replace({inner()}, 'a', 'oo')",
            lambda: f"coalesce({inner()}, 'none')",
            lambda: f"CASE {self.number(source, 0)} WHEN 1 THEN {inner()} WHEN 2 THEN 'two' END",
            lambda: f"{self.one_of('left|right')}({inner()}, {self.random.randint(-4, 4)})",
            lambda: f"{self.one_of('lpad|rpad')}({inner()}, {self.random.randint(0, 6)}, 'xy')",
            lambda: f"concat_ws('-', reverse({inner()}), repeat({inner()}, 2))",
            lambda: f"regexp_replace({inner()}, '([ae])', '\\1\\1$', '{self.one_of('|g|gi')}')",
            lambda: f"translate(trim({self.one_of('BOTH|LEADING|TRAILING')} 'a' FROM {inner()}), 'ey', 'i')",
            lambda: f"('h' || left({self.one_of('md5|sha256')}({inner()}), 3))",
            lambda: f"{self.words(source)}[{self.one_of('1|2|-1|' + self.number(source, 0))}]",
            lambda: f"array_to_string(string_split({inner()}, 'a'), '+')",
        )

    def condition(self, source: Source, depth: int = 2) -> str:
        def number() -> str:
            return self.number(source, max(depth - 1, 0))

        def word() -> str:
            return self.word(source, max(depth - 1, 0))

        def inner() -> str:
            return self.condition(source, depth - 1)

        if depth > 0 and self.random.random() < 0.4:
            return f"({self.maybe('NOT')} {inner()} {self.one_of('AND|OR')} {inner()})"
        negation, comparison = self.maybe("NOT"), self.one_of("=|<>|<|<=|>|>=")

        def elapsed() -> str:
            return (
                f"{self.time(source)} - {self.time(source)} {comparison} INTERVAL 30 HOURS" if source.days else "true"
            )

        return self.pick(
            elapsed,
            lambda: f"{negation} list_contains({self.words(source)}, {word()})",
            lambda: f"{number()} {comparison} {number()}",
            lambda: f"{word()} {comparison} {word()}",
            lambda: f"{number()} {negation} BETWEEN 2 AND {self.random.randint(2, 60)}",
            lambda: f"{number()} {negation} IN (1, 2, {self.one_of('3|NULL|10')})",
            lambda: f"{word()} {negation} {self.one_of('LIKE|ILIKE')} '{self.one_of('%a%|b_|_a%|%y')}'",
            lambda: f"{word()} IS {negation} NULL",
            lambda: f"{number()} IS {negation} DISTINCT FROM {number()}",
            lambda: f"{negation} regexp_full_match({word()}, '.[ao].?')",
        )

    def aggregate(self, source: Source) -> str:
        call = self.pick(
            lambda: "count(*)",
            lambda: f"count({self.maybe('DISTINCT')} {self.word(source, 1)})",
            lambda: f"sum({self.maybe('DISTINCT')} {self.number(source, 1)})",
            lambda: f"{self.one_of('min|max')}({self.number(source, 1)})",
            lambda: f"quantile_disc({self.number(source, 1)}, {self.one_of('0|0.3|0.5|1')})",
            lambda: f"percentile_disc(0.7) WITHIN GROUP (ORDER BY {self.number(source, 1)})",
        )
        return call + self.maybe(f" FILTER (WHERE {self.condition(source, 1)})")

    def statistic(self, source: Source) -> str:
        """DuckDB has NaN where Felucca has null, and its sums of squares are a little off."""
        y, x = self.number(source, 1), self.number(source, 1)
        call = self.pick(
            lambda: f"{self.one_of('stddev|stddev_pop|variance|var_pop')}({y})",
            lambda: f"{self.one_of('corr|covar_samp|covar_pop|regr_slope|regr_intercept|regr_r2')}({y}, {x})",
            lambda: f"percentile_cont(0.3) WITHIN GROUP (ORDER BY {y}{self.maybe(' DESC')})",
            lambda: f"{self.one_of('bool_and|bool_or')}({self.condition(source, 1)})::integer",
            lambda: f"coalesce(count_if({self.condition(source, 1)}), 0)",
        )
        return f"round(TRY_CAST({call} AS DECIMAL(18, 6)) + 0.00012345, 3)"

    def text_aggregate(self, source: Source) -> str:
        word = self.word(source, 1)
        order = f"ORDER BY {self.number(source, 0)}{self.direction()}, {word}"
        return self.pick(
            lambda: f"string_agg({word}, '+' {order})",
            lambda: f"string_agg(DISTINCT {word}, '+' ORDER BY {word}{self.direction()})",
            lambda: f"array_to_string(list({word} {order}) FILTER (WHERE {word} IS NOT NULL), '/')",
            lambda: f"any_value({word} {order})",
            lambda: f"{self.one_of('arg_min|arg_max')}({word}, 'z' || {self.number(source, 0)} || {word})",
        )

    def subquery(self, outer: Source, depth: int) -> tuple[Source, str]:
        """An inner table with the outer columns beside its own, and its FROM and WHERE."""
        alias = f"s{self.random.randrange(10**6)}"
        inner = table(self.one_of("a|b"), alias)
        both = Source("", inner.numbers * 3 + outer.numbers, inner.words * 3 + outer.words, inner.days, [])
        tie = self.pick(
            lambda: "true",
            lambda: f"{self.word(inner, 0)} = {self.word(outer, 0)}",
            lambda: (
                f"{alias}.k = {self.number(outer, 1)} AND {alias}.id {self.one_of('<|>=|<>')} {self.number(outer, 0)}"
            ),
            lambda: self.condition(both, 1),
        )
        nested = f" AND {self.subquery_test(both, depth - 1)}" if depth > 0 and self.random.random() < 0.3 else ""
        if self.random.random() < 0.15:
            return inner, f"FROM {inner.text} JOIN (VALUES (1), (3)) odd(number) ON {tie} AND number > {alias}.k"
        return inner, f"FROM {inner.text} WHERE {tie}{self.maybe(f' AND {self.condition(inner, 0)}')}{nested}"

    def subquery_value(self, outer: Source, depth: int = 1) -> str:
        inner, rest = self.subquery(outer, depth)
        number, grouped = self.number(inner, 1), f"GROUP BY {self.word(inner, 0)}"
        return self.pick(
            lambda: f"(SELECT {self.aggregate(inner)} + {self.one_of('0|' + self.number(outer, 0))} {rest})",
            lambda: (
                f"(SELECT count(*) FROM unnest({self.words(outer)}) pieces(piece) WHERE piece > {self.word(outer, 0)})"
            ),
            lambda: f"(SELECT count(*) {rest} HAVING count(*) < 3)",
            lambda: f"(SELECT {number} {rest} ORDER BY 1{self.direction()} LIMIT 1 {self.maybe('OFFSET 1')})",
            lambda: f"(SELECT count(*) {rest} {grouped} ORDER BY 1 DESC LIMIT 1)",
            lambda: f"(SELECT DISTINCT max({number}) OVER () {rest})",
        )

    def subquery_test(self, outer: Source, depth: int = 1) -> str:
        inner, rest = self.subquery(outer, depth)
        negation, comparison = self.maybe("NOT"), self.one_of("=|<>|<|>=")
        kind = self.random.choice([self.number, self.word])
        test = self.pick(
            lambda: f"{negation} EXISTS (SELECT {self.one_of('1|*')} {rest})",
            lambda: f"{kind(outer, 1)} {negation} IN (SELECT {kind(inner, 1)} {rest})",
            lambda: f"{kind(outer, 1)} {comparison} {self.one_of('ANY|ALL')} (SELECT {kind(inner, 0)} {rest})",
            lambda: f"{self.number(outer, 1)} {comparison} {self.subquery_value(outer, 0)}",
            lambda: (
                f"({self.number(outer, 0)}, {self.word(outer, 0)}) IN (SELECT {inner.numbers[2]}, {inner.words[0]} FROM {inner.text})"
            ),
        )
        return self.one_of("#|#|(# OR ?)").replace("?", self.condition(outer, 0)).replace("#", test)

    def direction(self) -> str:
        return self.one_of("| DESC") + self.one_of("| NULLS FIRST| NULLS LAST")

    def window(self, source: Source) -> str:
        partition = self.maybe(f"PARTITION BY {self.word(source, 0)}")
        ties = f"ORDER BY {self.number(source, 1)}{self.direction()}"
        total = ", ".join([ties, *source.ids])
        frame = self.one_of(
            "2 PRECEDING AND CURRENT ROW|1 PRECEDING AND 1 FOLLOWING|CURRENT ROW AND UNBOUNDED FOLLOWING"
        )
        distances = self.one_of("9 PRECEDING AND CURRENT ROW|3 PRECEDING AND 20 FOLLOWING|1 FOLLOWING AND 30 FOLLOWING")
        call = f"{self.one_of('sum|count|max|median')}({self.number(source, 1)})"
        days = (
            f"ORDER BY {self.random.choice(source.days or ['NULL'])}{self.direction()} RANGE INTERVAL 9 DAYS PRECEDING"
        )
        with_ties = [
            lambda: f"CAST(2 * {call} OVER ({partition} {ties} RANGE BETWEEN {distances}) AS BIGINT)",
            lambda: f"count(DISTINCT {self.word(source, 0)}) OVER ({partition} {days if source.days else ties})",
            lambda: f"{self.one_of('rank|dense_rank')}() OVER ({partition} {ties})",
            lambda: f"{self.one_of('sum|count|min')}({self.number(source, 1)}) OVER ({partition} {self.maybe(ties)})",
        ]
        without_ties = [
            lambda: (
                f"{self.one_of('first_value|last_value|lag|lead')}({self.number(source, 1)} IGNORE NULLS) OVER ({partition} {total})"
            ),
            lambda: f"nth_value({self.number(source, 1)}, 2) OVER ({partition} {total} ROWS BETWEEN {frame})",
            lambda: f"quantile_disc({self.number(source, 1)}, 0.4) OVER ({partition} {total} ROWS BETWEEN {frame})",
            lambda: f"{self.one_of('row_number()|ntile(3)')} OVER ({partition} {total})",
            lambda: (
                f"{self.one_of('lag|lead')}({self.number(source, 1)}{self.maybe(', 2, -1')}) OVER ({partition} {total})"
            ),
            lambda: (
                f"{self.one_of('sum|max')}({self.number(source, 1)}) OVER ({partition} {total} ROWS BETWEEN {frame})"
            ),
        ]
        return self.pick(*with_ties, *(without_ties if source.ids else []))

    def side(self, alias: str, depth: int) -> Source:
        if depth > 0 and self.random.random() < 0.3:
            return Source(f"({self.query(depth - 1)}) {alias}", [f"{alias}.x", f"{alias}.y"], [f"{alias}.w"], [], [])
        if self.random.random() < 0.1:
            rows = self.pick(
                lambda: "(VALUES (1, 2, 'ana'), (2, NULL, 'cy'), (40, 0, NULL))",
                lambda: f"(SELECT n, n % 4, 'ana' FROM {self.one_of('range|generate_series')}(30, 0, -6) t(n))",
                lambda: "(SELECT id, k, unnest(string_split(word, 'a')) || 'y' FROM b)",
                lambda: "(SELECT id, place, piece FROM b, unnest([word, tag]) WITH ORDINALITY t(piece, place))",
                lambda: "(SELECT id, n, piece FROM b, unnest([word, tag]) t(piece))",
            )
            return Source(f"{rows} {alias}(x, y, w)", [f"{alias}.x", f"{alias}.y"], [f"{alias}.w"], [], [])
        return table(self.one_of("a|b"), alias)

    def source(self, depth: int) -> Source:
        left = self.side("l", depth)
        if self.random.random() < 0.6:
            return left
        right, how = self.side("r", depth), self.one_of("INNER|LEFT|RIGHT|FULL|SEMI|ANTI")
        ids = left.ids + right.ids if left.ids and right.ids else []
        both = Source("", left.numbers + right.numbers, left.words + right.words, left.days + right.days, ids)
        key = self.random.choice([self.number, self.word])
        extra = self.condition(self.random.choice([left, right, both]), 0)
        if self.random.random() < 0.15:
            extra = self.subquery_test(self.random.choice([left, right]), 0)
        near, other = self.number(left, 0), self.number(right, 0)
        tie = self.pick(
            lambda: f"{key(right, 0)} = {key(left, 1)}",
            lambda: f"{key(right, 0)} = {key(left, 1)} AND {near} {self.one_of('<|<=|>|>=')} {other}",
            lambda: f"{near} BETWEEN {other} AND {self.number(right, 0)} + 3",
            lambda: f"{key(right, 0)} IS NOT DISTINCT FROM {key(left, 0)}",
        )
        if right.ids and self.random.random() < 0.3:
            nearest = f"{near} {self.one_of('<|<=|>|>=')} r.id{self.maybe(f' AND r.tag = {self.word(left, 0)}')}"
            limited = f"(SELECT * FROM b WHERE id > {near} ORDER BY id LIMIT 2) r ON true"
            join = self.one_of(f"ASOF # JOIN {right.text} ON {nearest}|# JOIN LATERAL {limited}")
            both.text = f"{left.text} {join.replace('#', self.maybe('LEFT'))}"
            return both
        result = left if how in ("SEMI", "ANTI") else both
        result.text = f"{left.text} {how} JOIN {right.text} ON {tie} {self.maybe(f'AND {extra}')}"
        return result

    def select(self, depth: int) -> str:
        """Every statement gives a word `w` and the whole numbers `x` and `y`, so that any can be nested or united."""
        source = self.source(depth)
        condition = self.random.choice([self.condition, self.subquery_test])(source)
        word, rest = self.word(source), f"FROM {source.text} {self.maybe(f'WHERE {condition}')}"
        plain, key = self.word(source, 0), self.number(source, 0)
        sets = (
            self.one_of("ROLLUP (#, ?)|CUBE (#, ?)|#, ROLLUP (?)|GROUPING SETS ((#, ?), ?, ())")
            .replace("#", plain)
            .replace("?", key)
        )
        grouped = Source("", [key], [plain], [], [])
        having = self.maybe(f"HAVING {self.aggregate(source)} > 1")
        # Over a subquery, `w` and `x` would be its columns and not the aliases.
        keys = "1, 2|w, x|ALL" if source.ids else "1, 2|ALL"
        return self.pick(
            lambda: (
                f"SELECT {self.maybe('DISTINCT')} {word} AS w, {self.number(source)} x, {self.number(source)} y {rest}"
            ),
            lambda: f"SELECT {word} AS w, {self.window(source)} x, {self.window(source)} y {rest}",
            lambda: f"SELECT min({word}) AS w, {self.aggregate(source)} x, {self.aggregate(source)} + 1 y {rest}",
            lambda: (
                f"SELECT {word} AS w, {self.number(source, 1)} x, {self.aggregate(source)} y {rest} "
                f"GROUP BY {self.one_of(keys)} {having}"
            ),
            lambda: (
                f"SELECT {word} AS w, CAST(floor({self.one_of('avg|median')}({self.number(source, 1)}) * 4) AS BIGINT) x, "
                f"sum(count(*)) OVER (ORDER BY {word}) y {rest} GROUP BY {word} {having}"
            ),
            lambda: (
                f"SELECT {word} AS w, {self.subquery_value(source)} x, ({self.subquery_test(source)})::integer y {rest}"
            ),
            lambda: f"SELECT {plain} AS w, {self.subquery_value(grouped)} x, count(*) y {rest} GROUP BY {plain}, {key}",
            lambda: (
                f"SELECT {plain} AS w, {key} x, 4 * {self.aggregate(source)} + grouping({plain}, {key}) y {rest} GROUP BY {sets}"
            ),
            lambda: (
                f"SELECT {self.text_aggregate(source)} AS w, CAST(1000 * {self.statistic(source)} AS BIGINT) x, count(*) y "
                f"{rest} {self.maybe(f'GROUP BY {plain}')}"
            ),
            lambda: (
                f"SELECT {word} AS w, sum({key}) OVER win x, rank() OVER (win) y {rest} WINDOW win AS (ORDER BY {key})"
            ),
            lambda: (
                f"SELECT * EXCLUDE (z) REPLACE (x + 1 AS x) RENAME (v AS y) FROM (SELECT {word} w, 1 z, {key} x, 2 v {rest})"
            ),
            lambda: (
                "SELECT word w, k x, n y FROM (SELECT word, k FROM a) l "
                f"NATURAL {self.one_of('|LEFT|RIGHT|FULL')} JOIN (SELECT word, n FROM b) r"
            ),
            lambda: (
                f"(SELECT {word} AS w, {key} x, 1 y {rest} UNION {self.maybe('ALL')} BY NAME SELECT k y, tag w FROM b)"
            ),
            lambda: (
                f"(SELECT DISTINCT ON (1) {word} AS w, {key} x, {self.number(source)} y {rest} ORDER BY 1, 2 DESC, 3)"
            ),
        )

    def order(self) -> str:
        keys = self.random.sample([self.one_of("1|w"), self.one_of("2|x"), self.one_of("3|y")], 3)
        return "ORDER BY " + ", ".join(key + self.direction() for key in keys)

    def query(self, depth: int) -> str:
        body = self.select(depth)
        if self.random.random() < 0.2:
            body += f" {self.one_of('UNION|EXCEPT|INTERSECT')} {self.maybe('ALL')} {self.select(0)}"
        elif self.random.random() < 0.15:
            sides = [
                f"SELECT tag w, k x, n // 60 y FROM {self.one_of('a|b')} WHERE id % {self.one_of('1|2|3')} = 0"
                for _ in range(3)
            ]
            body = (
                "".join(f"{side} {self.one_of('UNION|EXCEPT|INTERSECT')} {self.maybe('ALL')} " for side in sides[1:])
                + sides[0]
            )
        else:
            body = f"SELECT * FROM ({body})"
        if self.random.random() < 0.3:
            body += f" {self.order()} LIMIT {self.random.randint(1, 15)} {self.maybe('OFFSET 2')}"
        return body

    def statement(self) -> str:
        return self.pick(
            lambda: f"FROM ({self.select(2)}) {self.order()}",
            lambda: f"WITH t AS ({self.query(1)}) SELECT * FROM t {self.order()}",
        )


def cell(value: object) -> Cell:
    try:
        return None if value in (None, "") else float(str(value))
    except ValueError:
        return str(value)


def same(ours: Cell, theirs: Cell) -> bool:
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-9)
    return ours == theirs


def felucca_rows(felucca: Path, folder: Path, statement: str, flags: list[str]) -> list[Row] | str:
    """The rows, or else the error."""
    reads = "".join(f"[[cell]]\nid = '{name}'\nop = 'read'\npath = '{name}.csv'\n" for name in TABLES)
    query = f"[[cell]]\nid = 'q'\nop = 'query'\nfrom = {list(TABLES)}\ntext = {json.dumps(statement)}\n"
    (folder / "n.felucca").write_text(f"felucca = 1\n{reads}{query}", encoding="utf-8")
    command = [str(felucca), "run", "n.felucca", "--show", "q", "--no-cache", "--verbatim", *flags]
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    ran = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", check=False, timeout=60
    )
    if ran.returncode != 0:
        return ran.stderr
    return [[cell(value) for value in row] for row in list(csv.reader(io.StringIO(ran.stdout)))[1:]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("felucca", type=Path, help="the binary to test")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--statements", type=int, default=300)
    args = parser.parse_args()
    generator, peer = Generator(args.seed), duckdb.connect()
    failures = refused = rows_compared = 0
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, count in TABLES.items():
            path = folder / f"{name}.csv"
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([list(COLUMNS), *generator.rows(count)])
            peer.execute(f"CREATE TABLE {name} AS FROM read_csv(?, header = true, columns = {COLUMNS})", [str(path)])
        for _ in range(args.statements):
            statement = generator.statement()
            try:
                theirs = [[cell(value) for value in row] for row in peer.execute(statement).fetchall()]
            except duckdb.Error:
                refused += 1
                continue
            ours = felucca_rows(args.felucca.resolve(), folder, statement, generator.random.choice(FLAGS))
            rows_compared += len(theirs)
            if (
                isinstance(ours, str)
                or len(ours) != len(theirs)
                or not all(all(map(same, *pair)) for pair in zip(ours, theirs))
            ):
                failures += 1
                print(f"{statement}\n  Felucca: {str(ours)[:400]}\n  DuckDB:  {str(theirs)[:400]}\n")
    compared = args.statements - refused
    print(
        f"{compared - failures} of {compared} statements agree, over {rows_compared} rows. DuckDB refused {refused} more"
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
