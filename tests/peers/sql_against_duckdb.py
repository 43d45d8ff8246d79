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
COLUMNS = {"id": "BIGINT", "n": "BIGINT", "k": "BIGINT", "word": "VARCHAR", "tag": "VARCHAR", "day": "DATE"}
TABLES = {"a": 40, "b": 12}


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
            return [number, *map(sometimes, [self.random.randint(-20, 120), self.random.randrange(4), *words, day])]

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

        return self.pick(
            lambda: f"({inner()} {self.one_of('+|-|*')} {inner()} {self.one_of('+|-|*')} {self.random.randint(-3, 9)})",
            lambda: f"({inner()} {self.one_of('%|//')} {self.random.randint(2, 7)})",
            lambda: f"{self.one_of('coalesce|nullif|least|greatest')}({inner()}, {inner()} + 0)",
            lambda: f"abs({inner()})",
            lambda: f"CAST(round({inner()} / 4) AS BIGINT)",
            lambda: f"length({self.word(source, depth - 1)})",
            lambda: f"CASE WHEN {self.condition(source, depth - 1)} THEN {inner()} {self.maybe(f'ELSE {inner()}')} END",
            days,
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
        return self.pick(
            lambda: f"{number()} {comparison} {number()}",
            lambda: f"{word()} {comparison} {word()}",
            lambda: f"{number()} {negation} BETWEEN 2 AND {self.random.randint(2, 60)}",
            lambda: f"{number()} {negation} IN (1, 2, {self.one_of('3|NULL|10')})",
            lambda: f"{word()} {negation} {self.one_of('LIKE|ILIKE')} '{self.one_of('%a%|b_|_a%|%y')}'",
            lambda: f"{word()} IS {negation} NULL",
            lambda: f"{number()} IS {negation} DISTINCT FROM {number()}",
        )

    def aggregate(self, source: Source) -> str:
        call = self.pick(
            lambda: "count(*)",
            lambda: f"count({self.maybe('DISTINCT')} {self.word(source, 1)})",
            lambda: f"sum({self.maybe('DISTINCT')} {self.number(source, 1)})",
            lambda: f"{self.one_of('min|max')}({self.number(source, 1)})",
        )
        return call + self.maybe(f" FILTER (WHERE {self.condition(source, 1)})")

    def direction(self) -> str:
        return self.one_of("| DESC") + self.one_of("| NULLS FIRST| NULLS LAST")

    def window(self, source: Source) -> str:
        partition = self.maybe(f"PARTITION BY {self.word(source, 0)}")
        ties = f"ORDER BY {self.number(source, 1)}{self.direction()}"
        total = ", ".join([ties, *source.ids])
        frame = self.one_of("2 PRECEDING AND CURRENT ROW|1 PRECEDING AND 1 FOLLOWING|CURRENT ROW AND UNBOUNDED FOLLOWING")
        with_ties = [
            lambda: f"{self.one_of('rank|dense_rank')}() OVER ({partition} {ties})",
            lambda: f"{self.one_of('sum|count|min')}({self.number(source, 1)}) OVER ({partition} {self.maybe(ties)})",
        ]
        without_ties = [
            lambda: f"{self.one_of('row_number()|ntile(3)')} OVER ({partition} {total})",
            lambda: f"{self.one_of('lag|lead')}({self.number(source, 1)}{self.maybe(', 2, -1')}) OVER ({partition} {total})",
            lambda: f"{self.one_of('sum|max')}({self.number(source, 1)}) OVER ({partition} {total} ROWS BETWEEN {frame})",
        ]
        return self.pick(*with_ties, *(without_ties if source.ids else []))

    def side(self, alias: str, depth: int) -> Source:
        if depth > 0 and self.random.random() < 0.3:
            return Source(f"({self.query(depth - 1)}) {alias}", [f"{alias}.x", f"{alias}.y"], [f"{alias}.w"], [], [])
        return table(self.one_of("a|b"), alias)

    def source(self, depth: int) -> Source:
        left = self.side("l", depth)
        if self.random.random() < 0.6:
            return left
        right, how = self.side("r", depth), self.one_of("INNER|LEFT|RIGHT|FULL|SEMI|ANTI")
        ids = left.ids + right.ids if left.ids and right.ids else []
        both = Source("", left.numbers + right.numbers, left.words + right.words, left.days + right.days, ids)
        key = self.random.choice([self.number, self.word])
        extra = self.condition(self.random.choice([left, right, *([both] if how == "INNER" else [])]), 0)
        result = left if how in ("SEMI", "ANTI") else both
        result.text = f"{left.text} {how} JOIN {right.text} ON {key(right, 0)} = {key(left, 1)} {self.maybe(f'AND {extra}')}"
        return result

    def select(self, depth: int) -> str:
        """Every statement gives a word `w` and the whole numbers `x` and `y`, so that any can be nested or united."""
        source = self.source(depth)
        word, rest = self.word(source), f"FROM {source.text} {self.maybe(f'WHERE {self.condition(source)}')}"
        having = self.maybe(f"HAVING {self.aggregate(source)} > 1")
        # Over a subquery, `w` and `x` would be its columns and not the aliases.
        keys = "1, 2|w, x|ALL" if source.ids else "1, 2|ALL"
        return self.pick(
            lambda: f"SELECT {self.maybe('DISTINCT')} {word} AS w, {self.number(source)} x, {self.number(source)} y {rest}",
            lambda: f"SELECT {word} AS w, {self.window(source)} x, {self.window(source)} y {rest}",
            lambda: f"SELECT min({word}) AS w, {self.aggregate(source)} x, {self.aggregate(source)} + 1 y {rest}",
            lambda: f"SELECT {word} AS w, {self.number(source, 1)} x, {self.aggregate(source)} y {rest} "
            f"GROUP BY {self.one_of(keys)} {having}",
            lambda: f"SELECT {word} AS w, CAST(floor({self.one_of('avg|median')}({self.number(source, 1)}) * 4) AS BIGINT) x, "
            f"sum(count(*)) OVER (ORDER BY {word}) y {rest} GROUP BY {word} {having}",
        )

    def order(self) -> str:
        keys = self.random.sample([self.one_of("1|w"), self.one_of("2|x"), self.one_of("3|y")], 3)
        return "ORDER BY " + ", ".join(key + self.direction() for key in keys)

    def query(self, depth: int) -> str:
        body = self.select(depth)
        if self.random.random() < 0.2:
            body += f" UNION {self.maybe('ALL')} {self.select(0)}"
        if self.random.random() < 0.3:
            body += f" {self.order()} LIMIT {self.random.randint(1, 15)} {self.maybe('OFFSET 2')}"
        return body

    def statement(self) -> str:
        return self.pick(
            lambda: f"{self.select(2)} {self.order()}",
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


def felucca_rows(felucca: Path, folder: Path, statement: str) -> list[Row] | str:
    """The rows, or else the error."""
    reads = "".join(f"[[cell]]\nid = '{name}'\nop = 'read'\npath = '{name}.csv'\n" for name in TABLES)
    query = f"[[cell]]\nid = 'q'\nop = 'query'\nfrom = {list(TABLES)}\ntext = {json.dumps(statement)}\n"
    (folder / "n.felucca").write_text(f"felucca = 1\n{reads}{query}", encoding="utf-8")
    command = [str(felucca), "run", "n.felucca", "--show", "q", "--no-cache", "--verbatim"]
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", check=False, timeout=60)
    if ran.returncode != 0:
        return ran.stderr
    return [[cell(value) for value in row] for row in list(csv.reader(io.StringIO(ran.stdout)))[1:]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("felucca", type=Path, help="the binary to test")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--statements", type=int, default=300)
    args = parser.parse_args()
    generator, peer, failures, rows_compared = Generator(args.seed), duckdb.connect(), 0, 0
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, count in TABLES.items():
            path = folder / f"{name}.csv"
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([list(COLUMNS), *generator.rows(count)])
            peer.execute(f"CREATE TABLE {name} AS FROM read_csv(?, header = true, columns = {COLUMNS})", [str(path)])
        for _ in range(args.statements):
            statement = generator.statement()
            theirs = [[cell(value) for value in row] for row in peer.execute(statement).fetchall()]
            ours = felucca_rows(args.felucca.resolve(), folder, statement)
            rows_compared += len(theirs)
            if isinstance(ours, str) or len(ours) != len(theirs) or not all(all(map(same, *pair)) for pair in zip(ours, theirs)):
                failures += 1
                print(f"{statement}\n  Felucca: {str(ours)[:400]}\n  DuckDB:  {str(theirs)[:400]}\n")
    print(f"{args.statements - failures} of {args.statements} statements agree, over {rows_compared} rows")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
