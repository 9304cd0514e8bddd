from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.files.writing import lines
from annotation.importing.sources import open_source
from captioning.tuning.defaults import BEAMS, CAPTIONER, PROMPT, TOKENS
from captioning.tuning.images import image_names
from jobs import commands
from jobs.errors import UserError, listed

_MOST = {"beams": 16, "tokens": 200}


class Command(commands.Command):
    help = "Caption the images in a folder with a model. Writes an items file, as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", type=Path, help="a folder or a zip")
        parser.add_argument(
            "--model", default="", help=f"a hub name or a folder (default: the adapter's, or {CAPTIONER})"
        )
        parser.add_argument("--adapter", type=Path, help="a zip that `tune` made")
        parser.add_argument("--system", default="", help="its name in the file (default: the model's)")
        parser.add_argument("--prompt", default="", help=f"default: the adapter's, or “{PROMPT}”")
        parser.add_argument(
            "--tokens", type=int, help=f"the most in a caption (default: the adapter's, or {TOKENS})"
        )
        parser.add_argument("--beams", type=int, default=BEAMS, help=f"default: {BEAMS}")

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        for name, most in _MOST.items():
            if options[name] is not None and not 1 <= options[name] <= most:
                raise UserError(f"--{name} must be from 1 to {most}.")
        source = open_source(folder)
        names = image_names(source, folder)
        from captioning.tuning.writing import caption_images, open_system  # slow: it imports torch

        asked = ("model", "adapter", "system", "prompt", "tokens", "beams")
        system = open_system(**{name: options[name] for name in asked})
        self.tell(f"Device: {system.captioner.device}")
        items, problems = caption_images(system, source, names, self.progress)
        if len(problems) == len(names):
            raise UserError(f"No image could be captioned:\n{listed(problems)}")
        for piece in lines(items, "csv"):
            self.stdout.write(piece, ending="")
        if problems:
            self.tell(f"Left out {len(problems):,}:\n{listed(problems, len(problems))}")
        self.tell(
            f"Captioned {len(names) - len(problems):,} images as {system.name}. "
            f"Next: captionjury import_items SLUG FILE --images {folder}"
        )
