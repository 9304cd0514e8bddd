from django.urls import path

from analysis import views

urlpatterns = [
    path("studies/<slug:slug>/report/", views.report_page, name="report"),
    path("studies/<slug:slug>/report.<slug:file_format>", views.report_page, name="report-file"),
]
