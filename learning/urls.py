from django.urls import path

from learning import views

urlpatterns = [
    path("jobs/", views.jobs_page, name="jobs"),
    path("studies/<slug:slug>/simulate/", views.simulate_page, name="simulate"),
]
