"""Change a study's settings, as far as its answers allow."""

from typing import Any

import tomli_w
from django.db import transaction
from django.db.models import F, Q

from annotation.importing.batches import holding_imports
from annotation.leaderboard.limits import require_few_systems
from annotation.leaderboard.reading import DERIVED_HERE
from annotation.models import Answer, Pairing, Question, Study
from annotation.plan.designs import follow_design, lacks_its_list
from annotation.plan.designs.list_size import require_short_list
from annotation.plan.presets import LEADERBOARD, PRESETS, ROTATION
from annotation.plan.settings import Plan, make_plan, with_implied_aim
from annotation.study.creating import checked_title
from annotation.study.span_labels import labels_to_keep
from annotation.task_types import COMPARISONS
from annotation.vocabulary import AUDIT, AUTOMATIC, CHECKS, FIXED, RANDOM, RATING, SPANS
from jobs.errors import UserError

#: What annotators were told, shown and asked, and what the report says of how questions were chosen.
_MEANING = (
    *("preset", "tasks", "selection", "criteria", "scale", "scale_labels", "ties", "instructions", "consent"),
    *("language", "audit_share", "seed", "platform", "id_parameter"),
    *("highlight_differences", "questionnaire"),
)
_SEATING = ("questions_per_annotator", "answers_per_question", "sample_images", "rate_both_captions")
_DESIGN = ("preset", "tasks", "criteria", "seed", "decoy_questions", "audit_share", *_SEATING)


def fixed_settings(study: Study) -> tuple[str, ...]:
    """List the settings that may no longer change, as someone who has joined may be about to answer."""
    if not study.annotators.filter(token_digest__isnull=False).exists():
        return ()
    return _MEANING + _SEATING if study.plan.preset == ROTATION else _MEANING


def change_settings(study: Study, changes: dict[str, Any], *, state: str | None = None) -> None:
    """Make all of these changes, or none. They are keys of the TOML file, and perhaps a new `state`."""
    changes = dict(changes)
    study.refresh_from_db()
    present = study.plan.model_dump(mode="json")
    may_redraw = any(changes[name] != present[name] for name in changes.keys() & _DESIGN)
    repairs = lacks_its_list(study)
    with holding_imports(study) if may_redraw or repairs else transaction.atomic():
        stored = Study.lock(study.pk)
        if changes.pop("encoder", stored.encoder) != stored.encoder:
            raise UserError(
                "A study keeps the encoder that it began with. import_vectors can replace its vectors."
            )
        title, old = checked_title(changes.pop("title", stored.title), stored.slug), stored.plan
        new = make_plan(_kept(old, changes.get("preset", old.preset)) | with_implied_aim(changes))
        changed = [name for name in Plan.model_fields if getattr(old, name) != getattr(new, name)]
        if refused := [name for name in changed if name in fixed_settings(stored)]:
            raise UserError(
                f"People have joined this study, so changing {', '.join(refused)} would alter what their answers "
                "mean. Make a new study; or, if they were only a rehearsal, erase them on the People page."
            )
        _check_stored(stored, old, new)
        if set(changed) & set(_DESIGN):
            require_short_list(stored, new)
        if "preset" in changed:
            require_few_systems(stored, new)
        if {"preset", "criteria"} & set(changed):
            # Left from a rehearsal. Only a leaderboard study would remove them, and it derives them again.
            stored.answers.filter(DERIVED_HERE, question__batch=None).delete()
        _move_quotas(stored, old, new)
        if {"reasons", "reason_share"} & set(changed):
            # An answer that waits in someone's browser was given under the old rule, and must still be stored.
            stored.tickets.filter(reason_waived=False).update(reason_waived=True)
        if {"preset", "tasks", "selection", "audit_share"} & set(changed):
            # Drawn for a rehearsal, or queued by a round, under the old settings.
            stored.questions.filter(batch=None, tickets=None, answers=None).delete()
        if {"preset", "aim", "challenger", "opponents", "margin", "answers_per_question"} & set(changed):
            Pairing.objects.filter(study=stored).delete()
        # Scores and stored reports depend on the settings too.
        Study.objects.filter(pk=study.pk).update(
            title=title,
            settings=new.model_dump(mode="json"),
            revision=F("revision") + int(bool(changed) or title != stored.title),
        )
        if state:
            set_state(study, state)
        study.refresh_from_db()
        if repairs or set(changed) & set(_DESIGN):
            follow_design(study)


