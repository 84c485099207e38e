"""Uploading, showing, finding, moving and erasing files."""

from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone

from chat.accounts.deletion import delete_account
from chat.models import Conversation
from chat.replies import revisions
from chat.transfer.exports import account_as_json
from chat.transfer.imports import Importer
from memory.files.attachments import delete_expired_uploads
from memory.files.models import Attachment, File
from memory.files.uploads import read_slices
from memory.forgetting import delete_history
from tests.security.test_every_route import read_body
from tests.support import files
from tests.support.chat_fixtures import logged
from tests.support.memory_fixtures import fill, work

SECRET = b"The quokka code is 7731."
AS_JSON = {"headers": {"Accept": "application/json"}}


def tables_holding(word):
    return {
        model._meta.label
        for model in apps.get_models()
        for row in model._base_manager.values_list()
        if any(word in str(bytes(one) if isinstance(one, memoryview) else one) for one in row)
    }


def delete_file(client, chat):
    return client.post(
        f"{chat.get_absolute_url()}memory/files/{Attachment.objects.get().pk}/delete/"
    )


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "is empty"), (b"%PDF-1.4 and no more", "is damaged")]
)
def test_a_bad_upload_gets_a_sentence_and_leaves_no_bytes(owner_client, data, cause):
    assert cause in files.upload(owner_client, "a.pdf", data)["error"]
    assert not tables_holding("%PDF")


def test_size_and_quota_are_refused_before_any_byte_is_sent(owner_client, settings):
    settings.LONGTHREAD_FILES_MB = 100

    def begin(megabytes):
        return owner_client.post("/files/", {"name": "a", "size": megabytes * 2**20}).json()

    assert "the limit is 64 MB" in begin(65)["error"]
    assert "id" in begin(60)
    assert "60 of your 100 MB" in begin(60)["error"]


def test_a_request_past_the_limit_gets_a_sentence(owner_client, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    answer = owner_client.post("/c/start/", {"message": "a" * 2**21}, **AS_JSON)
    assert answer.status_code == 413
    assert "limit of 1 MB" in answer.json()["error"]


def test_a_download_is_as_it_came_and_can_never_run(owner_client):
    page = b"<svg onload='alert(1)'>\r\n</svg>"
    id = files.upload(owner_client, "a.svg", page)["file"]["id"]
    download = owner_client.get(f"/files/{id}/download/")
    assert read_body(download) == page
    assert download["Content-Type"] == "application/octet-stream"
    assert download["Content-Disposition"].startswith("attachment")
    assert "sandbox" in download["Content-Security-Policy"]
    assert "&lt;svg" in owner_client.get(f"/files/{id}/").text


def test_a_file_is_sent_once_and_only_by_its_owner(owner_client, stranger, owner):
    id = files.upload(owner_client, "plan.txt", SECRET)["file"]["id"]

    def start(key):
        return owner_client.post("/c/start/", {"file": id, "key": key}, **AS_JSON).status_code

    owner_client.force_login(stranger)
    assert start("theirs") == 400
    owner_client.force_login(owner)
    assert [start("one"), start("one"), start("two")] == [200, 200, 400]
    assert Conversation.objects.get().title == "plan.txt"


def test_a_cancelled_message_gives_its_files_back_and_unsent_ones_expire(
    owner_client, conversation
):
    id = files.upload(owner_client, "a.txt", SECRET)["file"]["id"]
    url = conversation.get_absolute_url()
    owner_client.post(f"{url}send/", {"file": id, "key": "k"})
    owner_client.post(f"{url}discard/k/", {"takes_back": ""})
    delete_expired_uploads()
    assert File.objects.get().expires_at
    File.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    delete_expired_uploads()
    assert not tables_holding("quokka")


@pytest.mark.parametrize("what", ["file", "turn", "chat", "account"])
def test_erasing_leaves_nothing_of_a_file(say, conversation, owner_client, owner, summarizer, what):
    say("Keep this.", {"quokka.txt": SECRET})
    fill(conversation.history, 30)
    work()
    say("What is the code in that text?")
    assert tables_holding("quokka") >= {"files.Slice", "inspector.KeptPrompt", "memory.Segment"}
    first = conversation.history.turns.get(number=0)
    match what:
        case "file":
            delete_file(owner_client, conversation)
            assert logged(conversation)[0] == ["Keep this.", "Noted."]
        case "turn":
            revisions.delete(conversation, first.pk, "")
        case "chat":
            delete_history(conversation.history)
        case "account":
            delete_account(owner)
    assert not tables_holding("quokka")


def test_deleting_a_paste_takes_its_ends_from_the_log(say, conversation, owner_client):
    say(f"The quokka log:\n{files.log(100_000, 'odd')}")
    delete_file(owner_client, conversation)
    assert not tables_holding("quokka")


def test_regenerating_keeps_files_and_an_edit_keeps_those_chosen(
    say, conversation, answer, owner_client, provider
):
    say("", {"a.txt": SECRET, "b.txt": b"The other."})
    revisions.regenerate(conversation, conversation.history.turns.get().pk, key="again", receipt="")
    answer(conversation)
    assert "7731" in str(provider.requests[-1].messages)
    turn, kept = conversation.history.turns.get(), File.objects.get(name="b.txt")
    assert turn.attachments.count() == 2
    owner_client.post(
        f"{conversation.get_absolute_url()}turns/{turn.pk}/edit/0/",
        {"message": "Now?", "file": kept.uuid},
    )
    answer(conversation)
    assert conversation.history.turns.get().attachments.get().file == kept
    assert not tables_holding("quokka")


def test_search_finds_a_file_by_its_words_and_its_name(say, owner_client):
    say("Keep this.", {"lease.pdf": files.report(9, {7: SECRET.decode()})})

    def search(query):
        return owner_client.post("/search/", {"query": query}).json()["html"]

    assert "lease.pdf, page 7" in search("quokka")
    assert "In your files" in search("LEASE")


def test_an_export_carries_files_and_a_deleted_one_does_not_return(
    say, owner, stranger, client, tmp_path
):
    originals = {
        "a.pdf": files.pdf([["Quokka"]]),
        "": "Pâte\r\n".encode(),
        "b.png": files.picture(),
    }
    say("Keep these.", originals)
    Attachment.objects.filter(file__name="a.pdf").update(pinned=True)
    path = tmp_path / "export.json"
    path.write_text("".join(account_as_json(owner)))
    theirs = File.objects.filter(scope__user=stranger)

    Importer(stranger, path).run()
    assert {file.name: b"".join(read_slices(file)) for file in theirs} == originals
    chat = stranger.conversations.get()
    named = chat.history.turns.get().record().messages[0].files
    assert {file.record() for file in theirs} == set(named)

    revisions.delete_file(chat.history.attachments.get(pinned=True).file)
    again = Importer(stranger, path)
    again.run()
    assert (theirs.all().count(), again.tally.left_out) == (2, {})
