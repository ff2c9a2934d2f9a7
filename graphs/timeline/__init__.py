"""History, replay, fork and step mode, for any graph and its subgraphs.

A thread's checkpoints form one straight line. Going back copies the line, up to a point, into a
new thread, which then looks like one that crashed there and resumes in the usual way.
"""
