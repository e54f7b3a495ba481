from django.urls import path

from socialeval.web.episodes import views
from socialeval.web.navigation import MenuItem

MENU = (MenuItem("Collect", 50, "Episodes", "episodes"),)

urlpatterns = [
    path("s/<slug:study>/episodes/", views.episodes, name="episodes"),
    path("s/<slug:study>/episodes/<int:episode>/", views.episode, name="episode"),
    path("s/<slug:study>/episodes/<int:episode>/change/", views.change, name="episode-change"),
]
