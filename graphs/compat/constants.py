"""Constants of 0.1 that nothing reads any more, with the values that they had."""

CLOCK_SKEW_SECONDS = 300
COACH_HELP = (
    "\n• In a DM I am also a training coach: send a Strava export, or see `/footnote coach`."
)
FILE_HOSTS = {"slack.com": "files.slack.com", "slack-gov.com": "files.slack-gov.com"}
MAX_JUDGED = 30
MOST_PASSAGES = 30
MOST_SEARCHED_CHARS = 1_000_000
RACES = {"half marathon": 21_097.5, "marathon": 42_195.0}
RACE_PATTERNS = {
    r"half[ -]?marathon|halbmarathon|semi-marathon|media maraton": 21_097.5,
    r"marath?on": 42_195.0,
}
SPORT_WORDS = {
    "swim": r"\bswim|\bswam",
    "ride": r"\bride|\briding|\bcycl|\bbik(e|ing)",
    "run": r"\brun|\bran\b|marathon|\bjog",
}
