"""Create and find studies."""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation.models import Invitation, Membership, Study
from annotation.plan.settings import make_plan
from annotation.study.unfinished import whole_studies
from jobs.errors import UserError


def create_study(slug: str, config: dict[str, Any], *, owner: User | None = None) -> Study:
    """Create a study and its first invitation. `config` holds the keys of its TOML file."""
    check_slug(slug)
    config = dict(config)
    title = checked_title(config.pop("title", ""), slug)
    encoder = full_encoder_name(config.pop("encoder", settings.ENCODER))
    plan = make_plan(config)
    try:
        with transaction.atomic():
            study = Study.objects.create(
                slug=slug, title=title, settings=plan.model_dump(mode="json"), encoder=encoder
            )
            Invitation.objects.create(study=study)
            if owner:
                Membership.objects.create(study=study, user=owner, role=Membership.Role.OWNER)
    except IntegrityError:
        raise UserError(f"A study called {slug!r} exists already.") from None
    return study


def create_once(slug: str, config: dict[str, Any], owner: User) -> Study:
    """Create a study, or return the very same one if the owner has just made it, as a double click does."""
    try:
        return create_study(slug, config, owner=owner)
    except UserError:
        recent = Study.objects.filter(created_at__gt=timezone.now() - timedelta(minutes=1), items_revision=0)
        twin = recent.filter(slug=slug, members__user=owner).first()
        given = {name: value for name, value in config.items() if name not in ("title", "encoder")}
        if twin and (twin.title, twin.plan) == (
            checked_title(config.get("title", ""), slug),
            make_plan(given),
        ):
            return twin
        raise


def may_choose_encoder(user: User, config: dict[str, Any]) -> bool:
    """Say whether the user may ask for this encoder. It is a folder on the server, or a model to download."""
    return user.is_staff or config.get("encoder", "none") == "none"


def full_encoder_name(name: object) -> str:
    """Give each folder in a name, or a pair IMAGE+TEXT, its full path: workers may start in another folder."""
    if not isinstance(name, str) or not (name := name.strip()):
        raise UserError("The encoder must be a model's name or folder, a pair IMAGE+TEXT, or none.")
    if name == "none":
        return name
    # A + parts two models unless it is in a folder's name. No name on the hub has one.
    readings = [[name], *([name[:at], name[at + 1 :]] for at, sign in enumerate(name) if sign == "+")]
    for reading in readings:
        models = [model.strip() for model in reading]
        if all(_is_folder(model) or (model and "+" not in model) for model in models):
            full = "+".join(str(Path(model).resolve()) if _is_folder(model) else model for model in models)
            if len(full) > 500:
                raise UserError("An encoder's name may have at most 500 characters.")
            return full
    raise UserError(f"The encoder {name!r} is neither a folder nor a pair of two models, IMAGE+TEXT.")


def _is_folder(name: str) -> bool:
    return os.path.isdir(name)  # noqa: PTH112  (Path takes "" for ".", and raises on a very long name)


def check_slug(slug: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", slug):
        raise UserError(f"{slug!r} cannot name a study. Use up to 60 letters, digits, - and _.")


def checked_title(title: object, slug: str) -> str:
    if len(text := str(title).strip() or slug) > 200:
        raise UserError("A study's title may have at most 200 characters.")
    return text


def find_study(slug: str) -> Study:
    try:
        return whole_studies().get(slug=slug)
    except Study.DoesNotExist:
        known = ", ".join(whole_studies().order_by("slug").values_list("slug", flat=True)[:20])
        hint = f"The studies are: {known}." if known else "Make one with create_study."
        raise UserError(f"There is no study called {slug!r} in {settings.HOME}. {hint}") from None


def current_invitation(study: Study) -> Invitation | None:
    return study.invitations.filter(revoked_at=None).order_by("pk").last()
