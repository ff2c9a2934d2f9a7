"""The keys that LangGraph uses and has no public names for.

`tests/test_private_apis.py` fails if a release of LangGraph changes one.
"""

# In a node's `config["configurable"]`.
RESUMING = "__pregel_resuming"
REPLAYING = "__pregel_replay_state"
CHECKPOINTER = "__pregel_checkpointer"

RESUME = "__resume__"  # the channel in which it keeps the answers to a task's interrupts
