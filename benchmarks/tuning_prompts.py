"""The baseline of benchmarks.tuning: the untuned captioner, asked in other words."""

import hashlib
import json
from pathlib import Path
from typing import Any

from annotation.images import storage
from annotation.study.creating import find_study
from captioning.tuning.images import split_study
from captioning.tuning.loading import load_captioner
from captioning.tuning.measuring import measures_for
from learning.tasks.device import configured_device

#: Model-written, before any was tried.
CANDIDATES = (
    "Write a short caption for this photo.",
    "In about ten words, say who is in the photo and what they are doing.",
    'Caption this photo in one plain sentence, like "A man in a red shirt rides a bike down a street."',
    "Provide a one-sentence caption for the provided image.",
)


class Images:
    """The images of the runs that had these options, measured as those runs measure them."""

    def __init__(self, slug: str, options: dict[str, Any], folder: Path) -> None:
        study = find_study(slug)
        self._options, self._folder, self._device = options, folder, configured_device()
        self.split = split_study(study, options)
        self.measures = measures_for(study, options, self.split, self._device, use_references=True)

    def try_prompts(self) -> dict[str, dict[str, float]]:
        """Give each candidate's mean figures on the validation images."""
        tried = {}
        for prompt in CANDIDATES:
            figures = self.measures.of(self.split.validation, self.captions("validation", prompt))
            tried[prompt] = {name: float(each.mean()) for name, each in figures.items()}
        return tried

    def captions(self, part: str, prompt: str) -> list[str]:
        """Caption one part of the split with the untuned model, unless the folder has those captions."""
        path = self._folder / f"{part}-{hashlib.sha256(prompt.encode()).hexdigest()[:8]}.json"
        if not path.exists():
            options, images, captions = self._options, getattr(self.split, part), []
            captioner = load_captioner(options["model"], self._device, prompt, options["tokens"])
            for at in range(0, len(images), captioner.at_once):
                pictures = [storage.load(image) for image in images[at : at + captioner.at_once]]
                captions += captioner.caption(pictures, options["k"] + 1)
            path.write_text(json.dumps({"prompt": prompt, "images": images, "captions": captions}, indent=1))
        return json.loads(path.read_text())["captions"]
