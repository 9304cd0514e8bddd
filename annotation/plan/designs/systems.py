"""System against system: every pair of systems, on a sample of images."""

import random
from itertools import combinations

from django.db.models import F, Max

from annotation.models import Annotator, Answer, Item, Question, Study
from annotation.plan.designs.question_list import QuestionList, same_words
from annotation.study.counting import counted_answers
from annotation.study.purposes import Purpose
from annotation.vocabulary import AUTOMATIC, CHECKS, FIXED, SAME_IMAGE, TIE

Group = dict[str, Item]


def add_system_pairs(listing: QuestionList, rng: random.Random) -> None:
    sample = _sample(listing, rng)
    start = max((each.priority for each in listing.questions), default=0) + 1
    questions = []
    for place, group in enumerate(sample):
        pairs = list(combinations(sorted(group), 2))
        # Each pass over the images asks one pair on each, so an annotator meets an image as seldom as can be.
        for turn, (first, second) in enumerate(rng.sample(pairs, len(pairs))):
            question = listing.question(
                SAME_IMAGE, group[first], group[second], priority=start + turn * len(sample) + place
            )
            if same_words(group[first].caption, group[second].caption):
                question.wanted = 0
            questions.append(question)
    listing.save(questions)
    _record_ties(listing)


def _sample(listing: QuestionList, rng: random.Random) -> list[Group]:
    """Sample images: those already asked about, and then those that most systems captioned."""
    groups: dict[tuple[str, int | None, str], Group] = {}
    for image, items in sorted(listing.by_image.items()):
        for item in filter(lambda each: each.system, items):
            # A system with several captions for an image is represented by the first, by id.
            groups.setdefault((image, item.image_id, item.context), {}).setdefault(item.system, item)
    usable, asked = [key for key, group in groups.items() if len(group) > 1], listing.images_in(FIXED)
    rng.shuffle(usable)
    checked = listing.images_in(*CHECKS)
    usable.sort(key=lambda key: (key[0] not in asked, -len(groups[key]), key[0] in checked))
    images = set([*dict.fromkeys(key[0] for key in usable)][: listing.plan.sample_images]) | asked
    return [groups[key] for key in usable if key[0] in images]


def _record_ties(listing: QuestionList) -> None:
    """Store as many ties as people would have given, or images on which two systems agree would weigh less."""
    listed = [each for each in listing.questions if each.origin == FIXED]
    if not (questions := [each for each in listed if not each.wanted]):
        return
    writer = listing.writer
    stored = Answer.objects.filter(study=listing.study, annotator__kind=AUTOMATIC, question__repeat=0)
    annotators = list(Annotator.objects.filter(pk__in=stored.values("annotator")).order_by("pk"))
    # A quota that is lowered takes back no answer that people have given.
    given = min((each.taken for each in listed if each.wanted), default=0)
    annotators = _automatic_annotators(
        listing, annotators, max(listing.plan.answers_per_question, min(given, len(annotators)))
    )
    if stored.exclude(annotator__in=annotators).delete()[0]:
        Study.objects.filter(pk=listing.study.pk).update(revision=F("revision") + 1)
    known = set(stored.values_list("question", "annotator", "criterion"))
    common = {"study": listing.study, "batch": writer.batch, "value": TIE, "study_revision": 0}
    ties = [
        Answer(question=question, annotator=annotator, criterion=criterion, **common)
        for question in questions
        for annotator in annotators
        for criterion in listing.plan.criterion_names
        if (question.pk, annotator.pk, criterion) not in known
    ]
    writer.answers += len(writer.create(ties))


def _automatic_annotators(listing: QuestionList, known: list[Annotator], count: int) -> list[Annotator]:
    annotators, number = known[:count], 0
    while len(annotators) < count:
        number += 1
        annotator, _ = Annotator.objects.get_or_create(
            study=listing.study,
            code=f"identical-{number}",
            kind=AUTOMATIC,
            defaults={"batch": listing.writer.batch},
        )
        if annotator not in annotators:
            annotators.append(annotator)
    return annotators


def ties_not_reached(study: Study) -> set[tuple[str, str]]:
    """Return the items of the ties that a study of two systems has not yet come to in its list.

    Their images have no other question, so the answers alone cannot show this, as they can with more systems.
    """
    listed = Question.objects.of(study).filter(origin=FIXED, batch__designed=True, repeat=0)
    systems = {
        name for pair in listed.values_list("item_a__system", "item_b__system").distinct() for name in pair
    }
    if len(systems) != 2:
        return set()
    answers = counted_answers(study, Purpose.PROGRESS).filter(question__in=listed)
    later = listed.filter(priority__gt=answers.aggregate(last=Max("question__priority", default=-1))["last"])
    if not later.filter(wanted__gt=0).exists():
        return set()
    return set(later.filter(wanted=0).values_list("item_a__code", "item_b__code"))
