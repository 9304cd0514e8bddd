"""Members, invitations and exclusions. Answers are append-only, so they have no place here."""

from typing import Any, cast

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest

from annotation.models import Annotator, Invitation, Membership, Study
from annotation.study.people import set_excluded
from annotation.study.unfinished import whole_studies


class ChangeOnly(admin.ModelAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        # Saving the whole row would put back counters that annotators have moved meanwhile.
        obj.save(update_fields=form.changed_data)


class Members(admin.TabularInline):
    model = Membership
    extra = 0


class Invitations(admin.TabularInline):
    model = Invitation
    extra = 0
    can_delete = False
    readonly_fields = ("link",)


@admin.register(Study)
class StudyAdmin(ChangeOnly):
    list_display = ("slug", "title", "state")
    fields = ("slug", "title", "state", "encoder", "settings")
    readonly_fields = ("slug", "encoder", "settings")
    inlines = (Members, Invitations)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Study]:
        return whole_studies()

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        Study.lock(obj.pk)
        super().save_model(request, obj, form, change)


class ExclusionForm(forms.ModelForm):
    def clean(self) -> None:
        if self.cleaned_data.get("excluded") and not self.cleaned_data.get("exclusion_reason"):
            self.add_error("exclusion_reason", "Give the reason. The report prints it.")


@admin.register(Annotator)
class AnnotatorAdmin(ChangeOnly):
    form = ExclusionForm
    list_display = ("code", "name", "study", "kind", "excluded")
    list_filter = ("study", "kind", "excluded")
    search_fields = ("code", "name")
    readonly_fields = ("study", "code", "name", "kind", "consented_at")
    fields = (*readonly_fields, "excluded", "exclusion_reason")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Annotator]:
        return Annotator.objects.filter(study__in=whole_studies())

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        set_excluded(
            obj, obj.excluded, obj.exclusion_reason or "No reason was given.", cast(User, request.user)
        )
