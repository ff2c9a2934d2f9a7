from tests.graphs.research.conftest import desk, desk_with, model, web

__all__ = ["desk", "desk_with", "model", "web"]
