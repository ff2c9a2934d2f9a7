"""The check with a model, which research, the assistant and `footnote verify --judge` share.

    judge -> repair -> judge what changed -> conclude

`graphs.check.citations` has the rules that need no model.
"""
