from django.contrib import admin
from django.contrib.admin.forms import AdminAuthenticationForm

from chat.accounts.forms import SignInForm


class _AdminSignInForm(AdminAuthenticationForm, SignInForm):
    """Shares the site's count of guesses, so that the admin is no way round it."""


admin.site.login_form = _AdminSignInForm
