"""Evidence for any graph or tool: where it comes from, how much a model sees, where it is kept.

- To get passages: `search` for a query, `open` for an address, `supplied` for what came with the
  question, `summary` for a source that is too long, and `seeing` for images.
- To show them: `budget`, `passages` and `ranking` to choose, `citations` to number and cite.
- To keep them: `store` for a thread's evidence; `files`, `memory` and `team_answers` for the rest.
- To keep them private: `audiences`, `web_guard` and `approval`.

Behind `search` and `open` stand `library`, `plugin_sources` and `channels`.
"""
