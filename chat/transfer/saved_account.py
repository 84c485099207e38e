"""What an export has beside its chats: preferences, projects and typed facts."""

from uuid import UUID, uuid5

from django.contrib.auth.models import User
from django.db import transaction

from chat.models import Preferences
from chat.transfer.formats.longthread import Heading, SavedPreferences
from chat.transfer.saved_files import FileArrivals
from chat.transfer.tally import Tally
from memory.facts.models import Fact
from memory.locking import changing_scope
from memory.log import scope_of
from memory.models import Project, Scope


class SavedAccount:
    def __init__(self, owner: User, heading: Heading, tally: Tally, files: FileArrivals) -> None:
        self._owner, self._heading, self._tally, self._files = owner, heading, tally, files
        self._scope = scope_of(owner)
        self._projects = {one.id: one for one in heading.projects or ()}
        self._settled = False

    def settle(self, *, seen_before: bool) -> None:
        """These come with a first import only: afterwards the ones here are the newer."""
        if self._settled:
            return
        self._settled = True
        if self._heading.preferences:
            self._settle_preferences(self._heading.preferences, seen_before=seen_before)
        for id in self._projects:
            self.project(id, create=not seen_before)
        typed = Fact.objects.filter(scope=self._scope, turn=None)
        with changing_scope(self._scope.pk):
            for fact in () if seen_before else self._heading.facts or ():
                if fact.text and not typed.filter(text=fact.text).exists():
                    typed.create(scope=self._scope, **fact.model_dump())

    def project(self, id: UUID | None, *, create: bool = True) -> Project | None:
        """Return the project that the file calls `id`."""
        if id not in self._projects:
            return None
        saved = self._projects[id]
        ids = [saved.id, uuid5(saved.id, str(self._scope.pk))]
        project = self._scope.projects.filter(uuid__in=ids).first()
        if project is None and create:
            fields = saved.model_dump(exclude={"id", "files"})
            taken = Project.objects.filter(uuid=saved.id).exists()
            project = self._scope.projects.create(uuid=ids[taken], **fields)
            self._files.expect_in(project, saved.files)
        return project

    def _settle_preferences(self, saved: SavedPreferences, *, seen_before: bool) -> None:
        preferences, _ = Preferences.objects.get_or_create(user=self._owner)
        scope = self._scope
        differing = {
            "personal instructions": saved.instructions not in ("", preferences.instructions),
            "switch for recall across chats": scope.recall_across_chats > saved.recall_across_chats,
        }
        if seen_before or preferences.instructions:
            self._tally.unapplied = [name for name, differs in differing.items() if differs]
        elif any(differing.values()):
            with transaction.atomic():
                preferences.instructions = saved.instructions
                preferences.save(update_fields=["instructions"])
                if not saved.recall_across_chats:
                    Scope.objects.filter(pk=scope.pk).update(recall_across_chats=False)
            self._tally.preferences = True
