"""The check of a draft against its sources. `graph.py` is the way in.

    tidy -> statements -> judge -> repair -> judge what changed -> review -> answer

`quotes` and `verdicts` confirm what the judge says. `figures` and `overlap` are the rules, which
decide where no judge does.
"""
