import numpy as np

from graphs.sources.index.embeddings.encoder import pack, unit, unpack


def test_packing_keeps_cosines():
    rows = unit(np.random.default_rng(0).standard_normal((600, 64), dtype=np.float32))
    assert np.allclose(unpack(pack(rows)) @ rows[0], rows @ rows[0], atol=0.01)
