"""Finding the signed-in person's file."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from chat.access import View, current_user, signed_in
from memory.files.models import File


def own_file(view: Callable[..., HttpResponseBase]) -> View:
    """Pass the view the file that the URL names. Someone else's is a 404."""

    @wraps(view)
    def find(request: HttpRequest, file_id: UUID, **kwargs: Any) -> Any:
        file = get_object_or_404(File, uuid=file_id, scope__user=current_user(request))
        try:
            return view(request, file, **kwargs)
        except File.DoesNotExist as error:
            raise Http404("The file was deleted just now.") from error

    return signed_in(find)
