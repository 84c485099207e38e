"""Django's settings, derived from the environment."""

import os
from pathlib import Path

import django_stubs_ext

from chat.environment import Environment

django_stubs_ext.monkeypatch()

_env = Environment(_env_file=os.environ.get("LONGTHREAD_ENV_FILE", ".env"))

LONGTHREAD_DATA_DIR = _env.longthread_data_dir
LONGTHREAD_CACHE_DIR = _env.longthread_cache_dir
LONGTHREAD_DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

OPENAI_BASE_URL = _env.openai_base_url
OPENAI_API_KEY = _env.openai_api_key
LONGTHREAD_EMBEDDED = not (OPENAI_BASE_URL or OPENAI_API_KEY)
LONGTHREAD_MODEL = _env.longthread_model
LONGTHREAD_EMBEDDED_MODEL = _env.longthread_embedded_model
LONGTHREAD_TEMPERATURE = _env.longthread_temperature
LONGTHREAD_EXTRA_BODY = _env.longthread_extra_body
LONGTHREAD_REPLY_TOKENS = _env.longthread_reply_tokens
LONGTHREAD_REPLY_SECONDS = _env.longthread_reply_seconds

LONGTHREAD_KEEP_TURNS = _env.longthread_keep_turns
LONGTHREAD_CONTEXT_TOKENS = _env.longthread_context_tokens or (
    2_000 if LONGTHREAD_EMBEDDED else 16_000
)
LONGTHREAD_SUMMARIZER = _env.longthread_summarizer or (
    "extractive" if LONGTHREAD_EMBEDDED else "model"
)
LONGTHREAD_SUMMARY_MODEL = _env.longthread_summary_model
LONGTHREAD_SUMMARY_SECONDS = _env.longthread_summary_seconds
LONGTHREAD_SUMMARY_CALLS = _env.longthread_summary_calls
LONGTHREAD_EMBEDDING_MODEL = _env.longthread_embedding_model

LONGTHREAD_OPEN_SIGNUP = _env.longthread_open_signup
LONGTHREAD_RATE_LIMIT = _env.longthread_rate_limit
LONGTHREAD_API_MAX_CHARACTERS = _env.longthread_api_max_characters

SECRET_KEY = os.urandom(32).hex()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]

INSTALLED_APPS = [
    "servestatic",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "memory",
    "chat",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]

ROOT_URLCONF = "chat.urls"
ASGI_APPLICATION = "chat.asgi.application"
LOGIN_REDIRECT_URL = "/"

# A wheel carries templates and static files inside the package; a checkout has them beside it.
_package = Path(__file__).parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
SERVESTATIC_USE_FINDERS = True

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": LONGTHREAD_DATA_DIR / "longthread.sqlite3",
        "OPTIONS": {
            # Without IMMEDIATE, the second of two read-then-write transactions fails at once.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CHANNEL_LAYERS = {
    "default": {"BACKEND": "channels.layers.InMemoryChannelLayer", "CONFIG": {"capacity": 1000}}
}

TIME_ZONE = "UTC"
