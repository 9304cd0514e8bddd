from django.urls import path

from learning import views

urlpatterns = [path("jobs/", views.jobs_page, name="jobs")]
