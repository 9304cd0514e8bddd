"""What every route shares: tokens, roles, the rate limit, paging and the shape of an error."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from django.contrib.auth.models import User
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions, serializers
from rest_framework.authentication import BaseAuthentication
from rest_framework.generics import GenericAPIView, ListAPIView
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import BaseParser, JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.throttling import UserRateThrottle

from annotation.models import Study
from annotation.study.members import can_edit, studies_of
from annotation.study.tokens import bearer, find_user
from jobs.errors import UserError


class AccountToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None]:
        if (user := find_user(bearer(request))) is None:
            raise exceptions.AuthenticationFailed("Send an account's API token as 'Bearer TOKEN'.")
        return user, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class Strict(serializers.Serializer):
    # A misspelt field would otherwise be dropped in silence.
    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            cause = f"There is no such field. The fields are: {', '.join(self.fields)}."
            raise serializers.ValidationError({ascii(unknown[0])[1:-1]: [cause]})
        return super().to_internal_value(data)


class View(GenericAPIView):
    authentication_classes = (AccountToken,)
    parser_classes: Sequence[type[BaseParser]] = (JSONParser, MultiPartParser)
    throttle_classes = (UserRateThrottle,)

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def study(self, *, editing: bool = False, slug: str = "") -> Study:
        slug = slug or self.kwargs["slug"]
        if (study := studies_of(self.user).filter(slug=slug).first()) is None:
            raise exceptions.NotFound(f"This account has no study called {slug!r}.")
        if editing and not can_edit(self.user, study):
            raise exceptions.PermissionDenied("Only the study's owners and researchers may do this.")
        return study

    def checked(self, form: type[serializers.Serializer], data: Any = None) -> dict[str, Any]:
        """Validate the request's body, or `data`."""
        try:
            given = form(data=self.request.data if data is None else data)
        except RecursionError:
            raise exceptions.ParseError("The JSON is nested too deeply.") from None
        given.is_valid(raise_exception=True)
        return dict(given.validated_data)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # The address alone sets the format, so "Accept: text/csv" is no reason to refuse.
        return super().perform_content_negotiation(request, force=True)

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, UserError | SuspiciousOperation):
            exc = exceptions.ParseError(str(exc))
        response = super().handle_exception(exc)
        if isinstance(exc, exceptions.ValidationError):
            response.data = {**response.data, "detail": " ".join(_sentences(exc.detail))}
        return response


def _sentences(errors: Any, field: str = "") -> Iterator[str]:
    if isinstance(errors, dict):
        for name, each in errors.items():
            yield from _sentences(each, field or ("" if name == "non_field_errors" else name))
    elif isinstance(errors, list):
        for each in errors:
            yield from _sentences(each, field)
    else:
        yield f"{field}: {errors}" if field else str(errors)


class Pages(PageNumberPagination):
    page_size, max_page_size = 50, 500
    page_size_query_param = "page_size"


class ListView(View, ListAPIView):
    pagination_class = Pages


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    detail = "There is no such route. None ends in a slash, and /api/v1/schema lists them all."
    return JsonResponse({"detail": detail}, status=404)
