import os
import re
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured

from chat.data_folder import prepare_data_folder
from chat.environment import Environment, read_environment
from tests.support.processes import CHECKOUT, Installation

NAMES = {name.upper() for name in Environment.model_fields}


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Return a function from the contents of `.env` to the settings."""
    for name in [*NAMES, "LONGTHREAD_ENV_FILE"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)

    def read(text, encoding="utf-8"):
        (tmp_path / ".env").write_bytes(text.encode(encoding))
        return read_environment()

    return read


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff{tokens}=16000\r\n\r\n{signup}=TRUE\r\n{url}=http://localhost:1/v1/\r\n",
        "export {tokens}='16,000'\nexport {signup}=\"Yes\"\nexport {url}=' http://localhost:1/v1 '",
        "# Mine\n  {tokens} = 16_000  # tokens\n{signup} = on\n{url} = HTTP://LOCALHOST:1/v1\t\n",
        "{tokens}=16 000\r{signup}=1\r{url}=http://localhost:1/v1/chat/completions\r",
        "longthread_context_tokens=16000\n{signup}=true\nA=localhost\n{url}=http://${{A}}:1/v1",
    ],
)
def test_file_as_people_save_it_gives_the_same_settings(read, text):
    env = read(
        text.format(
            tokens="LONGTHREAD_CONTEXT_TOKENS",
            signup="LONGTHREAD_OPEN_SIGNUP",
            url="OPENAI_BASE_URL",
        )
    )
    assert env.longthread_context_tokens == 16_000
    assert env.longthread_open_signup is True
    assert env.openai_base_url == "http://localhost:1/v1"


def test_environment_wins_over_the_file_and_blank_means_unset(read, monkeypatch):
    monkeypatch.setenv("LONGTHREAD_MODEL", "from-environment")
    env = read("LONGTHREAD_MODEL=from-file\nLONGTHREAD_KEEP_TURNS=' '\nLONGTHREAD_RATE_LIMIT=")
    assert env.longthread_model == "from-environment"
    assert (env.longthread_keep_turns, env.longthread_rate_limit) == (8, 6000)


@pytest.mark.parametrize(
    "line",
    [
        "LONGTHREAD_KEEP_TURNS=0",
        "LONGTHREAD_KEEP_TURNS=CANARY",
        "LONGTHREAD_RATE_LIMIT=6.000",
        "LONGTHREAD_RATE_LIMIT=6,0",
        "LONGTHREAD_CONTEXT_TOKENS=10",
        "LONGTHREAD_REPLY_SECONDS=inf",
        "LONGTHREAD_TEMPERATURE=nan",
        "LONGTHREAD_OPEN_SIGNUP=CANARY",
        "LONGTHREAD_EXTRA_BODY={CANARY",
        "LONGTHREAD_EXTRA_BODY=[1]",
        "LONGTHREAD_URL=https://example.com/CANARY",
        "LONGTHREAD_SECRET_KEY=CANARY",
        "LONGTHREAD_METRICS_TOKEN=CANARY",
        "LONGTHREAD_EMBEDDED_MODEL=CANARY",
        "LONGTHREAD_DATA_DIR=~CANARY/data",
        "OPENAI_BASE_URL=localhost:11434/CANARY",
        "OPENAI_API_KEY=“CANARY”",
        'OPENAI_API_KEY="CANARY',
        "DATABASE_URL=mysql://sam:CANARY@localhost/chat",
        "DATABASE_URL=postgres://sam:CANARY#1@localhost/chat",
        "REDIS_URL=CANARY@localhost:6379",
    ],
)
def test_bad_value_is_named_in_one_line_and_not_repeated(read, line):
    with pytest.raises(ImproperlyConfigured, match=f"^{line.partition('=')[0]} ") as error:
        read(line)
    assert "\n" not in str(error.value)
    assert "CANARY" not in str(error.value)


def test_unreadable_line_is_found_by_its_number(read):
    with pytest.raises(ImproperlyConfigured, match=r"^Line 4 of \.env"):
        read("A=1\n\n\nset LONGTHREAD_MODEL=mine\n")


def test_file_in_another_encoding_is_refused_with_the_cure(read):
    with pytest.raises(ImproperlyConfigured, match="Save it as UTF-8"):
        read("LONGTHREAD_MODEL=mine", encoding="utf-16")


@pytest.mark.parametrize(
    ("command", "name", "value"),
    [
        ("serve", "LONGTHREAD_KEEP_TURNS", "many"),
        ("migrate", "LONGTHREAD_SUMMARIZER", "nowhere.summarize"),
        ("compact", "LONGTHREAD_DATA_DIR", f"{os.devnull}/data"),
    ],
)
def test_bad_setting_ends_any_command_with_one_line(tmp_path, command, name, value):
    result = Installation(tmp_path).run(command, check=False, **{name: value})
    [line] = result.stderr.splitlines()
    assert name in line
    assert result.returncode != 0


def test_manual_lists_exactly_the_settings_that_exist():
    manual = (CHECKOUT / "docs/settings.md").read_text()
    assert set(re.findall(r"^\| `([A-Z_]+)` \|", manual, re.MULTILINE)) == NAMES


def test_example_file_is_valid_with_every_line_switched_on(read):
    example = re.sub(r"# (?=[A-Z_]+=)", "", (CHECKOUT / ".env.example").read_text())
    assert set(re.findall(r"^([A-Z_]+)=", example, re.MULTILINE)) <= NAMES
    assert read(example).longthread_url == "https://chat.example.com"


def test_racing_starts_agree_on_one_secret_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        [key] = set(pool.map(prepare_data_folder, [tmp_path / "data"] * 8))
    assert len(key) >= 50
    assert key != prepare_data_folder(tmp_path / "other")


def test_folder_made_beforehand_becomes_private(tmp_path):
    tmp_path.chmod(0o755)
    prepare_data_folder(tmp_path)
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700


def test_folder_that_holds_other_things_keeps_its_mode(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "holiday.jpg").touch()
    prepare_data_folder(tmp_path)
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755
    assert stat.S_IMODE((tmp_path / "secret-key").stat().st_mode) == 0o600
