"""The help desk's turns. None shows progress, and a failure goes to an owner, not to the thread."""
