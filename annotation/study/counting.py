"""Query the answers that count for a purpose. Nothing else filters by revision."""

from django.db.models import Exists, OuterRef, QuerySet

from annotation import vocabulary as words
from annotation.models import Answer, Study
from annotation.study.purposes import Purpose


def counted_answers(
    study: Study, purpose: Purpose, *, cutoff: int | None = None, earlier: bool = True
) -> QuerySet[Answer]:
    """The latest revision of each answer that counts, as the study stood at revision `cutoff`.

    Training takes earlier ratings if the study says so, unless `earlier` is false.
    """
    rule = purpose.value
    kinds = rule.kinds
    if purpose is Purpose.TRAINING and earlier and study.plan.use_earlier_ratings:
        kinds += (words.UNATTRIBUTED,)
    stored = Answer.objects.all() if cutoff is None else Answer.objects.filter(study_revision__lte=cutoff)
    newer = stored.filter(
        question=OuterRef("question"),
        annotator=OuterRef("annotator"),
        criterion=OuterRef("criterion"),
        revision__gt=OuterRef("revision"),
    )
    answers = stored.of(study).filter(
        ~Exists(newer), question__origin__in=rule.origins, annotator__kind__in=kinds
    )
    return answers if rule.keeps_excluded else answers.filter(annotator__excluded=False)
