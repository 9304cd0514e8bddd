"""Make a study's questions from its items, as its preset says."""

import random

from django.db import transaction

from annotation.importing.batches import discard, importing
from annotation.models import Study
from annotation.plan.designs.decoys import add_decoys
from annotation.plan.designs.question_list import QuestionList
from annotation.plan.designs.rotation import add_rotation
from annotation.plan.designs.systems import add_system_pairs
from annotation.plan.presets import DESIGNED, ROTATION, SYSTEMS
from annotation.vocabulary import AUTOMATIC


def follow_design(study: Study) -> None:
    """Bring the study's questions into line with its preset, after items, checks or settings have changed.

    Until a question has been dealt, the design is drawn afresh. After that it is only added to.
    """
    if not (
        study.plan.preset in DESIGNED
        or study.plan.decoy_questions
        or study.batches.filter(designed=True).exists()
    ):
        return
    with importing(study, "the study's design", designed=True) as writer:
        with transaction.atomic():
            Study.lock(study.pk)
            if not study.tickets.exists():
                # Ties may be in another batch than their questions.
                study.answers.filter(annotator__kind=AUTOMATIC, question__batch__designed=True).delete()
                for batch in study.batches.filter(designed=True, published=True):
                    discard(batch)
        listing, rng = QuestionList(writer), random.Random(study.plan.seed)
        if study.plan.preset == SYSTEMS:
            add_system_pairs(listing, rng)
        elif study.plan.preset == ROTATION:
            add_rotation(listing, rng)
        add_decoys(listing, rng)
