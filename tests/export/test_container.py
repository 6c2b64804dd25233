import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from headsmith.export.container import Container, read_document, read_views

VERTICES = 4


@given(st.lists(st.integers(0, VERTICES), min_size=1, max_size=6), st.integers(0, 999))
def test_sparse_accessors_hold_their_run_and_bound_every_vertex(lengths, seed):
    starts = np.cumsum([0, *lengths], dtype=np.int32)
    vertices = np.concatenate([np.arange(length, dtype=np.int32) for length in lengths])
    offsets = np.random.default_rng(seed).normal((-2, 0, 2), size=(starts[-1], 3)).astype(np.float32)
    container = Container()
    runs = list(container.sparse(starts, vertices, VERTICES, offsets))
    document = read_document(glb := container.to_bytes({}))
    assert [len(run) for run in runs] == [min(length, 1) for length in lengths]
    for run, values in zip(runs, np.split(offsets, starts[1:-1]), strict=True):
        for accessor in (document["accessors"][index] for index in run):
            assert read_views(glb, document)[accessor["sparse"]["values"]["bufferView"]] == values.tobytes()
            dense = np.r_[values, np.zeros((VERTICES - len(values), 3))]
            assert (accessor["min"], accessor["max"]) == (dense.min(0).tolist(), dense.max(0).tolist())
