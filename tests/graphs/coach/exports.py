"""Made-up training in the layout of Strava's export."""

import csv
import io
from datetime import UTC, datetime, timedelta

ENGLISH = [
    "Activity ID",
    "Activity Date",
    "Activity Name",
    "Activity Type",
    "Elapsed Time",
    "Distance",
]
REPEATED = ["Elapsed Time", "Moving Time", "Distance", "Average Heart Rate"]


def export(count=36, gap=timedelta(hours=56)):
    """`count` runs that end yesterday: 6 km, 8 km and 12 km in turn."""
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(ENGLISH + REPEATED)
    for number in range(count):
        when = datetime.now(UTC) - timedelta(days=1) - number * gap
        km = (6, 8, 12)[number % 3]
        seconds = km * (330 + number % 40)
        date = f"{when:%b} {when.day}, {when:%Y, %I:%M:%S %p}"
        writer.writerow(
            [
                number + 1,
                date,
                "Run",
                "Run",
                seconds,
                km,
                seconds,
                seconds,
                km * 1000,
                150 + number % 5,
            ]
        )
    return table.getvalue().encode()
