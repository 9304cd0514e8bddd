"""The tuning job: step, check on validation images, keep the best, and look at the held-out images once."""

import time
from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np
from django.urls import reverse

from annotation.models import Image, Study
from captioning.core.captioner import TUNABLE
from captioning.core.changes import paired_change
from captioning.core.recipe import Recipe
from captioning.core.splits import Split, batch_at
from captioning.extra import require
from captioning.tuning.images import split_study
from captioning.tuning.loading import load_captioner
from captioning.tuning.measuring import CIDER, measures_for
from captioning.tuning.pruning import prune_prompts
from captioning.tuning.results import Check, predates_clip_prompt
from captioning.tuning.runs import folder_of
from captioning.tuning.storing import Checkpoints, prompt_of
from captioning.tuning.unseen import keep_split
from jobs.errors import UserError
from jobs.running import Cancelled, Run
from learning.core.devices import is_out_of_memory
from learning.tasks.device import job_device

SAVE_EVERY_SECONDS = 60
_EXAMPLES = 6


def run_tuning(run: Run, study_id: int, options: dict[str, Any], folder: str = "") -> str:
    require("peft", "pycocoevalcap")
    try:
        return Tuning(run, Study.objects.get(pk=study_id), options).finish()
    except FloatingPointError:
        raise UserError("The loss is no longer a number. Begin again with a lower learning rate.") from None
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise UserError(
            "There is not enough memory. Free some and resume, or lower k or the batch."
        ) from error


