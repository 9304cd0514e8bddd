"""The limits on a report's options, for the commands and the library alike."""

from analysis.report.assembly import Options
from jobs.errors import UserError


def checked_options(options: Options) -> Options:
    """Return the options, or raise `UserError`."""
    if options.seed < 0:
        raise UserError("--seed must not be negative.")
    if not (0.001 <= options.smallest_seconds <= 3600 and 0.001 <= options.smallest_kappa <= 2):
        raise UserError(
            "--smallest-seconds must be from 0.001 to 3600, and --smallest-kappa from 0.001 to 2."
        )
    if not 0 <= options.epsilon <= 0.3:
        raise UserError("--epsilon must be from 0 to 0.3.")
    if options.margin is not None:
        from annotation.plan.settings import make_plan  # pydantic is slow to import

        make_plan({"margin": options.margin})  # refuses what a study would
    return options
