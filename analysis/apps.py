from django.apps import AppConfig

from jobs.kinds import declare

REPORT = declare("report", queue="general", handler="analysis.stored.run_report")


class AnalysisConfig(AppConfig):
    name = "analysis"
