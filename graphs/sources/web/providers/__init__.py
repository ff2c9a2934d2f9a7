"""Web search services. To add one, write a `contract.Provider` and name it in `open_web`."""
