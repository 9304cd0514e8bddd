"""What must not change a figure, nor its interval."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.analysis.reports import figures, leaves, simulated

studies = st.tuples(
    st.sampled_from([(4, 12, 4), (8, 24, 3), (5, 16, 4)]),
    st.integers(0, 999),
    st.sampled_from([0, 0.2]),
)


def order_free(rows):
    report = figures(rows)
    boards = {
        name: {each["name"]: each for each in board.get("systems", [])}
        for name, board in report["leaderboards"].items()
    }
    kept = {key: report[key] for key in ("tasks", "time_hypothesis", "reliability_hypothesis")}
    found = {}
    for path, value in leaves(kept | {"boards": boards, "quality": report["quality"]["tasks"]}):
        in_file_order = ("cohen_kappa" in path and "inter_rater" not in path) or (
            "same_image" in path and {"krippendorff_alpha", "fleiss_kappa", "gwet_ac1"} & {*path}
        )
        if not in_file_order and path[-1] not in ("annotator_pairs", "each_against_truth"):
            found |= {
                (*path, at): each for at, each in enumerate(value if isinstance(value, list) else [value])
            }
    return found


def swapped(row):
    sides = {f"{fact}_{a}": getattr(row, f"{fact}_{b}") for fact in FACTS for a, b in ("ab", "ba")}
    return row._replace(answer={"a": "b", "b": "a", "tie": "tie"}[row.answer], **sides)


FACTS = ("item", "truth", "system", "image", "length")


@settings(max_examples=8)
@given(studies, st.integers(0, 999))
def test_renaming_reordering_and_swapping_change_no_order_free_figure(study, seed):
    rows = simulated(*study[0], seed=study[1], ties=study[2])
    rng, names = random.Random(seed), {"": ""}

    def renamed(row):
        fields = ("annotator", "item_a", "item_b", "image_a", "image_b")
        return row._replace(
            **{each: names.setdefault(getattr(row, each), str(rng.random())) for each in fields}
        )

    expected = order_free(rows)
    assert len(expected) > 400
    for changed in (
        [*map(renamed, rows)],
        rng.sample(rows, len(rows)),
        [swapped(row) if row.item_b and rng.random() < 0.5 else row for row in rows],
    ):
        assert order_free(changed) == {
            key: pytest.approx(each, abs=1e-5) if isinstance(each, float) else each
            for key, each in expected.items()
        }
