"""Keep each run that a person begins. Their work goes to the newest. Lock the study or the annotator first."""

from django.utils import timezone

from annotation.models import Annotator, Study, Submission

Outcome = Submission.Outcome
#: After one of these, a person gets no further run.
FINAL = (Outcome.FINISHED, Outcome.SCREENED_OUT)


def submissions_of(annotator_id: int) -> list[Submission]:
    """List the annotator's submissions, oldest first."""
    return [*Submission.objects.filter(annotator=annotator_id).order_by("started_at", "pk")]


def open_submission(annotator: Annotator, session: str = "") -> Submission:
    """Begin a submission if this session is new, and return the annotator's newest."""
    earlier = submissions_of(annotator.pk)
    newest = earlier[-1] if earlier else None
    if newest and (not session or any(each.session == session for each in earlier)):
        return newest
    worked = annotator.worked
    submission = _submission_for(annotator.study_id, annotator.participant, session)
    if newest and not newest.outcome:
        if not newest.session and submission.pk is None:
            # They began by a link that lacked the id of this same run.
            submission = newest
        else:
            end_submission(newest, Outcome.LEFT, worked)
    if submission is not newest:
        submission.annotator, submission.questions_before = annotator, worked
        submission.outcome, submission.started_at, submission.ended_at = "", timezone.now(), None
    submission.session = session
    submission.save()
    if session != annotator.submission:
        Annotator.objects.filter(pk=annotator.pk).update(submission=session)
    return submission


def end_submission(submission: Submission, outcome: str, worked: int, code: str = "") -> None:
    """Record how a submission ended. `worked` counts the person's questions over all their runs."""
    questions = max(worked - submission.questions_before, 0)
    # A code that was given stays on record, since the person may use it.
    ending = (outcome, questions, code or submission.code)
    if ending != (submission.outcome, submission.questions, submission.code):
        submission.outcome, submission.questions, submission.code = ending
        submission.ended_at = timezone.now()
        submission.save()


def turn_away(study: Study, participant: str, session: str, outcome: str) -> None:
    """Record the submission of a participant who never joined. Only their ids on the platform are kept."""
    submission = _submission_for(study.pk, participant, session)
    end_submission(submission, outcome, 0, study.plan.code_for(outcome))


def _submission_for(study_id: int, participant: str, session: str) -> Submission:
    """Find the submission in which the participant was turned away, or make an unsaved one."""
    ids = {"study_id": study_id, "participant": participant, "session": session}
    found = Submission.objects.filter(**ids).first() if participant else None
    return found or Submission(**ids)
