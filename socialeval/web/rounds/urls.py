from django.urls import path

from socialeval.web.rounds import checks, views

_ROUND = "s/<slug:study>/rounds/<int:round>/"

urlpatterns = [
    path("s/<slug:study>/rounds/", views.rounds, name="rounds"),
    path("s/<slug:study>/rounds/new/", views.new, name="new-round"),
    path(_ROUND, views.overview, name="round"),
    path(_ROUND + "settings/", views.settings, name="round-settings"),
    path(_ROUND + "change/", views.change, name="change-round"),
    path(_ROUND + "flags/<int:sheet>/", views.handle_flag, name="handle-flag"),
    path(_ROUND + "qualification/", checks.checks, name="round-checks"),
    path(_ROUND + "qualification/<int:item>/rate/", checks.rate, name="rate-check"),
    path(_ROUND + "qualification/<int:item>/remove/", checks.remove, name="remove-check"),
    path(_ROUND + "admit/<int:outcome>/", checks.admit, name="admit-annotator"),
]
