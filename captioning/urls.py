from django.urls import path

from captioning.judging import views as judging
from captioning.metrics import views as metrics
from captioning.tuning import views as tuning

urlpatterns = [
    path("studies/<slug:slug>/metrics/", metrics.metrics_page, name="metrics"),
    path("studies/<slug:slug>/metrics/items.csv", metrics.items_file, name="metrics-items"),
    path("studies/<slug:slug>/metrics/figures.json", metrics.figures_file, name="metrics-figures"),
    path("studies/<slug:slug>/judge/", judging.judge_page, name="judge"),
    path("studies/<slug:slug>/tuning/", tuning.tuning_page, name="tuning"),
    path("studies/<slug:slug>/tuning/<int:number>.zip", tuning.download_adapter, name="adapter-file"),
    path("studies/<slug:slug>/tuning/<int:number>/cancel", tuning.cancel_tuning, name="cancel-tuning"),
    path("studies/<slug:slug>/tuning/<int:number>/resume", tuning.resume_tuning, name="resume-tuning"),
    path("studies/<slug:slug>/tuning/<int:number>/compare", tuning.compare_tuned, name="compare-tuned"),
]