def _kept(old: Plan, preset: object) -> dict[str, Any]:
    """Return the settings that outlive a change of preset: neither the old preset's values nor the new one's keys."""
    settings = old.model_dump()
    if preset == old.preset:
        return settings
    usual = make_plan({"preset": old.preset}).model_dump()
    supplied = {name for name in PRESETS.get(old.preset, {}) if settings[name] == usual[name]}
    gone = supplied | set(PRESETS.get(str(preset), {}))
    if old.preset == LEADERBOARD:
        gone |= {"aim", "challenger", "opponents"}
    return {name: value for name, value in settings.items() if name not in gone}


def _check_stored(study: Study, old: Plan, new: Plan) -> None:
    """Refuse settings that do not fit the imported answers and listed questions."""
    answers = Answer.objects.filter(study=study).exclude(annotator__kind=AUTOMATIC)
    listed = Question.objects.filter(study=study, repeat=0).exclude(batch__designed=True).exclude(batch=None)
    checks, dropped = listed.filter(origin__in=CHECKS), set(old.criterion_names) - set(new.criterion_names)
    if new.scale != old.scale and (
        answers.filter(question__task=RATING).exists() or checks.filter(task=RATING).exists()
    ):
        raise UserError("The study has ratings on its present scale, so the scale cannot change.")
    if dropped and (answers.filter(criterion__in=dropped).exists() or checks.exists()):
        raise UserError(
            f"The study has answers, gold or practice for {min(dropped)!r}, so that criterion must stay."
        )
    if old.ties and not new.ties and checks.filter(task__in=COMPARISONS).exists():
        raise UserError(
            "Gold or practice comparisons were imported while ties were allowed, so they must stay allowed."
        )
    dropped_labels = set(old.span_labels) - set(new.span_labels)
    if dropped_labels and (needed := dropped_labels & labels_to_keep(study)):
        raise UserError(
            f"span_labels must keep {min(needed)!r}: answers, gold or practice use it, or people who have joined "
            "may be using it. Labels can still be added."
        )
    first_changed = old.criterion_names[0] != new.criterion_names[0]
    if first_changed and (
        answers.filter(question__task=SPANS).exists() or checks.filter(task=SPANS).exists()
    ):
        raise UserError(
            f"The study has spans under {old.criterion_names[0]!r}, so that criterion must stay first."
        )
    if listed.exclude(task__in=new.tasks).exists():
        raise UserError("The study's list has questions of a task that these settings leave out.")


def _move_quotas(study: Study, old: Plan, new: Plan) -> None:
    """Give the new default number of answers to the questions that took the old one."""
    # A design's audit questions want as many answers as the rest of its list.
    designed_audit = Q(origin=AUDIT, batch__designed=True)
    governed = {
        "answers_per_question": Q(origin__in=(FIXED, RANDOM)) | designed_audit,
        "audit_answers": Q(origin=AUDIT) & ~designed_audit,
    }
    if new.preset == LEADERBOARD:
        # There it is only the most that a question may get.
        del governed["answers_per_question"]
    for name, questions in governed.items():
        if (before := getattr(old, name)) != (after := getattr(new, name)):
            same = study.questions.filter(questions, repeat=0, wanted=before)
            same.update(wanted=after)


@transaction.atomic
def set_state(study: Study, state: str) -> None:
    if state not in Study.State.values:
        raise UserError("state must be open, paused or closed.")
    Study.lock(study.pk)
    # Only a closed study is archived.
    archived_at = F("archived_at") if state == Study.State.CLOSED else None
    Study.objects.filter(pk=study.pk).update(state=state, archived_at=archived_at)
    study.refresh_from_db(fields=["state", "archived_at"])


def settings_toml(study: Study) -> str:
    """Write a file that `create_study --config` takes. TOML has no null, so unset limits are 0."""
    settings = {
        name: 0 if value is None else value for name, value in study.plan.model_dump(mode="json").items()
    }
    return tomli_w.dumps({"title": study.title, **settings}, multiline_strings=True)
