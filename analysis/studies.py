"""Build a report, or a part of one, from a study in the database."""

from dataclasses import replace

from analysis.report.answer_table import AnswerTable
from analysis.report.assembly import Options, Report, build_report
from analysis.report.evidence import gather
from analysis.report.judges import Judge, judges
from analysis.report.questionnaire import for_viewers
from analysis.scores import scores_beside_truth
from annotation.exporting.tables import streamed_answers
from annotation.leaderboard.derived_answers import update_derived_answers
from annotation.leaderboard.reading import read_captions
from annotation.models import Study
from annotation.plan.designs.systems import ties_not_reached
from annotation.plan.presets import LEADERBOARD
from annotation.questionnaire.summary import summarise
from annotation.study.counting import choose_criterion
from annotation.study.names import Disclosure


def study_report(study: Study, options: Options, *, viewer: bool = False) -> Report:
    """Build the report. A `viewer`'s names no annotator."""
    update_derived_answers(study)
    margin = study.plan.margin if options.margin is None else options.margin
    options = replace(options, criterion=options.criterion or choose_criterion(study), margin=margin)
    rows = _rows(study, viewer)
    # The plan says how this installation asks questions, which is nothing to imported answers.
    asked_here = study.answers.filter(ticket__isnull=False).exists()
    plan = study.plan if asked_here else None
    awaited = read_captions(study).captions.systems if study.plan.preset == LEADERBOARD else []
    report = build_report(
        study.title, rows, options, plan, unreached=ties_not_reached(study), awaited=awaited
    )
    scores = scores_beside_truth(study, report.evidence.criterion)
    figures = replace(report.figures, questionnaire=for_viewers(summarise(study)))
    return replace(report, figures=figures, scores=scores, credit=study.plan.credit)


def study_judges(study: Study, *, viewer: bool = False) -> tuple[str, list[Judge]]:
    """Work out the report's `criterion` and `judges`, without the rest."""
    rows = _rows(study, viewer)
    evidence = gather(rows, criterion=choose_criterion(study))
    return evidence.criterion, judges(rows, evidence)


def _rows(study: Study, viewer: bool) -> AnswerTable:
    disclosure = Disclosure(study, names=not viewer)
    return AnswerTable.of(map(disclosure.row, streamed_answers(study)))
