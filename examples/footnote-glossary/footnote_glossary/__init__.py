"""An example plugin for Footnote: a glossary of the team's terms."""