class Tuning:
    def __init__(self, run: Run, study: Study, options: dict[str, Any]) -> None:
        self.run, self.study, self.options = run, study, options
        device = job_device(run)
        self.checkpoints = Checkpoints(folder_of(run.job))
        about, tensors = self.checkpoints.latest() or ({}, {})
        self.split = Split(*about["split"]) if about else split_study(study, options)
        self.step: int = about.get("step", 0)
        self.checks: list[Check] = about.get("checks", [])
        self.recent: list[Sequence[float]] = about.get("recent", [])
        self.recent_kl: list[float] = about.get("recent_kl", [])
        self.saved_at = time.monotonic()

        run.progress(0, f"Loading {options['model']}. The first time, it is downloaded.")
        captioner = load_captioner(options["model"], device, options["prompt"], options["tokens"])
        from captioning.core.tuner import Tuner  # it needs peft, which `require` has found

        if not captioner.tunable:
            raise UserError(f"{captioner.name} cannot be tuned. These kinds can: {', '.join(TUNABLE)}.")
        # References or a prompt that arrive in mid-run would make its checks incomparable.
        usable = all(CIDER in check["figures"] for check in self.checks)
        prompted = not predates_clip_prompt(self.checks)
        self.measures = measures_for(
            study, options, self.split, device, use_references=usable, use_prompt=prompted
        )
        stored = [field.name for field in fields(Recipe) if field.name in options]
        recipe = Recipe(**{name: options[name] for name in stored})
        reward = self.measures.figures[self.measures.reward]
        self.tuner = Tuner(captioner, partial(prompt_of, captioner), reward, recipe)
        sizes = self.split.sizes
        counts = "{training:,} for training, {validation:,} for validation, {held_out:,} held out".format(
            **sizes
        )
        frozen = str(captioner.dtype).removeprefix("torch.")
        run.log(f"Images: {counts}. Frozen weights in {frozen}, the adapter in float32.")
        if CIDER not in self.measures.figures:
            run.log(
                "With no references, the reward chooses the step to keep, and reward hacking cannot show."
            )
        if about:
            if about["fingerprint"] != captioner.fingerprint:
                run.log("The captioner or its precision has changed, so the result will differ a little.")
            self.tuner.restore(tensors)
            run.log(f"Resumed at step {self.step}.")
        page = f"{reverse('tuning', args=[study.slug])}?run={run.job.pk}"
        names = {"reward": self.measures.reward, "stop_on": self.measures.stop_on}
        run.show(url=page, link="See the curves", images=sizes, checks=list(self.checks), **names)
        run.show(fingerprint=captioner.fingerprint)
        run.beat()  # pruning reads the fingerprint from the job's row
        prune_prompts()

    def finish(self) -> str:
        try:
            self._train()
        except Cancelled:
            self._save()
            raise
        self.tuner.adapter.load(self.tuner.best)
        kept = self._best()["step"]
        self._show_held_out(kept)
        self.run.check()
        about = {name: self.run.result[name] for name in ("reward", "stop_on", "kept", "held_out", "images")}
        about |= {"method": self.options["method"], "run": self.run.job.pk}
        self.run.keep_file(self.tuner.adapter.file(about), f"{self.study.slug}-adapter-{self.run.job.pk}.zip")
        keep_split(self.run.job, self.split)
        self.run.discard_when_over(*self.checkpoints.paths())
        if not kept:
            return (
                f"No check in {self.step} steps beat the untuned captioner, so the adapter changes nothing."
            )
        return f"Kept step {kept} of {self.step}, the best by {self.measures.stop_on} on validation images."

    def _train(self) -> None:
        steps, every, batch, seed = (self.options[name] for name in ("steps", "every", "batch", "seed"))
        while True:
            due = self.step % every == 0 or self.step == steps
            if due and (not self.checks or self.checks[-1]["step"] < self.step):
                self._check()
            checks_since_best = self.checks[::-1].index(self._best())
            if self.step == steps or checks_since_best >= self.options["patience"]:
                return
            self._progress(f"Step {self.step + 1:,} of {steps:,}")
            self.recent.append(self.tuner.step(batch_at(self.split.training, batch, self.step, seed)))
            if self.tuner.ppo:
                self.recent_kl.append(self.tuner.ppo.kl)
            self.step += 1
            if time.monotonic() > self.saved_at + SAVE_EVERY_SECONDS:
                self._save()

    def _check(self) -> None:
        _, values = self._measure(self.split.validation, f"Checking step {self.step:,}")
        figures = {name: float(each.mean()) for name, each in values.items()}
        loss, beams = np.mean(self.recent, axis=0).tolist() if self.recent else (None, None)
        self.checks.append({"step": self.step, "figures": figures, "loss": loss, "training_reward": beams})
        if self.tuner.ppo:
            self.checks[-1]["kl"] = float(np.mean(self.recent_kl or 0))
        self.recent, self.recent_kl = [], []
        if self._best() is self.checks[-1]:
            self.tuner.best = self.tuner.adapter.weights()
        self._save()
        self.run.show(checks=list(self.checks))
        means = ", ".join(f"{name} {each:.3f}" for name, each in figures.items())
        self.run.log(f"Step {self.step}: {means}")
        self.run.check()

    def _best(self) -> Check:
        return max(self.checks, key=lambda check: check["figures"][self.measures.stop_on])

    def _show_held_out(self, kept: int) -> None:
        images = self.split.held_out
        with self.tuner.adapter.off():
            old, before = self._measure(images, "Held-out images, before tuning")
        new, after = self._measure(images, "Held-out images, after tuning") if kept else (old, before)
        shown = images[:_EXAMPLES]
        ids = dict(Image.objects.of(self.study).filter(digest__in=shown).values_list("digest", "pk"))
        examples = [{"image": ids.get(x), "before": old[at], "after": new[at]} for at, x in enumerate(shown)]
        changes = [{"name": name, **paired_change(before[name], after[name])} for name in before]
        captions = {"images": images, "before": old, "after": new}
        self.run.show(kept=kept, held_out=changes, examples=examples, captions=captions)

    def _measure(self, images: list[str], doing: str) -> tuple[list[str], dict[str, np.ndarray]]:
        captions = []
        for caption in self.tuner.captions(images):
            captions.append(caption)
            self._progress(f"{doing}: {len(captions):,} of {len(images):,}")
        return captions, self.measures.of(images, captions)

    def _progress(self, message: str) -> None:
        self.run.progress(self.step / (self.options["steps"] + 1), message)

    def _save(self) -> None:
        about = {name: getattr(self, name) for name in ("step", "split", "checks", "recent", "recent_kl")}
        self.checkpoints.save(about | {"fingerprint": self.tuner.captioner.fingerprint}, self.tuner.state())
        self.saved_at = time.monotonic()
