"""The keys that LangGraph uses and has no public names for.

`tests/test_private_apis.py` fails if a release of LangGraph changes one.
"""

# In a node's `config["configurable"]`.
RESUMING = "__pregel_resuming"
REPLAYING = "__pregel_replay_state"
CHECKPOINTER = "__pregel_checkpointer"

# Channels in a task's pending writes.
RESUME = "__resume__"  # the answers to its interrupts
INTERRUPT = "__interrupt__"  # also the key under which a run's values list them
ERROR = "__error__"
