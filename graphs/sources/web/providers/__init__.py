"""Web search services. To add one, implement `base.Provider` and name it in `web.py`."""
