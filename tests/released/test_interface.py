"""Every function, class and method of a release can still be imported, and takes its arguments.

A release's list is never edited. To move or rename something, add it to `graphs/compat/moved.py`.
"""

import inspect
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

from graphs.compat.finder import MovedFinder
from graphs.compat.moved import MOVED

RELEASES = sorted(Path(__file__).parent.glob("*.txt"))


def fault_in(line):
    path, has_parameters, listed = line.removesuffix(")").partition("(")
    try:
        found = resolve_name(path)
    except ModuleNotFoundError as error:
        is_extra = not error.name.startswith(("bot", "graphs"))
        return None if is_extra else f"{path}: {error}"
    except (ImportError, AttributeError) as error:
        return f"{path}: {error}"
    if not has_parameters:
        return None
    positional, _, keywords = (part.replace(",", " ").split() for part in listed.partition("*"))
    signature = inspect.signature(found)
    if "self" in signature.parameters:
        positional.insert(0, "self")
    try:
        signature.bind(*positional, **dict.fromkeys(keywords))
        signature.bind(**dict.fromkeys([*positional, *keywords]))
    except TypeError as error:
        return f"{line}: {error}"
    return None


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.stem)
def test_what_a_release_offered_is_still_there(release):
    assert list(filter(None, map(fault_in, release.read_text().splitlines()))) == []


def test_old_paths_lead_to_the_new_objects(tmp_path, monkeypatch):
    (tmp_path / "kept.py").write_text("here = 1")
    moved = {"gone": "json", "gone:parse": "json:loads", "kept:there": "json:dumps"}
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [MovedFinder(moved), *sys.meta_path])

    import json

    from gone import dumps, parse
    from kept import here, there

    assert (dumps, parse, here, there) == (json.dumps, json.loads, 1, json.dumps)
    with pytest.raises(ImportError):
        from kept import nowhere  # noqa: F401


def test_every_old_path_in_the_table_leads_somewhere():
    assert list(filter(None, map(fault_in, MOVED))) == []
