"""The options of a tuning run. The page and the command both check theirs with these."""

from pathlib import Path
from typing import Any

from django import forms
from django.contrib.auth.models import User

from captioning.core.recipe import Recipe
from captioning.extra import require
from captioning.kinds import TUNE
from captioning.tuning.defaults import BEAMS, CAPTIONER, METHOD_NAMES, METHODS, PROMPT, REWARDS, TAUS, TOKENS
from captioning.tuning.images import split_study
from jobs.errors import UserError
from jobs.models import Job
from learning.core.encoder_names import split_pair
from learning.forms import JobForm, Named
from learning.models import NO_ENCODER, UNNAMED_ENCODER
from learning.registry import find_model
from learning.scheduling import queue_for

_MOST = 2**31 - 1
_PAGE_REWARDS = {name: meaning for name, meaning in REWARDS.items() if name != "pac"}


def _count(label: str, initial: int | None, meaning: str, least: int = 1, most: int = _MOST) -> forms.Field:
    return forms.IntegerField(
        label=label, initial=initial, help_text=meaning, min_value=least, max_value=most, required=False
    )


def _amount(
    label: str, initial: float | None, meaning: str, least: float = 1e-9, most: float = 1000
) -> forms.Field:
    return forms.FloatField(
        label=label, initial=initial, help_text=meaning, min_value=least, max_value=most, required=False
    )


class TuningForm(JobForm):
    """What a page may ask for: nothing here names a file or a model to load. An empty option is its initial value."""

    method = Named("method", METHODS, initial="dico", widget=forms.RadioSelect)
    reward = Named("reward", _PAGE_REWARDS, initial="clip", widget=forms.RadioSelect)
    steps = _count("Steps", 500, "The most to take.")
    batch = _count("Batch", 16, "Images in a step.", most=1024)
    rate = _amount("Learning rate", 1e-4, "Adam's, for the adapter.", most=1)
    k = _count("k", BEAMS - 1, "Each image gets k + 1 captions in a step.", most=15)
    beta = _amount("β", 0.2, "Higher holds DiCO nearer to the frozen model.")
    tau = _amount("τ", None, "Of the losers' weights. If empty, 1/300 for CLIP-S and PAC-S, otherwise 1.")
    weights = Named(
        "weighting", {"reward": "worse losers count more", "uniform": "the ablation"}, initial="reward"
    )
    kl = _amount("KL weight", Recipe.kl, "Higher holds PPO nearer to the frozen model.", least=0, most=100)
    epochs = _count("Epochs", Recipe.epochs, "PPO's updates on each step's captions.", most=32)
    clipping = _amount("Clipping", Recipe.clipping, "PPO's ε: how far a step may move a probability.", most=1)
    lam = _amount("λ", Recipe.lam, "Of PPO's advantages. Lower trusts the value head more.", least=0, most=1)
    temperature = _amount("Temperature", Recipe.temperature, "Of PPO's sampling.", least=0.1, most=2)
    penalty = _amount(
        "Penalty", Recipe.penalty, "What a cut-off or empty caption loses in PPO.", least=0, most=100
    )
    rank = _count("LoRA rank", 16, "The adapter's size.", most=256)
    every = _count("Check every", 25, "Steps between checks on the validation images.")
    patience = _count("Patience", 5, "Stop after this many checks without a gain.")
    training = _count("Training images", None, "The most to use. If empty, all the rest.")
    validation = _count("Validation images", None, "If empty, a tenth, up to 500.")
    heldout = _count("Held-out images", None, "If empty, a tenth, up to 500.")
    tokens = _count("Tokens", TOKENS, "The most in a caption.", most=200)
    scorer = _count("Scorer", None, "A trained model's number. If empty, the one in use.")
    seed = _count("Seed", None, "If empty, the study's.", least=0)
    prompt = forms.CharField(max_length=500, required=False, initial=PROMPT, help_text="What is asked.")

    def queue(self, user: User | None = None) -> Job:
        require("peft", "pycocoevalcap")
        options = {"model": CAPTIONER} | self.options()
        options["tau"] = options["tau"] or TAUS[options["reward"]]
        split_study(self.study, options)
        options |= self._source(options)
        title = f"Tune a captioner with {METHOD_NAMES[options['method']]} for {self.study.slug}"
        return queue_for(self.study, TUNE, title, user, options=options)

    def _source(self, options: dict[str, Any]) -> dict[str, Any]:
        """Settle where the reward comes from, so that a resumed run keeps it."""
        if options["reward"] == "scorer":
            model = find_model(self.study, options["scorer"])
            if model.encoder == UNNAMED_ENCODER:
                raise UserError(f"{model} learned from imported vectors, so it cannot score new captions.")
            return {"scorer": model.number, "encoder": model.encoder}
        if options["reward"] == "clip":
            if self.study.encoder == NO_ENCODER or split_pair(self.study.encoder):
                raise UserError(
                    f"CLIP-S needs one encoder for images and captions, and that of {self.study.slug} is "
                    f"{self.study.encoder}. Choose another reward."
                )
            return {"encoder": self.study.encoder}
        if options["reward"] == "pac" and not options["pac"]:
            raise UserError("PAC-S needs its checkpoint: --pac FILE")
        return {}


class CommandForm(TuningForm):
    """Whoever runs the command can already read this machine's files."""

    reward = Named("reward", REWARDS, initial="clip")
    model = forms.CharField(required=False, initial=CAPTIONER, help_text="A hub name or a folder.")
    pac = forms.CharField(required=False, initial="", help_text="The PAC-S checkpoint, for --reward pac.")

    def clean_model(self) -> str:
        # A worker has another working folder.
        name = self.cleaned_data["model"]
        return str(Path(name).resolve()) if name and Path(name).is_dir() else name

    def clean_pac(self) -> str:
        if (name := self.cleaned_data["pac"]) and not Path(name).is_file():
            raise forms.ValidationError(f"There is no file {name}.")
        return name and str(Path(name).resolve())
