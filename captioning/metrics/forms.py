"""The Metrics page's form."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from django import forms
from django.contrib.auth.models import User

from annotation.files.texts import TextEncoding
from annotation.models import Study
from captioning.metrics.object_files import read_objects, read_vocabulary
from captioning.metrics.queueing import ObjectLists, queue_metrics
from jobs.errors import UserError


class MetricsForm(forms.Form):
    criterion = forms.CharField(required=False)
    objects = forms.FileField(required=False)
    vocabulary = forms.FileField(required=False)
    forget_objects = forms.BooleanField(required=False)

    def queue(self, study: Study, user: User, encoding: TextEncoding) -> None:
        if not self.is_valid():
            raise UserError(" ".join(str(error) for errors in self.errors.values() for error in errors))
        given = self.cleaned_data
        with TemporaryDirectory() as folder:
            lists = ObjectLists() if given["forget_objects"] else ObjectLists.of_last_run(study)
            if given["objects"]:
                lists.objects = read_objects(
                    study, self._saved("objects", folder), given["objects"].name, encoding
                )
            if given["vocabulary"]:
                lists.vocabulary = read_vocabulary(
                    self._saved("vocabulary", folder), given["vocabulary"].name, encoding
                )
        queue_metrics(study, given["criterion"], user=user, lists=lists)

    def _saved(self, field: str, folder: str) -> Path:
        upload = self.cleaned_data[field]
        path = Path(folder, field + Path(upload.name).suffix[:20])
        with path.open("wb") as file:
            shutil.copyfileobj(upload, file)
        return path
