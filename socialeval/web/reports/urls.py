from django.urls import path

from socialeval.web.navigation import MenuItem
from socialeval.web.reports import views

MENU = (
    MenuItem("Results", 1, "Leaderboard", "leaderboard"),
    MenuItem("Results", 2, "Agreement", "agreement"),
    MenuItem("Results", 10, "All reports", "reports"),
)

urlpatterns = [
    path("s/<slug:study>/reports/", views.index, name="reports"),
    path("s/<slug:study>/reports/leaderboard/", views.report, {"name": "leaderboard"}, name="leaderboard"),
    path("s/<slug:study>/reports/agreement/", views.report, {"name": "agreement"}, name="agreement"),
    path("s/<slug:study>/reports/episode/<int:episode>/", views.open_episode, name="report-episode"),
    path("s/<slug:study>/reports/episode/<int:episode>/charts/", views.episode_charts, name="episode-charts"),
    path("s/<slug:study>/reports/<slug:name>/", views.report, name="report"),
]
