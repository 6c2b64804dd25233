import json

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from headsmith.cli.main import run
from headsmith.core.errors import InputError
from headsmith.training.metrics import distances, evaluate, normalized


def on_a_line(*places):
    """Heads of two vertices that move together by (0.6, 0.8, 0) / sqrt(2), so that their distance is that of places."""
    return np.multiply.outer(np.array(places, float), np.array([[0.6, 0.8, 0]] * 2) / np.sqrt(2))


def test_a_case_worked_by_hand():
    metrics = evaluate(on_a_line(0, 1, 9, 20), on_a_line(0, 2, 7))
    # The real heads' nearest others are 2, 2 and 5 away.
    assert metrics.threshold == pytest.approx(3)
    # The pairs are 1, 9, 20, 8, 19 and 11 apart, and each appears twice in the 16 cells.
    assert metrics.diversity == pytest.approx(2 * 68 / 16)
    # Each generated head's distances to the real ones sum to 9, 8, 18 and 51.
    assert metrics.specificity == pytest.approx(86 / 12)
    # 9 and 20 are unique. Only 20 is novel, as 9 is 2 from 7.
    assert (metrics.uniqueness_percent, metrics.novelty_percent, metrics.performance_percent) == (50, 25, 25)
    assert (metrics.generated, metrics.real, metrics.vertices) == (4, 3, 2)


def test_performance_needs_both_and_is_not_their_average():
    metrics = evaluate(on_a_line(0, 50, 51), on_a_line(0, 2))
    assert metrics.uniqueness_percent > 0 and metrics.novelty_percent > 0
    assert metrics.performance_percent == 0


@given(st.integers(0, 2**32), st.floats(0.01, 1000))
def test_normalizing_removes_place_and_size_but_not_shape(seed, scale):
    heads = np.random.default_rng(seed).normal(size=(3, 20, 3))
    assert normalized(heads * scale + 7) == pytest.approx(normalized(heads))
    assert abs(normalized(heads)).max(axis=(1, 2)) == pytest.approx(1)
    assert distances(heads, heads)[0, 1] == pytest.approx(np.linalg.norm(heads[0] - heads[1]))


def test_one_head_is_too_few():
    with pytest.raises(InputError, match="at least 2"):
        evaluate(on_a_line(0, 1), on_a_line(0))


def test_the_command_compares_two_folders_of_one_topology(tmp_path, capsys):
    for folder, widths in (("ours", (0.5, 1.0)), ("theirs", (0.8, 0.9))):
        (tmp_path / folder).mkdir()
        for width in widths:
            trimesh.creation.box((width, 1, 1)).export(tmp_path / folder / f"{width}.ply")
    assert run(["evaluate", str(tmp_path / "ours"), str(tmp_path / "theirs"), "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["threshold"] == pytest.approx(0.1 * np.sqrt(8), rel=1e-5)
    assert (figures["uniqueness_percent"], figures["vertices"]) == (100, 8)


def test_the_command_samples_a_pack(capsys):
    def figures(*cohort):
        assert run(["evaluate", "-n", "40", "--json", *cohort]) == 0
        return json.loads(capsys.readouterr().out)

    everyone, one_cohort = figures(), figures("--age", "30", "--gender", "female", "--ancestry", "asian")
    assert (everyone["generated"], everyone["real"]) == (40, 10)
    assert everyone["diversity"] > one_cohort["diversity"] > 0
