"""The queue, which says when a thread's turns run: one at a time in a thread, threads side by side.

It holds no turns. It only calls `drain(thread)`, which works through that thread's turns in the
ledger, so a call too many does no harm. SQLite has a `LocalQueue`, and Postgres a `DbosQueue`.
"""
