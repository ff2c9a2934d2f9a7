"""Puts every model's similarities on one scale.

One model gives unrelated texts a cosine of 0, and another 0.7. So each is shown a few questions
with their answers, and closeness is 0 at the cosine of a mismatched pair and 1 at a matched one.
"""

from dataclasses import dataclass

import numpy as np

from graphs.sources.index.embeddings.encoder import Encoder, Floats

_PAIRS = {
    "How long should I boil an egg?": "For a firm yolk, cook eggs in simmering water for nine "
    "minutes, then cool them under the tap.",
    "Why does the sea rise and fall?": "Tides are caused by the pull of the Moon and the Sun on "
    "the oceans, and most coasts have two a day.",
    "What do I do about a flat bicycle tyre?": "To mend a puncture, take off the wheel, lever out "
    "the inner tube and glue a patch over the hole.",
    "Who built the pyramids?": "The tombs at Giza were raised by paid Egyptian labourers during "
    "the Fourth Dynasty, about 4,500 years ago.",
    "How do I undo my last commit?": "The command git reset moves the branch back to an earlier "
    "revision and can keep your changes in the working tree.",
    "Can I get my money back?": "Customers may return unused goods within thirty days for a full "
    "refund, if they have the receipt.",
}


@dataclass(frozen=True)
class Scale:
    unrelated: float
    answering: float
    centre: Floats  # what all of its vectors have in common, which says nothing about a text

    def closeness(self, cosines: Floats) -> Floats:
        return np.maximum((cosines - self.unrelated) / (self.answering - self.unrelated), 0)


async def calibrate(encoder: Encoder) -> Scale:
    """Raises `Failure`, so it also proves that the model works."""
    questions = unit(await encoder.encode(list(_PAIRS), "query"))
    answers = unit(await encoder.encode(list(_PAIRS.values()), "passage"))
    cosines, is_pair = questions @ answers.T, np.eye(len(_PAIRS), dtype=bool)
    unrelated, answering = float(cosines[~is_pair].mean()), float(cosines[is_pair].mean())
    centre = unit(np.concatenate([questions, answers]).mean(0)) * max(unrelated, 0) ** 0.5
    if answering <= unrelated + 0.05:  # a model that knows no English cannot tell the pairs apart
        unrelated, answering = 0, 0.5
    return Scale(unrelated, answering, centre)


def unit(vectors: Floats) -> Floats:
    """Each row at length 1."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled
