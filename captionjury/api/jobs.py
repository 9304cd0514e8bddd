from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from captionjury.api.base import ListView, View
from captionjury.api.schema import file_reply
from jobs.models import Job, visible_jobs
from jobs.queueing import cancel
from jobs.views import file_response


class JobSerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField()
    message = serializers.SerializerMethodField(help_text="Empty for staff who may not read the job.")
    file = serializers.SerializerMethodField(help_text="Where to fetch what the job made, once it is done.")

    class Meta:
        model = Job
        fields: tuple[str, ...] = ("id", "url", "kind", "title", "state", "progress", "message", "file")
        fields += ("created_at", "finished_at")

    def get_url(self, job: Job) -> str:
        return reverse("api-job", args=[job.pk])

    def get_message(self, job: Job) -> str:
        return job.message if job.may_read else ""

    def get_file(self, job: Job) -> str | None:
        return reverse("api-job-file", args=[job.pk]) if job.may_read and job.has_file else None


class JobFilter(serializers.Serializer):
    study = serializers.SlugField(required=False)
    kind = serializers.CharField(required=False)
    state = serializers.ChoiceField(Job.State.choices, required=False)


ACCEPTED = {202: JobSerializer}


def accepted(job: Job) -> Response:
    """Reply with a job that the caller has just been allowed to ask for."""
    job.may_read = True
    data = JobSerializer(job).data
    return Response(data, status=202, headers={"Location": data["url"]})


@extend_schema_view(get=extend_schema(operation_id="list_jobs", parameters=[JobFilter]))
class JobsView(ListView):
    serializer_class = JobSerializer
    queryset = Job.objects.none()

    def get_queryset(self) -> QuerySet[Job]:
        given = self.checked(JobFilter, self.request.query_params)
        jobs = visible_jobs(self.user).defer("log").order_by("-pk")
        if slug := given.pop("study", None):
            jobs = jobs.filter(subject=self.study(slug=slug).subject)
        return jobs.filter(**given)


class JobView(View):
    @extend_schema(operation_id="read_job", responses=JobSerializer)
    def get(self, request: Request, job_id: int) -> Response:
        return Response(JobSerializer(_find(self.user, job_id)).data)


class CancelView(View):
    @extend_schema(operation_id="cancel_job", request=None, responses=JobSerializer)
    def post(self, request: Request, job_id: int) -> Response:
        """End a queued job at once, and a running one soon after. One that has ended stays as it is."""
        job = _find(self.user, job_id)
        if not job.may_cancel:
            raise exceptions.PermissionDenied("Only whoever started a job, or an owner, may cancel it.")
        cancel(job)
        job.refresh_from_db()
        return Response(JobSerializer(job).data)


class JobFileView(View):
    @extend_schema(operation_id="download_job_file", responses=file_reply("application/octet-stream"))
    def get(self, request: Request, job_id: int) -> FileResponse:
        job = _find(self.user, job_id)
        if not job.may_read:
            raise exceptions.NotFound(f"The file of job {job_id} is not this account's to see.")
        if not job.has_file:
            raise exceptions.NotFound(f"This job has no file. Its state is {job.state}.")
        return file_response(job)


def _find(user: User, job_id: int) -> Job:
    if (job := visible_jobs(user).filter(pk=job_id).first()) is None:
        raise exceptions.NotFound(f"This account has no job {job_id}.")
    return job
