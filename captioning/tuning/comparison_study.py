"""The settings and rows of a leaderboard study of tuned against untuned captions."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from annotation.importing.batches import importing
from annotation.importing.history import ITEMS
from annotation.importing.numbering import number_askable
from annotation.models import Image, Item, Reference, Study
from annotation.plan.designs import follow_design
from annotation.plan.presets import LEADERBOARD
from annotation.plan.settings import INSTRUCTIONS
from annotation.task_types import COMPARISONS
from annotation.vocabulary import DEFAULT_CRITERION, SAME_IMAGE
from captioning.tuning.images import item_id

#: Completion codes and the questionnaire belong to one recruitment, so they are not among these.
_INHERITED = {"consent", "language", "seed", "hourly_pay", "platform_fee", "currency"}


class Captioned(NamedTuple):
    name: str
    digest: str
    untuned: str
    tuned: str


def comparison_config(source: Study, title: str, credit: str) -> dict[str, Any]:
    """Make the settings. They ask what the source study asks, as far as that suits two captions of one image."""
    plan = source.plan
    config = plan.model_dump(include=_INHERITED) | {"preset": LEADERBOARD, "title": title}
    config |= {"encoder": source.encoder, "credit": f"{plan.credit} {credit}".strip()}
    if plan.criterion_names != [DEFAULT_CRITERION] or not set(plan.tasks).isdisjoint(COMPARISONS):
        # The preset's instructions name its own criteria, and those for another task would mislead.
        instructions = plan.instructions if SAME_IMAGE in plan.tasks else INSTRUCTIONS
        config |= plan.model_dump(include={"criteria"}) | {"instructions": instructions}
    return config


def add_captions(
    study: Study,
    source: str,
    systems: tuple[str, str],
    rows: Sequence[Captioned],
    references: Mapping[str, Sequence[str]],
) -> None:
    """Add each image with its references and two items. `systems` names the untuned one first."""
    with importing(study, source, kind=ITEMS) as writer:
        batch, items = writer.batch, []
        images = writer.create([Image(study=study, batch=batch, name=x.name, digest=x.digest) for x in rows])
        texts = ((image, text) for image in images for text in references.get(image.digest, ()))
        writer.create([Reference(batch=batch, image=image, text=text) for image, text in texts])
        for image, row in zip(images, rows, strict=True):
            for system, caption in zip(systems, (row.untuned, row.tuned), strict=True):
                item = Item(study=study, batch=batch, image=image, system=system, caption=caption)
                item.code, item.extra = item_id(system, row.name), [["caption_source", "model-written"]]
                number_askable(writer, item, len(systems))
                items.append(item)
        writer.create(items)
    follow_design(study)
