"""Erasing threads, people, messages and files from every store.

`forget` removes whole threads and people. `rewind` takes one message or file out of a thread that
goes on. A store that is not keyed by thread follows both through `hooks.ON_ERASE`.
"""
