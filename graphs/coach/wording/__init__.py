"""The documented wording, which code reads when there is no capable model."""
