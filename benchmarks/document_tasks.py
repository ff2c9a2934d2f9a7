"""The tasks of `benchmarks.documents`, written by a model before any of them was run."""

from dataclasses import dataclass

# The pages of each manual that go into DOCS_DIR. Whole manuals would take long to embed.
PAGES = {
    "handbook": ["**/*.*"],
    "python": [
        "tutorial/*.html",
        "howto/[dlrsu]*.html",
        "faq/*.html",
        "library/stdtypes.html",
        *(
            f"library/{module}.html"
            for module in ("datetime", "itertools", "functools", "subprocess", "json", "csv")
        ),
    ],
    "postgres": [
        "datatype*.html",
        "arrays.html",
        "indexes*.html",
        "runtime-config-[acrqw]*.html",
        "backup*.html",
        "transaction-iso.html",
        "explicit-locking.html",
        "routine-vacuuming.html",
        "errcodes-appendix.html",
        "functions-*.html",
        "sql-create*.html",
        "sql-insert.html",
    ],
}


@dataclass(frozen=True)
class Task:
    kind: str
    source: str  # a key of PAGES, or the PDF that is attached to the first message
    messages: list[str]  # "/research" sends one straight to research. The last is judged
    needed: list[str]  # all of it must be in the writer's prompt; with a line break, exactly


TASKS = [
    Task(
        "reworded",
        "handbook",
        ["Can I do my job from Spain for a couple of months?"],
        ["up to 30 days a year"],
    ),
    Task(
        "several parts",
        "handbook",
        [
            "/research I'm going to London for two nights and driving there. What can I spend on "
            "the hotel and on food, what do I get for the drive, and when must I claim by?"
        ],
        ["£180 a night", "£45 a day", "45p a mile", "within 30 days of the purchase"],
    ),
    Task(
        "table",
        "handbook",
        ["What comes out of my own pocket for the dentist and the gym?"],
        ["You pay", "£12 a month", "£15 a month"],
    ),
    Task(
        "follow-up",
        "handbook",
        [
            "/research What do I have to do when I'm off ill, and how long am I paid?",
            "Make that a friendly two-line note for new starters.",
        ],
        ["before 9:30", "up to 20 days of sickness"],
    ),
    Task(
        "code",
        "postgres",
        [
            "/research How do I append one array to another in PostgreSQL? "
            "Show the manual's example."
        ],
        ["SELECT ARRAY[1,2] || ARRAY[3,4];\n ?column?"],
    ),
    Task(
        "table",
        "postgres",
        ["/research List PostgreSQL's integer and serial types with their sizes and ranges."],
        ["Storage Size", "-32768 to +32767", "1 to 9223372036854775807"],
    ),
    Task(
        "reworded",
        "postgres",
        ["/research How can I add an index to a busy table without blocking writes? Any catches?"],
        ["must perform two scans of the table", "leave behind an “invalid” index"],
    ),
    Task(
        "several parts",
        "postgres",
        [
            "/research In PostgreSQL, what are the defaults of shared_buffers, work_mem and "
            "max_connections, and what does error 40P01 mean?"
        ],
        ["typically 128 megabytes", "four megabytes", "typically 100 connections", "40P01"],
    ),
    Task(
        "code",
        "python",
        ["Show me the Python code that itertools.accumulate is roughly equivalent to."],
        ["    for element in it:\n        total = func(total, element)\n        yield total"],
    ),
    Task(
        "table",
        "python",
        ["/research quick Which strftime codes give the day of the year and the ISO week number?"],
        ["Day of the year as a zero-padded", "ISO 8601 week as a decimal number"],
    ),
    Task(
        "follow-up",
        "python",
        [
            "/research Why does my Python function remember its list argument between calls?",
            "/research Explain that again for a beginner, with the fix.",
        ],
        ["The default value is evaluated only once", "    if L is None:\n        L = []"],
    ),
    Task(
        "summary, fits",
        "bzip2",
        ["Summarise this."],
        ["block-sorting text compression", "BZ2_bzCompressInit", "bzip2 is a resource hog"],
    ),
    Task(
        "summary, too long",
        "nettle",
        ["Summarise this."],
        ["Nettle is a cryptographic library", "SHA256", "AES", "HMAC", "RSA", "Yarrow"],
    ),
    Task(
        "question, too long",
        "nettle",
        ["/research Which hash functions should a new program use, and how is the RNG seeded?"],
        ["recommended hash functions for new applications", "Yarrow is seeded by"],
    ),
]
