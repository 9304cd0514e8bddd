"""`check_machine`, with the processor on both sides and with planted faults. It may not touch a database."""

import io
import json
from itertools import count

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from captioning.machine.agreement import cosine_distance, largest_difference, relative_error
from tests.captioning import test_tuning

tiny = test_tuning.tiny


@pytest.fixture(autouse=True)
def small(monkeypatch, settings):
    settings.ENCODER = "some/encoder"
    monkeypatch.setattr("captioning.machine.samples.IMAGES", 20)
    monkeypatch.setattr("captioning.machine.samples.WIDTH", 8)
    monkeypatch.setattr("captioning.machine.learning_steps.QUESTIONS", 5)
    monkeypatch.setattr("captioning.machine.tuning_steps.TOKENS", 3)
    monkeypatch.setattr("learning.core.scorers.descent.MOST_EPOCHS", 2)
    monkeypatch.setattr("learning.core.ranker.DENSE_SWEEPS", 2)
    monkeypatch.setattr("learning.core.ranker.SWEEPS", 2)


def check(*flags, fails=False):
    output = io.StringIO()
    try:
        call_command(
            "check_machine", "--format", "json", *map(str, flags), stdout=output, stderr=io.StringIO()
        )
    except CommandError as error:
        assert fails and "did not pass" in str(error), output.getvalue()
    found = json.loads(output.getvalue())
    assert found["passed"] != fails
    return {each["step"]: each for each in found["steps"]} | {"machine": found["machine"]}


def encoder_of(monkeypatch, *turns):
    """Make each encoder that is opened give the next of these vectors, or raise it."""
    from learning.core.speedups import PLAIN

    rest = iter(turns)

    class Encoder:
        arithmetic = {"image": PLAIN, "caption": PLAIN}

        def __init__(self, name, device):
            if isinstance(vector := next(rest), Exception):
                raise vector
            self.images = self.captions = lambda inputs: np.array([vector])

    monkeypatch.setattr("captioning.machine.learning_steps.open_encoder", Encoder)


def test_distances_equal_hand_calculations():
    assert cosine_distance(np.array([[1, 0], [3, 4]]), np.array([[2, 0], [4, 3]])) == pytest.approx(1 / 25)
    assert cosine_distance(np.zeros(2), np.zeros(2)) == 1
    assert relative_error(np.array([0, 4]), np.array([1, 3])) == 0.5
    assert largest_difference(np.array([0, 4]), np.array([1, 1])) == 3


def test_the_processor_agrees_with_itself_on_every_step(tiny, monkeypatch):
    encoder_of(monkeypatch, *[[1, 0]] * 4)
    steps = check("--device", "cpu", "--model", tiny)
    assert steps.pop("machine")["accelerator"] == "cpu"
    assert len(steps) == 12 and {"round", "train narins", "tune ppo"} < steps.keys()
    for step in steps.values():
        assert step["state"] == "agrees" and all(each["value"] < 1e-6 for each in step["comparisons"])
        assert step["speed_up"] == step["processor"]["seconds"] / step["accelerator"]["seconds"]


@pytest.mark.parametrize(
    ("second", "state", "reason"),
    [
        ([1, 0.11], "differs", ""),
        ([1, np.nan], "failed", "not all finite"),
        ([1, 0, 0], "failed", "shape"),
        (RuntimeError("CUDA error: no kernel image"), "failed", "RuntimeError: CUDA error: no kernel image"),
        (OSError("the driver is gone"), "failed", "the driver is gone"),
    ],
)
def test_a_fault_is_shown_and_the_next_step_runs(monkeypatch, second, state, reason):
    encoder_of(monkeypatch, [1, 0], second, [1, 0], [1, 0.09])
    steps = check("--device", "cpu", "--only", "encode", fails=True)
    assert steps["encode images"]["state"] == state and reason in steps["encode images"]["reason"]
    assert steps["encode captions"]["state"] == "agrees"


def test_a_wrong_gradient_or_fit_is_a_mismatch(tiny, monkeypatch):
    from captioning.core import tuner
    from captioning.machine import learning_steps

    calls, loss = count(), tuner.scst_loss
    monkeypatch.setattr(tuner, "scst_loss", lambda *given: loss(*given) * (1 if next(calls) < 2 else -1))
    step = check("--device", "cpu", "--model", tiny, "--only", "scst", fails=True)["tune scst"]
    assert [each["of"] for each in step["comparisons"] if not each["agrees"]] == ["gradients"]

    fits, fit = count(), learning_steps.fit_ranker
    monkeypatch.setattr(learning_steps, "fit_ranker", lambda x, answers: fit(x, answers[:: 1 + next(fits)]))
    assert check("--device", "cpu", "--only", "round", fails=True)["round"]["state"] == "differs"


def test_what_is_lacking_is_skipped_with_the_reason(monkeypatch, settings):
    settings.DEVICE = "cpu"
    encoder_of(monkeypatch, *[OSError("No connection.")] * 3)
    monkeypatch.setattr("captioning.extra.find_spec", lambda name: None)
    steps = check("--only", "n")
    assert steps["machine"]["accelerator"] is None and "set to cpu" in steps["machine"]["reason"]
    assert (steps["round"]["state"], steps["round"]["speed_up"]) == ("ran", None)
    assert steps["encode captions"]["reason"] == "some/encoder could not be downloaded (No connection)."
    assert steps["tune ppo"]["state"] == "skipped" and "captioning extra" in steps["tune ppo"]["reason"]
    assert check("--only", "encode", "--encoder", "typo", fails=True)["encode images"]["state"] == "failed"
    for flags, message in ((("--device", "abacus"), "Check --device"), (("--only", "dance"), "No step has")):
        with pytest.raises(CommandError, match=message):
            call_command("check_machine", *flags)
