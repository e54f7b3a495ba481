from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from socialeval.web.access import public
from socialeval.web.accounts import views
from socialeval.web.accounts.forms import LoginForm

_login = LoginView.as_view(template_name="accounts/login.html", authentication_form=LoginForm)

urlpatterns = [
    path("login/", public(_login), name="login"),
    path("logout/", public(LogoutView.as_view()), name="logout"),
    path("join/<slug:token>/", views.join, name="join"),
    path("password/", views.password, name="password"),
    path("accounts/", views.accounts, name="accounts"),
]
