"""A method for each kind of cell.

Generated from the definitions by `FELUCCA_BLESS=1 cargo test reference`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from ._base import ChainBase, Input
from ._settings import Day, Interval, Params, PathLike, Source, literal

if TYPE_CHECKING:
    from typing_extensions import Self


class Cells(ChainBase):
    """The cells that can follow another, and as class methods those that start a chain."""

    @classmethod
    def read(
        cls,
        path: Source | Sequence[Source],
        *,
        time: str | None = None,
        user: str | None = None,
        event: str | None = None,
        exclude: Literal["bots", "assets", "duplicates"] | Sequence[Literal["bots", "assets", "duplicates"]] | None = None,
        fields: Mapping[str, str] | None = None,
        format: str | None = None,
        pattern: str | None = None,
        delimiter: str | None = None,
        columns: str | Sequence[str] | None = None,
        encoding: str | None = None,
        day_order: Literal["day-first", "month-first", "year-first"] | None = None,
        params: Params | None = None,
    ) -> Self:
        """Reads log files and tables, plain or compressed. The format, the fields and their roles are detected.

        Args:
            path: Files, folders or globs; `-` is standard input.
            time: When a record happened, if the detected field is not it.
            user: Whose record it is, if the detected field is not it.
            event: What happened, if the detected field is not it.
            exclude: Requests from `bots` or for static `assets`, or `duplicates` of an event with an id.
            fields: Fields to add, which may use each other.
            format: The format, such as `access`, `csv` or `syslog+json`.
            pattern: An nginx log_format, an Apache LogFormat, or a regex with named groups.
            delimiter: What separates a table's cells: a sign, `tab` or `space`.
            columns: The names of the columns of a file with no header.
            encoding: The encoding of text that is not UTF-8, such as `windows-1252`.
            day_order: How to read dates such as 03/04/2026, if the files do not show it.
        """
        settings = {
            "path": literal(path),
            "time": time,
            "user": user,
            "event": event,
            "exclude": exclude,
            "fields": fields,
            "format": format,
            "pattern": pattern,
            "delimiter": delimiter,
            "columns": columns,
            "encoding": encoding,
            "day_order": day_order,
        }
        return cls._start("read", settings, params)

    @classmethod
    def recall(
        cls,
        store: PathLike,
        *,
        by: str | Sequence[str] | None = None,
        where: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Gives a rollup's measures, merged to the keys in `by`. With no keys it gives one row for the whole store.

        Args:
            store: The rollup's folder, relative to the notebook.
            by: Made from the stored keys, as in `month(day) AS month`.
            where: A condition on the stored keys.
        """
        settings = {
            "store": literal(store),
            "by": by,
            "where": where,
        }
        return cls._start("recall", settings, params)

    @classmethod
    def values(
        cls,
        columns: str | Sequence[str],
        rows: str | Sequence[str],
        *,
        params: Params | None = None,
    ) -> Self:
        """Gives the rows that are typed into it, such as a list of prices to join.

        Args:
            columns: The names of the columns.
            rows: Each row's values, such as `'pro', 9`.
        """
        settings = {
            "columns": columns,
            "rows": rows,
        }
        return cls._start("values", settings, params)

    def filter(
        self,
        where: str,
        *,
        params: Params | None = None,
    ) -> Self:
        """Keeps the rows for which a condition is true. A row for which it is null is dropped.

        Args:
            where: The condition, such as `status = 200`.
        """
        settings = {
            "where": where,
        }
        return self._then("filter", settings, params)

    def project(
        self,
        columns: str | Sequence[str] | None = None,
        *,
        rename: str | Sequence[str] | None = None,
        hide: str | Sequence[str] | None = None,
        params: Params | None = None,
    ) -> Self:
        """Chooses, renames and computes fields. Beside `*`, a new field replaces the one with its name.

        Args:
            columns: Each is `EXPR [AS NAME]`, or `*` for all. Default: `*`.
            rename: Each is `OLD AS NEW`. The column keeps its place.
            hide: Columns that are not shown or written. Later cells can still name them.
        """
        settings = {
            "columns": columns,
            "rename": rename,
            "hide": literal(hide),
        }
        return self._then("project", settings, params)

    def aggregate(
        self,
        by: str | Sequence[str] | None = None,
        *,
        compute: str | Sequence[str] | None = None,
        params: Params | None = None,
    ) -> Self:
        """Gives one row for each distinct key, in the order of the keys, with measures such as counts and sums. Null is a key like any other. With no keys it gives one row.

        Args:
            by: The keys, each `EXPR [AS NAME]`.
            compute: The measures, such as `count(*) AS hits`.
        """
        settings = {
            "by": by,
            "compute": compute,
        }
        return self._then("aggregate", settings, params)

    def top(
        self,
        by: str | None = None,
        *,
        where: str | None = None,
        rows: int | None = None,
        count_users: bool | None = None,
        per_user: bool | None = None,
        user: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Gives `value,users,events` for the values that most users have, then most events. Null is a value like any other. With no user, `users` is null.

        Args:
            by: What to rank, such as `path`. Default: `event`.
            where: Only rows that meet this condition count.
            rows: How many values to keep. Default: `10`.
            count_users: Without it, values are ranked by events alone, which is faster. Default: `true`.
            per_user: Gives `value,user,events` for every value, instead of totals.
            user: Whose row it is, if not the `user` role.
        """
        settings = {
            "by": by,
            "where": where,
            "rows": rows,
            "count_users": count_users,
            "per_user": per_user,
            "user": user,
        }
        return self._then("top", settings, params)

    def sort(
        self,
        by: str | Sequence[str],
        *,
        params: Params | None = None,
    ) -> Self:
        """Orders the rows. Nulls come last, rows that tie keep their order, and text that holds numbers sorts as numbers.

        Args:
            by: Each is `EXPR [DESC]`.
        """
        settings = {
            "by": by,
        }
        return self._then("sort", settings, params)

    def take(
        self,
        rows: int | None = None,
        *,
        params: Params | None = None,
    ) -> Self:
        """Keeps the first rows. After `sort` it is a top-N that never sorts the rest; after `read` it stops reading early.

        Args:
            rows: How many rows to keep. Default: `10`.
        """
        settings = {
            "rows": rows,
        }
        return self._then("take", settings, params)

    def unique(
        self,
        by: str | Sequence[str] | None = None,
        *,
        params: Params | None = None,
    ) -> Self:
        """Keeps the first row of each key, in the order they came. Null is a key like any other.

        Args:
            by: The keys. With none, every column.
        """
        settings = {
            "by": by,
        }
        return self._then("unique", settings, params)

    def random(
        self,
        fraction: float | None = None,
        *,
        rows: int | None = None,
        seed: int | None = None,
        params: Params | None = None,
    ) -> Self:
        """Keeps a random sample of the rows, in the order they came. The same seed gives the same rows.

        Args:
            fraction: Each row's chance of being kept, from 0 to 1.
            rows: How many rows to keep, in place of a fraction.
            seed: Another seed gives another sample. Default: `0`.
        """
        settings = {
            "fraction": fraction,
            "rows": rows,
            "seed": seed,
        }
        return self._then("random", settings, params)

    def split(
        self,
        where: str,
        *,
        params: Params | None = None,
    ) -> tuple[Self, Self]:
        """Sends the rows for which a condition is true to `ID.yes`, and all others to `ID.no`.

        Args:
            where: The condition. Null goes to `no`.
        """
        settings = {
            "where": where,
        }
        cell = self._then("split", settings, params)
        return cell._output("yes"), cell._output("no")

    def explode(
        self,
        column: str,
        *,
        position: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Gives a row for each element of a list, which takes the list's place. A null or empty list gives no row.

        Args:
            column: The field that holds a JSON list.
            position: The name of a new field for each element's position, from 1.
        """
        settings = {
            "column": literal(column),
            "position": position,
        }
        return self._then("explode", settings, params)

    def series(
        self,
        first: str,
        last: str,
        *,
        step: str | None = None,
        name: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Repeats each row for every number, date or time from `first` to `last`, such as each day of a subscription.

        Args:
            first: The first value.
            last: The last value, if a step lands on it.
            step: A constant number, or as in `INTERVAL 1 DAY`. It may be negative. Default: `1`.
            name: The name of the new field. Default: `value`.
        """
        settings = {
            "first": first,
            "last": last,
            "step": step,
            "name": name,
        }
        return self._then("series", settings, params)

    def window(
        self,
        compute: str | Sequence[str],
        *,
        by: str | Sequence[str] | None = None,
        order: str | Sequence[str] | None = None,
        params: Params | None = None,
    ) -> Self:
        """Adds columns computed from the other rows of each partition: `lag lead rank dense_rank row_number running_sum moving_avg share`, or any aggregate, which covers the whole partition. Rows keep their order.

        Args:
            by: The keys. With none, all rows are one.
            order: Each is `EXPR [DESC]`. Ties keep their order.
            compute: Such as `n - lag(n) AS change`.
        """
        settings = {
            "by": by,
            "order": order,
            "compute": compute,
        }
        return self._then("window", settings, params)

    def pivot(
        self,
        columns: str,
        *,
        rows: str | Sequence[str] | None = None,
        value: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Gives a row for each key, and a column for each value of another, up to 1,000 of them. Where there was no row, the cell is null.

        Args:
            rows: The keys of the rows, each `EXPR [AS NAME]`.
            columns: The key whose values name the columns.
            value: What fills the cells, such as `sum(amount)`. Default: `count(*)`.
        """
        settings = {
            "rows": rows,
            "columns": columns,
            "value": value,
        }
        return self._then("pivot", settings, params)

    def join(
        self,
        right: Input,
        on: str | Sequence[str] | None = None,
        *,
        how: Literal["inner", "left", "lookup", "right", "full", "semi", "anti", "cross"] | None = None,
        where: str | None = None,
        matches: Literal["all", "any", "nearest"] | None = None,
        warn: bool | None = None,
        params: Params | None = None,
    ) -> Self:
        """Pairs the rows of two inputs whose keys are equal. Null keys match nothing. Warnings count the rows with no match, and those that a repeated key multiplies.

        Args:
            on: The keys, each `NAME` or `LEFT = RIGHT`.
            how: `lookup` gives each left row once, beside the first right row that matches it. `left`, `right` and `full` also keep those sides' rows with no match; `semi` and `anti` keep the left rows with and without one; `cross` pairs all rows. Default: `inner`.
            where: What else a match must meet, such as `time < time_right`. With it, `on` may be left out.
            matches: `any` pairs a left row with one match at most, and `nearest` with the closest by the inequality in `where`. Default: `all`.
            warn: Whether to count the rows with no match, or with several. Default: `true`.
        """
        settings = {
            "on": on,
            "how": how,
            "where": where,
            "matches": matches,
            "warn": warn,
        }
        return self._then("join", settings, params, [right])

    def concat(
        self,
        *others: Input,
        convert: bool | None = None,
        params: Params | None = None,
    ) -> Self:
        """Gives the rows of each input in turn. Columns are matched by name: one that an input lacks is null there, and one whose types differ is text.

        Args:
            convert: Whether text that holds numbers or times is read as those, where another input has them in that column. Default: `false`.
        """
        settings = {
            "convert": convert,
        }
        return self._then("concat", settings, params, others)

    def segment(
        self,
        event: str | None = None,
        *,
        where: str | None = None,
        unique: bool | None = None,
        measure: str | None = None,
        series: Mapping[str, str] | None = None,
        formulas: Mapping[str, str] | None = None,
        second_axis: str | Sequence[str] | None = None,
        by: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
        step: Interval | None = None,
        span: Interval | None = None,
        average: int | None = None,
        annotations: Mapping[Day, str] | None = None,
        compare: Interval | None = None,
        ratio: bool | None = None,
        rates: bool | None = None,
        partial: Literal["keep", "mark", "drop"] | None = None,
        per_user: bool | None = None,
        users_of: str | None = None,
        user: str | None = None,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Counts events or distinct users in each period, such as daily active users.

        Args:
            event: The event to count, or `*` for any. Default: `*`.
            where: Only events that meet this condition count.
            unique: Counts distinct users instead of events.
            measure: An aggregate to give instead, such as `sum(amount)`.
            series: Several things to count, each a column: an event with any of `WHERE`, `UNIQUE`, `MEASURE` and `SPAN`.
            formulas: Columns computed from the series, such as `revenue / buyers`.
            second_axis: The series and formulas that the chart measures on a second axis.
            by: Adds `group`, with rows for each value.
            since: The first day: a date, `today`, `yesterday` or `30 days ago`.
            until: The last day, which is included.
            step: The length of a calendar period. With `all` there is one, and its groups are ranked. Default: `1 day`.
            span: Each value covers this long, up to its period's end.
            average: Adds `average`, the mean of this many periods up to each one.
            annotations: Notes for the chart, each on a date.
            compare: Adds `previous`, the value this long before, and `change` in percent.
            ratio: With a `span`, adds `active`, the value for the period alone, and `ratio`, its percentage of the window's.
            rates: Adds `rate`, the group's percentage of its period's total.
            partial: What becomes of periods that the data covers only in part. `mark` adds the column `partial`. Default: `keep`.
            per_user: Gives a row for each user that is counted, instead of totals.
            users_of: With `per_user`, the column of the totals whose users are listed.
            user: Who did the event, if not the `user` role.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "event": literal(event),
            "where": where,
            "unique": unique,
            "measure": measure,
            "series": series,
            "formulas": formulas,
            "second_axis": second_axis,
            "by": by,
            "since": since,
            "until": until,
            "step": step,
            "span": span,
            "average": average,
            "annotations": annotations,
            "compare": compare,
            "ratio": ratio,
            "rates": rates,
            "partial": partial,
            "per_user": per_user,
            "users_of": users_of,
            "user": user,
            "time": time,
        }
        return self._then("segment", settings, params)

    def retention(
        self,
        start: str | None = None,
        *,
        return_: str | None = None,
        where: str | None = None,
        by: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
        step: Interval | None = None,
        periods: int | None = None,
        mode: Literal["on", "on-or-after"] | None = None,
        measure: str | None = None,
        cumulative: bool | None = None,
        project: int | None = None,
        rates: bool | None = None,
        pooled: bool | None = None,
        mark_first: bool | None = None,
        partial: Literal["keep", "mark", "drop"] | None = None,
        per_user: bool | None = None,
        users_of: str | None = None,
        user: str | None = None,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Groups users by the period of their first start event, and counts those who return in each later period.

        Args:
            start: A user's first one sets their cohort and group. Default: `*`.
            return_: What counts as coming back, if not the start event.
            where: Only events that meet this condition count.
            by: Adds `group`, with rows for each value.
            since: The first day: a date, `today`, `yesterday` or `30 days ago`.
            until: The last day, which is included.
            step: The length of a calendar period. Default: `1 day`.
            periods: The last period to show. Without it, they run to the end of the data.
            mode: In that very period, or then or later. Default: `on`.
            measure: Adds `value`: an aggregate of the return events, such as revenue.
            cumulative: Makes `value` a running total, such as lifetime value.
            project: Adds `projected` and `projected_per_user`: what `value` is expected to be, up to this period.
            rates: Adds `rate`, the percentage retained, and `value_per_user`.
            pooled: Pools all cohorts over their complete periods, with no `cohort` column.
            mark_first: Adds `first_cohort`: it also holds everyone older than the data.
            partial: What becomes of periods that the data covers only in part. `mark` adds the column `partial`. Default: `keep`.
            per_user: Gives a row for each user that is counted, instead of totals.
            users_of: With `per_user`, the column of the totals whose users are listed.
            user: Who did the event, if not the `user` role.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "start": literal(start),
            "return": literal(return_),
            "where": where,
            "by": by,
            "since": since,
            "until": until,
            "step": step,
            "periods": periods,
            "mode": mode,
            "measure": measure,
            "cumulative": cumulative,
            "project": project,
            "rates": rates,
            "pooled": pooled,
            "mark_first": mark_first,
            "partial": partial,
            "per_user": per_user,
            "users_of": users_of,
            "user": user,
            "time": time,
        }
        return self._then("retention", settings, params)

    def funnel(
        self,
        steps: str | Sequence[str],
        *,
        where: str | None = None,
        within: Interval | None = None,
        order: Literal["sequence", "strict", "any"] | None = None,
        exclude: str | Sequence[str] | None = None,
        same: str | None = None,
        by: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
        step: Interval | None = None,
        rates: bool | None = None,
        confidence: bool | None = None,
        timing: bool | None = None,
        waiting: bool | None = None,
        annotations: Mapping[Day, str] | None = None,
        partial: Literal["keep", "mark", "drop"] | None = None,
        per_user: bool | None = None,
        user: str | None = None,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Counts the users who reach each step, having done those before it in order.

        Args:
            steps: Each is an event, or `("pay" WHERE amount > 20)`.
            where: Only events that meet this condition count.
            within: The most time from the first step to the last. Default: `14 days`.
            order: `strict` allows no other event between two steps. With `any`, step 2 is any two of the steps, and so on. Default: `sequence`.
            exclude: Each ends the attempt that it falls in.
            same: A value that all the steps of an attempt share, such as the item.
            by: Adds `group`, with rows for each value.
            since: The first day: a date, `today`, `yesterday` or `30 days ago`.
            until: The last day, which is included.
            step: Adds `period`, with a funnel for the attempts that start in each.
            rates: Adds `rate`, the percentage of step 1, and `step_rate`, of the step before.
            confidence: Adds `rate_low` and `rate_high`, a 95% interval for `rate`.
            timing: Adds `median_seconds`, since the step before.
            waiting: Divides those who got no further than the step before into `dropped` and `waiting`, whose window is still open.
            annotations: Notes for the chart, each on a date.
            partial: What becomes of periods that the data covers only in part. `mark` adds the column `partial`. Default: `keep`.
            per_user: Gives a row for each user that is counted, instead of totals.
            user: Who did the event, if not the `user` role.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "steps": steps,
            "where": where,
            "within": within,
            "order": order,
            "exclude": exclude,
            "same": same,
            "by": by,
            "since": since,
            "until": until,
            "step": step,
            "rates": rates,
            "confidence": confidence,
            "timing": timing,
            "waiting": waiting,
            "annotations": annotations,
            "partial": partial,
            "per_user": per_user,
            "user": user,
            "time": time,
        }
        return self._then("funnel", settings, params)

    def lifecycle(
        self,
        event: str | None = None,
        *,
        where: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
        step: Interval | None = None,
        partial: Literal["keep", "mark", "drop"] | None = None,
        per_user: bool | None = None,
        user: str | None = None,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Divides each period's users into the new, the returning and those back after a gap, and counts those who went dormant.

        Args:
            event: The event to count, or `*` for any. Default: `*`.
            where: Only events that meet this condition count.
            since: The first day: a date, `today`, `yesterday` or `30 days ago`.
            until: The last day, which is included.
            step: The length of a calendar period. Default: `1 day`.
            partial: What becomes of periods that the data covers only in part. `mark` adds the column `partial`. Default: `keep`.
            per_user: Gives a row for each user that is counted, instead of totals.
            user: Who did the event, if not the `user` role.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "event": literal(event),
            "where": where,
            "since": since,
            "until": until,
            "step": step,
            "partial": partial,
            "per_user": per_user,
            "user": user,
            "time": time,
        }
        return self._then("lifecycle", settings, params)

    def stickiness(
        self,
        event: str | None = None,
        *,
        where: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
        per_user: bool | None = None,
        user: str | None = None,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Counts the users who were active on exactly one day, two days, and so on.

        Args:
            event: The event to count, or `*` for any. Default: `*`.
            where: Only events that meet this condition count.
            since: The first day: a date, `today`, `yesterday` or `30 days ago`.
            until: The last day, which is included.
            per_user: Gives a row for each user that is counted, instead of totals.
            user: Who did the event, if not the `user` role.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "event": literal(event),
            "where": where,
            "since": since,
            "until": until,
            "per_user": per_user,
            "user": user,
            "time": time,
        }
        return self._then("stickiness", settings, params)

    def paths(
        self,
        start: str | None = None,
        *,
        steps: int | None = None,
        where: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
        per_user: bool | None = None,
        user: str | None = None,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Shows where users go after their first start event, and where they stop. Repeats of an event are collapsed.

        Args:
            start: A user's path begins at their first one. Default: `*`.
            steps: How many moves to follow. Default: `4`.
            where: Only events that meet this condition count.
            since: The first day: a date, `today`, `yesterday` or `30 days ago`.
            until: The last day, which is included.
            per_user: Gives a row for each user that is counted, instead of totals.
            user: Who did the event, if not the `user` role.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "start": literal(start),
            "steps": steps,
            "where": where,
            "since": since,
            "until": until,
            "per_user": per_user,
            "user": user,
            "time": time,
        }
        return self._then("paths", settings, params)

    def change(
        self,
        event: str | None = None,
        *,
        where: str | None = None,
        unique: bool | None = None,
        measure: str | None = None,
        before: Day | Sequence[Day] | None = None,
        after: Day | Sequence[Day] | None = None,
        dimensions: str | Sequence[str] | None = None,
        since: Day | None = None,
        until: Day | None = None,
        per_user: bool | None = None,
        user: str | None = None,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Finds the slices, such as one country on one app, that account for a change between two periods.

        Args:
            event: The event to count, or `*` for any. Default: `*`.
            where: Only events that meet this condition count.
            unique: Compares distinct users instead of events.
            measure: A count, sum, average, quantile or ratio to compare instead.
            before: A day, or the first and the last. By default, the same days of the week before `after`.
            after: A day, or the first and the last. By default, the data's last seven whole days.
            dimensions: The fields or expressions to try. Without any, all fields with few enough values are tried.
            since: The first day that a period may have, if it is left to its default.
            until: The last such day.
            per_user: Gives a row for each user that is counted, instead of totals.
            user: Who did the event, if not the `user` role.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "event": literal(event),
            "where": where,
            "unique": unique,
            "measure": measure,
            "before": before,
            "after": after,
            "dimensions": dimensions,
            "since": since,
            "until": until,
            "per_user": per_user,
            "user": user,
            "time": time,
        }
        return self._then("change", settings, params)

    def drivers(
        self,
        goal: str,
        *,
        start: str | None = None,
        early: Interval | None = None,
        within: Interval | None = None,
        dimensions: str | Sequence[str] | None = None,
        where: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
        per_user: bool | None = None,
        user: str | None = None,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Finds the early actions and properties that go with reaching a goal later. That is association, not cause.

        Args:
            start: The event whose first time starts a user's clock. Default: `*`.
            goal: The event that counts as success, or `*` for coming back at all.
            early: Factors are what is known this long after the start. Default: `7 days`.
            within: The goal counts from then until this long after the start. Default: `28 days`.
            dimensions: The fields or expressions to try. Without any, all fields with few enough values are tried.
            where: Only events that meet this condition count.
            since: The first day on which a user may start.
            until: The last such day.
            per_user: Gives a row for each user that is counted, instead of totals.
            user: Who did the event, if not the `user` role.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "start": literal(start),
            "goal": literal(goal),
            "early": early,
            "within": within,
            "dimensions": dimensions,
            "where": where,
            "since": since,
            "until": until,
            "per_user": per_user,
            "user": user,
            "time": time,
        }
        return self._then("drivers", settings, params)

    def experiment(
        self,
        variant: str,
        goal: str,
        *,
        exposure: str | None = None,
        control: str | None = None,
        measure: str | None = None,
        within: Interval | None = None,
        weights: str | Sequence[str] | Mapping[str, float] | None = None,
        where: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
        trend: bool | None = None,
        per_user: bool | None = None,
        user: str | None = None,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Compares the variants of an A/B test by user: the lift with its interval, and a check of the split.

        Args:
            exposure: The event at which a user meets a variant. Default: `*`.
            variant: What names the variant in that event.
            control: The variant to compare with. By default `control`, or the first by name.
            goal: The event that the variants should bring about.
            measure: A user's value over their goal events, such as `sum(amount)`. Without it, 100 if they have any.
            within: How long after a user's first exposure goal events count. Default: `14 days`.
            weights: Each variant's share, as `{ a = 90, b = 10 }` or in the order of the rows. By default they are equal.
            where: Only events that meet this condition count.
            since: The first day on which a user may first be exposed.
            until: The last such day.
            trend: Adds `period`, with the result as it stood at the end of each.
            per_user: Gives a row for each user that is counted, instead of totals.
            user: Who did the event, if not the `user` role.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "exposure": literal(exposure),
            "variant": variant,
            "control": control,
            "goal": literal(goal),
            "measure": measure,
            "within": within,
            "weights": weights,
            "where": where,
            "since": since,
            "until": until,
            "trend": trend,
            "per_user": per_user,
            "user": user,
            "time": time,
        }
        return self._then("experiment", settings, params)

    def sessions(
        self,
        gap: Interval | None = None,
        *,
        summary: Literal["event", "session", "period"] | None = None,
        compute: str | Sequence[str] | None = None,
        where: str | None = None,
        whole: bool | None = None,
        step: Interval | None = None,
        partial: Literal["keep", "mark", "drop"] | None = None,
        per_user: bool | None = None,
        user: str | None = None,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Numbers each user's visits in the field `session`. With a row for each period, it charts their length and bounce rate.

        Args:
            gap: The longest pause within a session. Default: `30 minutes`.
            summary: `session` gives `user,session,time,events,seconds`. `period` gives `period,sessions,users,median_seconds,avg_seconds,bounce_rate`. Default: `event`.
            compute: With a row for each session, measures of its events, such as `first(path) AS entry`.
            where: Only events that meet this condition count.
            whole: With a row for each session, each of the notebook's conditions keeps those in which any event meets it. One with `NOT` keeps the others.
            step: The length of a calendar period. Default: `1 day`.
            partial: What becomes of periods that the data covers only in part. `mark` adds the column `partial`. Default: `keep`.
            per_user: Gives a row for each user that is counted, instead of totals.
            user: Who did the event, if not the `user` role.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "gap": gap,
            "summary": summary,
            "compute": compute,
            "where": where,
            "whole": whole,
            "step": step,
            "partial": partial,
            "per_user": per_user,
            "user": user,
            "time": time,
        }
        return self._then("sessions", settings, params)

    def cohort(
        self,
        event: str | None = None,
        *,
        users: Literal["did", "did-not"] | None = None,
        where: str | None = None,
        at_least: int | None = None,
        at_most: int | None = None,
        since: Day | None = None,
        until: Day | None = None,
        user: str | None = None,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Keeps all the rows of the users who did an event so many times in a time range, or of those who did not.

        Args:
            users: Which users to keep. Default: `did`.
            event: The event to count, or `*` for any. Default: `*`.
            where: Only events that meet this condition count.
            at_least: The fewest times. Default: `1`.
            at_most: The most times.
            since: The first day: a date, `today`, `yesterday` or `30 days ago`.
            until: The last day, which is included.
            user: Who did the event, if not the `user` role.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "users": users,
            "event": literal(event),
            "where": where,
            "at_least": at_least,
            "at_most": at_most,
            "since": since,
            "until": until,
            "user": user,
            "time": time,
        }
        return self._then("cohort", settings, params)

    def attribute(
        self,
        device: str,
        login: str,
        *,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Sets `user`: the row's login, else the next login on its device, else the previous one, else the device. A shared browser is thereby divided between its users.

        Args:
            device: What names a browser or device, such as a cookie.
            login: What names a user who is logged in.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "device": device,
            "login": login,
            "time": time,
        }
        return self._then("attribute", settings, params)

    def property(
        self,
        name: str,
        value: str,
        *,
        where: str | None = None,
        pick: Literal["first", "last"] | None = None,
        user: str | None = None,
        time: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Adds to all of a user's rows their first or last value that is not null, such as the campaign that brought them.

        Args:
            name: The name of the new field.
            value: The value, such as `url_param(url, 'utm_medium')`.
            where: Only rows that meet this condition give a value.
            pick: Which value, by time. Default: `first`.
            user: Who did the event, if not the `user` role.
            time: When it happened, if not the `time` role.
        """
        settings = {
            "name": name,
            "value": value,
            "where": where,
            "pick": pick,
            "user": user,
            "time": time,
        }
        return self._then("property", settings, params)

    def query(
        self,
        text: str,
        *,
        tables: Mapping[str, Input] | None = None,
        params: Params | None = None,
    ) -> Self:
        """Asks a `SEGMENT`, `RETENTION`, `FUNNEL` or SQL `SELECT` query. The first input is `logs`; each is also known by its id.

        Args:
            text: The query, such as `SEGMENT * UNIQUE`.
        """
        settings = {
            "text": text,
        }
        return self._then("query", settings, params, tables=tables)

    def pig(
        self,
        text: str,
        *,
        tables: Mapping[str, Input] | None = None,
        params: Params | None = None,
    ) -> Self:
        """Runs a Pig Latin script. Each input is a relation under its id, and the first is also `logs`. The result is what the last `DUMP` names, or else the last relation. With no `STORE`, it delivers nothing. It runs at once.

        Args:
            text: The statements, each ending with `;`.
        """
        settings = {
            "text": text,
        }
        return self._then("pig", settings, params, tables=tables)._deliver()

    def map(
        self,
        command: str,
        columns: str | Sequence[str],
        *,
        attempts: int | None = None,
        timeout: Interval | None = None,
        params: Params | None = None,
    ) -> Self:
        """Pipes the rows through a command as TSV, as Hadoop Streaming does. It runs once for each part of the input.

        Args:
            command: A shell command, run in the notebook's folder.
            columns: The names of the columns that it prints.
            attempts: How often to run it before a failure is final. Default: `3`.
            timeout: How long one attempt may take, such as `10 minutes`.
        """
        settings = {
            "command": command,
            "columns": columns,
            "attempts": attempts,
            "timeout": timeout,
        }
        return self._then("map", settings, params)

    def reduce(
        self,
        command: str,
        columns: str | Sequence[str],
        *,
        by: str | Sequence[str] | None = None,
        attempts: int | None = None,
        timeout: Interval | None = None,
        params: Params | None = None,
    ) -> Self:
        """Pipes the rows through a command as TSV, with the keys first and equal keys adjacent. It runs once for each share of the keys.

        Args:
            by: The keys. With none, one run gets all the rows.
            command: A shell command, run in the notebook's folder.
            columns: The names of the columns that it prints.
            attempts: How often to run it before a failure is final. Default: `3`.
            timeout: How long one attempt may take, such as `10 minutes`.
        """
        settings = {
            "by": by,
            "command": command,
            "columns": columns,
            "attempts": attempts,
            "timeout": timeout,
        }
        return self._then("reduce", settings, params)

    def write(
        self,
        path: PathLike,
        *,
        format: Literal["csv", "tsv", "json", "jsonl", "parquet", "xlsx"] | None = None,
        partition_by: str | Sequence[str] | None = None,
        append: bool | None = None,
        bom: bool | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        parts: bool | None = None,
        key: str | None = None,
        verbatim: bool | None = None,
        params: Params | None = None,
    ) -> Self:
        """Saves its input as CSV, TSV, JSON lines, Parquet or xlsx. A file is written whole or not at all. It also writes to Kafka and Cassandra. It runs at once.

        Args:
            path: Where to write: relative to the notebook, or a URL such as `s3://…`.
            format: By default, what the extension says.
            partition_by: Makes `path` a folder, with a `name=value` folder for each key. Each is `EXPR [AS NAME]`.
            append: Keep `path` as a folder to which each run adds the new source lines.
            bom: Start CSV and TSV with the mark by which Excel knows UTF-8.
            header: Start CSV, TSV and xlsx with the names. Default: `true`.
            delimiter: One character, in place of the comma or tab.
            parts: Make `path` a new folder of `part-*` files, as Pig does.
            key: For a Kafka topic, the key of each row's message.
            verbatim: Leave text that a spreadsheet would run as it is.
        """
        settings = {
            "path": literal(path),
            "format": format,
            "partition_by": partition_by,
            "append": append,
            "bom": bom,
            "header": header,
            "delimiter": delimiter,
            "parts": parts,
            "key": key,
            "verbatim": verbatim,
        }
        return self._then("write", settings, params)._deliver()

    def rollup(
        self,
        store: PathLike,
        *,
        by: str | Sequence[str] | None = None,
        compute: str | Sequence[str] | None = None,
        keep: Interval | None = None,
        params: Params | None = None,
    ) -> Self:
        """Merges its input into a store of measures by key, each source line once however often it runs. `recall` reads the store, even after the logs are gone. It runs at once.

        Args:
            store: The rollup's folder, relative to the notebook.
            by: The keys, such as `date(time) AS day`.
            compute: The measures, such as `count(*) AS hits`.
            keep: Drops the time buckets that are older, such as `13 months`.
        """
        settings = {
            "store": literal(store),
            "by": by,
            "compute": compute,
            "keep": keep,
        }
        return self._then("rollup", settings, params)._deliver()

    def chart(
        self,
        kind: Literal["auto", "line", "area", "bar", "histogram", "scatter", "heatmap"] | None = None,
        *,
        x: str | None = None,
        y: str | Sequence[str] | None = None,
        by: str | None = None,
        stacked: bool | None = None,
        title: str | None = None,
        params: Params | None = None,
    ) -> Self:
        """Draws its input. With nothing set, an analysis gets its own chart, and any other table is drawn as its first field against its numbers.

        Args:
            kind: How to draw the rows. Default: `auto`.
            x: The field along the axis, or of a heat map's columns.
            y: Fields of numbers. With `x` and none of these, rows are counted.
            by: Gives a series, or a row of a heat map, for each of its values.
            stacked: Puts the bars of several series on top of each other.
            title: Replaces the title that is made from the fields.
        """
        settings = {
            "kind": kind,
            "x": literal(x),
            "y": literal(y),
            "by": literal(by),
            "stacked": stacked,
            "title": title,
        }
        return self._then("chart", settings, params)

    def note(
        self,
        text: str | None = None,
        *,
        params: Params | None = None,
    ) -> Self:
        """Shows text between the results. It has no rows.

        Args:
            text: The note, in Markdown.
        """
        settings = {
            "text": text,
        }
        return self._then("note", settings, params)
