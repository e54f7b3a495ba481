from django.urls import path

from socialeval.web.episodes import views

urlpatterns = [
    path("s/<slug:study>/episodes/", views.episodes, name="episodes"),
    path("s/<slug:study>/episodes/<int:episode>/", views.episode, name="episode"),
    path("s/<slug:study>/episodes/<int:episode>/change/", views.change, name="episode-change"),
]
