"""One benchmark question in native Spark SQL, twice: as a new application meets it, and with a warm JVM.

usage: spark-submit spark_sql.py TASK FILE
"""

import csv
import sys

from pyspark.sql import SparkSession

ACCESS = "ip STRING, ident STRING, who STRING, stamp STRING, zone STRING, request STRING, status INT, bytes BIGINT"
EVENTS = "`timestamp` TIMESTAMP, userId STRING"

QUERIES = {
    "access-top": """
        SELECT substring_index(split_part(request, ' ', 2), '?', 1) AS path, count(*) AS hits, sum(bytes) AS bytes
        FROM logs WHERE status IN (200, 206) GROUP BY 1 ORDER BY hits DESC, path LIMIT 100""",
    "events-retention": """
        WITH users AS (SELECT collect_set(trunc(`timestamp`, 'week')) AS weeks FROM logs GROUP BY userId),
        visits AS (SELECT array_min(weeks) AS cohort, explode(weeks) AS week FROM users),
        counts AS (SELECT cohort, datediff(week, cohort) DIV 7 AS period, count(*) AS users FROM visits GROUP BY 1, 2)
        SELECT *, max(users) OVER (PARTITION BY cohort) AS cohort_size FROM counts ORDER BY cohort, period""",
}


def main() -> None:
    task, path = sys.argv[1:]
    with SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate() as spark:
        if task == "access-top":
            logs = spark.read.csv(path, schema=f"{ACCESS}, referer STRING, agent STRING", sep=" ", nullValue="-")
        else:
            logs = spark.read.json(path, schema=EVENTS)
        logs.createTempView("logs")
        csv.writer(sys.stdout, lineterminator="\n").writerows(spark.sql(QUERIES[task]).collect())
        spark.sparkContext.setJobGroup("warm", "the same question again")
        spark.sql(QUERIES[task]).collect()


if __name__ == "__main__":
    main()
