#!/usr/bin/env python3
"""Holds retention's projection to months that it has not seen: cdnow_projection.py FELUCCA CDNOW_master.txt.gz

The data is every purchase, from January 1997 to June 1998, of the 23,570 people who first bought from CDNOW in the first
quarter of 1997, as released by Peter Fader and Bruce Hardie. Felucca is given the first months and projects the rest.
What really followed is added up here, without Felucca.
"""

import csv
import gzip
import io
import subprocess
import sys
import tempfile
from pathlib import Path

MONTHS = 18
WORST_MISS = 0.25
QUERY = f"RETENTION * STEP 1 month MEASURE sum(amount) CUMULATIVE PROJECT {MONTHS - 1}"

# The customer, the day as YYYY-MM-DD, and the dollars.
Purchase = tuple[str, str, float]


def read_purchases(path: Path) -> list[Purchase]:
    text = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()
    rows = [line.split() for line in text.splitlines()[1:]]
    return [(user, f"{day[:4]}-{day[4:6]}-{day[6:]}", float(dollars)) for user, day, _, dollars in rows]


def month(day: str) -> int:
    """From 0 for January 1997."""
    return (int(day[:4]) - 1997) * 12 + int(day[5:7]) - 1


def project(binary: Path, purchases: list[Purchase]) -> tuple[list[dict[str, str]], str]:
    """The rows for June 1998, and the warnings."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "purchases.csv"
        log.write_text("user,time,amount\n" + "".join(f"{user},{day},{dollars}\n" for user, day, dollars in purchases))
        ran = subprocess.run([binary, "query", QUERY, log, "--no-cache"], capture_output=True, text=True, check=True)
    rows = csv.DictReader(io.StringIO(ran.stdout))
    return [row for row in rows if month(row["cohort"]) + int(row["period"]) == MONTHS - 1], ran.stderr


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    purchases = read_purchases(Path(sys.argv[2]))
    users = len({user for user, _, _ in purchases})
    actual = sum(dollars for _, _, dollars in purchases)

    rows, warnings = project(binary, [purchase for purchase in purchases if month(purchase[1]) < 3])
    assert not rows and "too little history" in warnings, "three months are too few"

    print(f"By June 1998 a customer had spent {actual / users:.2f} dollars.")
    print("months seen  projected  error  error in the unseen months alone")
    for seen in range(5, MONTHS - 2):
        known = [purchase for purchase in purchases if month(purchase[1]) < seen]
        rows, _ = project(binary, known)
        assert len(rows) == 3, "each cohort is projected"
        projected = sum(float(row["projected"]) for row in rows)
        unseen = actual - sum(dollars for _, _, dollars in known)
        miss = (projected - actual) / unseen
        print(f"{seen:11}  {projected / users:9.2f}  {projected / actual - 1:+5.1%}  {miss:+.1%}")
        assert abs(miss) < WORST_MISS


if __name__ == "__main__":
    main()
