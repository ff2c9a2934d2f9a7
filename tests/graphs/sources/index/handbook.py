"""A small company handbook to search."""

PAGES = {
    "hr/time off.md": """# Time off

## Annual leave

Full-time staff have 27 days of paid leave a year, besides public holidays.

## Sickness

If you are unwell, tell your manager before 9:30 and stay at home.
""",
    "hr/equipment.md": """# Equipment

Everyone gets an allowance of £400 for a desk, a chair or a monitor.
""",
    "it/database.md": """# Database

## Maintenance

Raise maintenance_work_mem when work on an index needs more mem. Such work wants much mem.

## Sorting

Each sort may use as much as work_mem allows before it spills to temporary files on the disk.
""",
}


def write_handbook(folder):
    for name, text in PAGES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder
