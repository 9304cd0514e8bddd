"""The sample study: public-domain and CC0 photographs from scikit-image, with model-written captions."""

from importlib.resources import files
from pathlib import Path

from annotation.files.items import read_items
from annotation.importing.items import import_items
from annotation.importing.sources import Folder
from annotation.models import Study
from annotation.plan.settings import INSTRUCTIONS
from annotation.study.creating import create_study

SLUG = "demo"
CONFIG = {
    "title": "Demo: eight photographs",
    "questions_per_annotator": 18,
    "block_size": 3,
    "instructions": INSTRUCTIONS
    + "\nThe photographs are public domain or CC0, and come with scikit-image. The captions are "
    "model-written, some of them wrong on purpose.",
}


def add_photograph_study() -> Study:
    study = Study.objects.filter(slug=SLUG).first() or create_study(SLUG, CONFIG)
    if not study.items_revision:
        rows = read_items(Path(__file__).with_name("captions.csv"))
        import_items(study, rows, Folder(Path(str(files("skimage") / "data"))))
    return study
