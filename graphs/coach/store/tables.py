"""The coach's tables. Every row belongs to one person. Times are seconds since 1970, UTC."""

from sqlalchemy import JSON, BigInteger, Column, Float, Index, Integer, Table, Text

from graphs.resources.database import metadata

activities = Table(
    "coach_activities",
    metadata,
    Column("person", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("source", Text, nullable=False),
    Column("started", BigInteger, nullable=False),
    Column("sport", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("metres", Float, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("heart_rate", Float),
    # On a synced session, the typed or imported one that comes back if Strava is disconnected.
    Column("replaced", JSON(none_as_null=True)),
    Index("coach_activities_by_start", "person", "started"),
)

# The order in which sessions were typed, which is not that of their days.
log_order = Table(
    "coach_log_order",
    metadata,
    Column("person", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("number", Integer, nullable=False),
    Column("request", Text),  # the question that logged it, whose correction may take it back
)

profiles = Table(
    "coach_profiles",
    metadata,
    Column("person", Text, primary_key=True),
    Column("profile", JSON, nullable=False),
)

plans = Table(
    "coach_plans",
    metadata,
    Column("person", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("saved", BigInteger, nullable=False),
    Column("plan", JSON, nullable=False),
)

strava_links = Table(
    "coach_strava_links",
    metadata,
    Column("person", Text, primary_key=True),
    Column("tokens", Text, nullable=False),  # encrypted
    Column("refreshing_until", BigInteger, nullable=False),  # a lease on the refresh token
    Column("synced_to", BigInteger, nullable=False),
    Column("limited_until", BigInteger, nullable=False),
)

strava_states = Table(
    "coach_strava_states",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("person", Text, nullable=False),
    Column("expires", BigInteger, nullable=False),
)

ALL = (activities, log_order, profiles, plans, strava_links, strava_states)
